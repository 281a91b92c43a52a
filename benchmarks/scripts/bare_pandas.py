"""Reads dense LETOR files with pandas' C parser, keeping only the values, in single precision."""

import io
import sys

import numpy as np
import pandas as pd

values = range(4, 4 + 2 * int(sys.argv[1]), 2)
frames = []
for path in sys.argv[2:]:
    with open(path, "rb") as file, np.errstate(over="ignore"):
        while block := file.read(16_000_000) + file.readline():
            text = io.BytesIO(block.replace(b":", b" "))
            frames.append(
                pd.read_csv(
                    text,
                    sep=" ",
                    header=None,
                    usecols=[0, 2, *values],
                    dtype=dict.fromkeys(values, np.float32),
                )
            )
print(sum(map(len, frames)))
