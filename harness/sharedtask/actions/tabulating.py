"""From stored results and a reader's options to tables."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import cast, get_args

from sharedtask.actions.narrowing import by_tags, by_team, by_units
from sharedtask.actions.showing import shown_whole
from sharedtask.analysis.analyse import analyse
from sharedtask.analysis.anonymous import Pseudonyms, anonymised
from sharedtask.analysis.model import AnalysisHooks, Overall, PerTeam, Table, View
from sharedtask.analysis.rounding import round_figures
from sharedtask.analysis.selection import with_same_units, with_units
from sharedtask.campaign import CampaignFolders
from sharedtask.errors import SharedTaskError, choose
from sharedtask.evaluation.specs import origin_of
from sharedtask.evaluation.subsets import ready_for
from sharedtask.execution.services import services
from sharedtask.intake.describing import tag_value
from sharedtask.intake.teams import read_teams
from sharedtask.model.records import Freeze, Scoring, TrackResults
from sharedtask.model.spec import Correction, Family, TestName
from sharedtask.model.track import Track
from sharedtask.phases.parts import DECIMALS
from sharedtask.phases.views import Reader

SPELLINGS = {
    "randomization": "randomisation",
    "randomized-tukey": "randomised-tukey",
    "benjamini-hochberg": "bh",
}


@dataclass(frozen=True)
class TableOptions:
    """What the reader of a table or a report asks for."""

    reference: str | None = None
    measures: Sequence[str] = ()
    test: str | None = None
    correction: str | None = None
    family: str | None = None
    all_pairs: bool = False
    teams: Path | None = None
    anonymous: bool = False
    at: str | None = None
    program_output: bool = False
    """Whether a report may show text that programs wrote."""
    by_unit: bool = False
    """Whether a report may list scores by unit where they give the truth away."""
    per_team: str | None = None
    """chosen is the run that counts in its phase. The others are primary, best and primary-or-best."""
    where: Sequence[tuple[str, str]] = ()
    """Tags that a run must have. Of several values of one key, any will do."""
    units: Path | Collection[str] | None = None
    """The units to score on, or a file that lists them."""
    overall: str | None = None
    team: str | None = None
    """The one team that a table is for."""
    phase: str | None = None
    unreleased: bool = False
    all_tested: bool = True
    """False lets a table of very many runs go without its tests."""

    @property
    def reader(self) -> Reader:
        leaderboard = (self.per_team or "").casefold() == "chosen"
        return Reader(team=self.team, unreleased=self.unreleased, phase=self.phase, leaderboard=leaderboard)

    def lists_units(self, scoring: Scoring) -> bool:
        """Whether what is made for others may show scores by unit."""
        return self.by_unit or not scoring.units_reveal_truth


def _with_options(results: TrackResults, options: TableOptions) -> TrackResults:
    settings: dict[str, str] = {}
    for key, chosen, known in (
        ("test", options.test, TestName),
        ("correction", options.correction, Correction),
        ("family", options.family, Family),
    ):
        if chosen:
            settings[key] = choose(key, SPELLINGS.get(chosen.lower(), chosen), get_args(known))
    changes: dict[str, object] = {"table": results.scoring.table.model_copy(update=settings)}
    if options.reference:
        names = [entry.run.name for entry in results.entries if not entry.withdrawn]
        changes |= {"reference": choose("run", options.reference, names), "reference_is_baseline": False}
    return TrackResults(scoring=results.scoring.model_copy(update=changes), entries=results.entries)


def _official_runs(freeze: Freeze | None, results: TrackResults) -> set[str]:
    """When the runs of this table in the freeze were made. A phase's freeze says nothing of other phases."""
    frozen = [each for each in freeze.tables if each.scoring.place == results.scoring.place] if freeze else []
    official = {entry.run.created for each in frozen for entry in each.entries if not entry.withdrawn}
    phase = freeze.tables[0].phase if freeze and freeze.tables else None
    if phase:
        official |= {entry.run.created for entry in results.entries if not frozen or entry.run.phase != phase}
    return official


def _pseudonyms(campaign: CampaignFolders, results: Sequence[TrackResults]) -> Pseudonyms:
    history = [stored.run for track in campaign.store.tracks() for stored in track.history()]
    return Pseudonyms([*history, *(entry.run for each in results for entry in each.entries)])


def _track_of(campaign: CampaignFolders | None, scoring: Scoring) -> Track | None:
    """None where the spec is gone or broken, since stored results must open without it."""
    if campaign:
        store = campaign.store.at(scoring.task, scoring.dataset, scoring.variant)
        with suppress(SharedTaskError):
            return origin_of(campaign, store, scoring).track
    return None


def _hooks(campaign: CampaignFolders | None, scoring: Scoring) -> Sequence[AnalysisHooks]:
    track = _track_of(campaign, scoring)
    of_services = [service.table_hooks(track.task if track else None) for service in services().values()]
    return [*of_services, *(track.kind.table_hooks() if track else ())]


