"""How keyed poses stand on the world: what is under them, which feet are planted, and how the ground goes by."""

from dataclasses import replace

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import listed, rounded
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import UP, Array, unit
from ...solver.motion.effort import smoothed
from ...solver.motion.footing import CREEP, LAGGING, NEAR_GROUND, RAISED, ContactSpheres, grounded
from ...solver.motion.sketch import Sketch
from ...solver.solids import top_below
from ...solver.world import World

# In leg lengths
IN_PLACE = 0.3  # by which the feet must outrun the body, for the keys to count as made on a treadmill
OTHER_FLOOR = 0.2  # a body that takes steps, and never comes nearer to the floor, has a floor of its own
STEP_UP = 0.12  # a foot that is keyed no deeper in a solid was meant to stand on it
CLEARANCE = 0.015  # of a swinging foot, which would otherwise catch on the ground
FOOT_AHEAD = np.array([0.1, 0, 0])  # so that a hoof, whose centre is under its joint, has a length too

TREADMILL_TIME, WANDERING_TIME = 1.0, 0.3  # time scales, over which its speed and a capture's floor are averaged
FLIPPED = np.radians(120)  # no ankle rolls so far
FAR = 1e6  # m: the floor where there is none


def floors_under(world: World, creature: Creature, points: Array, times: Array) -> Array:
    """(frames, points): the height of whatever lies under each of (frames, points, 3). A loose prop bears nothing."""
    floors = world.ground.height_at(points[..., 0], points[..., 1]) if world.ground else np.full(points.shape[:2], -FAR)
    points = points + STEP_UP * creature.length_scale * UP
    for solid in (each for each in world.solids if not each.mass):
        radius, origins = np.linalg.norm(solid.vertices, axis=1).max(), solid.pose_at(times)[0]
        if (near := ((points - origins[:, None])[..., :2] ** 2).sum(2) < radius**2).any():
            floors[near] = np.maximum(floors[near], top_below([solid], points[near], times[near.nonzero()[0]]))
    return floors


def among_a_set(world: World) -> bool:
    return bool(world.solids or world.fluid or not world.is_plain)


def riding(creature: Creature, sketch: Sketch, world: World) -> Sketch:
    """Keys that stand on a moving solid, and do not move with it, are carried. The feet tilt too, but not the body."""
    spheres, length = ContactSpheres.of(creature), creature.length_scale
    bottoms = spheres.bottoms(creature, sketch.poses)
    feet = [creature.body_index[name] for leg in creature.legs for name in leg.foot] or list(
        range(len(creature.bodies))
    )
    places, lowest = sketch.positions[:, feet].mean(1), bottoms[..., 2].min(1)
    places[:, 2] = lowest
    for solid in (each for each in world.solids if len(each.times) > 1 and not each.mass):
        tops = top_below([solid], places + STEP_UP * length * UP)
        if not abs(tops[0] - lowest[0]) < STEP_UP * length:
            continue
        aboard = np.minimum(sketch.times, sketch.times[np.isfinite(tops)][-1])
        origins, turns = solid.pose_at(aboard)
        turns = rotations.product(turns, rotations.inverse(turns[0]))
        carried = origins + rotations.rotate(turns, places - origins[0])
        left_behind = origins + rotations.rotate(turns, places[0] - origins[0]) - places[0]
        if (
            np.linalg.norm(left_behind - (places - places[0]), axis=1).max()
            < np.linalg.norm(left_behind, axis=1).max() / 2
        ):
            continue
        upright = unit(turns * (1, 0, 0, 1))
        turns = np.where(np.isin(np.arange(len(creature.bodies)), feet)[:, None], turns[:, None], upright[:, None])
        positions = carried[:, None] + rotations.rotate(turns, sketch.positions - places[:, None])
        sketch = replace(sketch, positions=positions, turns=rotations.product(turns, sketch.turns))
        return sketch.noting(f'It stands on "{solid.name}", which carries it')
    return sketch


def ground_frame(creature: Creature, sketch: Sketch, world: World) -> tuple[Array, list[str]]:
    """(frames, 3): what takes keyed places to places over the ground. Among a set, keys mean the places they say."""
    if not (creature.legs and len(sketch.positions) > 3) or among_a_set(world):
        return np.zeros((len(sketch.positions), 3)), []
    on_ground, planted = grounded(creature, sketch)
    shifts, notes = (on_ground.positions - sketch.positions)[:, 0], []
    travel = _treadmill(creature, sketch, (shifts - shifts[0]) * (1, 1, 0))
    if travel.any():
        speed = float(np.linalg.norm(travel[-1])) / sketch.seconds
        notes.append(f"It is keyed in place, so the ground goes by under it, at {rounded(speed)} m/s")
    lowest = ContactSpheres.of(creature).bottoms(creature, sketch.poses)[..., 2].min()
    if lowest > OTHER_FLOOR * creature.length_scale and (planted.any(0) & ~planted.all(0)).sum() > 1:
        travel[:, 2] = shifts[0, 2]
        notes.append(
            f"It steps on a floor {rounded(-shifts[0, 2])} m above that of its rest pose, so the ground is there"
        )
    return travel, notes


