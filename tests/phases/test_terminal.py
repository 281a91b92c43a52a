"""The right winner and no leak, at the terminal and in Python."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from labelled import PHASE, Labelled, other
from sharedtask import Campaign, SharedTaskError
from support import COMMAND, FIXTURES, by_run, cli, table_json, tool, write

BLIND = 'scores = "blind"\n'


@pytest.fixture
def lab():
    return Labelled.make(".")


@pytest.fixture
def shares(lab, tmp_path_factory):
    return lab.shares(tmp_path_factory.mktemp("copy"))


def send(lab, name, right=None, **options):
    added = Campaign().add(
        "toy", write(f"{name}.csv", lab.answer(right)), team=name.partition("_")[0], **options
    )
    assert added["valid"].all()


def leaderboard(**options):
    return list(Campaign().table("toy", per_team="chosen", **options)["run"])


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("keys", "primary", "final"),
    [
        ("", None, "Red_fitted"),
        ("", "Red_last", "Red_last"),
        ('counts = "latest"\n', "Red_fitted", "Red_last"),
        ('counts = "best"\n', "Red_last", "Red_lucky"),
        (BLIND, None, "Red_last"),
        (BLIND, "Red_twin", "Red_twin"),
    ],
)
def test_the_run_that_counts(lab, shares, keys, primary, final):
    public, private = shares
    lab.settings(PHASE + keys)
    for name, right in (("fitted", public), ("twin", public + private[:9]), ("lucky", private), ("last", [])):
        send(lab, f"Red_{name}", right)
    if primary:
        Campaign().primary("toy", primary)
    assert leaderboard(unreleased=True) == [final]


def test_a_visitor_sees_the_public_share_and_the_organiser_asks_for_the_rest(lab, shares):
    public, private = shares
    send(lab, "Red_a", public[:6] + private[:21])
    assert (len(public), Campaign().table("toy")["accuracy"][0]) == (18, pytest.approx(6 / 18))
    assert Campaign().table("toy", unreleased=True)["accuracy"][0] == 0.5
    Campaign().report("public")
    Campaign().report("secret", unreleased=True, by_unit=True, all_pairs=True)
    shown = b"".join(
        content for path, content in files_in("public").items() if path.suffix not in (".pdf", ".svg")
    )
    assert b"0.3333" in shown and b"0.33333" not in shown and public[0].encode() not in shown
    for path, content in files_in("secret").items():
        assert path.suffix in (".css", ".js", "", ".pdf") or b"nreleased" in content, path


@pytest.mark.parametrize(("size", "units"), [(29, 29), (30, 9)])
def test_a_small_test_set_is_not_divided(size, units):
    send(Labelled.make(".", size=size), "Red_a")
    assert Campaign().scores("toy")["unit"].nunique() == units


def test_a_campaign_with_no_phases_and_no_site_shows_everything(lab):
    lab.settings("")
    send(lab, "Red_a")
    assert Campaign().scores("toy")["unit"].nunique() == 60 and not Path("runs/.phases").exists()


def test_blind_scores_reach_no_table_report_team_or_freeze(lab):
    lab.settings(PHASE + BLIND)
    send(lab, "Red_a")
    campaign = Campaign()
    campaign.freeze("all")
    campaign.freeze("one", phase="main")
    for options in ({}, {"phase": "main"}, {"team": "Red"}, {"at": "all"}, {"at": "one"}):
        for show in (campaign.table, campaign.scores, lambda task, **given: campaign.report("site", **given)):
            with pytest.raises(SharedTaskError, match="--unreleased"):
                show("toy", **options)
        assert list(campaign.table("toy", unreleased=True, **options)["accuracy"]) == [1]
    with pytest.raises(SharedTaskError, match="nothing to archive"):
        campaign.archive("copy")


def test_under_own_a_team_sees_nothing_of_the_others(lab, shares):
    lab.settings(PHASE + 'scores = "own"\n')
    send(lab, "Red_a", shares[0][:9])
    send(lab, "Blue_a", shares[0][:17])
    Campaign().report("site", team="Red")
    shown = b"".join(files_in("site").values())
    assert b"0.5000" in shown and b"0.9444" not in shown and b"Blue" not in shown


@pytest.mark.parametrize(
    ("edited", "said"),
    [
        (PHASE + "total = 3\n", "would show everyone the scores"),
        (PHASE + BLIND, "would lose its limit total = 3"),
        (PHASE.replace("main", "final") + "total = 3\n" + BLIND, "There would be no phase 'main'"),
        ("", "There would be no phase 'main'"),
    ],
)
def test_an_edit_that_reveals_more_or_loses_runs_waits(lab, caplog, edited, said):
    lab.settings(PHASE + "total = 3\n" + BLIND)
    send(lab, "Red_a")
    lab.settings(edited)
    with pytest.raises(SharedTaskError, match="'main' has no leaderboard"):
        Campaign().table("toy")
    assert said in caplog.text


def test_a_confirmed_edit_is_in_force_and_a_harmless_one_needs_no_confirming(lab):
    lab.settings(PHASE + BLIND)
    send(lab, "Red_a")
    lab.settings(PHASE + BLIND + "total = 500\ncloses = 2100-01-01T00:00:00Z\n")
    assert "No edit" in cli("confirm", "--yes", code=2).stderr
    lab.settings(PHASE + "total = 500\n")
    assert "would show everyone" in cli("confirm", "--yes").stdout and leaderboard() == ["Red_a"]


def test_a_lost_share_is_never_drawn_again(lab):
    send(lab, "Red_a")
    before = set(Campaign().scores("toy")["unit"])
    shutil.move("runs/.private", "backup")
    with pytest.raises(SharedTaskError, match="public share of toy on d is lost"):
        Campaign().table("toy")
    assert "is lost" in cli("release", "main", "--yes", code=2).stderr
    shutil.move("backup", "runs/.private")
    assert set(Campaign().scores("toy")["unit"]) == before


def test_a_release_asks_and_refuses_runs_without_a_score_and_a_correction_stands_beside_it(
    lab, shares, caplog
):
    private = shares[1]
    send(lab, "Red_a")
    send(lab, "Blue_a", private[1:])
    asked = subprocess.run([*COMMAND, "release", "main"], input="n\n", capture_output=True, text=True)
    assert asked.returncode == 2 and "Red_a" in asked.stdout and not Path("runs/.frozen/main").exists()
    lab.texts[private[0]] = "a corrected text"
    lab.save()
    assert "Red_a: in toy on d, it answers an earlier" in cli("release", "main", "--yes", code=2).stderr
    Campaign().accept("toy")
    send(lab, "Green_a")
    write("runs/toy/d/Green_a/cases/all/answer.txt", "damaged")
    cli("release", "main", "--yes", "--set-aside", "Green_a")
    assert "set these runs aside, since they have no score: Green_a" in str(table_json("toy")["notes"])
    Campaign().withdraw("toy", "Green_a")
    assert "as they were last published" in cli("release", "main", "--correct", "No", "--yes", code=2).stderr

    send(lab, "Late_a")
    lab.labels[private[0]] = other(lab.labels[private[0]])
    lab.save()
    assert leaderboard() == ["Red_a", "Blue_a"] and "today it would differ for Blue_a, Red_a" in caplog.text
    cli("release", "main", "--correct", "One label was wrong", "--yes")
    assert leaderboard() == ["Red_a", "Blue_a"] and leaderboard(at="main+correction-1") == ["Blue_a", "Red_a"]
    assert "Its reason: One label was wrong." in str(table_json("toy")["notes"])


def test_a_release_waits_for_another_phase_that_hides_its_units(lab):
    later = '[[phases]]\nname = "later"\ntasks = ["toy"]\npublic_share = 0.3\n' + BLIND
    lab.settings(PHASE + later)
    send(lab, "Red_a", phase="main")
    assert "units that the phase 'later' hides" in cli("release", "main", "--yes", code=2).stderr
    lab.settings(PHASE + later + "closes = 2001-01-01T00:00:00Z\n")
    cli("release", "main", "--yes")
    with pytest.raises(SharedTaskError, match="the phase 'later' still needs"):
        Campaign().archive("copy", by_unit=True)


def test_a_suspended_team_is_in_no_table_until_that_is_lifted(lab):
    send(lab, "Red_a")
    send(lab, "Blue_a", [])
    cli("team", "suspend", "red")
    assert leaderboard() == leaderboard(unreleased=True) == ["Blue_a"]
    cli("team", "suspend", "Red", "--undo")
    assert leaderboard() == ["Red_a", "Blue_a"]


def test_the_store_is_private_and_an_archive_has_no_labels(lab, shares):
    send(lab, "Red_a", describe="Our best")
    send(lab, "Blue_a", shares[1][:20])
    subprocess.run([tool("git"), "init", "-q"], check=True)
    listed = subprocess.check_output(["git", "status", "--porcelain"], text=True)
    assert "runs" not in listed and os.stat("runs").st_mode & 0o077 == 0
    with pytest.raises(SharedTaskError, match="the phase 'main' still needs"):
        Campaign().archive("early", by_unit=True)
    cli("release", "main", "--yes")
    Campaign().archive("copy")
    Campaign().archive("whole", by_unit=True)
    text = b"".join(files_in("copy").values()).decode()
    assert "Our best" in text and not any(name in text for name in lab.labels)
    official = by_run(Campaign().table("toy", test="t", reference="Red_a"))
    assert table_json("toy", "--runs", "copy")["rows"] == table_json("toy")["rows"]
    os.chdir("whole")
    assert (
        by_run(Campaign(".").table("toy", at="main", test="t", reference="Red_a"))["Blue_a"]["p"]
        == official["Blue_a"]["p"]
    )
    assert Path("toy/d/Red_a/cases/all/answer.txt").read_text() == lab.answer()


def test_a_campaign_from_before_keeps_its_terms_and_its_promise():
    shutil.copytree(FIXTURES / "format-2", ".", dirs_exist_ok=True)
    shutil.rmtree("server/uploads")
    path = Path("campaign.toml")
    # Of the four topics, 1 and 3 are public.
    for name, right in (("seen", "13"), ("unseen", "24")):
        qrels = [line.split() for line in Path("tasks/test.txt").read_text().splitlines()]
        lines = [
            f"{topic} Q0 {doc if topic in right else 'none'} 1 1 x\n"
            for topic, _, doc, grade in qrels
            if grade != "0"
        ]
        assert (
            Campaign()
            .add("t", write(f"{name}.txt", "".join(lines)), dataset="test", team="Green")["valid"]
            .all()
        )
    assert json.loads(Path("runs/.phases/terms.json").read_text())["earlier"] == ["dev", "test"]
    assert "promised their best run" in cli("release", "test", "--yes", code=2).stderr
    write(path, path.read_text() + 'counts = "best"\n')
    assert "unseen" in cli("release", "test", "--yes").stdout


def test_items_without_ids_keep_their_share_when_one_is_dropped(lab):
    lab.settings(PHASE + '[[phases]]\nname = "late"\nafter = "main"\n')
    items = [(lab.texts[name], label) for name, label in lab.labels.items()]

    def drop_first():
        del items[0]
        write("tasks/gold.csv", "text,label\n" + "".join(f"{text},{label}\n" for text, label in items))

    def scored(**options):
        return {items[int(unit) - 1] for unit in Campaign().scores("toy", **options)["unit"]}

    drop_first()
    Campaign().add("toy", write("run.txt", "\n".join(label for _, label in items)), team="Red")
    public = scored()
    drop_first()
    Campaign().accept("toy")
    assert scored() == public & set(items)
    cli("release", "main", "--yes")
    drop_first()
    Campaign().accept("toy")
    assert scored(phase="late") == set(items) - public


def test_a_correction_after_the_release_picks_no_other_run_for_a_team(lab, shares):
    public, private = shares
    send(lab, "Red_seen_best", public + private)
    send(lab, "Red_other", public[1:])
    cli("release", "main", "--yes")
    for name in (public[0], private[0]):
        lab.labels[name] = other(lab.labels[name])
    lab.save()
    cli("release", "main", "--correct", "Two labels", "--yes")
    assert leaderboard(at="main+correction-1") == leaderboard()


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("public_share = 1\n", "total = 7\n", "set public_share = 1."),
        ("", "public_share = 0.1\n", "set public_share = 0.3."),
        ("", BLIND, "set public_share = 0.3."),
        ("closes = 2100-01-01T00:00:00Z\n", "", "ends before these keys of the phase 'main': closes"),
        ('counts = "latest"\n', "", "ends before these keys of the phase 'main': counts"),
    ],
)
def test_an_edit_that_could_change_the_winner_unnoticed_waits(lab, caplog, before, after, said):
    lab.settings(PHASE + before)
    send(lab, "Red_a")
    shown = set(Campaign().scores("toy")["unit"])
    lab.settings(PHASE + after)
    assert set(Campaign().scores("toy")["unit"]) == shown and said in caplog.text


def test_a_report_names_the_official_winner_and_says_which_tables_are_official(lab, shares):
    public, private = shares
    send(lab, "Red_fitted", public)
    send(lab, "Red_lucky", private)
    send(lab, "Blue_only", private[:21])
    cli("release", "main", "--yes")
    write("tasks/z.csv", Path("tasks/gold.csv").read_text())
    write("tasks/toy.toml", Path("tasks/toy.toml").read_text() + '[datasets.z]\ngold = "z.csv"\n')
    lab.settings(PHASE.replace("toy", "toy/d") + '[[phases]]\nname = "next"\ntasks = ["toy/z"]\n')
    Campaign().add("toy", "Red_lucky.csv", team="Red", dataset="z")
    Campaign().report("site")
    front, released, live = (Path("site", at, "index.html").read_text() for at in ("", "toy.d", "toy.z"))
    assert "Red_lucky is first" in front and "first place goes to Blue_only" in front
    assert "standing official" in released and "standing official" not in front + live
