"""What a reader must know about a table's tests, beyond their p-values."""

from collections.abc import Sequence

import numpy as np

from sharedtask.analysis.model import Table
from sharedtask.errors import some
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


def against_the_order(table: Table, contrary: Sequence[Pair]) -> list[str]:
    """Wilcoxon's test follows the differences' ranks, and any test only the units that both runs have."""
    pairs = [f"{table.ranked[winner].name} over {table.ranked[other].name}" for winner, other in contrary]
    if not pairs:
        return []
    return [
        f"The test favours {some(pairs, MOST_NAMED)}, which the scores do not. "
        "The ranges therefore put neither run of such a pair ahead."
    ]
