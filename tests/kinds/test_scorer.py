"""The kind `scorer`, with real programs in a real sandbox."""

import gzip
import io
import threading
import zipfile
from pathlib import Path

import pytest
from scipy import stats

from sharedtask import Campaign, SharedTaskError
from sharedtask.sandbox import backends, cpus
from support import by_run, cli, lacking, messages, program, spec, table_json, write

TRUTH = "1\n2\n3\n4\n5\n"
READ = """
import json, os, sys
given, output = {folders}
truth = [float(word) for word in open(given + "/ref/truth.txt").read().split()]
print("the truth is", truth)
answer = [float(word) for word in open(given + "/res/answer.txt").read().split()]
errors = [abs(a - b) for a, b in zip(answer, truth, strict=True)]
error = sum(errors) / len(errors)
"""
JSON = 'json.dump({"error": error, "unasked": "text"}, open(output + "/scores.json", "w"))\n'
TEXT = 'print("error:%0.2f" % error, file=open(output + "/scores.txt", "w"))\n'
UNITS = 'json.dump({"error": dict(enumerate(errors))}, open(output + "/scores_by_unit.json", "w"))\n'
CODALAB = (
    "metadata",
    "command: python $program/score.py $input $output\ndescription: Errors\n",
    "sys.argv[1:]",
)
CODABENCH = ("metadata.yaml", "command: python3 /app/program/score.py\n", '"/app/input", "/app/output"')
OURS = (
    "program.toml",
    'command = ["python", "score.py"]',
    'os.getenv("SHAREDTASK_INPUT"), os.getenv("SHAREDTASK_OUTPUT")',
)


@pytest.fixture(autouse=True)
def _needs_a_sandbox():
    if backends.obstacle("bubblewrap") and backends.obstacle("landlock"):
        lacking("this machine has no sandbox")


def task(code=JSON, style=CODALAB, protocol="", keys=""):
    name, settings, folders = style
    write(f"tasks/judge/{name}", settings)
    write("tasks/judge/score.py", READ.format(folders=folders) + code)
    write("tasks/truth.txt", TRUTH)
    tables = f'[protocol]\nscorer = "judge"\nlower_is_better = ["error"]\n{protocol}'
    return spec("scorer", ["error"], f'truth = "truth.txt"\n{keys}', tables=tables)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def two_runs(campaign):
    campaign.add("t", [write("far.txt", "3 3 7 9 6"), write("near.csv", "1 2 4 4 5.01")])


@pytest.mark.parametrize(
    ("style", "code", "backend"),
    [
        (CODALAB, TEXT, "bubblewrap"),
        (CODALAB, TEXT, "landlock"),
        (CODABENCH, JSON, "bubblewrap"),
        (OURS, JSON, "landlock"),
    ],
)
def test_a_scoring_program_runs_unchanged(tmp_path, monkeypatch, style, code, backend):
    if reason := backends.obstacle(backend):
        lacking(reason)
    monkeypatch.setenv("SHAREDTASK_SANDBOX", backend)
    task(code, style)
    campaign = Campaign(tmp_path / "runs")
    two_runs(campaign)
    table = campaign.table("t")
    assert list(table["run"]) == ["near", "far"]
    assert list(table["error"]) == pytest.approx([0.2 if code == TEXT else 0.202, 2.6])
    assert set(campaign.verify("t")["result"]) == {"same"}


def test_with_scores_by_unit_the_table_has_tests_and_shows_the_scorers_own_figure(campaign):
    task(TEXT + UNITS)
    two_runs(campaign)
    near = by_run(campaign.table("t", reference="far", test="t"))["near"]
    assert near["error"] == 0.2
    assert near["p"] == pytest.approx(stats.ttest_rel([0, 0, 1, 0, 0.01], [2, 1, 4, 5, 1]).pvalue)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (JSON, "the scorer wrote no scores by unit"),
        ("error = max(errors)\n" + JSON + UNITS, "the scorer's score is not the mean of its scores by unit"),
    ],
)
def test_without_fitting_scores_by_unit_the_table_says_why_it_has_no_tests(campaign, code, reason):
    task(code)
    two_runs(campaign)
    shown = " ".join(cli("table", "t", "--reference", "far", "--all-pairs").stdout.split())
    assert f"There are no tests of error, because {reason}." in shown
    assert "t-test" not in shown and "Tukey" not in shown


