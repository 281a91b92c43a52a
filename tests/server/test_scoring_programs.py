"""A site whose task has a scoring program and an ingestion program."""

import pytest

from bundles import ALWAYS_ODD, MODEL, NUMBERS, labels, parity_task
from live_site import text_of, zipped
from quick_site import QuickSite
from sharedtask import SharedTaskError
from support import write

pytestmark = pytest.mark.usefixtures("bubblewrap")
BOTH = 'accepts = ["file", "program"]\n'
ODD_SHARE = round(labels().count("odd") / len(NUMBERS), 4)


def site_of(root, dev="", test="", **task):
    parity_task(root, **task)
    phases = [
        f'[[phases]]\nname = "{name}"\ntasks = ["toy/{name}"]\n{keys}\n'
        for name, keys in (("dev", dev), ("test", test))
    ]
    write(root / "campaign.toml", 'registration = "open"\n' + "".join(phases))
    return QuickSite(root)


def code(text=MODEL, name="model.py"):
    return {"code.zip": zipped({name: text})}


def test_code_needs_no_manifest_however_it_is_packed_and_results_are_still_taken(tmp_path):
    with site_of(tmp_path, BOTH) as site:
        team = site.team()
        results = {"results.zip": zipped({"prediction.txt": labels()})}
        for files in (code(), code(name="mine/model.py"), {"model.py": MODEL}, results):
            assert team.submit("dev", files)["scores"] == {"accuracy": 1}
        crashed = team.submit("dev", code("raise KeyError('mine')"))
        assert crashed["state"] == "failed"
        assert "KeyError: 'mine'" in team.member().read(f"/submissions/{crashed['id']}")
        page = text_of(site.http.get("/tasks/toy"))
        assert "ingestion program starts your code" in page and "SHAREDTASK_OUTPUT" not in page


def test_without_an_ingestion_program_code_is_started_by_its_own_metadata(tmp_path):
    with site_of(tmp_path, BOTH, ingestion=None) as site:
        team = site.team()
        files = {
            "metadata": "command: cp $program/ready.txt $output/prediction.txt",
            "ready.txt": labels(wrong=range(6)),
        }
        assert team.submit("dev", {"code.zip": zipped(files)})["scores"] == {"accuracy": 0.5}
        files = {"metadata": "description: results", "prediction.txt": labels(wrong=[0, 1, 2])}
        assert team.submit("dev", {"results.zip": zipped(files)})["scores"] == {"accuracy": 0.75}


def test_a_crash_of_the_scorer_is_explained_without_the_truth_until_its_log_is_passed_on(tmp_path):
    with site_of(tmp_path, ingestion=None) as site:
        team = site.team()
        refused = team.submit("dev", "maybe\n")
        assert (refused["state"], refused["problems"][0]["message"]) == ("invalid", "Answer odd or even.")

        short, member = team.submit("dev", "odd\nodd\n"), team.member()
        address = f"/submissions/{short['id']}"
        page = member.read(address)
        assert "(2 lines)" in page and "(12 lines)" in page and "the truth is" not in page
        assert member.get(f"{address}/logs/scorer.log").status_code == 404
        assert "ended in an error" in site.organiser.read("/organiser")

        site.organiser.do(f"/organiser{address}", act="pass-log-on", sure="on")
        assert "zip() argument 2 is longer" in member.read(address)
        assert team.read(short["id"])["state"] == "invalid"
        assert "ended in an error" not in site.organiser.read("/organiser")
        # The organiser has not read the log of the next attempt.
        site.organiser.do(f"/organiser{address}", act="retry")
        assert member.get(f"{address}/logs/scorer.log").status_code == 404


def test_detailed_results_are_framed_so_that_they_run_nothing(tmp_path):
    with site_of(tmp_path, ingestion=None) as site:
        team, rival = site.teams("own", "rival")
        address, member = f"/submissions/{team.submit('dev', labels())['id']}", team.member()
        assert f'sandbox title="Detailed results" src="{address}/details"' in member.get(address).text
        framed = member.get(f"{address}/details")
        assert "Right: [True" in framed.text and framed.headers["X-Frame-Options"] == "SAMEORIGIN"
        assert framed.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none';")
        assert rival.member().get(f"{address}/details").status_code == 404


