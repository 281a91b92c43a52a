"""Small programs in Codabench's manner, for a task of saying whether a number is odd."""

from support import write

NUMBERS = [number * number // 3 for number in range(12)]
SCORER = """
import json, os, sys
truth = open("/app/input/ref/labels.txt").read().split()
print("the truth is", *truth)
answer = open("/app/input/res/prediction.txt").read().split()
if "maybe" in answer:
    open("/app/output/invalid.txt", "w").write("Answer odd or even.")
    sys.exit(1)
right = [a == b for a, b in zip(answer, truth, strict=True)]
timing = "/app/input/res/metadata"
lines = open(timing).read().splitlines() if os.path.exists(timing) else []
seconds = float(dict(line.split(": ") for line in lines).get("elapsedTime", 0))
scores = {"accuracy": sum(right) / len(right), "errors": right.count(False), "seconds": seconds}
json.dump(scores, open("/app/output/scores.json", "w"))
open("/app/output/detailed_results.html", "w").write(f"<h1>Right: {right}</h1><script>alert(1)</script>")
"""
INGESTION = """
import sys
given, output, code = sys.argv[1:]
sys.path.insert(0, code)
from model import predict
numbers = map(int, open(given + "/numbers.txt").read().split())
open(output + "/prediction.txt", "w").write("".join(predict(number) + "\\n" for number in numbers))
"""
MODEL = 'def predict(number):\n    return "odd" if number % 2 else "even"\n'
ALWAYS_ODD = 'def predict(number):\n    return "odd"\n'
SCORING_PROGRAM = {"metadata.yaml": "command: python3 score.py", "score.py": SCORER}
INGESTION_PROGRAM = {
    "metadata": "command: python $ingestion_program/ingest.py $input $output $submission_program",
    "ingest.py": INGESTION,
}


def lines(values):
    return "".join(f"{value}\n" for value in values)


def labels(numbers=NUMBERS, wrong=()):
    odd = [(number + (place in wrong)) % 2 for place, number in enumerate(numbers)]
    return lines("odd" if each else "even" for each in odd)


def folder(path, files):
    for name, text in files.items():
        write(path / name, text)
    return path


def parity_task(root, protocol="", numbers=NUMBERS, scorer=SCORING_PROGRAM, ingestion=INGESTION_PROGRAM):
    """The task `toy`, with the datasets dev and test. In test, every number is one more."""
    tasks = root / "tasks"
    folder(tasks / "scorer", scorer)
    spec = 'id = "toy"\nkind = "scorer"\nmeasures = ["accuracy"]\n[budget]\ncores = 1\nwall_seconds = 20\n'
    spec += f'[protocol]\nscorer = "scorer"\nanswer_name = "prediction.txt"\n{protocol}\n'
    if ingestion:
        folder(tasks / "ingestion", ingestion)
        spec += 'ingestion = "ingestion"\n'
    for name, own in (("dev", numbers), ("test", [number + 1 for number in numbers])):
        folder(tasks / name, {"labels.txt": labels(own), "numbers.txt": lines(own)})
        spec += f'[datasets.{name}]\ntruth = "{name}/labels.txt"\ninput = "{name}/numbers.txt"\n'
    write(tasks / "toy.toml", spec)
    return root
