"""Key reduction: the fewest keys that keep every simulated bone within a distance of the take."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...solver.mechanics.interpolation import hermite
from ...solver.mechanics.posing import Array
from .curves import Curve, played, slopes_of, spans_of
from .motion import Motion
from .options import BakeOptions
from .scheme import Rig
from .steps import Steps, finish, within

PLANTED_SHARE = 0.25  # of the tolerance, for a foot on the ground
FIRST_BUDGET = 1.3  # tolerances that a channel may be off at first; fitting its handles wins much of that back
TIGHTENING = 0.5  # each round, for the channels that add most to a bone's error
GENTLE_ROUNDS = 5
STEADY = 0.03  # holds a fitted handle near the true slope, so that curves do not swing between frames
_SPANS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 48, 64, 128)  # frames between keys


def reduced(
    curves: list[Curve], rig: Rig, motion: Motion, options: BakeOptions, measure: Callable[[list[Curve]], Steps[Array]]
) -> Steps[tuple[list[Curve], Array]]:
    """Thin each channel as if it were alone, play the rig, and tighten the channels above a bone where it strays."""
    errors = yield from within(0, 0.1, measure(curves))
    chosen = [index for index, curve in enumerate(curves) if curve.moves and curve.lever and not curve.wraps]
    if not chosen:
        return curves, errors
    allowed = allowed_errors(rig, motion, options.tolerance, PLANTED_SHARE)
    moved = np.array([rig.moved.get(curves[i].bone, np.ones(errors.shape[1], bool)) for i in chosen])
    levers = np.array([_levers(curves[i], rig) for i in chosen]).T
    values = np.array([curves[i].values for i in chosen]).T
    slopes = np.array([true_slopes(curves[i].values, options.loop) for i in chosen]).T
    needs = np.array([allowed[:, bones].min(1, initial=options.tolerance) for bones in moved]).T
    budgets, unfitted = FIRST_BUDGET * needs, np.zeros(needs.shape)
    allowed = np.maximum(allowed, errors + 0.1 * allowed)  # what the rig cannot reach, no key will
    keys = dict(enumerate((yield from within(0.1, 0.15, fewest_keys(values, slopes, budgets / levers)))))
    result = list(curves)
    for count in itertools.count():
        for column, frames in keys.items():
            plain = replace(curves[chosen[column]], keys=frames, slopes=slopes[frames, column])
            unfitted[:, column] = abs(played(plain) - plain.values) * levers[:, column]
            result[chosen[column]] = _fitted(plain, levers[:, column] / needs[:, column], options.loop)
        start, end = (1 - 0.85 * 0.8**rounds for rounds in (count, count + 1))
        errors = yield from within(start, end, measure(result))
        slips = np.array([abs(played(result[i]) - result[i].values) for i in chosen]).T * levers
        guilty = _guilty(slips, errors > allowed, moved, TIGHTENING if count < GENTLE_ROUNDS else 0.1)
        columns = np.flatnonzero(guilty.any(0)).tolist()
        if not columns:
            break
        if count < GENTLE_ROUNDS:
            budgets[guilty] = TIGHTENING * np.minimum(budgets, unfitted)[guilty]
            again = fewest_keys(values[:, columns], slopes[:, columns], (budgets / levers)[:, columns])
            keys = dict(zip(columns, (yield from within(end, end, again)), strict=True))
        else:  # only adding keys is sure to end
            keys = {i: np.union1d(result[chosen[i]].key_frames, np.flatnonzero(guilty[:, i])) for i in columns}
    return result, errors


def allowed_errors(rig: Rig, motion: Motion, tolerance: float, planted_share: float) -> Array:
    """(frames, simulated bones)"""
    allowed = np.full((len(motion), len(rig.bodies.names)), tolerance)
    for index, leg in enumerate(motion.creature.legs):
        feet = np.isin(rig.bodies.bodies, [motion.creature.body_index[name] for name in leg.foot])
        allowed[np.ix_(motion.planted[:, index], feet)] *= planted_share
    return allowed


def _levers(curve: Curve, rig: Rig) -> Array:
    """On each frame. A twist along a limb moves little skin, and so does a quaternion's largest part."""
    shares = np.ones(len(curve.values))
    quaternion = curve.path.endswith("quaternion")
    axis = curve.index - quaternion
    if curve.bone and axis >= 0 and (quaternion or curve.path.endswith("euler")):
        shares *= max(rig.reach[curve.bone][axis] / rig.reach[curve.bone].max(), 0.3)
    return curve.lever * shares * (np.sqrt(np.maximum(1 - curve.values**2, 0.05)) if quaternion else 1)


