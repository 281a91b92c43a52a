"""Prints the seconds that one search of generated vectors takes."""

import sys
import time

import faiss
import numpy as np

from sharedtask.kinds.search import nearest

count, width, asked = map(int, sys.argv[2:])
random = np.random.default_rng(0)
vectors, queries = (random.standard_normal((rows, width), np.float32) for rows in (count, asked))
started = time.perf_counter()
if sys.argv[1] == "ours":
    nearest(vectors, queries, 50, "l2")
else:
    faiss.knn(queries, vectors, 50)
print(time.perf_counter() - started)
