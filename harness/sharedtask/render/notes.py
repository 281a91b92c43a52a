"""Captions and footers: what was tested, what the marks mean, and where the numbers come from."""

from collections.abc import Sequence
from statistics import median

from sharedtask.analysis.model import Row, Table, View
from sharedtask.errors import count, some
from sharedtask.files import digest
from sharedtask.model.records import Measure, Shown
from sharedtask.model.spec import RESAMPLING, TestName
from sharedtask.render import cells, layout
from sharedtask.render.cells import BETTER, WORSE, figure
from sharedtask.render.hooks import hooks_of
from sharedtask.render.layout import Note

TESTS = {
    "sign-flip": "paired sign-flip test",
    "t": "paired t-test",
    "randomisation": "paired randomisation test",
    "bootstrap": "paired bootstrap test",
    "wilcoxon": "Wilcoxon signed-rank test",
    "5x2cv": "combined 5×2cv F test",
    "corrected-t": "corrected resampled t-test",
    "tukey": "Tukey's HSD on the two-way ANOVA",
    "randomised-tukey": "randomised Tukey's HSD",
}
CORRECTIONS = {
    "holm": "Holm's correction",
    "bonferroni": "Bonferroni's correction",
    "bh": "the Benjamini–Hochberg correction",
    "none": "no correction",
}
PER_TEAM = {
    "primary": "Each team is shown by its primary run, or by its latest if it named none.",
    "best": "Each team is shown by its best run. The tests and ranges are corrected over all its runs.",
    "primary-or-best": "Each team is shown by its primary run, or by its best if it named none. "
    "The tests and ranges are corrected over all its runs.",
}
BOLD = Note("The best score in a column is bold.", layout.BOLD)
UNRELEASED = "Unreleased results, which only the organiser may see."
MOST_COPIES = 10
UNRANKED = {
    "undefined": "the first measure has no value for the run's answer",
    "incomplete": "the run lacks an answer for some cases",
    "unscored": "the run has no scores yet, because the data or the truth to score it is not here",
    "damaged": "the run's stored files cannot be read, or have changed",
    "scorer-failed": "the scorer failed on this run's answer",
}


def test_sentence(table: Table, test: TestName | None = None, corrected: bool = True) -> str:
    settings, test = table.scoring.table, test or table.test_of(table.official)
    draws = f" ({table.method.permutations:,} permutations)" if test.startswith("randomis") else ""
    if test == "bootstrap":
        draws = f" ({table.method.permutations:,} resamples; p is never below the randomisation test's)"
    correction = (
        "" if "tukey" in test else f" with {CORRECTIONS[settings.correction if corrected else 'none']}"
    )
    sides = "" if "tukey" in test or test == "5x2cv" else "two-sided "
    return f"{sides}{TESTS[test]}{draws}{correction}, over {count(table.units, *table.scoring.unit)}"


def was_tested(table: Table, measure: Measure) -> bool:
    """Against the reference, for any run."""
    found = (row.comparisons.get(measure.name) for row in table.ranked)
    return any(comparison and comparison.p is not None for comparison in found)


def tags_sentence(view: View) -> list[str]:
    tags = [f"{key} = {' or '.join(values)}" for key, values in view.where.items()]
    return [f"Only runs with {' and '.join(tags)} count."] if tags else []


def subject(table: Table, measures: Sequence[Measure]) -> list[str]:
    parts = [f"{table.scoring.title.rstrip('.')}."] if table.scoring.title else []
    if table.scoring.declared:
        parts.append("The scores were declared in the run files, and were not computed or checked here.")
    return parts + [
        f"Lower {measure.name} is better." for measure in measures if not measure.higher_is_better
    ]


def range_meaning(table: Table) -> str:
    level = cells.level(table.method.alpha)
    if table.scoring.table.correction in ("bh", "none") and not table.has_first_method:
        return "A range holds the ranks that the tests leave open, with no confidence for all runs at once"
    if not table.has_first_method:
        level = f"about {level}"
    return f"A range holds the ranks that a run may truly have, with {level} confidence for all runs at once"


def on_pseudo_values(table: Table, measures: Sequence[Measure]) -> list[str]:
    """Names the measures whose tests are not made on values of their own for each unit."""
    tested = [
        measure for measure in measures if measure.name in table.matrices and not table.has_first_method
    ]
    by_unit = [m.name for m in tested if m.formula and table.test_of(m) not in RESAMPLING]
    by_group = [m.name for m in tested if m.is_function]
    unit, units = table.scoring.unit
    parts = []
    if by_unit:
        parts.append(f"{some(by_unit)} by leaving out each {unit}")
    if by_group:
        groups = table.sample(next(m for m in tested if m.is_function)).values.shape[1]
        left_out = f"each {unit}" if table.units <= groups else f"each of {groups} random groups of {units}"
        parts.append(f"{some(by_group)} by leaving out {left_out}")
    return (
        [f"The jackknife gives the values that are tested, for {', and for '.join(parts)}."] if parts else []
    )


