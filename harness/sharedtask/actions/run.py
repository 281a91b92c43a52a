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
from sharedtask.phases.settings import CampaignFile


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    scope: Scope
    program: Path
    team: str
    submission: str | None = None
    """Without one, the id is the name of the program's folder."""
    options: RunOptions = field(default_factory=RunOptions)
    replace: bool = False
    phase: str | None = None
    """Without one, the run joins its table's strictest phase."""
    describing: Describing = field(default_factory=Describing)


@dataclass
class RunsMade:
    entries: list[Entry] = field(default_factory=list)
    """The runs that were asked for, whether they were made now or stored before."""
    results: list[TrackResults] = field(default_factory=list)
    """The whole tables that they are in."""

    @property
    def all_ok(self) -> bool:
        return all(entry.outcome == Outcome.OK for entry in self.entries)

    def take(self, executor: Executor, runs: list[Run]) -> None:
        results = current_results(executor.store, executor.workers, executor.track)
        self.results.append(results)
        self.entries += filter(None, (results.named(run.name) for run in runs))


def run(campaign: CampaignFolders, workers: WorkerPool, request: RunRequest) -> RunsMade:
    made, options = RunsMade(), request.options
    phases = CampaignFile.at(campaign.root)
    for track in campaign.present(request.scope):
        executor = Executor(campaign.store, workers, track, options)
        program = executor.load(request.program)
        plan = Plan(
            program=program,
            origin="program",
            team=checked_name("team", request.team),
            submission=checked_id(request.submission or program.folder.name),
            annealer=options.annealer_type,
            phase=phases.membership(track.task.id, track.stored_as, request.phase),
        )
        runs = executor.execute([plan, *repeats_of([plan], options.repeats)], request.replace)
        request.describing.apply(executor.store, runs[0].name)
        made.take(executor, runs)
        executor.report_quota(plan.team, made.entries)
    return made
