"""The sign-flip test with no draws: how often random signs give a sum as far from 0 as the observed one."""

import numpy as np
from scipy import special

from sharedtask.stats.randomised import Values

# With up to this many differences, every pattern of signs is tried.
MOST_ENUMERATED = 12
MOST_STEPS = 200
# Two figures that are this close, relative to their size, differ by rounding alone.
ROUNDING = 1e-9
# The approximation divides by the distance from the centre, within which the normal curve is as good.
CENTRE = 0.01
LOWEST_P = 1e-300


def least_p(differing: Values) -> Values:
    """The chance that this many differences all favour the same run by luck."""
    return np.asarray(np.clip(np.exp2(1.0 - differing), LOWEST_P, 1))


def _enumerated(sizes: Values, observed: Values) -> Values:
    largest = np.sort(sizes, axis=1)[:, -MOST_ENUMERATED:]
    width = largest.shape[1]
    signs = 1.0 - 2 * ((np.arange(2**width) >> np.arange(width)[:, None]) & 1)
    found = np.empty(len(sizes))
    for start in range(0, len(sizes), 256):
        part = slice(start, start + 256)
        found[part] = (np.abs(largest[part] @ signs) >= observed[part, None] - ROUNDING).mean(axis=1)
    return found


def _binomial(differing: Values, observed: Values) -> Values:
    losses = np.round((differing - observed) / 2).astype(int)
    return np.asarray(2 * special.bdtr(losses, differing, 0.5))


def _tilt(sizes: Values, target: Values) -> Values:
    """The t at which sum(size * tanh(t * size)) is the target. It is concave, so Newton never overshoots."""
    squares = sizes**2
    tilt: Values = target / squares.sum(axis=1)
    moving = np.arange(len(sizes))
    for _ in range(MOST_STEPS):
        leaning = np.tanh(tilt[moving, None] * sizes)
        slope = np.einsum("ij,ij->i", squares, 1 - leaning**2)
        step = (target[moving] - np.einsum("ij,ij->i", sizes, leaning)) / slope
        tilt[moving] += step
        unsettled = step > 1e-6 * tilt[moving]
        if not unsettled.any():
            break
        if not unsettled.all():
            moving, sizes, squares = moving[unsettled], sizes[unsettled], squares[unsettled]
    return tilt


def _steps(sizes: Values) -> Values:
    """The smallest size where all are multiples of it, as with P@10, and else 0."""
    smallest = np.where(sizes > 0, sizes, 1).min(axis=1)
    multiples = sizes / smallest[:, None]
    return np.where((np.abs(multiples - np.round(multiples)) < 1e-6).all(axis=1), smallest, 0)


def _saddlepoint(sizes: Values, observed: Values) -> Values:
    """Barndorff-Nielsen's formula, with Daniels's correction where the sum moves in steps."""
    step = _steps(sizes)
    target = np.maximum(observed - step, 0)
    tilt = _tilt(sizes, target)
    tilted = tilt[:, None] * sizes
    shrunk = np.exp(-2 * tilted)
    cumulant = (tilted + np.log((1 + shrunk) / 2)).sum(axis=1)
    curvature = (4 * shrunk * (sizes / (1 + shrunk)) ** 2).sum(axis=1)
    root = np.sqrt(2 * np.maximum(tilt * target - cumulant, 0))
    with np.errstate(all="ignore"):
        wald = np.where(step > 0, np.sinh(tilt * step) / step, tilt) * np.sqrt(curvature)
        deviate = np.where(root > CENTRE, root + np.log(wald / root) / root, root)
    # Chernoff's bound takes over at the far end of the tail, where the formula fails.
    return np.asarray(2 * np.minimum(special.ndtr(-deviate), np.exp(-(root**2) / 2)))


def p_values(gaps: Values) -> Values:
    """The two-sided p for each row of differences, in which ties are exactly 0."""
    largest = np.abs(gaps).max(axis=1, initial=0)
    scaled = gaps / np.where(largest > 0, largest, 1)[:, None]
    sizes = np.abs(scaled)
    observed = np.abs(scaled.sum(axis=1))
    total = sizes.sum(axis=1)
    differing = np.count_nonzero(sizes, axis=1)

    found = least_p(differing)
    # Where all differences point one way, that is the answer already.
    mixed = total - observed > ROUNDING * total
    one_size = mixed & (differing - total < ROUNDING * differing)
    few = mixed & ~one_size & (differing <= MOST_ENUMERATED)
    many = mixed & ~one_size & ~few
    found[one_size] = _binomial(differing[one_size], observed[one_size])
    if few.any():
        found[few] = _enumerated(sizes[few], observed[few])
    if many.any():
        found[many] = _saddlepoint(sizes[many], observed[many])
    return np.asarray(np.clip(found, least_p(differing), 1))
