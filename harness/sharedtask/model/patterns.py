"""Many datasets from one table of a spec, whose name has a placeholder such as `{language}`."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sharedtask.errors import match, quote
from sharedtask.model.spec import TomlFile

PLACEHOLDER = re.compile(r"\{\w+\}")
_NAME = "[A-Za-z0-9][A-Za-z0-9_.-]*"


def _filled(value: Any, placeholder: str, name: str) -> Any:
    if isinstance(value, list):
        return [_filled(each, placeholder, name) for each in value]
    return value.replace(placeholder, name) if isinstance(value, str) else value


def _names_in(folder: Path, path: str, placeholder: str) -> list[str]:
    """What the placeholder stands for in each existing file."""
    first, *others = str(Path(path).expanduser()).split(placeholder)
    found = glob.glob("*".join(map(glob.escape, [first, *others])), root_dir=folder)
    pattern = f"{re.escape(first)}({_NAME})" + r"(?:\1)".join(map(re.escape, others))
    return sorted(fit[1] for file in found if (fit := re.fullmatch(pattern, file)))


def _names(file: TomlFile, key: str, placeholder: str, folders: Sequence[Path]) -> list[str]:
    """From the first key of the table that is a pattern of existing files."""
    values = file.values["datasets"][key].values()
    texts = [each for value in values for each in (value if isinstance(value, list) else [value])]
    paths = [text for text in texts if isinstance(text, str) and placeholder in text and text != placeholder]
    for path in paths:
        for folder in folders:
            if names := _names_in(folder, path, placeholder):
                return names
    fault = f"no file fits {quote(paths[0], 200)}" if paths else f"no path in this table has {placeholder}"
    raise file.error(f"{fault}, so {quote(key)} declares no dataset.", "datasets", key)


def expand_datasets(file: TomlFile, folders: Sequence[Path]) -> None:
    """Put a table for each file in a pattern's place. A table with that dataset's own name adds to it."""
    written = file.values.get("datasets")
    if not isinstance(written, dict) or not all(isinstance(table, dict) for table in written.values()):
        return
    tables: dict[str, dict[str, Any]] = {}
    for key, table in written.items():
        found = PLACEHOLDER.search(key)
        if found is None:
            tables.setdefault(key, table)
            continue
        for word in _names(file, key, found[0], folders):
            name = key.replace(found[0], word)
            name = match(name, written) or name
            if name in tables and name not in written:
                raise file.error(f"two patterns declare the dataset {quote(name)}.", "datasets", key)
            shared = {each: _filled(value, found[0], word) for each, value in table.items()}
            tables[name] = shared | written.get(name, {})
    file.values["datasets"] = tables
