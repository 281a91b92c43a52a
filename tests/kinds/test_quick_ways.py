"""Each quick way gives what the plain one gives."""

import json
import random

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from sharedtask.kinds.items import _json_lines
from sharedtask.kinds.tabular.ids import Ids
from sharedtask.reading import delimited
from sharedtask.reading.cells import Expected
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.tables import read_table
from sharedtask.reading.text import number, numbers
from sharedtask.stats import predictions


def test_a_column_of_numbers_is_read_as_each_cell_is():
    draw = random.Random(0)
    odd = ["", "nan", "inf", "1_0", "1e999", "٣", "1\n", " 1", "0x1", "1" * 401, "0." + "1" * 401]
    cells = odd + ["".join(draw.choices("0123456789+-.eE", k=draw.randint(1, 5))) for _ in range(5000)]
    for cell in cells:
        assert numbers(["1", cell]) == (None if number(cell) is None else [1, number(cell)])


def test_regular_text_is_read_as_the_csv_module_reads_it(monkeypatch):
    def read(text):
        problems = Problems()
        try:
            table = read_table(text.encode(), Expected(lambda cells: cells[0] == "id"), problems)
        except UnreadableError as error:
            return str(error)
        return table.names, list(table.lines), table.columns, problems.listed()

    draw, texts = random.Random(0), []
    for _ in range(1000):
        mark, width = draw.choice(",;\t|"), draw.randint(1, 3)
        words = draw.choice(
            [["a", "17"], ["a", " b", "é\u00a0", "c\x1f", "1 2"], ["a", "b", "c", "", f"x{mark}y"]]
        )
        rows = [["id", "label", "more"][:width]] * draw.randint(0, 1)
        rows += [draw.choices(words, k=width) for _ in range(draw.randint(0, 4))]
        texts.append("\n".join(map(mark.join, rows)) + draw.choice(["", "\n", "\n\n"]))
    quick = list(map(read, texts))
    monkeypatch.setattr(delimited, "_regular", lambda *arguments: None)
    assert quick == list(map(read, texts))


def test_the_public_input_is_what_json_writes():
    columns = {
        "id": ["1", 'é"\\\n%s', "\U0001f600"],
        "100% {x}": ["", "\0", "a"],
        "label": [1.5, ("a", "b"), "c"],
    }
    rows = zip(*columns.values(), strict=True)
    assert _json_lines(columns) == "".join(
        json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows
    )


def test_ids_in_any_order_are_matched_only_if_each_is_there_once():
    names = [f"d{place}" for place in range(500)]
    ids, column = Ids.of({"ids": names, "items": len(names)}), random.Random(0).sample(names, len(names))
    assert ids.order_of(column) == list(map(column.index, names))
    for wrong in (column[1:], [*column, "d0"], [column[1], *column[1:]], ["D0", *column[1:]]):
        assert ids.order_of(wrong) is None


@pytest.mark.parametrize("levels", [2, 7, 10**6])
def test_measures_of_ranks_on_any_rows_are_those_of_scipy_and_scikit_learn(levels):
    draw = np.random.default_rng(levels)
    truth, given = draw.integers(levels, size=(2, 300)).astype(float)
    is_member = truth >= levels / 2
    spearman = predictions.spearman(truth, given)
    auc = predictions.auc(is_member[:, None], given[:, None])
    for share in (1, 0.99, 0.5, 0.1):
        kept = draw.random(300) < share
        assert spearman(kept) == pytest.approx(stats.spearmanr(truth[kept], given[kept])[0], abs=1e-14)
        assert auc(kept) == pytest.approx(metrics.roc_auc_score(is_member[kept], given[kept]), abs=1e-14)
    assert spearman(given == given[0]) is None
    assert auc(is_member) is None
