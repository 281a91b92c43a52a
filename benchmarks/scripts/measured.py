"""Runs a command, and ends stderr with its seconds and peak megabytes.

A child's peak starts from its parent's memory, so the parent must be as small as this.
"""

import os
import sys
import time

started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
unit = 1 if sys.platform == "darwin" else 1024
print(f"\n{time.perf_counter() - started} {usage.ru_maxrss * unit / 1e6}", file=sys.stderr)
sys.exit(bool(status))
