"""Tests of many pairs of runs at once. A list of pairs is an array of pairs × 2, with the runs' places."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from sharedtask.errors import SharedTaskError
from sharedtask.stats import sign_flip, tukey
from sharedtask.stats.paired import TIE, Method
from sharedtask.stats.randomised import Values, randomised_tukey_p_values, sign_flip_p_values
from sharedtask.stats.samples import Sample, count_marks

# Pairs × units. Above it the sign-flip test takes seconds, and t-tests take its place.
MOST_FLIPPED = 20_000_000
# Few enough to stay in the processor's cache.
GAPS_AT_ONCE = 100_000
UNITS_AT_ONCE = 10_000
# Tests other than the default, the t-tests and Tukey's are made pair by pair, or shuffle every score.
MOST_RUNS_FOR_SLOW_TESTS = 1000


def all_pairs(runs: int) -> Values:
    return np.stack(np.triu_indices(runs, 1), axis=1, dtype=np.int32, casting="same_kind")


def against(reference: int, runs: int) -> Values:
    return np.array([(run, reference) for run in range(runs) if run != reference], dtype=int).reshape(-1, 2)


def square(pairs: Values, by_pair: Values, runs: int) -> Values:
    """The symmetric matrix of p-values, with NaN for the pairs that are not listed."""
    found = np.full((runs, runs), np.nan)
    found[pairs[:, 0], pairs[:, 1]] = by_pair
    found[pairs[:, 1], pairs[:, 0]] = by_pair
    np.fill_diagonal(found, 1)
    return found


def _blocks(pairs: Values, units: int) -> Iterator[tuple[slice, Values, Values]]:
    step = max(1, GAPS_AT_ONCE // max(units, 1))
    for start in range(0, len(pairs), step):
        part = slice(start, start + step)
        yield part, pairs[part, 0], pairs[part, 1]


def width(samples: Sequence[Sample]) -> int:
    return sum(sample.values.shape[1] for sample in samples)


def is_too_large_to_flip(samples: Sequence[Sample], pairs: int) -> bool:
    return pairs * width(samples) > MOST_FLIPPED


def differing(sample: Sample, pairs: Values) -> Values:
    """On how many units the two runs of each pair differ."""
    found = np.zeros(len(pairs), dtype=np.int32)
    for part, first, second in _blocks(pairs, width([sample])):
        found[part] = sample.differing(first, second)
    return found


def floors(samples: Sequence[Sample], pairs: Values) -> Values:
    return sign_flip.least_p(np.sum([differing(sample, pairs) for sample in samples], axis=0))


@dataclass(frozen=True)
class Moments:
    """Of each pair's differences, on the units that both runs have."""

    mean: Values
    squares: Values
    """The sum of the squared deviations from the mean."""
    units: Values


def _direct_moments(sample: Sample, pairs: Values) -> Moments:
    found = Moments(np.zeros(len(pairs)), np.zeros(len(pairs)), np.zeros(len(pairs)))
    for part, first, second in _blocks(pairs, width([sample])):
        gaps = sample.gaps(first, second)
        found.units[part] = np.count_nonzero(~np.isnan(gaps), axis=1)
        found.mean[part] = np.nansum(gaps, axis=1) / np.maximum(found.units[part], 1)
        found.squares[part] = np.nansum((gaps - found.mean[part, None]) ** 2, axis=1)
    return found


def moments(sample: Sample, pairs: Values) -> Moments:
    """From one covariance matrix, where the pairs are many and every run has every unit."""
    values = sample.values
    if len(pairs) <= len(values) or not values.size or np.isnan(values).any():
        return _direct_moments(sample, pairs)
    first, second = pairs.T
    means = values.mean(axis=1)
    products = np.zeros((len(values), len(values)))
    # A part of the units at a time, so that the values are not in memory twice.
    for start in range(0, values.shape[1], UNITS_AT_ONCE):
        centred = values[:, start : start + UNITS_AT_ONCE] - means[:, None]
        products += centred @ centred.T
    own = products.diagonal()[first] + products.diagonal()[second]
    found = Moments(
        mean=means[first] - means[second],
        squares=own - 2 * products[first, second],
        units=np.broadcast_to(float(values.shape[1]), len(pairs)),
    )
    # For near-copies, that subtraction leaves little but rounding.
    close = found.squares <= 1e-6 * own
    exact = _direct_moments(sample, pairs[close])
    found.mean[close] = exact.mean
    found.squares[close] = exact.squares
    return found


def t_tests(samples: Sequence[Sample], pairs: Values) -> tuple[Values, Values]:
    """Each pair's difference, summed over the datasets, and its two-sided p. That is 0 if it never varies."""
    whole = [moments(sample, pairs) for sample in samples]
    gap, p = np.empty(len(pairs)), np.empty(len(pairs))
    for part, _, _ in _blocks(pairs, units=1):
        own = [Moments(each.mean[part], each.squares[part], each.units[part]) for each in whole]
        gap[part], p[part] = _t_tests_of(samples, own)
    return gap, p


def _t_tests_of(samples: Sequence[Sample], by_sample: Sequence[Moments]) -> tuple[Values, Values]:
    gap, variance, spread = np.zeros((3, len(by_sample[0].mean)))
    with np.errstate(all="ignore"):
        for sample, found in zip(samples, by_sample, strict=True):
            own = found.squares / (found.units - 1) * (1 / found.units + sample.overlap)
            gap += np.where(found.units > 0, found.mean, np.nan)
            variance += own
            spread += own**2 / (found.units - 1)
        # Welch and Satterthwaite's, which for one dataset is the number of units less one.
        freedom = np.nan_to_num(variance**2 / spread, nan=1.0)
        p = np.maximum(2 * special.stdtr(freedom, -np.abs(gap) / np.sqrt(variance)), sign_flip.LOWEST_P)
    p[variance < TIE**2] = 0
    p[(np.abs(gap) < TIE) & ~np.isnan(variance)] = 1
    return gap, p


