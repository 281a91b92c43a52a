"""Leaderboards, from what the store has. Nothing is scored here."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from django.utils import timezone
from markupsafe import Markup

from sharedtask.model.records import Place, TrackResults
from sharedtask.phases import views
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.leaderboards.entries import cleaned, entries_of
from sharedtask.server.leaderboards.keeping import Kept
from sharedtask.server.live import kept_open, schedule, stamps
from sharedtask.server.models import Release, Team
from sharedtask.server.refusals import RefusalError
from sharedtask.server.templating import shared_environment
from sharedtask.store.layout import Store
from sharedtask.store.revision import revision_of

if TYPE_CHECKING:
    from sharedtask.analysis.model import Row, Table

# With more runs, requests would wait long for a board, so it is built beside them.
MOST_RUNS_WAITED_FOR = 100
MOST_FILTERED = 16
LAST_GOOD = (
    "The organiser is correcting this task's data or scoring. This is the table from before, and runs that "
    "were sent since will appear when the correction is complete."
)


class Asked(NamedTuple):
    every_run: bool = False
    freeze: str | None = None
    """A correction. Without one, a released table is shown as it was first released."""
    where: tuple[tuple[str, str], ...] = ()


LEADERBOARD = Asked()


def drawn(model: "Table", earlier_ranks: dict[str, int] | None = None) -> Markup:
    from sharedtask.server.leaderboards.lines import board_values

    template = shared_environment().get_template("server/board.html")
    return Markup(template.render(board_values(model, earlier_ranks or {})))


@dataclass(frozen=True)
class Board:
    table: PhaseTable
    freeze: str | None
    """The release or the correction that it shows."""
    model: "Table | None"
    """None where no run is ranked."""
    _downloads: dict[str, str] = field(default_factory=dict)

    @cached_property
    def _rows_by_team(self) -> "dict[str, Row]":
        """Where a team has a late run beside its official one, it is the late one."""
        found: dict[str, Row] = {}
        for row in sorted(self.model.ranked, key=lambda row: not row.is_late) if self.model else ():
            if row.sent and row.run and row.run.team:
                found.setdefault(row.run.team.casefold(), row)
        return found

    def row_of(self, team: Team) -> "Row | None":
        return self._rows_by_team.get(team.name.casefold())

    @property
    def teams(self) -> int:
        return len(self._rows_by_team)

    @property
    def leader(self) -> "Row | None":
        return next((row for row in self.model.ranked if row.sent), None) if self.model else None

    @cached_property
    def tags(self) -> dict[str, list[str]]:
        found: dict[str, set[str]] = {}
        for row in self.model.submitted if self.model else ():
            for key, value in row.about.tags.items():
                found.setdefault(key, set()).add(value)
        return {key: sorted(values) for key, values in found.items()}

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
                **board(self.table, Asked(freeze=each.freeze)).content,
            }
            for each in corrections(self.table)
        ]
        whole = {**self.table.columns, "released": bool(self.freeze), **self.content, "corrections": later}
        return json.dumps(whole, allow_nan=False, separators=(",", ":")).encode()

    @cached_property
    def html(self) -> Markup:
        from sharedtask.server.leaderboards.lines import public_ranks

        if self.model is None:
            return Markup()
        released = published_results(self.table, self.freeze) if self.freeze else None
        is_whole = self.model.view.per_team and not self.model.view.where
        return drawn(self.model, public_ranks(released) if released and is_whole else None)

    def html_for(self, team: Team | None) -> Markup:
        """With the reader's own team marked."""
        row = team and self.row_of(team)
        if not row:
            return self.html
        start = Markup('<tr data-team="{}"').format(row.team)
        return self.html.replace(start, start + Markup(' class="ours"'))

    def download(self, form: str) -> str:
        from sharedtask.render.formats import render

        if self.model and form not in self._downloads:
            dated = replace(self.model, view=replace(self.model.view, dated=True))
            self._downloads[form] = render([dated], form)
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
    results = entries_of(store.folder).results(table.schedule.rules, scoring)
    results = views.before_release(table.terms, results)
    if last_good:
        scoring = results.scoring.model_copy(update={"notes": [*results.scoring.notes, LAST_GOOD]})
        return results.model_copy(update={"scoring": scoring})
    return results


