"""Generated LETOR text with ISTELLA's features and a tenth of its rows."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from benchmarks.timing import Process, Row, growth, in_turn, remove, script

ROWS, WIDTH, ROWS_OF_A_QUERY, DISTINCT_ROWS = 340_000, 220, 100, 20_000
PARTS = {"train": 0.6, "vali": 0.2, "test": 0.2}


def _generate(rows: int) -> None:
    """Half of the values are 0, and some are ISTELLA's mark for a missing one."""
    random = np.random.default_rng(0)
    values = random.gamma(1, 20, (DISTINCT_ROWS, WIDTH)).round(3) * (
        random.random((DISTINCT_ROWS, WIDTH)) < 0.5
    )
    labels = np.minimum(values[:, :5].sum(axis=1) // 60, 4).astype(int).tolist()
    values[::10, 193] = np.finfo(float).max
    tails = [" ".join(f"{n}:{value or 0}" for n, value in enumerate(row, 1)) for row in values.tolist()]
    remove("data", "cache")
    Path("data").mkdir()
    for part, share in PARTS.items():
        with Path(f"data/{part}.txt").open("w") as file:
            picked = enumerate(random.integers(DISTINCT_ROWS, size=int(rows * share)).tolist())
            file.writelines(
                f"{labels[n]} qid:{part}{row // ROWS_OF_A_QUERY} {tails[n]}\n" for row, n in picked
            )
    head = 'id = "t"\nkind = "ranking-features"\nmeasures = ["nDCG@10"]\n'
    Path("t.toml").write_text(f'{head}[datasets.d]\nfolder = "data"\nfeatures = {WIDTH}\n')


def _load() -> Process:
    return script("load")


def rows() -> Iterator[Row]:
    _generate(ROWS // 10)
    tenth = _load()
    _generate(ROWS)
    first, peer = _load(), script("bare_pandas", WIDTH, *Path("data").iterdir())
    yield Row(f"{ROWS:,} × {WIDTH} LETOR rows: the first load", first.seconds, "pandas", peer.seconds)
    (later,) = in_turn(3, lambda: _load().seconds)
    yield Row("A later load", later, "pandas", peer.seconds)
    yield from growth("rows", tenth, first)
