"""Scores with 95% intervals, and paired tests.

Each score comes with every item's *influence*: to first order, the score's sampling error is the mean
of the influences. So their spread gives the standard error, and their differences a paired test.
"""

import math
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Flags

Z = 1.959964  # standard errors on each side of a 95% interval


class Estimate(NamedTuple):
    """A score, its interval and the influence of each item on it."""

    score: float
    low: float
    high: float
    influence: Doubles


def _standard_error(influence: Doubles) -> float:
    return float(influence.std(ddof=1)) / math.sqrt(len(influence)) if len(influence) > 1 else math.inf


def proportion(hits: Flags) -> Estimate | None:
    """Give the share of hits, with Wilson's interval."""
    if not (n := len(hits)):
        return None
    share = float(hits.mean())
    centre, reach = share + Z**2 / (2 * n), Z * math.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2))
    low, high = ((centre + sign * reach) / (1 + Z**2 / n) for sign in (-1, 1))
    return Estimate(share, max(0.0, min(low, share)), min(1.0, max(high, share)), hits.astype(np.float64) - share)


def _around(score: float, influence: Doubles, lowest: float) -> Estimate:
    reach = Z * _standard_error(influence)
    return Estimate(score, max(lowest, score - reach), min(1.0, score + reach), influence)


def mean(scores: Doubles, lowest: float) -> Estimate:
    """Give the mean of scores between `lowest` and 1, taking them as a sample."""
    return _around(float(scores.mean()), scores - scores.mean(), lowest)


def mean_of_parts(parts: list[Estimate]) -> Estimate:
    """Give the unweighted mean of correlations that were measured on separate items."""
    n = sum(len(part.influence) for part in parts)
    influence = np.concatenate([part.influence * n / len(part.influence) / len(parts) for part in parts])
    return _around(sum(part.score for part in parts) / len(parts), influence, -1)


def _mass_below(values: Doubles, weights: Doubles) -> Doubles:
    """For each value, sum the weights of the smaller ones and half those of the equal ones."""
    inverse = np.unique(values, return_inverse=True)[1]
    sums = np.bincount(inverse, weights)
    return (np.cumsum(sums) - sums / 2)[inverse]


def correlation(x: Doubles, y: Doubles, *, ranked: bool) -> Estimate | None:
    """Give Pearson's correlation, or Spearman's with mean ranks for ties. It is 0 if one side is constant."""
    if (n := len(x)) < 2:
        return None
    if x.min() == x.max() or y.min() == y.max():
        return Estimate(0.0, -1.0, 1.0, np.zeros(n))
    u, v = (_mass_below(side, np.ones(n)) if ranked else side for side in (x, y))
    zu, zv = (u - u.mean()) / u.std(), (v - v.mean()) / v.std()
    r = float(np.clip(zu @ zv / n, -1, 1))
    influence = zu * zv - r / 2 * (zu**2 + zv**2)
    if ranked:  # an item also raises the ranks of those above it
        influence += _mass_below(-x, zv - r * zu) / u.std() + _mass_below(-y, zu - r * zv) / v.std()
    influence -= influence.mean()
    if n <= 3:
        return Estimate(r, -1.0, 1.0, influence)
    inside = min(max(r, -1 + 1e-9), 1 - 1e-9)
    # On Fisher's scale, and never narrower than for normal data: few items understate their own spread.
    reach = Z * max(_standard_error(influence) / (1 - inside**2), 1 / math.sqrt(n - 3))
    low, high = (math.tanh(math.atanh(inside) + sign * reach) for sign in (-1, 1))
    return Estimate(r, min(low, r), max(high, r), influence)


def p_value(first: Estimate, second: Estimate) -> float:
    """Test, two-sided, whether two scores on the same items differ. For accuracies it is McNemar's test."""
    gap = first.score - second.score
    differences = first.influence - second.influence + gap
    if abs(gap) < 1e-12 or len(differences) < 4:
        return 1.0
    # The variance is taken about zero, as it is if there is no difference.
    return math.erfc(abs(gap) * len(differences) / math.sqrt(2 * float(differences @ differences)))
