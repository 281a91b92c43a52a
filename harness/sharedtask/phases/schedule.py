"""The rules joined with the campaign's tasks: each table of each phase."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from itertools import permutations
from pathlib import Path

from sharedtask.campaign import CampaignFolders
from sharedtask.errors import SharedTaskError, match, quote, some
from sharedtask.model.task import ALL, Task
from sharedtask.model.track import Track
from sharedtask.phases.parts import cannot_divide
from sharedtask.phases.rules import Dataset, Rules, Terms
from sharedtask.phases.settings import OPEN, PICTURES, Phase
from sharedtask.phases.times import zone_name
from sharedtask.store.tracks import TrackStore

TracksOf = Callable[[Task, str | None], list[Track]]


@dataclass(frozen=True, eq=False)
class PhaseTable:
    phase: Phase
    track: Track
    schedule: "Schedule"

    @cached_property
    def terms(self) -> Terms:
        return self.schedule.rules.terms(self.phase, Dataset.of_track(self.track))

    @property
    def configured(self) -> bool:
        """False in the one phase of a campaign that lists none."""
        return self.phase is not OPEN

    @cached_property
    def key(self) -> str:
        return "/".join(filter(None, self.columns.values()))

    @property
    def overall_key(self) -> str:
        """The key of the task over all its datasets, in this phase and variant."""
        return "/".join(filter(None, (self.columns | {"dataset": ALL}).values()))

    @cached_property
    def siblings(self) -> list["PhaseTable"]:
        """The tables with that key, this one among them."""
        return [table for table in self.schedule.tables.values() if table.overall_key == self.overall_key]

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
    def store(self) -> TrackStore:
        return self.schedule.rules.store.of(self.track)

    @property
    def released(self) -> bool:
        return self.terms.released

    @property
    def input_kept_for(self) -> "PhaseTable | None":
        """Another phase's table that still needs this input hidden."""
        for other in self.schedule.hiding_input:
            if other is self or other.released or _opens_after(self.phase, other.phase):
                continue
            if other.has_units_of(self):
                return other
        return None

    @property
    def hides_input(self) -> bool:
        return self.terms.hides_input or self.input_kept_for is not None

    @property
    def withholds_problems(self) -> bool:
        """What is wrong with a run file may quote the input, or tell a guess of it from the real thing."""
        return self.phase.input == "hidden" or self.input_kept_for is not None

    def has_ended(self, at: datetime) -> bool:
        """For a team with no extension."""
        return self.terms.has_ended_for_good or bool(self.phase.closes and self.phase.closes < at)

    def gives_program(self, at: datetime) -> bool:
        """Whether there is a starter kit without the input."""
        return self.hides_input and "program" in self.phase.accepts and self.terms.has_opened(at)

    def gives_input(self, at: datetime) -> bool:
        if not self.configured:
            # A dataset's licence may forbid passing it on, so only the organiser's word makes it public.
            return self.track.demonstration
        return self.terms.has_opened(at) and not self.hides_input

    @property
    def downloads(self) -> dict[str, Path]:
        """The files that its phase gives to teams, by their names."""
        paths = (self.schedule.campaign.root / written for written in self.phase.downloads)
        return {path.name: path for path in paths if path.is_file()}

    def has_units_of(self, other: "PhaseTable") -> bool:
        """Whether both score against the same truth, even under two names."""
        ours, theirs = self.track, other.track
        if (ours.task.id, ours.dataset) == (theirs.task.id, theirs.dataset):
            return True
        return self._truth is not None and self._truth == other._truth

    def secret_files(self, giving: Phase) -> set[Path]:
        """What a phase must not give out, unless it comes after this one."""
        track = self.track
        if track.absence or self.released or _opens_after(giving, self.phase):
            return set()
        files = track.files if self.terms.hides_input else self._truth_files
        return {path.resolve() for path in files.values()}

    def require_no_later_truth(self) -> None:
        """Its training data may be the truth of an earlier phase, but not of this or a later one."""
        if self.track.absence or not self.configured:
            return
        given = {path.resolve() for role, path in self.track.files.items() if role not in self._truth_files}
        phases = list(self.schedule.phases)
        for other in self.schedule.tables.values():
            if other.terms.follows or phases.index(other.phase.name) < phases.index(self.phase.name):
                continue
            for path in given & other.secret_files(self.phase):
                if path in other._truth_files.values():
                    raise SharedTaskError(
                        f"The input has {path.name}, which is the truth of {other.title}. Name another file."
                    )

    @cached_property
    def _truth_files(self) -> dict[str, Path]:
        files, public = self.track.files, self.track.source.public_files
        return {role: path.resolve() for role, path in files.items() if role.split("/")[0] not in public}

    @cached_property
    def _truth(self) -> object:
        track = self.track
        return None if track.absence else (track.task.spec.kind, self._truth_files, track.source.settings())


def _opens_after(later: Phase, earlier: Phase) -> bool:
    return later.after == earlier.name or bool(
        later.opens and earlier.closes and later.opens >= earlier.closes
    )


