"""Without --jobs, work goes side by side as far as the machine's memory allows."""

import random
import threading
import time

import pytest

from sharedtask.execution import machine_workers as machine_pool
from sharedtask.kinds.trec_run import TrecRun
from support import ECHO_KIND, spec, trec_spec, write


@pytest.mark.parametrize(("free_runs", "side_by_side"), [(100, 2), (1, 1)])
def test_runs_are_scored_side_by_side_within_the_free_memory(campaign, monkeypatch, free_runs, side_by_side):
    run = "".join(f"1 Q0 d{n} {n} {-n} r\n" for n in range(100))
    monkeypatch.setattr(machine_pool, "usable_cpus", lambda: [0, 1])
    monkeypatch.setattr(machine_pool, "BYTES_FOR_A_JOB", 1)
    monkeypatch.setattr(
        machine_pool, "free_bytes", lambda: free_runs * len(run) * machine_pool.PARSED_TO_PLAIN
    )
    working, most, score = set(), [], TrecRun.score

    def watched(*arguments):
        working.add(threading.get_ident())
        time.sleep(0.3)
        most.append(len(working))
        working.remove(threading.get_ident())
        return score(*arguments)

    monkeypatch.setattr(TrecRun, "score", watched)
    assert campaign.add(trec_spec("1 0 d1 1"), [write(name, run) for name in "abcd"])["valid"].all()
    assert max(most) == side_by_side


SEEDED_KIND = """
import random, time

class Seeded(Echo):
    def score(self, data, case, answer, measures):
        random.seed(int(answer))
        time.sleep(0.1)
        return {"gain": {"1": random.random()}}
"""


def test_an_own_kind_that_seeds_the_global_generator_gets_the_scores_of_a_serial_run(campaign, monkeypatch):
    monkeypatch.setattr(machine_pool, "usable_cpus", lambda: [0, 1])
    monkeypatch.setattr(machine_pool, "BYTES_FOR_A_JOB", 1)
    write("tasks/seeded.py", ECHO_KIND + SEEDED_KIND)
    campaign.add(spec("seeded.py:Seeded", ["gain"], ""), [write(f"r{n}", str(n)) for n in range(4)])
    assert sorted(campaign.table("t")["gain"]) == sorted(random.Random(n).random() for n in range(4))
