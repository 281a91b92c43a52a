"""Runs programs on every case of a track, and stores each run as it completes."""

import dataclasses
import logging
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path

from sharedtask.errors import MissingDataError, SharedTaskError, quote
from sharedtask.execution.cases import CaseJob, CaseResult, private_paths
from sharedtask.execution.failures import report_troubles
from sharedtask.execution.plans import Plan, RunOptions
from sharedtask.execution.provenance import KEPT_PROGRAM, RunShared, RunSource
from sharedtask.execution.services import checked_settings, services
from sharedtask.execution.sessions import Sessions
from sharedtask.execution.workers import WorkerPool
from sharedtask.files import code_digest, digest
from sharedtask.intake.admission import (
    Draft,
    NotAdmittedError,
    Policy,
    admit,
    check_room,
    earlier_run,
    name_for,
)
from sharedtask.model.programs import Program
from sharedtask.model.records import CaseRecord, Outcome, Run
from sharedtask.model.shared import Shared
from sharedtask.model.track import Track
from sharedtask.progress import Progress
from sharedtask.sandbox import backends, cpus
from sharedtask.sandbox.entry import machine_secrets
from sharedtask.sandbox.job import limits_of
from sharedtask.sandbox.staging import PARTICIPANT
from sharedtask.store.layout import Store
from sharedtask.store.runs import StoredRun

log = logging.getLogger(__name__)
PROGRAM_LIBRARIES = ("numpy", "scipy", "scikit-learn", "dimod", "dwave-samplers")


@cache
def _participant_hash() -> str:
    return code_digest(PARTICIPANT)


def _runtime_versions(program: Program) -> dict[str, str]:
    if image := program.settings.image:
        return {"image": f"sha256:{program.files[image]}"}
    return {**{name: version(name) for name in PROGRAM_LIBRARIES}, "python": platform.python_version()}


def _never_shared(track: Track, store: Path) -> Iterator[Path]:
    """The task's datasets have the same shared folders, so those may hold the truth of none."""
    yield from (store, track.finder.data_folder, track.task.path, *machine_secrets())
    if track.practice:
        return
    yield from track.kind.scorer_files(track.finder).values()
    for source in track.task.sources.values():
        with suppress(MissingDataError):
            files = source.files(track.finder)
            yield from (files[role] for role in files if role.partition("/")[0] not in source.public_files)


