"""A run's mistakes as a set of numbers, which are equal for the same wrong answer to the same unit."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from typing import Any

from sharedtask.evaluation.parsing import parse_again
from sharedtask.model.kind import Mark
from sharedtask.model.records import Measure, Scores
from sharedtask.model.track import Track

# What a run says of more than this share of the units is its default, such as a tagger's O. All share those.
DEFAULT_SHARE = 0.75
BYTES = 8


def packed(marks: Mapping[Any, Mark]) -> bytes:
    """Empty for a run that is all right, or that says the same of every unit."""
    said = {unit: repr(answer) for unit, (answer, _) in marks.items()}
    times = Counter(said.values())
    wrong = [unit for unit, (_, right) in marks.items() if not right]
    if not wrong or len(times) == 1:
        return b""
    texts = [f"{unit!r} {said[unit]}" for unit in wrong if times[said[unit]] <= DEFAULT_SHARE * len(said)]
    # Where all its mistakes are of that sort, together they count as one.
    texts = texts or [repr(wrong)]
    return b"".join(hashlib.blake2b(text.encode(), digest_size=BYTES).digest() for text in texts)


def of_answers(track: Track, contents: Mapping[str, bytes], answered: Mapping[str, str]) -> bytes | None:
    """None where the kind does not mark answers."""
    marks: dict[object, Mark] = {}
    for case, content in contents.items():
        answer = parse_again(track, case, content, answered.get(case)).answer
        found = track.kind.marks(track.data, case, answer.value) if answer else None
        if found is None:
            return None
        marks |= {(case, unit): mark for unit, mark in found.items()}
    return packed(marks)


def _best(measure: Measure) -> set[float]:
    lowest, highest = measure.bounds or (None, None)
    if measure.higher_is_better:
        return {1, 100} if highest is None else {highest}
    return {lowest or 0}


def of_scores(scores: Scores, measure: Measure) -> bytes:
    """In place of answers. Many wrong answers get one score, so a run's usual score is no mark of its own."""
    values = scores.values.get(measure.name, {})
    common = {None, *_best(measure), *(value for value, _ in Counter(values.values()).most_common(1))}
    return packed({unit: (value, value in common) for unit, value in values.items()})


def is_perfect(scores: Scores, measure: Measure) -> bool:
    reported = scores.reported.get(measure.name)
    values = set(scores.values.get(measure.name, {}).values()) if reported is None else {reported}
    return any(values - {None} == {best} for best in _best(measure))
