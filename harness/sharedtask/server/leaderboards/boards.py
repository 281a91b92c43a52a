"""Leaderboards, from what the store has. Nothing is scored here."""

import json
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.utils import timezone
from markupsafe import Markup

from sharedtask.evaluation.results import stored_results
from sharedtask.evaluation.shares import ready_for_shares
from sharedtask.model.records import Entry, Place, TrackResults
from sharedtask.phases import views
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.live import kept_open, schedule, stamps
from sharedtask.server.models import Release
from sharedtask.server.refusals import RefusalError
from sharedtask.server.templating import shared_environment
from sharedtask.store.layout import Store
from sharedtask.store.revision import revision_of

if TYPE_CHECKING:
    from sharedtask.analysis.model import Table

# A board that takes longer than this to build is kept for a while, so that uploads get most of the process.
QUICK_SECONDS = 2
LAST_GOOD = (
    "The organiser is correcting this task's data or scoring. This is the table from before, and runs that "
    "were sent since will appear when the correction is complete."
)


def drawn(model: "Table") -> Markup:
    from sharedtask.render.grids import lay_out

    return Markup(shared_environment().get_template("server/board.html").render(document=lay_out(model)))


@dataclass(frozen=True)
class Board:
    table: PhaseTable
    freeze: str | None
    """The release or the correction that it shows."""
    model: "Table | None"
    """None where no run is ranked."""
    _downloads: dict[str, str] = field(default_factory=dict)

    @cached_property
    def content(self) -> dict[str, Any]:
        from sharedtask.render.data import table_json

        empty: dict[str, Any] = {"verdict": "", "notes": [], "rows": []}
        found = table_json(self.model) if self.model else empty
        rows = [
            {key: value for key, value in row.items() if key not in ("message", "warnings")}
            for row in found["rows"]
        ]
        return {"verdict": found["verdict"], "notes": found["notes"], "rows": rows}

    @cached_property
    def json(self) -> bytes:
        later = [
            {
                "published": each.published,
                "reason": each.reason,
                **board(self.table, freeze=each.freeze).content,
            }
            for each in corrections(self.table)
        ]
        whole = {**self.table.columns, "released": bool(self.freeze), **self.content, "corrections": later}
        return json.dumps(whole, allow_nan=False, separators=(",", ":")).encode()

    @cached_property
    def html(self) -> Markup:
        return drawn(self.model) if self.model else Markup()

    def download(self, form: str) -> str:
        from sharedtask.render.formats import render

        if self.model and form not in self._downloads:
            self._downloads[form] = render([self.model], form)
        return self._downloads.get(form, "")


@dataclass(frozen=True)
class Corrected:
    freeze: str
    published: str
    reason: str


@lru_cache(maxsize=64)
def _corrected(runs: Path, name: str) -> Corrected:
    freeze = Store(runs).freezes.named(name)
    return Corrected(name, freeze.created, freeze.reason)


def corrections(table: PhaseTable) -> list[Corrected]:
    """The earliest comes first."""
    store = table.schedule.rules.store
    return [_corrected(store.folder, name) for name in store.freezes.corrections_of(table.phase.name)]


@lru_cache(maxsize=32)
def _published(runs: Path, freeze: str, place: Place, corrections: int) -> TrackResults | None:
    return views.published(Store(runs).freezes, freeze, place)


def published_results(table: PhaseTable, freeze: str) -> TrackResults | None:
    return _published(table.schedule.rules.store.folder, freeze, table.track.place, len(corrections(table)))


def _live_results(table: PhaseTable) -> TrackResults | None:
    store = kept_open(table.store.folder)
    last_good = store.last_good()
    scoring = last_good or store.scoring()
    if scoring is None:
        return None
    # From the spec, which may have changed since the scoring was stored.
    scoring = scoring.model_copy(update={"dataset_note": table.track.source.note})
    results = ready_for_shares(table.schedule.rules, stored_results(store, scoring), store, track=None)
    results = views.before_release(table.terms, results)
    if last_good:
        scoring = results.scoring.model_copy(update={"notes": [*results.scoring.notes, LAST_GOOD]})
        return results.model_copy(update={"scoring": scoring})
    return results


