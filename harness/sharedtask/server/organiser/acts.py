"""What an organiser does. Each act and its line in the log are one transaction."""

from sharedtask.errors import SharedTaskError, count
from sharedtask.phases import edits
from sharedtask.server import mail
from sharedtask.server.live import schedule, table_at
from sharedtask.server.locks import one_writer
from sharedtask.server.models import (
    CANCELLED,
    UNSUCCESSFUL,
    WAITING,
    Act,
    Correction,
    Notice,
    Release,
    State,
    Submission,
    Trouble,
)
from sharedtask.server.refusals import RefusalError
from sharedtask.server.submissions import runs
from sharedtask.server.submissions.allowance import Usage
from sharedtask.server.submissions.disclosure import PASSED_ON, has_log_to_pass_on, table_of
from sharedtask.server.templating import notices


class Acting:
    """Each method gives the sentence that it logged."""

    def __init__(self, who: str) -> None:
        self.who = who

    def log(self, what: str) -> str:
        return Act.objects.create(who=self.who, what=what).what


class Organiser(Acting):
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
            if submission.state in UNSUCCESSFUL and not submission.has_files:
                raise RefusalError(409, "Its files were cleared. The team can send them again.")
            if submission.state in UNSUCCESSFUL and submission.was_sent_again():
                raise RefusalError(409, "The team has since sent this id again, and a retry would undo that.")
            if submission.state in UNSUCCESSFUL and allowance.exhaustion and not submission.is_charged:
                raise RefusalError(
                    409, "A retry would take the team past its limit. Grant it an attempt first."
                )
            ended = Submission.objects.filter(pk=submission.pk, state__in=UNSUCCESSFUL)
            if not ended.update(state=State.QUEUED, message="", problems=[], interruptions=0):
                raise RefusalError(409, "Only a submission that ended without being accepted can be retried.")
            return self.log(f"Retried {_named(submission)}.")

    def cancel(self, submission: Submission) -> str:
        this = Submission.objects.filter(pk=submission.pk)
        with one_writer():
            # One that a worker has had may be in the store already, which the supervisor finds out.
            untouched = this.filter(state=State.QUEUED, worker="")
            ended = untouched.update(state=State.ERROR, message=CANCELLED)
            if not (ended or this.filter(state__in=WAITING).update(stop_reason=CANCELLED)):
                raise RefusalError(409, "This submission has ended. If it was accepted, withdraw its run.")
            return self.log(f"Cancelled {_named(submission)}.")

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
        return self.log(f"{verb} the run {submission.run} of {table.title}.{frozen}")

    def release_output(self, submission: Submission) -> str:
        with one_writer():
            Submission.objects.filter(pk=submission.pk).update(output_released=True)
            return self.log(f"Released to its team the problems and logs of {_named(submission)}.")

    def pass_log_on(self, submission: Submission) -> str:
        with one_writer():
            submission.refresh_from_db()
            if not has_log_to_pass_on(submission):
                raise RefusalError(409, "This submission has no log of the scorer that its team lacks.")
            (submission.folder / PASSED_ON).touch()
            message = "The task's scorer could not score it, and the organiser has passed its log on."
            Submission.objects.filter(pk=submission.pk).update(state=State.INVALID, message=message)
            return self.log(f"Passed on to its team the scorer's log of {_named(submission)}.")

    def post_notice(self, text: str, by_mail: bool) -> str:
        with one_writer():
            if Notice.objects.filter(text=text).exists():
                return "That notice is posted already."
            Notice.objects.create(text=text)
            sent = mail.send_to_all(mail.participants() if by_mail else [], "a notice", text)
            mailed = f"and mailed to {count(sent, 'person', 'people')} " if sent else ""
            done = self.log(f"Posted {mailed}a notice: {text}")
        notices.cache_clear()
        return done

    def remove_notice(self, number: int) -> str:
        with one_writer():
            notice = Notice.objects.filter(pk=number).first()
            if notice is None:
                return "That notice is gone already."
            notice.delete()
            done = self.log(f"Removed a notice: {notice.text}")
        notices.cache_clear()
        return done

    def serve_units(self, phase: str, by_unit: bool) -> str:
        """For a phase that is released."""
        with one_writer():
            Release.objects.update_or_create(
                phase=phase, defaults={"by_unit": by_unit, "done": True, "failure": ""}
            )
            return self.log(f"The phase {phase} now serves {'its' if by_unit else 'no'} scores by unit.")

    def correct(self, phase: str, reason: str, set_aside: list[str]) -> str:
        with one_writer():
            asked = {"reason": reason, "set_aside": set_aside, "failure": ""}
            Correction.objects.update_or_create(phase=phase, defaults=asked)
            return self.log(f"Corrected the phase {phase}: {reason}")

    def confirm_edit(self, edit: str) -> str:
        try:
            changes = edits.confirm(schedule().campaign, edit)
        except SharedTaskError as error:
            raise RefusalError(409, str(error)) from None
        return self.log(f"Confirmed an edit of campaign.toml. {' '.join(changes)}")

    def mend(self, trouble: Trouble) -> str:
        with one_writer():
            Trouble.objects.filter(pk=trouble.pk).update(mending=True)
            accepted = (
                "Accepted the stored answers for the present input, and asked"
                if trouble.remedy == "accept"
                else "Asked"
            )
            return self.log(f"{accepted} for the runs of {trouble.table} to be scored again.")

    def leave_out(self, trouble: Trouble) -> str:
        table_at(trouble.table).store.save_last_good(None)
        return self.log(f"Let the leaderboard of {trouble.table} go on without the runs that have no score.")


def _named(submission: Submission) -> str:
    return f"submission {submission.receipt} of {submission.team.shown}"
