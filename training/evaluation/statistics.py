"""What a handful of runs can say about a method. Each run gives one score.

The interquartile mean and the probability of improvement follow Agarwal et al., 2021.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...solver.mechanics.posing import Array

RESAMPLES = 10_000
CONFIDENCE = 0.95
_NUMBERS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None  # none can be had from one run


@dataclass(frozen=True)
class Contrast:
    difference: Estimate  # of the interquartile means, A less B
    a_beats_b: Estimate  # the probability, for one run of each; a tie counts half
    p_value: float  # of the two-sided Mann-Whitney test

    @property
    def is_clear(self) -> bool:
        """A bootstrap of few runs is too sure of itself, so the rank test must agree with it."""
        low, high = self.difference.interval or (0, 0)
        direction = self.a_beats_b.value - 0.5
        return self.p_value < 1 - CONFIDENCE and (low > 0 < direction or high < 0 > direction)


def interquartile_mean(scores: Array) -> Array:
    """Along the last axis: the mean once a quarter, rounded down, is left out at each end."""
    count = scores.shape[-1]
    return np.asarray(np.sort(scores)[..., count // 4 : count - count // 4].mean(-1))


def estimate(scores: Sequence[float]) -> Estimate:
    """The interquartile mean, with its percentile bootstrap interval."""
    values = np.sort(scores)  # so that the order of the runs cannot matter
    resampled = [interquartile_mean(values[picks]) for (picks,) in _picks(len(values))]
    return _with_interval(float(interquartile_mean(values)), resampled, len(values))


def contrast(scores_a: Sequence[float], scores_b: Sequence[float]) -> Contrast:
    """Each side is resampled on its own."""
    from scipy.stats import mannwhitneyu

    a, b = np.sort(scores_a), np.sort(scores_b)
    wins = (np.sign(a[:, None] - b) + 1) / 2
    differences, chances = [], []
    for picks_a, picks_b in _picks(len(a), len(b)):
        differences.append(interquartile_mean(a[picks_a]) - interquartile_mean(b[picks_b]))
        chances.append((_shares(picks_a) @ wins * _shares(picks_b)).sum(1))
    fewest = min(len(a), len(b))
    return Contrast(
        _with_interval(float(interquartile_mean(a) - interquartile_mean(b)), differences, fewest),
        _with_interval(float(wins.mean()), chances, fewest),
        float(np.nan_to_num(mannwhitneyu(a, b).pvalue, nan=1.0)),
    )


def _picks(*counts: int) -> Iterator[list[Array]]:
    """The resamples in batches: for each count, (resamples, count) indices."""
    random, batch = np.random.default_rng(0), max(_NUMBERS_AT_ONCE // max(counts), 1)
    for first in range(0, RESAMPLES, batch):
        yield [random.integers(count, size=(min(batch, RESAMPLES - first), count)) for count in counts]


def _shares(picks: Array) -> Array:
    """How much of each resample each run makes up."""
    rows, count = picks.shape
    cells = picks + count * np.arange(rows)[:, None]
    return np.bincount(cells.ravel(), minlength=picks.size).reshape(picks.shape) / count


def _with_interval(value: float, resampled: list[Array], runs: int) -> Estimate:
    low, high = np.quantile(np.concatenate(resampled), [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Estimate(value, (float(low), float(high)) if runs > 1 else None)
