"""Scores the runs and tests all pairs. Prints each run's AP."""

import itertools
import json
from pathlib import Path

import ir_measures
import numpy as np
from ir_measures import AP, P, nDCG
from scipy.stats import permutation_test

measures = [nDCG @ 10, AP, P @ 10]
evaluator = ir_measures.evaluator(measures, ir_measures.read_trec_qrels("qrels"))
scores = {measure: {} for measure in measures}
for path in sorted(Path("in").iterdir()):
    for metric in sorted(evaluator.iter_calc(ir_measures.read_trec_run(str(path))), key=lambda m: m.query_id):
        scores[metric.measure].setdefault(path.name, []).append(metric.value)
for runs in scores.values():
    for first, second in itertools.combinations(runs.values(), 2):
        gaps = np.subtract(first, second)
        permutation_test((gaps,), np.mean, permutation_type="samples", vectorized=True, n_resamples=10_000)
print(json.dumps({name: np.mean(values) for name, values in scores[AP].items()}))
