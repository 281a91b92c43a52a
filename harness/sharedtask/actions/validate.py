"""Check run files, and store nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError, some
from sharedtask.evaluation.workers import Workers
from sharedtask.execution.services import services
from sharedtask.intake.checking import Checked, Checker
from sharedtask.intake.feedback import write_feedback
from sharedtask.intake.inbox import Inbox
from sharedtask.intake.incoming import Incoming
from sharedtask.intake.routing import Router
from sharedtask.intake.teams import TeamsInNames, read_teams
from sharedtask.model.records import Outcome


def checker_for(campaign: CampaignFolders, workers: Workers, problems: Path | None, strict: bool) -> Checker:
    """`problems` is the organiser's list of the calls to a service that files may cite."""
    hooks = [service.file_hooks(campaign.store, problems, offered=False) for service in services().values()]
    return Checker(workers, strict, hooks)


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


def conclude(files: Sequence[Checked], feedback: Path | None) -> FilesResult:
    result = FilesResult([file for file in files if not file.route.obstacle], {})
    for file in files:
        if file.route.obstacle:
            result.obstacles.setdefault(file.route.obstacle, []).append(file.route.incoming.name)
    if feedback:
        write_feedback(result.files, feedback)
    return result


def validate(
    campaign: CampaignFolders,
    workers: Workers,
    scope: Scope,
    paths: Sequence[Path | Incoming],
    *,
    team: str | None,
    teams: Path | None,
    problems: Path | None,
    strict: bool,
    feedback: Path | None,
) -> FilesResult:
    router = Router(campaign, scope, TeamsInNames(team, list(read_teams(teams))))
    checker = checker_for(campaign, workers, problems, strict)
    with Inbox() as inbox:
        checked = workers.map(checker.validate, router.routes(paths, inbox), ordered=True)
        return conclude([file for _, file in checked], feedback)
