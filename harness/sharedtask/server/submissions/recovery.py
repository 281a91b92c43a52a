"""What becomes of the submission that a worker had when it died."""

from contextlib import suppress

from django.conf import settings

from sharedtask.server.live import kept_open
from sharedtask.server.locks import holding
from sharedtask.server.models import State, Submission
from sharedtask.server.submissions import queue
from sharedtask.server.submissions.queue import Ending
from sharedtask.store.runs import StoredRun

MOST_INTERRUPTIONS = 5
KILLS_WORKERS = (
    "Its worker died again and again, or the site did. "
    "It does not count against your limits. Tell the organiser."
)


def stored_run(submission: Submission) -> StoredRun | None:
    store = settings.SETUP.campaign.store.at(submission.task, submission.dataset, submission.variant)
    history = kept_open(store.folder).history()
    return next((stored for stored in history if stored.run.receipt == submission.receipt), None)


def give_up(submission: Submission, reason: str) -> None:
    """A run that is in the store is accepted, whatever went wrong afterwards, so that it is counted."""
    stored = stored_run(submission)
    queue.end(submission, Ending(State.ACCEPTED, stored=stored) if stored else Ending(State.ERROR, reason))


def take_back(worker: str) -> None:
    """The caller holds the worker's lock, so nobody else is at work on these."""
    for submission in Submission.objects.filter(state=State.RUNNING, worker=worker):
        # An orderly stop counts too, since that is how systemd ends a site that ran out of memory.
        interruptions = submission.interruptions + 1
        if submission.stop_reason or interruptions >= MOST_INTERRUPTIONS:
            give_up(submission, submission.stop_reason or KILLS_WORKERS)
        else:
            queue.change(submission, state=State.QUEUED, interruptions=interruptions)


def recover(worker: str) -> None:
    """Does nothing while that worker lives."""
    with suppress(BlockingIOError), holding(worker, wait=False):
        take_back(worker)
