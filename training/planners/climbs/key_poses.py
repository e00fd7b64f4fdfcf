"""A pose for each stance of a climb. They are found together with the holds, by least squares on the muscles' effort.

An arm is far weaker than a leg, so it matters where each hold is, and that an arm that pulls is nearly straight.
"""

import numpy as np

from ....solver.mechanics import rotations
from ....solver.mechanics.jacobian import ROOT_DOFS, Jacobian
from ....solver.mechanics.posing import UP, Array, Pose, pose_frames
from ....solver.units import Units
from ..legs import first_bends, short_of_limits
from .climber import Climber
from .holds import EDGE, FACE, FEET, FREE, HANDS, TOP, Stances
from .loads import Loads

# Weights, beside a joint's effort of 1. For a leg length: off a hold, inside the wall, and from where a hold was put.
PINNED, CLEAR, WISHED = 20.0, 15.0, 2.0
RESTRAINT = {"leg": 0.15, "arm": 0.15, "trunk": 0.45, "girdle": 0.6, "head": 0.5}  # for a radian from the stance
STEADY_ROOT, STEADY_JOINT = (2.0, 3.0, 2.0, 1.0, 1.0, 1.0), 0.3  # from one stance to the next
GUESSED = 8.0  # at first, or the hips sink and the knees are caught under the edge
SQUARE, LEVEL_HEAD = 1.5, 0.4  # for a radian of the root's roll or turn, and of the head's tilt
FLAT_FOOT, LEVEL_FOOT = 2.5, 0.7  # likewise of a foot's, on its sole and on its ball
SPARE_RANGE, SPARE_GAP = 0.08, 0.03  # radians that are kept from each limit; and from the wall, by what does not grip
ROUNDS, EASY_ROUNDS = 36, 10  # in the first, effort does not count yet
LARGEST_STEP, NUDGE = 0.35, 1e-5


def posed(climber: Climber, rows: Array) -> Pose:
    """A row is the root's place, its turn as a vector, and the joint angles."""
    turns = rotations.from_vector(rows[..., 3:ROOT_DOFS])
    return pose_frames(climber.creature, rows[..., :3] * climber.scale, turns, rows[..., ROOT_DOFS:])


def joint_limits(climber: Climber) -> Array:
    return short_of_limits(climber.creature.ranges * climber.build.driven, SPARE_RANGE)


def key_poses(climber: Climber, stances: Stances) -> Array:
    """(stances, dofs), by Levenberg and Marquardt's method. The first and the last are the creature's stance."""
    rows = _first_guess(climber, stances)
    problem = _Problem(climber, stances, rows)
    count, dofs = rows.shape
    lower, upper = np.c_[np.outer((-1, 1), np.full(ROOT_DOFS, np.inf)), joint_limits(climber)]
    damping, diagonal = 1.0, np.arange(count)
    for done in range(ROUNDS):
        effort = float(np.clip((done - EASY_ROUNDS) / EASY_ROUNDS, 0, 1))
        own, shared = problem.terms(rows + np.r_[np.zeros((1, dofs)), NUDGE * np.eye(dofs)][:, None], effort)
        slopes, links = ((each[1:] - each[0]).swapaxes(0, 1) / NUDGE for each in (own, shared))
        before, after = (each * problem.ties[:, None] for each in (links[:-1], links[1:]))
        changes = (np.diff(shared[0], axis=0) * problem.ties)[..., None]
        normal, uphill = np.zeros((count, dofs, count, dofs)), (slopes @ own[0, ..., None])[..., 0]
        blocks = slopes @ slopes.swapaxes(1, 2)
        blocks[:-1] += before @ before.swapaxes(1, 2)
        blocks[1:] += after @ after.swapaxes(1, 2)
        uphill[:-1] -= (before @ changes)[..., 0]
        uphill[1:] += (after @ changes)[..., 0]
        normal[diagonal, :, diagonal] = blocks
        normal[diagonal[:-1], :, diagonal[1:]] = -before @ after.swapaxes(1, 2)
        normal[diagonal[1:], :, diagonal[:-1]] = -after @ before.swapaxes(1, 2)
        free = ~np.where(uphill > 0, rows <= lower, rows >= upper)
        free[[0, -1]] = False
        square = normal.reshape(rows.size, -1)[np.ix_(free.ravel(), free.ravel())]
        step = np.zeros_like(rows)
        step[free] = -np.linalg.solve(square + damping * np.eye(len(square)), uphill[free])
        step *= LARGEST_STEP / abs(step).max(initial=LARGEST_STEP)
        tries = np.clip(rows + np.array([1, 0.5, 0.2, 0])[:, None, None] * step, lower, upper)
        own, shared = problem.terms(tries, effort)
        best = int(np.argmin((own**2).sum((1, 2)) + ((np.diff(shared, axis=1) * problem.ties) ** 2).sum((1, 2))))
        rows, damping = tries[best], max(damping * (0.5, 1.5, 3, 8)[best], 0.02)
    return rows


def efforts_of(climber: Climber, stances: Stances, rows: Array) -> Array:
    """The greatest in any of the poses, as `Loads.borne` lists them."""
    return np.asarray(np.abs(_Problem(climber, stances, rows).efforts(posed(climber, rows))).max((0, 1)))


