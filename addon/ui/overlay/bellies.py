"""Muscles as tubes that follow a pose: thick where they are strong, and thicker as they shorten."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....solver.creature import EARTH_GRAVITY, Creature, Muscle
from ....solver.posing import Array, unit
from .frames import carried

RINGS = 16
SIDES = 7
THICKNESS = 0.016  # in leg lengths: the radius of a muscle that can just lift the creature's weight
TENDON = 0.22  # of the belly's radius

_ALONG = np.linspace(0, 1, RINGS)
_PROFILE = TENDON + (1 - TENDON) * np.sin(np.pi * _ALONG) ** 1.5
_PROFILE[[0, -1]] = 0.05  # closes the ends
_TURNS = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)
_CIRCLE = np.stack([np.cos(_TURNS), np.sin(_TURNS)], 1).astype(np.float32)
FLESH = np.minimum(np.sin(np.pi * _ALONG) * 1.7, 1) ** 2  # per ring: 0 for tendon, 1 for belly


class Course(NamedTuple):
    """A muscle's centre line. Each ring lies between a point on one body and a point on another."""

    bodies: Array  # (rings, 2)
    points: Array  # (rings, 2, 3), in the stance
    shares: Array  # (rings,): how far from the first to the second
    pivots: Array  # (rings, 3): the joint to swing round on the way
    swings: Array  # (rings,), boolean; otherwise the way is straight
    sideways: Array  # (3,): square to the plane that it bends in
    length: float


class Bellies:
    def __init__(self, creature: Creature, earlier: "Bellies | None" = None) -> None:
        """An `earlier` one of the same creature saves working out the muscles that an edit left alone."""
        self._skeleton = [(body.name, body.parent, body.pivot) for body in creature.bodies]
        known = earlier._known if earlier and earlier._skeleton == self._skeleton else {}
        self._known: dict[object, Course] = {
            key: known.get(key) or _course(creature, muscle)
            for muscle in creature.muscles
            for key in [(muscle.path, muscle.wraps)]
        }
        courses = [self._known[muscle.path, muscle.wraps] for muscle in creature.muscles]
        self._all = Course(*(np.array(column) for column in zip(*courses, strict=True)))
        weights = np.array([muscle.max_force for muscle in creature.muscles]) / (creature.mass * EARTH_GRAVITY)
        self.radii = np.minimum(THICKNESS * creature.length_scale * np.sqrt(weights), 0.25 * self._all.length)

    def centre_lines(self, frames: Array) -> Array:
        """(muscles, rings, 3)"""
        course = self._all
        ends = carried(frames, course.bodies, course.points)
        pivots = carried(frames, course.bodies, course.pivots[:, :, None].repeat(2, 2))
        share = course.shares[..., None]
        first, second = ends[:, :, 0] - pivots[:, :, 0], ends[:, :, 1] - pivots[:, :, 1]
        # Blending on a sphere keeps a ring's distance from the joint, which is what the solver does to its moment arm.
        cosine = np.einsum("...i,...i", unit(first), unit(second))
        angle = np.where(course.swings, np.clip(np.arccos(np.clip(cosine, -1, 1)), 1e-4, 3.1), 1e-4)[..., None]
        swung = (np.sin((1 - share) * angle) * first + np.sin(share * angle) * second) / np.sin(angle)
        return (1 - share) * pivots[:, :, 0] + share * pivots[:, :, 1] + swung

    def surface(self, frames: Array) -> tuple[Array, Array]:
        """Vertices and normals, each (muscles, rings, sides, 3)."""
        centres = self.centre_lines(frames)
        steps = np.gradient(centres, axis=1)
        lengths = np.linalg.norm(np.diff(centres, axis=1), axis=2).sum(1)
        bulge = np.sqrt(np.clip(self._all.length / np.maximum(lengths, 1e-12), 0.4, 2.5))  # keeps its volume
        sideways = np.einsum("mij,mj->mi", frames[self._all.bodies[:, 0, 0], :3, :3], self._all.sideways)
        across = unit(np.cross(steps, sideways[:, None]))
        normals = _CIRCLE @ np.stack([across, np.cross(unit(steps), across)], 2).astype(np.float32)
        radii = ((self.radii * bulge)[:, None] * _PROFILE).astype(np.float32)
        return centres.astype(np.float32)[:, :, None] + radii[..., None, None] * normals, normals


