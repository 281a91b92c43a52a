"""The scores of one revision of a run, on the units that count in its phase."""

from functools import lru_cache

from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.phases import counted_units, units_in
from sharedtask.model.records import Scoring
from sharedtask.server.leaderboards.boards import frozen_results
from sharedtask.server.schedule import PhaseTable
from sharedtask.store.runs import StoredRun

Values = dict[str, float | None]


def run_scores(table: PhaseTable, revision: str) -> Values | None:
    """The caller has made sure that its reader may see them."""
    return _run_scores(table, revision, table.released, table.store.revision())


@lru_cache(maxsize=10_000)
def _run_scores(table: PhaseTable, revision: str, released: bool, table_revision: int) -> Values | None:
    from sharedtask.stats.measured import on_units, value_of

    frozen = frozen_results(table) if released else None
    scoring: Scoring | None = frozen.scoring if frozen else table.store.scoring()
    if scoring is None:
        return None
    scores = StoredRun.open(table.store.folder / revision).scores(scoring.key)
    if scores is None or scores.failed or scores.refusal:
        return None
    if frozen and frozen.units is not None:
        scores = on_units(scores, frozen.units)
    elif table.phase.public_share and not frozen:
        try:
            units = units_in(scoring, [scores])
        except SharedTaskError:
            # The organiser's page says why.
            return None
        share = table.phase.public_share
        scores = on_units(scores, counted_units(table.root, scoring.place, units, share, final=released))
    return {measure.name: value_of(measure, scores) for measure in scoring.measures}
