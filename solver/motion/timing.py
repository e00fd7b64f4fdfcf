"""Prepares keyed poses: smooths stepped keys, finds and closes a cycle, and turns the motion to face forwards."""

from dataclasses import replace

import numpy as np

from ..body.creature import Creature
from ..mechanics import rotations
from ..mechanics.posing import UP, Array
from .footing import CREEP
from .sketch import Sketch, landmarks, through

STILL = 1e-4  # leg lengths
SAME_POSE = 0.02  # leg lengths, as the root mean square over the body
SHORTEST_BLOCKED_HOLD = 0.15  # s; poses that follow each other faster are animation on twos or threes
BRISK = 0.25  # leg lengths per time scale; an idle stays below this


def tidied(creature: Creature, sketch: Sketch) -> Sketch:
    """Smooth, closed if it is a cycle, and starting at the creature's own place, facing forwards."""
    sketch = without_reference_pose(creature, sketch)
    sketch = _without_frozen_end(creature, _with_in_betweens(creature, sketch))
    return _facing_forwards(creature, closed_if_cycle(creature, sketch))


def rests_at_ends(creature: Creature, sketch: Sketch) -> tuple[bool, bool]:
    """Whether it starts, and ends, on still feet and well below its top speed."""
    speeds = _speeds(creature, sketch)
    first, last = _stands_at_ends(creature, sketch) & (speeds[[0, -1]] < min(0.4 * speeds.max() + 0.02, 2 * BRISK))
    return bool(first), bool(last)


def _stands_at_ends(creature: Creature, sketch: Sketch) -> Array:
    """Keys ease at an action's ends, so even a runner's feet are still there for a frame or two."""
    feet = [creature.body_index[name] for leg in creature.legs for name in leg.foot]
    span = int(np.clip(0.3 * creature.time_scale / sketch.step, 1, len(sketch.positions) - 1))
    moves = np.linalg.norm(sketch.positions[[span, -1]] - sketch.positions[[0, -1 - span]], axis=2)[:, feet]
    creep = CREEP * creature.length_scale * span * sketch.step / creature.time_scale
    return np.asarray(moves.max(1, initial=0) < creep)


def _sizes(moves: Array) -> Array:
    return np.asarray(np.sqrt((moves**2).sum(-1).mean(-1)))


def _speeds(creature: Creature, sketch: Sketch) -> Array:
    return _sizes(np.diff(landmarks(creature, sketch), axis=0)) * creature.time_scale / sketch.step


def starts_with_reference_pose(creature: Creature, sketch: Sketch, times: float = 4) -> int:
    """A capture often begins with one keyed frame of a T-pose. Returns how many of the sketch's frames that is."""
    moves = _sizes(np.diff(_in_place(landmarks(creature, sketch)), axis=0))
    first = int(np.ceil(sketch.key_seconds / sketch.step - 1e-3))
    if len(moves) < 4 * first or moves[:first].sum() < 0.1 or moves[:first].max() < times * moves[first:].max():
        return 0
    return 0 if moves[first:].max() < STILL else first


def without_reference_pose(creature: Creature, sketch: Sketch) -> Sketch:
    if not (first := starts_with_reference_pose(creature, sketch)):
        return sketch
    sketch = through(sketch, sketch.times[:-first], slice(first, None))
    return sketch.noting("Left out its first frame, a pose that has nothing to do with the next.")


def _with_in_betweens(creature: Creature, sketch: Sketch) -> Sketch:
    moving = _sizes(np.diff(landmarks(creature, sketch), axis=0)) > STILL
    jumps = np.flatnonzero(moving) + 1
    if not len(jumps) or (moving[1:] & moving[:-1]).sum() > 0.2 * len(jumps):
        return sketch
    keys = np.unique(np.r_[0, jumps, len(moving)])
    blocked = np.median(np.diff(keys)) * sketch.step >= SHORTEST_BLOCKED_HOLD
    points = landmarks(creature, sketch)[keys]
    # A blocked cycle runs on through its seam, and anything else eases in and out.
    runs_on = not blocked or (sketch.marked_cyclic and _sizes(_in_place(points)[-1] - points[0]) < SAME_POSE)
    sketch = through(sketch, sketch.times[keys], keys, at_rest=not runs_on)
    return sketch.noting(f"Made smooth motion out of {len(jumps) + 1} stepped poses.")


