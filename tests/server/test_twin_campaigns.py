"""Two campaigns that differ only by a permutation of the private labels look the same until a release."""

import io
import random
import re
import zipfile
from contextlib import chdir, suppress
from pathlib import Path

import pytest

from labelled import PHASE, Labelled, other
from live_site import Visitor
from quick_site import QuickSite
from sharedtask import Campaign, SharedTaskError
from support import write

# What differs between any two sites: times and their places in a chart, secrets, receipts and addresses.
OWN = re.compile(
    r"\d{4}-\d\d-\d\d[T ][\d:.]+|(csrfmiddlewaretoken|key)\" value=\"\w+|\b[0-9a-f]{20}\b"
    r'|x\d?="[\d.]+%"|data-value="\d{10}"|\d\d? \w{3} \d{4}, \d\d:\d\d|person\d+|127\.0\.0\.1:\d+'
)
TABLE = "main/toy/d"
PAGES = ["/", "/tasks/toy", "/team", f"/submit/{TABLE}", "/api/v1/leaderboard?task=toy", f"/input/{TABLE}"]
PAGES.append(f"/compare/{TABLE}?first=Red_v&second=Blue_u")
for start in ("/leaderboards", *(f"/downloads/{form}" for form in ("csv", "tex", "md", "units", "json"))):
    PAGES += [f"{start}/{TABLE}", f"{start}/{TABLE}?runs=all"]
ACTS = ["send", "send", "spoil", "primary", "withdraw", "suspend", "cut", "label", "text", "drop", "restart"]


class Play:
    def __init__(self, site, lab, shares, seed):
        self.site, self.lab, self.rng = site, lab, random.Random(seed)
        self.public, self.private = map(list, shares)
        self.teams = site.teams("Red", "Blue")
        self.members = {team: team.member() for team in self.teams}
        self.settings = (lab.root / "campaign.toml").read_text()
        self.sent, self.reports = [], 0

    def send(self, spoilt=""):
        rows = "".join(f"{name},{self.rng.choice('ab')}\n" for name in self.lab.labels)
        team = self.rng.choice(self.teams)
        response = team.post("main", f"id,label\n{rows}{spoilt}", id=self.rng.choice("uvw"))
        if response.status_code == 202:
            self.sent.append((team, team.ended(response.json()["id"])))

    def spoil(self):
        self.send("nobody,c\n")

    def _change(self, change):
        team, found = self.rng.choice([pair for pair in self.sent if pair[1]["run"]])
        self.members[team].post(f"/team/runs/{TABLE}", run=found["run"], change=change)

    def primary(self):
        self._change("primary")

    def withdraw(self):
        self._change("withdraw")

    def suspend(self):
        self.site.organiser.do(f"/organiser/teams/{self.rng.choice(self.teams).number}", act="suspend")
        yield
        for team in self.teams:
            self.site.organiser.do(f"/organiser/teams/{team.number}", act="lift")

    def cut(self):
        self.lab.settings(self.settings[: self.rng.randrange(len(self.settings))])
        yield
        self.lab.settings(self.settings)

    def label(self):
        """The same public correction in both, and one more exchange of two private labels."""
        labels, name = self.lab.labels, self.rng.choice(self.public)
        labels[name] = other(labels[name])
        first, second = self.rng.sample(self.private, 2)
        labels[first], labels[second] = labels[second], labels[first]
        self.lab.save()

    def _mended(self):
        self.lab.save()
        yield
        for number in set(re.findall(r"/organiser/troubles/\d+", self.site.organiser.get("/organiser").text)):
            self.site.organiser.do(number, act="mend")

    def text(self):
        self.lab.texts[self.rng.choice(self.private)] += " as corrected"
        return self._mended()

    def drop(self):
        del self.lab.labels[self.public.pop()]
        return self._mended()

    def restart(self):
        self.site.stop()
        self.site.start()

    def _on_the_site(self):
        receipts = [f"/submissions/{found['id']}" for _, found in self.sent]
        for reader in (Visitor(self.site), *self.members.values()):
            for path in PAGES + receipts:
                response = reader.get(path)
                if path.startswith("/input") and response.status_code == 200:
                    files = zipfile.ZipFile(io.BytesIO(response.content))
                    yield path, str({name: files.read(name) for name in sorted(files.namelist())})
                else:
                    yield path, f"{response.status_code} {response.text}"
        for team in self.teams:
            yield from ((route, team.get(route).text) for route in ("me", "submissions"))

    def _at_the_terminal(self):
        campaign = Campaign(jobs=1)
        self.reports += 1
        folder = Path(f"reports/{self.reports}")
        for team in (None, "Red"):
            with suppress(SharedTaskError):
                yield "table", campaign.table("toy", team=team).to_csv()
                yield "scores", campaign.scores("toy", team=team).to_csv()
                campaign.report(folder / str(team), team=team)
        with suppress(SharedTaskError):
            campaign.archive(folder / "archive")
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            yield str(path), path.read_text(encoding="latin-1")

    def view(self):
        with chdir(self.lab.root):
            found = [*self._on_the_site(), *self._at_the_terminal()]
        return [(OWN.sub("", name), OWN.sub("", text)) for name, text in found]

    def views(self, acts):
        for _ in range(4):
            self.send()
        for act in self.rng.sample(acts, len(acts)):
            for _ in getattr(self, act)() or ():
                yield f"during {act}", self.view()
            yield act, self.view()


@pytest.mark.parametrize(
    ("seed", "scores", "acts"),
    [
        (1, "public", ["label", "drop"]),
        pytest.param(2, "public", ACTS, marks=pytest.mark.slow),
        pytest.param(3, "own", ACTS, marks=pytest.mark.slow),
        pytest.param(4, "blind", ACTS, marks=pytest.mark.slow),
    ],
)
def test_the_private_labels_change_nothing_that_a_team_or_a_visitor_sees(tmp_path, seed, scores, acts):
    seen, released = [], []
    for twin in range(2):
        lab = Labelled.make(tmp_path / f"twin{twin}", seed=seed)
        lab.settings(f'title = "Twins"\n{PHASE}per_day = 50\nscores = "{scores}"\n')
        write(lab.root / "tasks/toy.md", "Guess the labels.")
        shares = lab.shares(tmp_path / f"copy{twin}")
        private = [lab.labels[name] for name in shares[1]]
        random.Random(twin).shuffle(private)
        lab.labels.update(zip(shares[1], private, strict=True))
        lab.save()
        with QuickSite(lab.root) as site:
            seen.append(list(Play(site, lab, shares, seed).views(acts)))
            site.release("main")
            released.append([row["scores"] for row in site.leaderboard("main").json()["rows"]])
    for (act, first), (_, second) in zip(*seen, strict=True):
        for ours, theirs in zip(first, second, strict=True):
            assert ours == theirs, f"after {act}, {ours[0]} differs"
    assert released[0] != released[1] and all(released)
    assert scores == "blind" or "accuracy" in dict(seen[0][-1][1])["submissions"]
