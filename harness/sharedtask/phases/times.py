"""Times as people read them, such as `30 Apr 2027, 23:59 UTC−12:00`."""

import re
from datetime import datetime

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
READABLE = re.compile(rf"\b(\d\d?) ({'|'.join(MONTHS)}) (\d{{4}}), (\d\d:\d\d) UTC([+−]\d\d:\d\d)?")


def zone_name(moment: datetime) -> str:
    offset = f"{moment:%z}"
    # A line does not break at a minus sign, as it does at a hyphen.
    return "UTC" if offset == "+0000" else f"UTC{offset[:3]}:{offset[3:5]}".replace("-", "−")


def readable(moment: datetime) -> str:
    return f"{moment.day} {MONTHS[moment.month - 1]} {moment.year}, {moment:%H:%M} {zone_name(moment)}"


def moment_of(written: str) -> datetime:
    found = READABLE.fullmatch(written)
    if found is None:
        raise ValueError(written)
    day, month, year, time, zone = found.groups(default="+00:00")
    return datetime.fromisoformat(
        f"{year}-{MONTHS.index(month) + 1:02}-{day:0>2}T{time}{zone.replace('−', '-')}"
    )