def _without_frozen_end(creature: Creature, sketch: Sketch) -> Sketch:
    """One stray key far beyond a cycle's end makes the action longer than the cycle."""
    speeds = _speeds(creature, sketch)
    moving = np.flatnonzero(speeds * sketch.step / creature.time_scale > STILL / 10)
    if len(moving) < 6 or moving[-1] > len(speeds) - 4 or speeds[moving[-2]] < 0.3 * speeds[moving].mean():
        return sketch
    kept = slice(moving[-1] + 2)
    cut = through(sketch, sketch.times[kept], kept)
    if not closed_if_cycle(creature, cut).cycle:
        return sketch
    return cut.noting(f"Left out its last {sketch.seconds - cut.seconds:.2f} s, in which nothing moves.")


def _in_place(points: Array) -> Array:
    """Each frame's points, moved over the ground to where the first frame has them."""
    return np.asarray(points - (points - points[0]).mean(1, keepdims=True) * (1, 1, 0))


def _across_seam(values: Array, frames: float) -> Array:
    """The likely change in so many frames after the last. Keys ease at an action's ends, so it looks further in."""
    span = int(np.clip(np.ceil(frames - 1e-6), 1, len(values) - 1))
    return np.asarray((values[span] - values[0] + values[-1] - values[-1 - span]) * frames / (2 * span))


def closed_if_cycle(creature: Creature, sketch: Sketch) -> Sketch:
    points = _in_place(landmarks(creature, sketch))
    ahead = sketch.key_seconds / sketch.step
    gap = points[0] - points[-1]
    usual = float(_sizes(np.diff(points, axis=0)).mean() * ahead)
    repeated, lacking = float(_sizes(gap)), float(_sizes(gap - _across_seam(points, ahead)))
    stands = bool(creature.legs) and _stands_at_ends(creature, sketch).all()
    is_one_move = stands and any(rests_at_ends(creature, sketch)) and _speeds(creature, sketch).max() > BRISK
    reach = float(_sizes(points - points[0]).max())
    is_near = min(repeated, lacking) < min(SAME_POSE + 0.75 * usual, 0.3 * reach) + STILL
    if not (is_near and not is_one_move) and not (sketch.marked_cyclic and repeated < 10 * SAME_POSE):
        return sketch.noting(f"It is a one-off move of {sketch.seconds:.2f} s.")
    how = "its last frame repeats its first"
    if lacking < 0.7 * repeated and repeated > STILL:
        how = "its first frame follows its last"
        path = sketch.positions[:, 0] * (1, 1, 0)
        drift = path[-1] - path[0] + _across_seam(path, ahead)
        sketch = through(
            sketch,
            np.r_[sketch.times, sketch.seconds + sketch.key_seconds],
            np.r_[np.arange(len(sketch.positions)), 0],
            positions=np.concatenate([sketch.positions, sketch.positions[:1] + drift]),
        )
    # Whatever still differs at the seam is spread over the whole cycle.
    share = np.linspace(0, 1, len(sketch.positions))[:, None, None]
    shifts = sketch.positions[0] - sketch.positions[-1]
    twists = rotations.to_vector(rotations.product(sketch.turns[0], rotations.inverse(sketch.turns[-1])))
    positions = sketch.positions + share * (shifts - shifts.mean(0) * (1, 1, 0))
    turns = rotations.product(rotations.from_vector(share * twists), sketch.turns)
    sketch = replace(sketch, positions=positions, turns=turns, cycle=True)
    return sketch.noting(f"It is a cycle of {sketch.seconds:.2f} s: {how}.")


def _facing_forwards(creature: Creature, sketch: Sketch) -> Sketch:
    """A cycle faces forwards on average, since its hips swing."""
    frames = slice(None, -1 if sketch.cycle else 1)
    masses = np.array([body.mass * (body.role == "trunk" or body.parent is None) for body in creature.bodies])
    facing = (rotations.headings(sketch.turns[frames]) @ masses).mean() / masses.sum()
    heading = float(np.angle(facing)) if abs(facing) > 0.1 else 0.0
    turn = rotations.from_vector(-heading * UP)
    positions = rotations.rotate(turn, sketch.positions)
    positions += (creature.bodies[0].pivot - positions[0, 0]) * (1, 1, 0)
    sketch = replace(sketch, positions=positions, turns=rotations.product(turn, sketch.turns))
    if abs(heading) > np.radians(10):
        return sketch.noting(f"Turned it by {abs(np.degrees(heading)):.0f}° so that it starts facing forwards.")
    return sketch
