"""The right winner and no leak on a site whose organiser sets nothing, or slips."""

import re
import shutil
from contextlib import chdir
from datetime import UTC, datetime, timedelta

import pytest

from labelled import PHASE, SPEC, Labelled, other
from live_site import Visitor, answer, text_of, toy_campaign
from quick_site import QuickSite
from sharedtask import Campaign, SharedTaskError
from support import write

BOARD = "/leaderboards/main/toy/d"


@pytest.fixture
def lab(tmp_path):
    return Labelled.make(tmp_path / "campaign")


@pytest.fixture
def shares(lab, tmp_path):
    return lab.shares(tmp_path / "copy")


@pytest.fixture
def site(lab):
    with QuickSite(lab.root) as site:
        yield site


def ranking(site, phase="main"):
    return [(row["run"], row["scores"]["accuracy"]) for row in site.leaderboard(phase).json()["rows"]]


def press(site, label):
    """The first button of this label on the organiser's overview."""
    forms = re.findall(r"(?s)<form.*?</form>", site.organiser.get("/organiser").text)
    form = next(form for form in forms if f">{label}</button>" in form)
    fields = dict(re.findall(r'name="(\w+)" value="([^"]*)"', form))
    site.organiser.do(re.search(r'action="([^"]*)"', form)[1], **fields)


def test_the_default_limits_and_share_hold_also_where_no_phase_is_listed(lab, shares):
    lab.settings("")
    with QuickSite(lab.root) as site:
        (red,) = site.teams("Red")
        found = [red.submit("open", lab.answer(shares[0][:6])) for _ in range(5)]
        assert red.post("open", lab.answer()).status_code == 429 and red.limit("open")["left_total"] == 95
        assert found[0]["scores"]["accuracy"] == 0.3333
        for path in ("/api/v1/leaderboard?task=toy", "/leaderboards/open/toy/d", "/downloads/csv/open/toy/d"):
            assert "0.3333" in site.http.get(path).text and "0.33333" not in site.http.get(path).text
        assert "18 of 60" in site.command("table", "toy", "--details").stdout
        lab.settings(PHASE)
        assert red.limit("main")["left_total"] == 95 and red.read(found[0]["id"])["scores"]


def test_a_demonstration_dataset_has_no_limits(tmp_path):
    write(tmp_path / "demo/campaign.toml", PHASE.replace("toy", "classification"))
    with QuickSite(tmp_path / "demo") as site:
        assert site.team().limit("main")["left_today"] is None and "secret" not in site.http.get("/").text


def test_many_runs_buy_no_better_final_score(site, lab, shares):
    public, private = shares
    many, one = site.teams("Many", "One")
    many.submit("main", lab.answer(public + private[:20]), id="fitted")
    many.submit("main", lab.answer(private), id="lucky")
    one.submit("main", lab.answer(private[:21]), id="only")
    site.release("main")
    assert ranking(site) == [("One_only", 0.5), ("Many_fitted", pytest.approx(20 / 42))]


def test_a_suspended_team_is_told_and_is_in_no_table_until_that_is_lifted(site, lab):
    red, blue = site.teams("Red", "Blue")
    member = red.member()
    red.submit("main", lab.answer(), id="a")
    blue.submit("main", lab.answer([]), id="a")
    site.organiser.do(f"/organiser/teams/{red.number}", act="suspend")
    assert ranking(site) == [("Blue_a", 0)] and "Red_a" not in site.http.get(f"{BOARD}?runs=all").text
    assert "suspended" in red.post("main").json()["detail"] and "is suspended" in member.read("/team")
    site.command("team", "suspend", "Red", "--undo")
    assert ranking(site)[0] == ("Red_a", 1)
    site.command("team", "suspend", "Red")
    site.release("main")
    site.organiser.do(f"/organiser/teams/{red.number}", act="lift")
    assert ranking(site) == [("Blue_a", 0)]


