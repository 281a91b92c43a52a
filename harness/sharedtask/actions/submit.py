"""Take one run from a team, whole or not at all.

Unlike `add` and `run`, this stores only a run that has its scores, or whose task has no truth yet. So a
failed attempt never takes the place of the team's earlier run of that id.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from sharedtask.campaign import CampaignFolders
from sharedtask.errors import ProgramError, SharedTaskError, quote, some
from sharedtask.evaluation.results import read_entry, record_scores, score_entry
from sharedtask.evaluation.scoring import Scored, score_answers
from sharedtask.execution.executor import Executor
from sharedtask.execution.plans import Plan, RunOptions
from sharedtask.execution.services import services
from sharedtask.execution.workers import WorkerPool
from sharedtask.intake.admission import Applicant, Draft, NotAdmittedError, Policy, admit
from sharedtask.intake.checking import Checked, Checker
from sharedtask.intake.dataset_names import DatasetNames
from sharedtask.intake.inbox import Inbox
from sharedtask.intake.incoming import Incoming
from sharedtask.intake.joining import join_parts
from sharedtask.intake.routing import Route, other_task_named
from sharedtask.intake.storing import applicant_of, case_record, file_run
from sharedtask.model.programs import NO_PACKAGES
from sharedtask.model.records import ALL_ZERO, Outcome, Run
from sharedtask.model.track import Track
from sharedtask.phases.settings import Membership
from sharedtask.reading.problems import Problem
from sharedtask.store.runs import StoredRun, answer_path, log_path

Located = tuple[str, Problem]
POLICY = Policy(replace=True, may_change_origin=True, advice="Give the run another id.")


@dataclass(frozen=True, kw_only=True)
class SubmitRequest:
    track: Track
    team: str
    submission: str
    phase: Membership
    receipt: str
    received: str
    """The run is dated by its arrival, so that the queue and a retry do not change which is the latest."""
    offered: Collection[str]
    """The services that teams can call on this site, so that ids of calls from elsewhere are suspect."""
    among_others: bool = False
    """The upload has files for other datasets too."""


@dataclass(frozen=True)
class Submitted:
    verdict: Literal["accepted", "invalid", "failed", "scorer-failed"]
    message: str = ""
    """Holds no text that a program wrote."""
    problems: Sequence[Located] = ()
    """None of them depends on the run's scores."""
    stored: StoredRun | None = None
    logs: Mapping[str, bytes] = field(default_factory=dict)
    """What a program printed, by a name for each stream."""
    scorer_log: str = ""
    """For the organiser alone, since it may hold the truth."""
    is_charged: bool = False
    """The program spent what the organiser pays for, so the attempt counts even if it failed."""


def _route(campaign: CampaignFolders, request: SubmitRequest, incoming: Incoming) -> Route:
    """A file's name gives only its case and its method."""
    track = request.track
    name = track.kind.read_name(incoming.run_name, track.task.vocabulary)
    route = Route(
        incoming,
        run="_".join(filter(None, (name.method, request.team, request.submission))),
        track=track,
        case=name.case or track.cases[0],
        team=request.team,
        submission=request.submission,
        method=name.method,
    )
    if len(track.cases) > 1 and name.case is None:
        route.track = None
        advice = f"Start it with the case and '_', as in {track.cases[0]}_run.txt."
        message = f"the name gives no case, which is one of: {some(track.cases, 20)}. {advice}"
        route.problems.append(Problem("error", None, message))
    for what, named, sent in (
        ("task", other_task_named(campaign, track.task, incoming.run_name), track.task.id),
        ("dataset", DatasetNames(track.task).dataset_or_none(incoming), track.dataset),
        ("variant", name.variant, track.variant),
    ):
        if named and named != sent:
            message = f"the name says {what} {named}, but the file was sent for {sent}, and is taken as that."
            route.problems.append(Problem("warning", None, message))
    if name.foreign:
        message = f"the name's method is not read, since {quote(name.foreign)} is no part of this task."
        route.problems.append(Problem("warning", None, message))
    return route


