"""Annealing time spent on a task, in a locked file that only grows.

Time is booked before it is used, and corrected to the measured time afterwards. A run that is
killed in between keeps its booking, so nothing is refunded. A second file holds the totals, and
the stored runs hold their own charges, so that a damaged ledger refunds nothing either.
"""

import json
import logging
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from filelock import FileLock

from sharedtask.files import digest, whole_file
from sharedtask.quantumclef.annealing.records import AnnealerType, ledger_of
from sharedtask.store.files import now
from sharedtask.store.layout import Store

log = logging.getLogger(__name__)
ROUNDING_SECONDS = 1e-6
# Seconds, by the account's name and the quota's key.
Totals = dict[tuple[str, str], float]


@dataclass(frozen=True)
class Account:
    name: str
    run: str
    quota: str
    """The key in the spec's budget."""
    limit: float


def quota_key(kind: AnnealerType) -> str:
    return "annealing_seconds" if kind in "SE" else "qpu_seconds"


def team_account(team: str) -> str:
    return f"team {team.casefold()}"


class QuotaLedger:
    def __init__(self, path: Path, charged_to_runs: Callable[[], Totals] = dict) -> None:
        self._path, self._totals_path = path, path.with_suffix(".totals")
        self._charged_to_runs = charged_to_runs
        self._thread_lock = threading.Lock()
        self._read_bytes: int | None = None
        self._spent: Totals = defaultdict(float)
        self._problems = 0

    @contextmanager
    def _current(self) -> Iterator[None]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._thread_lock, FileLock(self._path.with_suffix(".lock")):
            with self._path.open("ab+") as file:
                if self._read_bytes is None or file.seek(0, os.SEEK_END) < self._read_bytes:
                    self._read_again(file)
                else:
                    self._read_on(file)
            yield

    def _read_on(self, file: IO[bytes]) -> None:
        file.seek(self._read_bytes or 0)
        unread = file.read()
        # A full disk may have cut the last line short. Its time was never granted.
        if unread and not unread.endswith(b"\n"):
            file.write(b"\n")
            file.flush()
        self._read_bytes = file.tell()
        for line in unread.splitlines():
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                self._spent[entry["account"], entry["quota"]] += entry["seconds"]
                self._problems = max(self._problems, entry["problem"])

    def _read_again(self, file: IO[bytes]) -> None:
        """Read the whole ledger, and put back whatever time it has lost."""
        self._spent, self._read_bytes = defaultdict(float), 0
        self._read_on(file)
        known = self._saved_totals()
        if known is None:
            known = self._charged_to_runs()
        for (name, quota), seconds in known.items():
            lost = seconds - self._spent[name, quota]
            if lost > ROUNDING_SECONDS:
                log.warning(
                    "%s had lost %.3f s of %s's %s, which is put back.", self._path, lost, name, quota
                )
                self._append(Account(name, "restored", quota, 0), self._problems, lost)

    def _saved_totals(self) -> Totals | None:
        with suppress(OSError, ValueError, TypeError):
            checksum, problems, totals = json.loads(self._totals_path.read_bytes())
            if checksum == digest(problems, totals):
                self._problems = max(self._problems, problems)
                return {(name, quota): seconds for name, quota, seconds in totals}
        return None

    def _save_totals(self) -> None:
        totals = [[name, quota, seconds] for (name, quota), seconds in self._spent.items()]
        with whole_file(self._totals_path) as draft:
            draft.write_text(json.dumps([digest(self._problems, totals), self._problems, totals]))

    def spent(self, account: str, quota: str) -> float:
        with self._current():
            return self._spent[account, quota]

    def book(
        self, account: Account, problem: int | None, least: float, most: float
    ) -> tuple[int, float] | None:
        """Book as much of `most` seconds as the quota has left. None if that is under `least`, or nothing."""
        with self._current():
            seconds = min(most, account.limit - self._spent[account.name, account.quota])
            if seconds <= 1e-9 or seconds < least:
                return None
            number = problem or self._problems + 1
            self._append(account, number, seconds)
            self._save_totals()
            return number, seconds

    def correct(self, account: Account, problem: int, seconds: float) -> None:
        with self._current():
            self._append(account, problem, seconds)
            self._save_totals()

    def _append(self, account: Account, problem: int, seconds: float) -> None:
        entry = {"at": now(), "account": account.name, "run": account.run, "quota": account.quota}
        with self._path.open("ab+") as file:
            file.write(json.dumps({**entry, "problem": problem, "seconds": seconds}).encode() + b"\n")
            file.flush()
            self._read_on(file)


def _ledger_path(store: Store, task: str) -> Path:
    return store.task_folder(task) / ".annealing.jsonl"


def has_annealed(store: Store, task: str) -> bool:
    path = _ledger_path(store, task)
    return path.is_file() and path.stat().st_size > 0


def quota_of(store: Store, task: str) -> QuotaLedger:
    def charged_to_runs() -> Totals:
        totals: Totals = defaultdict(float)
        for track in store.tracks(task):
            for run in (stored.run for stored in track.history()):
                # Baselines and practice runs have an account for each run.
                if run.origin == "program" and run.team and not run.dataset.endswith("-practice"):
                    for entry in ledger_of(run):
                        totals[team_account(run.team), quota_key(entry.type)] += entry.charged_us / 1e6
        return totals

    return QuotaLedger(_ledger_path(store, task), charged_to_runs)
