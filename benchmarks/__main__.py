"""Each piece of work beside its peer, in the same run. It prints the tables of docs/performance.md."""

import argparse
import compileall
import importlib
import os
import platform
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import psutil

import sharedtask

# The page's headings, each with the topics that make up its table.
SECTIONS = {
    "Large test sets of labels": ("labels",),
    "Machine translation": ("generation",),
    "A TREC track": ("trec", "large_run"),
    "A long leaderboard": ("leaderboard",),
    "The server": ("server",),
    "Learning to rank and image search": ("letor", "scoring", "search"),
    "Overheads": ("startup", "sandbox", "broker"),
}
TOPICS = [topic for topics in SECTIONS.values() for topic in topics]


def print_machine() -> None:
    memory = psutil.virtual_memory().total / 2**30
    print("## Method\n\n| System | Cores | Memory | Python |\n|---|--:|--:|--:|")
    system = f"{platform.system()} on {platform.machine()}"
    print(f"| {system} | {os.cpu_count()} | {memory:.0f} GB | {platform.python_version()} |")


def print_rows(topic: str) -> None:
    module, started = importlib.import_module(f"benchmarks.{topic}"), time.monotonic()
    with tempfile.TemporaryDirectory(prefix="sharedtask-bench-") as folder, chdir(folder):
        os.environ.update(SHAREDTASK_CACHE=f"{folder}/cache", SHAREDTASK_RUNS=f"{folder}/runs")
        for row in module.rows():
            print(row, flush=True)
    print(f"The topic {topic} took {time.monotonic() - started:.0f} s.", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"default: {' '.join(TOPICS)}")
    asked = parser.parse_args().topics or TOPICS
    if unknown := set(asked) - set(TOPICS):
        parser.error(f"there is no topic {min(unknown)}")
    if data := os.environ.get("SHAREDTASK_DATA"):
        os.environ["SHAREDTASK_DATA"] = str(Path(data).resolve())
    # The servers that are timed must never touch a real campaign's database.
    os.environ.pop("DATABASE_URL", None)
    # As in an installed package.
    compileall.compile_dir(Path(sharedtask.__file__).parent, quiet=1)
    print_machine()
    for heading, topics in SECTIONS.items():
        if chosen := [topic for topic in topics if topic in asked]:
            print(f"\n## {heading}\n\n| Work | Ours | Beside | Its figure | Ratio |\n|---|--:|---|--:|--:|")
            for topic in chosen:
                print_rows(topic)


main()
