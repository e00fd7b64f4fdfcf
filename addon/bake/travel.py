"""The path that a motion travels over the ground. A root bone carries it, and a bake in place leaves it out."""

import numpy as np

from ...solver.ground import HeightField, Plane
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import UP, Array, quaternion_matrix, unit
from ...solver.mechanics.transforms import affine
from ...solver.take import Take
from .motion import Motion


def tilt_of(take: Take) -> Array | None:
    """The quaternion that turns the level floor into the take's sloping plane, if it is on one."""
    ground = take.world_at(0).ground
    if not isinstance(ground, Plane) or ground == Plane():
        return None
    return rotations.from_vector(unit(np.cross(UP, ground.normal)) * np.arccos(ground.normal[2]))


def ground_heights(take: Take, times: Array, places: Array) -> Array:
    """Of uneven ground, under these places at these times; zero on a plane."""
    heights = np.zeros(len(times))
    for first, world in take.worlds.items():
        later = times >= take.time[first]
        heights[later] = world.ground.height_at(*places[later, :2].T) if isinstance(world.ground, HeightField) else 0
    return heights


def ground_path(take: Take, motion: Motion, begin: float, loop: bool, turns: bool = True) -> Array:
    """(frames, 4, 4): the smooth part of the root's motion, along the ground. What remains is the sway."""
    if (tilt := tilt_of(take)) is not None:
        onto_slope = affine(quaternion_matrix(tilt), np.zeros(3))
        return onto_slope @ _level_path(take, motion.turned(rotations.inverse(tilt)), loop, turns) @ onto_slope.T
    path = _level_path(take, motion, loop, turns)
    if not loop:
        heights = ground_heights(take, begin + np.arange(len(motion)) / motion.rate, motion.root)
        path[:, 2, 3] = _steadied(heights, _spread(motion))
    return path


def _level_path(take: Take, motion: Motion, loop: bool, turns: bool) -> Array:
    stance = np.array(motion.creature.bodies[0].pivot) * [1, 1, 0]
    spread, stride = _spread(motion), (motion.root[-1] - motion.root[0]) * [1, 1, 0]
    # A leap travels only while the feet are off the ground, so that they do not slide when it is baked in place.
    flown = np.cumsum(np.r_[0, np.diff(motion.root, axis=0) @ stride * ~motion.planted[1:].any(1)])
    if take.is_one_off and flown[-1] > 0.5 * stride @ stride:
        return affine(
            np.eye(3), (motion.root[0] * [1, 1, 0] - stance) * (not loop) + np.outer(flown / flown[-1], stride)
        )
    if loop:
        return affine(np.eye(3), np.linspace(0, 1, len(motion))[:, None] * stride)
    facing = rotations.headings(motion.turns[:, 0])
    yaw = np.unwrap(np.angle(_blurred(np.pad(facing, _reach(spread), "edge"), spread)))
    yaw += (np.angle(facing[0] * np.exp(-1j * yaw[0]))) * abs(facing[0]) * np.exp(-np.arange(len(yaw)) / spread)
    yaw *= turns and not take.is_one_off  # lying or upside down it faces nowhere, and a spin belongs to the move
    turn = quaternion_matrix(rotations.from_vector(yaw[:, None] * UP))
    places = [_steadied(x, spread) for x in motion.root.T[:2]]
    return affine(turn, np.c_[places[0], places[1], np.zeros(len(motion))] - turn @ stance)


def ground_speed(motion: Motion, path: Array) -> float:
    """Metres a second, on average."""
    places = path @ np.r_[motion.creature.bodies[0].pivot, 1]
    return float(np.linalg.norm(np.diff(places, axis=0), axis=1).mean() * motion.rate)


def _spread(motion: Motion) -> float:
    return 1.5 * motion.creature.time_scale * motion.rate


def _steadied(values: Array, spread: float) -> Array:
    """Mirrored through its ends, a steady walk stays steady there, and the path starts exactly where the take does."""
    return _blurred(np.pad(values, _reach(spread), "reflect", reflect_type="odd"), spread)


def _reach(spread: float) -> int:
    return int(3 * spread) + 1


def _blurred(padded: Array, spread: float) -> Array:
    weights = np.exp(-0.5 * (np.arange(-_reach(spread), _reach(spread) + 1) / spread) ** 2)
    return np.convolve(padded, weights / weights.sum(), "valid")
