"""Solves one case's problems within a quota, and keeps their ledger."""

import threading
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sharedtask.errors import printable, some
from sharedtask.files import digest
from sharedtask.model.records import CaseRecord
from sharedtask.participant._wire import Message
from sharedtask.quantumclef.annealing.child import Child
from sharedtask.quantumclef.annealing.chips import CHIPS, Chip
from sharedtask.quantumclef.annealing.quota import Account, QuotaLedger
from sharedtask.quantumclef.annealing.records import Anneal, AnnealerType, CaseAnnealing
from sharedtask.quantumclef.annealing.request import AnnealRequest, NotRunError, RefusedError

MOST_PROBLEMS = 100_000
MOST_WARNINGS = 20
SHORTEST_BOOKING_SECONDS = 0.25
CLOCKS = {"S": "cpu", "E": "cpu", "Q": "qpu", "H": "hybrid"}
ID_PREFIXES = {"S": "SA", "E": "E", "Q": "Q", "H": "H"}


class _Booking:
    """The seconds booked for one problem."""

    def __init__(self, quota: QuotaLedger, account: Account) -> None:
        self._quota, self._account = quota, account
        self.number: int | None = None
        self.seconds = 0.0

    def extend(self, least: float, most: float) -> bool:
        if booked := self._quota.book(self._account, self.number, least, most):
            self.number, self.seconds = booked[0], self.seconds + booked[1]
        return booked is not None

    def settle(self, seconds: float) -> None:
        if self.number:
            self._quota.correct(self._account, self.number, seconds - self.seconds)
            self.seconds = seconds


