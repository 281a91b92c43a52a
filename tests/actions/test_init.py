"""`init --kind`."""

from pathlib import Path

import pytest

from sharedtask import Campaign
from sharedtask.model.registry import installed
from support import cli

WITH_A_TEMPLATE = [
    "classification",
    "tagging",
    "generation",
    "scorer",
    "regression",
    "question-answering",
    "scores",
]


@pytest.mark.parametrize("kind", sorted(installed()))
def test_init_gives_a_working_campaign_of_any_kind(kind):
    cli("init", "--kind", kind)
    (path,) = Path("tasks").glob("*.toml")
    assert f'kind = "{kind}"' in path.read_text()
    # The other kinds start from a bundled task, whose baselines the conformance tests run.
    if kind in WITH_A_TEMPLATE:
        table = Campaign().baseline(path.stem)
        assert list(table["status"]) == ["ranked", "ranked"] and table["p"].notna().sum() == 1
    else:
        Campaign().export(path.stem, "public")
        assert list(Path("public").rglob("case.json"))


def test_an_unknown_kind_is_told_the_known_ones():
    assert "classification, clustering" in cli("init", "--kind", "ranking", code=2).stderr
    assert not Path("tasks").exists()
