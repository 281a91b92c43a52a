"""The rules for a run to enter the tables, and for leaving them."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from sharedtask.errors import SharedTaskError, count, match, printable, quote
from sharedtask.evaluation.results import record_track
from sharedtask.intake.describing import forget_earlier_choices
from sharedtask.model.records import BASELINE_SUFFIX, BASELINE_TEAM, CaseRecord, Outcome, Role, Run
from sharedtask.model.track import Track
from sharedtask.phases.settings import Membership
from sharedtask.reading.text import normal
from sharedtask.store.files import now
from sharedtask.store.runs import StoredRun
from sharedtask.store.tracks import TrackStore

LONGEST_NAME = 200
# A run's record, and its files by their paths.
Draft = tuple[Run, Mapping[str, bytes]]


class NotAdmittedError(SharedTaskError):
    """The run may not be stored, whatever its answers hold."""


@dataclass(frozen=True, kw_only=True)
class Applicant:
    """A run that is yet to be stored."""

    name: str
    team: str | None
    submission: str
    origin: Literal["baseline", "program", "file"]
    phase: Membership
    role: Role = "ranked"
    known_by_name: bool = False
    """Its team and id were read from its file's name, so a stored run of that name is the same run."""

    def run(self, track: Track, cases: dict[str, CaseRecord], **more: Any) -> Run:
        outcomes = (record.outcome for record in cases.values() if record.outcome != Outcome.OK)
        return Run(
            task=track.task.id,
            dataset=track.stored_as,
            variant=track.variant,
            name=self.name,
            team=self.team,
            submission=self.submission,
            origin=self.origin,
            role=self.role,
            created=now(),
            outcome=next(outcomes, Outcome.OK),
            cases=cases,
            phase=self.phase.phase,
            **{"hashes": track.hashes, "versions": track.versions, **more},
        )


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Where `add`, `run` and `submit` differ."""

    replace: bool
    """Whether the run may supersede a different or a damaged one."""
    may_change_origin: bool = False
    """Whether a program may follow the team's run file of that id, and the reverse."""
    advice: str = ""
    """How its sender gets another name. Without it, the error has the remedy of a flag."""

    def name_taken(self, name: str, holder: str) -> NotAdmittedError:
        message = f"the name {quote(name)} belongs to a {holder}. {self.advice}".strip()
        return NotAdmittedError(message, remedy=None if self.advice else "another-id")


def checked_name(what: str, name: str) -> str:
    visible = any(character.isprintable() for character in name.strip())
    if not visible or printable(name) != name or len(name) > LONGEST_NAME:
        raise SharedTaskError(f"The {what} {quote(name)} must be 1 to {LONGEST_NAME} printable characters.")
    if what == "team" and name.strip().casefold() == BASELINE_TEAM:
        raise SharedTaskError(
            f"The team name {quote(name)} is kept for the task's own baselines. Choose another."
        )
    return normal(name.strip())


def checked_id(submission: str) -> str:
    submission = checked_name("id", submission)
    if "+" in submission:
        raise SharedTaskError(
            f"The id {quote(submission)} has a '+', which starts a run's suffix.", remedy="another-id"
        )
    return submission


def _is_baseline_name(track: Track, name: str) -> bool:
    """Whether one of the task's baselines has this name, or will have it once it is run."""
    matching = track.task.spec.matching
    written = [*track.task.baselines(track.dataset), matching.baseline, matching.random]
    return match(name.partition("+")[0], [Path(folder).name for folder in written if folder]) is not None


def _is_from(run: Run, applicant: Applicant) -> bool:
    same_team = (run.team or "").casefold() == (applicant.team or "").casefold()
    return same_team and run.submission.casefold() == applicant.submission.casefold()


def name_for(store: TrackStore, applicant: Applicant) -> str:
    """The name of a run in its table, which gets a suffix where another run has the plain one.

    That may be a run of another phase, or another team's: team `A` with id `b_c` is not `A_b` with id `c`.
    """
    plain = applicant.name
    phase = applicant.phase
    if applicant.origin == "baseline":
        # A baseline never waits on a submission that took its name before the spec listed it.
        stored = store.latest(plain)
        taken = stored and not stored.unreadable and stored.run.origin != "baseline"
        return plain + BASELINE_SUFFIX if taken else plain
    names = [plain, f"{plain}+{phase.phase}"] if phase.phase else [plain]
    for name in itertools.chain(names, (f"{plain}+{number}" for number in itertools.count(2))):
        stored = store.latest(name)
        if stored is None or stored.unreadable:
            break
        if phase.has(stored.run) and (applicant.known_by_name or _is_from(stored.run, applicant)):
            return stored.run.name
    return name


def earlier_run(track: Track, store: TrackStore, applicant: Applicant, policy: Policy) -> StoredRun | None:
    """The stored run of which the applicant would be a revision. Raises if it may not have its name."""
    name = name_for(store, applicant)
    stored = store.latest(name)
    if applicant.origin == "baseline":
        return stored
    if stored and not stored.unreadable:
        origin = stored.run.origin
        if origin == "baseline" or (origin != applicant.origin and not policy.may_change_origin):
            holder = "run file" if origin == "file" else origin
            raise policy.name_taken(name, holder)
    elif _is_baseline_name(track, name):
        raise policy.name_taken(name, "baseline")
    elif stored and not policy.replace:
        raise NotAdmittedError(
            f"a damaged run is stored under this name: {stored.unreadable}", remedy="replace"
        )
    return stored


def check_room(track: Track, store: TrackStore, applicant: Applicant, team: str | None) -> None:
    if applicant.role == "ranked":
        _check_cap(track, store, team, name_for(store, applicant), applicant.phase.phase)


def admit(
    track: Track,
    store: TrackStore,
    applicant: Applicant,
    policy: Policy,
    draft: Callable[[StoredRun | None], Draft | None],
) -> StoredRun | None:
    """Store a run, or raise a `NotAdmittedError`. Every run enters the store here.

    `draft` gets the earlier revision, if there is one. Where it returns None, nothing is stored.
    """
    with store.locked():
        drafted = draft(earlier_run(track, store, applicant, policy))
        if drafted is None:
            return None
        run, files = drafted
        check_room(track, store, applicant, run.team)
        record_track(store, track)
        return store.put(run.model_copy(update={"name": name_for(store, applicant)}), files)


def _check_cap(track: Track, store: TrackStore, team: str | None, name: str, phase: str | None) -> None:
    """Raises if the team may not have a run of this name beside its others of the phase."""
    cap = track.task.spec.max_runs_per_team
    if cap is None or team == BASELINE_TEAM or track.practice:
        return
    if team is None:
        raise NotAdmittedError("this task caps each team's runs, and the name gives no team.", remedy="team")
    others = [
        stored
        for stored in store.runs_of(team)
        if stored.run.name.casefold() != name.casefold()
        and (phase is None or stored.run.phase in (None, phase))
        and (stored.run.role, stored.run.outcome, stored.withdrawn) == ("ranked", Outcome.OK, False)
    ]
    if len(others) >= cap:
        raise NotAdmittedError(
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
                _check_cap(track, store, stored.run.team, name, stored.run.phase)
            except SharedTaskError as error:
                raise SharedTaskError(f"{quote(name)} cannot return: {error}") from None
        if withdrawn:
            forget_earlier_choices(store, stored.run)
        stored.set_withdrawn(withdrawn)
