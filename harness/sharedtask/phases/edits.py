"""Which text of campaign.toml is in force. An edit that reveals more or loses runs waits for an organiser."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from sharedtask.campaign import CampaignFolders
from sharedtask.errors import SharedTaskError, count, quote
from sharedtask.files import sha256
from sharedtask.phases.recorded import Recorded, first_record, read_record, update_record
from sharedtask.phases.rules import Dataset, Rules, Terms
from sharedtask.phases.schedule import Schedule, TracksOf
from sharedtask.phases.settings import CAMPAIGN_FILE, OPEN, SECRECY, CampaignFile
from sharedtask.store.files import unless_read_only

log = logging.getLogger(__name__)
WAITS = "The last edit of campaign.toml is not in force until an organiser confirms it."


def _submissions(rules: Rules) -> Counter[tuple[str | None, Dataset]]:
    """The number of runs for each recorded phase and table. A table with only receipts so far has 0."""
    found: Counter[tuple[str | None, Dataset]] = Counter()
    known = {}
    for store in rules.store.tracks():
        runs = [stored.run for stored in store.runs() if stored.run.is_submission and not stored.unreadable]
        if runs and rules.governs(runs):
            scoring, first = store.scoring(), runs[0]
            dataset = (
                Dataset.of_scoring(scoring) if scoring else Dataset(first.task, first.dataset, first.variant)
            )
            known[dataset.place] = dataset
            found.update((run.phase, dataset) for run in runs)
    for phase, task, name, variant in rules.recorded.started:
        dataset = Dataset(task, name, variant)
        found[None if phase == OPEN.name else phase, known.get(dataset.place, dataset)] += 0
    return found


def _revealed(old: Terms, new: Terms) -> Iterator[str]:
    phase, dataset = f"The phase {quote(new.phase.name)}", new.dataset
    if old.hides_input and not new.hides_input:
        yield f"{phase} would give out the input of {dataset}, which was hidden."
    if old.released:
        return
    if SECRECY.index(new.phase.scores) < SECRECY.index(old.phase.scores):
        who = "everyone the scores" if new.phase.scores == "public" else "each team its scores"
        yield f"{phase} would show {who} on {dataset}, where its scores were {quote(old.phase.scores)}."
    if not old.is_blind and (new.share < old.share or (new.is_blind and new.share == 1 > old.share)):
        yield (
            f"{phase} would compute its final result partly on what teams have seen scores on, in {dataset}. "
            f"To avoid that, set public_share = {old.share:g}."
        )
    elif new.share > old.share:
        yield f"{phase} would use {new.share:.0%} of {dataset} until its release, and not {old.share:.0%}."
    for key in ("per_day", "total"):
        before, after = getattr(old, key), getattr(new, key)
        # A new number is meant. A key that is gone may have been cut off.
        if before and not isinstance(getattr(new.phase, key), int) and (after is None or after > before):
            yield f"{phase} would lose its limit {key} = {before} on {dataset}."


def _changes(old: Terms, new: Terms | None, runs: int) -> Iterator[str]:
    name = quote(old.phase.name)
    if (new and new.phase.name == old.phase.name) or (new and old.phase is OPEN and not old.released):
        yield from _revealed(old, new)
    elif new:
        other = quote(new.phase.name)
        yield f"{count(runs, 'run')} on {old.dataset} would move from the phase {name} to {other}."
    else:
        reopened = " It is released, and a phase of another name would be open." if old.released else ""
        yield (
            f"There would be no phase {name} with {old.dataset}. Its {count(runs, 'run')} would leave every "
            f"leaderboard, and its submissions would count against no limit.{reopened}"
        )


def _cut_off(old: Rules, new: Rules) -> Iterator[str]:
    """A file that ends early may lack what guards a phase that is still to come."""
    if not (new.file.phases and old.file.file.text.startswith(new.file.file.text.rstrip())):
        return
    last = new.file.phases[-1]
    before = next((phase for phase in old.file.phases if phase.name == last.name), last)
    keys = ("opens", "closes", "after", "scores", "input", "accepts", "public_share", "counts")
    if gone := [key for key in keys if getattr(before, key) != getattr(last, key)]:
        yield f"The file now ends before these keys of the phase {quote(last.name)}: {', '.join(gone)}."


def held_changes(old: Rules, new: Rules) -> list[str]:
    submissions = _submissions(old)
    found = list(_cut_off(old, new)) if submissions else []
    for (phase, dataset), runs in submissions.items():
        if terms := old.terms_of(phase, dataset):
            found += _changes(terms, new.terms_of(phase, dataset), runs)
    return list(dict.fromkeys(found))


def _written(campaign: CampaignFolders, recorded: Recorded, tracks_of: TracksOf | None) -> Rules:
    """The rules as the file has them now. A site's must also fit its tasks."""
    rules = Rules(campaign.store, CampaignFile.at(campaign.root), recorded)
    if recorded.served and rules.file.file.text != recorded.settings:
        Schedule(campaign, rules, tracks_of)
    return rules


def in_force(campaign: CampaignFolders, tracks_of: TracksOf | None = None) -> Rules:
    """An edit that is neither wrong nor held takes effect here."""
    store = campaign.store
    recorded = read_record(store)
    if recorded is None:
        if not (campaign.root / "server").is_dir() and not (file := CampaignFile.at(campaign.root)).phases:
            return Rules(store, file, Recorded())
        recorded = first_record(campaign)
        with unless_read_only():
            recorded = update_record(campaign)
    old = Rules(store, CampaignFile(campaign.root / CAMPAIGN_FILE, recorded.settings), recorded)
    try:
        new = _written(campaign, recorded, tracks_of)
    except SharedTaskError as error:
        if not recorded.served:
            raise
        return replace(old, fault=str(error))
    if new.file.file.text == recorded.settings:
        return new
    if held := held_changes(old, new):
        return replace(old, held=held)
    with unless_read_only():
        update_record(campaign, settings=new.file.file.text)
    return new


def rules_of(campaign: CampaignFolders) -> Rules:
    """For a command, whose user is told of an edit that is not in force."""
    rules = in_force(campaign)
    if rules.fault:
        log.warning("The last edit of campaign.toml is not in force. %s", rules.fault)
    if rules.held:
        log.warning("%s", " ".join([WAITS, *rules.held]), extra={"remedy": "confirm"})
    return rules


def edit_id(campaign: CampaignFolders) -> str:
    """Names the text that an organiser is asked about, so that no later one is confirmed in its place."""
    path = campaign.root / CAMPAIGN_FILE
    return sha256(path.read_bytes() if path.is_file() else b"")


def confirm(campaign: CampaignFolders, edit: str) -> list[str]:
    """Put the waiting edit in force, and give what it reveals or loses."""
    rules = in_force(campaign)
    if not rules.held:
        raise SharedTaskError(rules.fault or "No edit of campaign.toml waits to be confirmed.")
    text = CampaignFile.at(campaign.root).file.text
    if edit_id(campaign) != edit:
        raise SharedTaskError(
            "campaign.toml has changed again, so nothing was confirmed. Look at it once more."
        )
    update_record(campaign, settings=text)
    return list(rules.held)
