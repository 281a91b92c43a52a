"""The one path from an answer to a score. Whatever a kind raises on an answer belongs to that run."""

import traceback
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from sharedtask.errors import AnswerRefusedError, MeasureError, ScorerError, SetupError, SharedTaskError, some
from sharedtask.evaluation.parsing import parse_again
from sharedtask.files import digest, sha256
from sharedtask.model.by_unit import ByUnit
from sharedtask.model.counts import Counts
from sharedtask.model.formula import Formula
from sharedtask.model.kind import Answer, Reported
from sharedtask.model.predictions import Predictions
from sharedtask.model.records import FUNCTION_UNITS, Jackknife, Measure, Scores
from sharedtask.model.track import Track

# Above this, the sums and squares of a table's tests could overflow.
LARGEST_SCORE = 1e100


@dataclass(frozen=True)
class Scored:
    scores: Scores
    log: str = ""
    """For the organiser alone, since it may hold the truth."""
    page: str = ""
    """A scoring program's detailed results, as HTML."""
    seen: str = ""
    """What the team may be told of a failure."""

    @classmethod
    def failed(cls, log: str, seen: str = "") -> "Scored":
        return cls(Scores(values={}, failed=True), log, seen=seen)


def score_parsed(track: Track, answers: Mapping[str, Answer[Any]], contents: Mapping[str, bytes]) -> Scored:
    # Outside the guard, since data that does not load is no fault of this run's.
    return score_on(track.data, track, answers, contents, quick=True)


def score_on(
    data: Any,
    track: Track,
    answers: Mapping[str, Answer[Any]],
    contents: Mapping[str, bytes],
    only: Collection[str] | None = None,
    quick: bool = False,
) -> Scored:
    """With `only`, the measures that are functions are computed on those units.

    With `quick`, the many calls of a scoring program that its tests need are left pending.
    """
    try:
        cases = [case for case in track.cases if case in answers]
        found = [track.kind.score(data, case, answers[case].value, track.measures) for case in cases]
        sizes = [answer.size for answer in answers.values() if answer.size is not None]
        key = digest([answers[case].canonical or sha256(contents[case]) for case in cases])
        if isinstance(found[0], Reported):
            scored = _reported(found[0], only, quick)
        else:
            scored = Scored(_joined(track, found, only))
        _check_range(scored.scores)
        facts = {"size": fmean(sizes) if sizes else None, "answer_key": key}
        return replace(scored, scores=scored.scores.model_copy(update=facts))
    except (MeasureError, SetupError):
        raise
    except AnswerRefusedError as refusal:
        return Scored(Scores(values={}, refusal=str(refusal)), refusal.log)
    except ScorerError as error:
        return Scored.failed(str(error), error.seen)
    except (Exception, SystemExit):
        return Scored.failed(traceback.format_exc())


def _reported(found: Reported, only: Collection[str] | None, quick: bool) -> Scored:
    if found.pieces is None:
        scores = Scores(values=found.by_unit, reported=found.scores, without_units=found.without_units)
    else:
        from sharedtask.evaluation.pieces import jackknives

        units = {FUNCTION_UNITS: Counts.of_units(list(found.pieces.answers))}
        scores = Scores(
            values={}, counts=units, functions=jackknives(found.pieces, found.scores, only, quick)
        )
    return Scored(scores, found.log, found.page)


def _joined(track: Track, cases: Sequence[Any], only: Collection[str] | None) -> Scores:
    """The values and counts of all cases together."""
    kind, measures = track.task.spec.kind, list(map(track.measure, track.measures))
    values: dict[str, ByUnit] = {}
    counts: dict[str, Counts] = {}
    for scored in cases:
        if lacking := [measure.name for measure in measures if measure.counts_name not in scored]:
            raise _lacking(kind, lacking, scored.keys() - {measure.counts_name for measure in measures})
        for name, units in scored.items():
            if isinstance(units, Predictions):
                continue
            if isinstance(units, Counts):
                counts[name] = counts[name].joined(units) if name in counts else units
                continue
            found = ByUnit.of(units).finite()
            if name in values and values[name].keys() & found.keys():
                raise MeasureError(f"The kind {kind} gives two cases a unit of the same name.")
            values[name] = values[name].joined(found) if name in values else found
    for measure in measures:
        _check_formula(kind, measure, counts.get(measure.counts_name))
        if any(
            isinstance(scored[measure.counts_name], Predictions) != measure.is_function for scored in cases
        ):
            raise MeasureError(
                f"The kind {kind} must give {measure.name} both a function and predictions, or neither."
            )
    functions: dict[str, Jackknife] = {}
    if wanted := [measure for measure in measures if measure.is_function]:
        from sharedtask.evaluation.functions import computed

        functions, names = computed(wanted, cases, only)
        counts[FUNCTION_UNITS] = Counts.of_units(names)
    return Scores(values=values, counts=counts, functions=functions)


def _lacking(kind: str, lacking: Sequence[str], unasked: Collection[str]) -> Exception:
    """Where the kind gives other measures instead, the spec has the name wrong, and no run is to blame."""
    message = f"The kind {kind} does not compute {', '.join(lacking)}."
    return MeasureError(f"{message} It gives: {some(sorted(unasked))}.") if unasked else LookupError(message)


def _check_formula(kind: str, measure: Measure, counts: Counts | None) -> None:
    """Now, so that no table meets a stored measure that it cannot compute."""
    if measure.formula and counts:
        import numpy as np

        try:
            Formula(measure.formula)(np.ones(sum(counts.widths.values())), counts.widths, units=1)
        except SharedTaskError as error:
            raise MeasureError(f"The kind {kind} cannot compute {measure.name}. {error}") from None
    elif measure.formula or counts:
        raise MeasureError(
            f"The kind {kind} must give {measure.name} both a formula and counts, or neither of them."
        )


def _check_range(scores: Scores) -> None:
    import numpy as np

    wholes = [
        list(scores.reported.values()),
        *([each.value, *each.without] for each in scores.functions.values()),
    ]
    for values in (*(ByUnit.of(each).array for each in scores.values.values()), *wholes):
        largest = np.fmax.reduce(np.abs(np.asarray(values, dtype=float)), initial=0)
        if largest > LARGEST_SCORE:
            raise ScorerError(f"A score of size {largest:g} is above the limit of {LARGEST_SCORE:g}.")


def score_answers(
    track: Track,
    contents: Mapping[str, bytes],
    answered: Mapping[str, str] | None = None,
    only: Collection[str] | None = None,
    quick: bool = False,
) -> Scored:
    """`answered` has the hash of each input that is not today's, for answers that were accepted."""
    answers = {}
    for case, content in contents.items():
        parsed = parse_again(track, case, content, (answered or {}).get(case))
        if parsed.failure:
            return Scored.failed(parsed.failure)
        if parsed.answer is None:
            refusal = next(problem.message for problem in parsed.problems if problem.severity == "error")
            return Scored(Scores(values={}, refusal=refusal))
        answers[case] = parsed.answer
    return score_on(track.data, track, answers, contents, only, quick)
