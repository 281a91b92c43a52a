"""A scorer calls a language model as its judge, and reads the task's models and folders."""

import shutil
from pathlib import Path

from stand_in_model import KEY, PLAIN
from support import cli, local_cluster, snapshot, spec, table_json, write

JUDGES = """
verdicts = [say(word) == true for word, true in zip(answer, truth)]
report(sum(verdicts) / len(verdicts))
"""
READS_SHARED = """
hub = os.environ["HF_HUB_CACHE"] + "/models--lab--tiny"
weight = open(f"{hub}/snapshots/{open(hub + '/refs/main').read()}/weights.txt").read()
report(int(weight) + int(open(os.environ["SHAREDTASK_SHARED"] + "/words/number.txt").read()))
"""
FRAME = """
given = os.environ["SHAREDTASK_INPUT"]
truth, answer = (open(f"{given}/{name}").read().split() for name in ("ref/truth.txt", "res/answer.txt"))
def report(value):
    json.dump({"good": value}, open(os.environ["SHAREDTASK_OUTPUT"] + "/scores.json", "w"))
"""


def task(code=JUDGES, more='language_models = ["small"]'):
    write("tasks/scoring/program.toml", 'command = ["python", "score.py"]')
    write("tasks/scoring/score.py", PLAIN + FRAME + code)
    write("tasks/truth.txt", "RED\nBLUE\nGREEN\nGREY\n")
    return spec("scorer", ["good"], 'truth = "truth.txt"', tables=f'[protocol]\nscorer = "scoring"\n{more}')


def run_file(team="A", last="pink"):
    return write(f"t_{team}_x.txt", f"red\nblue\ngreen\n{last}\n")


def test_a_verdict_is_paid_once_and_the_table_names_the_judge(campaign, provider, monkeypatch):
    found = campaign.add(task(), [run_file("A"), run_file("B", "grey")])
    assert len(found) == 2 and len(provider.requests) == 5
    assert campaign.table("t")["good"].tolist() == [1, 0.75]
    provider.reply = str.lower
    monkeypatch.delenv("SHAREDTASK_LLM_URL")
    for scores in Path("runs").glob("t/*/t_A_x/scores"):
        shutil.rmtree(scores)
    assert campaign.table("t")["good"].tolist() == [1, 0.75]
    assert " 0 different" in cli("verify").stdout and len(provider.requests) == 5
    assert "model-judged, by small" in " ".join(table_json("t")["notes"])
    assert KEY.encode() not in b"".join(snapshot("runs").values())


def test_a_providers_fault_gives_no_score_though_the_scorer_goes_on(campaign, provider):
    provider.statuses = [500] * 99
    careless = task("post('/completions', prompt='a')\nreport(0)")
    assert "no fault of the team's" in cli("add", careless, run_file(), code=2).stderr
    assert not list(Path("runs").glob("t/*/*/scores/*"))


def test_a_scorer_past_its_tokens_fails_and_the_key_is_named(campaign, provider):
    campaign.add(task(more='language_models = ["small"]\nscorer_tokens = 3'), run_file())
    assert "scorer_tokens" in next(Path("runs").rglob("scorer.log")).read_text()


def test_with_a_cluster_the_judge_stays_by_the_store(provider):
    with local_cluster() as cluster:
        cli("add", task(), run_file(), "--scheduler", cluster.scheduler_address)
    assert len(list(Path("runs/.private/judge").rglob("*.json"))) == 4


def test_a_scorer_reads_shared_files_and_scores_again_when_they_change(campaign, provider):
    def fetched(digit):
        write(f"data/models/lab--tiny/{digit * 40}/weights.txt", digit)
        write("data/models/lab--tiny/pins/main", digit * 40)

    shares = task(READS_SHARED, '[environment]\nmodels = ["lab/tiny"]\nfolders = { words = "lists" }')
    write("tasks/lists/number.txt", "10")
    assert "`sharedtask fetch t` gets it" in cli("add", shares, run_file(), code=2).stderr
    fetched("1")
    campaign.add(shares, run_file())
    assert campaign.table("t")["good"].tolist() == [11]
    fetched("2")
    assert campaign.table("t")["good"].tolist() == [12]
    write("tasks/lists/number.txt", "20")
    assert campaign.table("t")["good"].tolist() == [22]
    shutil.rmtree("data/models")
    assert campaign.table("t")["good"].tolist() == [22]
