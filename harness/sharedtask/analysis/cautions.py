"""What a reader must know about a table's tests, beyond their p-values."""

from collections.abc import Sequence

import numpy as np

from sharedtask.analysis.model import Table
from sharedtask.errors import count, some
from sharedtask.stats import pairs as pair_tests
from sharedtask.stats.randomised import Pair, Values
from sharedtask.stats.sign_flip import least_p

MOST_NAMED = 3


def _pairs_to_look_at(table: Table) -> Values:
    """All that were tested. In a large table, neighbours and those with the top run or the reference."""
    tested = np.triu(~np.isnan(table.matrices[table.official.name].p), 1)
    if tested.sum() * pair_tests.width([table.sample(table.official)]) > pair_tests.MOST_FLIPPED:
        watched = np.eye(len(tested), k=1, dtype=bool)
        for place, row in enumerate(table.ranked):
            if place == 0 or row is table.reference:
                watched[place, :] = True
                watched[:, place] = True
        tested &= watched
    return np.argwhere(tested)


def dominant_units(table: Table, pairs: Values | None = None) -> list[str]:
    """It never names the unit, which may be a hidden one."""
    if table.official.name not in table.matrices or table.scoring.test_to_train is not None:
        return []
    sample = table.sample(table.official)
    if pairs is None:
        pairs = _pairs_to_look_at(table)
    # Between near-copies one unit always stands out, and no test could tell them apart anyway.
    pairs = pairs[least_p(pair_tests.differing(sample, pairs)) < table.method.alpha]
    shares = pair_tests.largest_shares(sample, pairs)
    dominated = [place for place in np.argsort(-shares, kind="stable") if shares[place] > 0.5]
    if not dominated:
        return []
    named = [
        f"{' and '.join(table.ranked[run].name for run in pairs[place])} ({shares[place]:.0%})"
        for place in dominated[:MOST_NAMED]
    ]
    if more := len(dominated) - len(named):
        named.append(f"{more:,} more {'pair' if more == 1 else 'pairs'}")
    unit, units = table.scoring.unit
    holder = (
        f"group of {units}"
        if pair_tests.width([sample]) < table.units and table.official.is_function
        else unit
    )
    return [
        f"One {holder} holds most of the variance of the difference between {'; '.join(named)}. "
        "The tests and ranges of such a pair are less sure than stated."
    ]


def untested_pairs(table: Table) -> Values:
    """True for each pair of ranked rows that a range needs, and that has no p."""
    matrix = table.matrices.get(table.official.name)
    if matrix is None or table.no_ranges or table.has_first_method:
        return np.zeros((len(table.ranked), 0), dtype=bool)
    return np.asarray(np.isnan(matrix.adjusted))


def without_a_test(table: Table) -> list[str]:
    """Or a reader would take a wide range for the result of a test."""
    untested, measure = untested_pairs(table), table.official
    # A scoring program's faults have a sentence of their own.
    for place, row in enumerate(table.ranked if untested.any() and measure.is_function else ()):
        if row.scores and row.scores.functions[measure.name].fault:
            untested[place, :] = False
            untested[:, place] = False
    pairs = np.argwhere(np.triu(untested, 1))
    if not len(pairs):
        return []
    named = [" and ".join(table.ranked[run].name for run in pair) for pair in pairs[:MOST_NAMED]]
    if more := len(pairs) - len(named):
        named.append(count(more, "more pair"))
    units = table.scoring.unit[1]
    why = f"its difference never varies, or it shares fewer than two {units}"
    if not measure.is_mean:
        why = f"{measure.name} is undefined without some of the {units}, or its difference never varies"
    return [
        f"There is no test between {'; '.join(named)}. A pair has none where {why}. "
        "The ranges put neither run of such a pair ahead."
    ]


def against_the_order(table: Table, contrary: Sequence[Pair]) -> list[str]:
    """Wilcoxon's test follows the differences' ranks, and any test only the units that both runs have."""
    pairs = [f"{table.ranked[winner].name} over {table.ranked[other].name}" for winner, other in contrary]
    if not pairs:
        return []
    return [
        f"The test favours {some(pairs, MOST_NAMED)}, which the scores do not. "
        "The ranges therefore put neither run of such a pair ahead."
    ]
