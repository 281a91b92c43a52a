"""Name a team's primary run."""

from dataclasses import dataclass

from sharedtask.actions.withdraw import tracks_holding
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.intake.describing import name_primary
from sharedtask.model.track import Track


@dataclass(frozen=True, kw_only=True)
class PrimaryRequest:
    scope: Scope
    run: str


def primary(campaign: CampaignFolders, request: PrimaryRequest) -> dict[Track, str]:
    """The tracks in which the run is now primary, and its team in each."""
    store = campaign.store
    tracks = tracks_holding(campaign, request.scope, request.run)
    return {track: name_primary(store.of(track), request.run) for track in tracks}
