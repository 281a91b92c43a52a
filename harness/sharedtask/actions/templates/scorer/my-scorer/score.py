"""A scorer to adapt. The truth is in `ref` and the answer in `res`, each with one number a line."""

import json
import math
import os
from pathlib import Path
from statistics import fmean

given, output = Path(os.environ["SHAREDTASK_INPUT"]), Path(os.environ["SHAREDTASK_OUTPUT"])


def refuse(reason: str) -> None:
    """The team reads the reason, so it must say nothing of the truth."""
    (output / "invalid.txt").write_text(reason)
    raise SystemExit


truth = [float(word) for word in (given / "ref" / "my-truth.txt").read_text("utf-8-sig").split()]
try:
    answer = [float(word) for word in (given / "res" / "answer.txt").read_text("utf-8-sig").split()]
except ValueError:
    refuse("The answer must be text with one number on each line.")
if len(answer) != len(truth) or not all(map(math.isfinite, answer)):
    refuse(f"The answer must have {len(truth)} finite numbers, and it has {len(answer)} values.")

errors = [abs(guess - right) for guess, right in zip(answer, truth, strict=True)]
scores = {"MAE": fmean(errors), "RMSE": math.sqrt(fmean(error**2 for error in errors))}
(output / "scores.json").write_text(json.dumps(scores))
# With scores by unit, the table has tests. RMSE is not a mean of such scores, so it needs `units`.
(output / "scores_by_unit.json").write_text(json.dumps({"MAE": dict(enumerate(errors, 1))}))
