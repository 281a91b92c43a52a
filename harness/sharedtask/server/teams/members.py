"""Teams, their members and their tokens."""

import secrets
import unicodedata

from django.conf import settings

from sharedtask.errors import SharedTaskError, quote
from sharedtask.files import sha256
from sharedtask.model.records import BASELINE_TEAM
from sharedtask.phases.recorded import update_record
from sharedtask.server.live import kept_open
from sharedtask.server.locks import one_writer
from sharedtask.server.models import Person, Team, Token, new_code
from sharedtask.server.refusals import RefusalError

LONGEST_TEAM_NAME = 60
MOST_TOKENS = 50


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def checked_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= LONGEST_TEAM_NAME or not name.isprintable():
        raise SharedTaskError(f"A team's name has 1 to {LONGEST_TEAM_NAME} printable characters.")
    if folded(name) == BASELINE_TEAM:
        raise SharedTaskError(f"The name {quote(name)} is kept for the tasks' baselines. Choose another.")
    return name


def team_called(name: str) -> Team | None:
    """By its first name or its present one."""
    wanted = folded(" ".join(name.split()))
    renamed = (team for team in Team.objects.exclude(new_name="") if folded(team.new_name) == wanted)
    return Team.objects.filter(folded=wanted).first() or next(renamed, None)


def _taken(name: str) -> SharedTaskError:
    return SharedTaskError(f"There is already a team {quote(name)}. Choose another name.")


def make_team(name: str, approved: bool) -> Team:
    name = checked_name(name)
    with one_writer():
        if taken := team_called(name):
            raise _taken(taken.shown if folded(taken.shown) == folded(name) else name)
        return Team.objects.create(name=name, folded=folded(name), approved=approved)


def has_runs(name: str) -> bool:
    """Whoever has a team's name owns its runs, also those that the organiser added at the terminal."""
    wanted = folded(" ".join(name.split()))
    stores = (kept_open(store.folder) for store in settings.SETUP.campaign.store.tracks())
    return any(folded(stored.run.team or "") == wanted for store in stores for stored in store.runs())


def refuse_name_with_runs(name: str) -> None:
    if has_runs(name):
        raise SharedTaskError(
            f"There is already a team {quote(name)}. "
            "If it is yours, ask a member or the organiser for an invitation."
        )


def is_free(name: str) -> bool:
    return folded(name) != BASELINE_TEAM and not (team_called(name) or has_runs(name))


def rename(team: Team, name: str) -> None:
    """Its runs and receipts keep the first name, so the new one is only what readers see."""
    name = checked_name(name)
    with one_writer():
        if team_called(name) != team and not is_free(name):
            raise _taken(name)
        team.new_name = "" if name == team.name else name
        team.save(update_fields=["new_name"])
        update_record(settings.SETUP.campaign, renamed=(team.name, team.new_name))


def delete(team: Team) -> None:
    """Its members keep their accounts."""
    Person.objects.filter(team=team).update(team=None)
    for owned in (team.tokens, team.grants, team.submissions, team.annealing_jobs):
        owned.all().delete()
    team.delete()


def _hashed(secret: str) -> str:
    # A token is 256 random bits, so a fast hash is as safe as a slow one.
    return sha256(secret.encode())


def make_token(team: Team, label: str, made_by: Person | None = None) -> str:
    """The token itself, which is not kept."""
    secret = f"st_{secrets.token_urlsafe(32)}"
    with one_writer():
        if team.tokens.count() >= MOST_TOKENS:
            raise RefusalError(409, f"A team has at most {MOST_TOKENS} tokens. Revoke one first.")
        Token.objects.create(team=team, sha256=_hashed(secret), label=label, made_by=made_by)
    return secret


def token_of(secret: str) -> Token | None:
    return Token.objects.filter(sha256=_hashed(secret)).select_related("team", "made_by").first()


def remove_member(team: Team, member: Person, keep_tokens: bool) -> None:
    """The invitation with which they could return goes too. So does every token, since they may know any."""
    with one_writer():
        (team.tokens.filter(made_by=member) if keep_tokens else team.tokens.all()).delete()
        Person.objects.filter(pk=member.pk).update(team=None)
        Team.objects.filter(pk=team.pk).update(invitation=new_code())
