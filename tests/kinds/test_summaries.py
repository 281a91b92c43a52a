"""ROUGE, error rates and tables of texts in `generation`, against rouge-score, jiwer and sacrebleu."""

import json
from pathlib import Path
from statistics import fmean

import jiwer
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from sharedtask import SharedTaskError
from sharedtask.kinds.generation.rouge import Rouge
from support import write
from tables_of_items import csv_text, json_lines, scored, task

ROUGES = {"ROUGE-1": "rouge1", "ROUGE-2": "rouge2", "ROUGE-L": "rougeL", "ROUGE-Lsum": "rougeLsum"}
PEER = RougeScorer(list(ROUGES.values()))
IDS = ["a1", "b2", "c3"]
REFERENCES = ["The cat sat, and slept.\nIt was warm.", 'He said "no".\n\nThen he left.', "Rain fell all day"]
OUTPUTS = ["It was warm.\nThe cat slept.", "Then he said no, and left.", ""]
GOLD = csv_text(id=IDS, text=["one", "two", "three"], summary=REFERENCES)
TEXTS = st.lists(st.sampled_from(["a", "b", "c", "D", "café", "x-1", "\n", "."]), max_size=25).map(" ".join)


@given(TEXTS, TEXTS)
def test_rouge_equals_rouge_score_on_english(reference, output):
    expected = PEER.score(reference, output)
    for ours, theirs in ROUGES.items():
        assert Rouge(english=True).score(ours, reference, output) == pytest.approx(
            100 * expected[theirs].fmeasure
        )


def test_texts_that_span_lines_are_scored_as_by_each_library(campaign):
    spec = task("generation", [*ROUGES, "WER", "CER", "chrF++", "BLEU"], "", gold=GOLD)
    rows = scored(
        campaign,
        spec,
        one=csv_text(id=IDS, summary=OUTPUTS),
        two=json_lines(id=IDS[::-1], prediction=OUTPUTS[::-1]),
    )
    by_item = list(map(PEER.score, REFERENCES, OUTPUTS))
    expected = {
        ours: 100 * fmean(each[theirs].fmeasure for each in by_item) for ours, theirs in ROUGES.items()
    }
    expected["WER"] = 100 * jiwer.wer(
        *([" ".join(text.split()) for text in texts] for texts in (REFERENCES, OUTPUTS))
    )
    expected["CER"] = 100 * jiwer.cer(REFERENCES, OUTPUTS)
    expected["chrF++"] = sacrebleu.corpus_chrf(OUTPUTS, [REFERENCES], word_order=2).score
    expected["BLEU"] = sacrebleu.corpus_bleu(OUTPUTS, [REFERENCES]).score
    for row in rows.values():
        assert {name: row[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("reference", "output", "expected"),
    [
        ("Кошка спит дома", "кошка ест", 40),
        ("बिल्ली घर में", "बिल्ली बाहर", 40),
        ("猫在家。", "猫吃", 40),
        ("Größe der Bären", "Grüße der", 40),
    ],
)
def test_rouge_counts_the_words_of_other_scripts(campaign, reference, output, expected):
    write("reference.txt", f"{reference}\n")
    spec = task("generation", ["ROUGE-1"], 'references = ["reference.txt"]')
    assert scored(campaign, spec, run=f"{output}\n")["run"]["ROUGE-1"] == pytest.approx(expected)


def test_the_best_of_several_references_counts_and_an_error_rate_takes_one(campaign):
    gold = csv_text(id=IDS, first=REFERENCES, second=[*OUTPUTS[:2], ""])
    keys = 'label_column = ["first", "second"]'
    row = scored(
        campaign, task("generation", ["ROUGE-L"], keys, gold=gold), run=csv_text(id=IDS, output=OUTPUTS)
    )
    assert row["run"]["ROUGE-L"] == pytest.approx(200 / 3)
    with pytest.raises(SharedTaskError, match="one reference"):
        campaign.table(task("generation", ["WER"], keys, gold=gold))


def test_an_export_of_a_table_has_no_reference_and_checks_a_run(campaign):
    campaign.export(task("generation", ["ROUGE-1"], "", gold=GOLD), "public")
    assert json.loads(Path("public/all/test.jsonl").read_text().splitlines()[0]) == {
        "id": "a1",
        "text": "one",
    }
    assert campaign.validate("public", write("run.csv", csv_text(id=IDS, output=OUTPUTS)))["valid"].all()
    assert not campaign.validate("public", write("cut.csv", csv_text(id=IDS[1:], output="ab")))["valid"].any()


def test_the_bundled_baselines_answer_a_gold_that_is_a_table(campaign):
    write("train.csv", csv_text(id=["a", "b"], source=["Hund", "Katze"], target=["dog", "cat"]))
    gold = csv_text(id=["c", "d"], source=["Hund\nKatze", "Rex"], target=["dog\ncat", "Rex"])
    baselines = 'baselines = ["generation/copy", "generation/dictionary"]'
    rows = campaign.baseline(task("generation", ["ROUGE-1"], f'train = "train.csv"\n{baselines}', gold=gold))
    assert sorted(rows["ROUGE-1"]) == [50, 100]
