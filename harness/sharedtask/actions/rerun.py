"""Run stored programs again: on their own dataset to check the answers, or on another to make new runs."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.evaluation.finding import tracks_with_runs
from sharedtask.evaluation.results import current_results
from sharedtask.execution.executor import Executor
from sharedtask.execution.plans import Plan, RunOptions
from sharedtask.execution.provenance import KEPT_PROGRAM, RunShared, wheels_of
from sharedtask.execution.services import services
from sharedtask.execution.workers import WorkerPool
from sharedtask.model.programs import Program
from sharedtask.model.records import About, Outcome, Run, TrackResults
from sharedtask.model.track import Track
from sharedtask.phases.edits import rules_of
from sharedtask.phases.settings import Membership
from sharedtask.sandbox.staging import work_folder
from sharedtask.store.files import DamagedError
from sharedtask.store.runs import StoredRun

Result = Literal["same", "different", "stored", "failed", "refused", "no-program"]


@dataclass(frozen=True)
class Rerun:
    run: str
    dataset: str
    variant: str | None
    result: Result
    message: str
    remedy: str | None = None


@dataclass
class Reruns:
    rows: list[Rerun] = field(default_factory=list)
    results: list[TrackResults] = field(default_factory=list)
    """The tables that got new runs."""

    @property
    def all_ok(self) -> bool:
        return all(row.result in ("same", "stored", "no-program") for row in self.rows)


def _sources(campaign: CampaignFolders, scope: Scope, run: str | None, source: str | None) -> list[Track]:
    """The tables to take the runs from: those of one dataset, in each variant that is asked for."""
    store = campaign.store
    tracks = tracks_with_runs(campaign, Scope(scope.task, source, scope.variant))
    if run:
        tracks = [track for track in tracks if store.of(track).latest(run)]
        asked = campaign.task(scope.task).dataset(scope.dataset) if scope.dataset else None
        likely = [track for track in tracks if track.dataset == asked]
    else:
        likely = [track for track in tracks if _has_programs_of_teams(store.of(track).runs())]
    datasets = list(dict.fromkeys(track.dataset for track in likely or tracks))
    if not datasets:
        what = f"is no run {quote(run)}" if run else "are no runs"
        where = f" on {source}" if source else ""
        raise SharedTaskError(f"There {what} of that task{where} in {campaign.runs}.")
    if len(datasets) > 1:
        what = f"{quote(run)} is a run" if run else "There are runs"
        raise SharedTaskError(f"{what} on several datasets: {some(datasets)}.", remedy="rerun-from")
    return [track for track in tracks if track.dataset == datasets[0]]


def _has_programs_of_teams(runs: Sequence[StoredRun]) -> bool:
    return any(stored.run.origin == "program" for stored in runs)


def _why_no_program(run: Run) -> str | None:
    if run.origin == "file":
        return "It was added as a run file, so it has no stored program."
    if KEPT_PROGRAM not in run.hashes:
        return "It has no stored program, since the release that made it kept only a program's hash."
    return None


def _compare(before: Run, again: Run) -> tuple[Result, str]:
    if before.outcome != again.outcome:
        reason = next((record.message for record in again.cases.values() if record.message), "")
        return "different", f"It ended {before.outcome} then, and {again.outcome} now. {reason}".strip()
    changed, differing = [], []
    for case, record in again.cases.items():
        earlier = before.cases.get(case)
        if not earlier or (earlier.outcome, earlier.answer_hash) != (record.outcome, record.answer_hash):
            differing.append(case)
        if not earlier or earlier.input_hash != record.input_hash:
            changed.append(case)
    if differing:
        cases = f" on case {some(differing, 10)}" if len(again.cases) > 1 else ""
        cause = " The input has changed since the run was stored." if changed else ""
        return "different", f"The answer differs from the stored one{cases}.{cause}"
    if again.outcome != Outcome.OK:
        return "same", f"It ended {again.outcome}, as it did before."
    return "same", "The answer is the same as the stored one, byte for byte."


@dataclass(frozen=True)
class _Rerunner:
    """Takes runs of one table to one track."""

    campaign: CampaignFolders
    workers: WorkerPool
    source: Track
    target: Track
    options: RunOptions
    hardware: bool
    fresh: bool
    replace: bool
    phase: str | None

    @property
    def makes_runs(self) -> bool:
        return self.target.dataset != self.source.dataset

    def chosen(self, run: str | None) -> list[StoredRun]:
        table = self.campaign.store.of(self.source)
        if run:
            return list(filter(None, [table.latest(run)]))
        # The other roles are made at the sizes of one table's runs, and mean nothing in another.
        roles = ("ranked", "repeat")
        return [stored for stored in table.runs() if stored.run.role in roles and not stored.withdrawn]

    def executor(self, run: Run) -> Executor:
        found = {name: service.setting_for_rerun(run, self.hardware) for name, service in services().items()}
        settings = {name: setting for name, setting in found.items() if setting}
        options = dataclasses.replace(self.options, settings=settings)
        return Executor(self.campaign.store, self.workers, self.target, options)

    def row(self, name: str, result: Result, message: str, remedy: str | None = None) -> Rerun:
        return Rerun(name, self.target.dataset, self.target.variant, result, message, remedy)

    def one_of_many(self, stored: StoredRun) -> Rerun:
        """A run that cannot be made again does not stop the others."""
        if not stored.unreadable and (reason := _why_no_program(stored.run)):
            return self.row(stored.run.name, "no-program", reason)
        try:
            return self.one(stored)
        except SharedTaskError as error:
            return self.row(stored.run.name, "refused", str(error), error.remedy)

    def one(self, stored: StoredRun) -> Rerun:
        run = stored.run
        refusal = f"{quote(stored.run.name)} cannot be run again."
        if reason := stored.unreadable or _why_no_program(run):
            raise SharedTaskError(f"{refusal} {reason}")
        executor = self.executor(run)
        with work_folder() as scratch:
            (folder := scratch / "kept-program").mkdir()
            try:
                self.campaign.store.programs.restore(run.hashes[KEPT_PROGRAM], folder)
            except DamagedError as error:
                raise SharedTaskError(
                    f"{refusal} Its program is not whole in the store's folder .private: {error}."
                ) from None
            plan = self._plan(run, executor.load(folder), executor.settings)
            if self.makes_runs:
                return self._store(executor, plan, run)
            again = executor.attempt(plan)[0]
        result, message = _compare(run, again)
        sources = (service.about_rerun(again, replayed=not self.fresh) for service in services().values())
        return self.row(run.name, result, " ".join(filter(None, (message, *sources))))

    def _plan(self, run: Run, program: Program, settings: dict[str, str]) -> Plan:
        joined = rules_of(self.campaign).joined(self.target, self.phase)
        is_baseline = run.origin == "baseline"
        return Plan(
            program=program,
            origin="baseline" if is_baseline else "program",
            team=run.team or "",
            submission=run.submission,
            role=run.role,
            settings=settings,
            seed=run.seed,
            size=run.wanted_size,
            phase=Membership() if is_baseline else joined,
            rerun_of=f"{self.source.dataset}/{run.name}",
            wheels=wheels_of(run),
            commits=run.extra(RunShared).models,
            replays=None if self.fresh or self.makes_runs else run,
        )

    def _store(self, executor: Executor, plan: Plan, original: Run) -> Rerun:
        present = executor.store.latest(plan.name) if plan.origin == "baseline" else None
        # `baseline` supersedes a stored baseline unasked, but here the stored one may be the newer.
        if present and present.run.hashes.get("program") != plan.program.hash and not self.replace:
            raise SharedTaskError(
                f"{quote(plan.name)} is stored on {self.target.dataset}, from a different program.",
                remedy="replace",
            )
        (made,) = executor.execute([plan], self.replace)
        about = self.campaign.store.of(self.source).descriptions.of(original.name)
        with executor.store.locked():
            if about != About() and executor.store.descriptions.of(made.name) == About():
                executor.store.descriptions.save(made.name, about)
        if made.outcome != Outcome.OK:
            return self.row(made.name, "failed", f"The new run ended {made.outcome}.")
        return self.row(made.name, "stored", f"The program is that of {plan.rerun_of}.")


def rerun(
    campaign: CampaignFolders,
    workers: WorkerPool,
    scope: Scope,
    run: str | None,
    *,
    source: str | None,
    options: RunOptions,
    hardware: bool,
    fresh: bool = False,
    replace: bool,
    phase: str | None,
) -> Reruns:
    """Take `run`, or all runs, from the dataset `source` to that of `scope`, by default their own."""
    done = Reruns()
    for origin in _sources(campaign, scope, run, source):
        dataset = scope.dataset or origin.dataset
        (target,) = campaign.present(Scope(scope.task, origin.task.dataset(dataset), origin.variant))
        rerunner = _Rerunner(campaign, workers, origin, target, options, hardware, fresh, replace, phase)
        each = rerunner.one if run else rerunner.one_of_many
        rows = [each(stored) for stored in rerunner.chosen(run)]
        done.rows += rows
        if any(row.result in ("stored", "failed") for row in rows):
            done.results.append(current_results(campaign.store.of(target), workers, target))
    return done
