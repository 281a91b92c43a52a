"""Names and TOML for a campaign that a person will edit."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

import tomli_w


def free_name(title: str, taken: Collection[str], otherwise: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    name = "-".join(re.findall(r"[a-z0-9_]+", plain)).strip("_-")[:36] or otherwise
    numbered = (f"{name}-{number}" for number in range(2, len(taken) + 3))
    return next(each for each in (name, *numbered) if each not in taken)


def _value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_line(key, inner) for key, inner in value.items())} }}"
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return tomli_w.dumps({"key": value}).removeprefix("key = ").rstrip()


def _line(key: str, value: Any) -> str:
    return tomli_w.dumps({key: 0}).removesuffix("0\n") + _value(value)


def table(heading: str, values: Mapping[str, Any]) -> str:
    """Keys that are empty or false are left out, since those are the defaults."""
    lines = [
        _line(key, value)
        for key, value in values.items()
        if value or (key, value) == ("detailed_results", "")
    ]
    return "\n".join(filter(None, [heading, *lines])) + "\n"
