"""Which runs and units a table is about: by tags, by team, and one run for each team."""

from collections.abc import Collection, Mapping, Sequence

from sharedtask.analysis.model import PerTeam, Row
from sharedtask.model.records import Entry, Scores, Shown, TrackResults
from sharedtask.model.units import Units
from sharedtask.phases.counting import primary_runs
from sharedtask.stats.measured import on_units, units_of


def with_tags(results: TrackResults, where: Mapping[str, Collection[str]]) -> TrackResults:
    """The runs that have one of the values of each key. Repeats and the like follow the runs that stay."""
    wanted = {key: {value.casefold() for value in values} for key, values in where.items()}

    def fits(entry: Entry) -> bool:
        return all(entry.about.tags.get(key, "").casefold() in values for key, values in wanted.items())

    primary, entries = primary_runs(results.entries), []
    for entry in results.entries:
        # Leaving a team's primary run out must not bring back the one that it named before.
        if entry.about.named_primary and entry.run.name not in primary:
            entry = entry.model_copy(update={"about": entry.about.model_copy(update={"named_primary": None})})
        if entry.run.role != "ranked" or fits(entry):
            entries.append(entry)
    return TrackResults(scoring=results.scoring, entries=entries)


def of_team(results: TrackResults, team: str) -> TrackResults:
    """The team's own runs, with nothing that names another run."""
    entries = [entry for entry in results.entries if (entry.run.team or "").casefold() == team.casefold()]
    scoring = results.scoring.model_copy(update={"reference": None, "context": {}})
    return TrackResults(scoring=scoring, entries=entries)


def all_units(results: TrackResults) -> set[str]:
    """The units on which some run has a value of some measure that is given by unit."""
    measures = [measure for measure in results.scoring.measures if measure.tested]
    scores = [entry.scores for entry in results.entries if entry.scores]
    # Most runs have the same units, which are then read once.
    found = {Units.of(units_of(measure, each)) for measure in measures for each in scores}
    return set().union(*found)


def with_same_units(results: TrackResults) -> TrackResults:
    """Of runs that declare their scores, one that lacks another's units is not ranked."""
    if not results.scoring.declared:
        return results
    scored = {
        entry.run.name: entry.scores for entry in results.entries if entry.scores and not entry.withdrawn
    }

    def checked(entry: Entry) -> Entry:
        if entry.scores and entry.is_scored and (lack := entry.scores.lacks_units_of(scored)):
            return entry.model_copy(update={"scores": Scores(values={}, refusal=lack)})
        return entry

    return results.model_copy(update={"entries": list(map(checked, results.entries))})


def with_units(results: TrackResults, units: Collection[str]) -> TrackResults:
    """Every score over these units alone. A measure with one value for a whole run then has none."""
    wanted, scoring = Units.of(units), results.scoring
    entries = [
        entry.model_copy(update={"scores": on_units(entry.scores, wanted)}) if entry.scores else entry
        for entry in results.entries
    ]
    context = {
        name: {
            measure: {u: v for u, v in by_unit.items() if u in wanted} for measure, by_unit in values.items()
        }
        for name, values in scoring.context.items()
    }
    return TrackResults(scoring=scoring.model_copy(update={"context": context}), entries=entries)


def _chosen(rows: Sequence[Row], rule: PerTeam) -> Row:
    """Of one team's rows, with the ranked ones first and in their order."""
    ranked = [row for row in rows if row.status == "ranked"]
    candidates = ranked or rows
    if rule == "chosen":
        preferences = {
            row: row.entry.preference for row in rows if row.entry and row.entry.preference is not None
        }
        if preferences:
            return min(preferences, key=lambda row: preferences[row] or 0)
    if rule != "best":
        for row in rows if rule == "primary" else candidates:
            if row.primary:
                return row
    if ranked and rule != "primary":
        return ranked[0]
    return max(candidates, key=lambda row: row.run.created if row.run else "")


def one_for_each_team(rows: Sequence[Row], rule: PerTeam, shown: Shown | None) -> dict[Row, list[Row]]:
    """The rows to show, each with the ranked runs whose scores had a say in choosing it.

    Baselines and runs without a team all stay, and a team's late runs have a row of their own.
    """
    teams: dict[object, list[Row]] = {}
    for row in rows:
        run = row.run
        if run is None or run.origin == "baseline" or not run.team:
            teams[row] = [row]
        elif run.role == "ranked":
            teams.setdefault((run.team.casefold(), row.is_late), []).append(row)
    by_scores = rule != "primary" and not (rule == "chosen" and shown and not shown.chosen_by_these_scores)
    chosen = {}
    for own in teams.values():
        row = _chosen(own, rule)
        chosen[row] = [run for run in (own if by_scores else [row]) if run.status == "ranked"]
    return chosen
