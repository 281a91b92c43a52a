"""One phase's part of a table: its runs, and the units that count in it."""

import hashlib
import itertools
import json
import secrets
from collections.abc import Sequence

from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError, quote
from sharedtask.files import digest
from sharedtask.model.records import Place, Scores, Scoring, TrackResults
from sharedtask.phases.settings import CampaignFile, Phase
from sharedtask.store.layout import Store
from sharedtask.store.settled import settled_secret


def units_in(scoring: Scoring, runs: Sequence[Scores]) -> list[str]:
    """The units of the runs' scores. Raises where there are none to share out."""
    measures = [measure.name for measure in scoring.measures if measure.tested]
    by_unit = [scores.values.get(name, {}) for scores in runs for name in measures]
    # Counts cover the same units in every run, and take time to unpack.
    counted = [counts.unpack().units for counts in runs[0].counts.values()]
    units = list(dict.fromkeys(itertools.chain(*by_unit, *counted)))
    # One such run is enough. It would lose its score, while a perfect run passes for a mean on any measure.
    reasons = [
        f" ({name}: {reason})"
        for scores in runs
        for name, reason in scores.without_units.items()
        if scores.reported.get(name) is not None
    ]
    if len(units) < 2 or reasons:
        raise SharedTaskError(
            f"Task {scoring.task} has a measure with no values by {scoring.unit[0]}{''.join(reasons[:1])}, "
            "so it cannot have a public_share. Make the phase blind instead."
        )
    return units


def counted_units(store: Store, place: Place, units: Sequence[str], share: float, final: bool) -> list[str]:
    """Those of the units that are in the table's public share or, for the `final` results, the rest.

    Each unit draws a lot, and the low lots are public. The bound comes from the units that the table had
    first, so neither a corrected truth nor a run with other units can make a hidden unit public.
    """
    seed = settled_secret(store, "public-share/seed", lambda: secrets.token_hex(32))

    def lot(unit: str) -> bytes:
        return hashlib.sha256(f"{seed}:{unit}".encode(errors="backslashreplace")).digest()

    first_units = settled_secret(store, f"public-share/{digest(place)[:32]}", lambda: json.dumps(list(units)))
    lots = sorted(map(lot, json.loads(first_units)))
    bound = lots[min(max(1, round(share * len(lots))), len(lots) - 1)]
    return [unit for unit in units if (lot(unit) < bound) != final]


def of_phase(
    store: Store, file: CampaignFile, phase: Phase, results: TrackResults, final: bool
) -> TrackResults:
    scoring = results.scoring
    membership = file.membership(scoring.task, scoring.dataset, phase.name)
    entries = [entry for entry in results.entries if membership.has(entry.run)]
    found = (entry.scores for entry in entries if entry.scores)
    scores = [each for each in found if not (each.failed or each.refusal)]
    units = None
    if phase.public_share and scores:
        if scoring.test_to_train is not None:
            raise file.error(
                phase, "public_share", f"task {scoring.task} has folds, which cannot be shared out."
            )
        every = units_in(scoring, scores)
        units = counted_units(store, scoring.place, every, phase.public_share, final)
        part = "that were not in the public share" if final else "of the public share"
        note = f"Scores use the {len(units):,} of {len(every):,} {scoring.unit[1]} {part}."
        scoring = scoring.model_copy(update={"notes": [*scoring.notes, note]})
    return TrackResults(scoring=scoring, entries=entries, phase=phase.name, units=units)


def tables_of_phase(
    campaign: CampaignFolders, tables: Sequence[TrackResults], name: str, final: bool = False
) -> list[TrackResults]:
    """A phase's tables as its site has them: on the public share until its release, and then on the rest."""
    # A freeze of this phase needs no campaign.toml, which may have changed since.
    if all((table.phase or "").casefold() == name.casefold() for table in tables):
        return list(tables)
    store, file = campaign.store, CampaignFile.at(campaign.root)
    phase = file.phase(name)
    final = final or store.freezes.is_release(phase.name)
    found = [
        of_phase(store, file, phase, table, final)
        for table in tables
        if table.phase is None and phase.covers(table.scoring.task, table.scoring.dataset)
    ]
    if not found:
        raise SharedTaskError(f"None of these runs is in a table of the phase {quote(phase.name)}.")
    return found


def scope_in_phase(campaign: CampaignFolders, scope: Scope, name: str | None) -> Scope:
    """Where no dataset is asked for, the first that the phase names for the task."""
    if name is None or scope.dataset:
        return scope
    for phase in CampaignFile.at(campaign.root).phases:
        if phase.name.casefold() == name.casefold():
            for written in phase.tasks:
                task, _, dataset = written.partition("/")
                if dataset and task.casefold() == campaign.task(scope.task).id.casefold():
                    return Scope(scope.task, dataset, scope.variant)
    return scope
