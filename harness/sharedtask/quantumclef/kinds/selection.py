"""Answers that select by number, one a line, as QuantumCLEF's feature and instance tasks have."""

import re

from sharedtask.errors import quote
from sharedtask.model.kind import Answer
from sharedtask.quantumclef.annealing.problem_ids import split_problem_ids
from sharedtask.reading.problems import Problems
from sharedtask.reading.text import numbered_lines, whole_number

Selection = tuple[int, ...]
_LOG_LINE = re.compile(r"[A-Za-z][\w @-]{0,40}[:=]")


def selection_format(noun: str, first: int) -> str:
    return (
        f"Send the number of each {noun} that you select on a line of its own, counted from {first}. If you "
        "annealed, the last line lists the ids of your problems.\n\n    3\n    7\n    ['SA-12']\n"
    )


def selection_starter(total: str, first: int) -> str:
    """`total` is the key of the manifest that has the number to choose from."""
    return (
        "def answer(folder, facts):\n"
        f'    selected = range({first}, {first} + facts["{total}"])\n'
        '    return "".join(f"{number}\\n" for number in selected)\n'
    )


def parse_selection(
    text: str, noun: str, first: int, total: int, problems: Problems, other_cause: str = ""
) -> Answer[Selection]:
    """The distinct numbers in the file, ascending. There are `total` to choose from, counted from `first`."""
    body, problem_ids = split_problem_ids(text, problems)
    lines: dict[int, int] = {}
    for line, content in numbered_lines(body):
        chosen = whole_number(content)
        if chosen is None:
            cause, advice = _why_no_number(content, noun)
            problems.error(f"{quote(content)} is not a {noun} number. {advice}", line, cause)
        elif not first <= chosen < first + total:
            message = f"{_why_out_of_range(chosen, noun, first, total)} {other_cause}"
            problems.error(message.rstrip(), line, "range")
        elif (earlier := lines.setdefault(chosen, line)) != line:
            problems.warning(f"{noun} {chosen} is also on line {earlier}. It counts once.", line, "repeated")
    if not lines and not problems.failed:
        problems.error(f"the file selects no {noun}. Write one {noun} number on each line.")
    selected = tuple(sorted(lines))
    return Answer(selected, len(selected), problem_ids, str(selected))


def _why_no_number(content: str, noun: str) -> tuple[str, str]:
    if _LOG_LINE.match(content):
        return (
            "log",
            f"This looks like a log or a title. Send the run itself, with one {noun} number on each line.",
        )
    if re.fullmatch(r"\[?[0-9]+([\s,;]+[0-9]+)+\]?", content[:200].rstrip(",; ")):
        return "several", "Write one whole number on each line, with no commas or brackets."
    if content.startswith(("['", '["')):
        return "ids", "The list of problem ids belongs on the last line, complete and only once."
    return "text", "Write one whole number on each line, with no header or other text."


def _why_out_of_range(chosen: int, noun: str, first: int, total: int) -> str:
    advice = "check that the file is for this task and dataset"
    if (first, chosen) == (1, 0):
        advice = "add 1 if you counted from 0"
    elif (first, chosen) == (0, total):
        advice = "subtract 1 if you counted from 1"
    return (
        f"{noun} {chosen} does not exist. This task numbers {noun}s {first} to {first + total - 1}; {advice}."
    )
