"""The scores of one revision of a run, on the units that count in its phase."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.corrections import was_scored_again
from sharedtask.evaluation.shares import scores_for_shares
from sharedtask.model.records import Scoring
from sharedtask.phases.parts import public_values, values_on
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.leaderboards.boards import corrections, published_results
from sharedtask.server.live import stamps
from sharedtask.store.runs import StoredRun


@dataclass(frozen=True)
class RunScores:
    values: dict[str, float | None]
    scored_again: bool
    page: Path
    """Where the scorer's detailed results are, if it wrote any."""


def run_scores(table: PhaseTable, revision: str) -> RunScores | None:
    """The caller has made sure that its reader may see them."""
    folder, freeze = table.store.folder, table.terms.freeze
    if freeze:
        freeze = [freeze, *(each.freeze for each in corrections(table))][-1]
    stamp = tuple(
        stamps([folder / ".scoring.json", folder / ".last-good.json", folder / revision / "scores"])
    )
    try:
        table.terms.require_share()
        return _run_scores(table, revision, freeze, stamp)
    except (SharedTaskError, LookupError):
        # The organiser's page says why.
        return None


@lru_cache(maxsize=10_000)
def _run_scores(table: PhaseTable, revision: str, freeze: str | None, stamp: object) -> RunScores:
    """Raises `LookupError` where there are none, so that this is not remembered."""
    store = table.store
    stored = StoredRun.open(store.folder / revision)
    frozen = published_results(table, freeze) if freeze else None
    scorings: list[Scoring | None] = (
        [frozen.scoring if frozen else None] if freeze else [store.scoring(), store.last_good()]
    )
    for scoring in filter(None, scorings):
        if scores := scores_for_shares(table.schedule.rules, stored, scoring, track=None):
            if frozen:
                values = values_on(scoring, scores, frozen.units)
            else:
                values = public_values(table.terms, scoring, scores)
            return RunScores(values, was_scored_again(stored, scoring), stored.page(scoring.key))
    raise LookupError
