"""The secret draw that divides a table's units into a public and a private share."""

import hashlib
import itertools
import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sharedtask.errors import SharedTaskError
from sharedtask.files import digest, write_whole
from sharedtask.model.records import Place, Scores, Scoring, TrackResults
from sharedtask.phases.renumbering import earlier_names
from sharedtask.stats.measured import values_of
from sharedtask.store.files import unless_read_only
from sharedtask.store.layout import Store
from sharedtask.store.settled import settled_secret

FEWEST_UNITS = 30
SEED = "public-share/seed"
WHOLE = "whole"
FROM_TRUTH = "from the truth"


@dataclass(frozen=True)
class Division:
    public: list[str]
    private: list[str]


def _first_units(place: Place) -> str:
    return f"public-share/{digest(place)[:32]}"


def _note_path(store: Store, place: Place) -> Path:
    """It says how the table is divided, or has the hash of the draw. Outside `.private`, it shows a loss."""
    return store.phases_folder / "shares" / digest(place)[:32]


def _noted(store: Store, place: Place) -> str | None:
    path = _note_path(store, place)
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else None


def _note(store: Store, place: Place, text: str) -> None:
    if _noted(store, place) != text:
        with unless_read_only():
            write_whole(_note_path(store, place), text)


def _draw_as_found(store: Store, place: Place) -> str | None:
    paths = [store.private_folder / name / "value" for name in (SEED, _first_units(place))]
    if not all(path.is_file() for path in paths):
        return None
    return digest([path.read_text(encoding="utf-8", errors="replace") for path in paths])


def is_drawn(store: Store, place: Place) -> bool:
    return _noted(store, place) not in (None, WHOLE, FROM_TRUTH)


def is_from_truth(store: Store, place: Place) -> bool:
    """Whether the truth names the public share, so that none is drawn."""
    return _noted(store, place) == FROM_TRUTH


def stays_whole(store: Store, place: Place) -> bool:
    """Whether the table's scores have shown that it gets no share by default."""
    return _noted(store, place) == WHOLE


def is_lost(store: Store, place: Place, was_used: bool = False) -> bool:
    """`was_used` says that there must be a draw, even where none is noted."""
    found = _draw_as_found(store, place)
    if is_drawn(store, place):
        return found != _noted(store, place)
    return was_used and found is None and not is_from_truth(store, place)


def lost_share(store: Store, title: str) -> SharedTaskError:
    return SharedTaskError(
        f"The public share of {title} is lost, and a new one would show units that were private. "
        f"Restore {store.private_folder} from a backup. Without one, set public_share = 1 in the phase."
    )


def _units(scoring: Scoring, runs: Sequence[Scores]) -> list[str]:
    measures = [measure.name for measure in scoring.measures if measure.tested]
    by_unit = dict.fromkeys(values_of(name, scores).units for scores in runs for name in measures)
    # Counts cover the same units in every run.
    counted = [counts.units for counts in runs[0].counts.values()]
    return list(dict.fromkeys(itertools.chain(*by_unit, *counted)))


def _without_units(runs: Sequence[Scores]) -> list[str]:
    """One such run is enough. It would lose its score, while a perfect run passes for a mean."""
    return [
        f" ({name}: {reason})"
        for scores in runs
        for name, reason in scores.without_units.items()
        if scores.reported.get(name) is not None
    ]


def _shows_means(scores: Scores) -> bool:
    """A scoring program's measure is known to be a mean once it fits values by unit that vary."""
    return all(len(set(scores.values.get(name, {}).values())) > 1 for name in scores.reported)


def settle_default(store: Store, scoring: Scoring, runs: Sequence[Scores]) -> bool:
    """Whether a table is divided where its phase does not say. Once it is, it stays so."""
    if is_drawn(store, scoring.place) or scoring.public_units:
        return True
    divisible = not _without_units(runs) and any(map(_shows_means, runs))
    if divisible and len(_units(scoring, runs)) >= FEWEST_UNITS:
        return True
    _note(store, scoring.place, WHOLE)
    return False


def divide(store: Store, scoring: Scoring, runs: Sequence[Scores], share: float) -> Division:
    """Unless the truth names the share, each unit draws a lot, and the low lots are public.

    The bound comes from the units that the table had first, so neither a corrected truth nor a run with
    other units can make a hidden unit public.
    """
    units, reasons, place = _units(scoring, runs), _without_units(runs), scoring.place
    if len(units) < 2 or reasons:
        raise SharedTaskError(
            f"Task {scoring.task} has a measure with no values by {scoring.unit[0]}{''.join(reasons[:1])}, "
            "so it cannot have a public_share. Make the phase blind instead."
        )
    if scoring.public_units:
        if not is_drawn(store, place):
            _note(store, place, FROM_TRUTH)
        public = set(scoring.public_units)
        return Division(
            [unit for unit in units if unit in public], [unit for unit in units if unit not in public]
        )
    if is_lost(store, place):
        raise lost_share(store, f"{scoring.task} on {scoring.dataset}")
    seed = settled_secret(store, SEED, lambda: secrets.token_hex(32))
    first_units = settled_secret(store, _first_units(place), lambda: json.dumps(units))
    _note(store, place, digest([seed, first_units]))
    first_input = scoring.input_hashes
    with unless_read_only():
        name = f"{_first_units(place)}-input"
        first_input = json.loads(settled_secret(store, name, lambda: json.dumps(scoring.input_hashes)))

    def lot(unit: str) -> bytes:
        return hashlib.sha256(f"{seed}:{unit}".encode(errors="backslashreplace")).digest()

    lots = sorted(map(lot, json.loads(first_units)))
    bound = lots[min(max(1, round(share * len(lots))), len(lots) - 1)]
    division = Division([], [])
    for unit, first_name in zip(units, earlier_names(store, scoring, units, first_input), strict=True):
        (division.public if lot(first_name) < bound else division.private).append(unit)
    return division


def as_in(store: Store, table: TrackResults, scoring: Scoring, runs: Sequence[Scores]) -> list[str] | None:
    """Those of today's units that a released table counted. None where it counted all."""
    if table.units is None or table.scoring.input_hashes == scoring.input_hashes:
        return table.units
    units, counted = _units(scoring, runs), set(table.units)
    names = earlier_names(store, scoring, units, table.scoring.input_hashes)
    return [unit for unit, name in zip(units, names, strict=True) if name in counted]
