"""Accounts, the organiser's acts, and edits of campaign.toml while the site is up."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from live_site import Site, Visitor, answer, text_of, toy_campaign
from support import wait_until, write

PHASES = {
    "dev": 'per_day = "unlimited"',
    "once": "total = 1",
    "past": "closes = 2001-01-01T00:00:00Z",
    "final": 'scores = "blind"',
    "practice": "public_share = 0.5",
    "strict": 'tasks = ["toy/practice"]\nscores = "own"\npublic_share = 0.5',
    "mended": "",
    "sealed": 'scores = "blind"',
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(toy_campaign(tmp_path_factory.mktemp("campaign"), PHASES)) as site:
        yield site


def logged(site, words):
    return re.search(rf"\d\d:\d\d UTC {site.organiser.email} {words}", site.organiser.read("/organiser/log"))


def test_a_retry_scores_what_the_scorer_failed_on(site):
    team, mend = site.team(), site.root / "mend"
    found = team.submit("dev", answer(6, order=f"raise {mend}"))
    assert found["state"] == "error" and "TRUTH" not in str(found)
    mend.touch()
    site.organiser.do(f"/organiser/submissions/{found['id']}", act="retry")
    assert team.ended(found["id"])["scores"] == {"right": 0.3} and logged(
        site, f"Retried submission {found['id']}"
    )
    assert site.organiser.post(f"/organiser/submissions/{found['id']}", act="retry").status_code == 409


def test_a_cancelled_submission_ends_and_gives_its_attempt_back(site):
    first, second = site.team(), site.team()
    with site.held_up(first, "once") as running:
        queued = second.send("once")
        assert f"{second.name} queued at place 1" in site.organiser.read("/organiser")
        for team, receipt in ((second, queued), (first, running)):
            site.organiser.do(f"/organiser/submissions/{receipt}", act="cancel")
            found = team.ended(receipt)
            assert (found["state"], team.limit("once")["left_total"]) == ("error", 1)
            assert "cancelled" in found["message"] and logged(site, f"Cancelled submission {receipt}")


def test_a_team_changes_its_runs_until_the_phase_closes_and_cannot_undo_the_organiser(site):
    team, path = site.team(), "/team/runs/dev/toy/dev"
    member = team.member()
    best, other = team.submit("dev", answer(18), id="best"), team.submit("dev", answer(2), id="other")

    def shown():
        return next(row for row in site.leaderboard("dev").json()["rows"] if row["team"] == team.name)

    member.do(path, run=other["run"], change="primary")
    member.do(path, run=other["run"], change="describe", description="Our second idea")
    assert (shown()["run"], shown()["description"]) == (other["run"], "Our second idea")
    member.do(path, run=other["run"], change="withdraw")
    assert shown()["run"] == best["run"]
    other = team.submit("dev", answer(3), id="other")
    assert shown()["scores"] == {"right": 0.15}
    site.organiser.do(f"/organiser/submissions/{other['id']}", act="withdraw")
    member.do(path, run=other["run"], change="withdraw")
    assert member.post(path, run=other["run"], change="restore").status_code == 403
    assert "organiser withdrew" in team.submit("dev", id="other")["message"] and shown()["run"] == best["run"]
    with site.edited('name = "dev"', 'name = "dev"\ncloses = 2001-01-01T00:00:00Z'):
        for change in ("describe", "primary", "withdraw"):
            assert member.post(path, run=best["run"], change=change).status_code == 403


def test_a_release_waits_for_its_queue_and_never_changes(site):
    team = site.team()
    early = team.submit("final", answer(1), id="early")
    # A freeze that the organiser made under the phase's name is neither the release nor in its way.
    site.command("freeze", "final", "--phase", "final")
    assert team.read(early["id"])["scores"] is None
    with site.held_up(team, "final", id="last"):
        site.organiser.do("/organiser/release/final", sure="on")
        assert team.post("final").status_code == 403 and site.leaderboard("final").status_code == 403
    wait_until(lambda: site.leaderboard("final").status_code == 200)
    site.command("withdraw", "toy", f"{team.name}_last", "--dataset", "final")
    assert site.ranking("final") == [(f"{team.name}_last", 1.0)] and logged(site, "Released the phase final")
    assert "frozen as final+released" in text_of(site.http.get("/leaderboards/final/toy/final"))


def test_a_run_from_the_terminal_appears_in_the_strictest_phase_unless_another_is_named(site):
    assert site.ranking("practice") == []
    site.command("add", "toy", write("kept.txt", answer()), "--dataset", "practice", "--team", "Post")
    site.command("add", "toy", write("shown.txt", answer()), "--dataset", "practice", "--phase", "practice")
    assert site.ranking("practice") == [("shown", 1.0)]
    assert "kept" in site.organiser.read("/leaderboards/strict/toy/practice")
    assert "already a team" in text_of(Visitor(site).sign_up().post("/team", name="POST"))
    site.command("withdraw", "toy", "shown", "--dataset", "practice")
    wait_until(lambda: site.ranking("practice") == [], seconds=2)


def test_corrected_truth_is_scored_without_a_restart(site):
    team, truth = site.team(), site.root / "tasks/mended.txt"
    found = team.submit("mended")
    truth.write_text(truth.read_text().replace("TRUTH19", "other"))
    wait_until(lambda: site.ranking("mended") == [(found["run"], 0.95)])
    assert team.read(found["id"])["scores"] == team.submit("mended")["scores"] == {"right": 0.95}


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('title = "Toy lab"', "title = ", "campaign.toml:1: not valid TOML"),
        (
            "total = 1",
            "totl = 1",
            "campaign.toml:11: unknown key 'phases.totl'. The nearest known key is 'total'",
        ),
        (
            "2001-01-01T00:00:00Z",
            "2001-01-01T00:00:00",
            "campaign.toml:16: phases.closes: give the date, the time",
        ),
        ('"toy/once"', '"toy/twice"', "campaign.toml:12: task toy has no dataset 'twice'"),
        ('name = "once"', 'name = "DEV"', "campaign.toml:10: two phases have this name"),
        ('"toy/dev"', '"toy/sealed"', "that the phase 'sealed' hides"),
        ("public_share = 0.5", "public_share = 0.6", "that the phase 'strict' hides"),
        ('tasks = ["toy/dev"]', 'tasks = ["instances"]\npublic_share = 0.5', "is scored by folds"),
    ],
)
def test_a_broken_edit_keeps_the_last_good_settings_and_tells_the_organiser(site, old, new, fault):
    team = site.team()
    with site.edited(old, new):
        assert fault in site.organiser.read("/organiser")
        assert team.limit("once")["left_total"] == 1 and "campaign.toml" not in site.http.get("/").text
    assert "not in force" not in site.organiser.read("/organiser")


def test_an_emptied_file_does_not_open_everything(site):
    with site.edited((site.root / "campaign.toml").read_text(), ""):
        assert "There would be no phase" in site.organiser.read("/organiser")
        assert site.leaderboard("strict").status_code == 403


def test_a_second_server_is_refused(site):
    assert "already being served" in site.command("serve", "--port", "0", code=2).stderr
    assert "cannot listen" in site.command("serve", "--port", site.port, code=2).stderr


def test_the_migrations_match_the_models(site):
    command = [sys.executable, "-m", "sharedtask.server", "makemigrations", "--check", "--dry-run"]
    assert "No changes" in subprocess.check_output(command, cwd=site.root, env=site.variables, text=True)


def test_the_api_keeps_to_its_own_description(site):
    team = site.team()
    team.submit("dev")
    # So that some requests get past the choice of a table.
    write("schemathesis.toml", '[parameters]\n"query.task" = "toy"\n"body.task" = "toy/dev"\n')
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/api/v1/openapi.json"]
    command += ["--header", f"Authorization: Bearer {team.token}", "--checks", f"{checks},ignored_auth"]
    command += ["--seed", "1", "--max-examples", "15", "--phases", "coverage,fuzzing"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0 and "Tested: 9" in done.stdout, done.stdout + done.stderr