@pytest.mark.parametrize("slip", ["text", "dropped"])
def test_a_changed_input_keeps_the_leaderboard_up_and_is_mended_in_one_step(site, lab, shares, slip):
    public, (red,) = shares[0], site.teams("Red")
    downloaded = lab.answer(public[1:10])
    first, _ = red.submit("main", downloaded, id="a"), red.submit("main", downloaded, id="a")
    if slip == "text":
        lab.texts[public[0]] = "a corrected text"
    else:
        del lab.labels[public[0]]
    lab.save()
    assert ranking(site) == [("Red_a", 0.5)] and "table from before" in site.http.get(BOARD).text
    assert "The input of toy on d has changed (test.jsonl)" in site.organiser.read("/organiser")
    refused = site.organiser.post("/organiser/release/main", sure="on")
    assert refused.status_code == 409 and "answers an earlier version" in text_of(refused)
    press(site, "Accept the stored answers")
    now = 0.5 if slip == "text" else round(9 / 17, 4)
    assert ranking(site) == [("Red_a", now)] and "has changed" not in site.organiser.read("/organiser")
    assert red.read(first["id"])["scores"]["accuracy"] == now
    assert red.submit("main", downloaded)["scores"]["accuracy"] == now


def test_a_gold_that_does_not_load_is_told_and_leaves_the_leaderboard_up(site, lab):
    site.teams("Red")[0].submit("main", lab.answer(), id="a")
    write(lab.root / "tasks/gold.csv", "")
    assert ranking(site) == [("Red_a", 1)] and "Nothing can be scored" in site.organiser.read("/organiser")
    lab.save()
    assert "Nothing can be scored" not in site.organiser.read("/organiser")


def test_after_a_corrected_label_every_submission_has_its_present_score(site, lab, shares):
    (red,) = site.teams("Red")
    sent = [red.submit("main", lab.answer(), id=name) for name in ("a", "a", "b")]
    site.organiser.do(f"/organiser/submissions/{sent[2]['id']}", act="withdraw")
    assert site.organiser.post(f"/organiser/submissions/{sent[0]['id']}", act="withdraw").status_code == 409
    assert not sent[0]["scored_again"] and ranking(site) == [("Red_a", 1)]
    lab.labels[shares[0][0]] = other(lab.labels[shares[0][0]])
    lab.save()
    for found in red.get("submissions").json():
        assert (found["scores"]["accuracy"], found["scored_again"]) == (0.9444, True)
        assert "scored again" in found["message"]


def test_a_released_table_stays_and_a_correction_stands_beside_it(site, lab, shares):
    red, blue = site.teams("Red", "Blue")
    first = red.submit("main", lab.answer(), id="a")
    blue.submit("main", lab.answer(shares[1][:21]), id="a")
    site.release("main")
    site.organiser.do(f"/organiser/submissions/{first['id']}", act="withdraw")
    told = site.organiser.read("/organiser")
    assert "The released table stays as it is" in told and "differs from today's, for Red_a" in told
    assert site.organiser.post("/organiser/correct/main", sure="on").status_code == 409
    site.organiser.do("/organiser/correct/main", sure="on", reason="Red <b>withdrew</b>")
    board = site.leaderboard("main").json()
    assert ranking(site) == [("Red_a", 1), ("Blue_a", 0.5)]
    assert [row["run"] for row in board["corrections"][0]["rows"]] == ["Blue_a"]
    page = site.http.get(BOARD).text
    assert f"Correction of {datetime.now(UTC):%Y-}" in page and "Red &lt;b&gt;withdrew" in page
    assert "Red_a" not in site.http.get("/downloads/csv/main/toy/d?correction=1").text
    assert "differs" not in site.organiser.read("/organiser")


def test_a_release_shows_what_it_cuts_off_and_waits_for_errors_and_a_broken_scorer(tmp_path):
    root = toy_campaign(tmp_path / "toy", {"main": "total = 1\ncloses = 2100-01-01T00:00:00Z"})
    with QuickSite(root) as site:
        red, blue = site.teams("Red", "Blue")
        blue.submit("main", answer(5), id="a")
        failed = red.submit("main", answer(order=f"raise {root}/never"), id="a")
        site.organiser.do(f"/organiser/teams/{red.number}/grant", phase="main", closes="2101-01-01T00:00")
        shown = site.organiser.read("/organiser/release/main")
        assert (
            "Red has an extension until 1 Jan 2101" in shown and "Blue_a" in shown and failed["id"] in shown
        )
        assert failed["id"] in site.command("release", "main", "--yes", code=2).stderr
        red.submit("main", answer(3), id="b")
        retried = site.organiser.post(f"/organiser/submissions/{failed['id']}", act="retry")
        assert retried.status_code == 409 and "past its limit" in retried.text
        kind = (root / "tasks/toy.py").read_text()
        write(root / "tasks/toy.py", kind.replace("order, words = answer", "1 / 0"))
        assert len(site.ranking("main")) == 2 and "The scorer of toy on main fails" in site.organiser.read(
            "/organiser"
        )
        assert (
            site.organiser.post("/organiser/release/main", sure="on", set_aside=failed["id"]).status_code
            == 409
        )
        write(root / "tasks/toy.py", kind)
        site.command("release", "main", "--yes", "--set-aside", failed["id"])
        assert (
            site.ranking("main") == [("Blue_a", 0.25), ("Red_b", 0.15)]
            and red.post("main").status_code == 403
        )


