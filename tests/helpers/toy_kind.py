"""A kind for the server's tests: guess a word for each item. A first line of `# ORDER` steers its scorer."""

import time
from pathlib import Path

from sharedtask.kinds import Answer, File, Kind, Source


class Words(Source):
    truth: File


class Toy(Kind):
    source = Words
    unit = ("item", "items")

    def load(self, source, files):
        return files["truth"].read_text().split()

    def manifest(self, data, case, variant):
        return {"items": len(data)}

    def inputs(self, data, case):
        return {"items.txt": "INPUT-TEXT\n" * len(data)}

    def parse(self, text, manifest, problems):
        lines = text.split("\n")
        order = lines[0].removeprefix("# ") if lines[0].startswith("# ") else ""
        for number, line in enumerate(lines, 1):
            if line.startswith("!"):
                problems.error(f"{line} is no word.", number)
            if line.startswith("?"):
                problems.warning(f"{line} is doubtful.", number)
        words = [line for line in lines if line and not line.startswith("# ")]
        if len(words) != manifest["items"]:
            problems.error(f"there are {len(words)} words, for {manifest['items']} items.")
        return Answer((order, words))

    def score(self, data, case, answer, measures):
        order, words = answer
        verb, _, path = order.partition(" ")
        if verb == "wait":
            Path(f"{path}.reached").touch()
            deadline = time.monotonic() + 120
            while not Path(path).exists() and time.monotonic() < deadline:
                time.sleep(0.02)
        if verb == "raise" and not Path(path).exists():
            raise ValueError(f"the truth starts with {data[0]}")
        if verb == "hoard":
            hoard = b"x" * 600_000_000
            time.sleep(30 if hoard else 0)
        pairs = enumerate(zip(words, data, strict=True))
        return {"right": {f"item{number}": float(word == true) for number, (word, true) in pairs}}