def _treadmill(creature: Creature, sketch: Sketch, path: Array) -> Array:
    still = np.zeros_like(path)
    keyed = np.linalg.norm(sketch.positions[-1, 0, :2] - sketch.positions[0, 0, :2])
    speed = np.linalg.norm(path[-1]) / sketch.seconds * creature.time_scale / creature.length_scale
    if np.linalg.norm(path[-1]) < max(IN_PLACE * creature.length_scale, 2 * keyed) or speed < CREEP / 2:
        return still
    steps = _averaged(np.diff(path, axis=0), TREADMILL_TIME * creature.time_scale / sketch.step)
    return np.r_[still[:1], np.cumsum(steps, axis=0)]


def _averaged(values: Array, frames: float) -> Array:
    """Twice, over so many frames either way."""
    reach = max(round(frames), 1)
    for _ in range(2):
        padded = np.pad(values, [(reach, reach), *[(0, 0)] * (values.ndim - 1)], "reflect")
        values = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, 0).mean(-1)
    return values


def unflipped(creature: Creature, sketch: Sketch) -> Sketch:
    """A capture sometimes rolls a foot right over about its length. That half turn is taken out."""
    turns, flipped = sketch.turns.copy(), []
    for leg in creature.legs:
        first, *rest = (creature.body_index[name] for name in leg.foot)
        bend = rotations.product(rotations.inverse(turns[:, creature.parents[first]]), turns[:, first])
        along = unit(creature.centres[first] - creature.pivots[first] + FOOT_AHEAD * creature.length_scale)
        rolls = (2 * np.arctan2(bend[:, 1:] @ along, bend[:, 0]) + np.pi) % (2 * np.pi) - np.pi
        if abs(rolls).max() > FLIPPED:
            undo = rotations.from_vector((np.sin(2 * rolls) / 4 - rolls)[:, None] * along)
            whole = rotations.product(rotations.product(turns[:, first], undo), rotations.inverse(turns[:, first]))
            turns[:, [first, *rest]] = rotations.continuous(rotations.product(whole[:, None], turns[:, [first, *rest]]))
            flipped.append(leg.foot[0])
    note = f"The keys roll {listed(flipped)} right over, as a faulty capture does, and that is left out"
    return replace(sketch, turns=turns).noting(note) if flipped else sketch


def on_its_feet(creature: Creature, sketch: Sketch, world: World, rough: bool) -> tuple[Sketch, Array, Array]:
    """With planted feet on the ground and the others clear of it; which are planted; and the floor under each sphere.

    With `rough`, as for a capture whose floor wanders, the whole body goes down or up to where its feet stand.
    """
    spheres, length, poses = ContactSpheres.of(creature), creature.length_scale, sketch.poses
    bottoms = spheres.bottoms(creature, poses)
    floors = floors_under(world, creature, bottoms, sketch.times)
    over = bottoms[..., 2] - floors
    if not creature.legs:
        return sketch, np.zeros((len(sketch.positions), 0), bool), floors
    lowest = spheres.lowest_of_feet(creature, over[..., None] * UP)
    heights = np.take_along_axis(over, lowest, 1) / length

    pace = length / creature.time_scale * sketch.step
    slips = np.linalg.norm(spheres.slips(poses, bottoms)[..., :2], axis=2) / pace
    slips = np.take_along_axis(np.minimum(np.r_[slips[:1], slips], np.r_[slips, slips[-1:]]), lowest, 1)
    speed = np.linalg.norm(np.gradient(sketch.positions[:, 0, :2], axis=0), axis=1, keepdims=True) / pace
    still, positions = slips < np.maximum(2 * CREEP, LAGGING * speed), sketch.positions.copy()
    lowest_still = np.where(still & (heights < heights.min(1, keepdims=True) + NEAR_GROUND), heights, np.inf).min(1)
    if rough and len(frames := np.flatnonzero(lowest_still < RAISED)):
        drop = np.interp(np.arange(len(heights)), frames, lowest_still[frames])
        drop = _averaged(drop, WANDERING_TIME * creature.time_scale / sketch.step)[:, None]
        positions[..., 2], heights = positions[..., 2] - drop * length, heights - drop
    planted = still & (heights < NEAR_GROUND)

    down = smoothed(creature, sketch, planted.astype(float))
    wanted = (1 - down) * np.maximum(heights, CLEARANCE * np.clip(slips / (2 * CREEP) - 1, 0, 1))
    for leg, rise in zip(creature.legs, (wanted - heights).T * length, strict=True):
        positions[:, [creature.body_index[name] for name in leg.foot], 2] += rise[:, None]
    return replace(sketch, positions=positions), planted, floors
