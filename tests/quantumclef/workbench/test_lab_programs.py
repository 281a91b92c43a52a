"""Programs that are written as those for QuantumCLEF's platform are."""

import json
import zipfile
from pathlib import Path

import pytest
from sklearn.datasets import load_svmlight_file

from sharedtask import SharedTaskError
from sharedtask.sandbox import backends
from support import cli, lacking, messages, program, quick_spec, spec, stored_run, table_json, write

WRITES = """
import os
for name, text in {}.items():
    path = os.path.expandvars(name)
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    open(path, "w").write(text)
"""
OUT = "$SHAREDTASK_OUTPUT"


@pytest.mark.parametrize(
    "files",
    [
        {f"{OUT}/1A_MQ2007_SA_Red_x.txt": "1\n2\n['SA-1']", f"{OUT}/plot.svg": "<svg/>"},
        {"submissions/1A_MQ2007_SA_Red_x.txt": "1\n2", "notes.txt": "3"},
        {f"{OUT}/1A_MQ2007_SA_Red_x.txt": "1\n2", f"{OUT}/1A_MQ2007_SA_Red_log.txt": "Score: 0.4"},
        {f"{OUT}/answer.txt": "1\n2", f"{OUT}/t_d_SA_Red_x.txt": "3"},
    ],
)
def test_the_one_file_that_answers_the_case_is_taken(campaign, files):
    assert campaign.run(quick_spec(), program("p", WRITES.format(files)))["size"][0] == 2


def test_where_the_answer_is_unclear_the_files_are_listed_with_the_logs(campaign):
    files = {f"{OUT}/t_d_SA_Red_x.txt": "1", f"{OUT}/t_d_QA_Red_x.txt": "2"}
    folder = program("p", WRITES.format(files) + "print('my last words')")
    write("p/t_d_SA_Red_shipped.txt", "3")
    said = cli("run", quick_spec(), folder, code=1).stderr
    assert "It wrote: t_d_QA_Red_x.txt, t_d_SA_Red_x.txt." in said
    assert "stdout:\n  | my last words" in said and str(Path("runs/t/d/local_p/cases/all").resolve()) in said


def test_a_program_that_writes_every_cluster_count_works(campaign):
    code = """
    import json, os
    ids = (case.input / "document-ids.txt").read_text().split()
    vectors = case.array("document-vectors")
    for count in (2, 3):
        clusters = [{"centroid": vectors[n].tolist(), "docs": ids[n::count]} for n in range(count)]
        with open(f"{os.environ['SHAREDTASK_OUTPUT']}/{count}_SA_Red_x.txt", "w") as file:
            json.dump(clusters, file)
    """
    task = spec("clustering", ["nDCG@10"], 'embedded = "digits"', tables="[protocol]\nclusters = [2, 3]")
    assert list(campaign.run(task, program("p", code))["size"]) == [2, 3]


def test_a_file_for_another_fold_is_never_taken(campaign):
    task = spec("instance-selection", ["macro-F1"], 'embedded = "synthetic"', tables="[protocol]\nfolds = 2")
    campaign.run(task, program("p", WRITES.format({f"{OUT}/Vader_0_SA_Red_x.txt": "1"})))
    assert [case["outcome"] for case in stored_run("local_p")["cases"].values()] == ["ok", "invalid"]


def test_the_labs_paths_and_file_names_are_there(campaign, monkeypatch):
    if backends.obstacle("bubblewrap"):
        lacking("bubblewrap does not work here")
    code = """
    header = open("/config/workspace/datasets/Tasks/1A/MQ2007_train.csv").readline()
    assert "relevance" in header
    open("/config/workspace/submissions/1A_MQ2007_SA_Red_x.txt", "w").write("4")
    """
    assert campaign.run(quick_spec(), program("p", code))["size"][0] == 1


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock", "none"])
def test_a_program_writes_in_a_copy_of_its_folder_within_the_scratch_budget(campaign, monkeypatch, backend):
    if backends.obstacle(backend):
        lacking(f"{backend} does not work here")
    monkeypatch.setenv("SHAREDTASK_SANDBOX", backend)
    task = quick_spec('scratch = "1 MB"')
    for name, plots, outcome in (("few", 1, "ok"), ("many", 3, "output-too-large")):
        code = (
            f"for n in range({plots}): open(f'plot{{n}}.png', 'wb').write(bytes(600_000))\ncase.answer([1])"
        )
        write(f"{name}/weights", bytes(2_000_000))
        row = campaign.run(task, program(name, code), no_sandbox=backend == "none")
        assert row["outcome"][0] == outcome and not Path(name, "plot0.png").exists()


