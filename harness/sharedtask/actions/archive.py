"""The copy of the store that may be published."""

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from sharedtask.actions.showing import shown
from sharedtask.actions.tabulating import TableOptions, build_tables
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError, quote
from sharedtask.evaluation.finding import campaign_results, is_within, no_runs
from sharedtask.evaluation.workers import Workers
from sharedtask.files import safe_name, whole_folder, write_whole
from sharedtask.model.records import Freeze, TrackResults, place_of
from sharedtask.phases.edits import rules_of
from sharedtask.phases.rules import Dataset, Rules
from sharedtask.phases.schedule import Schedule
from sharedtask.phases.views import HiddenError, Reader, shown_to, without_problems
from sharedtask.store.files import dump_sealed
from sharedtask.store.layout import Store
from sharedtask.store.runs import answer_path
from sharedtask.store.unit_names import UnitNames

INDEX = "archive.json"
FORMATS = ("md", "csv", "json", "tex")
README = """\
# Results

The folder `tables` has each table of this campaign that anyone may see, as Markdown, CSV, JSON and LaTeX.
A file whose name ends in `-leaderboard` has the run that counts for each team. The others have all runs.
`archive.json` lists them, and `sharedtask table TASK --runs THIS-FOLDER` prints one.
"""
WITH_ANSWERS = """
The other folders are a store, with each run's answers and its values by unit. With it, `sharedtask table` can
also run other tests.
"""


@dataclass(frozen=True)
class _Public:
    results: TrackResults
    at: str | None

    @property
    def name(self) -> str:
        return self.at or self.results.phase or "current"


def _public(campaign: CampaignFolders, workers: Workers, rules: Rules) -> Iterator[_Public]:
    """Of a table's versions, the one that `table` prints by default comes last."""
    freezes = campaign.store.freezes
    for name in freezes.names():
        for frozen in freezes.named(name).tables:
            if freezes.is_published(name) or not rules.governs(entry.run for entry in frozen.entries):
                yield _Public(shown_to(Reader(leaderboard=True), rules, frozen, name), name)
    for results in campaign_results(campaign, workers):
        governed = rules.governs(entry.run for entry in results.entries)
        for phase in (
            [each.name for each in rules.covering(Dataset.of_scoring(results.scoring))]
            if governed
            else [None]
        ):
            try:
                (found,) = shown(campaign, rules, [results], Reader(phase=phase, leaderboard=True), at=None)
            except HiddenError:
                continue
            yield _Public(found, found.scoring.shown.freeze if found.scoring.shown else None)


def _refuse_while_secret(campaign: CampaignFolders, rules: Rules, public: Sequence[_Public]) -> None:
    places = {each.results.scoring.place for each in public if each.results.scoring.shown}
    if not places:
        return
    now, tables = datetime.now(UTC), Schedule(campaign, rules).tables.values()
    archived = [table for table in tables if table.track.place in places]
    for table in tables:
        closed = table.phase.closes is not None and table.phase.closes < now
        hides = table.terms.hides_units or table.phase.scores != "public" or table.hides_input
        if table.released or (closed and not hides) or not any(map(table.has_units_of, archived)):
            continue
        raise SharedTaskError(
            f"Answers and values by unit would give away the truth of {table.title}, which the phase "
            f"{quote(table.phase.name)} still needs. Release that phase first."
        )


def _write_tables(campaign: CampaignFolders, public: _Public, folder: Path) -> dict[str, object]:
    from sharedtask.render.formats import render

    scoring = public.results.scoring
    dataset = f"{scoring.dataset}@{scoring.variant}" if scoring.variant else scoring.dataset
    stem = "/".join(["tables", *map(safe_name, (scoring.task, dataset, public.name))])
    for ending, per_team in (("", None), ("-leaderboard", "chosen")):
        (table,) = build_tables(
            campaign, [public.results], TableOptions(per_team=per_team, at=public.at), public=True
        )
        for form in FORMATS:
            write_whole(folder / f"{stem}{ending}.{form}", render([table], form))
    names = {"task": scoring.task, "dataset": scoring.dataset, "variant": scoring.variant}
    return {**names, "phase": public.results.phase, "freeze": public.at, "files": stem}