def _ready_for(
    campaign: CampaignFolders | None, results: TrackResults, units: Collection[str]
) -> TrackResults:
    if campaign is None:
        return results
    scoring = results.scoring
    store = campaign.store.at(scoring.task, scoring.dataset, scoring.variant)
    return ready_for(results, units, store, _track_of(campaign, scoring))


def _common_view(options: TableOptions, freeze: Freeze | None, public: bool) -> View:
    if options.team and (options.anonymous or options.per_team or options.overall):
        raise SharedTaskError(
            "A report for one team has that team's runs and no ranks. It cannot be anonymous, "
            "have one row for each team, or rank over datasets."
        )
    teams = read_teams(options.teams)
    per_team = options.per_team and choose("choice of a team's run", options.per_team, get_args(PerTeam))
    overall = options.overall and choose("overall ranking", options.overall, get_args(Overall))
    where: dict[str, list[str]] = {}
    for key, value in dict.fromkeys(options.where):
        where.setdefault(key.casefold(), []).append(tag_value(value))
    return View(
        all_pairs=options.all_pairs,
        teams={} if options.anonymous else {team.casefold(): name for team, name in teams.items()},
        registered=len(teams) or None,
        freeze=freeze.name if freeze else None,
        program_output=options.program_output or not public,
        per_team=cast(PerTeam | None, per_team or None),
        overall=cast(Overall | None, overall or None),
        where=where,
        all_tested=options.all_tested,
    )


def _measures(results: TrackResults, options: TableOptions) -> list[str]:
    known = {measure.name: measure for measure in results.scoring.measures}
    names = [choose("measure", name, known) for name in options.measures]
    if options.units is None:
        return names
    first, *others = names or known
    if not known[first].tested:
        raise SharedTaskError(
            f"{first} has one value for a whole run, so it cannot rank the runs of task "
            f"{results.scoring.task} on some {results.scoring.unit[1]}. Choose another measure."
        )
    return [first, *(name for name in others if known[name].tested or known[name].descriptive)]


def _tables(
    results: Sequence[TrackResults],
    options: TableOptions,
    public: bool,
    freeze: Freeze | None = None,
    pseudonyms: Pseudonyms | None = None,
    campaign: CampaignFolders | None = None,
) -> list[Table]:
    common = _common_view(options, freeze, public)
    results = list(map(with_same_units, results))
    results = [each if each.units is None else with_units(each, each.units) for each in results]
    results = by_tags(results, common.where)
    if options.team:
        team, results = by_team(results, options.team)
        common = replace(common, team=team)
    tables = []
    for each, all_units in by_units(results, options.units, partial(_ready_for, campaign)):
        shown = each.scoring.shown
        released = shown.freeze if shown and not options.at else None
        view = replace(
            common,
            freeze=released or common.freeze,
            unreleased=bool(shown and shown.unreleased),
            measures=_measures(each, options),
            official=None if options.at or released else _official_runs(freeze, each),
            by_unit=options.lists_units(each.scoring) or not public,
            all_units=all_units,
            hooks=_hooks(campaign, each.scoring),
        )
        chosen = _with_options(each, options)
        table = analyse(anonymised(chosen, pseudonyms, view.hooks) if pseudonyms else chosen, view)
        if options.reference and not table.reference:
            raise SharedTaskError(
                f"The run {options.reference} is not ranked, so it cannot be the reference."
            )
        if public and shown and not (shown.freeze or shown.unreleased):
            round_figures(table, DECIMALS)
        tables.append(table)
    if options.family and not any(table.reference or table.scoring.table.family == "all" for table in tables):
        raise SharedTaskError("The family reference needs a reference run that is ranked. Name one.")
    return tables


def build_tables(
    campaign: CampaignFolders, results: Sequence[TrackResults], options: TableOptions, public: bool = False
) -> list[Table]:
    """A `public` table has no text of a program's, and no scores that give the truth away, unless asked for.

    Tables with none of the tags, units or team that the options name are left out.
    """
    freezes = campaign.store.freezes
    freeze = freezes.named(options.at) if options.at else freezes.latest()
    pseudonyms = _pseudonyms(campaign, results) if options.anonymous else None
    return _tables(results, options, public, freeze=freeze, pseudonyms=pseudonyms, campaign=campaign)


def tables_just_made(campaign: CampaignFolders, results: Sequence[TrackResults]) -> list[Table]:
    """For the commands that run programs."""
    return build_tables(campaign, [shown_whole(campaign, each) for each in results], TableOptions())


def build_table(results: TrackResults, options: TableOptions) -> Table:
    """A public table of these results alone. It reads no store, so it knows of no freeze."""
    pseudonyms = Pseudonyms([entry.run for entry in results.entries]) if options.anonymous else None
    return _tables([results], options, public=True, pseudonyms=pseudonyms)[0]
