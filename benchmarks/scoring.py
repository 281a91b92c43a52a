"""Scoring sets of features on MQ2008, which trains a ranker for each."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from benchmarks.timing import Row, script, sharedtask

from sharedtask.environment import open_campaign

RUNS = 40


def rows() -> Iterator[Row]:
    campaign = open_campaign()
    track = campaign.track(campaign.task("1A"), "MQ2008", None)
    if track.absence:
        raise SystemExit("The topic scoring needs mq2008 in SHAREDTASK_DATA.")
    random = np.random.default_rng(0)
    Path("in").mkdir()
    for number in range(RUNS):
        np.savetxt(f"in/1A_MQ2008_A_{number}.txt", 1 + random.choice(46, 23, replace=False), "%d")
    folders = [part.folder for part in (track.data.train, track.data.validation, track.data.test)]
    ours, peer = sharedtask("add", "1A", "in"), script("bare_lightgbm", "in", *folders)
    yield Row(f"`add`, {RUNS} runs on MQ2008", ours.seconds, "LightGBM on every core", peer.seconds)
