"""Check run files, and store nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError, some
from sharedtask.evaluation.workers import Workers
from sharedtask.intake.checking import Checked, Checker
from sharedtask.intake.feedback import write_feedback
from sharedtask.intake.inbox import Inbox
from sharedtask.intake.incoming import Incoming
from sharedtask.intake.routing import Route, Router
from sharedtask.intake.teams import Sender, TeamsInNames
from sharedtask.model.records import Outcome
from sharedtask.quantumclef.annealing.declared import ProblemIdCheck, read_problems
from sharedtask.quantumclef.annealing.issued import IssuedProblems


@dataclass(frozen=True, kw_only=True)
class FilesRequest:
    scope: Scope
    paths: Sequence[Path | Incoming]
    owner: Sender | TeamsInNames
    problems: Path | None = None
    """The organiser's list of annealing problems."""
    strict: bool = False
    feedback: Path | None = None

    def checker(self, campaign: CampaignFolders, workers: Workers) -> Checker:
        ids = ProblemIdCheck(read_problems(self.problems), IssuedProblems(campaign.store))
        return Checker(workers, self.strict, hooks=[ids])

    def routes(self, campaign: CampaignFolders, inbox: Inbox) -> list[Route]:
        router = Router(campaign, self.scope, self.owner)
        return [router.route(incoming) for incoming in inbox.gather(self.paths, router.takes_zip)]


@dataclass(frozen=True)
class FilesResult:
    files: list[Checked]
    """Those that could be checked."""
    obstacles: dict[str, list[str]]
    """Each fault of the organiser's, and the files that it kept from being checked."""

    @property
    def all_ok(self) -> bool:
        return all(file.valid and file.outcome == Outcome.OK for file in self.files)

    def raise_obstacles(self) -> None:
        if self.obstacles:
            lines = [f"{fault}\nNot checked: {some(names, 10)}." for fault, names in self.obstacles.items()]
            raise SharedTaskError("\n".join(lines))


def conclude(request: FilesRequest, files: Sequence[Checked]) -> FilesResult:
    result = FilesResult([file for file in files if not file.route.obstacle], {})
    for file in files:
        if file.route.obstacle:
            result.obstacles.setdefault(file.route.obstacle, []).append(file.route.incoming.name)
    if request.feedback:
        write_feedback(result.files, request.feedback)
    return result


def validate(campaign: CampaignFolders, workers: Workers, request: FilesRequest) -> FilesResult:
    checker = request.checker(campaign, workers)
    with Inbox() as inbox:
        checked = workers.map(checker.validate, request.routes(campaign, inbox), ordered=True)
        return conclude(request, [file for _, file in checked])
