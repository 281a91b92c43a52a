"""Take a run out of the tables, or put it back."""

from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.evaluation.finding import tracks_with_runs
from sharedtask.intake.admission import set_withdrawn
from sharedtask.model.track import Track


def tracks_holding(campaign: CampaignFolders, scope: Scope, run: str) -> list[Track]:
    """The one track that has a run of this name, or with the dataset `all`, each that has."""
    store = campaign.store
    holding = [track for track in tracks_with_runs(campaign, scope) if store.of(track).latest(run)]
    if not holding:
        raise SharedTaskError(f"There is no run {quote(run)} of that task in {campaign.runs}.")
    if len(holding) > 1 and not scope.every_dataset:
        raise SharedTaskError(f"{quote(run)} is a run of {some(holding)}.", remedy="choose-table-or-all")
    return holding


def withdraw(campaign: CampaignFolders, scope: Scope, run: str, *, undo: bool = False) -> list[Track]:
    holding = tracks_holding(campaign, scope, run)
    for track in holding:
        set_withdrawn(track, campaign.store.of(track), run, withdrawn=not undo)
    return holding
