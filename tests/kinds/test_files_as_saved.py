"""Golds and runs as pandas, R and Hugging Face save them: the right score, or a refusal with its cause."""

import json
import random
from itertools import chain

import pandas as pd
import pytest
from seqeval.metrics import f1_score
from sklearn.metrics import roc_auc_score

from sharedtask import SharedTaskError
from support import messages, write
from tables_of_items import csv_text, json_lines, refusal, scored, task

IDS = [f"d{number}" for number in (7, 3, 11, 5, 1, 9, 12, 2, 8, 4, 10, 6)]
TEXTS = [f"Some text on {word}." for word in "abcdefghijkl"]
LABELS = ["pos", "neg", "neg", "pos"] * 3
GIVEN = ["pos", "neg", "pos", "pos"] * 3
NUMBERS = [0.5 + number for number in range(12)]


def tabs(*columns):
    return "".join("\t".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def test_pandas_json_and_the_row_names_of_r_are_read(campaign):
    frame = pd.DataFrame({"id": IDS, "label": GIVEN})[::-1]
    gold = pd.DataFrame({"id": IDS, "text": TEXTS, "label": LABELS}).to_json(orient="split")
    rows = scored(
        campaign,
        task("classification", ["accuracy"], "", gold=gold),
        split=frame.to_json(orient="split"),
        indexed=frame.set_index("id").to_json(orient="split"),
        table=frame.to_json(orient="table"),
        r='"id"\t"label"\n' + tabs([f'"{row}"' for row in range(1, 13)], IDS, GIVEN),
    )
    assert [row["accuracy"] for row in rows.values()] == [0.75] * 4


def test_the_header_of_a_pandas_series_is_no_item(campaign):
    run = pd.Series(NUMBERS).add(2).to_csv(index=False)
    assert scored(campaign, task("regression", ["MAE"], "", gold=tabs(NUMBERS)), run=run)["run"]["MAE"] == 2


def test_a_header_of_two_unknown_names_is_not_above_decimal_commas(campaign):
    gold = csv_text(rooms=[1, 2, 3] * 4, price=range(100, 112))
    spec = task("regression", ["MAE"], "label_column = 2\ninput_columns = [1]", gold=gold)
    assert scored(campaign, spec, run=tabs(range(101, 113)))["run"]["MAE"] == 1


@pytest.mark.parametrize(
    ("kind", "measure", "truth", "run"),
    [
        ("classification", "accuracy", LABELS, {"label": LABELS, "preds": GIVEN}),
        ("classification", "accuracy", LABELS, {"label": LABELS, "bert": GIVEN}),
        ("regression", "MAE", NUMBERS, {"label": NUMBERS, "y_hat": NUMBERS[::-1]}),
        ("generation", "chrF", TEXTS, {"summary": TEXTS, "generated_summary": TEXTS[::-1]}),
        ("question-answering", "EM", LABELS, {"text": GIVEN, "probability": NUMBERS}),
    ],
)
def test_a_copy_of_the_truth_or_a_confidence_is_not_scored(campaign, kind, measure, truth, run):
    spec = task(kind, [measure], "", gold=csv_text(id=IDS, label=truth))
    assert "could each hold the answer" in refusal(campaign, spec, csv_text(id=IDS, **run))


@pytest.mark.parametrize(
    ("kind", "gold", "advice"),
    [
        ("classification", tabs(IDS, LABELS, TEXTS), "label_column = 2"),
        ("classification", tabs(IDS, LABELS, [1, 0, 0, 1] * 3), "set text_column = 2"),
        ("classification", csv_text(id=IDS, label=[0, 1, "NA"] * 4), "'NA' seems to stand for a missing"),
        ("classification", csv_text(id=IDS, label=[-1] * 12), "'-1' seems to stand for a missing"),
        ("classification", csv_text(id=IDS, label=["a", "b", "a,b"] * 4), "multi_label = true"),
        ("classification", csv_text(id=IDS, label=[[0], [1], [0, 1]] * 4), "multi_label = true"),
        ("regression", tabs(IDS, NUMBERS, NUMBERS[::-1]), "set text_column = 2"),
        ("regression", csv_text(id=[*IDS, "Total"], label=[*NUMBERS, 72]), ":14: the row 'Total'"),
        ("regression", pd.Series(NUMBERS).to_csv(index=False), "header that pandas writes"),
        ("generation", csv_text(id=IDS, reference=TEXTS, output=TEXTS[::-1]), "could each hold the truth"),
        ("generation", csv_text(id=IDS, reference=TEXTS, reference_2=LABELS), "could each hold the truth"),
        ("generation", csv_text(id=IDS, file=[f"{name}.wav" for name in IDS], text=TEXTS), "label_column"),
        ("generation", csv_text(id=IDS, text=TEXTS, plain_text=list(map(str.lower, TEXTS))), "text_column"),
        ("generation", json_lines(translation=[{"de": "x", "en": text} for text in TEXTS]), "marks of JSON"),
        ("generation", tabs([f"{name} {text}" for name, text in zip(IDS, TEXTS, strict=True)]), "an id"),
    ],
    ids=lambda value: value[:14],
)
def test_a_gold_that_would_be_misread_or_given_away_is_refused(campaign, kind, gold, advice):
    measure = {"classification": "accuracy", "regression": "MAE", "generation": "chrF"}[kind]
    with pytest.raises(SharedTaskError, match=advice):
        campaign.export(task(kind, [measure], "", gold=gold), "public")


def test_an_empty_text_column_gives_out_no_text(campaign, tmp_path):
    gold = tabs(IDS, LABELS, [1, 0, 0, 1] * 3)
    campaign.export(
        task("classification", ["accuracy"], 'text_column = ""\norder = "keep"', gold=gold), tmp_path / "out"
    )
    assert "pos" not in (tmp_path / "out/all/test.jsonl").read_text()


@pytest.mark.parametrize("keys", ["", 'text_column = "tweet"'])
def test_an_export_says_when_participants_get_no_text(campaign, caplog, keys):
    gold = csv_text(id=IDS[:4], tweet=TEXTS[:4], label=LABELS[:4])
    campaign.export(task("classification", ["accuracy"], keys, gold=gold), "public")
    assert ("get no text" in caplog.text) == (not keys)


@pytest.mark.parametrize("size", [40, 1500])
def test_probabilities_beside_labels_count_wherever_in_the_file_they_are(campaign, size):
    draw = random.Random(0)
    ids, truth = [f"d{number}" for number in range(size)], draw.choices([0, 1], k=size)
    chances = draw.choices([0, 1], k=size - 20) + [draw.random() for _ in range(20)]
    labels, others = [int(chance >= 0.5) for chance in chances], [1 - chance for chance in chances]
    spec = task("classification", ["AUC"], "", gold=csv_text(id=ids, label=truth))
    rows = scored(
        campaign,
        spec,
        late=csv_text(id=ids, label=labels, score=chances),
        lists=json_lines(id=ids, label=labels, probs=list(zip(others, chances, strict=True))),
        h2o=csv_text(id=ids, predict=labels, p0=others, p1=chances),
    )
    assert [row["AUC"] for row in rows.values()] == pytest.approx([roc_auc_score(truth, chances)] * 3)
    gap = csv_text(id=ids, label=labels, score=["nan", *chances[1:]])
    assert "'nan'" in refusal(campaign, spec, gap)
    commas = tabs(ids, [str(chance).replace(".", ",") for chance in chances])
    assert "decimal point" in refusal(campaign, spec, commas)
    own = tabs(ids, labels, map(max, chances, others))
    assert "each row's own label" in refusal(campaign, spec, own)
    assert "could each hold" in refusal(campaign, spec, csv_text(id=ids, p1=others, p2=chances))


def test_texts_that_json_wrote_are_scored_without_its_marks_or_refused(campaign):
    texts = [f'"{text}"\nCafé.' for text in TEXTS]
    spec = task("generation", ["CER"], "", gold=csv_text(id=IDS, reference=texts))
    assert scored(campaign, spec, run=tabs(map(json.dumps, texts)))["run"]["CER"] == 0
    wrapped = json_lines(id=IDS, output=[[{"generated_text": text}] for text in texts])
    assert "marks of JSON" in refusal(campaign, spec, wrapped)
    write("references.txt", tabs(TEXTS))
    spec = task("generation", ["CER"], 'references = ["references.txt"]')
    assert "this is JSON" in refusal(campaign, spec, tabs(map(json.dumps, texts)))


def test_an_accepted_full_stop_does_not_make_no_answer_right_in_squad_2(campaign):
    gold = json_lines(id=IDS[:2], question=TEXTS[:2], answers=[["Paris", "."], []])
    run = json.dumps(dict.fromkeys(IDS[:2], ""))
    assert scored(campaign, task("question-answering", ["EM"], "", gold=gold), run=run)["run"]["EM"] == 50


def test_a_row_of_sums_is_no_item_of_declared_scores(campaign):
    run = csv_text(id=[*IDS, "Sum"], comet=[*NUMBERS, sum(NUMBERS)])
    assert scored(campaign, task("scores", ["comet"], ""), run=run)["run"]["comet"] == 6


TOKENS = [["We", "met", "Ada"], ["King", "left"]]
TAGS, TAGGED = [["O", "O", "B-PER"], ["I-PER", "O"]], [["O", "O", "B-PER"], ["O", "O"]]


def conllu(tags):
    def line(number, token, last):
        return "\t".join([str(number), token, *"_" * 7, last]) + "\n"

    sentences = (map(line, range(1, 4), tokens, own) for tokens, own in zip(TOKENS, tags, strict=True))
    return "\n".join("# sent_id = 1\n" + line("1-2", "Both", "_") + "".join(each) for each in sentences)


def with_sentence_column(tags):
    names = ["Sentence: 1", "", "", "Sentence: 2", ""]
    return csv_text(**{"Sentence #": names, "Word": chain(*TOKENS), "Tag": chain(*tags)})


def as_lists(tags):
    return json_lines(id=[0, 1], ner_tags=tags, pos_tags=[[1, 2, 3], [4, 5]], tokens=TOKENS)


@pytest.mark.parametrize("form", [conllu, with_sentence_column, as_lists])
def test_tagged_sentences_keep_their_ends_in_each_form(campaign, form):
    spec = task("tagging", ["span-F1"], "", gold=form(TAGS))
    rows = scored(campaign, spec, own=form(TAGGED), plain="\n".join(map(tabs, TOKENS, TAGGED)))
    assert [row["span-F1"] for row in rows.values()] == pytest.approx([f1_score(TAGS, TAGGED)] * 2)
    short = campaign.validate(spec, write("short.txt", as_lists([TAGGED[0], ["O"]])))
    assert "a tag for each token" in messages(short, "error")