def tube_triangles(count: int) -> Array:
    grid = np.arange(count * RINGS * SIDES, dtype=np.int32).reshape(count, RINGS, SIDES)
    here, beside = grid, np.roll(grid, -1, 2)
    corners = [here[:, :-1], beside[:, :-1], beside[:, 1:], here[:, :-1], beside[:, 1:], here[:, 1:]]
    return np.stack(corners, -1).reshape(-1, 3)


def square_to(direction: Array) -> Array:
    """Some unit vector at right angles to this one."""
    return unit(np.cross(direction, np.eye(3)[np.abs(direction).argmin()]))


def _course(creature: Creature, muscle: Muscle) -> Course:
    knots = [(creature.body_index[point.body], np.array(point.position)) for point in muscle.path]
    if muscle.wraps:
        knots = [knots[0], *(knot for ends in pairwise(knots) for knot in _joint_by_joint(creature, *ends))]
    owners, points = np.array([body for body, _ in knots]), np.array([point for _, point in knots])
    reach = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1) + 1e-12)]
    span = np.clip(np.searchsorted(reach, _ALONG * reach[-1]) - 1, 0, len(points) - 2)
    shares = (_ALONG * reach[-1] - reach[span]) / np.diff(reach)[span]
    bodies = np.stack([owners[span], owners[span + 1]], 1)
    ends = np.stack([points[span], points[span + 1]], 1)
    # Bodies are in depth-first order, so of two neighbours the later one owns the joint between them.
    pivots = np.array([creature.bodies[body].pivot for body in bodies.max(1)])
    swings = (bodies[:, 0] != bodies[:, 1]) & muscle.wraps
    on_path = ends[:, 0] + shares[:, None] * (ends[:, 1] - ends[:, 0])
    start, end, here = unit(ends[:, 0] - pivots), unit(ends[:, 1] - pivots), unit(on_path - pivots)
    swept, whole = (np.arccos(np.clip((start * other).sum(1), -1, 1)) for other in (here, end))
    shares = np.where(swings & (whole > 1e-3), np.minimum(swept / np.maximum(whole, 1e-3), 1), shares)
    ends = np.where(swings[:, None, None], on_path[:, None], ends)
    chord = points[-1] - points[0]
    sideways = np.cross(chord, on_path[RINGS // 2] - pivots[RINGS // 2])
    sideways = unit(sideways) if sideways @ sideways > 1e-8 * reach[-1] ** 4 else square_to(chord)
    return Course(bodies, ends, shares, pivots, swings, sideways, reach[-1])


def _joint_by_joint(creature: Creature, start: tuple[int, Array], end: tuple[int, Array]) -> list[tuple[int, Array]]:
    """The knots after `start`, with one more on each body in between, so that no span crosses two joints."""
    up, down = [start[0]], [end[0]]
    while up[-1] != down[-1]:
        deeper = up if up[-1] > down[-1] else down
        deeper.append(creature.parents[deeper[-1]])
    chain = up + down[-2::-1]
    if len(chain) <= 2:
        return [end]
    span = end[1] - start[1]
    joints = np.array([creature.bodies[max(pair)].pivot for pair in pairwise(chain)])
    passes = np.maximum.accumulate(np.clip((joints - start[1]) @ span / max(span @ span, 1e-24), 0, 1))
    between = (passes[:-1] + passes[1:]) / 2
    return [*((body, start[1] + share * span) for body, share in zip(chain[1:-1], between, strict=True)), end]
