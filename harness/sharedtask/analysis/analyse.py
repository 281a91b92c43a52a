"""From stored scores to a table with its tests."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sharedtask.analysis import cautions, first_method, inference
from sharedtask.analysis.comparing import compare, gains, paired, spread
from sharedtask.analysis.model import Row, SameSize, Table, View
from sharedtask.analysis.private_text import program_messages, without_program_output
from sharedtask.analysis.ranking import add_letters, add_ranges, rank, why_no_ranges
from sharedtask.analysis.rows import program_key, row_of, shown_entries
from sharedtask.analysis.selection import of_team, one_for_each_team
from sharedtask.analysis.summaries import AllRuns
from sharedtask.analysis.testing import TUKEY, choose_tests, refuse_unfit_test, untestable
from sharedtask.errors import match, some
from sharedtask.model.records import FIRST_METHOD, Measure, TrackResults
from sharedtask.phases.counting import primary_runs
from sharedtask.stats.measured import value_of
from sharedtask.stats.paired import TIE, Method


def _rows(results: TrackResults, measures: Sequence[Measure], view: View) -> list[Row]:
    entries = shown_entries(results, view)
    withheld = {entry.run.name: program_messages(entry) for entry in entries if not view.program_output}
    if not view.program_output:
        entries = [without_program_output(entry, view.hooks) for entry in entries]
    rows = [row_of(entry, results.scoring, view) for entry in entries]
    primary = primary_runs(results.entries)
    for row in rows:
        row.primary = row.name in primary
        row.withheld = withheld.get(row.name, 0)
        if row.scores:
            row.totals = {measure.name: value_of(measure, row.scores) for measure in measures}
        if (
            row.status == "ranked"
            and row.mean(measures[0].name) is None
            and results.scoring.method != FIRST_METHOD
        ):
            row.status = "undefined"
    return rows


def _untested_table(results: TrackResults, view: View) -> Table:
    scoring = results.scoring
    known = {measure.name: measure for measure in scoring.measures}
    measures = [known[name] for name in dict.fromkeys(view.measures or known)]
    rows = _rows(results, measures, view)
    ranked = rank([row for row in rows if row.status == "ranked"], measures[0])
    untested = untestable(measures, ranked)
    measures = [m.model_copy(update={"tested": False}) if m.name in untested else m for m in measures]
    context = [Row(name, None, "context", values) for name, values in scoring.context.items()]
    # A repeat that failed is shown: leaving it out would flatter the mean.
    unranked = [row for row in rows if row.status == "undefined" or not row.scores]
    troubled = [row for row in unranked if row.run and row.run.role in ("ranked", "repeat")]
    reference = match(results.reference() or "", (row.name for row in ranked))
    refuse_unfit_test(scoring, measures)
    settings = scoring.table
    table = Table(
        scoring=scoring,
        view=view,
        measures=measures,
        method=Method(scoring.default_test, settings.alpha, scoring.test_to_train, settings.permutations),
        rows=[*ranked, *context, *sorted(troubled, key=lambda row: row.name)],
        auxiliary=[row for row in rows if row.status in ("repeat", "matched", "chance")],
        reference=next((row for row in ranked if row.name == reference), None),
        withdrawn=sum(entry.withdrawn for entry in results.entries),
        identical=results.identical_answers() if results.is_for_the_organiser else [],
        all_runs=AllRuns(measures, [row.scores for row in ranked if row.scores]),
        submitted=[row for row in rows if row.run and row.run.is_submission],
        all_pairs=view.all_pairs or settings.test in TUKEY,
        untested=untested,
    )
    if table.has_first_method:
        first_method.choose_tests(table)
    else:
        choose_tests(table)
    _gather_repeats(table)
    return table


def _narrowed(table: Table, kept: Collection[Row]) -> Table:
    """The table with only these rows and their repeats, ranked among themselves."""
    places = [place for place, row in enumerate(table.ranked) if row in kept]
    programs = {program_key(row.run, table.view) for row in kept if row.run}

    def stays(row: Row) -> bool:
        if row.run is None or row.run.role == "ranked":
            return row in kept
        return row.run.role != "repeat" or program_key(row.run, table.view) in programs

    rank([table.ranked[place] for place in places], table.official)
    return replace(
        table,
        rows=list(filter(stays, table.rows)),
        auxiliary=list(filter(stays, table.auxiliary)),
        matrices={name: found.of(places) for name, found in table.matrices.items()},
        samples={name: found.of(places) for name, found in table.samples.items()},
    )


def _add_ranges(table: Table, chosen: Mapping[Row, list[Row]]) -> None:
    table.no_ranges = why_no_ranges(table)
    if table.has_first_method:
        if not table.no_ranges:
            first_method.add_ranges(table, chosen)
        return
    if not table.no_ranges:
        add_ranges(table)
    table.pair_cautions = [
        *cautions.without_a_test(table),
        *cautions.against_the_order(table, table.contrary),
        *cautions.dominant_units(table),
    ]


def _tested_table(table: Table) -> Table:
    rule = table.view.per_team
    chosen = one_for_each_team(table.rows, rule, table.scoring.shown) if rule else {}
    if rule:
        # Every run that had a say in the choice counts in the corrections, so more runs buy no significance.
        family = {*chosen, *(run for runs in chosen.values() for run in runs)}
        table = _narrowed(table, family | {table.reference} if table.reference else family)
        shown = {*chosen, table.reference} if table.reference else set(chosen)
        if inference.is_tested_in_part(table) and family - shown:
            table.family_runs = len(table.ranked)
            table = _narrowed(table, shown)
    elif not table.view.all_tested and inference.is_tested_in_part(table):
        no_ranges = f"this list has more than {inference.MOST_RUNS_ALL_TESTED:,} runs"
        return replace(table, no_ranges=no_ranges, reference=None, family_runs=len(table.ranked))
    if table.has_first_method:
        first_method.add_tests(table)
    else:
        inference.add_tests(table)
    if rule:
        if teamless := [row.name for row in table.submitted if not row.team]:
            table.cautions.append(
                f"These runs have no team, so each has a row of its own: {some(teamless, 3)}. "
                "They get one when their files are added again with the list of teams."
            )
        table = _narrowed(table, chosen)
    for row, runs in chosen.items():
        row.chosen_from = max(len(runs), 1)
    add_letters(table)
    if table.ranked:
        _add_ranges(table, chosen)
    for row in table.ranked:
        _at_same_size(table, row)
    return table


def tested_among(table: Table, names: Collection[str]) -> Table:
    """Of a table that went without its tests, these runs alone, tested as members of its family."""
    rows = [replace(row, comparisons={}) for row in table.rows if row.name in names]
    part = replace(table, rows=rows, matrices={}, samples={}, tests=dict(table.tests))
    if len(part.ranked) > 1:
        inference.add_tests(part)
    return part


def _for_team(results: TrackResults, view: View, team: str) -> Table:
    table = _untested_table(of_team(results, team), view)
    alone = results.scoring.shown and results.scoring.shown.one_team
    table.all_runs = AllRuns([], []) if alone else _untested_table(results, view).all_runs
    table.all_pairs = False
    for row in table.rows:
        row.rank = None
    return table


def analyse(results: TrackResults, view: View) -> Table:
    table = (
        _for_team(results, view, view.team) if view.team else _tested_table(_untested_table(results, view))
    )
    for hooks in view.hooks:
        hooks.analyse(table)
    return table


def _gather_repeats(table: Table) -> None:
    by_program: dict[Hashable, list[Row]] = {}
    for row in sorted(table.auxiliary, key=lambda row: row.run.seed if row.run else 0):
        if row.run and row.status == "repeat":
            by_program.setdefault(program_key(row.run, table.view), []).append(row)
    for row in table.ranked:
        if row.run and (repeats := by_program.get(program_key(row.run, table.view))):
            row.repeats = repeats
            row.over_seeds = spread([seed.mean(table.official.name) for seed in (row, *repeats)])


def _at_same_size(table: Table, row: Row) -> None:
    measure, own = table.official, row.mean(table.official.name)
    if row.size is None or own is None:
        return
    # By the size that they really have, since a baseline may not heed the size that it was asked for.
    peers = [
        peer for peer in table.auxiliary if peer.size is not None and round(peer.size) == round(row.size)
    ]
    found = SameSize()
    if matched := next((peer for peer in peers if peer.status == "matched"), None):
        found.baseline, found.baseline_score = matched.name, matched.mean(measure.name)
        found.comparison = compare(
            table, measure, paired(row.defined(measure.name), matched.defined(measure.name))
        )
    if draws := [
        mean for peer in peers if peer.status == "chance" and (mean := peer.mean(measure.name)) is not None
    ]:
        found.chance = spread(draws)
        found.chance_as_good = int((gains(np.array(draws) - own, measure) > -TIE).sum())
    row.same_size = found if matched or draws else None
