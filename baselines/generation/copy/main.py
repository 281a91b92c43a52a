"""Answers with the source, unchanged. It shows what names, numbers and punctuation alone score."""

import json

from sharedtask.participant import Case

case = Case()
if (case.input / "test.jsonl").is_file():
    items = map(json.loads, (case.input / "test.jsonl").read_text("utf-8").splitlines())
    case.answer(json.dumps({"id": item["id"], "output": item.get("text", "")}) for item in items)
else:
    case.answer((case.input / "source.txt").read_text("utf-8").split("\n")[:-1])
