"""Keeps each table's scores up to date, and notes what the organiser must deal with."""

from collections.abc import Iterator

from django.conf import settings
from django.utils import timezone

from sharedtask.actions.release import runs_that_differ
from sharedtask.errors import SharedTaskError, count, some
from sharedtask.evaluation.corrections import accept_stale, score_history
from sharedtask.evaluation.results import current_results, record_track, scored_results
from sharedtask.evaluation.shares import ready_for_shares
from sharedtask.evaluation.workers import Workers
from sharedtask.execution.cases import packages_for
from sharedtask.execution.services import services
from sharedtask.model.programs import ProgramSettings
from sharedtask.model.records import TrackResults
from sharedtask.model.track import Track
from sharedtask.phases.parts import part_of
from sharedtask.phases.releasing import lack_of_score
from sharedtask.phases.schedule import PhaseTable
from sharedtask.sandbox import backends, gpus
from sharedtask.server.locks import one_writer
from sharedtask.server.models import Remedy, Trouble
from sharedtask.server.submissions.inputs import require_fit_input

Found = tuple[str, str]


def _unscored(table: PhaseTable, results: TrackResults) -> Iterator[Found]:
    stale, failed = [], []
    others: dict[str, list[str]] = {}
    for entry in results.entries:
        if fault := lack_of_score(entry, results.scoring.input_hashes):
            if (
                entry.scores is None
                and not entry.damage
                and entry.input_hashes != results.scoring.input_hashes
            ):
                stale.append(entry)
            elif entry.scores and entry.scores.failed:
                failed.append(entry.run.name)
            else:
                others.setdefault(fault, []).append(entry.run.name)
    kept = " The leaderboard shows the table from before." if table.store.last_good() else ""
    if stale:
        changed = some(sorted({name for entry in stale for name in entry.changed_inputs})) or "its files"
        runs = count(len(stale), "run answers", "runs answer")
        yield (
            Remedy.ACCEPT,
            f"The input of {table.title} has changed ({changed}), and {runs} the earlier one.{kept}",
        )
    if failed:
        log = table.schedule.rules.store.private_folder / "runs"
        yield (
            Remedy.SCORE,
            f"The scorer of {table.title} fails on {some(failed)}. Its logs are in {log}.{kept}",
        )
    for fault, names in list(others.items())[:10]:
        yield "", f"In {table.title}, {some(names)} has no score, because {fault} Mend it, or withdraw it."


def _lacks_for_programs(track: Track) -> Iterator[str]:
    try:
        track.shared()
    except SharedTaskError as error:
        yield str(error)
    if settings.SETUP.scheduler:
        # Packages and GPUs are the workers' affair.
        return
    if not settings.SETUP.install:
        try:
            packages_for(track, ProgramSettings(), may_install=False)
        except SharedTaskError:
            yield "The packages in the task's [environment] are not installed. Start `serve` with --install."
    if needed := track.task.spec.budget.gpus:
        try:
            gpus.usable(needed, backends.best())
        except SharedTaskError as error:
            yield str(error)


def _unprepared(table: PhaseTable) -> Iterator[Found]:
    """What would end each submission in an error, told before the first one arrives."""
    lacks = [service.obstacle(table.track) for service in services().values()]
    if "program" in table.phase.accepts:
        lacks += _lacks_for_programs(table.track)
    for lack in filter(None, lacks):
        yield "", f"Submissions to {table.title} may end in an error. {lack}"


def _found(table: PhaseTable, workers: Workers) -> Iterator[Found]:
    track, store = table.track, table.store
    if track.absence or not (table.configured or store.has_runs()):
        return
    if not table.released:
        yield from _unprepared(table)
    try:
        results = TrackResults(scoring=track.scoring, entries=[])
        if store.has_runs():
            results = current_results(store, workers, track)
        score_history(table.schedule.rules, store, workers, track)
        # A scoring program's shares have only their values so far, and get their ranges here.
        ready_for_shares(table.schedule.rules, results, store, track)
    except (SharedTaskError, OSError) as error:
        yield "", f"Nothing can be scored in {table.title} until this is mended: {error}"
        return
    if table.released and (runs := runs_that_differ(table.terms)):
        yield (
            Remedy.CORRECT,
            f"The released table of {table.title} differs from today's, for {some(runs)}.",
        )
    try:
        if not table.released and (
            table.gives_input(table.phase.opens or timezone.now()) or table.hides_input
        ):
            require_fit_input(table)
    except SharedTaskError as error:
        yield "", f"The input of {table.title} is not given out. {error}"
    try:
        table.terms.require_share()
        part = part_of(table.terms, results, final=table.released)
    except SharedTaskError as error:
        if not table.released:
            yield "", f"The phase {table.phase.name} can show no scores. {error}"
        return
    if not part.scoring.awaits_truth:
        yield from _unscored(table, part)


def look_after(table: PhaseTable, workers: Workers) -> bool:
    """Whether the table has any trouble."""
    found = list(_found(table, workers))
    noted = Trouble.objects.filter(table=table.key)
    if found != list(noted.order_by("id").values_list("remedy", "text")):
        with one_writer():
            noted.delete()
            Trouble.objects.bulk_create(
                Trouble(table=table.key, remedy=remedy, text=text) for remedy, text in found
            )
    return bool(found)


def mend(table: PhaseTable, remedy: str, workers: Workers) -> None:
    track, store = table.track, table.store
    record_track(store, track)
    if remedy == Remedy.ACCEPT:
        accept_stale(store, track)
    scored_results(store, workers, track, retry_failed=True)