def _ranges_sentence(table: Table) -> list[str]:
    if table.no_ranges:
        return [f"There are no rank ranges, because {table.no_ranges}."]
    ranged = [row for row in table.ranked if row.rank_range]
    if not ranged:
        return []
    if len(ranged) == 1:
        return ["With one score to rank, its range needs no test."]
    if not table.has_first_method:
        tested = f"{range_meaning(table)}. All pairs of runs are tested: {test_sentence(table)}."
        if not table.family_runs:
            return [tested]
        family = f"The correction counts the pairs of all {table.family_runs:,} runs that had a say"
        return [tested, f"{family}, with p = 1 for those that are not shown."]
    test = "paired t-tests" if table.scoring.test_to_train is None else "corrected resampled t-tests"
    units = count(table.units, *table.scoring.unit)
    parts = [f"{range_meaning(table)} ({test} of all pairs, over {units}, with Holm's correction)."]
    if table.official.formula:
        parts.append(f"As {table.official.name} is not a mean, its standard errors come from the jackknife.")
    return parts


def _reference_sentences(table: Table) -> list[str]:
    done = [measure for measure in table.measures if was_tested(table, measure)]
    if not (table.reference and done):
        return []
    first = table.test_of(done[0])
    opening = f"Each run is tested against {table.reference.name}"
    if table.has_first_method or table.scoring.table.family == "reference":
        parts = [f"{opening}: {test_sentence(table, first)}."]
    elif table.no_ranges:
        parts = [f"{opening}, as one of all pairs: {test_sentence(table, first)}."]
    else:
        parts = [f"The arrows and p are those of the pairs with {table.reference.name}."]
    for other in sorted({table.test_of(measure) for measure in done} - {first}):
        names = some(measure.name for measure in done if table.test_of(measure) == other)
        parts.append(f"For {names}, it is the {TESTS[other]}.")
    if len(table.measures) > 1 and table.official in done:
        parts.append(f"p is for {table.official.name}.")
    return parts


def caption(table: Table) -> str:
    parts = [*subject(table, table.measures), *_ranges_sentence(table), *_reference_sentences(table)]
    parts += on_pseudo_values(table, table.measures)
    if table.view.team and table.all_runs.by_measure:
        parts.append(
            f"The last three rows sum up {count(table.all_runs.count, 'ranked run')}, measure by measure."
        )
    return " ".join(parts)


def arrows(table: Table) -> list[Note]:
    if not table.reference:
        return []
    level = f"than {table.reference.name} at α = {table.method.alpha:g}."
    return [Note(f"{BETTER} Better {level}", BETTER), Note(f"{WORSE} Worse {level}", WORSE)]


def _stale(table: Table, rows: Sequence[Row]) -> list[str]:
    stale = [row.entry for row in rows if row.entry and row.status == "stale"]
    answered_another = [
        entry
        for entry in stale
        if any(table.scoring.input_hashes.get(case) != found for case, found in entry.input_hashes.items())
    ]
    lines = []
    if answered_another:
        files = sorted({name for entry in answered_another for name in entry.changed_inputs})
        changed = f"the public input ({some(files)})" if files else "the public input"
        lines.append(
            f"stale: {changed} has changed since the run was made, so it is not ranked. "
            "`sharedtask accept` takes the stored answers for the new input."
        )
    if len(answered_another) < len(stale):
        lines.append("stale: the task's present rules refuse the run's answer, so it is not ranked.")
    return lines


def _invalid_now(rows: Sequence[Row]) -> list[Note]:
    """The reason may quote a hidden input, so only the organiser is told it."""
    refused = [row.name for row in rows if row.entry and row.entry.scores and row.outcome == "invalid"]
    said = f"The task's present rules refuse these runs, which were valid when they came: {some(refused)}."
    return [Note(said, "invalid")] if refused else []


def legend(table: Table, rows: Sequence[Row]) -> list[Note]:
    """Explains the flags and words that these rows have."""
    flags = dict.fromkeys(flag for row in rows for flag in row.flags)
    lines = [Note(f"{flag.mark} {flag.meaning}", flag.mark) for flag in flags]
    lines += [Note(line) for hooks in hooks_of(table) for line in hooks.legend(rows)]
    if context := [row.name for row in rows if row.status == "context"]:
        lines.append(Note(f"Shown for comparison, and not ranked: {some(context)}.", context[0]))
    words = {word for row in rows for word in (row.status, row.outcome)}
    lines += [
        Note(f"{word}: {why}, so it is not ranked.", word) for word, why in UNRANKED.items() if word in words
    ]
    return lines + _invalid_now(rows) + [Note(line, "stale") for line in _stale(table, rows)]


def _per_team(rule: str, shown: Shown | None) -> str:
    if rule != "chosen":
        return PER_TEAM[rule]
    if not (shown and shown.counting):
        return PER_TEAM["primary-or-best"]
    corrected = (
        " The tests and ranges are corrected over all its runs." if shown.chosen_by_these_scores else ""
    )
    return shown.counting + corrected