class Executor:
    def __init__(self, store: Store, workers: WorkerPool, track: Track, options: RunOptions) -> None:
        self.workers = workers
        self.track = track
        self.options = options
        self.store = store.of(track)
        self._store_folder = store.folder
        self._programs = store.programs
        self.settings = checked_settings(options.settings)
        self._meters = {
            name: service.meter(store, track, self.settings.get(name)) for name, service in services().items()
        }
        self._budget_hash = digest(asdict(limits_of(track.task.spec.budget)))
        self._said: set[str] = set()
        self._found: dict[str, Shared] = {}

    def load(self, folder: Path) -> Program:
        takes_code = None if self.track.practice else self.track.kind.takes_code
        program = Program.load(folder, private_paths(self.track, self._store_folder), takes_code)
        self._require_no_truth(folder, program.files)
        return program

    def _require_no_truth(self, folder: Path, hashes: Mapping[str, str]) -> None:
        track = self.track
        # Not a scorer's files, since a program may well have the same program.toml.
        files = {} if track.practice else track.source.files(track.finder)
        hidden = {
            track.file_hashes[role]: path
            for role, path in files.items()
            if role.partition("/")[0] not in track.source.public_files
        }
        for name, found in hashes.items():
            if found in hidden:
                raise SharedTaskError(
                    f"{folder / name} is the dataset's file {hidden[found]}, "
                    "which a program must not see. Remove it."
                )

    def _shared(self, plan: Plan) -> RunShared:
        """What the plan's program is lent. Raises if that is missing, or holds what it must not see."""
        key = digest(plan.commits)
        if key not in self._found:
            shared = self.track.shared(plan.commits)
            shared.require_none_of(_never_shared(self.track, self._store_folder))
            for name, folder in shared.folders.items():
                self._require_no_truth(folder, shared.files[name])
            for sentence in shared.absent:
                self._say_once(f"{sentence} The program runs without it.")
            self._found[key] = shared
        return RunShared(models=self._found[key].commits, folders=self._found[key].folder_hashes)

    def execute(self, plans: Sequence[Plan], replace: bool = False) -> list[Run]:
        """Each plan's run. One that is already stored, from the same program and input, is not made again."""
        done = {plan: stored.run for plan in plans if (stored := self._reusable(plan, replace))}
        pending = [plan for plan in plans if plan not in done]
        if pending:
            self._explain_cores()
        # Before they run, since their folders may be edited meanwhile.
        for program in {plan.program.folder: plan.program for plan in pending}.values():
            self._programs.keep(program)
        for meter in self._meters.values():
            for plan, refusal in meter.refusals(pending, self._rehearse).items():
                pending.remove(plan)
                done[plan] = self._store(plan, self._never_started(refusal), replace)
        results: dict[Plan, dict[str, CaseResult]] = {plan: {} for plan in pending}
        work = [(plan, case) for plan in pending for case in self.track.cases]
        progress = Progress(len(work))
        for (plan, case), result in self.workers.map(lambda item: self._run(*item), work):
            progress.advance(f"Ran {self._describe(plan, case)}")
            results[plan][case] = result
            if len(results[plan]) == len(self.track.cases):
                done[plan] = self._store(plan, results.pop(plan), replace)
        return [done[plan] for plan in plans]

    def report_quotas(self, team: str, runs: Sequence[Run]) -> None:
        for name, meter in self._meters.items():
            called = not self.track.practice and any(map(services()[name].was_called, runs))
            if called and (left := meter.left_for(team)):
                log.info("%s", left)

    def _describe(self, plan: Plan, case: str) -> str:
        return f"{plan.name}, case {case}" if len(self.track.cases) > 1 else plan.name

    def _rehearse(self, plan: Plan) -> list[CaseRecord]:
        """The program's cases with the services' defaults, from its stored run or else from a trial."""
        twin = dataclasses.replace(plan, settings={}, role="ranked", seed=0)
        stored = self.store.latest(name_for(self.store, twin.applicant))
        if stored and stored.run.outcome == Outcome.OK and self._is_current(stored.run, twin):
            return list(stored.run.cases.values())
        log.info("Trying %s as %s first, to learn what it will cost.", plan.name, twin.name)
        results = self.workers.map(lambda case: self._run(twin, case, rehearsal=True), self.track.cases)
        return [result.record for _, result in results]

    def _never_started(self, message: str) -> dict[str, CaseResult]:
        return {
            case: CaseResult(CaseRecord(outcome=Outcome.OVER_BUDGET, message=message, input_hash=found), {})
            for case, found in self.track.input_hashes.items()
        }

    def attempt(self, plan: Plan) -> tuple[Run, dict[str, bytes]]:
        """The plan's run and its files. Nothing is stored."""
        results = dict(self.workers.map(lambda case: self._run(plan, case), self.track.cases))
        return self._record(plan, results), _files(results)

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.warning("%s", message)

    def _explain_cores(self) -> None:
        cores = self.track.task.spec.budget.cores
        have = len(backends.usable_cpus())
        if self.workers.remote:
            return
        fitting = have // cpus.cpus_needed(cores)
        if cores > have:
            self._say_once(f"The budget gives {cores:g} cores, and this machine has only {have}.")
        elif self.workers.jobs > fitting and not self.workers.chose_its_jobs:
            self._say_once(
                f"Each sandbox gets {cpus.cpus_needed(cores)} of {have} CPUs, so {fitting} can run at a time."
            )

    def _identity(self, plan: Plan) -> str:
        helpers = _participant_hash() if plan.origin == "baseline" else None
        # What releases lacked counts only where a task uses it, so that their runs stay current.
        later = {"gpus": self.track.task.spec.budget.gpus, **self._shared(plan).model_dump()}
        conditions = (
            self._budget_hash,
            self.options.no_sandbox,
            *self.track.task.spec.environment.requirements,
            *((name, value) for name, value in later.items() if value),
        )
        return digest(plan.program.hash, helpers, self.track.input_hashes, self.track.manifests, conditions)

    def _is_current(self, run: Run, plan: Plan) -> bool:
        same_terms = all(meter.is_current(run) for meter in self._meters.values())
        return same_terms and run.hashes.get("identity") == self._identity(plan)

    def _serves(self, stored: StoredRun | None, plan: Plan, replace: bool) -> bool:
        """Whether the stored run makes this one needless. Raises if this one may not follow it."""
        if replace or stored is None or stored.run.outcome != Outcome.OK:
            return False
        edited = stored.run.hashes.get("program") != plan.program.hash
        if edited and plan.origin == "program" and not self.track.practice:
            raise NotAdmittedError(
                "it is stored, from a different program. Give this one another id to have both.",
                remedy="replace",
            )
        return not stored.damage() and self._is_current(stored.run, plan)

    def _reusable(self, plan: Plan, replace: bool) -> StoredRun | None:
        """A plan that could not be stored is refused here, before it has run."""
        with _naming(plan):
            stored = earlier_run(self.track, self.store, plan.applicant, Policy(replace=replace))
            if self._serves(stored, plan, replace):
                return stored
            check_room(self.track, self.store, plan.applicant, plan.team)
        return None

    def _run(self, plan: Plan, case: str, rehearsal: bool = False) -> CaseResult:
        track = self.track
        options = self.options
        log.info("Running %s", self._describe(plan, case))
        job = CaseJob(
            program=plan.program,
            case=case,
            repeat=plan.seed,
            size=plan.size,
            backend=backends.NONE if options.no_sandbox else None,
            trusted=options.no_sandbox or plan.program.bundled,
            may_install=options.install,
            store=self._store_folder,
            wheels=plan.wheels,
            commits=self._shared(plan).models,
            variables=dict(pair for meter in self._meters.values() for pair in meter.variables(plan).items()),
        )
        team_pays = plan.charges_team(track) and not rehearsal
        result, sessions = self.workers.run_case(
            track, job, lambda: Sessions(lambda name: self._meters[name].session(plan, case, team_pays))
        )
        if result.record.isolation == backends.NONE:
            self._say_once("Running without a sandbox: programs are not isolated, and the table says so.")
        return CaseResult(sessions.recorded_in(result.record), result.files)

    def _record(self, plan: Plan, results: dict[str, CaseResult]) -> Run:
        track = self.track
        run = plan.applicant.run(
            track,
            {case: results[case].record for case in track.cases},
            seed=plan.seed,
            wanted_size=plan.size,
            saw_other_cases=plan.origin == "program" and track.kind.cases_share_truth and self.store.exported,
            hashes={
                **track.hashes,
                "program": plan.program.hash,
                KEPT_PROGRAM: plan.program.contents.key,
                "budget": self._budget_hash,
                "identity": self._identity(plan),
            },
            versions={**track.versions, **_runtime_versions(plan.program)},
        )
        if (shared := self._shared(plan)) != RunShared():
            run = run.with_extra(shared)
        for meter in self._meters.values():
            if facts := meter.facts(plan, run):
                run = run.with_extra(facts)
        return run.with_extra(RunSource(rerun_of=plan.rerun_of)) if plan.rerun_of else run

    def _store(self, plan: Plan, results: dict[str, CaseResult], replace: bool) -> Run:
        def draft(earlier: StoredRun | None) -> Draft | None:
            # Another command may have stored this run meanwhile.
            return (
                None
                if self._serves(earlier, plan, replace)
                else (self._record(plan, results), _files(results))
            )

        with _naming(plan):
            added = admit(self.track, self.store, plan.applicant, Policy(replace=replace), draft)
        if added:
            report_troubles(added)
        stored = added or self.store.latest(name_for(self.store, plan.applicant))
        assert stored
        return stored.run


@contextmanager
def _naming(plan: Plan) -> Iterator[None]:
    try:
        yield
    except NotAdmittedError as error:
        raise SharedTaskError(f"{quote(plan.name)} is refused: {error}", remedy=error.remedy) from None


def _files(results: dict[str, CaseResult]) -> dict[str, bytes]:
    return {name: content for result in results.values() for name, content in result.files.items()}