def _copy_runs(source: Store, target: Store, public: Sequence[_Public]) -> None:
    """Without what programs printed, which may repeat hidden input, and without withdrawn runs."""
    frozen: dict[str, dict[object, TrackResults]] = {}
    for each in public:
        scoring = each.results.scoring
        entries = [without_problems(entry) for entry in each.results.entries if not entry.withdrawn]
        if each.at:
            frozen.setdefault(each.at, {})[scoring.place] = each.results.model_copy(
                update={"entries": entries}
            )
        old, new = (store.at(scoring.task, scoring.dataset, scoring.variant) for store in (source, target))
        runs = {entry.run.created: entry for entry in entries if not entry.damage}
        for stored in old.history():
            if entry := runs.get(stored.run.created):
                folder = new.folder / stored.folder.name
                write_whole(
                    folder / "run.json",
                    dump_sealed(without_problems(entry.model_copy(update={"run": stored.run})).run),
                )
                kept = [*stored.folder.glob("scores/*"), *stored.folder.glob("accepted/*")]
                kept += [stored.folder / answer_path(case) for case in stored.run.cases]
                for path in filter(Path.is_file, kept):
                    (folder / path.relative_to(stored.folder)).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, folder / path.relative_to(stored.folder))
                write_whole(new.descriptions.path_of(stored.run.name), dump_sealed(entry.about))
        if UnitNames(old.folder).folder.is_dir() and new.folder.is_dir():
            shutil.copytree(UnitNames(old.folder).folder, UnitNames(new.folder).folder, dirs_exist_ok=True)
        if (old.folder / ".scoring.json").is_file() and new.folder.is_dir():
            shutil.copyfile(old.folder / ".scoring.json", new.folder / ".scoring.json")
    for name, tables in frozen.items():
        whole = source.freezes.named(name)
        copy = Freeze(name=name, created=whole.created, tables=list(tables.values()))
        write_whole(target.freezes.folder / safe_name(name) / "freeze.json", dump_sealed(copy, indent=None))


def archive(campaign: CampaignFolders, workers: Workers, folder: Path, *, by_unit: bool = False) -> int:
    """Gives the number of tables."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SharedTaskError(
            f"{folder} is not an empty folder. An archive holds the results and nothing else."
        )
    rules = rules_of(campaign)
    public = list(_public(campaign, workers, rules))
    if not public:
        raise SharedTaskError("No table may be seen by everyone yet, so there is nothing to archive.")
    if by_unit:
        _refuse_while_secret(campaign, rules, public)
    with whole_folder(folder.absolute()) as draft:
        # A release is found twice: as a freeze, and as what its phase shows.
        latest = {(each.results.scoring.place, each.name): each for each in reversed(public)}
        tables = [_write_tables(campaign, each, draft) for each in reversed(latest.values())]
        write_whole(draft / INDEX, json.dumps({"by_unit": by_unit, "tables": tables}, indent=1) + "\n")
        write_whole(draft / "README.md", README + (WITH_ANSWERS if by_unit else ""))
        if by_unit:
            _copy_runs(campaign.store, Store(draft), public)
    return len(tables)


def archived_table(campaign: CampaignFolders, scope: Scope, options: TableOptions, form: str) -> str | None:
    """A table as it was written, where the store is an archive. None where it must be worked out."""
    path = campaign.runs / INDEX
    if not path.is_file():
        return None
    index = json.loads(path.read_bytes())
    form = "md" if form == "terminal" else form
    usual = vars(TableOptions())
    asked_for = {name for name, value in vars(options).items() if value and value != usual[name]}
    asked_for -= {"at", "phase"}
    if options.per_team == "chosen":
        asked_for.remove("per_team")
    if asked_for or form not in FORMATS or scope.every_dataset:
        if index["by_unit"]:
            return None
        raise SharedTaskError(
            f"{campaign.runs} is an archive with no values by unit, so it has only its own tables."
        )
    for table in reversed(index["tables"]):
        asked = all(
            not wanted or wanted == table[key]
            for key, wanted in (("freeze", options.at), ("phase", options.phase))
        )
        if asked and is_within(place_of(table["task"], table["dataset"], table["variant"]), scope):
            ending = "-leaderboard" if options.per_team else ""
            return (campaign.runs / f"{table['files']}{ending}.{form}").read_text(encoding="utf-8")
    raise no_runs(campaign.runs, scope)
