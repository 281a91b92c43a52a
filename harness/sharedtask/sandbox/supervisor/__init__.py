"""The parent of a sandboxed program, and PID 1 under bubblewrap.

It starts once for every case, in a bare interpreter, so it imports only quick parts of the standard
library and nothing of the harness.
"""
