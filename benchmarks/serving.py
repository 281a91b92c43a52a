"""A real server on loopback, for the campaign in the working folder, and a client of it."""

import http.client
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

ADD_TEAMS = """
import sys
from sharedtask.server.processes.starting import add_team
for number in range(int(sys.argv[1])):
    print(add_team(f"team{number}"))
"""


class Connection:
    def __init__(self, port: int) -> None:
        self._http = http.client.HTTPConnection("127.0.0.1", port, timeout=120)

    def ask(self, path: str, token: str = "", body: Iterable[bytes] | None = None, length: int = 0) -> bytes:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        if body:
            headers |= {"Content-Type": "multipart/form-data; boundary=cut", "Content-Length": str(length)}
        self._http.request("POST" if body else "GET", path, body, headers)
        response = self._http.getresponse()
        content = response.read()
        if response.status >= 400:
            raise SystemExit(f"{path}: {response.status} {content[:300]!r}")
        return content

    def send(self, token: str, dataset: str, name: str, chunks: list[bytes]) -> str:
        fields = {"task": "t", "dataset": dataset, "id": name}
        start = '--cut\r\nContent-Disposition: form-data; name="{}"'
        head = "".join(f"{start.format(key)}\r\n\r\n{value}\r\n" for key, value in fields.items())
        head += f'{start.format("file")}; filename="run.txt"\r\n\r\n'
        body = [head.encode(), *chunks, b"\r\n--cut--\r\n"]
        return str(json.loads(self.ask("/api/v1/submissions", token, body, sum(map(len, body))))["id"])

    def ended(self, token: str, receipt: str) -> dict[str, object]:
        while True:
            found = json.loads(self.ask(f"/api/v1/submissions/{receipt}", token))
            if found["state"] not in ("queued", "running"):
                return dict(found)
            time.sleep(0.05)


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process
    tokens: list[str]
    """Those of the teams team0, team1 and so on."""

    def web_process(self) -> psutil.Process:
        """The one that answers requests, which gunicorn forks from the one that `serve` starts."""
        (arbiter,) = (child for child in self.process.children() if "web" in child.cmdline())
        return arbiter.children()[0]

    def wait_until_idle(self) -> None:
        def busy_seconds() -> float:
            return sum(sum(child.cpu_times()[:2]) for child in self.process.children(recursive=True))

        while True:
            before = busy_seconds()
            time.sleep(1)
            if busy_seconds() - before < 0.25:
                return


@contextmanager
def serving(teams: int) -> Iterator[Server]:
    command = [sys.executable, "-m", "sharedtask", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = int(re.findall(r":(\d+)", process.stdout.readline())[-1])
            tokens = subprocess.check_output([sys.executable, "-c", ADD_TEAMS, str(teams)], text=True)
            Connection(port).ask("/robots.txt")
            yield Server(port, psutil.Process(process.pid), tokens.split())
        finally:
            process.terminate()
