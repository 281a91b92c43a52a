"""Releases and corrections, as the site and the terminal ask for them and a worker carries them out."""

import logging
from collections.abc import Sequence
from datetime import datetime

from django.urls import reverse

from sharedtask.actions import release as action
from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.workers import Workers
from sharedtask.phases.releasing import SiteState
from sharedtask.server import mail
from sharedtask.server.live import live, schedule
from sharedtask.server.locks import one_writer
from sharedtask.server.models import CANCELLED, WAITING, Act, Correction, Grant, Release, State, Submission
from sharedtask.server.submissions.allowance import being_released
from sharedtask.server.submissions.disclosure import table_of

log = logging.getLogger(__name__)


def awaiting_retry() -> list[Submission]:
    """Those that ended by a fault of the server or the scorer, and could still enter a table."""
    errors = Submission.objects.filter(state=State.ERROR, is_check=False).exclude(message=CANCELLED)
    return [
        each
        for each in errors.select_related("team").order_by("id")
        if (table := table_of(each)) and not table.released
        if not (schedule().rules.is_suspended(each.team.name) or each.was_sent_again())
    ]


def _phase_of(submission: Submission) -> str | None:
    table = table_of(submission)
    return table.phase.name if table else None


def site_state(phase: str) -> SiteState:
    extensions: dict[str, dict[str, datetime]] = {}
    for grant in Grant.objects.exclude(closes=None).select_related("team").order_by("closes"):
        if grant.closes:
            extensions.setdefault(grant.phase, {})[grant.team.shown] = grant.closes
    errors = {
        each.receipt: f"the submission {each.run_id} of {each.team.shown} awaits a retry after an error."
        for each in awaiting_retry()
        if _phase_of(each) == phase
    }
    return SiteState(errors, extensions, being_released())


def waiting_in(phase: str) -> int:
    waiting = Submission.objects.filter(state__in=WAITING, is_check=False)
    return sum(_phase_of(each) == phase for each in waiting)


def ask_for_release(who: str, phase: str, by_unit: bool, set_aside: Sequence[str]) -> str:
    """From now on the phase takes nothing more. It is frozen once its queue is empty."""
    aside = f" Set aside: {', '.join(set_aside)}." if set_aside else ""
    with one_writer():
        terms = {"by_unit": by_unit, "failure": "", "set_aside": list(set_aside)}
        Release.objects.update_or_create(phase=phase, defaults=terms)
        what = f"Released the phase {phase}, {'with' if by_unit else 'without'} scores by unit.{aside}"
        return Act.objects.create(who=who, what=what).what


def reason_of(error: Exception) -> str:
    if not isinstance(error, SharedTaskError | OSError):
        log.exception("A chore failed.")
    return str(error) or type(error).__name__


def _announce(phase: str, subject: str, text: str) -> None:
    links = [mail.link(reverse("leaderboard", args=[table.key])) for table in schedule().of_phase(phase)]
    mail.send_to_all(mail.participants(), subject, "\n".join([text, "", *links]))


def announce_correction(phase: str, reason: str) -> None:
    _announce(phase, "a correction", f"The results of the phase {phase} are corrected. The reason: {reason}")


def carry_out(asked: Release, workers: Workers) -> str:
    """Gives the failure, if there is one. The phase is then open again."""
    failure = ""
    try:
        action.release(
            live().current(thorough=True), workers, asked.phase, site_state(asked.phase), asked.set_aside
        )
    except Exception as error:
        failure = reason_of(error)
    outcome = f"could not be frozen: {failure}" if failure else "is frozen and published."
    with one_writer():
        # The terminal and a worker may both have been at it.
        if Release.objects.filter(pk=asked.pk, done=False, failure="").update(
            done=not failure, failure=failure
        ):
            Act.objects.create(who="the server", what=f"The phase {asked.phase} {outcome}")
            if not failure:
                _announce(
                    asked.phase, "the results are out", f"The results of the phase {asked.phase} are out."
                )
    return failure


def carry_out_correction(asked: Correction, workers: Workers) -> None:
    try:
        name = action.correct(
            live().current(thorough=True), workers, asked.phase, asked.reason, asked.set_aside
        )
    except Exception as error:
        Correction.objects.filter(pk=asked.pk).update(failure=reason_of(error))
        return
    with one_writer():
        asked.delete()
        Act.objects.create(who="the server", what=f"The correction {name} is published.")
        announce_correction(asked.phase, asked.reason)
