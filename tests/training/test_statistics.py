"""The statistics against sums done on paper, and against SciPy."""

import numpy as np
import pytest
from scipy import stats

from thew.training.evaluation.statistics import contrast, estimate, interquartile_mean

A, B = np.random.default_rng(1).normal([[0.7], [0.62]], [[0.05], [0.1]], (2, 12))


def trimmed(values, axis=-1):
    return stats.trim_mean(values, 0.25, axis)


def scipy_interval(samples, statistic):
    found = stats.bootstrap(samples, statistic, method="percentile", n_resamples=20_000, rng=3).confidence_interval
    return pytest.approx(tuple(found), abs=0.04 * (found.high - found.low))


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([3], 3),
        ([1, 2, 6], 3),
        ([100, 2, 0, 4], 3),
        ([5, 8, 4, 38, 8, 6, 9, 7, 7, 3, 1, 6], (5 + 6 + 6 + 7 + 7 + 8) / 6),
    ],
)
def test_interquartile_means_worked_out(scores, expected):
    assert estimate(scores).value == pytest.approx(expected)


def test_the_interquartile_mean_is_scipys_for_any_count():
    for count in range(1, 14):
        scores = np.random.default_rng(count).random((3, count))
        assert interquartile_mean(scores) == pytest.approx(trimmed(scores))


def test_an_interval_worked_out():
    # Of the 27 resamples of three runs, one is all zeros and one all nines: 3.7% each, which is over 2.5%.
    assert estimate([0, 3, 9]).interval == (0, 9)
    # The middle two of four are both zero in 13 of 256 resamples (5.1%), and both eight as often.
    assert estimate([0, 2, 4, 8]).interval == (0, 8)
    assert estimate([0.5]).interval is None


def test_a_probability_worked_out():
    # Of six pairs, 3 beats 1 and 2, 2 beats 1, and one is a tie.
    assert contrast([0, 2, 3], [1, 2]).a_beats_b.value == pytest.approx(3.5 / 6)
    # Five runs that all beat five others: 2 of the 252 ways to deal the ranks are as extreme.
    assert contrast(range(5, 10), range(5)).p_value == pytest.approx(2 / 252)


def test_the_intervals_are_scipys():
    def wins(a, b, axis):
        return (a[..., :, None] > b[..., None, :]).mean((-2, -1))

    found = contrast(A, B[:9])
    assert estimate(B).interval == scipy_interval((B,), trimmed)
    assert found.difference.interval == scipy_interval((A, B[:9]), lambda a, b, axis: trimmed(a) - trimmed(b))
    assert found.a_beats_b.interval == scipy_interval((A, B[:9]), wins)
    assert found.a_beats_b.value == pytest.approx(stats.mannwhitneyu(A, B[:9]).statistic / (12 * 9))


def test_neither_the_order_of_runs_nor_of_sides_matters():
    assert contrast(A, B) == contrast(A[::-1], B[::-1])
    assert contrast(A, B).a_beats_b.value == pytest.approx(1 - contrast(B, A).a_beats_b.value)


def test_only_a_real_gap_is_clear():
    assert contrast(A + 0.2, B).is_clear
    assert contrast(B, A + 0.2).is_clear
    assert not contrast(A[:6], A[6:]).is_clear
    assert not contrast([0.5] * 6, [0.5] * 6).is_clear
    few = contrast([4, 5, 6], [1, 2, 3])  # as happens by chance one time in ten
    assert few.difference.interval[0] > 0
    assert not few.is_clear
