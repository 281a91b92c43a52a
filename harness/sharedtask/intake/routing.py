"""From a run file's name to its task, dataset and case. What the name leaves open is never guessed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError, choose, match, quote, some
from sharedtask.files import BUNDLED
from sharedtask.intake.admission import checked_name
from sharedtask.intake.dataset_names import DatasetNames
from sharedtask.intake.inbox import Inbox
from sharedtask.intake.incoming import Incoming
from sharedtask.intake.joining import join_parts
from sharedtask.intake.teams import TeamsInNames
from sharedtask.model.run_names import RunName, take
from sharedtask.model.task import Task
from sharedtask.model.track import Track
from sharedtask.reading.problems import Problem

Reading = tuple[Task, RunName]


@dataclass
class Route:
    """Where a file goes. It has no track if the name does not tell."""

    incoming: Incoming
    run: str
    track: Track | None = None
    case: str = ""
    team: str | None = None
    submission: str = ""
    method: str | None = None
    problems: list[Problem] = field(default_factory=list)
    obstacle: str | None = None
    """A fault of the organiser's that keeps the file from being checked."""


class Router:
    def __init__(self, campaign: CampaignFolders, scope: Scope, owner: TeamsInNames) -> None:
        self._campaign, self._scope, self._owner = campaign, scope, owner
        self._task = None if scope.every_task else campaign.task(scope.task)
        self._tracks: dict[tuple[Task, str, str | None], Track] = {}
        self._broken_specs: dict[str, str] = {}
        self._names = DatasetNames(self._task) if self._task else None
        self._one_run_archives: set[str] = set()
        tasks = [self._task] if self._task else self._known
        if scope.one_dataset:
            choose(
                "dataset", scope.one_dataset, dict.fromkeys(name for task in tasks for name in task.sources)
            )
        if scope.variant:
            variants = dict.fromkeys(name for task in tasks for name in task.kind.variants())
            choose("variant", scope.variant, variants)
        if owner.team:
            checked_name("team", owner.team)

    @cached_property
    def _known(self) -> list[Task]:
        tasks = []
        for name, path in self._campaign.specs().items():
            try:
                tasks.append(self._campaign.load(path))
            except SharedTaskError as error:
                self._broken_specs[name] = str(error)
        return tasks

    @cached_property
    def _others_are_bundled(self) -> bool:
        asked = self._task.id if self._task else None
        folders = {path.parent for name, path in self._campaign.specs().items() if name != asked}
        return folders <= {BUNDLED / "tasks"}

    def takes_zip(self, name: str) -> bool:
        """Whether a zip of this name is one answer. If the task is open, the name must start with its id."""
        tasks = [self._task] if self._task else [task for task, read in self._claims(name) if read.names_task]
        return any(task.kind.takes_zips for task in tasks)

    def routes(self, paths: Sequence[Path | Incoming], inbox: Inbox) -> list[Route]:
        files = inbox.gather(paths, self.takes_zip)
        if self._task and self._names:
            asked = self._scope.one_dataset
            files = join_parts(self._task, files, asked and self._task.dataset(asked))
            self._one_run_archives = self._names.alone_in_archives(files)
        return list(map(self.route, files))

    def route(self, incoming: Incoming) -> Route:
        route = Route(incoming, incoming.run_name, team=self._owner.team)
        broken_task, _ = take(incoming.run_name, list(self._broken_specs))
        if broken_task and not self._task:
            route.obstacle = self._broken_specs[broken_task]
            return route
        try:
            task, name = self._as_named(route, self._owner)
            self._settle_track(route, task, name)
        except SharedTaskError as error:
            route.problems.append(Problem("error", None, str(error), error.remedy))
        return route

    def _as_named(self, route: Route, teams: TeamsInNames) -> Reading:
        dataset, written = self._dataset_apart(route.incoming)
        if self._task and dataset:
            task, name = _read(self._task, written)
        else:
            task, name = self._for_task(self._task, written) if self._task else self._task_by_name(written)
        route.team, route.submission, doubts = teams.read(name)
        route.problems += doubts
        route.run = checked_name("run name", name.run)
        return task, replace(name, dataset=dataset or name.dataset)

    def _dataset_apart(self, file: Incoming) -> tuple[str | None, str]:
        """The dataset and the run's name, for a file that is not named `DATASET_TEAM_ID`."""
        task, names, as_it_is = self._task, self._names, (None, file.run_name)
        if not (task and names) or len(task.vocabulary.datasets) < 2:
            return as_it_is
        # Where a name also gives a case or a method, only the usual form says which word is which.
        if len(task.kind.cases()) > 1 or task.kind.methods:
            return as_it_is
        asked, usual = self._scope.one_dataset, _read(task, file.run_name)[1]
        is_usual = usual.dataset and names.own_words(file.run_name, usual.dataset)
        dataset = names.dataset_or_none(file) if asked or is_usual else names.dataset(file)
        if dataset is None:
            return as_it_is
        own_words = names.own_words(file.run_name, dataset)
        if own_words and (asked or usual.dataset == dataset):
            return as_it_is
        self._for_task(task, file.run_name)
        return dataset, names.run(file, dataset, file.archive in self._one_run_archives)

    def _claims(self, written: str) -> list[Reading]:
        """The task whose id starts the name, or else those to which its other words point."""
        readings = [_read(task, written) for task in self._known]
        by_id = [(task, name) for task, name in readings if name.names_task]
        if by_id:
            return [max(by_id, key=lambda reading: len(reading[0].id))]
        return [(task, name) for task, name in readings if name.claimed]

    def _for_task(self, task: Task, written: str) -> Reading:
        """The name as one of this task's, unless it points to another."""
        own = task.kind.read_name(written, task.vocabulary)
        if own.names_task or own.dataset or own.claimed:
            return task, own
        if "_" not in written and not task.kind.methods and self._others_are_bundled:
            # One word can match those only by chance, so their kinds need not be loaded.
            return task, own
        claims = self._claims(written)
        if not claims or _by_chance(*claims[0], task):
            return task, own
        other, others_name = claims[0]
        if other.spec.kind == task.spec.kind and others_name.names_task:
            # A copy of a bundled spec under a new id still gets files named for the original.
            name = task.kind.read_name(written, replace(task.vocabulary, task=other.id))
            if name.dataset:
                return task, name
        raise SharedTaskError(
            f"the name says that this file is for task {other.id}, not {task.id}. "
            "Send it to that task, or rename it."
        )

    def _task_by_name(self, written: str) -> Reading:
        readings = (_read(task, written) for task in self._known)
        claims = self._claims(written) or [(task, name) for task, name in readings if name.dataset]
        if len(claims) != 1:
            fits = f"fits the tasks {some(task.id for task, _ in claims)}" if claims else "gives no task"
            raise SharedTaskError(
                f"the name {fits}. Start it with the task's id and '_' "
                f"({some((task.id for task in self._known), 12)}), or name the task in the command."
            )
        return claims[0]

    def _settle_track(self, route: Route, task: Task, name: RunName) -> None:
        route.method = name.method
        if name.foreign:
            raise SharedTaskError(
                f"{quote(name.foreign)} in the name is no part of task {task.id}. {_naming(task)}"
            )
        dataset = (
            self._settle("dataset", name.dataset, self._scope.one_dataset, list(task.sources), task) or ""
        )
        variant = self._settle("variant", name.variant, self._scope.variant, task.kind.variants(), task)
        route.case = self._settle("case", name.case, None, task.kind.cases(), task) or ""
        track = self._campaign.track(task, dataset, variant)
        route.track = self._tracks.setdefault((task, dataset, variant), track)

    def _settle(
        self, what: str, named: str | None, asked: str | None, known: Sequence[str], task: Task
    ) -> str | None:
        given = match(asked, known) if asked else None
        if named and named not in known:
            raise SharedTaskError(f"the name says {what} {named}, and this export is of {some(known)}.")
        # With `all` for the task, the request only fills in for the names that are silent.
        if named and given and named != given and self._task:
            raise SharedTaskError(
                f"the name says {what} {named}, and {given} was asked for. Mend one of them."
            )
        if named or given:
            return named or given
        if len(known) > 1:
            raise SharedTaskError(
                f"the name gives no {what}, which is one of: {some(known, 20)}. {_naming(task)}", remedy=what
            )
        return next(iter(known), None)


def other_task_named(campaign: CampaignFolders, task: Task, written: str) -> str | None:
    """The id of another task with which a name starts, where that is not by chance."""
    if _read(task, written)[1].claimed:
        return None
    # Another task's broken spec is no reason to hold this file up.
    with suppress(SharedTaskError):
        specs = campaign.specs()
        named, _ = take(written, list(specs))
        if named and named != task.id and not _by_chance(*_read(campaign.load(specs[named]), written), task):
            return named
    return None


def _read(task: Task, written: str) -> Reading:
    return task, task.kind.read_name(written, task.vocabulary)


def _by_chance(other: Task, name: RunName, asked: Task) -> bool:
    """Whether a freely named run, such as relevance_feedback, only happens to start as a bundled task's."""
    return other.bundled and not (asked.kind.methods or name.method or (name.names_task and name.dataset))


def _naming(task: Task) -> str:
    kind, parts = task.kind, [task.id, "DATASET"]
    if kind.variants():
        parts.append(kind.variant_label.upper())
    if len(kind.cases()) > 1:
        parts.append("CASE")
    parts += list(kind.methods)[:1]
    return f"Name the file {'_'.join(parts)}_TEAM_ID.txt."