class Schedule:
    def __init__(self, campaign: CampaignFolders, rules: Rules, tracks_of: TracksOf | None = None) -> None:
        self.campaign, self.rules = campaign, rules
        self.file, self.site = rules.file, rules.file.site
        self._tracks_of = tracks_of or campaign.tracks
        self.warnings: list[str] = []
        if self.file.phases:
            tables = [table for phase in self.file.phases for table in self._configured(phase)]
        else:
            tables = list(self._default())
        self._check_files()
        self.tables = {table.key: table for table in tables}
        self.phases = {table.phase.name: table.phase for table in tables}
        self.hiding_input = [table for table in tables if table.terms.hides_input]
        for table in tables:
            self._check(table)
        for phase in self.phases.values():
            self._check_downloads(phase)
        for showing, hiding in permutations(tables, 2):
            if showing.phase is not hiding.phase and showing.has_units_of(hiding):
                self._check_hidden(showing, hiding)

    def _check_files(self) -> None:
        site = self.site
        named = [("about", site.about), ("logo", site.logo), ("terms", site.terms)]
        for key, written in [*named, *(("pages", page) for page in site.pages)]:
            if written and not (self.campaign.root / written).is_file():
                error = self.file.file.error(f"there is no file {quote(written)}.", key)
                if key == "terms":
                    raise error
                self.warnings.append(str(error))
        if site.logo and not site.logo.lower().endswith(PICTURES):
            self.warnings.append(str(self.file.file.error(f"a logo is one of {some(PICTURES, 9)}.", "logo")))

    def _check_downloads(self, phase: Phase) -> None:
        paths = {written: self.campaign.root / written for written in phase.downloads}
        if len({path.name for path in paths.values()}) < len(paths):
            raise self.file.error(phase, "downloads", "two of these files have the same name. Rename one.")
        for written, path in paths.items():
            if not path.is_file():
                message = f"there is no file {quote(written)}. If it is a folder, zip it."
                self.warnings.append(str(self.file.error(phase, "downloads", message)))
            for table in self.tables.values():
                if path.resolve() in table.secret_files(phase):
                    message = (
                        f"{quote(written)} is hidden in {table.title}. If teams may have it, name a copy."
                    )
                    raise self.file.error(phase, "downloads", message)

    def _default(self) -> Iterator[PhaseTable]:
        for path in self.campaign.specs().values():
            try:
                tracks = self._tracks_of(self.campaign.load(path), None)
            except SharedTaskError as error:
                self.warnings.append(str(error))
                continue
            for track in tracks:
                if not (track.practice or track.absence):
                    yield PhaseTable(OPEN, track, self)

    def _configured(self, phase: Phase) -> Iterator[PhaseTable]:
        specs = self.campaign.specs()
        for written in phase.tasks:
            name, _, dataset = written.partition("/")
            found = match(name, specs)
            if found is None:
                message = f"there is no task {quote(name)}. Choose from: {some(specs, 30)}."
                raise self.file.error(phase, "tasks", message)
            task = self.campaign.load(specs[found])
            if "/" in written and not match(dataset, task.sources):
                message = f"task {found} has no dataset {quote(dataset)}. It has: {some(task.sources, 30)}."
                raise self.file.error(phase, "tasks", message)
            tracks = self._tracks_of(task, dataset or None)
            here = [track for track in tracks if not track.absence]
            # Of a whole task, the datasets that are here. A dataset that is named stays, and is reported.
            for track in here or tracks:
                if track.absence:
                    self.warnings.append(track.absence)
                yield PhaseTable(phase, track, self)

    def _check(self, table: PhaseTable) -> None:
        if not table.track.demonstration and (reason := table.track.kind.why_not_on_a_site()):
            self.warnings.append(f"The site takes no runs for task {table.track.task.id}. {reason}")
        if table.terms.follows and (table.phase.public_share or 1) < 1:
            message = "late runs are scored on the units of the official table. Remove public_share."
            raise self.file.error(table.phase, "public_share", message)
        if table.terms.share < 1 and (reason := table.track.indivisible):
            raise self.file.error(table.phase, "public_share", cannot_divide(table.track.task.id, reason))
        if not table.terms.hides_input and (other := table.input_kept_for):
            self.warnings.append(
                f"The phase {quote(table.phase.name)} does not give out the input of {table.title}, "
                f"because the phase {quote(other.phase.name)} hides it. Give them different datasets."
            )

    def _check_hidden(self, showing: PhaseTable, hiding: PhaseTable) -> None:
        if showing.terms.shows_units_of(hiding.terms):
            message = showing.terms.showing_too_much(hiding.terms, showing.track.kind.unit[1])
            raise self.file.error(showing.phase, "tasks", message)

    @property
    def zone(self) -> tzinfo:
        """The campaign's time zone is the one in which its first deadline is written."""
        zones = (phase.closes.tzinfo for phase in self.phases.values() if phase.closes)
        return next(filter(None, zones), UTC)

    @property
    def zone_name(self) -> str:
        return zone_name(datetime.now(self.zone))

    def of_phase(self, name: str) -> list[PhaseTable]:
        return [table for table in self.tables.values() if table.phase.name == name]

    def table_of(self, phase: str, task: str, dataset: str, variant: str | None) -> PhaseTable | None:
        """The table of a receipt."""
        terms = self.rules.terms_of(phase, Dataset(task, dataset, variant))
        return (
            self.tables.get("/".join(filter(None, (terms.phase.name, task, dataset, variant))))
            if terms
            else None
        )
