"""The kind `question-answering`, against values worked out on paper."""

import json
from pathlib import Path

import pytest

from sharedtask.kinds.tabular.texts import listed_texts
from support import by_run, messages, write
from tables_of_items import csv_text, json_lines, refusal, scored, task

ACCEPTED = {"q1": ["The Eiffel Tower", "Eiffel"], "q2": ["1,000 red roses"], "q3": ["Paris"], "q4": []}
# EM is 1, 0, 0 and 1. F1 is 1, 2 * 2 / (3 + 2), 0 and 1.
GIVEN = {"q1": "eiffel tower!", "q2": "the 1000 roses", "q3": "Rome, Italy", "q4": ""}


def squad_task():
    qas = [
        {
            "id": name,
            "question": f"What is {name}?",
            "answers": [{"text": text, "answer_start": 0} for text in texts],
        }
        for name, texts in ACCEPTED.items()
    ]
    gold = {
        "version": "v2.0",
        "data": [{"title": "T", "paragraphs": [{"context": "Some text.", "qas": qas}]}],
    }
    return task("question-answering", ["EM", "F1"], "", gold=json.dumps(gold, indent=1))


def test_squads_own_files_are_scored_as_its_scorer_does(campaign):
    rows = scored(
        campaign,
        squad_task(),
        mapping=json.dumps(GIVEN),
        table=csv_text(id=GIVEN, answer=GIVEN.values()),
        records=json_lines(id=GIVEN, prediction_text=GIVEN.values(), no_answer_probability=[0.5] * 4),
    )
    assert [(row["EM"], row["F1"]) for row in rows.values()] == [(50, pytest.approx(70))] * 3


def test_participants_get_the_question_and_its_context_and_no_answer(campaign):
    campaign.export(squad_task(), "public")
    first = json.loads(Path("public/all/test.jsonl").read_text().splitlines()[0])
    assert first == {"id": "q1", "text": "What is q1?", "context": "Some text."}
    assert not any("Eiffel" in path.read_text() for path in Path("public").rglob("*.*"))


def test_a_missing_answer_scores_0_and_an_unknown_id_is_left_out(campaign):
    spec = squad_task()
    files = campaign.add(spec, write("run.json", json.dumps({"q1": "Eiffel", "q3": "Paris", "q9": "x"})))
    warnings = messages(files, "warning")
    assert "'q9'" in warnings and "2 items: q2, q4" in warnings
    # q4 has no answer, but only an empty one says so.
    assert by_run(campaign.table(spec))["run"]["EM"] == 50


def test_the_question_is_the_id_where_there_is_no_other(campaign):
    questions = [f"who is number {number}" for number in range(40)]
    gold = json_lines(question=questions, answer=[[f"n{number}", "nobody"] for number in range(40)])
    spec = task("question-answering", ["EM"], "", gold=gold)
    backwards = json_lines(
        question=questions[::-1][:30], prediction=[f"n{number}" for number in range(39, 9, -1)]
    )
    assert scored(campaign, spec, run=backwards)["run"]["EM"] == 75
    assert "only 2 of the 40" in refusal(campaign, spec, json_lines(question=questions[:2], prediction="ab"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps({**GIVEN, "q3": ["Rome", "Paris"]}), "several answers"),
        ("q1,Eiffel\nq2,roses\nq3,Paris\nq4,none\n", "start with its id"),
        ("id,answer\nq1,a\nq1,b\nq2,c\nq3,d\n", "Keep one"),
    ],
)
def test_what_could_be_misread_is_refused(campaign, content, cause):
    assert cause in refusal(campaign, squad_task(), content)


@pytest.mark.parametrize(
    "cell",
    [
        '["a b", "it\'s"]',
        "['a b', \"it's\"]",
        "['a b' \"it's\"]",
        '{"text": ["a b", "it\'s"], "answer_start": [1, 2]}',
        "{'text': array(['a b', \"it's\"], dtype=object), 'answer_start': array([1, 2], dtype=int32)}",
    ],
)
def test_a_list_of_answers_is_read_as_each_tool_writes_it(cell):
    assert listed_texts(cell) == ("a b", "it's")
