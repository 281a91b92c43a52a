"""What an organiser does to teams and people. Each act gives the sentence that it logged."""

import shutil
from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from sharedtask.errors import SharedTaskError, count
from sharedtask.phases.recorded import update_record
from sharedtask.phases.times import readable
from sharedtask.server import mail
from sharedtask.server.accounts.access import bar_to, is_suspended, state_of
from sharedtask.server.live import schedule
from sharedtask.server.locks import one_writer
from sharedtask.server.models import WAITING, Grant, Person, Team
from sharedtask.server.organiser.acts import Acting
from sharedtask.server.refusals import RefusalError
from sharedtask.server.submissions import runs
from sharedtask.server.submissions.allowance import Usage
from sharedtask.server.teams import members


def _tell(team: Team, subject: str, text: str) -> None:
    addresses = team.members.values_list("email", flat=True)
    mail.send_to_all(addresses, subject, f"{text}\n\n{mail.link('/team')}")


def _because(reason: str) -> str:
    return f" The reason: {reason}" if reason else ""


class TeamActs(Acting):
    def approve(self, teams: Sequence[Team]) -> str:
        changed = [team for team in teams if not team.approved]
        if not changed:
            return "Nothing changed, since no team that waits or was declined is chosen."
        with one_writer():
            Team.objects.filter(pk__in=[team.pk for team in changed]).update(
                approved=True, declined=False, reason=""
            )
            for team in changed:
                _tell(team, "your team is approved", f"The team {team.shown} can now submit.")
            names = ", ".join(team.shown for team in changed)
            return self.log(f"Approved the {'teams' if changed[1:] else 'team'} {names}.")

    def decline(self, team: Team, reason: str) -> str:
        if team.declined:
            return f"The team {team.shown} is declined already."
        if team.submissions.filter(is_check=False).exists() or is_suspended(team):
            raise RefusalError(409, "This team has taken part already. Suspend it instead.")
        with one_writer():
            team.approved, team.declined, team.reason = False, True, reason
            team.save(update_fields=["approved", "declined", "reason"])
            _tell(team, "your team is declined", str(bar_to(team)))
            return self.log(f"Declined the team {team.shown}.{_because(reason)}")

    def set_suspended(self, team: Team, suspended: bool, reason: str = "") -> str:
        if is_suspended(team) == suspended:
            return f"The team {team.shown} is {'suspended already' if suspended else 'not suspended'}."
        team.reason = reason
        team.save(update_fields=["reason"])
        update_record(schedule().campaign, suspended=(team.name, suspended))
        if suspended:
            _tell(team, "your team is suspended", str(bar_to(team)))
            return self.log(f"Suspended the team {team.shown}.{_because(reason)}")
        _tell(team, "your team's suspension is lifted", "Your runs count again.")
        return self.log(f"Lifted the suspension of the team {team.shown}.")

    def rename(self, team: Team, name: str) -> str:
        before = team.shown
        try:
            members.rename(team, name)
        except SharedTaskError as error:
            raise RefusalError(409, str(error)) from None
        if team.shown == before:
            return f"The team is called {before} already."
        _tell(team, "your team has a new name", f"The team {before} is now called {team.shown}.")
        return self.log(f"Renamed the team {before} to {team.shown}.")

    def delete(self, team: Team) -> str:
        if (
            team.submissions.filter(state__in=WAITING).exists()
            or team.annealing_jobs.filter(state__in=WAITING).exists()
        ):
            raise RefusalError(
                409, "The team has something in the queue. Wait until it has ended, or cancel it."
            )
        for table in schedule().tables.values():
            for run in runs.of_team(table, team) if team.approved and not table.released else ():
                runs.withdraw(table, run.name, by_team=False)
        folders = {each for row in team.submissions.all() for each in (row.folder, row.files_folder.parent)}
        with one_writer():
            _tell(team, "your team is deleted", f"The organiser has deleted the team {team.shown}.")
            members.delete(team)
            done = self.log(f"Deleted the team {team.shown}.")
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
        if not members.has_runs(team.name):
            update_record(schedule().campaign, suspended=(team.name, False), renamed=(team.name, ""))
        return done

    def _check_grant(self, team: Team, phase: str, closes: datetime | None, attempts: int) -> None:
        tables = schedule().of_phase(phase)
        allowance, deadline = Usage(team, timezone.now()).allowance(tables[0]), tables[0].phase.closes
        faults = {
            f"The phase {phase} has ended for good": allowance.has_ended_for_good,
            f"The phase {phase} has no deadline to extend": closes and not deadline,
            "That time has passed": closes and closes < timezone.now(),
            "The team has until that time already": closes and closes == allowance.closes,
            "That is not later than the phase's own deadline": closes and deadline and closes <= deadline,
            f"The phase {phase} has no limits": attempts
            and not any(t.terms.per_day or t.terms.total for t in tables),
            "The phase has closed for this team, so attempts need a later deadline too": (
                not closes and allowance.closes and allowance.closes < timezone.now()
            ),
        }
        if fault := next((fault for fault, holds in faults.items() if holds), None):
            raise RefusalError(409, f"{fault}. Nothing was granted. To end an extension, revoke it.")

    def grant(self, team: Team, phase: str, closes: datetime | None, attempts: int, key: str | None) -> str:
        """A new deadline takes the place of the team's earlier one, also where that was later."""
        if key and team.grants.filter(key=key).exists():
            return "That was granted already."
        self._check_grant(team, phase, closes, attempts)
        gifts = []
        with one_writer():
            if closes:
                gifts.append(f"time until {readable(closes.astimezone(schedule().zone))}")
                team.grants.filter(phase=phase, attempts=0).delete()
                team.grants.filter(phase=phase).update(closes=None)
            if attempts:
                gifts.append(count(attempts, "more attempt"))
            Grant.objects.create(team=team, phase=phase, closes=closes, attempts=attempts, key=key or "")
            given = f"{' and '.join(gifts)} in the phase {phase}"
            _tell(team, "your team has more time or attempts", f"The organiser has granted you {given}.")
            return self.log(f"Granted {team.shown} {given}.")

    def revoke(self, team: Team, grant: int) -> str:
        with one_writer():
            found = team.grants.filter(pk=grant).first()
            if found is None:
                return "That grant is gone already."
            found.delete()
            _tell(
                team, "a grant is revoked", f"The organiser has revoked a grant in the phase {found.phase}."
            )
            return self.log(f"Revoked a grant to {team.shown} in the phase {found.phase}.")

    def set_organiser(self, person: Person, is_organiser: bool) -> str:
        with one_writer():
            others = Person.objects.filter(is_organiser=True).exclude(pk=person.pk)
            if not is_organiser and not others.exists():
                raise RefusalError(409, "A campaign needs an organiser. Make someone else one first.")
            if not Person.objects.filter(pk=person.pk, is_organiser=not is_organiser).update(
                is_organiser=is_organiser
            ):
                return f"{person.email} is {'an organiser already' if is_organiser else 'no organiser'}."
            return self.log(
                f"Made {person.email} an organiser."
                if is_organiser
                else f"{person.email} is no longer an organiser."
            )


def offered_acts(team: Team) -> list[str]:
    """Those that would not be refused."""
    state = state_of(team)
    if state == "suspended":
        return ["lift"]
    if state == "approved":
        return ["suspend"] if team.submissions.filter(is_check=False).exists() else ["suspend", "decline"]
    return ["approve"] if state == "declined" else ["approve", "decline"]
