"""The `table` command, run in this process so that a test may call it many times."""

import io
import json
from contextlib import redirect_stdout
from pathlib import Path

from sharedtask.cli.app import app


def shown(form="json", task="t", **options):
    arguments = ["table", task, "--format", form]
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            arguments.append(flag)
        elif value is not None:
            for each in value if isinstance(value, list) else [value]:
                arguments += [flag, str(each)]
    with redirect_stdout(io.StringIO()) as output:
        app(arguments, standalone_mode=False)
    return json.loads(output.getvalue()) if form == "json" else output.getvalue()


def rows(**options):
    return {row["run"]: row for row in shown(**options)["rows"]}


def holding(folder, text):
    """The files under a folder whose path or content has this text, in any letter case."""
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return [path for path in files if text.lower().encode() in (bytes(path) + path.read_bytes()).lower()]
