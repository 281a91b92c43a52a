"""The training, validation and test parts, and the public input made of the first two."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from sharedtask.cache import remembered_digest
from sharedtask.errors import SharedTaskError, count
from sharedtask.files import digest, file_digest
from sharedtask.kinds.splits import held_out
from sharedtask.model.kind import Input
from sharedtask.model.source import Files
from sharedtask.quantumclef.kinds.ranking_features import digits
from sharedtask.quantumclef.kinds.ranking_features.letor import Rows
from sharedtask.quantumclef.kinds.ranking_features.queries import Queries, cached, feature_range, read_queries
from sharedtask.quantumclef.kinds.ranking_features.source import GROUPS, RankingSource

ARRAYS = ("features", "labels", "queries")
MOST_CSV_CELLS = 20_000_000
# LightGBM refuses longer queries.
MOST_ROWS_OF_A_QUERY = 10_000


@dataclass(frozen=True)
class Split:
    train: Queries
    validation: Queries
    test: Queries
    notes: list[str]

    def public(self) -> dict[str, Input]:
        files: dict[str, Input] = {}
        suffix = "csv" if self.train.features.size <= MOST_CSV_CELLS else "parquet"
        for name, part in (("train", self.train), ("dev", self.validation)):
            files |= {f"{name}-{array}.npy": part.folder / f"{array}.npy" for array in ARRAYS}
            files[f"{name}.{suffix}"] = partial(_write_as_the_lab_does, part)
        return files


def _write_as_the_lab_does(part: Queries, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    def table(rows: Rows) -> pa.Table:
        features = {str(number): column for number, column in enumerate(rows.features.T.copy(), 1)}
        return pa.table({"relevance": rows.labels, "query_id": rows.queries, **features})

    writer = pyarrow.csv.CSVWriter if path.suffix == ".csv" else pyarrow.parquet.ParquetWriter
    with writer(path, table(next(part.blocks(np.arange(1)))).schema) as output:
        for rows in part.blocks(np.arange(len(part.labels))):
            output.write_table(table(rows))


def load_split(source: RankingSource, files: Files) -> Split:
    if source.embedded:
        code = file_digest(Path(digits.__file__))
        train, validation, test = (
            cached(digest(code, source.seed, part), partial(digits.rows, part, source.seed))
            for part in range(3)
        )
        return Split(train, validation, test, [])

    groups = {files[role.removesuffix(GROUPS)]: path for role, path in files.items() if role.endswith(GROUPS)}
    files = {role: path for role, path in files.items() if not role.endswith(GROUPS)}
    numbers = feature_range(files.values(), source.first_feature, source.features)

    def read(prefix: str) -> Queries:
        paths = [path for role, path in files.items() if role.startswith(prefix)]
        return read_queries(paths, source.features, numbers, groups)

    train, test = read("train"), read("dev" if "dev" in files else "test")
    notes = _fold_notes(source, files)
    if numbers and numbers[0] == 0:
        notes.append("The data's files count features from 0. Answers count from 1: their 1 is the files' 0.")
    if "validation" in files:
        validation = read("validation")
    else:
        train, validation = _divide(train, source.validation_share, source.seed)
        notes.append(f"Validation is on {source.validation_share:.0%} of the training queries.")
    if "dev" in files:
        notes.append(
            "QuantumCLEF's files hold no test part, so scores are on the dev part, and are not official."
        )
    if seen := set(test.ids) & {*train.ids, *validation.ids}:
        notes.append(
            f"The ids of {count(len(seen), 'test query', 'test queries')} also occur in the public input."
        )
    if len({part.features.shape[1] for part in (train, validation, test)}) > 1:
        raise SharedTaskError(
            f"The parts in {next(iter(files.values())).parent} differ in their number of features."
        )
    if max(train.sizes.max(), validation.sizes.max()) > MOST_ROWS_OF_A_QUERY:
        raise SharedTaskError(f"A query has more than LightGBM's limit of {MOST_ROWS_OF_A_QUERY:,} rows.")
    return Split(train, validation, test, notes)


def _fold_notes(source: RankingSource, files: Files) -> list[str]:
    in_folder = "train" in files and re.fullmatch(r"fold([1-5])", files["train"].parent.name.lower())
    fold = source.fold if "train1" in files else int(in_folder[1]) if in_folder else None
    unused = "fold" in source.model_fields_set and fold != source.fold
    return [f"Fold {fold}."] * bool(fold) + [
        f"The spec's fold = {source.fold} does not apply to these files."
    ] * unused


def _divide(part: Queries, share: float, seed: int) -> tuple[Queries, Queries]:
    held = held_out(part.ids, share, seed)
    return part.subset(set(part.ids) - held), part.subset(held)


def practice_split(folder: Path) -> Split:
    def read(name: str) -> Queries:
        paths = [folder / f"{name}-{array}.npy" for array in ARRAYS]
        features, labels, queries = (np.load(path, "r") for path in paths)
        key = digest([remembered_digest(path) for path in paths])
        return cached(key, lambda: [Rows(features, labels, queries.astype(str))])

    train, validation = _divide(read("train"), 0.25, 0)
    return Split(
        train, validation, read("dev"), ["Scores are on the dev part, with validation on 25% of train."]
    )
