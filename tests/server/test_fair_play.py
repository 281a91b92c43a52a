"""Runs that are too much alike."""

import random
import re
from unittest import mock

import numpy as np
import pytest

from quick_site import QuickSite
from sharedtask.stats import overlap
from support import write

ITEMS = 300
TRUTH = random.Random(0).choices("abcde", k=ITEMS)
SPEC = """id = "t"
kind = "classification"
measures = ["accuracy"]
[datasets.d]
gold = "gold.tsv"
sample = "sample.tsv"
order = "keep"
"""


def guesses(seed):
    draw = random.Random(seed)
    return [draw.choice("abcde") if draw.random() < 0.4 else label for label in TRUTH]


def changed(labels, start=0):
    """In 1% of its answers."""
    return [("a" if label != "a" else "b") if n % 100 == start else label for n, label in enumerate(labels)]


def as_file(labels):
    return "id\tlabel\n" + "".join(f"i{number}\t{label}\n" for number, label in enumerate(labels))


@pytest.fixture
def site(tmp_path):
    root = write("campaign/tasks/t.toml", SPEC).absolute().parents[1]
    rows = "".join(f"i{number}\tword{number}\t{label}\n" for number, label in enumerate(TRUTH))
    write(root / "tasks/gold.tsv", f"id\ttext\tlabel\n{rows}")
    write(root / "tasks/sample.tsv", as_file(guesses("sample")))
    write(root / "campaign.toml", '[[phases]]\nname = "dev"\ntasks = ["t"]\nscores = "blind"')
    with QuickSite(root) as site:
        yield site


def send(team, text, **fields):
    text = text if isinstance(text, str) else as_file(text)
    assert team.submit("dev", {"run.tsv": text}, task="t", **fields)["state"] == "accepted"


def findings(site):
    site.organiser.do("/organiser/fair-play", act="look")
    rows = re.findall(r"<tr><td>.*?</tr>", site.organiser.get("/organiser/fair-play").text, re.S)
    return {tuple(re.findall(r'teams/\d+">([^<]*)', row)): row for row in rows}


def test_copies_are_shown_and_honest_perfect_and_sample_runs_are_not(site):
    teams = dict(zip("ABCDEFG", site.teams(*(f"Team{letter}" for letter in "ABCDEFG")), strict=True))
    for letter in "ABCDE":
        send(teams[letter], guesses(letter), id="first")
    send(teams["A"], changed(guesses("A"), 7))
    for start, letter in enumerate("CD"):
        for labels in (TRUTH, guesses("sample"), changed(guesses("sample"), start)):
            send(teams[letter], labels)
    assert findings(site) == {}
    assert "Nothing stands out among 5 teams" in site.organiser.read("/organiser/fair-play")

    header, *lines = as_file(guesses("B")).splitlines()
    send(teams["F"], "\r\n".join([header, *reversed(lines)]), id="<b>")
    send(teams["G"], changed(guesses("A")), id="hidden")
    send(teams["G"], guesses("G"), id="hidden")
    assert "3 submissions were accepted" in site.organiser.read("/organiser/fair-play")
    site.organiser.do(f"/organiser/teams/{teams['G'].number}", act="rename", name="Renamed")
    found = findings(site)
    assert list(found) == [("TeamB", "TeamF"), ("TeamA", "Renamed")] and findings(site) == found
    assert "All of their answers" in found["TeamB", "TeamF"] and "&lt;b&gt;" in found["TeamB", "TeamF"]
    assert re.search(r"(9\d|100)% of the better run's mistakes, where \d+% is", found["TeamA", "Renamed"])
    assert "a reason to look, and no proof" in site.organiser.read("/organiser/fair-play")


def test_a_look_is_asked_for_once_and_names_a_table_that_fails(site):
    for team in site.teams("Red", "Blue"):
        send(team, guesses(team.name))
    with mock.patch.object(site, "work"):
        for _ in range(2):
            site.organiser.do("/organiser/fair-play", act="look")
        assert "are being compared" in site.organiser.read("/organiser/fair-play")
    write(site.root / "tasks/gold.tsv", "")
    page = site.organiser.read("/organiser/fair-play")
    assert "could not be compared" in page and "Nothing stands out" not in page
    assert site.organiser.read("/organiser/log").count("to be compared") == 1


def test_shared_mistakes_are_counted_as_sets_count_them():
    draw = random.Random(1)
    sets = [{draw.randrange(50 if n % 2 else 10**4) for n in range(draw.randrange(90))} for _ in range(70)]
    shared = overlap.shared_counts([np.array(list(each), np.uint64) for each in sets])
    assert shared.tolist() == [[len(first & second) for second in sets] for first in sets]


@pytest.mark.parametrize(
    ("first", "second", "common", "alike"),
    [(100, 100, 91, True), (100, 100, 89, False), (5, 5, 5, False), (13, 13, 13, True), (50, 201, 50, False)],
)
def test_few_mistakes_or_a_much_worse_run_are_no_sign(first, second, common, alike):
    assert overlap.are_alike(np.array([[first, common], [common, second]], np.float32))[0, 1] == alike
