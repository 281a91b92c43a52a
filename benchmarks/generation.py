"""The nine German to English systems of WMT22, from their files to a tested table, as whole processes."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Process, Row, in_turn, process, remove, sharedtask

from sharedtask.sandbox.backends import usable_cpus

REFERENCE = "Online-A"
TABLE = ("table", "generation", "--reference", REFERENCE, "--format", "json")


def _add_and_table(folder: Path) -> float:
    remove("runs", "cache")
    added = sharedtask("add", "generation", folder / "runs", "--dataset", "wmt22-de-en")
    return added.seconds + sharedtask(*TABLE).seconds


def _sacrebleu(folder: Path, jobs: int) -> Process:
    # Its first system is the one that the others are tested against.
    systems = sorted((folder / "runs").iterdir(), key=lambda path: path.stem != REFERENCE)
    references = [folder / "ref.A.en", folder / "ref.B.en"]
    options = ["-m", "bleu", "chrf", "--paired-ar", "--paired-jobs", jobs, "--format", "json"]
    return process(Path(sys.executable).with_name("sacrebleu"), *references, "-i", *systems, *options)


def _check_same_results(ours: Process, peer: Process) -> None:
    rows = {row["run"]: row for row in json.loads(ours.output)["rows"]}
    for system in json.loads(peer.output):
        row = rows[Path(system["system"]).stem]
        for measure, theirs in (("BLEU", system["BLEU"]), ("chrF", system["chrF2"])):
            assert abs(row["scores"][measure] - theirs["score"]) < 1e-6
            assert (
                theirs["p_value"] is None or abs(row["comparisons"][measure]["p"] - theirs["p_value"]) < 0.025
            )


def rows() -> Iterator[Row]:
    folder = Path(os.environ.get("SHAREDTASK_DATA", "")) / "wmt22-de-en"
    if not (folder / "runs").is_dir():
        raise SystemExit("The topic generation needs wmt22-de-en, with its runs, in SHAREDTASK_DATA.")
    (ours,) = in_turn(3, lambda: _add_and_table(folder))
    (again,) = in_turn(3, lambda: sharedtask(*TABLE).seconds)
    peer = _sacrebleu(folder, jobs=len(usable_cpus()))
    _check_same_results(sharedtask(*TABLE), peer)
    yield Row("Nine systems: `add`, then the table", ours, "`sacrebleu --paired-ar`", peer.seconds)
    yield Row("The table again", again, "the first time", ours)
