"""Stands in for a system that is right on about two thirds of the items. It evaluates nothing."""

import json
import random

from sharedtask.participant import Case

case = Case()
toss = random.Random("loaded-coin").random
ids = (case.input / "ids.txt").read_text("utf-8").splitlines()
case.answer(json.dumps({"id": name, "score": int(toss() < 2 / 3)}) for name in ids)
