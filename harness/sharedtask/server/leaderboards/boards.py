"""Leaderboards and a run's own scores, from what the store has. Nothing is scored here.

Every table that the site shows is built in `_model`, from results that `_public` has cleaned.
"""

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

from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.phases import of_phase
from sharedtask.evaluation.results import scorable, stored_results
from sharedtask.model.records import Entry, TrackResults
from sharedtask.server.live import schedule
from sharedtask.server.models import Release
from sharedtask.server.refusals import RefusalError
from sharedtask.server.schedule import PhaseTable
from sharedtask.server.submissions.runs import kept_open
from sharedtask.server.templating import shared_environment
from sharedtask.store.layout import Store

if TYPE_CHECKING:
    from sharedtask.analysis.model import Table

# A change that the server makes shows at once. One from the terminal shows within this time.
# A board that takes longer than this to build is kept for a while, so that uploads get most of the process.
QUICK_SECONDS = 2


@dataclass(frozen=True)
class Board:
    table: PhaseTable
    released: bool
    model: "Table | None"
    """None where no run is ranked."""
    _downloads: dict[str, str] = field(default_factory=dict)

    @cached_property
    def json(self) -> bytes:
        from sharedtask.render.data import table_json

        empty: dict[str, Any] = {"verdict": "", "notes": [], "rows": []}
        found = table_json(self.model) if self.model else empty
        rows = [
            {key: value for key, value in row.items() if key not in ("message", "warnings")}
            for row in found["rows"]
        ]
        content = {
            "released": self.released,
            "verdict": found["verdict"],
            "notes": found["notes"],
            "rows": rows,
        }
        return json.dumps(self.table.columns | content, allow_nan=False, separators=(",", ":")).encode()

    @cached_property
    def html(self) -> Markup:
        from sharedtask.render.grids import lay_out

        if self.model is None:
            return Markup()
        template = shared_environment().get_template("server/board.html")
        return Markup(template.render(document=lay_out(self.model)))

    def download(self, form: str) -> str:
        from sharedtask.render.formats import render

        if self.model and form not in self._downloads:
            self._downloads[form] = render([self.model], form)
        return self._downloads.get(form, "")


@lru_cache(maxsize=8)
def _frozen(runs: Path, freeze: str) -> list[TrackResults]:
    return Store(runs).freezes.named(freeze).tables


def frozen_results(table: PhaseTable) -> TrackResults | None:
    tables = _frozen(table.root.folder, table.freeze)
    return next((each for each in tables if each.scoring.place == table.track.place), None)


def _live_results(table: PhaseTable) -> TrackResults | None:
    store = kept_open(table.store.folder)
    scoring = store.scoring()
    if scoring is None:
        return None
    if table.phase.public_share:
        # A kind's notes may count the units of the whole test set.
        scoring = scoring.model_copy(update={"notes": list(filter(None, [table.track.source.note]))})
    results = stored_results(store, scoring)
    if table.configured:
        return of_phase(table.root, table.file, table.phase, results, final=False)
    return results.model_copy(update={"entries": [e for e in results.entries if table.membership.has(e.run)]})


def _public(results: TrackResults) -> TrackResults:
    """The runs that have scores, without their files' names and problems, or the sign of who copied whom."""

    def cleaned(entry: Entry) -> Entry:
        blank: dict[str, object] = {"problems": [], "message": "", "file": None}
        cases = {name: case.model_copy(update=blank) for name, case in entry.run.cases.items()}
        scores = entry.scores and entry.scores.model_copy(update={"answer_key": ""})
        return entry.model_copy(
            update={"run": entry.run.model_copy(update={"cases": cases}), "scores": scores}
        )

    entries = [
        cleaned(entry)
        for entry in results.entries
        if entry.scores and not (entry.withdrawn or entry.scores.failed or entry.scores.refusal)
        if scorable(entry, results.scoring.input_hashes)
    ]
    return results.model_copy(update={"entries": entries})


def _model(table: PhaseTable, released: bool, every_run: bool) -> "Table | None":
    from sharedtask.actions.tabulating import TableOptions, build_table

    results = frozen_results(table) if released else _live_results(table)
    if results is None:
        return None
    options = TableOptions(per_team=None if every_run else "primary-or-best")
    model = build_table(_public(results), options)
    for row in model.rows:
        row.warnings = []
    return model if model.ranked else None


class _Kept:
    """One board, and what it was built from."""

    def __init__(self, table: PhaseTable, every_run: bool) -> None:
        self.table = table
        self._every_run = every_run
        self._lock = threading.Lock()
        self._board: Board | None = None
        self._revision = 0
        self._rest_until = 0.0

    def board(self) -> Board:
        with self._lock:
            released = self.table.released
            if self._board is None or self._board.released != released or self._is_stale(released):
                # Should the building fail, the old board is not taken for the new one.
                self._board = None
                self._revision = self.table.store.revision()
                start = time.monotonic()
                self._board = Board(self.table, released, _model(self.table, released, self._every_run))
                took = time.monotonic() - start
                self._rest_until = time.monotonic() + 3 * took if took > QUICK_SECONDS else 0
            return self._board

    def _is_stale(self, released: bool) -> bool:
        if released or time.monotonic() < self._rest_until:
            return False
        return self.table.store.revision() != self._revision


_kept: dict[tuple[str, bool], _Kept] = {}
_keeping = threading.Lock()


def board(table: PhaseTable, every_run: bool = False) -> Board:
    """The caller has made sure that its reader may see it."""
    with _keeping:
        kept = _kept.get((table.key, every_run))
        # After an edit of the settings, each table is a new object.
        if kept is None or kept.table is not table:
            kept = _kept[table.key, every_run] = _Kept(table, every_run)
    return kept.board()


def public_table(tables: Sequence[PhaseTable]) -> PhaseTable:
    """Of those that anyone may see, the latest phase's first that has runs."""
    now, order = timezone.now(), list(schedule().phases)
    latest_first = sorted(tables, key=lambda table: -order.index(table.phase.name))
    visible = [table for table in latest_first if not table.secrecy(now)]
    if not visible:
        raise RefusalError(403, str(latest_first[0].secrecy(now)))
    return next((table for table in visible if board(table).model), visible[0]) if visible[1:] else visible[0]


def share_faults() -> list[str]:
    """Whether a scoring program gives values by unit shows only once it has scored a run."""
    faults = []
    for table in schedule().tables.values():
        try:
            if table.phase.public_share:
                board(table)
        except SharedTaskError as error:
            faults.append(f"The phase {table.phase.name} can show no scores. {error}")
    return faults


def gives_units(table: PhaseTable) -> bool:
    """Only after a release that asked for it, and while no other phase still depends on this truth."""
    if not (table.released and Release.objects.filter(phase=table.phase.name, by_unit=True).exists()):
        return False
    return all(other.released for other in schedule().tables.values() if other.has_units_of(table))
