"""Name a team's primary run."""

from sharedtask.actions.withdraw import tracks_holding
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.intake.describing import clear_primary, name_primary
from sharedtask.model.track import Track


def primary(campaign: CampaignFolders, scope: Scope, run: str, *, undo: bool = False) -> dict[Track, str]:
    """The tracks in which the run is now primary, or with `undo` no longer is, and its team in each."""
    store = campaign.store
    tracks = tracks_holding(campaign, scope, run)
    change = clear_primary if undo else name_primary
    return {track: change(store.of(track), run) for track in tracks}
