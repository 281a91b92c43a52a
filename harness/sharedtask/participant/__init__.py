"""All of the harness that a program sees. It imports nothing else of ours.

`Case` is here. `Annealer` is in `.annealer`, `select` in `.qubo`, and the relevance predictors in
`.relevance`, so that a program loads only the libraries that it uses.
"""

from sharedtask.participant.case import Case

__all__ = ["Case"]
