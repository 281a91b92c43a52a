"""Everything that is wrong with each run file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.parsing import Parsed, parse_upload
from sharedtask.evaluation.scoring import Scored, score_parsed
from sharedtask.evaluation.workers import Workers
from sharedtask.files import sha256
from sharedtask.intake.routing import Route
from sharedtask.model.file_hooks import FileHooks, SentFile
from sharedtask.model.records import ALL_ZERO, Outcome
from sharedtask.model.track import Track
from sharedtask.reading.problems import Problem, Problems, UnreadableError, in_full


@dataclass
class Checked:
    """One file, and what became of it."""

    route: Route
    problems: list[Problem]
    content: bytes = b""
    answer_hash: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    """What the hooks want stored with the file's case."""
    scored: Scored | None = None
    result: str = ""
    outcome: Outcome = Outcome.OK
    unlisted: Sequence[Problem] = ()
    """The problems that `problems` only counts."""

    @property
    def all_problems(self) -> list[Problem]:
        return in_full(self.problems, self.unlisted)

    @property
    def valid(self) -> bool:
        return not self.route.obstacle and not any(problem.severity == "error" for problem in self.problems)

    @property
    def summary(self) -> str:
        if not self.valid:
            return "rejected"
        return self.result or "valid"

    def refuse(self, message: str, remedy: str | None = None) -> None:
        self.problems.append(Problem("error", None, message, remedy))

    def as_json(self) -> dict[str, object]:
        problems = [{"severity": p.severity, "line": p.line, "message": p.message} for p in self.all_problems]
        found = {"file": self.route.incoming.shown, "valid": self.valid, "problems": problems}
        return found if self.outcome == Outcome.OK else {**found, "outcome": self.outcome.value}

    def release(self) -> None:
        """Drop the bulk, so that memory does not grow with the number of files."""
        self.content, self.scored = b"", None


@dataclass(frozen=True)
class Examined:
    """What comes back from a worker: the findings, without the parsed answer."""

    parsed: Parsed
    cited: Sequence[str] | None = None
    scored: Scored | None = None


def examine(track: Track, case: str, content: bytes, score: bool) -> Examined:
    parsed = parse_upload(track, case, content)
    if parsed.answer is None:
        return Examined(parsed)
    scored = score_parsed(track, {case: parsed.answer}, {case: content}) if score else None
    return Examined(replace(parsed, answer=None), parsed.answer.problem_ids, scored)


def _most_rows(track: Track, case: str) -> int | None:
    try:
        return track.kind.most_rows(track.public_manifest(case))
    except SharedTaskError:
        # The check meets this fault again, and blames the task for it.
        return None


@dataclass(frozen=True)
class Checker:
    workers: Workers
    strict: bool = False
    hooks: Sequence[FileHooks] = ()

    def read(self, route: Route) -> Checked:
        checked, track = Checked(route, list(route.problems)), route.track
        if route.obstacle:
            return checked
        try:
            if track:
                kind = track.kind
                checked.content = route.incoming.read(
                    kind.most_bytes, kind.longest_line, _most_rows(track, route.case)
                )
                checked.answer_hash = sha256(checked.content)
            else:
                # A file that cannot be opened, such as a broken zip, is better told that than about its name.
                route.incoming.open().close()
        except UnreadableError as error:
            earlier = checked.problems if track else []
            checked.problems = [*earlier, Problem("error", error.line, str(error))]
        except OSError as error:
            checked.refuse(str(error))
        return checked

    def check(self, checked: Checked, score: bool = False) -> Checked:
        """With `score`, the file is scored while it is parsed, which spares parsing it twice."""
        route = checked.route
        if route.track and checked.valid:
            try:
                found = self.workers.call(examine, route.track, route.case, checked.content, score)
            except SharedTaskError as error:
                route.obstacle = str(error)
            else:
                self._take(checked, route.track, found)
        if self.strict:
            checked.problems = [replace(problem, severity="error") for problem in checked.problems]
            checked.unlisted = [replace(problem, severity="error") for problem in checked.unlisted]
        return checked

    def _take(self, checked: Checked, track: Track, found: Examined) -> None:
        checked.problems += found.parsed.problems
        checked.unlisted = found.parsed.unlisted
        checked.scored = Scored.failed(found.parsed.failure) if found.parsed.failure else found.scored
        if checked.scored and checked.scored.scores.refusal:
            checked.refuse(checked.scored.scores.refusal)
        elif checked.scored and checked.scored.seen:
            checked.problems.append(Problem("warning", None, checked.scored.seen))
        if checked.valid and not found.parsed.failure:
            problems = Problems()
            route = checked.route
            sent = SentFile(
                task=track.task.id,
                manifest=track.public_manifest(route.case),
                team=route.team,
                method=route.method,
                cited=found.cited,
            )
            for hooks in (track.kind, *self.hooks):
                if facts := hooks.check_file(sent, problems):
                    checked.facts |= facts.model_dump(mode="json")
            checked.problems += problems.listed()
        if checked.scored and checked.scored.scores.all_zero(track.scoring.measures):
            checked.problems.append(Problem("warning", None, ALL_ZERO))

    def validate(self, route: Route) -> Checked:
        checked = self.check(self.read(route))
        if checked.scored:
            cause = checked.scored.log.strip().rpartition("\n")[2][:300]
            checked.refuse(f"the task's own check fails on this file ({cause}). Tell the organiser.")
            checked.outcome = Outcome.SCORER_FAILED
        checked.release()
        return checked
