"""Key reduction: the fewest keys that keep every simulated bone within a distance of the take."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...solver.posing import Array
from .curves import Curve, slopes_of
from .motion import Motion
from .options import BakeOptions
from .scheme import Rig
from .steps import Steps, finish, within

PLANTED_SHARE = 0.4  # of the tolerance, for a foot on the ground
FIRST_SHARE = 0.7  # of the tolerance that each channel may use, until the errors of several are seen to add up
TIGHTENING = (0.7, 0.7, 0.6, 0.5, 0.3, 0.0)
_SPANS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 48, 64, 128)  # frames between keys


def reduced(
    curves: list[Curve], rig: Rig, motion: Motion, options: BakeOptions, measure: Callable[[list[Curve]], Steps[Array]]
) -> Steps[tuple[list[Curve], Array]]:
    """Thin each channel, play the rig, and tighten the channels above a bone on the frames where it strays."""
    thinning = [i for i, curve in enumerate(curves) if curve.moves and curve.lever and not curve.wraps]
    rounds = len(TIGHTENING) + 2
    errors = yield from within(0, 1 / rounds, measure(curves))
    if not thinning:
        return curves, errors
    allowed = np.full(errors.shape, options.tolerance)
    for index, leg in enumerate(motion.creature.legs):
        feet = np.isin(rig.bodies.bodies, [motion.creature.body_index[name] for name in leg.foot])
        allowed[np.ix_(motion.planted[:, index], feet)] *= PLANTED_SHARE
    everything = np.ones(errors.shape[1], bool)
    moved = np.array([rig.moved.get(curves[i].bone, everything) for i in thinning])
    levers = np.array([curves[i].lever for i in thinning])
    values = np.array([curves[i].values for i in thinning]).T
    slopes = np.array([_true_slopes(curves[i].values, options.loop) for i in thinning]).T
    budgets = FIRST_SHARE * np.array([allowed[:, bones].min(1, initial=options.tolerance) for bones in moved]).T
    allowed = np.maximum(allowed, errors + 0.1 * allowed)  # what the rig cannot reach, no key will
    result = list(curves)
    changed = np.arange(len(thinning))
    for count, tightening in enumerate([*TIGHTENING, 0.0], 1):
        keys = yield from within(
            count / rounds,
            count / rounds,
            fewest_keys(values[:, changed], slopes[:, changed], budgets[:, changed] / levers[changed]),
        )
        for column, frames in zip(changed, keys, strict=True):
            result[thinning[column]] = replace(curves[thinning[column]], keys=frames, slopes=slopes[frames, column])
        errors = yield from within(count / rounds, (count + 1) / rounds, measure(result))
        blamed = (errors > allowed) @ moved.T
        if not blamed.any():
            break
        slips = np.array([abs(played(result[i]) - result[i].values) for i in thinning]).T * levers
        if tightening:  # the channels that are farthest off go first
            for bone in np.flatnonzero((errors > allowed).any(0)):
                shares = slips * moved[:, bone] * (errors > allowed)[:, [bone]]
                guilty = shares > tightening * shares.max(1, keepdims=True)
                budgets[guilty] = np.minimum(budgets, tightening * slips)[guilty]
        else:
            budgets[blamed] = 0
        changed = np.flatnonzero((slips > budgets).any(0))
    return result, errors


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
            ends = (each[start + offset, column] for offset in (0, span) for each in (values, slopes))
            near = (
                abs(_cubic(*ends, span, inside / span) - values[start + inside, column])
                <= budgets[start + inside, column]
            )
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


def played(curve: Curve) -> Array:
    """A thinned curve's value on every frame."""
    assert curve.keys is not None and curve.slopes is not None
    frames = np.arange(len(curve.values))
    after = np.clip(np.searchsorted(curve.keys, frames), 1, len(curve.keys) - 1)
    start, end = curve.keys[after - 1], curve.keys[after]
    ends = curve.values[start], curve.slopes[after - 1], curve.values[end], curve.slopes[after]
    return _cubic(*ends, end - start, (frames - start) / (end - start))


def _cubic(first: Array, first_slope: Array, last: Array, last_slope: Array, span: Array, t: Array) -> Array:
    return first + (last - first) * t * t * (3 - 2 * t) + span * t * (1 - t) * ((1 - t) * first_slope - t * last_slope)


def _true_slopes(values: Array, loop: bool) -> Array:
    """Central differences flatten fast motion; the next term of the series gives most of it back."""
    slopes = slopes_of(values, loop)
    padded = np.r_[slopes[-2], slopes, slopes[1]] if loop else np.pad(slopes, 1, "edge")
    return slopes - np.diff(padded, 2) / 6
