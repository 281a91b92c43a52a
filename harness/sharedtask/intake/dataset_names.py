"""Which of a task's datasets a run file answers, by its name or its folder, and which run it is part of."""

import re
from collections.abc import Sequence
from functools import cached_property

from sharedtask.errors import SharedTaskError, match, some
from sharedtask.intake.incoming import Incoming
from sharedtask.model.source import stem_of
from sharedtask.model.task import Task

# Words of a name that tell no run from another.
FILLERS = frozenset(
    {
        *("test", "dev", "eval", "pred", "preds", "prediction", "predictions", "predicted", "labels"),
        *("answer", "answers", "out", "output", "outputs", "result", "results", "submission", "hyp"),
        *("txt", "csv", "tsv", "json", "jsonl", "parquet", "xlsx", "conll", "gz", "bz2", "xz", "zst"),
        *("zip", "tar", "tgz"),
    }
)
_WORD = re.compile(r"[^\W_]+")


def _words(name: str) -> list[str]:
    return _WORD.findall(name.casefold())


def _pattern(name: str) -> re.Pattern[str]:
    """Whole words, with any mark between them."""
    return re.compile(r"(?i)(?<![^\W_])" + r"[\W_]".join(map(re.escape, _words(name))) + r"(?![^\W_])")


class DatasetNames:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._patterns = {name: _pattern(name) for name in task.vocabulary.datasets}

    @cached_property
    def _fillers(self) -> set[str]:
        """Teams name their files after the organiser's."""
        files = [path for source in self._task.sources.values() for path in source.file_names]
        return {*FILLERS, *(word for name in (self._task.id, *files) for word in _words(name))}

    def _in(self, name: str) -> list[str]:
        """`en-de` is not also `en`."""
        spans = {
            dataset: hit.span() for dataset, each in self._patterns.items() if (hit := each.search(name))
        }
        return [
            dataset
            for dataset, (start, end) in spans.items()
            if not any(a <= start and end <= b and b - a > end - start for a, b in spans.values())
        ]

    def own_words(self, name: str, dataset: str) -> str:
        """What a name says besides the dataset."""
        pieces = [piece.strip("_- ") for piece in self._patterns[dataset].sub(".", name, 1).split(".")]
        return ".".join(piece for piece in pieces if not self._fillers.issuperset(_words(piece)))

    def _of_folders(self, file: Incoming) -> str | None:
        for folder in reversed(file.folders):
            for dataset in self._in(folder):
                if not self.own_words(folder, dataset):
                    return dataset
        return None

    def _of_name(self, name: str) -> list[str]:
        found = self._in(name)
        if len(found) < 2:
            return found
        leading = self._task.kind.read_name(name, self._task.vocabulary).dataset
        return [leading] if leading in found and "_" in name else found

    def _with_part(self, file: Incoming) -> list[str]:
        sources = self._task.sources
        return [name for name, source in sources.items() if match(stem_of(file.name), source.parts)]

    def is_part(self, file: Incoming, dataset: str) -> bool:
        """Whether it has the name of one of the files that the dataset scores as one."""
        return dataset in self._with_part(file)

    def dataset(self, file: Incoming) -> str | None:
        """None where nothing tells. Raises where the name and the folder tell different things."""
        by_folder, by_part = self._of_folders(file), self._with_part(file)
        if by_folder in by_part:
            return by_folder
        by_name = self._of_name(file.run_name)
        if by_folder and (not by_name or by_folder in by_name):
            return by_folder
        found = [*by_name, *filter(None, [by_folder])]
        if len(found) > 1:
            raise SharedTaskError(f"its name and folder fit the datasets {some(found)}. Name only one.")
        found = found or by_part or self._in(file.archive or "")
        return found[0] if len(found) == 1 else None

    def dataset_or_none(self, file: Incoming) -> str | None:
        try:
            return self.dataset(file)
        except SharedTaskError:
            return None

    def run(self, file: Incoming, dataset: str, alone_in_archive: bool) -> str:
        """The id that the files of one run share across datasets: its archive's, its own or its folder's."""
        own = self.own_words(file.run_name, dataset)
        folders = [words for folder in file.folders if (words := self.own_words(folder, dataset))]
        if file.archive is None:
            others = [folder for folder in file.folders if not match(folder, [dataset])]
            return own or [file.run_name, *others, *folders][-1]
        archive = file.archive
        if self._patterns[dataset].search(archive):
            archive = self.own_words(archive, dataset) or archive
        return archive if alone_in_archive else "_".join(filter(None, (archive, *folders, own)))

    def alone_in_archives(self, files: Sequence[Incoming]) -> set[str]:
        """The archives that have at most one file for each dataset, and so hold one run."""
        answered: dict[str, list[str]] = {}
        for file in files:
            if file.archive and (dataset := self.dataset_or_none(file)):
                answered.setdefault(file.archive, []).append(dataset)
        return {archive for archive, datasets in answered.items() if len(set(datasets)) == len(datasets)}