def model_of(results: TrackResults, asked: Asked = LEADERBOARD) -> "Table | None":
    """The runs that have scores, without their files' names and problems, or the sign of who copied whom."""
    from sharedtask.actions.tabulating import TableOptions, build_table

    entries = [cleaned(entry) for entry in results.entries if entry.is_scored and not entry.withdrawn]
    options = TableOptions(
        per_team=None if asked.every_run else "chosen", where=asked.where, all_tested=False
    )
    if not any(
        all(entry.about.tags.get(key.casefold()) == value for key, value in asked.where) for entry in entries
    ):
        return None
    model = build_table(results.model_copy(update={"entries": entries}), options)
    for row in model.rows:
        row.warnings = []
    return model if model.ranked else None


class _KeptBoard(Kept[Board]):
    def __init__(self, table: PhaseTable, asked: Asked) -> None:
        super().__init__(follows_changes=asked == LEADERBOARD)
        self.table = table
        self._asked = asked
        self._folder = table.store.folder
        self._damaged: list[str] = []

    def state(self) -> object:
        if self._asked.freeze:
            return len(corrections(self.table))
        # A folder that is put back by hand raises no revision number.
        return revision_of(self._folder), stamps([self._folder])

    def is_stale(self) -> bool:
        found = kept_open(self._folder).latest_of(self._damaged).values() if self._damaged else ()
        return super().is_stale() or any(not (run and run.damage()) for run in found)

    def is_wanted(self) -> bool:
        return schedule().tables.get(self.table.key) is self.table and not self.table.terms.freeze

    def is_large(self, built: Board) -> bool:
        return bool(built.model and len(built.model.submitted) > MOST_RUNS_WAITED_FOR)

    def build(self) -> Board:
        table, freeze = self.table, self._asked.freeze
        results = published_results(table, freeze) if freeze else _live_results(table)
        entries = results.entries if results and not freeze else []
        self._damaged = [entry.run.name for entry in entries if entry.damage]
        return Board(table, freeze, model_of(results, self._asked) if results else None)

    def finish(self, built: Board) -> None:
        for form in ("html", "json"):
            getattr(built, form)


_kept: dict[tuple[str, Asked], _KeptBoard] = {}
_keeping = threading.Lock()


def board(table: PhaseTable, asked: Asked = LEADERBOARD) -> Board:
    """The caller has made sure that its reader may see it."""
    table.terms.require_share()
    asked = asked._replace(freeze=asked.freeze or table.terms.freeze)
    with _keeping:
        kept = _kept.get((table.key, asked))
        # After an edit of the settings, each table is a new object.
        if kept is None or kept.table is not table:
            for old in [key for key in _kept if key[1].where][:-MOST_FILTERED]:
                del _kept[old]
            kept = _kept[table.key, asked] = _KeptBoard(table, asked)
    return kept.current()


def is_behind(table: PhaseTable) -> bool:
    """Whether the leaderboard that is served lacks a change to the table."""
    kept = _kept.get((table.key, LEADERBOARD))
    return bool(kept and not table.terms.freeze and kept.is_stale())


def latest_board(table: PhaseTable, every_run: bool = False) -> Board:
    """A released table as it was last corrected."""
    later = corrections(table)
    return board(table, Asked(every_run, later[-1].freeze if later else None))


def public_table(tables: Sequence[PhaseTable]) -> PhaseTable:
    """Of those that anyone may see, the latest phase's first that has runs. Late runs come last."""
    now, order = timezone.now(), list(schedule().phases)
    latest_first = sorted(
        tables, key=lambda table: (bool(table.terms.follows), -order.index(table.phase.name))
    )
    visible = [table for table in latest_first if not table.terms.secrecy(now)]
    if not visible:
        raise RefusalError(403, str(latest_first[0].terms.secrecy(now)))
    return next((table for table in visible if board(table).model), visible[0]) if visible[1:] else visible[0]


def gives_units(table: PhaseTable) -> bool:
    """Only after a release that asked for it, and while no other phase still depends on this truth."""
    if not (table.released and Release.objects.filter(phase=table.phase.name, by_unit=True).exists()):
        return False
    return all(other.released for other in schedule().tables.values() if other.has_units_of(table))
