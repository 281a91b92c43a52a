"""Runs programs on every case of a track, and stores each run as it completes."""

import dataclasses
import logging
import platform
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path

from sharedtask.errors import SharedTaskError, quote
from sharedtask.evaluation.results import record_track
from sharedtask.execution.cases import CaseJob, CaseResult, limits_of, private_paths
from sharedtask.execution.failures import report_troubles
from sharedtask.execution.hybrid_costs import past_the_quota
from sharedtask.execution.plans import Plan, RunOptions
from sharedtask.execution.provenance import KEPT_PROGRAM, RunSource
from sharedtask.execution.workers import WorkerPool
from sharedtask.files import code_digest, digest
from sharedtask.intake.admission import check_cap, is_baseline_name, name_for
from sharedtask.model.programs import Program
from sharedtask.model.records import BASELINE_SUFFIX, CaseRecord, Entry, Outcome, Run
from sharedtask.model.track import Track
from sharedtask.progress import Progress
from sharedtask.quantumclef.annealing.broker import Broker
from sharedtask.quantumclef.annealing.quota import Account, quota_key, team_account
from sharedtask.quantumclef.annealing.records import (
    Anneal,
    CaseAnnealing,
    RunAnnealing,
    annealing_of,
    ledger_of,
)
from sharedtask.quantumclef.annealing.terms import terms_of
from sharedtask.reading.problems import Problem
from sharedtask.sandbox import backends, cpus
from sharedtask.sandbox.staging import PARTICIPANT
from sharedtask.store.files import now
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


