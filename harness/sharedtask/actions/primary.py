"""Name a team's primary run."""

from sharedtask.actions.withdraw import tracks_holding
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.intake.describing import name_primary
from sharedtask.model.track import Track


def primary(campaign: CampaignFolders, scope: Scope, run: str) -> dict[Track, str]:
    """The tracks in which the run is now primary, and its team in each."""
    store = campaign.store
    tracks = tracks_holding(campaign, scope, run)
    return {track: name_primary(store.of(track), run) for track in tracks}