def test_a_cut_off_or_renamed_phase_waits_also_across_a_restart(lab):
    lab.settings(PHASE + 'total = 1\nscores = "blind"\n')
    with QuickSite(lab.root) as site:
        red = site.team()
        found = red.submit("main", lab.answer())
        for text in (PHASE.replace("main", "final") + 'total = 1\nscores = "blind"\n', PHASE + "total = 1\n"):
            lab.settings(text)
            site.start()
            assert site.leaderboard("main").status_code == 403 and red.read(found["id"])["scores"] is None
            assert red.post(None).status_code == 429
        assert site.organiser.post("/organiser/edit", edit="another").status_code == 409
        press(site, "Confirm the edit")
        assert ranking(site) == [(found["run"], 1)]


def test_a_file_that_is_cut_off_in_a_phase_to_come_gives_out_no_input(site, lab):
    write(lab.root / "tasks/next.csv", (lab.root / "tasks/gold.csv").read_text())
    write(lab.root / "tasks/toy.toml", SPEC + '[datasets.next]\ngold = "next.csv"\n')
    start = PHASE.replace('"toy"', '"toy/d"') + '[[phases]]\nname = "next"\ntasks = ["toy/next"]\n'
    lab.settings(start + "opens = 2100-01-01T00:00:00Z\n")
    team = site.team()
    team.submit("main", lab.answer())
    lab.settings(start)
    assert team.member().get("/input/next/toy/next").status_code == 403


def test_a_phase_whose_share_is_lost_is_not_served(site, lab):
    red = site.team()
    found = red.submit("main", lab.answer())
    shutil.move(lab.root / "runs/.private", lab.root / "backup")
    site.start()
    assert "is not served" in str(site.said) and "is lost" in site.organiser.read("/organiser")
    assert (site.leaderboard("main").status_code, red.post("main", lab.answer()).status_code) == (503, 503)
    assert red.read(found["id"])["scores"] is None
    shutil.move(lab.root / "backup", lab.root / "runs/.private")
    assert ranking(site) == [(found["run"], 1)]


@pytest.mark.parametrize("name", ["run.json", "cases/all/answer.txt"])
def test_a_restored_run_is_back_at_once(site, lab, name):
    site.teams("Red")[0].submit("main", lab.answer(), id="a")
    path = lab.root / "runs/toy/d/Red_a" / name
    whole = path.read_bytes()
    path.write_bytes(b"damaged")
    site.start()
    assert ranking(site) == []
    path.write_bytes(whole)
    assert ranking(site) == [("Red_a", 1)]


def test_a_sorted_gold_is_not_given_out(lab):
    lab.labels = dict(sorted(lab.labels.items(), key=lambda item: item[1]))
    lab.save()
    with QuickSite(lab.root) as site:
        member = site.team().member()
        assert member.get("/input/main/toy/d").status_code == 503
        assert 'write order = "shuffle"' in site.organiser.read("/organiser")
        write(lab.root / "tasks/toy.toml", SPEC + 'order = "shuffle"\n')
        assert member.get("/input/main/toy/d").status_code == 200


