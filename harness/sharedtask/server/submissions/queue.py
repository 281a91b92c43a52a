"""The receipts' table as a queue.

A queue library would keep a second record of each job, which a crash could set apart from its receipt, and
none of those that need no other service lets teams take turns. Here a change of state is one write to the
row that is also the team's count.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from sharedtask.server.locks import one_writer
from sharedtask.server.models import WAITING, State, Submission, Team
from sharedtask.store.runs import StoredRun


@dataclass(frozen=True)
class Ending:
    state: State
    message: str = ""
    problems: Sequence[Mapping[str, object]] = ()
    stored: StoredRun | None = None
    is_charged: bool = False


def _in_turn(lane: str) -> QuerySet[Submission]:
    """The team that has waited longest since its last turn comes first, with its oldest submission."""
    return Submission.objects.filter(state=State.QUEUED, lane=lane).order_by("team__last_served", "id")


def _next(lane: str) -> Submission | None:
    busy = Submission.objects.filter(state=State.RUNNING, lane=lane).values("team")
    # A team has one worker of a lane at a time, so its revisions are stored in the order of their arrival.
    ready = _in_turn(lane).filter(stop_reason="").exclude(team__in=busy)
    for number in ready.values_list("id", flat=True):
        submission = Submission.objects.select_related("team").get(pk=number)
        if submission.is_check or not _follows_another(submission):
            return submission
    return None


def _follows_another(submission: Submission) -> bool:
    """Whether an earlier revision of its run has yet to end, as one in the other lane may."""
    return Submission.objects.filter(
        team=submission.team_id,
        id__lt=submission.pk,
        state__in=WAITING,
        is_check=False,
        phase=submission.phase,
        task=submission.task,
        dataset=submission.dataset,
        run_id__iexact=submission.run_id,
    ).exists()


def take(lane: str, worker: str, seconds: float) -> Submission | None:
    if not Submission.objects.filter(state=State.QUEUED, lane=lane).exists():
        return None
    # Chosen outside the lock, which uploads wait for. The update finds out if another worker was quicker.
    submission = _next(lane)
    if submission is None:
        return None
    now = timezone.now()
    with one_writer():
        still_queued = Submission.objects.filter(
            pk=submission.pk, state=State.QUEUED, lane=lane, stop_reason=""
        )
        if not still_queued.update(state=State.RUNNING, worker=worker, due=now + timedelta(seconds=seconds)):
            return None
        Team.objects.filter(pk=submission.team_id).update(last_served=now)
    return submission


def change(submission: Submission, **columns: object) -> None:
    with one_writer():
        Submission.objects.filter(pk=submission.pk).update(**columns)


def ask_to_stop(submission: Submission, reason: str) -> bool:
    """False if it has ended meanwhile."""
    with one_writer():
        return bool(Submission.objects.filter(pk=submission.pk, state__in=WAITING).update(stop_reason=reason))


def end(submission: Submission, ending: Ending) -> None:
    stored = ending.stored
    change(
        submission,
        state=ending.state,
        message=ending.message,
        problems=list(ending.problems),
        run=stored.run.name if stored else None,
        revision=stored.folder.name if stored else None,
        stop_reason="",
        is_charged=ending.is_charged,
    )
    unfinished = Submission.with_receipt(submission.given_receipt).filter(state__in=WAITING)
    if submission.is_check and not unfinished.exists():
        # Checks are free, so they must not add up on the disk.
        shutil.rmtree(submission.files_folder, ignore_errors=True)


def places(lane: str) -> dict[int, int]:
    """The place of each queued submission, counted from 1, if no more arrive."""
    rounds: dict[int, list[int]] = defaultdict(list)
    turns: Counter[int] = Counter()
    for number, team in _in_turn(lane).values_list("id", "team"):
        rounds[turns[team]].append(number)
        turns[team] += 1
    in_order = (number for turn in sorted(rounds) for number in rounds[turn])
    return {number: place for place, number in enumerate(in_order, 1)}
