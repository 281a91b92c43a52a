"""What a team learns of its own submission. The API and the pages both go through here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from sharedtask.errors import count, some
from sharedtask.model.task import ALL
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.leaderboards.boards import gives_units
from sharedtask.server.leaderboards.run_scores import RunScores, run_scores
from sharedtask.server.live import kept_open, schedule
from sharedtask.server.models import CANCELLED, UNSUCCESSFUL, Lane, State, Submission
from sharedtask.server.submissions import queue

WITHHELD = (
    "The input is hidden, so all that the program wrote is withheld: its answer, its logs and "
    "their problems. The organiser can release them."
)
PROBLEMS_WITHHELD = (
    "The input is hidden, so any problems of the file are withheld, since they could quote it. Check the "
    "format on the task's public data, or ask the organiser, who can release them."
)
SCORED_AGAIN = "It was scored again after the task's data or scorer had changed."
CARRIED_OVER = "The site sent it, as the team's chosen program of an earlier phase."
REPLACED = "A later submission of this name has replaced it."
WITHDRAWN = "Its run is withdrawn."
UNSCORED = "It is stored, and unscored until the task has its truth."
# Beside `logs`, which holds what a program printed.
ORGANISERS_LOG = "server.log"
# It may hold the truth, so the team reads it only once the file `PASSED_ON` stands beside it.
SCORERS_LOG, PASSED_ON = "scorer.log", "passed-on"


def table_of(submission: Submission) -> PhaseTable | None:
    return schedule().table_of(submission.phase, submission.task, submission.dataset, submission.variant)


def may_quote_input(submission: Submission) -> bool:
    table = table_of(submission)
    return submission.saw_hidden_input or bool(
        table and table.withholds_problems and submission.lane == Lane.FILES
    )


def has_log_to_pass_on(submission: Submission) -> bool:
    folder = submission.folder
    return (
        submission.state in UNSUCCESSFUL
        and (folder / SCORERS_LOG).is_file()
        and not (folder / PASSED_ON).exists()
    )


def _may_show_all_units(table: PhaseTable) -> bool:
    """A scorer's page is about every unit, so it waits for any that a phase keeps private."""
    same = (other.terms for other in table.schedule.tables.values() if other.has_units_of(table))
    return gives_units(table) or not any(terms.is_blind or terms.share < 1 for terms in same)


@dataclass(frozen=True)
class Disclosed:
    id: str
    state: str
    received: datetime
    sha256: str
    phase: str
    task: str
    dataset: str
    variant: str | None
    run_id: str
    check: bool
    place: int | None
    run: str | None
    message: str
    problems: list[dict[str, Any]]
    withheld: bool
    unscored: bool
    scores: dict[str, float | None] | None
    scored_again: bool
    replaced: bool
    withdrawn: bool
    cancelled: bool
    parts: Sequence["Disclosed"] = ()
    """For a joint receipt, what became of each dataset's files."""

    @property
    def waiting(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)


def _joint_state(parts: Sequence[Disclosed]) -> str:
    states = {part.state for part in parts}
    if State.QUEUED in states and len(states) > 1:
        return State.RUNNING
    order = (State.QUEUED, State.RUNNING, State.ACCEPTED, State.ERROR, State.FAILED, State.INVALID)
    return next(state for state in order if state in states)


def _joint_message(parts: Sequence[Disclosed], left_out: int) -> str:
    refused = [part.dataset for part in parts if not part.waiting and part.state != State.ACCEPTED]
    sentences = [f"It answers {count(len(parts), 'dataset')}."]
    if refused:
        sentences.append(f"{'Not valid' if parts[0].check else 'Not accepted'}: {some(refused, 30)}.")
    if left_out:
        sentences.append(f"Left out: {count(left_out, 'file')}.")
    return " ".join(sentences)


