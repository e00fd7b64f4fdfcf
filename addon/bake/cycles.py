"""Finding the part of a take that loops best: whole strides that nearly repeat, or the whole of a one-off move."""

import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from ...solver.take import Take
from .motion import Motion, sample
from .travel import ground_heights, tilt_of

SEARCH_STEP = 0.03  # in the creature's time scale
LONGEST_STRIDE = 20  # likewise; a slow walk takes about 5
IDLE_SECONDS = 2.0  # the length aimed at when nothing steps
MOST_STRIDES = 4  # unless more are asked for
LONGER_LOOP_COST = 0.003  # heights of gap that one more stride must save
MOST_SEARCH_SAMPLES = 4000
LONGEST_PAUSE = 6  # on each side of a one-off move, in the creature's time scale
WIDEST_GAP = 0.12  # heights, between the two ends of one
LEVEL_ENOUGH = 0.02  # heights
AFLOAT = 0.35  # of the time: with no foot down for longer, it swims or flies
UNDER_WAY = 0.9  # of its cruising speed


def best_cycle(take: Take, span: tuple[float, float], strides: int | None) -> tuple[float, float, int]:
    """Its start and end in seconds, and how many strides it holds."""
    step = SEARCH_STEP * take.creature.time_scale
    times = np.arange(span[0], span[1], step)[-MOST_SEARCH_SAMPLES:]
    if len(times) < 16:
        raise ThewError("this part of the take is too short to loop")
    motion = sample(take, times)
    if np.ptp(ground_heights(take, times, motion.root)) > LEVEL_ENOUGH * take.creature.height:
        raise ThewError("a take on uneven ground cannot loop; bake it without a loop, or a level part of it")
    if (tilt := tilt_of(take)) is not None:
        motion = motion.turned(rotations.inverse(tilt))
    features = _features(motion)
    if take.is_one_off:
        first, last = _whole_move(motion, features)
        return float(times[first]), float(times[last]), 0
    world = take.world_at(0)
    strokes = bool(world.fluid or world.scales) and motion.planted.mean(0).max(initial=0) < AFLOAT
    period = round(take.imitated.seconds / step) if take.imitated else _stride_samples(motion, features, strokes)
    lengths = [(0, min(IDLE_SECONDS / step, len(times) / 2))]
    if period:
        lengths = [(count, count * period) for count in ([strides] if strides else range(1, MOST_STRIDES + 1))]
    touches = np.cumsum(np.diff(motion.planted.astype(int), axis=0, prepend=motion.planted[:1]) > 0, axis=0)
    stepping = touches[-1] >= 0.5 * len(times) / period if period else np.zeros(touches.shape[1], bool)
    best: tuple[float, int, int, int] | None = None
    for count, length in lengths:
        leeway = 0.25 * (period or length)
        for lag in range(round(length - leeway), min(round(length + leeway) + 1, len(times))):
            costs = _gaps(features, lag) + LONGER_LOOP_COST * count
            # Standing still repeats best of all, so every leg that walks in the take must walk in the loop.
            costs += np.maximum(count - (touches[lag:] - touches[:-lag])[:, stepping], 0).sum(1)
            if strokes:  # and what swims or flies must be under way
                gone = np.linalg.norm(motion.root[lag:] - motion.root[:-lag], axis=1)
                costs += np.maximum(UNDER_WAY - gone / max(float(np.quantile(gone, 0.8)), 1e-9), 0) * 10
            if best is None or costs.min() < best[0]:
                best = float(costs.min()), int(costs.argmin()), lag, count
    if best is None:
        raise ThewError(
            f"this part of the take holds only {int(len(times) / period)} whole strides, too few for the loop"
        )
    return float(times[best[1]]), float(times[best[1] + best[2]]), best[3]


def _whole_move(motion: Motion, features: Array) -> tuple[int, int]:
    """The most alike of the moments shortly before a one-off move and those shortly after it."""
    pace = np.linalg.norm(np.gradient(motion.poses.positions, axis=0), axis=-1).mean(1)
    first, last = np.flatnonzero(pace >= 0.25 * pace.max())[[0, -1]]
    pause = round(LONGEST_PAUSE / SEARCH_STEP)
    starts, ends = np.arange(max(first - pause, 0), first + 1), np.arange(last, min(last + pause, len(motion)))
    gaps = np.array([np.linalg.norm(features[ends] - features[start], axis=1) for start in starts])
    if gaps.min() > WIDEST_GAP:
        raise ThewError("this move does not end as it began, so it cannot loop; bake it without a loop")
    start, end = np.unravel_index(gaps.argmin(), gaps.shape)
    return int(starts[start]), int(ends[end])


def _features(motion: Motion) -> Array:
    """(samples, n), in heights: where the bodies are around the root, and where they will be a moment later."""
    creature = motion.creature
    points = motion.poses.place(creature, range(len(creature.bodies)), 2 * creature.centres - creature.pivots)
    moves = np.gradient(points, axis=0) * motion.rate * 0.2 * creature.time_scale
    both = np.concatenate([points - motion.root[:, None] * [1, 1, 0], moves], axis=1)
    return both.reshape(len(motion), -1) / creature.height / np.sqrt(len(creature.bodies))


def _gaps(features: Array, lag: int) -> Array:
    return np.linalg.norm(features[lag:] - features[:-lag], axis=1)


def _stride_samples(motion: Motion, features: Array, strokes: bool) -> int:
    """The first lag at which the motion comes back close to itself; zero if it stands, or never does."""
    if motion.creature.legs and not strokes and len(motion.footfalls) < 2:
        return 0
    lags = np.arange(1, min(int(LONGEST_STRIDE / SEARCH_STEP), len(motion) * 3 // 4))
    gaps = np.array([np.median(_gaps(features, lag)) for lag in lags])
    depths = gaps / np.maximum(np.maximum.accumulate(gaps), 1e-9)
    dips = np.flatnonzero((gaps[1:-1] < gaps[:-2]) & (gaps[1:-1] <= gaps[2:])) + 1
    if len(dips) and depths[dips].min() < 0.8:
        return int(lags[dips[depths[dips] < depths[dips].min() + 0.25][0]])
    steps = [
        np.diff([frame for frame, leg in motion.footfalls if leg == each]) for each in range(motion.planted.shape[1])
    ]
    intervals = np.concatenate([[], *steps])
    return int(np.median(intervals)) if len(intervals) else 0
