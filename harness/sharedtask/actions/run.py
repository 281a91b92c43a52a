"""Run, store and score a participant's program."""

from dataclasses import dataclass, field
from pathlib import Path

from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.evaluation.results import current_results
from sharedtask.execution.executor import Executor
from sharedtask.execution.plans import Plan, RunOptions, repeats_of
from sharedtask.execution.workers import WorkerPool
from sharedtask.intake.admission import checked_id, checked_name
from sharedtask.intake.describing import Describing
from sharedtask.model.records import Entry, Outcome, Run, TrackResults
from sharedtask.model.rehearsal import for_running
from sharedtask.phases.edits import rules_of


@dataclass
class RunsMade:
    entries: list[Entry] = field(default_factory=list)
    """The runs that were asked for, whether they were made now or stored before."""
    results: list[TrackResults] = field(default_factory=list)
    """The whole tables that they are in."""

    @property
    def all_ok(self) -> bool:
        return not any(
            entry.outcome != Outcome.OK or (entry.scores and entry.scores.refusal) for entry in self.entries
        )

    def take(self, executor: Executor, runs: list[Run]) -> None:
        results = current_results(executor.store, executor.workers, executor.track)
        self.results.append(results)
        self.entries += filter(None, (results.named(run.name) for run in runs))


def run(
    campaign: CampaignFolders,
    workers: WorkerPool,
    scope: Scope,
    folder: Path,
    *,
    team: str,
    submission: str | None = None,
    options: RunOptions,
    replace: bool = False,
    phase: str | None = None,
    describing: Describing,
) -> RunsMade:
    """Without a `submission`, the id is the folder's name."""
    made = RunsMade()
    rules = rules_of(campaign)
    for track in map(for_running, campaign.present(scope)):
        executor = Executor(campaign.store, workers, track, options)
        program = executor.load(folder)
        plan = Plan(
            program=program,
            origin="program",
            team=checked_name("team", team),
            submission=checked_id(submission or program.folder.name),
            settings=executor.settings,
            phase=rules.joined(track, phase),
        )
        runs = executor.execute([plan, *repeats_of([plan], options.repeats)], replace)
        describing.apply(executor.store, runs[0].name)
        made.take(executor, runs)
        executor.report_quotas(plan.team, runs)
    return made