class Executor:
    def __init__(self, store: Store, workers: WorkerPool, track: Track, options: RunOptions) -> None:
        self.workers, self.track, self.options = workers, track, options
        self.store, self._store_folder = store.of(track), store.folder
        self._programs = store.programs
        self._terms = terms_of(store, track.task, options.annealer_type)
        self._budget_hash = digest(asdict(limits_of(track.task.spec.budget)))
        self._said: set[str] = set()

    def load(self, folder: Path) -> Program:
        program = Program.load(folder, private_paths(self.track, self._store_folder))
        track = self.track
        # Not a scorer's files, since a program may well have the same program.toml.
        files = {} if track.practice else track.source.files(track.finder)
        hidden = {
            track.file_hashes[role]: path
            for role, path in files.items()
            if role.partition("/")[0] not in track.source.public_files
        }
        for name, found in program.files.items():
            if found in hidden:
                raise SharedTaskError(
                    f"{folder / name} is the dataset's file {hidden[found]}, "
                    "which a program must not see. Remove it."
                )
        return program

    def execute(self, plans: Sequence[Plan], replace: bool = False) -> list[Run]:
        """Each plan's run. One that is already stored, from the same program and input, is not made again."""
        done = {plan: stored.run for plan in plans if (stored := self._reusable(plan, replace))}
        pending = [plan for plan in plans if plan not in done]
        if pending:
            self._explain_cores()
        # Before they run, since their folders may be edited meanwhile.
        for program in {plan.program.folder: plan.program for plan in pending}.values():
            self._programs.keep(program)
        for plan, refusal in past_the_quota(pending, self._terms, self._account, self._rehearse).items():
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

    def report_quota(self, team: str, entries: Sequence[Entry]) -> None:
        if not self.track.practice and any(ledger_of(entry.run) for entry in entries):
            left = self._terms.seconds_left(team)
            amounts = " and ".join(f"{seconds:,.3f} of {key}" for key, seconds in left.items())
            log.info("Team %s has %s left on task %s.", team, amounts, self.track.task.id)

    def _describe(self, plan: Plan, case: str) -> str:
        return f"{plan.name}, case {case}" if len(self.track.cases) > 1 else plan.name

    def _account(self, plan: Plan, own: bool = False) -> Account:
        """Baselines, practice runs, reruns and rehearsals each have an account of their own."""
        key = quota_key(plan.annealer)
        own = own or plan.origin == "baseline" or self.track.practice or plan.rerun_of is not None
        payer = f"run {plan.attempt}" if own else team_account(plan.team)
        return Account(payer, plan.name, key, getattr(self._terms.budget, key))

    def _rehearse(self, plan: Plan) -> list[Anneal]:
        """The problems that the program sends, by its stored simulated twin or else by a trial of that."""
        twin = dataclasses.replace(plan, annealer="S", role="ranked", seed=0)
        stored = self.store.latest(self._name(twin))
        if stored and stored.run.outcome == Outcome.OK and self._is_current(stored.run, twin):
            return ledger_of(stored.run)
        log.info("Trying %s on simulated annealing first, to learn what it will cost.", plan.name)
        results = self.workers.map(lambda case: self._run(twin, case, rehearsal=True), self.track.cases)
        return [problem for _, result in results for problem in annealing_of(result.record).ledger]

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
        cores, have = self.track.task.spec.budget.cores, len(backends.usable_cpus())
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
        conditions = (
            self._budget_hash,
            self.options.no_sandbox,
            *self.track.task.spec.environment.requirements,
        )
        return digest(plan.program.hash, helpers, self.track.input_hashes, self.track.manifests, conditions)

    def _is_current(self, run: Run, plan: Plan) -> bool:
        same_split = run.extra(RunAnnealing).largest_clique == self._terms.chip.largest_clique
        return run.hashes.get("identity") == self._identity(plan) and (same_split or not ledger_of(run))

    def _name(self, plan: Plan) -> str:
        """A baseline never waits on a submission that took its name before the spec listed it."""
        if plan.origin == "baseline":
            stored = self.store.latest(plan.name)
            if stored and not stored.unreadable and stored.run.origin != "baseline":
                return plan.name + BASELINE_SUFFIX
        return name_for(self.store, plan.name, plan.phase) if plan.origin == "program" else plan.name

    def _reusable(self, plan: Plan, replace: bool) -> StoredRun | None:
        """The stored run that makes this one needless. Raises if the plan may not be stored."""
        name = self._name(plan)
        stored = self.store.latest(name)
        if plan.origin == "program":
            self._check_may_follow(plan, stored, replace)
        good = stored and stored.run.outcome == Outcome.OK and not stored.damage()
        if stored and good and not replace and self._is_current(stored.run, plan):
            return stored
        if plan.role == "ranked":
            try:
                check_cap(self.track, self.store, plan.team, name, plan.phase.phase)
            except SharedTaskError as error:
                raise SharedTaskError(f"{quote(name)} is refused: {error}") from None
        return None

    def _check_may_follow(self, plan: Plan, stored: StoredRun | None, replace: bool) -> None:
        name = quote(plan.name)
        if stored is None or stored.unreadable:
            if is_baseline_name(self.track, plan.name):
                raise SharedTaskError(f"The name {name} belongs to a baseline.", remedy="another-id")
            if stored and not replace:
                raise SharedTaskError(f"{name} is stored, and damaged: {stored.unreadable}", remedy="replace")
            return
        run = stored.run
        if (run.origin, (run.team or "").casefold()) != (plan.origin, plan.team.casefold()):
            raise SharedTaskError(
                f"The name {name} is taken by another team's run or a run file.", remedy="another-id"
            )
        edited = run.outcome == Outcome.OK and run.hashes.get("program") != plan.program.hash
        if edited and not (replace or self.track.practice):
            raise SharedTaskError(
                f"{name} is stored, from a different program. Give this one another id to have both.",
                remedy="replace",
            )

    def _run(self, plan: Plan, case: str, rehearsal: bool = False) -> CaseResult:
        track, options = self.track, self.options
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
        )
        terms, account = self._terms, self._account(plan, own=rehearsal)
        seed = int(digest(case, plan.seed)[:8], 16)
        result, broker = self.workers.run_case(
            track, job, lambda: Broker(plan.annealer, terms.quota, account, seed, plan.seed, terms.chip)
        )
        if result.record.isolation == backends.NONE:
            self._say_once("Running without a sandbox: programs are not isolated, and the table says so.")
        warnings = [Problem("warning", None, warning) for warning in broker.warnings]
        update: dict[str, object] = {"problems": [*result.record.problems, *warnings]}
        if broker.over_budget:
            update |= {"outcome": Outcome.OVER_BUDGET, "message": broker.over_budget}
        record = result.record.model_copy(update=update).with_extra(CaseAnnealing(ledger=broker.ledger))
        return CaseResult(record, result.files)

    def _record(self, plan: Plan, results: dict[str, CaseResult]) -> Run:
        track = self.track
        cases = {case: results[case].record for case in track.cases}
        failed = next((case for case, record in cases.items() if record.outcome != Outcome.OK), None)
        run = Run(
            task=track.task.id,
            dataset=track.stored_as,
            variant=track.variant,
            name=self._name(plan),
            team=plan.team,
            submission=plan.submission,
            origin=plan.origin,
            role=plan.role,
            created=now(),
            outcome=Outcome.OK if failed is None else cases[failed].outcome,
            cases=cases,
            seed=plan.seed,
            wanted_size=plan.size,
            saw_other_cases=plan.origin == "program" and track.kind.cases_share_truth and self.store.exported,
            phase=plan.phase.phase,
            hashes={
                **track.hashes,
                "program": plan.program.hash,
                KEPT_PROGRAM: plan.program.contents.key,
                "budget": self._budget_hash,
                "identity": self._identity(plan),
            },
            versions={**track.versions, **_runtime_versions(plan.program)},
        ).with_extra(RunAnnealing(annealer=plan.annealer, largest_clique=self._terms.chip.largest_clique))
        return run.with_extra(RunSource(rerun_of=plan.rerun_of)) if plan.rerun_of else run

    def _store(self, plan: Plan, results: dict[str, CaseResult], replace: bool) -> Run:
        run = self._record(plan, results)
        with self.store.locked():
            # Another command may have stored this run meanwhile.
            if stored := self._reusable(plan, replace):
                return stored.run
            added = self.store.put(run, _files(results))
        record_track(self.store, self.track)
        report_troubles(added)
        return run


def _files(results: dict[str, CaseResult]) -> dict[str, bytes]:
    return {name: content for result in results.values() for name, content in result.files.items()}
