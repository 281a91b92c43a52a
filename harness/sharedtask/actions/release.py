"""Publish a phase's final result for good, or a dated correction beside it."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from sharedtask.errors import SharedTaskError, choose, printable, quote
from sharedtask.evaluation.corrections import results_up_to, score_history
from sharedtask.evaluation.freezing import confirmed_results
from sharedtask.evaluation.results import stored_results
from sharedtask.evaluation.shares import ready_for_shares
from sharedtask.evaluation.workers import Workers
from sharedtask.model.records import Freeze, TrackResults
from sharedtask.phases import releasing
from sharedtask.phases.parts import part_of
from sharedtask.phases.recorded import update_record
from sharedtask.phases.releasing import Review, SiteState
from sharedtask.phases.rules import Terms
from sharedtask.phases.schedule import Schedule
from sharedtask.phases.views import as_unreleased, published
from sharedtask.store.files import now

if TYPE_CHECKING:
    from sharedtask.analysis.model import Table

LONGEST_REASON = 1000


def _as_stored(terms: Terms) -> TrackResults | None:
    """A run that came after the release is in no correction."""
    root, dataset = terms.rules.store, terms.dataset
    store = root.at(dataset.task, dataset.name, dataset.variant)
    scoring = store.scoring()
    if scoring is None or not store.has_runs():
        return None
    if terms.freeze:
        results = results_up_to(store, scoring, root.freezes.released_at(terms.freeze))
    else:
        results = stored_results(store, scoring)
    return ready_for_shares(terms.rules, results, store, track=None)


def runs_that_differ(terms: Terms) -> list[str]:
    """Between a released table as it was last published, and what today's stored scores would give."""
    freezes, today = terms.rules.store.freezes, _as_stored(terms)
    if today is None or terms.freeze is None:
        return []
    last = [terms.freeze, *freezes.corrections_of(terms.phase.name)][-1]
    before = published(freezes, last, terms.dataset.place)
    try:
        return releasing.differences(before, part_of(terms, today, final=True))
    except SharedTaskError:
        # A freeze needs neither the share nor the data, so their loss does not stop its table.
        return []


def review(
    schedule: Schedule, workers: Workers | None, phase: str, site: SiteState, set_aside: Collection[str] = ()
) -> Review:
    """What a release, or a correction of one, would publish. Without `workers`, nothing is scored."""
    phase = choose("phase", phase, schedule.phases)
    found = []
    for table in schedule.of_phase(phase):
        results = None
        if workers and table.store.has_runs():
            results = confirmed_results(table.store, workers, table.track)
            results = ready_for_shares(schedule.rules, results, table.store, table.track)
            score_history(schedule.rules, table.store, workers, table.track)
        if table.released or not results:
            results = _as_stored(table.terms)
        if results:
            found.append(results)
    return releasing.review(schedule, phase, found, site, set_aside)


def leaderboards(reviewed: Review) -> "list[Table]":
    from sharedtask.actions.tabulating import TableOptions, build_table

    return [build_table(as_unreleased(table), TableOptions(per_team="chosen")) for table in reviewed.tables]


def release(
    schedule: Schedule, workers: Workers, phase: str, site: SiteState, set_aside: Collection[str] = ()
) -> None:
    """Doing it again changes nothing."""
    freezes = schedule.rules.store.freezes
    with freezes.locked():
        if freezes.is_release(phase):
            return
        reviewed = review(schedule, workers, phase, site, set_aside)
        reviewed.refuse_unless_ready()
        if hiding := releasing.still_hiding(schedule, reviewed.phase):
            update_record(schedule.campaign, ended=tuple(hiding))
        freezes.save_release(Freeze(name=reviewed.phase, created=now(), tables=reviewed.tables))


def checked_reason(reason: str) -> str:
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= LONGEST_REASON or printable(reason) != reason:
        raise SharedTaskError(
            f"A correction needs a reason, of at most {LONGEST_REASON:,} printable characters."
        )
    return reason if reason.endswith((".", "!", "?")) else f"{reason}."


def require_difference(schedule: Schedule, phase: str) -> None:
    if not schedule.rules.store.freezes.is_release(phase):
        raise SharedTaskError(f"The phase {quote(phase)} is not released, so there is nothing to correct.")
    if not any(runs_that_differ(table.terms) for table in schedule.of_phase(phase)):
        raise SharedTaskError(f"The tables of the phase {quote(phase)} are as they were last published.")


def correct(
    schedule: Schedule, workers: Workers, phase: str, reason: str, set_aside: Collection[str] = ()
) -> str:
    """Gives the name of the correction's freeze."""
    reason, freezes = checked_reason(reason), schedule.rules.store.freezes
    with freezes.locked():
        reviewed = review(schedule, workers, phase, SiteState(), set_aside)
        require_difference(schedule, reviewed.phase)
        reviewed.refuse_unless_ready()
        frozen = Freeze(name=reviewed.phase, created=now(), reason=reason, tables=reviewed.tables)
        return freezes.save_correction(frozen)