def _not_one_run(track: Track, routes: Sequence[Route]) -> str | None:
    cases = [route.case for route in routes if route.track]
    if len(cases) > len(set(cases)):
        each = "one file for each case" if len(track.cases) > 1 else "one file"
        found = some((route.incoming.name for route in routes), 10)
        several = ", or submit to all datasets at once" if len(track.task.sources) > 1 else ""
        return (
            f"A submission is one run, which has {each}, and this one holds: {found}. "
            f"Send each run by itself, with an id of its own{several}."
        )
    if len({route.method for route in routes}) > 1:
        return "The files' names give different methods. Send each method's files as a submission of its own."
    lacking = [case for case in track.cases if case not in cases]
    if lacking and len(cases) == len(routes):
        return f"There is no file for case {some(lacking, 10)}. Send the files of all cases together."
    return None


def _place(file: Incoming, request: SubmitRequest) -> str:
    """Files for different datasets may have one name."""
    return "/".join((*file.folders, file.name)) if request.among_others and file.archive else file.name


def _examine(
    campaign: CampaignFolders, workers: WorkerPool, request: SubmitRequest, paths: Sequence[Path], score: bool
) -> tuple[Submitted, list[Checked]]:
    hooks = [
        each.file_hooks(campaign.store, None, name in request.offered) for name, each in services().items()
    ]
    checker = Checker(workers, hooks=hooks)
    task, dataset = request.track.task, request.track.dataset
    with Inbox() as inbox:
        try:
            found = inbox.gather(paths, is_answer=lambda name: request.track.kind.takes_zips)
        except SharedTaskError:
            return Submitted("invalid", "There are too many files. Send those of one run."), []
        if request.among_others:
            names = DatasetNames(task)
            found = [file for file in found if names.dataset_or_none(file) == dataset]
        if not found:
            return Submitted("invalid", "Its files cannot be unpacked. Pack them again."), []
        routes = [_route(campaign, request, incoming) for incoming in join_parts(task, found, dataset)]
        if fault := _not_one_run(request.track, routes):
            return Submitted("invalid", fault), []
        files = [checker.check(checker.read(route), score=score) for route in routes]
    for file in files:
        if file.route.obstacle:
            raise SharedTaskError(file.route.obstacle)
    problems = [
        (_place(file.route.incoming, request), problem)
        for file in files
        for problem in file.all_problems
        if problem.message != ALL_ZERO
    ]
    if not all(file.valid for file in files):
        logs = "".join(file.scored.log for file in files if file.scored)
        return Submitted("invalid", problems=problems, scorer_log=logs), files
    if failure := next((file.scored for file in files if file.scored and file.scored.scores.failed), None):
        return Submitted("scorer-failed", problems=problems, scorer_log=failure.log), files
    return Submitted("accepted", problems=problems), files


def check_files(
    campaign: CampaignFolders, workers: WorkerPool, request: SubmitRequest, paths: Sequence[Path]
) -> Submitted:
    """Nothing is scored or stored."""
    return _examine(campaign, workers, request, paths, score=False)[0]


def _score(workers: WorkerPool, track: Track, answers: Mapping[str, bytes]) -> Scored | None:
    return (
        None if track.source.awaits_truth else workers.call(score_answers, track, answers, None, None, True)
    )


def submit_files(
    campaign: CampaignFolders, workers: WorkerPool, request: SubmitRequest, paths: Sequence[Path]
) -> Submitted:
    track = request.track
    # Data that does not load is found first, so that it is never taken for a fault of the file.
    track.check_data()
    found, files = _examine(
        campaign, workers, request, paths, score=len(track.cases) == 1 and not track.source.awaits_truth
    )
    if found.verdict != "accepted":
        return found
    answers = {file.route.case: file.content for file in files}
    scored = files[0].scored or _score(workers, track, answers)
    applicant = applicant_of(files[0].route, request.phase, known_by_name=False)
    run = file_run(track, applicant, {file.route.case: case_record(track, file) for file in files})
    contents = {answer_path(case): content for case, content in answers.items()}
    return _keep(campaign, request, found, applicant, (run, contents), scored)


