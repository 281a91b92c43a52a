"""What an organiser does. Each act and its line in the log are one transaction."""

from datetime import datetime

from sharedtask.errors import SharedTaskError, count, quote
from sharedtask.phases import edits
from sharedtask.phases.recorded import update_record
from sharedtask.server import mail
from sharedtask.server.accounts.access import SUSPENDED, is_suspended
from sharedtask.server.live import schedule, table_at
from sharedtask.server.locks import one_writer
from sharedtask.server.models import (
    CANCELLED,
    UNSUCCESSFUL,
    WAITING,
    Act,
    Correction,
    Grant,
    Notice,
    Person,
    Release,
    State,
    Submission,
    Team,
    Trouble,
)
from sharedtask.server.refusals import RefusalError
from sharedtask.server.submissions import runs
from sharedtask.server.submissions.allowance import Usage
from sharedtask.server.submissions.disclosure import table_of
from sharedtask.server.templating import notices


class Organiser:
    """Each method gives the sentence that it logged."""

    def __init__(self, who: str) -> None:
        self.who = who

    def _log(self, what: str) -> str:
        return Act.objects.create(who=self.who, what=what).what

    def approve(self, team: Team) -> str:
        if is_suspended(team):
            return self.set_suspended(team, False)
        with one_writer():
            if not Team.objects.filter(pk=team.pk, approved=False).update(approved=True):
                return f"The team {team.name} is approved already."
            done = self._log(f"Approved the team {team.name}.")
        _tell(team, "your team is approved", f"You can now submit: {mail.link('/team')}")
        return done

    def set_suspended(self, team: Team, suspended: bool) -> str:
        if is_suspended(team) == suspended:
            return f"The team {team.name} is {'suspended already' if suspended else 'not suspended'}."
        update_record(schedule().campaign, suspended=(team.name, suspended))
        if suspended:
            _tell(team, "your team is suspended", SUSPENDED)
            return self._log(f"Suspended the team {team.name}.")
        _tell(team, "your team's suspension is lifted", f"Your runs count again: {mail.link('/team')}")
        return self._log(f"Lifted the suspension of the team {team.name}.")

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
        table = table_of(submission)
        if table is None:
            raise RefusalError(409, "The campaign no longer has this submission's phase or table.")
        with one_writer():
            # It keeps its time of arrival, so it counts on that day.
            allowance = Usage(submission.team, submission.received).allowance(table)
            if allowance.being_released or table.released:
                raise RefusalError(409, "Its phase is released, so nothing more can enter it.")
            if submission.is_check:
                raise RefusalError(409, "A check's files are not kept. The team can send them again.")
            if submission.state in UNSUCCESSFUL and submission.was_sent_again():
                raise RefusalError(409, "The team has since sent this id again, and a retry would undo that.")
            if submission.state in UNSUCCESSFUL and allowance.exhaustion:
                raise RefusalError(
                    409, "A retry would take the team past its limit. Grant it an attempt first."
                )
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
        if runs.is_replaced(table, submission.run, submission.revision):
            raise RefusalError(
                409, "A later submission of this id has replaced this one, which is in no table."
            )
        change = runs.withdraw if withdrawn else runs.restore
        change(table, submission.run, by_team=False)
        verb = "Withdrew" if withdrawn else "Restored"
        frozen = (
            " The released table stays as it is, and a correction would show this." if table.released else ""
        )
        return self._log(f"{verb} the run {submission.run} of {table.title}.{frozen}")

    def release_output(self, submission: Submission) -> str:
        with one_writer():
            Submission.objects.filter(pk=submission.pk).update(output_released=True)
            return self._log(f"Released to its team the problems and logs of {_named(submission)}.")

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

    def serve_units(self, phase: str, by_unit: bool) -> str:
        """For a phase that is released."""
        with one_writer():
            Release.objects.update_or_create(
                phase=phase, defaults={"by_unit": by_unit, "done": True, "failure": ""}
            )
            return self._log(f"The phase {phase} now serves {'its' if by_unit else 'no'} scores by unit.")

    def correct(self, phase: str, reason: str, set_aside: list[str]) -> str:
        with one_writer():
            asked = {"reason": reason, "set_aside": set_aside, "failure": ""}
            Correction.objects.update_or_create(phase=phase, defaults=asked)
            return self._log(f"Corrected the phase {phase}: {reason}")

    def confirm_edit(self, edit: str) -> str:
        try:
            changes = edits.confirm(schedule().campaign, edit)
        except SharedTaskError as error:
            raise RefusalError(409, str(error)) from None
        return self._log(f"Confirmed an edit of campaign.toml. {' '.join(changes)}")

    def mend(self, trouble: Trouble) -> str:
        with one_writer():
            Trouble.objects.filter(pk=trouble.pk).update(mending=True)
            accepted = (
                "Accepted the stored answers for the present input, and asked"
                if trouble.remedy == "accept"
                else "Asked"
            )
            return self._log(f"{accepted} for the runs of {trouble.table} to be scored again.")

    def leave_out(self, trouble: Trouble) -> str:
        table_at(trouble.table).store.save_last_good(None)
        return self._log(f"Let the leaderboard of {trouble.table} go on without the runs that have no score.")


def _tell(team: Team, subject: str, text: str) -> None:
    for member in team.members.all():
        mail.send(member.email, subject, text)


def _named(submission: Submission) -> str:
    return f"submission {submission.receipt} of {submission.team.name}"
