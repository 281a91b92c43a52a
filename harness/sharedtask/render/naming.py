"""The names of a table's files and columns."""

import re
from collections.abc import Collection

from sharedtask.analysis.model import Table
from sharedtask.files import digest


def slug(text: str) -> str:
    """A file name that needs no escaping in a link, and that differs for different texts."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "-", text).strip("-")[:80]
    return plain if plain == text else f"{plain}-{digest(text)[:8]}".lstrip("-")


def measure_column(name: str, others: Collection[str]) -> str:
    """A scorer may call a measure `rank` or `wins`, as one of the table's other columns is called."""
    return f"{name} (measure)" if name in others else name


def _parts(table: Table, combined: bool) -> list[str]:
    scoring = table.scoring
    parts = (scoring.task, "all" if combined else scoring.dataset, scoring.variant)
    return [slug(part) for part in parts if part]


def table_key(table: Table, combined: bool = False) -> str:
    return "-".join(_parts(table, combined))


def table_folder(table: Table, combined: bool = False) -> str:
    return ".".join(_parts(table, combined))