def _flipped(samples: Sequence[Sample], pairs: Values) -> Values:
    found = np.empty(len(pairs))
    for part, first, second in _blocks(pairs, width(samples)):
        gaps = [sample.gaps(first, second) for sample in samples]
        units = [np.count_nonzero(~np.isnan(each), axis=1) for each in gaps]
        # Each dataset has the same weight, whatever its size.
        weighted = [each / np.maximum(own, 1)[:, None] for each, own in zip(gaps, units, strict=True)]
        p = sign_flip.p_values(np.nan_to_num(np.hstack(weighted), copy=False))
        found[part] = np.where(np.min(units, axis=0) < 2, np.nan, p)
    return found


def _where_they_differ(sample: Sample, pairs: Values) -> Values:
    """The exact test on the pseudo-values of those few units to which two runs gave other answers."""
    found = np.zeros(len(pairs))
    if sample.answers is None:
        return found
    for part, first, second in _blocks(pairs, width([sample])):
        differs = sample.answers[first] != sample.answers[second]
        found[part] = sign_flip.p_values(np.nan_to_num(sample.gaps(first, second)) * differs)
    return found


def default_p_values(samples: Sequence[Sample], pairs: Values) -> Values:
    """Of the difference in the mean over these datasets. NaN where a pair has no test."""
    units = np.sum([differing(sample, pairs) for sample in samples], axis=0)
    if is_too_large_to_flip(samples, len(pairs)):
        found = t_tests(samples, pairs)[1]
    else:
        found = _flipped(samples, pairs)
        if len(samples) == 1:
            # Near-copies have many tiny differences of pseudo-values, which blur the steps of the exact test.
            few = units <= sign_flip.MOST_ENUMERATED
            found[few] = np.maximum(found[few], _where_they_differ(samples[0], pairs[few]))
    return np.asarray(np.maximum(found, sign_flip.least_p(units)))


def _pair_by_pair(sample: Sample, pairs: Values, method: Method) -> Values:
    if len(sample.values) > MOST_RUNS_FOR_SLOW_TESTS and len(pairs) > len(sample.values):
        raise SharedTaskError(
            f"The test {method.test} is made among at most {MOST_RUNS_FOR_SLOW_TESTS:,} runs, and there are "
            f"{len(sample.values):,}. Choose the test sign-flip, t or tukey, or fewer runs."
        )
    complete = complete_units(sample).values.T
    if method.test == "randomised-tukey":
        return np.array(randomised_tukey_p_values(complete, pairs.tolist(), method.permutations))
    if method.test == "randomisation" and complete.size == sample.values.size:
        return np.array(sign_flip_p_values(complete, pairs.tolist(), method.permutations))
    return np.array([method.p_value(sample.paired(first, second)) for first, second in pairs], dtype=float)


def complete_units(sample: Sample) -> Sample:
    """The units that every run has."""
    return Sample(sample.values[:, ~np.isnan(sample.values).any(axis=0)], sample.overlap)


def p_values(sample: Sample, pairs: Values, method: Method) -> Values:
    """Two-sided, and NaN where a pair has no test. Tukey's tests need no further correction."""
    usable = complete_units(sample) if "tukey" in method.test else sample
    if width([usable]) < 2:
        return np.where(np.nansum(sample.gaps(*pairs.T) == 0, axis=1), 1.0, np.nan)
    if method.test == "sign-flip":
        return default_p_values([sample], pairs)
    if method.test == "tukey":
        return tukey.p_values(usable.values.T, pairs)
    if method.test in ("t", "corrected-t"):
        overlap = (method.test_to_train or 0) if method.test == "corrected-t" else 0
        _, found = t_tests([Sample(sample.values, overlap)], pairs)
        found[found == 0] = np.nan
    else:
        found = _pair_by_pair(sample, pairs, method)
    return found if sample.answers is None else np.maximum(found, floors([sample], pairs))


def directions(sample: Sample, pairs: Values, method: Method) -> Values:
    """1 where the test speaks for a higher value of the first run, -1 of the second, and else 0."""
    if method.test == "wilcoxon":
        return np.array([method.direction(sample.paired(first, second)) for first, second in pairs])
    if "tukey" in method.test:
        sample = complete_units(sample)
    if np.isnan(sample.values).any() or not sample.values.size:
        gap = _direct_moments(sample, pairs).mean
    else:
        means = sample.values.mean(axis=1)
        gap = means[pairs[:, 0]] - means[pairs[:, 1]]
    return np.asarray(np.sign(gap))


def largest_shares(sample: Sample, pairs: Values) -> Values:
    """For each pair, the share of its difference's variance that the most unusual unit holds."""
    found = np.zeros(len(pairs))
    for part, first, second in _blocks(pairs, width([sample])):
        gaps = sample.values[first]
        gaps -= sample.values[second]
        undefined = np.isnan(gaps)
        gaps[undefined] = 0
        gaps -= (gaps.sum(axis=1) / np.maximum(gaps.shape[1] - count_marks(undefined), 1))[:, None]
        gaps[undefined] = 0
        largest = np.maximum(gaps.max(axis=1), -gaps.min(axis=1))
        squares = np.einsum("ij,ij->i", gaps, gaps)
        found[part] = np.where(largest > TIE, largest**2 / np.maximum(squares, TIE**2), 0)
    return found
