"""One run and its qrels, in every form and container that people hold them in."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import tempfile
import tracemalloc
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import xopen
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from sharedtask import Campaign, SharedTaskError
from support import cli, messages, spec, track, trec_spec, write

QRELS, RUN = "1 0 a 1\n1 0 b 0\n2 0 c 1\n", "1 Q0 b 1 2.0 t\n1 Q0 a 2 1.0 t\n2 Q0 c 1 2.0 t\n"
MEASURES = ["AP", "nDCG@3", "RR"]


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner/r.txt", content)
    return packed.getvalue()


def tarred(content):
    packed, member = io.BytesIO(), tarfile.TarInfo("inner/r.txt")
    member.size = len(content)
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zstd(content):
    with xopen.xopen("packed.zst", "wb", threads=0) as stream:
        stream.write(content)
    return Path("packed.zst").read_bytes()


CONTAINERS = {
    ".txt": bytes,
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": zstd,
    ".zip": zipped,
    ".tar": tarred,
    ".tar.xz": lambda content: lzma.compress(tarred(content)),
    ".tar.zst": lambda content: zstd(tarred(content)),
    ".tgz": lambda content: gzip.compress(tarred(content)),
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16"]


def lines(pattern, nested, header=""):
    rows = [
        pattern.format(topic=topic, document=document, value=value, rank=rank)
        for topic, values in nested.items()
        for rank, (document, value) in enumerate(values.items(), 1)
    ]
    return header + "\r\n".join(rows)


RUN_FORMS = {
    "trec": lambda run: lines("{topic} Q0 {document} {rank} {value} tag", run),
    "words after the tag": lambda run: lines("{topic} Q0 {document} {rank} {value} my best run", run),
    "ms marco": lambda run: lines("{topic}\t{document}\t{rank}", run),
    "spreadsheet": lambda run: lines('"{topic}";"Q0";"{document}";{rank};{value};"tag"', run),
    "json": json.dumps,
    "indented json": lambda run: json.dumps(run, indent=2),
}
QRELS_FORMS = {
    "trec": lambda qrels: lines("{topic} 0 {document} {value}", qrels),
    "beir": lambda qrels: lines("{topic}\t{document}\t{value}", qrels, "query-id\tcorpus-id\tscore\n"),
    "spreadsheet": lambda qrels: lines('"{topic}",0,"{document}",{value}', qrels),
    "json": json.dumps,
}
DOCUMENTS = st.sampled_from(["a", "b", "007", "7", "é", "d-1", "NA", "x#2"])
TOPICS = st.sampled_from(["1", "2", "q3"])


def scores(qrels_file, run, **options):
    folder = Path(tempfile.mkdtemp(dir="."))
    campaign = Campaign(folder / "runs", folder)
    task = spec("trec-run", MEASURES, f'qrels = "{qrels_file.resolve()}"')
    added = campaign.add(task, run, **options)
    assert added["valid"].all(), messages(added)
    return campaign.table(task)[MEASURES].values.tolist()


@settings(max_examples=3, phases=[Phase.generate])
@given(
    st.fixed_dictionaries(
        {topic: st.lists(DOCUMENTS, min_size=3, unique=True) for topic in ("1", "2", "q3")}
    ),
    st.dictionaries(TOPICS, st.dictionaries(DOCUMENTS, st.integers(1, 3), min_size=4), min_size=2),
    st.randoms(use_true_random=True),
)
def test_every_form_of_a_run_and_its_qrels_gives_the_same_scores(rankings, qrels, draw):
    run = {topic: {doc: 9.5 - n for n, doc in enumerate(docs)} for topic, docs in rankings.items()}
    plain_qrels = write("plain-qrels", QRELS_FORMS["trec"](qrels))
    expected = scores(plain_qrels, write("plain", RUN_FORMS["trec"](run)))
    run_forms = draw.sample(list(RUN_FORMS.values()), len(RUN_FORMS))
    qrels_forms = draw.sample(list(QRELS_FORMS.values()), len(QRELS_FORMS))
    for turn, (suffix, pack) in enumerate(CONTAINERS.items()):
        encoding = ENCODINGS[turn % len(ENCODINGS)]
        run_file = write(f"r{suffix}", pack(run_forms[turn % len(run_forms)](run).encode(encoding)))
        qrels_file = write(f"q{suffix}", pack(qrels_forms[turn % len(qrels_forms)](qrels).encode(encoding)))
        assert scores(qrels_file, run_file) == expected
    rows = [(topic, doc, score) for topic, docs in run.items() for doc, score in docs.items()]
    for columns in (["qid", "docno", "score"], ["query_id", "doc_id", "score"]):
        assert scores(plain_qrels, pd.DataFrame(rows, columns=columns)) == expected
    assert scores(plain_qrels, run, name="mine") == expected


@pytest.mark.parametrize(("form", "qrels_form"), list(zip(RUN_FORMS, [*QRELS_FORMS] * 2, strict=False)))
def test_each_form_gives_the_value_worked_out_on_paper(campaign, form, qrels_form):
    task = trec_spec(QRELS_FORMS[qrels_form]({"1": {"a": 1, "b": 0}, "2": {"c": 1}}))
    run = write("run", RUN_FORMS[form]({"1": {"b": 2.0, "a": 1.0}, "2": {"c": 2.0}}))
    assert messages(campaign.add(task, run)) == ""
    assert campaign.table(task)["AP"][0] == 0.75


def test_three_columns_are_ordered_by_rank_and_not_by_line(campaign):
    campaign.add(trec_spec(QRELS), write("run.tsv", "2\tc\t1\n1\ta\t2\n1\tb\t1\n"))
    assert campaign.table("t")["AP"][0] == 0.75


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        ("1 a 0.7\n1 b 0.2", "must be a rank"),
        ("1 a 1\n1 b 1", "must be a rank"),
        ('{"1": {"a": 1, "a": 2}}', "twice"),
        ('{"1": {"a": NaN}}', "finite"),
        ('{"1": {"a": 1}', "JSON"),
        ("1 Q0 a 1 2 t 1 Q0 b 2 1 t", "12 columns"),
        ("1 Q0 my doc 1 2 t", "columns"),
    ],
)
def test_a_run_that_could_be_misread_is_refused(campaign, run, cause):
    assert cause in messages(campaign.validate(trec_spec(QRELS), write("run", run)), "error")


def test_a_run_from_python_has_its_name(campaign):
    campaign.add(trec_spec(QRELS), {"1": {"b": 2, "a": 1}, "2": {"c": 1}}, name="t_Red_dense")
    assert campaign.table("t")[["run", "team", "AP"]].values.tolist() == [["t_Red_dense", "Red", 0.75]]
    with pytest.raises(SharedTaskError, match="needs the columns qid, docno and score"):
        campaign.add("t", pd.DataFrame({"topic": ["1"]}))


def test_subtopic_qrels_are_refused_by_name(campaign):
    with pytest.raises(SharedTaskError, match="subtopics"):
        campaign.add(trec_spec("1 1 a 1\n1 2 a 0\n1 1 b 0\n2 1 c 1\n"), write("run", RUN))


@pytest.mark.parametrize(
    ("qrels", "run", "expected"),
    [
        ('1 0 "Heroes" 1\n1 0 x 0', "1 Q0 Heroes 1 2 t\n1 Q0 x 2 1 t", 0),
        ("1 0 Heroes 1\n1 0 x 0", '1 Q0 "Heroes" 1 2 t\n1 Q0 x 2 1 t', 0),
        ('1 0 "Heroes" 1\n1 0 x 0', '1 Q0 "Heroes" 1 2 t\n1 Q0 x 2 1 t', 1),
        ('1 0 "Heroes" 1\n1 0 "x" 0', "1 Q0 Heroes 1 2 t\n1 Q0 x 2 1 t", 1),
    ],
)
def test_quotes_go_only_where_a_whole_column_has_them(campaign, qrels, run, expected):
    campaign.add(trec_spec(qrels), write("run", run))
    assert campaign.table("t")["AP"][0] == expected


@pytest.mark.parametrize("line", [b" " * 10**6, b" " * 999 + b"\n"], ids=["one line", "many lines"])
def test_a_gzip_of_spaces_is_refused_in_bounded_memory(campaign, line):
    task = trec_spec(QRELS)
    campaign.validate(task, write("run", RUN))
    bomb = write("run.gz", gzip.compress(line * (10**6 // len(line))) * 400)
    tracemalloc.start()
    added = campaign.validate(task, bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not added["valid"].any() and peak < 100_000_000


def letor(first_query, pattern):
    """The first feature orders each query perfectly."""
    return "".join(
        pattern.format(label=2 * (row == 4), query=query, good=row / 10, noise=(row * query) % 4 / 10) + "\n"
        for query in range(first_query, first_query + 4)
        for row in range(1, 5)
    )


@pytest.mark.parametrize(
    ("pattern", "groups", "note"),
    [
        ("{label} qid:{query} 1:{good} 2:NULL", False, ""),
        ("{label} qid:{query} 0:{good} 1:{noise}", False, "from 0"),
        ("{label} 1:{good} 2:{noise}", True, ""),
    ],
)
def test_letor_files_as_other_tools_write_them(campaign, pattern, groups, note):
    for first_query, name in ((1, "train"), (11, "vali"), (21, "test")):
        write(f"tasks/{name}.txt", letor(first_query, pattern))
        if groups:
            write(f"tasks/{name}.txt.query", "4\n4\n4\n4\n")
    files = 'train = "train.txt"\nvalidation = "vali.txt"\ntest = "test.txt"'
    task = spec(
        "ranking-features", ["nDCG@10"], files, tables="[protocol]\nmax_trees = 5\nmin_data_in_leaf = 1"
    )
    campaign.add(task, write("t_Red_1.txt", "1\n['SA-1']\n"))
    assert campaign.table(task)["nDCG@10"][0] == 1
    assert note in cli("table", task, "--format", "md").stdout


@pytest.mark.parametrize(
    "qrels",
    [
        "score\tcorpus-id\tquery-id\n1\ta\t1\n0\tb\t1\n",
        ",qid,docno,label\n0,1,a,1\n1,1,b,0\n",
        '"qid" "docno" "label"\n"1" 1 "a" 1\n"2" 1 "b" 0\n',
        "query_id,doc_id,relevance,iteration\n1,a,1,0\n1,b,0,0\n",
    ],
    ids=["reversed", "pandas' index", "R's row names", "ir_measures' frame"],
)
def test_qrels_whose_header_names_another_order_are_refused(campaign, qrels):
    with pytest.raises(SharedTaskError, match=r"qrels.txt:1: the header .* another order"):
        campaign.add(trec_spec(qrels), write("run", RUN))


@pytest.mark.parametrize(
    ("run", "severity", "cause"),
    [
        ("qid docno score\n1 b 2\n1 a 1\n2 c 1", "error", "another order"),
        (",qid,docno,rank,score,tag\n0,1,b,1,2,t\n1,1,a,2,1,t", "error", "row numbers"),
        ("1 b 3\n1 a 2\n1 x 1\n2 c 1", "error", "a rank or a score"),
    ],
)
def test_scores_or_row_numbers_in_another_columns_place_are_named(campaign, run, severity, cause):
    assert cause in messages(campaign.validate(trec_spec(QRELS), write("run", run)), severity)


@pytest.mark.parametrize(
    "header", ["qid docid docno rank score query", "qid docno rank score tag", "Scores by query and document"]
)
def test_a_heading_that_fits_the_rows_is_skipped(campaign, header):
    campaign.add(trec_spec(f"topic doc label\n{QRELS}"), write("run", f"{header}\n{RUN}"))
    assert campaign.table("t")["AP"][0] == 0.75


def test_a_tar_whose_checksum_is_wrong_is_refused(campaign):
    packed = gzip.compress(tarred(RUN.encode() + b"\n" * 50_000) + bytes(200_000), compresslevel=0)
    damaged = write("run.tgz", packed.replace(b"b 1 2.0", b"b 1 0.0"))
    assert "cannot be opened" in messages(campaign.validate(trec_spec(QRELS), damaged), "error")


@pytest.mark.parametrize(
    ("documents", "id_"),
    [('x\tone\n"Heroes"_(album)\ttwo\n', '"Heroes"_(album)'), ('"id"\t"text"\n"x"\t"1"\n"y"\t"2"\n', "y")],
)
def test_a_collections_ids_keep_quotes_of_their_own(campaign, documents, id_):
    write("tasks/qrels.txt", "1 0 x 1")
    write("tasks/documents.tsv", documents)
    task = spec("trec-run", ["AP"], 'qrels = "qrels.txt"\ndocuments = "documents.tsv"')
    assert messages(campaign.validate(task, write("run", f"1 Q0 x 1 2 t\n1 Q0 {id_} 2 1 t"))) == ""
    assert "lacks" in messages(campaign.validate(task, write("run", "1 Q0 x 1 2 t\n1 Q0 z 2 1 t")))


def test_a_public_file_keeps_its_inner_suffix_and_the_hash_of_its_released_name(campaign):
    write("tasks/qrels.txt", QRELS)
    write("tasks/all.tar.xz", CONTAINERS[".tar.xz"](b"a\tone\nb\ttwo\nc\tthree\n"))
    task = spec("trec-run", ["AP"], 'qrels = "qrels.txt"\ndocuments = "all.tar.xz"')
    assert list(track(task).input_files["all"]) == ["documents.xz"]
    campaign.export(task, "public")
    assert {path.name for path in Path("public").rglob("documents*")} == {"documents.tar.xz"}
    assert messages(campaign.validate("public", write("run", RUN))) == ""
    assert "collection lacks" in messages(campaign.validate("public", write("run", f"{RUN}2 Q0 z 2 1 t")))


def test_a_summed_count_is_shown_as_a_whole_number(campaign):
    campaign.add(trec_spec(QRELS, ["NumRet", "NumQ", "P@1"]), write("run", RUN))
    shown = cli("table", "t", "--format", "md").stdout
    assert "ranked run (NumRet 3)" in shown
    assert "|3|2|" in shown.replace(" ", "") and "0.5000" in shown


def test_runs_without_a_team_are_not_called_different_teams(campaign, caplog):
    campaign.add(trec_spec(QRELS), [write("one", RUN), write("two", RUN)])
    assert "These runs gave identical answers: one, two." in caplog.messages
