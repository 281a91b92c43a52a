"""Finds a program's answer among the files that it wrote. Every process that could swap one has ended."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sharedtask.errors import some
from sharedtask.evaluation.parsing import parse
from sharedtask.intake.incoming import Incoming
from sharedtask.model.kind import Manifest
from sharedtask.model.run_names import RunName
from sharedtask.model.track import Track
from sharedtask.reading.problems import Problem, UnreadableError

ANSWER = "answer.txt"
MOST_DEPTH = 3
MOST_FILES = 100_000
MOST_CANDIDATES_PARSED = 20
Stamps = Mapping[Path, tuple[int, int]]


@dataclass(frozen=True)
class Found:
    name: str = ANSWER
    content: bytes | None = None
    problems: Sequence[Problem] = ()
    alternatives: Sequence["Found"] = ()
    """Where there is no answer because several different files are valid, those files."""

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]


def _plain_files(folder: Path, depth: int = 1) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__pycache__":
                continue
            if entry.is_file(follow_symlinks=False):
                yield entry
            elif entry.is_dir(follow_symlinks=False) and depth < MOST_DEPTH:
                yield from _plain_files(Path(entry.path), depth + 1)


def stamps(folder: Path) -> Stamps:
    """Taken before a program starts, to tell afterwards which files it wrote. Links are not followed."""
    found = {}
    for entry in itertools.islice(_plain_files(folder), MOST_FILES):
        with suppress(OSError):
            found[Path(entry.path)] = (entry.stat().st_mtime_ns, entry.stat().st_size)
    return found


def written_since(before: Stamps, folder: Path) -> list[Path]:
    return sorted(path for path, stamp in stamps(folder).items() if before.get(path) != stamp)


@dataclass(frozen=True)
class AnswerFinder:
    track: Track
    case: str
    manifest: Manifest

    def find(self, output: Path, elsewhere: Sequence[Path], earlier: Stamps | None = None) -> Found:
        """answer.txt in the output folder, or else the one file that answers this case.

        Of the files written `elsewhere`, only those that are named like a run file count. What the
        output folder held `earlier` is no answer of this program's.
        """
        answer, in_output = output / ANSWER, written_since(earlier or {}, output)
        if answer in in_output:
            return self._read(answer)
        if answer.is_symlink() or (answer.exists() and not answer.is_file()):
            return _refusal("answer.txt is a symlink, a pipe or a folder. Write it as a plain file.")
        written = list(dict.fromkeys([*in_output, *elsewhere]))
        if not written:
            return _refusal("the program wrote no answer.txt in SHAREDTASK_OUTPUT.")
        fitting = [path for path in written if not self._is_for_another_case(self._name(path))]
        for candidates in (
            [path for path in fitting if self._name(path).dataset == self.track.dataset],
            [path for path in fitting if path.name == ANSWER or _is_like_a_run(self._name(path))],
            [path for path in fitting if path in in_output],
        ):
            if candidates:
                return self._only_one(candidates, _unclear(written))
        return _unclear(written)

    def _name(self, path: Path) -> RunName:
        return self.track.kind.read_name(_incoming(path).run_name, self.track.task.vocabulary)

    def _is_for_another_case(self, name: RunName) -> bool:
        # After a dataset that this task does not have, the last word may still be a case or a variant.
        last_word = (name.foreign or "").rpartition("_")[2]
        if last_word.isdecimal() and (self.track.variant or len(self.track.cases) > 1):
            return last_word not in (self.case, self.track.variant)
        return name.case not in (None, self.case) or name.variant not in (None, self.track.variant)

    def _only_one(self, candidates: Sequence[Path], unclear: Found) -> Found:
        """Among several, the one valid answer. The others may be logs, or copies of it."""
        if len(candidates) == 1:
            return self._read(candidates[0])
        if len(candidates) > MOST_CANDIDATES_PARSED:
            return unclear
        valid = {found.content: found for found in map(self._read, candidates) if not found.errors}
        answers = list(valid.values())
        return answers[0] if len(answers) == 1 else replace(unclear, alternatives=answers)

    def _read(self, path: Path) -> Found:
        kind = self.track.kind
        try:
            content = _incoming(path).read(kind.most_bytes, kind.longest_line)
        except UnreadableError as error:
            return Found(path.name, None, [Problem("error", error.line, str(error))])
        return self.checked(path.name, content)

    def checked(self, name: str, content: bytes) -> Found:
        return Found(name, content, parse(self.track, self.case, self.manifest, content).problems)


def _incoming(path: Path) -> Incoming:
    return Incoming(path.name, path.name, lambda: path.open("rb"))


def _is_like_a_run(name: RunName) -> bool:
    return bool(name.claimed or name.method or name.foreign or name.case or name.variant)


def _refusal(message: str) -> Found:
    return Found(problems=[Problem("error", None, message)])


def _unclear(written: Sequence[Path]) -> Found:
    return _refusal(
        "the program wrote no answer.txt in SHAREDTASK_OUTPUT, and no one file that clearly answers this "
        f"case. It wrote: {some((path.name for path in written), 20)}."
    )