@pytest.mark.parametrize(
    "code",
    [
        "assert answer[0] == 1, truth\n" + JSON,
        "if answer[0] != 1: error = truth\n" + JSON,
        "if answer[0] != 1: sys.exit()\n" + JSON,
        "while answer[0] != 1: pass\n" + JSON,
    ],
    ids=["raises", "writes no number", "writes nothing", "hangs"],
)
def test_a_failure_is_that_runs_alone_and_only_the_organiser_sees_the_output(campaign, code):
    task(code, protocol="scorer_seconds = 2" if "while" in code else "")
    added = campaign.add("t", [write("far.txt", "3 3 7 9 6"), write("near.txt", TRUTH)], feedback="feedback")
    rows = by_run(campaign.table("t"))
    assert (rows["far"]["outcome"], rows["near"]["rank"]) == ("scorer-failed", 1)
    campaign.report("site")
    files = [
        path for folder in ("runs", "site", "feedback") for path in Path(folder).rglob("*") if path.is_file()
    ]
    telling = [path for path in files if b"1.0, 2.0, 3.0" in path.read_bytes()]
    assert len(telling) == 2 and all(path.is_relative_to("runs/.private") for path in telling)
    assert "1.0" not in messages(added)


def test_the_scorer_cannot_read_the_organisers_other_files_or_change_the_truth(campaign):
    secret = write("secret.txt", "secret")
    attempts = f"""
for path, mode in (({str(secret)!r}, "r"), (given + "/ref/truth.txt", "w")):
    try:
        open(path, mode)
        error = 99
    except OSError:
        pass
"""
    task(attempts + JSON)
    campaign.add("t", write("run.txt", TRUTH))
    assert list(campaign.table("t")["error"]) == [0] and Path("tasks/truth.txt").read_text() == TRUTH


def test_a_zip_is_one_answer_of_several_files(campaign):
    task('error += len(os.listdir(given + "/res/more"))\n' + JSON)
    files = {"answer.txt": TRUTH, "more/a.bin": b"\0\xff", "more/b": "", "more/.DS_Store": ""}
    write("inbox/t_Red_1.zip", zipped(files))
    write("inbox/t_Red_2.zip", zipped({f"folder/{name}": content for name, content in files.items()}))
    assert campaign.add("all", "inbox")["valid"].all()
    assert {name: row["error"] for name, row in by_run(campaign.table("t")).items()} == {
        "t_Red_1": 2,
        "t_Red_2": 2,
    }


@pytest.mark.parametrize(
    ("reads", "sent"), [("", "mine/"), ("", "a/res/"), ("out/", "out/"), ("out/", "a/out/")]
)
def test_a_zipped_folder_is_taken_away_unless_the_scorer_expects_it(campaign, reads, sent):
    task()
    write(
        "tasks/judge/score.py",
        f"import os, sys\nfound = sum(os.path.exists(sys.argv[1] + '/res/{reads}' + name) for name in 'xy')\n"
        "print('error:', found, file=open(sys.argv[2] + '/scores.txt', 'w'))",
    )
    campaign.add("t", write("run.zip", zipped({f"{sent}x": "1", f"{sent}y": "2"})))
    assert list(campaign.table("t")["error"]) == [2]


def test_a_zip_must_hold_the_answer_that_the_spec_names(campaign):
    task(protocol='answer_name = "answer.txt"')
    found = campaign.validate("t", write("run.zip", zipped({"mine.txt": TRUTH})))
    assert "no 'answer.txt', which the scorer reads. It has: mine.txt" in messages(found, "error")


