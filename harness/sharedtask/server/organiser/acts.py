"""What an organiser does. Each act and its line in the log are one transaction."""

from datetime import datetime

from sharedtask.errors import count, quote
from sharedtask.server import mail
from sharedtask.server.live import schedule
from sharedtask.server.locks import one_writer
from sharedtask.server.models import (
    UNSUCCESSFUL,
    WAITING,
    Act,
    Grant,
    Notice,
    Person,
    Release,
    State,
    Submission,
    Team,
)
from sharedtask.server.refusals import RefusalError
from sharedtask.server.submissions import runs
from sharedtask.server.submissions.disclosure import table_of
from sharedtask.server.templating import notices

CANCELLED = "The organiser cancelled it. It does not count against your limits."


class Organiser:
    """Each method gives the sentence that it logged."""

    def __init__(self, person: Person) -> None:
        self._person = person

    def _log(self, what: str) -> str:
        return Act.objects.create(who=self._person.email, what=what).what

    def set_approved(self, team: Team, approved: bool) -> str:
        with one_writer():
            Team.objects.filter(pk=team.pk).update(approved=approved)
            done = self._log(f"{'Approved' if approved else 'Suspended'} the team {team.name}.")
        if approved:
            for member in team.members.all():
                mail.send(member.email, "your team is approved", f"You can now submit: {mail.link('/team')}")
        return done

    def grant(self, team: Team, phase: str, closes: datetime | None, attempts: int) -> str:
        gifts = []
        if closes:
            gifts.append(f"time until {closes.isoformat()}")
        if attempts:
            gifts.append(count(attempts, "more attempt"))
        with one_writer():
            Grant.objects.create(team=team, phase=phase, closes=closes, attempts=attempts)
            return self._log(f"Granted {team.name} {' and '.join(gifts)} in the phase {phase}.")

    def promote(self, person: Person) -> str:
        with one_writer():
            Person.objects.filter(pk=person.pk).update(is_organiser=True)
            return self._log(f"Made {person.email} an organiser.")

    def retry(self, submission: Submission) -> str:
        same_run = submission.team.submissions.filter(
            is_check=False,
            phase=submission.phase,
            task=submission.task,
            dataset=submission.dataset,
            variant=submission.variant,
            run_id__iexact=submission.run_id,
        )
        with one_writer():
            if Release.objects.filter(phase=submission.phase, failure="").exists():
                raise RefusalError(409, "Its phase is released, so nothing more can enter it.")
            if submission.is_check:
                raise RefusalError(409, "A check's files are not kept. The team can send them again.")
            later = same_run.filter(id__gt=submission.pk, state__in=(*WAITING, State.ACCEPTED))
            if later.exists():
                raise RefusalError(409, "The team has since sent this id again, and a retry would undo that.")
            ended = Submission.objects.filter(pk=submission.pk, state__in=UNSUCCESSFUL)
            if not ended.update(state=State.QUEUED, message="", problems=[], interruptions=0):
                raise RefusalError(409, "Only a submission that ended without being accepted can be retried.")
            return self._log(f"Retried {_named(submission)}.")

    def cancel(self, submission: Submission) -> str:
        this = Submission.objects.filter(pk=submission.pk)
        with one_writer():
            # One that a worker has had may be in the store already, which the supervisor finds out.
            untouched = this.filter(state=State.QUEUED, worker="")
            ended = untouched.update(state=State.ERROR, message=CANCELLED)
            if not (ended or this.filter(state__in=WAITING).update(stop_reason=CANCELLED)):
                raise RefusalError(409, "This submission has ended. If it was accepted, withdraw its run.")
            return self._log(f"Cancelled {_named(submission)}.")

    def set_withdrawn(self, submission: Submission, withdrawn: bool) -> str:
        table = table_of(submission)
        if table is None or submission.run is None:
            raise RefusalError(409, "This submission has no run in any table of the campaign.")
        change = runs.withdraw if withdrawn else runs.restore
        change(table, submission.run, by_team=False)
        verb = "Withdrew" if withdrawn else "Restored"
        return self._log(f"{verb} the run {submission.run} of {table.title}.")

    def release_output(self, submission: Submission) -> str:
        with one_writer():
            Submission.objects.filter(pk=submission.pk).update(output_released=True)
            return self._log(f"Released to its team what the program of {_named(submission)} wrote.")

    def post_notice(self, text: str) -> str:
        with one_writer():
            Notice.objects.create(text=text)
            done = self._log(f"Posted the notice {quote(text, 200)}.")
        notices.cache_clear()
        return done

    def remove_notice(self, notice: Notice) -> str:
        with one_writer():
            notice.delete()
            done = self._log(f"Removed the notice {quote(notice.text, 200)}.")
        notices.cache_clear()
        return done

    def release(self, phase: str, by_unit: bool) -> str:
        """From now on the phase takes nothing more. A worker freezes it when its queue is empty."""
        if phase not in schedule().phases:
            raise RefusalError(404, "There is no such phase. Choose one on the organiser's page.")
        with one_writer():
            Release.objects.update_or_create(phase=phase, defaults={"by_unit": by_unit, "failure": ""})
            return self._log(
                f"Released the phase {phase}, {'with' if by_unit else 'without'} scores by unit."
            )


def _named(submission: Submission) -> str:
    return f"submission {submission.receipt} of {submission.team.name}"
