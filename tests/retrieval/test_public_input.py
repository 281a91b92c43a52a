"""Runs are taken before any qrels, and checked against the public input alone."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval_track import DOCUMENTS, run_file, run_text, track
from sharedtask import SharedTaskError
from sharedtask.cache import cache_folder
from sharedtask.kinds.trec_run.texts import read_texts
from support import by_run, cli, messages, program, snapshot, spec, write

QRELS = "1 0 a 1\n"


def test_files_and_programs_wait_unscored_and_are_scored_once_the_spec_names_qrels(campaign, caplog):
    task = track()
    assert "unscored" in cli("add", task, run_file("Red_1", "b a", "a", "a")).stdout
    code = "case.answer(f'{topic} Q0 a 1 1 x' for topic in case.parameters['topics'])"
    folder = program("blue", code)
    assert campaign.run(task, folder, team="Blue", no_sandbox=True)["outcome"][0] == "unscored"
    cli("try", task, folder)
    assert "No run is scored yet" in cli("table", task).stdout
    assert "No run is scored yet" in campaign.report("site").read_text()
    campaign.freeze("deadline")
    assert "frozen without scores" in caplog.text
    stored = {path: content for path, content in snapshot("runs").items() if path.name == "run.json"}

    track(qrels=QRELS)
    assert {name: row["AP"] for name, row in by_run(campaign.table(task)).items()} == {
        "Blue_blue": 1,
        "t_Red_1": 0.5,
    }
    assert stored.items() <= snapshot("runs").items()
    assert set(campaign.verify(task)["result"]) == {"same"}
    assert set(campaign.table(task, at="deadline")["outcome"]) == {"unscored"}


def test_a_dataset_needs_qrels_or_topics_whose_ids_can_be_read(campaign):
    with pytest.raises(SharedTaskError, match="Before there are any qrels, give topics"):
        campaign.add(track(topics=None, documents=DOCUMENTS), run_file("Red_1", "a"))
    with pytest.raises(SharedTaskError, match=r"topics.tsv:1: .* `topic_ids`"):
        campaign.add(track(topics="What is a topic?"), run_file("Red_1", "a"))


def test_nothing_that_participants_get_depends_on_which_topics_are_judged(campaign):
    seen = []
    for number, qrels in enumerate((None, "2 0 a 1\n", "3 0 a 1\n1 0 b 1\n")):
        task = track(qrels=qrels, documents=DOCUMENTS)
        campaign.export(task, f"public{number}")
        exported = {
            path.relative_to(f"public{number}"): got for path, got in snapshot(f"public{number}").items()
        }
        runs = [run_file("Red_1", "a"), write("t_Red_2.txt", "9 Q0 a 1 1 x")]
        seen.append((exported, messages(campaign.validate(task, runs))))
        for spec_path in (task, f"public{number}"):
            assert campaign.validate(spec_path, run_file("Red_3", "a", "a", "a"), strict=True)["valid"].all()
    assert seen[0] == seen[1] == seen[2]
    assert "lacks 2 topics" in seen[0][1] and "no topic is one that the task asks for" in seen[0][1]


def test_a_run_may_have_or_lack_the_training_topics(campaign):
    task = track(qrels=QRELS, training_qrels="3 0 a 1\n")
    runs = [run_file("Red_1", "a", "a"), run_file("Red_2", "a", "a", "a")]
    assert campaign.validate(task, runs, strict=True)["valid"].all()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("topics.tsv", "\ufeffqid\tquery\r\n1\tfirst one\r\n\r\n2\tsecond\r\n"),
        ("topics.tsv.gz", gzip.compress(b"1\tfirst one\n2\tsecond")),
        ("topics.tsv", "Topics\nof our track\n1\tfirst one\n2\tsecond"),
        ("topics.csv", 'Topic ID;Text\n1;"first\none"\n;\n2;second\n'),
        ("topics.tsv", '"1"\t"first one"\n"2"\t"second"\n'),
        ("topics.csv", "query,qid\nfirst one,1\nsecond,2\n"),
        ("topics.csv", 'sep=;\n"Our topics, 2026;\n\ntopic;text\n1;first one\n2;second\n'),
        ("topics.jsonl", '{"_id": 1, "text": "first one"}\n{"_id": "2", "text": "second"}\n'),
        ("topics.txt", "<top>\n<num> Number: 1\n<title> first one\n</top>\n<top><num>2</num>second</top>"),
        ("topics.xml", '<topics>\n<topic number="1"><query>first one</query></topic>\n'
         '<topic type="x" number="2">second</topic></topics>'),
    ],
)  # fmt: skip
def test_the_usual_formats_give_their_ids_and_texts(campaign, name, content):
    task = track(topics=(name, content))
    assert campaign.add(task, run_file("Red_1", "a", "a"), strict=True)["valid"].all()
    assert list(campaign.pool(task, depth=1)["topic_text"]) == ["first one", "second"]


@given(
    st.text('ab1 \t\n,;"{}:<>/', max_size=30) | st.sampled_from(["<DOC>", '{"id": []}', 'id,a\n"', "{}\n1"])
)
def test_any_text_gives_ids_of_one_word_or_a_clear_error(text):
    try:
        assert all(len(id_.split()) == 1 for id_, _ in read_texts(write("any.txt", text)))
    except SharedTaskError as error:
        assert "any.txt" in str(error)


@pytest.mark.parametrize(
    "topics", [b"\x00\xff binary", "[1, 2]", "001\tpadded\n2\tplain\n", "q1\tother ids\n"]
)
def test_topics_that_cannot_be_read_leave_a_spec_as_it_was_and_the_organiser_is_told(
    campaign, caplog, topics
):
    task = track(topics=topics, qrels=QRELS)
    added = campaign.add(task, run_file("Red_1", "a", "a"))
    assert "1 topic without judgments" in messages(added) and "topic_ids" not in messages(added)
    caplog.clear()
    campaign.export(task, "public")
    assert "participants can see which" in caplog.text and "`topic_ids`" in caplog.text
    assert json.loads(Path("public/all/case.json").read_text())["parameters"] == {"topics": ["1"]}

    track(topics=topics, qrels=QRELS, topic_ids="1\n2\n")
    assert campaign.validate(task, run_file("Red_1", "a", "a"), strict=True)["valid"].all()
    assert campaign.table(task)["AP"][0] == 1


def test_a_judged_topic_that_the_list_lacks_still_counts(campaign, caplog):
    task = track(topics="1\tonly\n", qrels="1 0 a 1\n2 0 b 1\n")
    campaign.add(task, run_file("Red_1", "a", "a b"))
    assert campaign.table(task)["AP"][0] == 0.75 and "lacks 1 judged topic" in caplog.text


@pytest.mark.parametrize(
    "files",
    [
        {"documents": DOCUMENTS},
        {"documents": ("c.sgml", "<DOC>\n<DOCNO> a </DOCNO>\n</DOC>\n<DOC><DOCNO>b</DOCNO></DOC>")},
        {"documents": b"\x00", "document_ids": "a\r\nb\r\n"},
    ],
)
def test_invented_documents_are_a_warning_for_the_organiser_and_in_an_export(campaign, files):
    task, run = track(qrels=QRELS, **files), run_file("Red_1", "a", "b made-up", "made-up A")
    campaign.export(task, "public")
    for checked in (campaign.validate("public", run), campaign.add(task, run)):
        assert checked["valid"].all()
        assert "3: the run has 2 documents that the collection lacks, on 3 lines" in messages(checked)


def test_naming_a_list_of_documents_later_makes_no_run_stale(campaign, caplog):
    task, run = track(qrels=QRELS, documents="not a known format"), run_file("Red_1", "a x", "a", "a")
    assert not messages(campaign.add(task, run)) and "`document_ids`" in caplog.text
    for number, ids in enumerate(("a\n", "a\nx\n")):
        track(qrels=QRELS, documents="not a known format", document_ids=ids)
        assert ("lacks" in messages(campaign.validate(task, run))) == ("x" not in ids)
        assert campaign.table(task)["AP"][0] == 1
        campaign.export(task, f"public{number}")
        assert Path(f"public{number}/all/document-ids.tsv").read_text() == ids


def test_an_ir_datasets_collection_gives_its_ids_and_texts_once_it_is_fetched(campaign):
    import ir_datasets

    files = {"qrels_trec": QRELS, "queries_tsv": "1\twords\n2\tmore\n", "docs_tsv": DOCUMENTS}
    local = ir_datasets.create_dataset(**{key: str(write(key, text)) for key, text in files.items()})
    ir_datasets.registry.register("with-documents", local)
    task = spec("trec-run", ["AP"], 'ir_datasets = "with-documents"')
    campaign.fetch(task)
    (said,) = messages(campaign.add(task, run_file("Red_1", "a", "b x"))).splitlines()
    assert "such as 'x'" in said
    assert list(campaign.pool(task, depth=1)["text"]) == ["text of a", "text of b"]


GOOD = run_text("a", "a", "a")
FAULTS = {
    "no-known-topic": "9 Q0 a 1 1 tag\n",
    "missing-topics": run_text("a"),
    "unknown-topics": run_text("a", "a", "a", "a"),
    "unknown-documents": run_text("a", "a", "x"),
    "too-many-documents": run_text("a b c", "a", "a"),
    "ties": GOOD + "3 Q0 b 2 -1 tag\n",
    "rank-order": GOOD + "3 Q0 b 2 5 tag\n",
    "fractional-ranks": GOOD + "3 Q0 b 2.5 -2.5 tag\n",
    "several-tags": GOOD + "3 Q0 b 2 -2 other\n",
    "heading": "My run\n" + GOOD,
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_named_check_can_be_an_error_a_warning_or_silent(campaign, name):
    run = write("t_Red_1.txt", FAULTS[name])
    for level in ("error", "warning", "silent"):
        task = track(f'[protocol]\nmax_documents = 2\nchecks.{name} = "{level}"', documents=DOCUMENTS)
        (problems,) = campaign.validate(task, run)["problems"]
        found = [(problem["severity"], problem["message"].rpartition(" ")[2]) for problem in problems]
        assert found == ([] if level == "silent" else [(level, f"[{name}]")])


def test_a_misspelled_check_is_refused_with_its_line(campaign):
    with pytest.raises(SharedTaskError, match=r"t.toml:6: .*'missing_topics'"):
        campaign.table(track('[protocol.checks]\nmissing-topic = "error"'))


def test_a_program_is_held_to_the_checks_too(campaign):
    task = track('[protocol.checks]\nunknown-documents = "error"', documents=DOCUMENTS)
    made = campaign.run(task, program("blue", "case.answer(['1 Q0 x 1 1 x'])"), no_sandbox=True)
    assert made["outcome"][0] == "invalid"


def test_a_later_limit_cuts_stored_runs_and_a_stricter_check_refuses_none(campaign):
    task = track(qrels="1 0 a 1\n1 0 c 1\n")
    campaign.add(task, run_file("Red_1", "a b c"))
    track('[protocol]\nmax_documents = 2\nchecks.missing-topics = "error"', qrels="1 0 a 1\n1 0 c 1\n")
    assert campaign.table(task)["AP"][0] == 0.5
    assert set(campaign.pool(task, depth=5)["document"]) == {"a", "b"}
    refused = campaign.add(task, run_file("Red_2", "a b c", "a", "a"))
    assert "3: the run has more than the limit of 2 documents" in messages(refused, "error")


PEAK = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "sharedtask", *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the peak is in kB on Linux only")
def test_ten_million_ids_take_under_a_gigabyte_and_are_read_once():
    task = track(topics="".join(f"{topic}\twords\n" for topic in range(1, 101)), document_ids="")
    with Path("tasks/document_ids.tsv").open("w") as file:
        file.writelines(f"clueweb09-en{number:013}\n" for number in range(10**7))
    rankings = [" ".join(f"clueweb09-en{n * 9973 + topic:013}" for n in range(1000)) for topic in range(100)]
    run = run_file("Red_1", *rankings[:-1], "invented")
    indexes = []
    for _ in range(2):
        said = subprocess.check_output([sys.executable, "-c", PEAK, "validate", task, run], text=True)
        assert "1 document that the collection lacks" in said and int(said.split()[-1]) < 1_000_000
        indexes.append({path: path.stat().st_mtime_ns for path in cache_folder().glob("document-ids/*/*")})
    assert indexes[0] and indexes[0] == indexes[1]
