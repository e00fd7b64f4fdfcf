"""Detects foot contacts in keyed poses, and from them the height of the ground and the travel over it."""

from dataclasses import dataclass, replace

import numpy as np

from ..body.creature import Creature
from ..body.links import collider_ends
from ..errors import rounded
from ..mechanics.interpolation import runs
from ..mechanics.posing import UP, Array, Pose, unit
from .sketch import Sketch

NEAR_GROUND = 0.04  # leg lengths above its own lowest, within which a foot may be planted
RAISED = 0.12  # leg lengths above its lowest, beyond which a foot is clearly in the air
CREEP = 0.2  # leg lengths per time scale: a planted foot may have been keyed to slide this fast
LAGGING = 0.6  # or, in a gait, at this share of the body's speed
FASTEST_WALK, RUNNING = 0.6, 0.9  # leg lengths per time scale
LONGEST_RUNNING_STEP = 1.1  # leg lengths that the body goes while one foot is down
SHORTEST_CONTACT = 0.15  # time scales


@dataclass(frozen=True)
class ContactSpheres:
    """The ends of a creature's colliders, and the centre of a root or a foot that has none."""

    bodies: Array
    centres: Array
    radii: Array
    legs: Array  # the leg whose foot it is part of, or -1

    @classmethod
    def of(cls, creature: Creature) -> "ContactSpheres":
        leg_of = {name: index for index, leg in enumerate(creature.legs) for name in leg.foot}
        legs = np.array([leg_of.get(body.name, -1) for body in creature.bodies])
        bare = [i for i, body in enumerate(creature.bodies) if not body.colliders and (i == 0 or legs[i] >= 0)]
        bodies, centres, radii = collider_ends(creature)
        bodies = np.r_[bodies, bare].astype(int)
        return cls(bodies, np.r_[centres, creature.centres[bare]], np.r_[radii, np.zeros(len(bare))], legs[bodies])

    def bottoms(self, creature: Creature, poses: Pose) -> Array:
        """(frames, spheres, 3)"""
        return np.asarray(poses.place(creature, self.bodies, self.centres) - self.radii[:, None] * UP)

    def slips(self, poses: Pose, bottoms: Array) -> Array:
        """(frames - 1, spheres, 3): how far the material point at each bottom moves in a frame; 0 if rolling."""
        turned = poses.rotations[:, self.bodies]
        onward = turned[1:] @ turned[:-1].swapaxes(2, 3)
        around = (onward[..., 2, :] - onward[..., :, 2]) / 2
        return np.asarray(np.diff(bottoms, axis=0) + self.radii[:, None] * around)

    def lowest_of_feet(self, creature: Creature, bottoms: Array) -> Array:
        """(frames, legs): the sphere."""
        own = self.legs == np.arange(len(creature.legs))[:, None]
        return np.asarray(np.where(own, bottoms[:, None, :, 2], np.inf).argmin(2))


def grounded(creature: Creature, sketch: Sketch) -> tuple[Sketch, Array]:
    """The sketch on z = 0 and travelling as its feet say, and (frames, legs): which feet are planted."""
    spheres, length, poses = ContactSpheres.of(creature), creature.length_scale, sketch.poses
    bottoms = spheres.bottoms(creature, poses)
    if not creature.legs:
        return _lowered(creature, sketch, float(np.median(bottoms[..., 2].min(1)))), np.zeros((len(bottoms), 0), bool)
    lowest = spheres.lowest_of_feet(creature, bottoms)
    heights = np.take_along_axis(bottoms[..., 2], lowest, 1)
    moves = spheres.slips(poses, bottoms)[..., :2] / sketch.step
    around = np.concatenate([moves[-1:], moves, moves[:1]] if sketch.cycle else [moves[:1], moves, moves[-1:]])
    velocities = np.take_along_axis((around[1:] + around[:-1]) / 2, lowest[..., None], 1)

    planted, ground = _planted(creature, sketch, heights, velocities)

    path = -np.cumsum(np.r_[np.zeros((1, 2)), (ground[1:] + ground[:-1]) / 2], axis=0) * sketch.step
    keyed = np.linalg.norm(sketch.positions[:, 0, :2] - sketch.positions[0, 0, :2], axis=1).max()
    sketch = replace(sketch, positions=sketch.positions + np.c_[path, np.zeros(len(path))][:, None])
    if (distance := np.linalg.norm(path, axis=1).max()) > 0.1 * length:
        amount = f"{rounded(distance, 3)} m" + " in each cycle" * sketch.cycle
        in_place = f"It was keyed in place. Going by its planted feet, it now travels {amount}."
        sketch = sketch.noting(in_place if keyed < distance else f"Changed its travel by {amount} to suit its feet.")
    return _lowered(creature, sketch, float(np.median(heights[planted]))), planted


def _lowered(creature: Creature, sketch: Sketch, floor: float) -> Sketch:
    sketch = replace(sketch, positions=sketch.positions - floor * UP)
    if abs(floor) > 0.02 * creature.length_scale:
        return sketch.noting(f"{'Lowered' if floor > 0 else 'Raised'} it by {rounded(abs(floor))} m onto the ground.")
    return sketch