class _Problem:
    def __init__(self, climber: Climber, stances: Stances, guess: Array) -> None:
        self._roots = guess[:, :ROOT_DOFS]
        self._climber, self._stances, creature = climber, stances, climber.creature
        self._points, self._flat, self._surfaces = stances.points(climber), stances.flat, stances.surfaces
        self._normals, self._holding, stays = stances.normals, stances.surfaces != FREE, stances.stays
        self._level = np.where(self._flat, FLAT_FOOT, LEVEL_FOOT * np.isin(np.arange(4), FEET))
        # A stance is borne by the holds that it was reached on, and then by those that it is left on.
        self._supports = np.r_[self._holding[:1], stays], np.r_[stays, self._holding[-1:]]
        grips = np.isin(climber.owners, [*climber.bodies, *creature.toes])
        self._reach = climber.radii + SPARE_GAP * ~grips
        self._restraints = np.array([RESTRAINT.get(climber.build.role(body), 0.5) for body in creature.axis_bodies])
        steady = np.r_[STEADY_ROOT, np.full(len(creature.axes), STEADY_JOINT)]
        self.ties = np.c_[PINNED * stays.repeat(3, 1), np.tile(steady, (len(stays), 1))]

    def terms(self, rows: Array, effort: float) -> tuple[Array, Array]:
        """For rows (tries, stances, dofs): each stance's own errors, and what should not change much to the next."""
        climber, wall = self._climber, self._stances.wall
        pose = posed(climber, rows)
        places = climber.places(pose)
        misses, along = places - self._points, np.where(self._surfaces == FACE, places[..., 2], places[..., 0])
        beyond = np.where(self._surfaces == FACE, along - wall.height + EDGE / 2, wall.distance + EDGE / 2 - along)
        terms = [
            PINNED * (misses * self._normals).sum(3),
            WISHED * misses * self._holding[..., None],
            CLEAR * np.maximum(beyond, 0) * (self._surfaces >= FACE),
            CLEAR * (0.2 + 0.8 * effort) * np.minimum(wall.gaps(climber.spheres(pose))[0] - self._reach, 0),
            CLEAR * (0.2 + 0.3 * effort) * climber.crowding(pose),
            rows[..., ROOT_DOFS:] * self._restraints,
            GUESSED * (1 - 0.85 * effort) * (rows[..., :ROOT_DOFS] - self._roots) * (1, 1, 1, 0, 0.3, 0),
            SQUARE * rows[..., [3, 5]],
            LEVEL_HEAD * (pose.rotations[:, :, climber.build.head, :, 0] - (1, 0, 0)),
            (pose.rotations[..., 0][:, :, climber.bodies] - (1, 0, 0)) * self._level[..., None],
        ]
        terms += [effort * each for each in self.efforts(pose)] if effort else []
        own = np.concatenate([each.reshape(*rows.shape[:2], -1) for each in terms], 2)
        return own, np.concatenate([places.reshape(*rows.shape[:2], -1), rows], 2)

    def efforts(self, pose: Pose) -> list[Array]:
        creature, jacobian = self._climber.creature, Jacobian(self._climber.creature, pose)
        centres, loads = (
            pose.place(creature, range(len(creature.bodies)), creature.centres),
            Loads(self._climber, pose, jacobian),
        )
        needed = jacobian.mean(centres, creature.masses)[..., 2, :] * Units.of(creature).force
        return [loads.borne(needed, each, self._flat)[1] for each in self._supports]


def _first_guess(climber: Climber, stances: Stances) -> Array:
    creature, points, surfaces = climber.creature, stances.points(climber), stances.surfaces
    feet, hands = points[:, FEET].mean(1), points[:, HANDS].mean(1)
    rows = np.zeros((len(points), ROOT_DOFS + len(creature.axes)))
    rows[:, :3] = creature.pivots[0] / climber.scale + (feet - climber.homes[FEET].mean(0)) * (1, 0, 1)
    rows[0, :3] = creature.pivots[0] / climber.scale
    rows[-1, 2] = rows[0, 2] + stances.wall.height
    inner, on_face = rows[1:-1], (surfaces[1:-1, FEET] == FACE).mean(1)
    inner[:, :3] -= np.outer(on_face, (0.45, 0, 0.05)) + 0.2 * UP
    inner[:, ROOT_DOFS:] = 2 * first_bends(creature, *joint_limits(climber))
    for limb, gripper in enumerate(climber.grippers):  # toes that began straight would be stubbed, and stay so
        toes = climber.build.axes_of(climber.build.limbs[gripper.leg].toes if gripper.leg >= 0 else [])
        bent = -0.9 * climber.build.directions[toes, 1]
        inner[np.ix_(surfaces[1:-1, limb] == FACE, ROOT_DOFS + toes)] = bent.clip(*joint_limits(climber)[:, toes])
    ahead, _, above = (hands - feet)[1:-1].T
    if climber.build.is_biped:
        inner[:, 4] = np.interp(above, (0.2, 1.4), (0.9, 0.1)) * (surfaces[1:-1, HANDS] == TOP).any(1)
    else:
        inner[:, 4] = -0.8 * np.arctan2(above, ahead)
    return rows
