"""What the annealer charges the runs of one table."""

from collections.abc import Sequence

from sharedtask.errors import count
from sharedtask.execution.plans import Plan
from sharedtask.execution.services import Rehearsal, ServiceMeter
from sharedtask.files import digest
from sharedtask.model.records import Run
from sharedtask.model.track import Track
from sharedtask.quantumclef.annealing.broker import Broker
from sharedtask.quantumclef.annealing.quota import Account, quota_key, team_account
from sharedtask.quantumclef.annealing.records import (
    Anneal,
    AnnealerType,
    RunAnnealing,
    annealing_of,
    ledger_of,
)
from sharedtask.quantumclef.annealing.tasks import anneals, type_called
from sharedtask.quantumclef.annealing.terms import terms_of
from sharedtask.store.layout import Store


def _type_of(plan: Plan) -> AnnealerType:
    return type_called(plan.settings.get("annealer"))


class AnnealingMeter(ServiceMeter):
    def __init__(self, store: Store, track: Track, kind: AnnealerType) -> None:
        self._track = track
        self._terms = terms_of(store, track.task, kind)

    def _account(self, plan: Plan, team_pays: bool) -> Account:
        key = quota_key(_type_of(plan))
        payer = team_account(plan.team) if team_pays else f"run {plan.attempt}"
        return Account(payer, plan.name, key, getattr(self._terms.budget, key))

    def session(self, plan: Plan, case: str, team_pays: bool) -> Broker:
        seed = int(digest(case, plan.seed)[:8], 16)
        account = self._account(plan, team_pays)
        return Broker(_type_of(plan), self._terms.quota, account, seed, plan.seed, self._terms.chip)

    def refusals(self, plans: Sequence[Plan], rehearse: Rehearsal) -> dict[Plan, str]:
        """The hybrid solver charges seconds for even the easiest problem, so its cost is known ahead."""
        refusals: dict[Plan, str] = {}
        problems: dict[str, list[Anneal]] = {}
        left: dict[str, float] = {}
        for plan in plans:
            if _type_of(plan) != "H":
                continue
            if plan.program.hash not in problems:
                cases = rehearse(plan)
                problems[plan.program.hash] = [each for case in cases for each in annealing_of(case).ledger]
            sent = problems[plan.program.hash]
            account = self._account(plan, plan.charges_team(self._track))
            if account.name not in left:
                spent = self._terms.quota.spent(account.name, account.quota)
                left[account.name] = max(0, account.limit - spent)
            needed = self._terms.least_hybrid_seconds(sent)
            if needed <= left[account.name]:
                left[account.name] -= needed
            else:
                refusals[plan] = (
                    f"The hybrid solver would charge at least {needed:,.0f} s for the program's "
                    f"{count(len(sent), 'problem')}, and {left[account.name]:,.0f} s of the quota "
                    f"{account.quota} is left. It was not started, and nothing was spent."
                )
        return refusals

    def facts(self, plan: Plan, run: Run) -> RunAnnealing | None:
        if _type_of(plan) == "S" and not ledger_of(run) and not anneals(self._track.task):
            return None
        return RunAnnealing(annealer=_type_of(plan), largest_clique=self._terms.chip.largest_clique)

    def is_current(self, run: Run) -> bool:
        return not ledger_of(run) or run.extra(RunAnnealing).largest_clique == self._terms.chip.largest_clique

    def left_for(self, team: str) -> str:
        left = self._terms.seconds_left(team)
        amounts = " and ".join(f"{seconds:,.3f} of {key}" for key, seconds in left.items())
        return f"Team {team} has {amounts} left on task {self._track.task.id}."
