"""A live track takes its runs before it has any judgments."""

import csv
import io

from live_site import Site, answering, shell_program
from retrieval_track import DOCUMENTS, run_text, track
from support import wait_until, write

PHASE = '[[phases]]\nname = "test"\ntasks = ["t"]\naccepts = ["file", "program"]\ninput = "public"\n'


def test_submissions_are_accepted_unscored_and_get_their_scores_with_the_qrels(tmp_path, monkeypatch):
    root = write(tmp_path / "track/campaign.toml", f'registration = "open"\n{PHASE}').parent
    monkeypatch.chdir(root)
    track(documents=DOCUMENTS)
    with Site(root) as site:
        red, blue = site.teams("Red", "Blue")
        file = red.submit("test", run_text("b a", "a", "invented"), task="t", id="1")
        program = blue.submit("test", shell_program(answering(run_text("a"))), task="t", id="1")
        for found in (file, program):
            assert (found["state"], found["scores"]) == ("accepted", None)
        assert file["unscored"] and "unscored" in file["message"]
        variables = {"SHAREDTASK_SERVER": site.url, "SHAREDTASK_TOKEN": red.token}
        again = write("run.txt", run_text("b a", "a", "invented"))
        said = site.command("submit", "t", again, "--id", "1", **variables).stdout
        assert "unscored until" in said and "not shown" not in said
        page = site.organiser.read(f"/submissions/{file['id']}")
        assert "unscored until" in page and "not shown" not in page
        assert "the collection lacks" in file["problems"][0]["message"]
        assert red.submit("test", "9 Q0 a 1 1 x", task="t")["state"] == "invalid"
        assert site.leaderboard("test", "t").json()["rows"] == []

        refused = site.organiser.post("/organiser/release/test", sure="on")
        assert refused.status_code == 409 and "names no truth" in refused.text
        pool = csv.DictReader(io.StringIO(site.command("pool", "t", "--depth", 1, "--phase", "test").stdout))
        assert {row["document"] for row in pool if row["topic"] == "1"} == {"a", "b"}

        track(documents=DOCUMENTS, qrels="1 0 a 1\n")
        wait_until(lambda: len(site.leaderboard("test", "t").json()["rows"]) == 2)
        scored = next(found for found in red.get("submissions").json() if found["run"])
        assert scored["scores"]["AP"] == 0.5 and not scored["unscored"] and not scored["message"]
        site.release("test", task="t")
        assert [row["run"] for row in site.leaderboard("test", "t").json()["rows"]] == ["Blue_1", "Red_1"]