def _guilty(slips: Array, strays: Array, moved: Array, share: float) -> Array:
    """(frames, channels): those that slip by this share of the most that any does, above a bone that strays."""
    guilty = np.zeros(slips.shape, bool)
    for bone in np.flatnonzero(strays.any(0)):
        blame = slips[strays[:, bone]] * moved[:, bone]
        guilty[strays[:, bone]] |= blame > np.maximum(share * blame.max(1, keepdims=True), 1e-9)
    return guilty


def thinned(curve: Curve, tolerance: float, loop: bool) -> Curve:
    """One channel, to within a tolerance in its own units."""
    slopes = slopes_of(curve.values, loop)
    frames = finish(fewest_keys(curve.values[:, None], slopes[:, None], np.full((len(slopes), 1), tolerance)))[0]
    return replace(curve, keys=frames, slopes=slopes[frames])


def fewest_keys(values: Array, slopes: Array, budgets: Array) -> Steps[list[Array]]:
    """The frames to key in each column of (frames, channels), as a shortest path over the spans that fit."""
    frames, channels = values.shape
    spans = np.array([span for span in _SPANS if span < frames])
    fits = np.zeros((frames, len(spans), channels), bool)  # by the span's last frame
    for index, span in enumerate(spans):
        start, column = (each.ravel() for each in np.indices((frames - span, channels)))
        for inside in sorted(range(1, span), key=lambda frame: abs(frame - span / 2)):
            first, last = (start, column), (start + span, column)
            curve = hermite(values[first], slopes[first], values[last], slopes[last], span, inside / span)
            near = abs(curve - values[start + inside, column]) <= budgets[start + inside, column]
            start, column = start[near], column[near]
        fits[start + span, index, column] = True
        yield index / len(spans)
    counts = np.zeros((frames, channels), np.int32)
    steps = np.zeros((frames, channels), np.int32)
    for frame in range(1, frames):
        options = np.where(fits[frame], counts[np.maximum(frame - spans, 0)], frames)
        counts[frame], steps[frame] = options.min(0) + 1, spans[options.argmin(0)]
    keys = []
    for back in steps.T.tolist():
        path = [frames - 1]
        while path[-1]:
            path.append(path[-1] - back[path[-1]])
        keys.append(np.array(path[::-1]))
    return keys


def _fitted(curve: Curve, weights: Array, loop: bool) -> Curve:
    """Tilt the handles to fit the frames between the keys, by least squares, without leaving the true slopes far."""
    assert curve.slopes is not None
    before, span, t = spans_of(curve)
    count = len(curve.slopes) - loop  # in a loop the last key is the first
    keys = np.array([before, (before + 1) % count])
    weights = weights / weights.mean()
    pulls = weights * span * t * (1 - t) * np.array([1 - t, -t])  # of each end's slope on each frame
    misses = weights * (curve.values - played(curve))
    stiffness = np.bincount(keys.ravel(), pulls.ravel() ** 2, count) + STEADY
    tilts = np.zeros(count)
    for _ in range(12):
        left = misses - (pulls * tilts[keys]).sum(0)
        tilts += 0.7 * (np.bincount(keys.ravel(), (pulls * left).ravel(), count) - STEADY * tilts) / stiffness
    return replace(curve, slopes=curve.slopes + np.resize(tilts, len(curve.slopes)))


def true_slopes(values: Array, loop: bool) -> Array:
    """Central differences flatten fast motion; the next term of the series gives most of it back."""
    slopes = slopes_of(values, loop)
    padded = np.r_[slopes[-2], slopes, slopes[1]] if loop else np.pad(slopes, 1, "edge")
    return slopes - np.diff(padded, 2) / 6
