"""A real server under the load of a deadline, on loopback."""

import json
import random
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

from benchmarks.serving import Connection, Server, serving
from benchmarks.timing import Row, in_turn, seconds

TEAMS, RUNS, CONNECTIONS, TOPICS = 100, 1000, 50, 50
SPEC = """id = "t"
kind = "trec-run"
measures = ["AP", "P@5"]
[datasets.rush]
qrels = "qrels.txt"
[datasets.idle]
qrels = "qrels.txt"
"""


def _run_file(seed: int) -> bytes:
    draw = random.Random(seed)
    lines = (
        f"{topic} Q0 d{document} {rank} {20 - rank} run\n"
        for topic in range(TOPICS)
        for rank, document in enumerate(draw.sample(range(30), 10), 1)
    )
    return "".join(lines).encode()


def _write_campaign() -> None:
    Path("tasks").mkdir()
    Path("tasks/t.toml").write_text(SPEC)
    judged = (f"{topic} 0 d{document} 1\n" for topic in range(TOPICS) for document in range(0, 30, 3))
    Path("tasks/qrels.txt").write_text("".join(judged))
    Path("campaign.toml").write_text('[[phases]]\nname = "open"\ntasks = ["t"]\nper_day = 50\ntotal = 100\n')


def _rush(port: int, tokens: list[str], files: list[bytes]) -> Iterator[Row]:
    def send_share(first: int) -> list[tuple[str, str, float]]:
        connection, sent = Connection(port), []
        for number in range(first, RUNS, CONNECTIONS):
            token, start = tokens[number % TEAMS], time.perf_counter()
            receipt = connection.send(token, "rush", f"r{number}", [files[number]])
            sent.append((token, receipt, time.perf_counter() - start))
        return sent

    start = time.perf_counter()
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        sent = [each for share in pool.map(send_share, range(CONNECTIONS)) for each in share]
    receiving, connection = time.perf_counter() - start, Connection(port)
    states = Counter(connection.ended(token, receipt)["state"] for token, receipt, _ in sent)
    scoring = time.perf_counter() - start
    stored = Counter(
        json.loads(path.read_text())["receipt"] for path in Path("runs/t/rush").glob("*/run.json")
    )
    if states != {"accepted": RUNS} or stored != Counter({receipt for _, receipt, _ in sent}):
        raise SystemExit(f"Runs were lost or doubled: {states}, {stored.total()} stored.")
    waits = [wait for _, _, wait in sent]
    slow = quantiles(waits, n=20)[-1]
    yield Row("A receipt in the rush, 95th percentile", slow, "the median", median(waits))
    yield Row("All 1,000 scored, none lost or doubled", scoring, "all received", receiving)


def _rate(port: int, path: str) -> float:
    def ask_for_a_while(deadline: float) -> int:
        connection, done = Connection(port), 0
        while time.perf_counter() < deadline:
            connection.ask(path)
            done += 1
        return done

    with ThreadPoolExecutor(4) as pool:
        return sum(pool.map(ask_for_a_while, [time.perf_counter() + 1] * 4))


def _leaderboard(port: int) -> Row:
    paths = ["/robots.txt", "/leaderboards/open/t/rush"]
    Connection(port).ask(paths[1])
    empty, page = in_turn(3, *(lambda path=path: _rate(port, path) for path in paths))
    return Row("Serving the leaderboard of the rush", page, "an empty view", empty, "a second")


def _large_upload(server: Server) -> Row:
    web, connection = server.web_process(), Connection(server.port)
    sizes, done = [], threading.Event()

    def watch() -> None:
        while not done.wait(0.01):
            sizes.append(web.memory_info().rss / 10**6)

    watcher = threading.Thread(target=watch)
    watcher.start()
    time.sleep(0.1)
    try:
        connection.send(server.tokens[0], "idle", "large", [b"0 Q0 d1 1 1.0 large run\n\n" * 40_000] * 250)
    finally:
        done.set()
        watcher.join()
    added = max(sizes) - sizes[0]
    return Row("Memory that an upload adds to the web process", added, "the upload", 250, "MB")


def rows() -> Iterator[Row]:
    files = [_run_file(seed) for seed in range(RUNS)]
    _write_campaign()
    with serving(TEAMS) as server:
        server.wait_until_idle()
        connection, token = Connection(server.port), server.tokens[0]
        waits = [
            seconds(lambda: connection.ended(token, connection.send(token, "idle", "r", [files[0]])))
            for _ in range(10)
        ]
        work = "A small file's score on an idle server, the slowest of ten"
        yield Row(work, max(waits), "the median", median(waits))
        yield from _rush(server.port, server.tokens, files)
        server.wait_until_idle()
        yield _leaderboard(server.port)
        yield _large_upload(server)