def selection(table: Table) -> list[str]:
    view = table.view
    lines = tags_sentence(view)
    if view.all_units:
        lines.append(
            f"The scores cover only {table.units:,} of the {count(view.all_units, *table.scoring.unit)}."
        )
    if view.per_team and not view.team:
        lines.append(_per_team(view.per_team, table.scoring.shown))
    return lines


def on_tests(table: Table) -> list[str]:
    lines, name = list(table.cautions), table.official.name
    for reason in dict.fromkeys(table.untested.values()):
        names = some(name for name, own in table.untested.items() if own == reason)
        lines.append(f"There are no tests of {names}, because {reason}.")
    tested = was_tested(table, table.official)
    if any(name in row.comparisons for row in table.ranked) and not tested:
        why = "the differences between runs never vary"
        if not table.official.is_mean:
            why += f", or {name} is undefined without some {table.scoring.unit[1]}"
        if table.units < 2:
            why = f"there is only one {table.scoring.unit[0]}"
        lines.append(f"There is no test of {name} against the reference, because {why}.")
    fits_folds = table.test_of(table.official) in ("5x2cv", "corrected-t")
    if table.scoring.test_to_train is not None and not fits_folds and (tested or table.matrices):
        lines.append("This test takes the folds as independent. They are not, so its p-values are too small.")
    if table.has_first_method and table.view.is_frozen and (tested or table.pairs):
        lines.append(
            "This freeze keeps an earlier method, whose ranges, arrows and letters come from separate tests."
        )
    return lines


def warnings(table: Table) -> list[str]:
    """What a reader of any part of the table must know."""
    lines = [*selection(table), *on_tests(table), *table.pair_cautions]
    lines += [group.sentence for group in table.identical[:MOST_COPIES]]
    if len(table.identical) > MOST_COPIES:
        lines.append(f"So did {count(len(table.identical) - MOST_COPIES, 'more group')} of runs.")
    budgets: dict[str, list[str]] = {}
    for row in table.rows:
        if row.run and "budget" in row.run.hashes:
            budgets.setdefault(row.run.hashes["budget"], []).append(row.name)
    if len(budgets) > 1:
        lines.append(f"These groups ran under different budgets: {'; '.join(map(some, budgets.values()))}.")
    if table.withdrawn:
        lines.append(f"Not shown: {count(table.withdrawn, 'withdrawn run')}.")
    return lines


def _remarks(table: Table) -> list[Note]:
    lines = []
    if sizes := table.detectable:
        basis = "corrected t-test" if table.method.test in ("5x2cv", "corrected-t") else "t-test"
        typical = f", and for the median run {figure(median(sizes))}" if len(sizes) > 1 else ""
        text = (
            f"The smallest difference in {table.official.name} from the reference that this table could "
            f"detect is {figure(min(sizes))}{typical} ({basis}, 80% power, at the family's strictest level)."
        )
        lines.append(Note(text, detail=True))
    if table.scoring.reference and not table.reference and len(table.ranked) > 1:
        lines.append(Note(f"The reference, {table.scoring.reference}, is not ranked here."))
    return lines


def standing(view: View) -> str:
    if view.unreleased:
        return UNRELEASED
    if view.is_frozen:
        return f"Official results, frozen as {view.freeze}."
    if view.freeze:
        return f"Current results, which may differ from the freeze {view.freeze}."
    return "Current results, not yet frozen."


def unreleased_column(table: Table) -> dict[str, str]:
    """For a file that has no footer."""
    return {"notes": UNRELEASED} if table.view.unreleased else {}


def origin(table: Table) -> str:
    scoring = table.scoring
    runs = [row.run for row in table.rows if row.run]
    sandboxes = sorted({case.isolation for run in runs for case in run.cases.values() if case.isolation})
    versions = ", ".join(f"{name} {version}" for name, version in scoring.versions.items())
    files = scoring.hashes["data"]
    data = "No data files, protocol" if files == digest({}) else f"Data {files[:8]}, protocol"
    # Until a release the data's hash is left out, since it depends on the private units.
    parts = [f"{data if files else 'Protocol'} {scoring.hashes['protocol'][:8]}; {versions}."]
    if sandboxes:
        parts.append(f"Sandbox: {', '.join(sandboxes)}.")
    if table.view.is_frozen or table.view.unreleased:
        parts.append(standing(table.view))
    return " ".join(parts)


def provenance(table: Table) -> list[str]:
    return [" ".join([f"Dataset {table.scoring.dataset}.", *table.scoring.notes]), origin(table)]


def footer(table: Table) -> list[Note]:
    """For formats that have no bold and no arrows."""
    return [
        *legend(table, table.rows),
        *map(Note, warnings(table)),
        *_remarks(table),
        *map(Note, provenance(table)),
    ]