class Discloser:
    def __init__(self, to_organiser: bool = False) -> None:
        self._to_organiser = to_organiser
        self._places: dict[str, dict[int, int]] = {}

    def withholds(self, submission: Submission) -> bool:
        return may_quote_input(submission) and not (submission.output_released or self._to_organiser)

    def logs(self, submission: Submission) -> dict[str, Path]:
        found = {}
        if not self.withholds(submission):
            found = {path.name: path for path in sorted(submission.folder.glob("logs/*"))}
        readable = [ORGANISERS_LOG, SCORERS_LOG] if self._to_organiser else []
        if (submission.folder / PASSED_ON).exists():
            readable.append(SCORERS_LOG)
        return found | {name: path for name in readable if (path := submission.folder / name).is_file()}

    def page(self, submission: Submission) -> Path | None:
        """The detailed results that the task's scorer wrote."""
        table, scores = table_of(submission), self._scores(submission)
        if not (table and scores and scores.page.is_file()):
            return None
        # A program could carry hidden input into the page through its answer.
        withheld = self.withholds(submission) and not table.track.kind.page_is_asked_for
        return scores.page if self._to_organiser or (_may_show_all_units(table) and not withheld) else None

    def _place(self, submission: Submission) -> int | None:
        if submission.state != State.QUEUED:
            return None
        if submission.lane not in self._places:
            self._places[submission.lane] = queue.places(submission.lane)
        return self._places[submission.lane].get(submission.pk)

    def _scores(self, submission: Submission) -> RunScores | None:
        table = table_of(submission) if submission.revision else None
        if table and (self._to_organiser or table.terms.shows_own_scores):
            return run_scores(table, str(submission.revision))
        return None

    def _message(self, submission: Submission, withheld: bool, unscored: bool, again: bool, fate: str) -> str:
        sentences = [CARRIED_OVER if submission.is_carried_over else "", submission.message, fate]
        if again:
            sentences.append(SCORED_AGAIN)
        if unscored:
            sentences.append(UNSCORED)
        if withheld:
            sentences.append(WITHHELD if submission.lane == Lane.PROGRAMS else PROBLEMS_WITHHELD)
        return " ".join(filter(None, sentences))

    def receipt(self, rows: Sequence[Submission], code: str) -> Disclosed:
        """The rows that have this receipt, as one."""
        parts = list(map(self, rows))
        if code != rows[0].joint_receipt:
            return parts[0]
        return replace(
            parts[0],
            id=code,
            state=_joint_state(parts),
            dataset=ALL,
            place=min(filter(None, (part.place for part in parts)), default=None),
            run=next(filter(None, (part.run for part in parts)), None),
            message=_joint_message(parts, len(rows[0].left_out)),
            problems=[*rows[0].left_out, *(problem for part in parts for problem in part.problems)],
            withheld=any(part.withheld for part in parts),
            unscored=any(part.unscored for part in parts),
            scores=None,
            scored_again=any(part.scored_again for part in parts),
            replaced=all(part.replaced for part in parts),
            withdrawn=all(part.withdrawn for part in parts),
            cancelled=all(part.cancelled for part in parts),
            parts=parts,
        )

    def __call__(self, submission: Submission) -> Disclosed:
        withheld = self.withholds(submission) and not submission.waiting
        table = table_of(submission) if submission.revision else None
        unscored = bool(table and table.track.source.awaits_truth)
        scores = self._scores(submission)
        scored_again = bool(scores and scores.scored_again)
        latest = kept_open(table.store.folder).latest(submission.run) if table and submission.run else None
        replaced = bool(latest and latest.folder.name != submission.revision)
        withdrawn = bool(latest and latest.withdrawn and not replaced)
        fate = REPLACED if replaced else WITHDRAWN if withdrawn else ""
        return Disclosed(
            id=submission.receipt,
            state=submission.state,
            received=submission.received,
            sha256=submission.sha256,
            phase=submission.phase,
            task=submission.task,
            dataset=submission.dataset,
            variant=submission.variant,
            run_id=submission.run_id,
            check=submission.is_check,
            place=self._place(submission),
            run=submission.run,
            message=self._message(submission, withheld, unscored, scored_again, fate),
            problems=[] if self.withholds(submission) else submission.problems,
            withheld=withheld,
            unscored=unscored,
            scores=scores.values if scores else None,
            scored_again=scored_again,
            replaced=replaced,
            withdrawn=withdrawn,
            cancelled=submission.message == CANCELLED,
        )
