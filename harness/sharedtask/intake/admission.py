"""The rules for a run to enter the tables, and for leaving them."""

import itertools
from pathlib import Path

from sharedtask.errors import SharedTaskError, count, match, printable, quote
from sharedtask.model.records import BASELINE_TEAM, Outcome, Run
from sharedtask.model.track import Track
from sharedtask.phases.settings import Membership
from sharedtask.store.tracks import TrackStore

LONGEST_NAME = 200


def checked_name(what: str, name: str) -> str:
    visible = any(character.isprintable() for character in name.strip())
    if not visible or printable(name) != name or len(name) > LONGEST_NAME:
        raise SharedTaskError(f"The {what} {quote(name)} must be 1 to {LONGEST_NAME} printable characters.")
    if what == "team" and name.strip().casefold() == BASELINE_TEAM:
        raise SharedTaskError(
            f"The team name {quote(name)} is kept for the task's own baselines. Choose another."
        )
    return name.strip()


def checked_id(submission: str) -> str:
    submission = checked_name("id", submission)
    if "+" in submission:
        raise SharedTaskError(
            f"The id {quote(submission)} has a '+', which starts a run's suffix.", remedy="another-id"
        )
    return submission


def is_baseline_name(track: Track, name: str) -> bool:
    """Whether one of the task's baselines has this name, or will have it once it is run."""
    matching = track.task.spec.matching
    written = [*track.task.baselines(track.dataset), matching.baseline, matching.random]
    return match(name.partition("+")[0], [Path(folder).name for folder in written if folder]) is not None


def name_for(store: TrackStore, joined: str, phase: Membership, sender: tuple[str, str] | None = None) -> str:
    """The name of a run in its table, which gets a suffix where another run has the plain one.

    That may be a run of another phase. With the `sender`'s team and id, it may also be another team's:
    team `A` with id `b_c` is not team `A_b` with id `c`.
    """
    names = [joined, f"{joined}+{phase.phase}"] if phase.phase else [joined]
    for name in itertools.chain(names, (f"{joined}+{number}" for number in itertools.count(2))):
        stored = store.latest(name)
        if stored is None or stored.unreadable:
            break
        if phase.has(stored.run) and (sender is None or _is_from(stored.run, *sender)):
            break
    return name


def _is_from(run: Run, team: str, submission: str) -> bool:
    same_team = (run.team or "").casefold() == team.casefold()
    return same_team and run.submission.casefold() == submission.casefold()


def check_cap(track: Track, store: TrackStore, team: str | None, name: str, phase: str | None) -> None:
    """Raises if the team may not have a run of this name beside its others of the phase."""
    cap = track.task.spec.max_runs_per_team
    if cap is None or team == BASELINE_TEAM or track.practice:
        return
    if team is None:
        raise SharedTaskError("this task caps each team's runs, and the name gives no team.", remedy="team")
    others = [
        stored
        for stored in store.runs_of(team)
        if stored.run.name.casefold() != name.casefold()
        and (phase is None or stored.run.phase in (None, phase))
        and (stored.run.role, stored.run.outcome, stored.withdrawn) == ("ranked", Outcome.OK, False)
    ]
    if len(others) >= cap:
        raise SharedTaskError(
            f"team {quote(team)} already has {count(len(others), 'run')} here, and the cap is {cap}. "
            "Withdraw one first."
        )


def set_withdrawn(track: Track, store: TrackStore, name: str, withdrawn: bool) -> None:
    """Take a run out of the tables, or put it back."""
    with store.locked():
        stored = store.latest(name)
        if stored is None:
            return
        if stored.withdrawn and not withdrawn and not stored.unreadable:
            try:
                check_cap(track, store, stored.run.team, name, stored.run.phase)
            except SharedTaskError as error:
                raise SharedTaskError(f"{quote(name)} cannot return: {error}") from None
        stored.set_withdrawn(withdrawn)
