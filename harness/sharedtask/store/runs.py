"""One revision of a run: a folder with its record, its answers and its scores."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from sharedtask.cache import remembered_digest
from sharedtask.files import safe_name, sha256, write_whole
from sharedtask.model.records import Outcome, Run, Scores
from sharedtask.store.files import (
    DamagedError,
    dump_hashed,
    fails_its_hash,
    load,
    load_cached,
    now,
    unless_read_only,
)
from sharedtask.store.revision import writing
from sharedtask.store.unit_names import UnitNames

PRIVATE = ".private"


def answer_path(case: str) -> str:
    return f"cases/{safe_name(case)}/answer.txt"


def log_path(case: str, stream: str) -> str:
    return f"cases/{safe_name(case)}/{stream}.log"


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    run: Run
    unreadable: str | None = None
    """Why run.json cannot be read. `run` then holds only what the folder's path tells."""

    @classmethod
    def open(cls, folder: Path) -> "StoredRun":
        try:
            run = load(Run, folder / "run.json")
            if safe_name(run.name).casefold() != folder.name.partition("@")[0].casefold():
                raise DamagedError("run.json is that of another run")
        except DamagedError as error:
            return cls(folder, _known_from_path(folder), f"{error}.")
        return cls(folder, run)

    @property
    def private_folder(self) -> Path:
        """For what must not be published with the store, such as what a scorer printed."""
        store = self.folder.parents[2]
        return store / PRIVATE / "runs" / self.folder.relative_to(store)

    @property
    def withdrawn(self) -> bool:
        return (self.folder / "withdrawn").exists()

    def set_withdrawn(self, withdrawn: bool) -> None:
        with writing(self.folder.parent):
            if withdrawn:
                write_whole(self.folder / "withdrawn", now() + "\n")
            else:
                (self.folder / "withdrawn").unlink(missing_ok=True)

    def answer(self, case: str) -> bytes:
        try:
            content = (self.folder / answer_path(case)).read_bytes()
        except OSError as error:
            raise DamagedError(f"{answer_path(case)} cannot be read ({error.strerror}).") from None
        if sha256(content) != self.run.cases[case].answer_hash:
            raise DamagedError(f"{answer_path(case)} has changed since it was stored.")
        return content

    def answers(self) -> dict[str, bytes]:
        return {case: self.answer(case) for case in self.run.cases}

    def answer_damage(self, case: str, hash_of: Callable[[Path], str] = remembered_digest) -> str | None:
        path = self.folder / answer_path(case)
        expected = self.run.cases[case].answer_hash
        if expected is None:
            return None
        try:
            if not path.is_file():
                return f"{answer_path(case)} is missing."
            if hash_of(path) != expected:
                return f"{answer_path(case)} has changed since it was stored."
        except OSError as error:
            # A fault of the cache, which `hash_of` may use, is no damage to the run.
            if error.filename not in (None, str(path)):
                raise
            return f"{answer_path(case)} cannot be read ({error.strerror})."
        return None

    def damage(self, hash_of: Callable[[Path], str] = remembered_digest) -> str | None:
        """What is wrong with the record or the answers, if anything is."""
        faults = (self.answer_damage(case, hash_of) for case in self.run.cases)
        return self.unreadable or next(filter(None, faults), None)

    def _scores_path(self, key: str) -> Path:
        return self.folder / "scores" / f"{safe_name(key)}.json"

    def changing_files(self, key: str) -> list[Path]:
        """What can be written, or be damaged, after the record has been read."""
        names = ("withdrawn", "accepted", "scores", *map(answer_path, self.run.cases))
        return [self._scores_path(key), *(self.folder / name for name in names)]

    def scores(self, key: str) -> Scores | None:
        """None where they are missing or have changed, so that they are made again."""
        return None if fails_its_hash(self._scores_path(key)) else self.scores_as_found(key)

    def scorings(self) -> list[str]:
        """The keys of the scorings under which it has been scored. Those with a '-' are of subsets."""
        return [path.stem for path in self.folder.glob("scores/[!.]*.json") if "-" not in path.stem]

    def scores_as_found(self, key: str) -> Scores | None:
        return load_cached(Scores, self._scores_path(key), UnitNames(self.folder.parent))

    def page(self, key: str) -> Path:
        """Where a scoring program's detailed results are kept."""
        return self.private_folder / f"detailed-results-{key}.html"

    def save_scores(self, key: str, scores: Scores) -> None:
        with unless_read_only(), writing(self.folder.parent):
            write_whole(self._scores_path(key), dump_hashed(scores, UnitNames(self.folder.parent)))

    def accept(self, input_hashes: Iterable[str]) -> None:
        """Let the answers count for these later inputs too."""
        with writing(self.folder.parent):
            for input_hash in input_hashes:
                write_whole(self.folder / "accepted" / input_hash, now() + "\n")

    def earlier_inputs(self, input_hashes: Mapping[str, str]) -> dict[str, str]:
        """The hash of each input that the run answers, where that is not the one given."""
        answered = {case: record.input_hash for case, record in self.run.cases.items()}
        return {case: found for case, found in answered.items() if input_hashes.get(case) != found}

    def accepted_for(self, input_hashes: Mapping[str, str]) -> dict[str, str] | None:
        """The input of each of the run's cases, if it is a later one for which the answers were accepted."""
        later = self.earlier_inputs(input_hashes)
        for case in later:
            if case not in input_hashes or not (self.folder / "accepted" / input_hashes[case]).exists():
                return None
        return {case: input_hashes[case] for case in self.run.cases} if later else None


def _known_from_path(folder: Path) -> Run:
    name = unquote(folder.name.partition("@")[0])
    dataset, _, variant = folder.parent.name.partition("@")
    return Run(
        task=unquote(folder.parents[1].name),
        dataset=unquote(dataset),
        variant=unquote(variant) or None,
        name=name,
        team=None,
        submission=name,
        origin="file",
        created="",
        outcome=Outcome.DAMAGED,
        cases={},
        hashes={},
        versions={},
    )
