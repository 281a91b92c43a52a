import numpy as np
import pytest

from support import trec_spec, write

NAMES = {
    "best": 1,
    "middle": 5,
    "poor": 20,
    "a_&%#$~^{}\\": 6,
    "<script>x<": 7,
    "[red]b": 8,
    "=cmd|x": 9,
    "Łódź Bąk 東": 10,
}


def ranked_at(places):
    """A run in which each topic's one relevant document is at this place, so that AP is 1 / place."""
    return "".join(
        f"{topic} Q0 {'hit' if rank == place else rank} {rank} {-rank} r\n"
        for topic, place in enumerate(places)
        for rank in range(1, place + 1)
    )


@pytest.fixture
def add_runs(campaign):
    """Stores runs of task t, given the places of their hits."""

    def add(runs, tables="", team=None):
        topics = len(next(iter(runs.values())))
        task = trec_spec(
            "".join(f"{topic} 0 hit 1\n" for topic in range(topics)), ["AP", "P@5"], tables=tables
        )
        for name, places in runs.items():
            assert campaign.add(task, write(f"in/{name}", ranked_at(places)), team=team or name)[
                "valid"
            ].all()

    return add


@pytest.fixture
def places(add_runs):
    """Eight stored runs on 30 topics, most with awkward names."""
    random = np.random.default_rng(0)
    runs = {name: random.integers(1, lowest + 1, 30) for name, lowest in NAMES.items()}
    add_runs(runs)
    return runs
