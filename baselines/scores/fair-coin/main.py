"""Stands in for a system that is right on about half of the items. It evaluates nothing."""

import json
import random

from sharedtask.participant import Case

case = Case()
toss = random.Random("fair-coin").random
ids = (case.input / "ids.txt").read_text("utf-8").splitlines()
case.answer(json.dumps({"id": name, "score": int(toss() < 0.5)}) for name in ids)