class Broker:
    def __init__(
        self,
        kind: AnnealerType,
        quota: QuotaLedger,
        account: Account,
        seed: int,
        repeat: int = 0,
        chip: Chip = CHIPS["pegasus"],
    ) -> None:
        self.ledger: list[Anneal] = []
        self.warnings: list[str] = []
        self.over_budget: str | None = None
        self._cpus: Sequence[int] = ()
        self._kind, self._quota, self._account, self._seed = kind, quota, account, seed
        self._repeat, self._chip = repeat, chip
        self._child: Child | None = None
        self._asked: Counter[str] = Counter()
        self._closing = threading.Event()
        self._why_closed = ""
        self._busy = threading.Lock()

    def check(self, record: CaseRecord) -> None:
        """The program is told of a solver's failure, and may go on without that problem."""

    def facts(self) -> CaseAnnealing:
        return CaseAnnealing(ledger=self.ledger)

    def keep_to(self, cpus: Sequence[int]) -> None:
        self._cpus = cpus

    def close(self, reason: str = "The program ended first.") -> None:
        """Stop whatever is being solved. The ledger is complete afterwards."""
        if not self._closing.is_set():
            self._why_closed = reason
        self._closing.set()
        with self._busy:
            if self._child:
                self._child.release()
            self._child = None

    def handle(self, header: dict[str, Any], body: bytes) -> Message:
        with self._busy:
            try:
                self._check_open()
                if not (self._child and self._child.alive):
                    self._child = Child.hire(self._kind)
                    self._child.pin(self._cpus)
                if header.get("request") == "type":
                    return {"type": self._kind, "largest_clique": self._chip.largest_clique}, b""
                if header.get("request") == "properties":
                    order = {"order": "describe", "chip": self._chip.topology}
                    return self._child.ask(order, b"", self._check_open)
                return self._solve(self._child, self._read(header, body))
            except RefusedError as error:
                self._warn(f"The annealer did not solve a problem. {error}")
                return {"error": str(error), "final": self.over_budget is not None}, b""

    def _read(self, header: dict[str, Any], body: bytes) -> AnnealRequest:
        try:
            if "unreadable" in header:
                raise RefusedError(f"The request cannot be read: {str(header['unreadable'])[:200]}.")
            return AnnealRequest.read(header, body)
        except RefusedError:
            # It goes in the ledger too, since the program may now solve it some other way.
            unknown = dict.fromkeys(("problem_id", "solver", "qubo_hash"), "")
            nothing = dict.fromkeys(("variables", "reads", "time_us", "charged_us"), 0)
            self.ledger.append(
                Anneal.model_validate({**unknown, **nothing, "type": self._kind, "solved": False})
            )
            raise

    def _check_open(self) -> None:
        if self._closing.is_set():
            raise RefusedError(self._why_closed)
        if len(self.ledger) >= MOST_PROBLEMS:
            self.over_budget = (
                f"A case may send {MOST_PROBLEMS:,} annealing problems, and the program sent more."
            )
            raise RefusedError(self.over_budget)

    def _warn(self, message: str) -> None:
        if len(self.warnings) < MOST_WARNINGS and printable(message) not in self.warnings:
            self.warnings.append(printable(message))

    def _out_of_quota(self, needed: str = "") -> RefusedError:
        account = self._account
        spent = self._quota.spent(account.name, account.quota)
        self.over_budget = (
            f"The quota {account.quota} is {account.limit:g} s, and {spent:.3f} s is spent.{needed}"
        )
        return RefusedError(self.over_budget)

    def _solve(self, child: Child, problem: AnnealRequest) -> Message:
        header, qubo_hash = problem.header, problem.hash()
        if header.asks_for and header.asks_for != self._kind:
            self._warn(
                f"The program asked for annealer {header.asks_for}, and the organiser chose {self._kind}."
            )
        if problem.ignored:
            self._warn(f"The annealer ignored these parameters: {some(problem.ignored)}.")
        # By problem and not by arrival, so that parallel workers get the same seeds in any order.
        self._asked[qubo_hash] += 1
        seed = header.parameters.seed
        # A program's own seed holds for its first run only, or its repeats would all be one draw.
        if seed is None or self._repeat:
            own = [self._asked[qubo_hash]] if seed is None else ["given", seed]
            seed = int(digest(self._seed, problem.rounded_hash(), *own)[:8], 16)
        order = header.model_dump(mode="json", exclude_none=True)
        order["chip"] = self._chip.topology
        order["parameters"]["seed"] = seed % 2**31
        entry: dict[str, Any] = {"solver": "", "solved": False, "reads": header.parameters.num_reads}
        booking = _Booking(self._quota, self._account)
        problem_id = None
        try:
            prepared, _ = child.ask({**order, "order": "prepare"}, problem.body(), self._check_open)
            entry["solver"] = prepared["solver"]
            reply, arrays = self._sample(child, booking, prepared["expected_seconds"])
            entry |= {
                name: reply[name] for name in ("reads", "time_us", "charged_us", "timing_us", "best_energy")
            }
            entry["solved"], problem_id = True, reply["info"].get("problem_id")
        finally:
            problem_id = problem_id or (
                f"{ID_PREFIXES[self._kind]}-{booking.number}" if booking.number else ""
            )
            unfinished = {"time_us": booking.seconds * 1e6 if self._kind in "SE" else 0}
            self.ledger.append(
                Anneal(
                    **{**unfinished, "charged_us": booking.seconds * 1e6, **entry},
                    problem_id=problem_id,
                    type=self._kind,
                    clock=CLOCKS[self._kind],
                    variables=header.variables,
                    qubo_hash=qubo_hash,
                    label=printable(str(header.parameters.label)[:200]),
                )
            )
        info = {**reply["info"], "problem_id": problem_id}
        return {"rows": reply["rows"], "vectors": reply["vectors"], "info": info}, arrays

    def _sample(self, child: Child, booking: _Booking, expected: float | None) -> Message:
        """A remote problem is booked whole, since it cannot be stopped. A local one, as it uses CPU time."""
        if not booking.extend(expected or 0, expected or SHORTEST_BOOKING_SECONDS):
            raise self._out_of_quota(f" The problem needs {expected:.3f} s." if expected else "")
        started = child.cpu_seconds()

        def keep_booked() -> None:
            self._check_open()
            used = child.cpu_seconds() - started
            while expected is None and used > booking.seconds:
                if not booking.extend(0, max(SHORTEST_BOOKING_SECONDS, used / 10)):
                    raise self._out_of_quota()

        try:
            reply, arrays = child.ask({"order": "sample"}, b"", keep_booked)
        except NotRunError:
            booking.settle(0)
            raise
        except RefusedError:
            # Otherwise a remote booking stands: the solver may have run, whatever became of the answer.
            if expected is None:
                booking.settle(min(booking.seconds, child.cpu_seconds() - started))
            raise
        charged = reply["charged_us"] / 1e6
        overrun = charged - booking.seconds
        within = expected is not None or overrun <= 0 or booking.extend(overrun, overrun)
        booking.settle(charged)
        if not within:
            raise self._out_of_quota()
        return reply, arrays
