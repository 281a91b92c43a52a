"""campaign.toml joined with the campaign's tasks: each table of each phase, and what it shows and hides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from itertools import permutations

from sharedtask.campaign import CampaignFolders
from sharedtask.errors import SharedTaskError, match, quote, some
from sharedtask.model.task import Task
from sharedtask.model.track import Track
from sharedtask.phases.settings import CampaignFile, Membership, Phase
from sharedtask.server.refusals import RefusalError
from sharedtask.store.layout import Store
from sharedtask.store.tracks import TrackStore

DEFAULT_PHASE = "open"
TracksOf = Callable[[Task, str | None], list[Track]]


@dataclass(frozen=True)
class Wanted:
    """The names with which a request points to a table."""

    task: str
    dataset: str | None = None
    variant: str | None = None
    phase: str | None = None


@dataclass(frozen=True, eq=False)
class PhaseTable:
    phase: Phase
    track: Track
    root: Store
    file: CampaignFile

    @property
    def configured(self) -> bool:
        """False in the one phase of a campaign that lists none. Its runs record no phase."""
        return bool(self.file.phases)

    @cached_property
    def key(self) -> str:
        return "/".join(filter(None, self.columns.values()))

    @property
    def columns(self) -> dict[str, str | None]:
        track = self.track
        return {
            "phase": self.phase.name,
            "task": track.task.id,
            "dataset": track.dataset,
            "variant": track.variant,
        }

    @property
    def title(self) -> str:
        track = self.track
        variant = f", {track.kind.variant_label} {track.variant}" if track.variant else ""
        return f"{track.task.id} on {track.dataset}{variant}"

    @property
    def membership(self) -> Membership:
        asked = self.phase.name if self.configured else None
        return self.file.membership(self.track.task.id, self.track.dataset, asked)

    @property
    def store(self) -> TrackStore:
        return self.root.of(self.track)

    @property
    def freeze(self) -> str | None:
        """The name of the freeze that has its released results."""
        return self.root.freezes.release_of(self.phase.name)

    @property
    def released(self) -> bool:
        return self.freeze is not None

    @property
    def hides_input(self) -> bool:
        if self.phase.input or not self.configured:
            return self.phase.input == "hidden"
        return "file" not in self.phase.accepts or self.track.kind.cases_share_truth

    def has_opened(self, at: datetime) -> bool:
        return self.phase.opens is None or self.phase.opens <= at

    def gives_input(self, at: datetime) -> bool:
        if not self.configured:
            # A dataset's licence may forbid passing it on, so only the organiser's word makes it public.
            return bool(getattr(self.track.source, "embedded", None))
        return self.has_opened(at) and not self.hides_input

    def shows_own_scores(self) -> bool:
        return self.phase.scores != "blind" or self.released

    def secrecy(self, at: datetime) -> str | None:
        """Why there is no public leaderboard, if there is none."""
        phase = self.phase
        if self.released or (phase.scores == "public" and self.has_opened(at)):
            return None
        if not self.has_opened(at):
            return f"The phase {quote(phase.name)} has not opened. Come back when it has."
        return (
            f"The phase {quote(phase.name)} has no leaderboard until the organiser releases its results. "
            "Come back then."
        )

    def has_units_of(self, other: "PhaseTable") -> bool:
        """Whether both score against the same truth, even under two names."""
        ours, theirs = self.track, other.track
        if (ours.task.id, ours.dataset) == (theirs.task.id, theirs.dataset):
            return True
        if ours.absence or theirs.absence:
            return False
        return _identity(ours) == _identity(theirs)


def _identity(track: Track) -> object:
    public = track.source.public_files
    files = {role: path.resolve() for role, path in track.files.items() if role.split("/")[0] not in public}
    return track.task.spec.kind, files, track.source.settings()


def _opens_after(later: Phase, earlier: Phase) -> bool:
    return bool(later.opens and earlier.closes and later.opens >= earlier.closes)


class Schedule:
    def __init__(self, campaign: CampaignFolders, file: CampaignFile, tracks_of: TracksOf) -> None:
        self.campaign, self.file, self.site = campaign, file, file.site
        self._tracks_of, self._root = tracks_of, campaign.store
        self.warnings: list[str] = []
        if file.phases:
            tables = [table for phase in file.phases for table in self._configured(phase)]
        else:
            tables = list(self._default())
        if self.site.about and not (campaign.root / self.site.about).is_file():
            self.warnings.append(str(file.file.error(f"there is no file {quote(self.site.about)}.", "about")))
        self.tables = {table.key: table for table in tables}
        self.phases = {table.phase.name: table.phase for table in tables}
        for table in tables:
            self._check_share(table)
        for showing, hiding in permutations(tables, 2):
            self._check_hidden(showing, hiding)
            self._warn_of_input(showing, hiding)

    def _default(self) -> Iterator[PhaseTable]:
        phase = Phase(name=DEFAULT_PHASE, tasks=["all"])
        for path in self.campaign.specs().values():
            try:
                tracks = self._tracks_of(Task.load(path), None)
            except SharedTaskError as error:
                self.warnings.append(str(error))
                continue
            for track in tracks:
                if not (track.practice or track.absence):
                    yield PhaseTable(phase, track, self._root, self.file)

    def _configured(self, phase: Phase) -> Iterator[PhaseTable]:
        specs = self.campaign.specs()
        for written in phase.tasks:
            name, _, dataset = written.partition("/")
            found = match(name, specs)
            if found is None:
                message = f"there is no task {quote(name)}. Choose from: {some(specs, 30)}."
                raise self.file.error(phase, "tasks", message)
            task = Task.load(specs[found])
            if "/" in written and not match(dataset, task.sources):
                message = f"task {found} has no dataset {quote(dataset)}. It has: {some(task.sources, 30)}."
                raise self.file.error(phase, "tasks", message)
            tracks = self._tracks_of(task, dataset or None)
            here = [track for track in tracks if not track.absence]
            # Of a whole task, the datasets that are here. A dataset that is named stays, and is reported.
            for track in here or tracks:
                if track.absence:
                    self.warnings.append(track.absence)
                yield PhaseTable(phase, track, self._root, self.file)

    def _check_share(self, table: PhaseTable) -> None:
        if table.phase.public_share is None:
            return
        kind, task = table.track.kind, table.track.task
        measures = [kind.measure(name) for name in table.track.measures]
        whole = [measure.name for measure in measures if not measure.tested and not measure.descriptive]
        if kind.test_to_train() is not None or kind.cases_share_truth:
            reason = "is scored by folds, which share their labels"
        elif whole:
            reason = f"has measures with no values by {kind.unit[0]} ({some(whole)})"
        else:
            return
        message = f"task {task.id} {reason}, so it cannot have a public_share. Make the phase blind instead."
        raise self.file.error(table.phase, "public_share", message)

    def _check_hidden(self, showing: PhaseTable, hiding: PhaseTable) -> None:
        """All phases draw their shares in one order, so a smaller share lies within a larger one."""
        if showing.phase is hiding.phase or showing.phase.scores == "blind":
            return
        shown = showing.phase.public_share or 1
        free = hiding.phase.public_share or (0 if hiding.phase.scores == "blind" else 1)
        if shown > free and not hiding.released and showing.has_units_of(hiding):
            raise self.file.error(
                showing.phase,
                "tasks",
                f"the phase {quote(showing.phase.name)} would show scores on {showing.track.kind.unit[1]} of "
                f"{showing.title} that the phase {quote(hiding.phase.name)} hides. "
                "Give them different datasets, or the same public_share.",
            )

    def _warn_of_input(self, showing: PhaseTable, hiding: PhaseTable) -> None:
        if showing.track.place != hiding.track.place or showing.hides_input or hiding.released:
            return
        if hiding.hides_input and not _opens_after(showing.phase, hiding.phase):
            self.warnings.append(
                f"The phase {quote(showing.phase.name)} gives teams the input of {showing.title}, which the "
                f"phase {quote(hiding.phase.name)} hides. Give them different datasets."
            )

    def given_away_by(self, phase: str) -> list[str]:
        """The other phases that hide units on which a release of this one would show scores."""
        hiding = [
            table
            for table in self.tables.values()
            if table.phase.name != phase and (table.phase.scores == "blind" or table.phase.public_share)
        ]
        names = (
            table.phase.name
            for table in hiding
            if not table.released and any(map(table.has_units_of, self.of_phase(phase)))
        )
        return list(dict.fromkeys(names))

    @property
    def zone(self) -> tzinfo:
        """The campaign's time zone is the one in which its first deadline is written."""
        zones = (phase.closes.tzinfo for phase in self.phases.values() if phase.closes)
        return next(filter(None, zones), UTC)

    def of_phase(self, name: str) -> list[PhaseTable]:
        return [table for table in self.tables.values() if table.phase.name == name]

    def table(self, key: str) -> PhaseTable:
        if key not in self.tables:
            raise RefusalError(404, "There is no such table. The front page lists them all.")
        return self.tables[key]

    def matching(self, wanted: Wanted) -> list[PhaseTable]:
        task, _, dataset = wanted.task.strip().partition("/")
        asked = {
            "task": task or " ",
            "dataset": wanted.dataset or dataset,
            "variant": wanted.variant,
            "phase": wanted.phase,
        }
        tables = list(self.tables.values())
        for what, name in asked.items():
            if not name:
                continue
            known = dict.fromkeys(filter(None, (table.columns[what] for table in tables)))
            found = match(name, known)
            if found is None:
                choices = f"Choose from: {some(known, 30)}." if known else "Leave it out."
                raise RefusalError(404, f"There is no {what} {quote(name)} here. {choices}")
            tables = [table for table in tables if table.columns[what] == found]
        return tables