def model_of(results: TrackResults, every_run: bool = False) -> "Table | None":
    """The runs that have scores, without their files' names and problems, or the sign of who copied whom."""
    from sharedtask.actions.tabulating import TableOptions, build_table

    def cleaned(entry: Entry) -> Entry:
        scores = entry.scores and entry.scores.model_copy(update={"answer_key": ""})
        return views.without_problems(entry).model_copy(update={"scores": scores})

    entries = [cleaned(entry) for entry in results.entries if entry.is_scored and not entry.withdrawn]
    options = TableOptions(per_team=None if every_run else "chosen")
    model = build_table(results.model_copy(update={"entries": entries}), options)
    for row in model.rows:
        row.warnings = []
    return model if model.ranked else None


class _Kept:
    """One board, and what it was built from."""

    def __init__(self, table: PhaseTable, every_run: bool, freeze: str | None) -> None:
        self.table, self._every_run, self._freeze = table, every_run, freeze
        self._folder = table.store.folder
        self._lock = threading.Lock()
        self._board: Board | None = None
        self._built_from: object = None
        self._damaged: list[str] = []
        self._rest_until = 0.0

    def _state(self) -> object:
        if self._freeze:
            return len(corrections(self.table))
        # A folder that is put back by hand raises no revision number.
        return revision_of(self._folder), stamps([self._folder])

    def _is_stale(self) -> bool:
        if time.monotonic() < self._rest_until:
            return False
        found = (kept_open(self._folder).latest(name) for name in self._damaged)
        return self._state() != self._built_from or any(not (run and run.damage()) for run in found)

    def board(self) -> Board:
        with self._lock:
            if self._board is None or self._is_stale():
                # Should the building fail, the old board is not taken for the new one.
                self._board = None
                self._built_from, start = self._state(), time.monotonic()
                self._board = self._build()
                took = time.monotonic() - start
                self._rest_until = time.monotonic() + 3 * took if took > QUICK_SECONDS else 0
            return self._board

    def _build(self) -> Board:
        table, freeze = self.table, self._freeze
        results = published_results(table, freeze) if freeze else _live_results(table)
        entries = results.entries if results and not freeze else []
        self._damaged = [entry.run.name for entry in entries if entry.damage]
        return Board(table, freeze, model_of(results, self._every_run) if results else None)


_kept: dict[tuple[str, bool, str | None], _Kept] = {}
_keeping = threading.Lock()


def board(table: PhaseTable, every_run: bool = False, freeze: str | None = None) -> Board:
    """The caller has made sure that its reader may see it. `freeze` names a correction."""
    table.terms.require_share()
    freeze = freeze or table.terms.freeze
    with _keeping:
        kept = _kept.get((table.key, every_run, freeze))
        # After an edit of the settings, each table is a new object.
        if kept is None or kept.table is not table:
            kept = _kept[table.key, every_run, freeze] = _Kept(table, every_run, freeze)
    return kept.board()


def public_table(tables: Sequence[PhaseTable]) -> PhaseTable:
    """Of those that anyone may see, the latest phase's first that has runs."""
    now, order = timezone.now(), list(schedule().phases)
    latest_first = sorted(tables, key=lambda table: -order.index(table.phase.name))
    visible = [table for table in latest_first if not table.terms.secrecy(now)]
    if not visible:
        raise RefusalError(403, str(latest_first[0].terms.secrecy(now)))
    return next((table for table in visible if board(table).model), visible[0]) if visible[1:] else visible[0]


def gives_units(table: PhaseTable) -> bool:
    """Only after a release that asked for it, and while no other phase still depends on this truth."""
    if not (table.released and Release.objects.filter(phase=table.phase.name, by_unit=True).exists()):
        return False
    return all(other.released for other in schedule().tables.values() if other.has_units_of(table))