def test_a_spec_declares_its_programs_packages(campaign, monkeypatch):
    with zipfile.ZipFile(write("wheels/olden-1.0-py3-none-any.whl", b""), "w") as wheel:
        wheel.writestr("olden.py", "CHOSEN = [1, 2, 3]")
        wheel.writestr("olden-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: olden\nVersion: 1.0\n")
        wheel.writestr(
            "olden-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr("olden-1.0.dist-info/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(Path("wheels").resolve()))
    task = quick_spec(tables='[environment]\nrequirements = ["olden==1.0"]')
    folder = program("p", "import olden\ncase.answer(olden.CHOSEN)")
    with pytest.raises(SharedTaskError, match="--install"):
        campaign.run(task, folder)
    assert campaign.run(task, folder, install=True)["size"][0] == 3
    campaign.export(task, "public")
    assert campaign.run("public", folder)["size"][0] == 3


def texts_spec(keys=""):
    rows = (
        f"{'good' if n % 2 else 'bad'} word{n % 7} text,{'yes' if n % 2 else 'no'},{n % 5}" for n in range(40)
    )
    write("tasks/texts.csv", "text,label,fold\n" + "\n".join(rows))
    return spec("instance-selection", ["macro-F1"], f'csv = "texts.csv"\n{keys}')


def test_labelled_embeddings_follow_the_rows_and_the_table_names_their_method(campaign):
    campaign.export(task := texts_spec(), "public")
    vectors, labels = load_svmlight_file("public/2/train2.gz")
    rows = [json.loads(line) for line in Path("public/2/train.jsonl").read_text().splitlines()]
    assert list(labels) == [row["label"] == "yes" for row in rows] and vectors.shape[0] == 32
    campaign.add(task, [write(f"t_{fold}_A_x", "0\n1") for fold in range(5)])
    assert "come from TF-IDF" in str(table_json(task)["notes"])


def test_a_models_embeddings_are_used_once_fetch_has_made_them_and_no_run_goes_stale(campaign, monkeypatch):
    import numpy as np

    task = texts_spec('model = "a/model"')
    campaign.add(task, [write(f"t_{fold}_A_x", "0\n1") for fold in range(5)])
    lengths = lambda texts: np.array([[len(text), text.startswith("good")] for text in texts], float)  # noqa: E731
    monkeypatch.setattr("sharedtask.kinds.embedding.text_embedder", lambda model: lengths)
    campaign.export(task, "before")
    campaign.fetch(task)
    campaign.export(task, "after")
    vectors, labels = load_svmlight_file("after/1/train1.gz", zero_based=True)
    assert list(vectors.toarray()[:, 1]) == list(labels)
    table = table_json(task, "--data", "data")
    assert "the model a/model" in str(table["notes"]) and table["rows"][0]["status"] == "ranked"


def test_a_file_that_may_be_for_the_labs_folds_is_warned_of_and_marked(campaign):
    task = texts_spec()
    campaign.export(task, "public")
    files = [write(f"d_{fold}_SA_A_x.txt", "0\n1\n['SA-1']") for fold in range(5)]
    assert "other folds" in messages(campaign.validate("public", files[0]), "warning")
    assert "other folds" in messages(campaign.add(task, files), "warning")
    said = messages(campaign.validate(task, write("d_0_SA_C_x.txt", "32")), "error")
    assert "subtract 1" in said and "other folds" in said
    campaign.add(task, [write(f"t_{fold}_B_x", "0\n1") for fold in range(5)])
    flagged = {row["run"]: "other-folds" in row["flags"] for row in table_json(task)["rows"]}
    assert flagged == {"d_SA_A_x": True, "t_B_x": False}
    assert "! May have been made for other folds" in cli("table", task).stdout


def test_given_folds_bring_no_such_warning(campaign):
    task = texts_spec('fold_column = "fold"')
    assert "other folds" not in messages(campaign.validate(task, write("d_0_SA_A_x.txt", "0\n['SA-1']")))
