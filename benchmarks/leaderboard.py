"""A campaign with many teams and runs: storing them, and the site's leaderboard after one more."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
from benchmarks.serving import Connection, Server, serving
from benchmarks.timing import Row, remove, seconds, sharedtask

TEAMS, RUNS, ITEMS, CLASSES, ROUNDS = 1000, 5000, 1000, 5, 3
SPEC = """id = "t"
kind = "classification"
measures = ["macro-F1", "accuracy"]
[datasets.d]
gold = "gold.csv"
"""
PAGE, JSON = "/leaderboards/open/t/d", "/api/v1/leaderboard?task=t"
TRUTH = np.random.default_rng(0).integers(CLASSES, size=ITEMS)


def _file(labels: np.ndarray) -> str:
    return "id,label\n" + "".join(f"{item},{label}\n" for item, label in enumerate(labels.tolist()))


def _run(number: int, skill: float) -> str:
    random = np.random.default_rng(number + 1)
    return _file(np.where(random.random(ITEMS) < skill, TRUTH, random.integers(CLASSES, size=ITEMS)))


def _add(numbers: range) -> float:
    """Milliseconds for each run."""
    remove("in")
    Path("in").mkdir()
    for number in numbers:
        team = number % TEAMS
        Path(f"in/t_team{team}_r{number}.csv").write_text(_run(number, 0.3 + team / TEAMS / 2))
    return sharedtask("add", "t", "in").seconds * 1000 / len(numbers)


def write_campaign() -> None:
    Path("tasks").mkdir()
    Path("tasks/t.toml").write_text(SPEC)
    Path("tasks/gold.csv").write_text(_file(TRUTH))
    Path("campaign.toml").write_text('[[phases]]\nname = "open"\ntasks = ["t"]\n')


def _one_more(server: Server, team: int) -> tuple[float, list[float], float]:
    """The seconds until the page shows the run, each request's seconds, and the most megabytes meanwhile."""
    server.wait_until_idle()
    connection, web = Connection(server.port), server.web_process()
    waits, sizes, page = [], [], b""
    started = time.perf_counter()
    connection.send(server.tokens[team], "d", f"fresh{team}", [_run(RUNS + team, 0.9).encode()])
    while f"fresh{team}".encode() not in page:
        time.sleep(0.1)
        asked = time.perf_counter()
        page = connection.ask(PAGE)
        waits.append(time.perf_counter() - asked)
        sizes.append(web.memory_info().rss / 1e6)
        if asked - started > 300:
            raise SystemExit("The leaderboard does not show the new run.")
    return time.perf_counter() - started, waits, max(sizes)


def _ranking(rows: list[dict[str, object]]) -> list[object]:
    return [(row["run"], row["rank"], row["rank_range"]) for row in rows]


def on_the_site() -> Iterator[Row]:
    with serving(ROUNDS) as server:
        # The site's first submission settles its rules, after which every leaderboard is made anew.
        connection, token = Connection(server.port), server.tokens[0]
        connection.ended(token, connection.send(token, "d", "first", [_run(2 * RUNS, 0.1).encode()]))
        server.wait_until_idle()
        first = seconds(lambda: Connection(server.port).ask(PAGE))
        shown, waits, sizes = zip(*(_one_more(server, team) for team in range(ROUNDS)), strict=True)
        ours = json.loads(Connection(server.port).ask(JSON))["rows"]
    peer = sharedtask("table", "t", "--per-team", "chosen", "--format", "json")
    assert len(ours) == TEAMS and _ranking(ours) == _ranking(json.loads(peer.output)["rows"])
    afresh, requests = "`table --per-team chosen`", [wait * 1000 for own in waits for wait in own]
    yield Row("From one more upload until the page shows it", median(shown), afresh, peer.seconds)
    yield Row("The web process meanwhile: memory", max(sizes), afresh, peer.megabytes, "MB")
    yield Row("The slowest request meanwhile", max(requests), "the median", median(requests), "ms")
    yield Row("The first request after the server starts", first, afresh, peer.seconds)


def rows() -> Iterator[Row]:
    write_campaign()
    tenth, rest = _add(range(RUNS // 10)), _add(range(RUNS // 10, RUNS))
    yield Row(f"`add`, each of {RUNS:,} runs", rest, "each of the first tenth", tenth, "ms")
    yield from on_the_site()