def test_problems_name_nothing_of_a_hidden_input(tmp_path):
    root = tmp_path / "tags"
    write(root / "tasks/gold.txt", "Secret\tO\nVienna\tB-LOC\n\nWhisper\tO\n")
    write(
        root / "tasks/toy.toml",
        'id = "toy"\nkind = "tagging"\nmeasures = ["span-F1"]\n[datasets.d]\ngold = "gold.txt"',
    )
    write(root / "campaign.toml", PHASE + 'input = "hidden"\n')
    with QuickSite(root) as site:
        team = site.team()
        sent = [team.submit("main", text) for text in ("x\tO\n", "Secret\tO\n", "a\tO\nb\tO\n\nc\tO\n")]
        assert [found["state"] for found in sent] == ["invalid", "invalid", "accepted"]
        seen = str(sent) + "".join(team.member().get(f"/submissions/{found['id']}").text for found in sent)
        assert not re.search("Secret|Vienna|Whisper", seen) and "withheld" in sent[0]["message"]
        assert "Vienna" in site.organiser.read(f"/submissions/{sent[1]['id']}")


def test_a_phase_that_another_release_has_exposed_stays_closed(lab):
    closes = f"closes = {datetime.now(UTC) - timedelta(days=1):%Y-%m-%dT%H:%M:%SZ}\n"
    lab.settings(PHASE + PHASE.replace("main", "second") + closes)
    with QuickSite(lab.root) as site:
        red = site.team()
        red.submit("main", lab.answer())
        site.release("main")
        grant = f"/organiser/teams/{red.number}/grant"
        assert "ended for good" in site.organiser.post(grant, phase="second", closes="2100-01-01T00:00").text
        lab.settings(PHASE + PHASE.replace("main", "second"))
        assert "another phase has released" in red.post("second", lab.answer()).json()["detail"]
        assert Visitor(site).get("/organiser/release/second").status_code == 302


def test_a_comparison_uses_the_last_correction(site, lab, shares):
    red, blue = site.teams("Red", "Blue")
    red.submit("main", lab.answer(), id="a")
    blue.submit("main", lab.answer([]), id="a")
    site.release("main")
    lab.labels = {name: other(label) for name, label in lab.labels.items()}
    lab.save()
    site.organiser.do("/organiser/correct/main", sure="on", reason="The labels were swapped")
    page = text_of(site.http.get("/compare/main/toy/d?first=Red_a&second=Blue_a"))
    assert "Red_a 0.0000 Blue_a 1.0000" in page and "as corrected on" in page


def test_a_tie_a_new_name_and_a_suspension_are_told(site, lab):
    red, blue = site.teams("Red", "Blue")
    for team in (red, blue):
        team.submit("main", lab.answer(), id="first")
    assert "shares first place" in text_of(site.http.get("/"))
    site.organiser.do(f"/organiser/teams/{blue.number}", act="suspend")
    site.organiser.do(f"/organiser/teams/{red.number}", act="rename", name="Crimson")
    assert "Crimson leads" in text_of(site.http.get("/"))
    assert "<small>first</small>" in site.http.get(BOARD).text
    assert "Blue is suspended, so its runs are left out" in site.organiser.read("/organiser/release/main")


def test_a_phase_that_has_not_opened_is_not_released(site, lab):
    lab.settings(PHASE + "opens = 2100-01-01T00:00:00Z\n")
    assert "Review and release" not in site.organiser.read("/organiser")
    refused = site.organiser.post("/organiser/release/main", sure="on")
    assert refused.status_code == 409 and "has no submission yet" in refused.text


def test_the_truth_of_a_later_phase_is_not_given_out_as_training_data(site, lab):
    write(lab.root / "tasks/next.csv", (lab.root / "tasks/gold.csv").read_text().replace("the text", "more"))
    later = '[datasets.next]\ngold = "next.csv"\ntrain = "gold.csv"\n'
    write(lab.root / "tasks/toy.toml", SPEC + 'train = "next.csv"\n' + later)
    lab.settings(PHASE.replace("toy", "toy/d") + '[[phases]]\nname = "final"\ntasks = ["toy/next"]\n')
    member = site.team().member()
    assert member.get("/input/main/toy/d").status_code == 503
    assert "next.csv, which is the truth of toy on next" in site.organiser.read("/organiser")
    assert member.get("/input/final/toy/next").status_code == 200
    with chdir(lab.root), pytest.raises(SharedTaskError, match="which is the truth of toy on next"):
        Campaign().export("toy", "public", dataset="d")
