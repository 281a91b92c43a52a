"""What the kinds that score rankings share."""

from collections.abc import Sequence

from sharedtask.model.kind import KindScores
from sharedtask.model.records import Measure, UnitScores
from sharedtask.retrieval.measures import names
from sharedtask.retrieval.measures.trec_names import is_geometric
from sharedtask.stats import formulas

LIBRARIES = ("ir-measures", "pytrec-eval-terrier")


def ranking_measure(name: str) -> Measure:
    names.provider(name)
    if names.is_count(name):
        return Measure(
            name=name, tested=False, descriptive=True, formula=formulas.SUM, counts=f"sum of {name}"
        )
    if is_geometric(name):
        return Measure(name=name, formula=formulas.GEOMETRIC_MEAN, counts=f"logarithms of {name}")
    descriptive = names.parse(name).NAME == "Judged"
    return Measure(name=name, tested=not descriptive, descriptive=descriptive)


def with_counts(scores: UnitScores, measures: Sequence[str]) -> KindScores:
    """The values by unit, and the counts of those ranking measures that are not their mean."""
    found: KindScores = dict(scores)
    for measure in map(ranking_measure, measures):
        if measure.formula:
            count = formulas.summands if measure.formula == formulas.SUM else formulas.logarithms
            found[measure.counts_name] = count({unit: v or 0 for unit, v in scores[measure.name].items()})
    return found


def list_length(measures: Sequence[str], default: int) -> int:
    """How many results to rank, where the harness does the ranking."""
    return max((names.depth([name]) or default for name in measures), default=1)
