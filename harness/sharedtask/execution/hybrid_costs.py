"""Stops a run that the hybrid solver's quota cannot pay for, before any of it is spent."""

from collections.abc import Callable, Sequence

from sharedtask.errors import count
from sharedtask.execution.plans import Plan
from sharedtask.quantumclef.annealing.quota import Account
from sharedtask.quantumclef.annealing.records import Anneal
from sharedtask.quantumclef.annealing.terms import Terms


def past_the_quota(
    plans: Sequence[Plan],
    terms: Terms,
    account_of: Callable[[Plan], Account],
    problems_of: Callable[[Plan], list[Anneal]],
) -> dict[Plan, str]:
    """The plans that could not finish, and why. The solver charges seconds for even the easiest problem."""
    refusals: dict[Plan, str] = {}
    problems: dict[str, list[Anneal]] = {}
    left: dict[str, float] = {}
    for plan in plans:
        if plan.annealer != "H":
            continue
        if plan.program.hash not in problems:
            problems[plan.program.hash] = problems_of(plan)
        sent, account = problems[plan.program.hash], account_of(plan)
        if account.name not in left:
            left[account.name] = max(0, account.limit - terms.quota.spent(account.name, account.quota))
        needed = terms.least_hybrid_seconds(sent)
        if needed <= left[account.name]:
            left[account.name] -= needed
        else:
            refusals[plan] = (
                f"The hybrid solver would charge at least {needed:,.0f} s for the program's "
                f"{count(len(sent), 'problem')}, and {left[account.name]:,.0f} s of the quota "
                f"{account.quota} is left. It was not started, and nothing was spent."
            )
    return refusals
