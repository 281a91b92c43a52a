"""Test whether the judgments would be fair to a team that had not taken part."""

from collections.abc import Sequence
from pathlib import Path

from sharedtask.actions.judging_pool import runs_to_pool
from sharedtask.analysis.reuse import Reusability
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError, choose, match
from sharedtask.evaluation.specs import stored_tracks
from sharedtask.evaluation.workers import Workers
from sharedtask.model.poolable import Poolable
from sharedtask.model.records import TrackResults
from sharedtask.retrieval.reusability import leave_teams_out


def reusability(
    campaign: CampaignFolders,
    workers: Workers,
    scope: Scope,
    *,
    depth: int,
    measure: str | None = None,
    per_team: str | None = None,
    phase: str | None = None,
    plot: Path | None = None,
) -> Reusability:
    if plot:
        choose("format of a plot called", plot.suffix, (".svg", ".pdf"))
    track, results = runs_to_pool(campaign, scope, phase)
    wanted = measure or track.measures[0]
    measure = match(wanted, track.measures) or track.kind.measure(wanted).name
    found = leave_teams_out(
        campaign.store.of(track),
        workers,
        track.with_measures([measure]),
        results,
        depth=depth,
        measure=measure,
        per_team=per_team,
    )
    if plot:
        from sharedtask.render.reuse import picture

        drawn = picture(found)
        plot.write_bytes(drawn.svg if plot.suffix.lower() == ".svg" else drawn.pdf)
    return found


def reusability_of(
    campaign: CampaignFolders,
    workers: Workers,
    tables: Sequence[TrackResults],
    depth: int,
    per_team: str | None,
) -> list[Reusability]:
    """For each of a report's tables that has rankings and judgments, by its official measure."""
    store = campaign.store
    found = []
    for results in tables:
        scoring = results.scoring
        stores = [store.at(scoring.task, scoring.dataset, scoring.variant)]
        for track_store, track in stored_tracks(campaign, stores):
            if track is None or not isinstance(track.kind, Poolable) or scoring.awaits_truth:
                continue
            if results.units is not None:
                raise SharedTaskError("The plot of reusability is of all topics, and this phase has a share.")
            same = not track.absence and all(
                track.hashes[key] == scoring.hashes[key] for key in ("data", "protocol")
            )
            if not same:
                raise SharedTaskError(
                    f"The data or protocol of {track} is not the one that its table was scored on, "
                    "so the table can have no test of reusability."
                )
            measure = scoring.measures[0].name
            scorer = track.with_measures([measure])
            found.append(
                leave_teams_out(
                    track_store, workers, scorer, results, depth=depth, measure=measure, per_team=per_team
                )
            )
    if not found:
        raise SharedTaskError("No table here has both rankings and judgments, which reusability needs.")
    return found