@pytest.mark.parametrize(
    ("keys", "protocol", "shown"),
    [
        ('scores = "blind"', "", False),
        ('input = "hidden"', "", False),
        ('input = "hidden"', 'detailed_results = "detailed_results.html"', True),
    ],
)
def test_detailed_results_keep_what_a_phase_hides(tmp_path, keys, protocol, shown):
    with site_of(tmp_path, keys, protocol=protocol, ingestion=None) as site:
        team = site.team()
        address, member = f"/submissions/{team.submit('dev', labels())['id']}", team.member()
        assert (member.get(f"{address}/details").status_code == 200) == shown
        assert ("<iframe" in member.get(address).text) == shown
        assert ("Only organisers see it" in site.organiser.read(address)) != shown


def test_a_public_share_has_its_score_at_once_and_its_range_later(tmp_path, monkeypatch):
    numbers, wrong = range(8), {"good": [3], "poor": range(1, 8)}
    task = {"protocol": 'units = "lines"', "numbers": numbers, "ingestion": None}
    with site_of(tmp_path, "public_share = 0.5", **task) as site:
        teams = site.teams(*wrong)
        with monkeypatch.context() as idle:
            idle.setattr(site._chores, "do_next", lambda workers: False)
            idle.setattr(site._chores, "look_after_tables", lambda workers, rested: None)
            sent = [team.submit("dev", labels(numbers, wrong[team.name])) for team in teams]
            public = [each["scores"]["accuracy"] for each in sent]
            assert public[0] in (1, 3 / 4) and public[1] in (0, 1 / 4)
            early = site.leaderboard("dev").json()
            assert [row["scores"]["accuracy"] for row in early["rows"]] == public
            assert "still being computed" in str(early)
        later = site.leaderboard("dev").json()
        assert "still being computed" not in str(later)
        assert all(row["rank_range"] for row in later["rows"])

        details, member = f"/submissions/{sent[0]['id']}/details", teams[0].member()
        assert member.get(details).status_code == 404
        site.release("dev")
        private = [row["scores"]["accuracy"] for row in site.leaderboard("dev").json()["rows"]]
        assert [(a + b) / 2 for a, b in zip(public, private, strict=True)] == [7 / 8, 1 / 8]
        assert member.get(details).status_code == 404
        site.organiser.do("/organiser/release/dev/units", by_unit="on", sure="on")
        assert member.get(details).status_code == 200


def test_each_teams_chosen_program_is_run_in_the_later_phase_once(tmp_path):
    closes = "closes = 2100-01-01T00:00:00Z"
    with site_of(tmp_path, BOTH + closes, BOTH + 'programs_from = "Dev"') as site:
        best, chooser, extended, by_hand = site.teams("best", "chooser", "extended", "by-hand")
        for team in (best, chooser):
            team.submit("dev", code(), id="good")
            poor = team.submit("dev", code(ALWAYS_ODD), id="poor")
        chooser.member().do("/team/runs/dev/toy/dev", run=poor["run"], change="primary")
        extended.submit("dev", code())
        by_hand.submit("dev", labels())
        assert site.leaderboard("test").json()["rows"] == []

        # Django is set up only by now.
        from sharedtask.server.models import Grant

        Grant.objects.create(team_id=extended.number, phase="dev", closes="2101-01-01T00:00Z")
        with site.edited(closes, "closes = 2020-01-01T00:00:00Z"):
            rows = site.leaderboard("test").json()["rows"]
            found = [(row["run"], round(row["scores"]["accuracy"], 4)) for row in rows]
            assert found == [("best_good", 1), ("chooser_poor", round(1 - ODD_SHARE, 4))]
            site.start()
            carried = [each for each in best.get("submissions").json() if each["phase"] == "test"]
            assert len(carried) == 1 and "chosen program of an earlier phase" in carried[0]["message"]
            Grant.objects.all().delete()
            assert len(site.leaderboard("test").json()["rows"]) == 3


@pytest.mark.parametrize(
    ("dev", "test", "fault"),
    [
        (BOTH, BOTH + 'programs_from = "trial"', "no phase above this one"),
        ("", BOTH + 'programs_from = "dev"', "takes no programs"),
        ('downloads = ["tasks/test/labels.txt"]', "", "is hidden in toy on test"),
    ],
)
def test_a_slip_in_these_keys_stops_the_site_with_its_line(tmp_path, dev, test, fault):
    with pytest.raises(SharedTaskError, match=rf"campaign.toml:\d+: .*{fault}"):
        site_of(tmp_path, dev, test).start()
