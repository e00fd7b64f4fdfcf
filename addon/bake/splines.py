"""Cubic curves with few keys, for many channels that share their frames. Values are (frames, channels)."""

from itertools import product

import numpy as np

from ...solver.mechanics.interpolation import hermite
from ...solver.mechanics.posing import Array

MOST_PLACES = 24  # that are tried for the keys of one stretch
STEADY = 0.01  # holds a key and its handles near the truth, so that curves do not swing between frames
_FIXED = 1e9


def fitted_keys(values: Array, slopes: Array, weights: Array, keys: Array, flat: Array, loop: bool) -> Array:
    """(keys, 2, channels): the value and the slope at each key that follow `values` best, by least squares.

    The first and the last key keep their values, and in a loop their slopes. So do the ends of the spans that are
    `flat`, into which no slope reaches.
    """
    truth, basis = np.stack([values[keys], slopes[keys]], 1), _basis(keys, flat)
    misses = values - _played(basis, keys, truth)
    weighted, starts = basis * (weights / weights.mean())[:, None] ** 2, np.r_[0, keys[1:-1] + 1]
    products = np.add.reduceat(weighted[:, :, None] * basis[:, None], starts)
    pulls = np.add.reduceat(weighted[:, :, None] * misses[:, None], starts)

    stiffness = np.full((len(keys), 2), STEADY)
    stiffness[np.r_[flat, False] | np.r_[False, flat], 0] = _FIXED
    stiffness[[0, -1], : 1 + loop] = _FIXED
    diagonal, right = stiffness[:, :, None] * np.eye(2), np.zeros_like(truth)
    diagonal[:-1] += products[:, :2, :2]
    diagonal[1:] += products[:, 2:, 2:]
    right[:-1] += pulls[:, :2]
    right[1:] += pulls[:, 2:]
    return truth + _solved(diagonal, products[:, :2, 2:], right) * (stiffness < _FIXED)[:, :, None]


def _basis(keys: Array, flat: Array) -> Array:
    """(frames, 4): what the value and the slope at each end of its span add to each frame."""
    before = _spans(keys)
    span, curved = np.diff(keys)[before], ~flat[before]
    t = (np.arange(len(before)) - keys[before]) / span
    return np.array([hermite(a, b * curved, c, d * curved, span, t) for a, b, c, d in np.eye(4)]).T


def _spans(keys: Array) -> Array:
    return np.r_[0, np.arange(len(keys) - 1).repeat(np.diff(keys))]


def _played(basis: Array, keys: Array, fit: Array) -> Array:
    return np.einsum("fi,fic->fc", basis, np.concatenate([fit[:-1], fit[1:]], 1)[_spans(keys)])


def _solved(diagonal: Array, above: Array, right: Array) -> Array:
    """A symmetric, block tridiagonal system. The arguments are used up."""
    for row in range(1, len(diagonal)):
        factor = np.linalg.solve(diagonal[row - 1], above[row - 1]).T
        diagonal[row] -= factor @ above[row - 1]
        right[row] -= factor @ right[row - 1]
    inverses = np.linalg.inv(diagonal)
    right[-1] = inverses[-1] @ right[-1]
    for row in reversed(range(len(above))):
        right[row] = inverses[row] @ (right[row] - above[row] @ right[row + 1])
    return right


def best_places(values: Array, slopes: Array, weights: Array, count: int) -> Array:
    """The frames for so many keys between the first and the last, as a shortest path over the spans' errors."""
    places = np.unique(np.linspace(0, len(values) - 1, MOST_PLACES).round().astype(int))
    seen = np.unique(np.linspace(0, len(values) - 1, 2 * MOST_PLACES).round().astype(int))
    rows, columns = np.triu_indices(len(places), 1)
    first, last = places[rows, None], places[columns, None]
    t = ((seen - first) / (last - first))[..., None]
    curves = hermite(values[first], slopes[first], values[last], slopes[last], (last - first)[..., None], t)
    costs = np.full((len(places), len(places)), np.inf)
    costs[rows, columns] = (((curves - values[seen]) * (abs(t - 0.5) < 0.5)) ** 2).sum(2) @ weights[seen] ** 2
    totals, choices = costs[0], []
    for _ in range(count):
        choices.append((totals[:, None] + costs).argmin(0))
        totals = (totals[:, None] + costs).min(0)
    path = [len(places) - 1]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    return places[path[:0:-1]]


def nudged(values: Array, slopes: Array, weights: Array, keys: Array, earliest: Array, latest: Array) -> Array:
    """The keys, each moved by a frame within its limits if the fit is then closer. Every third is tried at once."""

    def misfits(trial: Array) -> Array:
        flat = np.zeros(len(trial) - 1, bool)
        misses = values - _played(_basis(trial, flat), trial, fitted_keys(values, slopes, weights, trial, flat, False))
        return np.r_[0, np.cumsum(((misses**2).sum(1) * weights**2) ** 2)]  # the worst frames count most

    keys, totals = keys.copy(), misfits(keys)
    for start, shift in product((1, 2, 3), (-1, 1)):
        rows = np.arange(start, len(keys) - 1, 3)
        to = keys[rows] + shift
        rows = rows[(earliest[rows] <= to) & (to <= latest[rows]) & (to != keys[rows + shift])]
        if len(rows):
            trial = keys + shift * np.isin(np.arange(len(keys)), rows)
            first, end = ((keys[rows + side] + keys[(rows + 2 * side).clip(0, len(keys) - 1)]) // 2 for side in (-1, 1))
            tried = misfits(trial)
            if (better := rows[tried[end + 1] - tried[first] < totals[end + 1] - totals[first]]).size:
                keys[better] += shift
                totals = tried if len(better) == len(rows) else misfits(keys)
    return keys
