"""What the store remembers of the phases, so that an edit of campaign.toml cannot take it back."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sharedtask.campaign import CampaignFolders
from sharedtask.files import write_whole
from sharedtask.model.old_data import is_from_version_0_2
from sharedtask.model.records import Record
from sharedtask.phases.settings import CAMPAIGN_FILE, OPEN, CampaignFile
from sharedtask.store.files import DamagedError, dump_sealed, load, make_private
from sharedtask.store.layout import Store


class Recorded(Record):
    settings: str = ""
    """The text of campaign.toml that is in force."""
    served: str | None = None
    """When the campaign was first served."""
    started: list[tuple[str, str, str, str | None]] = []
    """The phase, task, dataset and variant of each table that has had a submission through the site."""
    earlier: list[str] = []
    """The phases from before limits and a private share were the default."""
    ended: list[str] = []
    """The phases that stay closed, since another's release has shown the units that they hide."""
    suspended: list[str] = []
    renamed: dict[str, str] = {}
    """A team's runs keep its first name. This has the present one, by the first in small letters."""


def record_path(store: Store) -> Path:
    return store.phases_folder / "terms.json"


def read_record(store: Store) -> Recorded | None:
    path = record_path(store)
    if not path.exists():
        return None
    try:
        return load(Recorded, path)
    except DamagedError as error:
        raise DamagedError(f"The phases' terms are damaged: {error}. Restore {path} from a backup.") from None


def first_record(campaign: CampaignFolders) -> Recorded:
    """For a campaign that has none yet, which may be one that version 0.2.0 left under way."""
    site = campaign.root / "server"
    last_good = site / "last-good-campaign.toml"
    served = last_good.is_file()
    text = last_good.read_text(encoding="utf-8") if served else None
    file = CampaignFile(campaign.root / CAMPAIGN_FILE, text) if served else CampaignFile.at(campaign.root)
    runs = (stored.run for track in campaign.store.tracks() for stored in track.history())
    had_submissions = (served and any(site.glob("uploads/*"))) or any(
        run.is_submission and is_from_version_0_2(run.format) for run in runs
    )
    return Recorded(
        settings=file.file.text,
        served="0" if served else None,
        earlier=[phase.name for phase in file.phases or [OPEN]] if had_submissions else [],
    )


@contextmanager
def _locked(store: Store) -> Iterator[None]:
    from filelock import FileLock

    make_private(store.folder)
    store.phases_folder.mkdir(exist_ok=True)
    with FileLock(store.phases_folder / ".lock"):
        yield


def update_record(
    campaign: CampaignFolders,
    *,
    settings: str | None = None,
    served: str | None = None,
    started: tuple[str, str, str, str | None] | None = None,
    ended: tuple[str, ...] = (),
    suspended: tuple[str, bool] | None = None,
    renamed: tuple[str, str] | None = None,
) -> Recorded:
    """`suspended` is a team, and whether it is. `renamed` is a team, and its new name or none."""
    store = campaign.store
    with _locked(store):
        found = read_record(store)
        old = found or first_record(campaign)
        teams = old.suspended
        if suspended:
            team, is_suspended = suspended
            teams = [name for name in teams if name.casefold() != team.casefold()]
            if is_suspended:
                teams.append(team)
        names = old.renamed | ({renamed[0].casefold(): renamed[1]} if renamed else {})
        new = Recorded(
            settings=old.settings if settings is None else settings,
            served=old.served or served,
            started=list(dict.fromkeys([*old.started, started] if started else old.started)),
            earlier=old.earlier,
            ended=list(dict.fromkeys([*old.ended, *ended])),
            suspended=teams,
            renamed={first: present for first, present in names.items() if present},
        )
        if new != found:
            write_whole(record_path(store), dump_sealed(new))
    return new