def test_an_answer_that_the_scorer_wants_gzipped_reaches_it_so(campaign):
    task(protocol='answer_name = "answer.gz"')
    script = Path("tasks/judge/score.py")
    gzipped = '__import__("gzip").open(given + "/res/answer.gz")'
    write(script, script.read_text().replace('open(given + "/res/answer.txt")', gzipped))
    campaign.add("t", [write("packed.gz", gzip.compress(b"2 3 4 5 6")), write("plain.txt", "2 3 4 5 6 ")])
    assert list(campaign.table("t")["error"]) == [1, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"../answer.txt": "1"}), "points outside the archive"),
        (zipped({"a": "1", "a/b": "2"}), "both a file and a folder"),
        (zipped({}), "has no files"),
        (zipped({"answer.txt": TRUTH})[:-30], "cannot be unpacked"),
        (b" \n", "is empty"),
    ],
    ids=["outside", "clash", "no files", "cut", "empty"],
)
def test_a_faulty_zip_is_rejected(campaign, content, message):
    task()
    assert message in messages(campaign.validate("t", write("run.zip", content)), "error")


def test_validate_never_runs_the_scorer_and_an_export_leaves_it_out(campaign):
    write("tasks/given/deep/questions.txt", "what?")
    task("raise SystemExit(1)", keys='input = "given"')
    assert campaign.validate("t", write("run.txt", "not numbers"))["valid"].all()
    campaign.export("t", "public")
    exported = {path.name: path.read_text() for path in Path("public").rglob("*.*")}
    assert set(exported) == {"README.md", "task.toml", "case.json", "questions.txt"}
    assert "judge" not in exported["task.toml"]
    assert Campaign("theirs").validate("public", "run.txt")["valid"].all()


def test_a_program_is_scored_and_a_mended_scorer_scores_it_again(campaign):
    write("tasks/given.txt", "5")
    task(style=(OURS[0], 'command = ["python", "main.py"]\n', OURS[2]), keys='input = "given.txt"')
    scorer = Path("tasks/judge/score.py").rename("tasks/judge/main.py")
    counting = program("counting", 'case.answer(range(int((case.input / "given.txt").read_text())))')
    assert list(campaign.run("t", counting)["error"]) == [1]
    scorer.write_text(scorer.read_text().replace("abs(a - b)", "3 * abs(a - b)"))
    assert list(campaign.table("t")["error"]) == [3]


def test_scoring_does_not_wait_for_a_free_cpu(campaign):
    task()
    with cpus.reserved(len(backends.usable_cpus()), threading.Event()):
        campaign.add("t", write("run.txt", TRUTH))
    assert list(campaign.table("t")["error"]) == [0]


def test_without_a_sandbox_the_scorer_runs_only_if_the_spec_allows_it():
    task()
    write("run.txt", TRUTH)
    assert "has no sandbox" in cli("add", "t", "run.txt", code=2, SHAREDTASK_SANDBOX="none").stderr
    task(protocol="scorer_sandbox = false")
    cli("add", "t", "run.txt", SHAREDTASK_SANDBOX="none")
    assert "run without a sandbox" in " ".join(table_json("t")["notes"])


def test_a_misspelt_name_in_lower_is_better_is_refused(campaign):
    path = task()
    path.write_text(path.read_text().replace('better = ["error"]', 'better = ["eror"]'))
    with pytest.raises(SharedTaskError, match="lower_is_better has eror"):
        campaign.add("t", write("run.txt", TRUTH))


def test_a_folder_that_names_no_command_is_the_organisers_fault(campaign):
    task(style=("metadata", "description: Errors\n", "sys.argv[1:]"))
    with pytest.raises(SharedTaskError, match="metadata: there is no line like `command: "):
        campaign.add("t", write("run.txt", TRUTH))


def test_a_diverged_run_leaves_the_tests_of_the_others_alone(campaign):
    task(JSON + UNITS)
    two_runs(campaign)
    campaign.add("t", write("diverged.txt", "1e15 2 3 4 5"))
    rows = by_run(campaign.table("t", reference="far", test="randomisation"))
    # "near" is better on all 5 units, so 2 of the 32 sign patterns are as extreme.
    assert rows["near"]["p"] == 2 / 32


def test_a_comment_may_follow_a_score(campaign):
    task('print("error: 0.25  # note: rounded", file=open(output + "/scores.txt", "w"))\n')
    campaign.add("t", write("run.txt", TRUTH))
    assert list(campaign.table("t")["error"]) == [0.25]