def submit_program(
    campaign: CampaignFolders, workers: WorkerPool, request: SubmitRequest, folder: Path, options: RunOptions
) -> Submitted:
    track = request.track
    track.check_data()
    executor = Executor(campaign.store, workers, track, options)
    try:
        program = executor.load(folder)
    except SharedTaskError as error:
        # Without the paths of this machine.
        message = str(error).replace(f"{folder}/", "").replace(str(folder), "The upload")
        for path in track.files.values():
            message = message.replace(str(path), path.name)
        return Submitted("invalid", message)
    if program.settings.requirements and not options.install:
        return Submitted("invalid", NO_PACKAGES)
    plan = Plan(
        program=program,
        origin="program",
        team=request.team,
        submission=request.submission,
        phase=request.phase,
    )
    try:
        run, files = executor.attempt(plan)
    except ProgramError as error:
        return Submitted("invalid", str(error))
    is_charged = any(each.charges_failures and each.was_called(run) for each in services().values())
    found = replace(_program_verdict(run, files), is_charged=is_charged)
    if found.verdict != "accepted":
        return found
    scored = _score(workers, track, {case: files[answer_path(case)] for case in track.cases})
    campaign.store.programs.keep(program)
    return _keep(campaign, request, found, plan.applicant, (run, files), scored)


def _program_verdict(run: Run, files: Mapping[str, bytes]) -> Submitted:
    problems: list[Located] = []
    logs = {}
    for case, record in run.cases.items():
        prefix = f"{case}-" if len(run.cases) > 1 else ""
        problems += [(f"{prefix}answer.txt", problem) for problem in record.problems]
        if record.message and record.outcome != Outcome.INVALID:
            problems.append((f"{prefix}program", Problem("error", None, record.message)))
        for stream in ("stdout", "stderr"):
            if content := files.get(log_path(case, stream)):
                logs[f"{prefix}{stream}.log"] = content
    if run.outcome == Outcome.OK:
        return Submitted("accepted", problems=problems, logs=logs)
    return Submitted("failed", f"The program's outcome is {quote(run.outcome.value)}.", problems, logs=logs)


def _keep(
    campaign: CampaignFolders,
    request: SubmitRequest,
    found: Submitted,
    applicant: Applicant,
    draft: Draft,
    scored: Scored | None,
) -> Submitted:
    if scored and (scored.scores.failed or scored.scores.refusal):
        # As a problem, since it may quote a program's answer to hidden input.
        text = scored.scores.refusal or scored.seen
        told = [("answer", Problem("error", None, text))] if text else []
        found = replace(found, problems=[*found.problems, *told])
        if scored.scores.failed:
            return replace(found, verdict="scorer-failed", scorer_log=scored.log)
        # A refusal has a log only where the team's code ran beside the scorer, and it is that code's.
        if scored.log:
            logs = {**found.logs, "ingestion.log": scored.log.encode(errors="backslashreplace")}
            return replace(found, verdict="failed", message="The code failed.", logs=logs)
        return replace(found, verdict="invalid", message="The task's scorer refuses the answer.")
    track = request.track
    run, files = draft
    run = run.model_copy(update={"receipt": request.receipt, "created": request.received})
    try:
        stored = admit(track, campaign.store.of(track), applicant, POLICY, lambda earlier: (run, files))
    except NotAdmittedError as error:
        return replace(found, verdict="invalid", message=f"The run is refused: {error}")
    if scored and stored:
        record_scores(stored, track.scoring.key, scored)
    return replace(found, stored=stored)


def resume(workers: WorkerPool, campaign: CampaignFolders, track: Track, stored: StoredRun) -> Submitted:
    """Finish what a worker left when it was killed after it had stored the run."""
    entry = read_entry(campaign.store.of(track), stored, track.scoring)
    if entry.scores is None and not track.source.awaits_truth:
        score_entry(workers, track, stored, entry)
    if stored.run.origin == "program":
        logs = {
            path.relative_to(stored.folder).as_posix(): path for path in stored.folder.glob("cases/*/*.log")
        }
        found = _program_verdict(stored.run, {name: path.read_bytes() for name, path in logs.items()})
        return replace(found, stored=stored)
    cases = stored.run.cases.values()
    problems = [(record.file or "", problem) for record in cases for problem in record.problems]
    return Submitted("accepted", problems=problems, stored=stored)
