"""Values between frames, and runs of frames. The first dimension is time."""

import numpy as np

from .posing import Array, unit
from .rotations import continuous


def interpolated(values: Array, frames: Array) -> Array:
    """Linearly, at fractional frame numbers."""
    before = np.minimum(frames.astype(int), len(values) - 2)
    share = (frames - before).reshape(-1, *(1,) * (values.ndim - 1))
    return np.asarray(values[before] * (1 - share) + values[before + 1] * share)


def interpolated_rotations(quaternions: Array, frames: Array) -> Array:
    """The short way round."""
    return unit(interpolated(continuous(quaternions), frames))


def smoothstep(share: Array) -> Array:
    """From 0 to 1, with no slope at either end."""
    return share**2 * (3 - 2 * share)


def hermite(first: Array, first_slope: Array, last: Array, last_slope: Array, span: Array, share: Array) -> Array:
    """The cubic with these values and slopes at two times that are `span` apart, at `share` of the way."""
    bend = span * share * (1 - share) * ((1 - share) * first_slope - share * last_slope)
    return np.asarray(first + (last - first) * smoothstep(share) + bend)


def monotone_cubic(times: Array, values: Array, wanted: Array, at_rest: bool = False) -> Array:
    """Through keys at rising times. It never overshoots, so a foot that two keys leave on the ground stays there."""
    column = -1, *(1,) * (values.ndim - 1)
    spans = np.diff(times).reshape(column)
    rises = np.diff(values, axis=0) / spans
    agreeing = np.maximum(rises[:-1] * rises[1:], 0)
    inner = 2 * agreeing / np.where(agreeing > 0, rises[:-1] + rises[1:], 1)
    slopes = np.concatenate([rises[:1] * (not at_rest), inner, rises[-1:] * (not at_rest)])
    span = np.clip(np.searchsorted(times, wanted, "right") - 1, 0, len(spans) - 1)
    share = (wanted - times[span]).reshape(column) / spans[span]
    return hermite(values[span], slopes[span], values[span + 1], slopes[span + 1], spans[span], share)


def runs(flags: Array, cycle: bool = False) -> list[Array]:
    """The frames of each unbroken run of true flags. In a cycle a run may pass from the last frame to the first."""
    start = int(flags.argmin()) if cycle else 0
    edges = np.flatnonzero(np.diff(np.r_[False, np.roll(flags, -start), False])).reshape(-1, 2)
    return [(np.arange(first, stop) + start) % len(flags) for first, stop in edges]
