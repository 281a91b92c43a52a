"""What every kind and every baseline must do, on each task's embedded dataset."""

import gzip
import json
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sharedtask import Campaign
from sharedtask.environment import open_campaign
from sharedtask.evaluation.parsing import parse
from sharedtask.kinds.relevance_prediction import RelevancePrediction
from sharedtask.model.spec import Budget
from support import ROOT, by_run, messages, track, write

SPECS = sorted((ROOT / "tasks").glob("*.toml"))


@pytest.fixture(scope="module", autouse=True)
def _one_repetition_of_relevance(tmp_path_factory):
    """Its ten cases would start scikit-learn fifty times, which takes minutes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(RelevancePrediction, "cases", lambda self: ["0", "1"])
        patch.setattr(RelevancePrediction, "default_test", "corrected-t")
        # What is cached for the patched kind must not reach other tests.
        patch.setenv("SHAREDTASK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module", params=[path.stem for path in SPECS])
def done(request, tmp_path_factory):
    """A task whose baselines have run on a machine with no data."""
    task, folder = open_campaign().task(request.param), tmp_path_factory.mktemp("store")
    where = {"dataset": list(task.sources)[-1], "variant": task.variants(None)[0]}
    table = Campaign(folder).baseline(task.id, variant=where["variant"])
    reference = Path(task.spec.baselines[0]).name
    answers = {
        path.parent.name: path.read_text() for path in folder.glob(f"*/*/{reference}/cases/*/answer.txt")
    }
    return SimpleNamespace(
        task=task, where=where, table=table, reference=reference, answers=answers, folder=folder
    )


def run_files(done, folder, change=str.encode, suffix=".txt"):
    for case, text in done.answers.items():
        parts = [done.task.id, *done.where.values(), len(done.answers) > 1 and case, f"Team_{folder}"]
        write(f"{folder}/{'_'.join(filter(None, parts))}{suffix}", change(text))
    return folder


def test_every_baseline_is_ranked_and_tested_on_the_embedded_dataset(done):
    table = done.table[done.table["status"] != "context"]
    assert set(table["run"]) == {path.name for path in (ROOT / "baselines" / done.task.id).iterdir()}
    assert set(table["status"]) == {"ranked"} and set(table["dataset"]) == {done.where["dataset"]}
    highest = 100 if done.task.id in ("generation", "question-answering") else 1
    assert table[done.task.spec.measures[0]].between(0.05, highest).all()
    assert list(table["run"][table["p_adjusted"].isna()]) == [done.reference]
    # Only a task with an annealer has that column.
    annealed = set(table["run"][table["type"] == "S"]) if "type" in table else set()
    assert annealed == {name for name in table["run"] if name.startswith("qubo")}


def test_stored_answers_score_the_same_again(done):
    assert set(Campaign(done.folder).verify(done.task.id)["result"]) == {"same"}


def test_a_run_file_scores_as_its_program_did_however_it_was_saved(done, campaign):
    def untidy(text):
        # In these two, a blank line has a meaning.
        blank = "" if done.task.id in ("tagging", "generation") else "\r\n"
        # A text within JSON cannot hold a tab.
        text = text if done.task.id == "question-answering" else text.replace(" ", " \t")
        text = text.replace("\n", f" \r\n{blank}")
        return gzip.compress(f"\ufeff{blank}{text}".rstrip().encode())

    files = campaign.add("all", [run_files(done, "clean"), run_files(done, "untidy", untidy, ".TXT.gz")])
    assert files["valid"].all(), messages(files)
    measure = done.task.spec.measures[0]
    table = campaign.table(done.task.id)
    assert (
        list(table[measure][table["status"] == "ranked"]) == [by_run(done.table)[done.reference][measure]] * 2
    )


@pytest.mark.parametrize(
    "content", [b"", b"Score: 0.41\nFeatures: 3, 9\n", "1\n2\n".encode("utf-16-le"), b"\x80\x04pickle"]
)
def test_what_is_no_run_is_rejected_and_not_stored(done, campaign, content):
    assert not campaign.add("all", run_files(done, "bad", lambda text: content))["valid"].any()
    assert not list(Path().rglob("run.json"))


def test_a_participant_validates_and_practises_with_the_export_alone(done, campaign):
    campaign.export(done.task.id, "public", **done.where)
    assert all(
        json.loads(path.read_text())["task"] == done.task.id for path in Path("public").rglob("case.json")
    )
    assert "embedded" not in Path("public/task.toml").read_text()
    participant = Campaign("theirs")
    assert participant.validate("public", run_files(done, "clean"))["valid"].all()
    quick = next(
        name for name in ("random", "always-relevant", done.reference) if name in set(done.table["run"])
    )
    row = participant.run(
        "public", ROOT / "baselines" / done.task.id / quick, variant=done.where["variant"]
    ).iloc[0]
    assert (row["dataset"], row["status"]) == (f"{done.where['dataset']}-practice", "ranked")


PIECES = st.sampled_from(
    [*"\n \t,;[]{}'\"-.e019#\\\0é", "nan", "1e999", "9" * 5000, "null", "[" * 5000, "", "\u2028"]
)


@given(st.data())
def test_the_parser_accepts_or_reports_whatever_is_done_to_a_good_file(done, data):
    case, text = next(iter(done.answers.items()))
    text = text[:20_000] if done.task.id == "trec" else text
    for _ in range(data.draw(st.integers(1, 4))):
        place = data.draw(st.integers(0, 60) | st.integers(0, len(text)))
        text = (
            text[:place]
            + data.draw(PIECES | st.text(max_size=3))
            + text[place + data.draw(st.sampled_from([0, 1, 3, 10**6])) :]
        )
    found = track(done.task.id, **done.where)
    parsed = parse(found, case, found.manifests[case], text.encode(errors="replace"))
    assert not parsed.failure
    assert (parsed.answer is None) == any(problem.severity == "error" for problem in parsed.problems)


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.stem)
def test_a_bundled_spec_states_its_budget_and_works_when_copied(path):
    of_sandbox = set(Budget.model_fields) - {"annealing_seconds", "qpu_seconds", "tokens", "gpus"}
    assert set(tomllib.loads(path.read_text())["budget"]) >= of_sandbox
    copy = open_campaign().task(write("elsewhere/copy.toml", path.read_text()))
    assert all(copy.baseline_folder(name).is_dir() for name in copy.spec.baselines)
