"""The leaderboard of a task over all of its datasets in one phase."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from sharedtask.model.task import ALL
from sharedtask.phases.parts import DECIMALS
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.leaderboards import boards
from sharedtask.server.leaderboards.boards import Board
from sharedtask.server.templating import shared_environment

if TYPE_CHECKING:
    from sharedtask.analysis.combined import Combined


@dataclass(frozen=True)
class OverallBoard:
    boards: Sequence[Board]

    @cached_property
    def unanswered(self) -> list[str]:
        """The datasets on which no run is ranked, and so none overall."""
        return [board.table.track.dataset for board in self.boards if not board.model]

    @property
    def freeze(self) -> str | None:
        return self.boards[0].freeze

    @cached_property
    def _combined(self) -> "Combined | None":
        from sharedtask.analysis.combined import combine, usual_overall

        models = [board.model for board in self.boards if board.model]
        if not models:
            return None
        overall = None if self.unanswered else usual_overall(models)
        combined = combine([replace(model, view=replace(model.view, overall=overall)) for model in models])
        for joined in combined.rows:
            if joined.overall is not None and not self.freeze:
                joined.overall = round(joined.overall, DECIMALS)
        return combined

    @cached_property
    def html(self) -> Markup:
        from sharedtask.render.side_by_side import side_by_side

        if not self._combined:
            return Markup()
        template = shared_environment().get_template("server/side_by_side.html")
        return Markup(template.render(document=side_by_side(self._combined)))

    def download(self, form: str) -> str | None:
        """None while there is no overall ranking."""
        from sharedtask.render.formats import render_overall

        return render_overall(self._combined, form) if self._combined and not self.unanswered else None

    @cached_property
    def json(self) -> bytes:
        from sharedtask.render.data import overall_json

        empty: dict[str, Any] = {"verdict": "", "notes": [], "rows": []}
        found = overall_json(self._combined) if self._combined else empty
        names = {**self.boards[0].table.columns, "dataset": ALL}
        whole = {**found, **names, "released": bool(self.freeze), "corrections": []}
        return json.dumps(whole, allow_nan=False, separators=(",", ":")).encode()


_kept: dict[tuple[str, bool], OverallBoard] = {}
_keeping = threading.Lock()


def overall_board(tables: Sequence[PhaseTable], every_run: bool = False) -> OverallBoard:
    """The caller has made sure that its reader may see them. A released phase shows its last correction."""
    parts = [boards.latest_board(table, every_run) for table in tables]
    key = tables[0].overall_key, every_run
    with _keeping:
        if key not in _kept or list(map(id, _kept[key].boards)) != list(map(id, parts)):
            _kept[key] = OverallBoard(parts)
        return _kept[key]
