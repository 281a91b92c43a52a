"""One dataset with the organiser's programs, and the scoring of an answer on it."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sharedtask.errors import AnswerRefusedError, ScorerError
from sharedtask.kinds.scorer.answers import TIMING, AnswerFiles, described, layouts, timing
from sharedtask.kinds.scorer.ingestion import Conversation
from sharedtask.kinds.scorer.output import Wanted, read_output
from sharedtask.kinds.scorer.program import Contents, OwnProgram, Scorer
from sharedtask.kinds.scorer.units import Cutter
from sharedtask.model.kind import Reported
from sharedtask.model.pieces import Pieces
from sharedtask.model.programs import LARGEST_SOURCE
from sharedtask.model.spec import Budget

# Every scorer names these, since the harness makes them.
OWN_FOLDERS = ("res", "ref", "input", "output", "program")
MOST_LAYOUTS = 3
MOST_INPUT_FILES = 8


@dataclass(frozen=True, kw_only=True)
class Dataset:
    scorer: Scorer
    truth: Mapping[str, Path]
    public: Mapping[str, Path]
    ingestion: OwnProgram | None
    image: Path | None
    during_scoring: bool
    budget: Budget
    private: Sequence[Path]
    cutter: Cutter | None

    def expects_folder(self, name: str) -> bool:
        """Whether the truth has a folder of this name, or the scorer's code has one in a path."""
        if name in OWN_FOLDERS:
            return False
        if any(name in Path(path).parts[:-1] for path in self.truth):
            return True
        return bool(re.search(rf"""["'/]{re.escape(name)}["'/]""".encode(), self.scorer.source))

    def score(self, answer: AnswerFiles, answer_name: str, wanted: Wanted) -> Reported:
        ways = layouts(answer, answer_name, self.expects_folder)[:MOST_LAYOUTS]
        if self.ingestion and self.during_scoring:
            both = Conversation(
                self.scorer, self.ingestion, self.budget, self.truth, self.public, self.private
            )
            return both.score(ways[0], partial(read_output, wanted))
        failures: list[ScorerError | AnswerRefusedError] = []
        for files in ways:
            try:
                return self._scored(files, wanted)
            except (ScorerError, AnswerRefusedError) as error:
                failures.append(error)
        if isinstance(failures[0], ScorerError):
            failures[0].seen = self._seen(ways[0])
        raise failures[0]

    def _run(self, truth: Contents, answer: Contents, wanted: Wanted) -> Reported:
        # Not for every scorer, since some take whatever one file they find.
        if re.search(rb"""elapsedTime|["'/]metadata["']""", self.scorer.source):
            answer = {TIMING: timing(0), **answer}
        with self.scorer.run(truth, answer) as (output, log):
            return read_output(wanted, output, log)

    def _scored(self, files: AnswerFiles, wanted: Wanted) -> Reported:
        if (cutter := self.cutter) is None:
            return self._run(self.truth, files, wanted)
        try:
            answer = cutter.divide(files)
        except AnswerRefusedError:
            # The scorer's own refusal says it better.
            with suppress(ScorerError):
                self._run(self.truth, files, wanted)
            raise
        whole = self._run(self.truth, files, wanted)
        if answer is None:
            return replace(whole, pieces=Pieces(dict.fromkeys(cutter.units, 0), None))

        def score(units: Sequence[str], shuffled: bool) -> Mapping[str, float | None]:
            return self._run(
                cutter.truth.piece(units, shuffled), answer.piece(units, shuffled), wanted
            ).scores

        return replace(whole, pieces=Pieces(answer.checksums(cutter.units), score))

    def _seen(self, files: AnswerFiles) -> str:
        """What can be told without the truth."""
        seen = f"the task's scorer failed on these files: {described(files)}."
        sizes = [path.stat().st_size for path in self.public.values()]
        if 0 < len(sizes) <= MOST_INPUT_FILES and sum(sizes) < 100 * LARGEST_SOURCE:
            inputs = {name: path.read_bytes() for name, path in self.public.items()}
            seen += f" The input has: {described(inputs)}."
        return f"{seen} Check their names, their format and their number of rows against the task's page."