def _planted(creature: Creature, sketch: Sketch, heights: Array, velocities: Array) -> tuple[Array, Array]:
    """Which feet are low and keep pace with the ground, and the ground's velocity. Each is found from the other."""
    length = creature.length_scale
    pace = length / creature.time_scale
    drift = np.gradient(sketch.positions[:, 0, :2], sketch.step, axis=0)
    drift = drift.mean(0) if sketch.cycle else _steady(creature, sketch, drift)
    planted = heights <= np.quantile(heights, 0.3, axis=0)
    for _ in range(3):
        ground = _ground_velocity(creature, sketch, velocities, planted)
        speed = np.linalg.norm(drift - ground, axis=1, keepdims=True) / pace
        # The first guess at a slow cycle's speed is too low, since it counts a foot that dips in its swing.
        is_going = speed > CREEP / (2 if sketch.cycle else 1)
        slips = _slips((velocities - ground[:, None]) / pace, unit(drift - ground) * is_going)
        keeping_pace = slips < np.maximum(CREEP, LAGGING * speed)
        above = (heights - _floors(heights, keeping_pace, RAISED * length, speed.mean() > CREEP)) / length
        low = above < NEAR_GROUND * (1 + speed / 2)
        # A walk has no flights, however its feet rise and sink.
        walking = (speed > CREEP) & (speed < FASTEST_WALK) & keeping_pace & (above < RAISED)
        found = _steadied(creature, sketch, low & keeping_pace, low, np.where(low | walking, above, np.inf))
        planted = found if found.any() else planted
    ground = _ground_velocity(creature, sketch, velocities, planted)
    return _within_reach(creature, sketch, planted, np.linalg.norm(drift - ground, axis=1)), ground


def _slips(velocities: Array, ways: Array) -> Array:
    """How fast each foot moves over the ground. `ways` (frames, 2) is where the body is going, or zero.

    A foot that is keyed to sweep back too fast, or round in an arc, is pushing all the same.
    """
    along = np.einsum("fli,fi->fl", velocities, ways)
    aside = np.linalg.norm(velocities - along[..., None] * ways[:, None], axis=2)
    return np.asarray(np.hypot(np.maximum(along, 0), aside * np.where(ways.any(1), 0.25, 1)[:, None]))


def _within_reach(creature: Creature, sketch: Sketch, planted: Array, speeds: Array) -> Array:
    """A run that is keyed with one foot always down has steps longer than its legs. It flies for the difference."""
    count, length = len(planted) - sketch.cycle, creature.length_scale
    planted = planted[:count].copy()
    for own in planted.T:
        for run in runs(own, sketch.cycle):
            speed = speeds[run].mean()
            if speed > RUNNING * length / creature.time_scale:
                spare = max(len(run) - LONGEST_RUNNING_STEP * length / (speed * sketch.step), 0)
                own[run[: int(spare / 2 + 0.5)]] = own[run[len(run) - int(spare / 2) :]] = False
    return np.concatenate([planted, planted[:1]]) if sketch.cycle else planted


def _floors(heights: Array, keeping_pace: Array, raised: float, is_gait: bool) -> Array:
    """(legs,): the height at which each foot stands. A toe that dips through the floor in passing does not set it."""
    floors = heights.min(0)
    for leg, (own, kept) in enumerate(zip(heights.T, keeping_pace.T, strict=True)):
        if kept.any():
            floors[leg] = np.quantile(
                own[kept & (own <= np.quantile(own[kept], 0.1) + raised)], 0.5 if is_gait else 0.4
            )
    # In a gait each foot takes its turn, however unevenly they are keyed; otherwise one may be held up throughout.
    return np.asarray(np.minimum(floors, floors.min() + raised * (2.5 if is_gait else 0.5)))


def _ground_velocity(creature: Creature, sketch: Sketch, velocities: Array, down: Array) -> Array:
    """(frames, 2): how fast the ground would have to move, like a treadmill, to keep up with these feet."""
    if sketch.cycle:
        ordered = np.sort(velocities[:-1][down[:-1]] if down[:-1].any() else velocities[down], axis=0)
        odd = len(ordered) // 6
        return np.tile(ordered[odd : len(ordered) - odd].mean(0), (len(down), 1))
    frames = np.flatnonzero(down.any(1))
    # Of several feet, the slowest is the one that stands.
    slowest = np.where(down, np.linalg.norm(velocities, axis=2), np.inf).argmin(1)
    seen = _steady(creature, sketch, velocities[frames, slowest[frames]])
    return np.stack([np.interp(np.arange(len(down)), frames, each) for each in seen.T], axis=1)


def _steady(creature: Creature, sketch: Sketch, velocities: Array) -> Array:
    """The median over a time scale either way."""
    reach = int(np.clip(creature.time_scale / sketch.step, 1, len(velocities)))
    padded = np.pad(velocities, ((reach, reach), (0, 0)), "reflect")
    return np.asarray(np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, 0), axis=2))


def _steadied(creature: Creature, sketch: Sketch, planted: Array, low: Array, heights: Array) -> Array:
    """No foot comes down or lifts for only an instant, and a body whose feet never leave the ground is not flying.

    `heights` is infinite for a foot that could not be on the ground.
    """
    count, shortest = len(planted) - sketch.cycle, SHORTEST_CONTACT * creature.time_scale / sketch.step
    planted = planted[:count].copy()
    for own, near in zip(planted.T, low.T, strict=True):
        for gap in runs(~own, sketch.cycle):
            own[gap] = len(gap) < shortest or (near[gap].all() and len(gap) < 4 * shortest)
        for run in runs(own, sketch.cycle):
            own[run] = len(run) >= shortest or (not sketch.cycle and (run[0] == 0 or run[-1] == count - 1))
    for gap in runs(~planted.any(1), sketch.cycle):
        if np.isfinite(heights[gap]).any(1).all():
            planted[gap, heights[gap].argmin(1)] = True
    return np.concatenate([planted, planted[:1]]) if sketch.cycle else planted
