"""Which test each measure of a table gets, and which requests are refused."""

import math
from collections.abc import Sequence
from dataclasses import replace

from sharedtask.analysis.model import Row, Table
from sharedtask.errors import SharedTaskError, some
from sharedtask.model.old_data import is_from_version_0_2
from sharedtask.model.records import PENDING, SHUFFLED, Measure, Scoring
from sharedtask.model.spec import RESAMPLING, TableSettings, TestName

TUKEY = ("tukey", "randomised-tukey")
# These would take pseudo-values for scores of single units, which they are not.
ONLY_FOR_MEANS = ("wilcoxon", *TUKEY)
MOST_RAISED_PERMUTATIONS = 100_000


def default_test(scoring: Scoring) -> TestName:
    """Before store format 3, a kind without folds had `t` or `randomisation` where it now has no choice."""
    test = scoring.default_test
    if test == "sign-flip" or (is_from_version_0_2(scoring.format) and test in ("t", "randomisation")):
        return "sign-flip" if scoring.test_to_train is None else "corrected-t"
    return test


def refuse_unfit_test(scoring: Scoring, measures: Sequence[Measure]) -> None:
    asked, by_fold = scoring.table.test, scoring.test_to_train is not None
    no_means = [measure.name for measure in measures if measure.tested and not measure.is_mean]
    if asked in ONLY_FOR_MEANS and no_means:
        raise SharedTaskError(
            f"The test {asked} needs a value for each {scoring.unit[0]}. There is none for {some(no_means)}: "
            f"such a measure is not a mean, but is computed from all {scoring.unit[1]} together. "
            "Choose the test sign-flip, t, randomisation or bootstrap, or only measures that are means."
        )
    if asked in (*TUKEY, "bootstrap") and by_fold:
        name = "The bootstrap" if asked == "bootstrap" else "Tukey's test"
        raise SharedTaskError(
            f"{name} needs independent units, and the folds of task {scoring.task} share their data. "
            f"Unless another is named, all pairs get the {default_test(scoring)} test."
        )
    lacks_folds = asked == "corrected-t" and not by_fold
    lacks_rounds = asked == "5x2cv" and scoring.default_test != "5x2cv"
    if lacks_folds or lacks_rounds:
        design = "cross-validation" if lacks_folds else "5×2 cross-validation"
        raise SharedTaskError(f"The test {asked} is for {design}, which task {scoring.task} does not use.")


def choose_tests(table: Table) -> None:
    settings, default = table.scoring.table, default_test(table.scoring)
    test = settings.test or default
    if settings.family == "reference" and table.all_pairs:
        what = "Tukey's test compares" if test in TUKEY else "A matrix and letters compare"
        raise SharedTaskError(
            f"{what} all pairs of runs, and the family holds only the comparisons with the reference. "
            "Choose one or the other."
        )
    # Tukey's tests are for a whole table, so other comparisons, such as those of twins, get the default.
    table.method = replace(table.method, test=default if test in TUKEY else test)
    for measure in table.measures:
        table.tests[measure.name] = "sign-flip" if test in ONLY_FOR_MEANS and not measure.is_mean else test
    table.cautions += _untested_runs(table)


def untestable(measures: Sequence[Measure], ranked: Sequence[Row]) -> dict[str, str]:
    """The reported measures that lack fitting scores by unit, each with the reason."""
    runs = [row.scores for row in ranked if row.scores]
    found = {}
    for name in (measure.name for measure in measures if any(measure.name in run.reported for run in runs)):
        reasons = [run.without_units[name] for run in runs if name in run.without_units]
        if reasons:
            found[name] = reasons[0] if len(reasons) == len(runs) else f"for some runs, {reasons[0]}"
        elif len({frozenset(row.defined(name)) for row in ranked}) > 1:
            found[name] = "the scorer's scores by unit do not cover the same units for every run"
    for name in (measure.name for measure in measures if measure.is_function):
        faults = [run.functions[name].fault for run in runs if name in run.functions]
        lasting = [fault for fault in faults if fault and fault != PENDING]
        # Where most runs fail a check, those that pass it may do so by chance.
        if faults and (
            all(faults) or 2 * len(lasting) > len(faults) or 2 * faults.count(SHUFFLED) >= len(faults)
        ):
            found[name] = SHUFFLED if SHUFFLED in faults else max(lasting, key=lasting.count, default=PENDING)
    return found


def _untested_runs(table: Table) -> list[str]:
    """The runs on which a scoring program's official measure has no tests, where others have them."""
    names: dict[str, list[str]] = {}
    for row in table.ranked if table.official.tested else ():
        found = row.scores.functions.get(table.official.name) if row.scores else None
        if found and found.fault:
            names.setdefault(found.fault, []).append(row.name)
    return [f"There are no tests of {some(runs)}, because {fault}." for fault, runs in names.items()]


def check_permutations(table: Table, family: int) -> None:
    """A randomised p has a floor, which a correction can lift above alpha for every pair alike."""
    settings = table.scoring.table
    if table.method.test not in RESAMPLING or settings.correction not in ("holm", "bonferroni"):
        return
    if family / (settings.permutations + 1) < settings.alpha:
        return
    ample = math.ceil(2 * family / settings.alpha)
    if settings.permutations == TableSettings().permutations and ample <= MOST_RAISED_PERMUTATIONS:
        table.method = replace(table.method, permutations=ample)
        return
    message = (
        f"With {settings.permutations:,} permutations, none of {family:,} corrected tests could be "
        f"significant. Choose the test sign-flip, or set [table] permutations well above "
        f"{family / settings.alpha:,.0f}."
    )
    if table.all_pairs:
        raise SharedTaskError(message)
    # A leaderboard must not stop when one more run arrives.
    table.cautions.append(message)
