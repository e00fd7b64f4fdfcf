"""How well a test's episodes imitated, jumped, flipped, got up or climbed. docs/moves.md explains each figure."""

from collections import defaultdict

import numpy as np

from ...solver.body.links import Colliders
from ...solver.mechanics.posing import Array, pose_frames, quaternion_matrix
from ...solver.mechanics.rotations import product
from ...solver.runtime import Batch
from ...solver.runtime.storage import Column
from ...solver.units import STEP
from ..planners.strides.build import Build
from ..tasks.environment import Environment
from ..tasks.kernels.layout import TaskBatch
from .gait_figures import LOADED
from .stroke_figures import COLUMNS, stroke_figures

HEIGHT_TOLERANCE = 0.15
GETUP_SECONDS, GETUP_TIME = 5.0, 16.0  # the same, for a person; a larger creature is allowed longer
PLANTED = 0.1  # of the weight
CLIMB_LENGTHS = 3.0
STANDING = 0.99  # of `risen`

_ALIVE, _RISEN, _HEIGHT = "alive", TaskBatch.measured.risen, TaskBatch.measured.height
_LINKS, _REFERENCE = Batch.link_states, TaskBatch.reference

Seen = dict[Column | str, Array]  # each is (steps, episodes, rows, ...)


class MoveMeter:
    """Keeps from every step what the figures that its terms ask for need."""

    def __init__(self, environment: Environment) -> None:
        self._environment, self._steps = environment, defaultdict[Column | str, list[Array]](list)
        asked = environment.orders.figures + environment.ground.figures
        self._measures = [_MEASURES[name] for name in asked if name in _MEASURES]
        self._columns = {column for _, columns in self._measures for column in (_RISEN, _HEIGHT, *columns)}

    def note(self, alive: Array) -> None:
        self._steps[_ALIVE].append(alive)
        for column in self._columns:
            self._steps[column].append(self._environment.storage.read(column))

    def figures(self) -> dict[str, float]:
        seen, figures = {key: np.array(values) for key, values in self._steps.items()}, dict[str, float]()
        if not (self._measures and np.any(seen.get(_ALIVE, False))):
            return {}
        for measure, _ in self._measures:
            figures |= measure(self._environment, seen)
        if self._environment.move_steps is not None:
            figures["ends_standing"] = _stands(seen).mean()
        return {name: float(value) for name, value in figures.items()}


def _stands(seen: Seen) -> Array:
    return np.asarray(seen[_ALIVE][-1] & (seen[_RISEN][-1, :, 0] > STANDING))


def _imitation(environment: Environment, seen: Seen) -> dict[str, float]:
    creature, counted = environment.creature, seen[_ALIVE] & (seen[_REFERENCE.over][..., 0] == 0)
    if not counted.any():
        return {}
    turns = product(seen[_REFERENCE.heading_frame][counted][:, 0], seen[_REFERENCE.orientation][counted][:, 0])
    wanted = pose_frames(creature, np.zeros(3), turns, seen[TaskBatch.joint_references.angle][counted])
    joints = wanted.positions[:, environment.stepper.links.first_body[1:]]
    found = seen[_LINKS.position][counted][:, 1:] * creature.length_scale
    error, frozen = (np.linalg.norm(each - joints, axis=2).mean() for each in (found, joints.mean(0)))
    figures = {"bone_error_m": error, "bone_error_share": error / max(frozen, 1e-9)}
    planted, loaded = (
        seen[TaskBatch.foot_references.swing] == 0,
        seen[TaskBatch.feet.load] * len(creature.legs) > LOADED,
    )
    misses = [
        [
            abs(np.flatnonzero(_landings(loaded[:, episode, leg])) - due).min(initial=len(planted))
            for episode in range(environment.count)
            for due in np.flatnonzero((_landings(planted[:, episode, leg]) & counted[:, episode])[:-8])
        ]
        for leg in range(len(creature.legs))
    ]
    if any(misses):
        steps = np.mean([each.seconds for each in environment.motions]) / environment.seconds_per_step
        figures["footfall_error"] = max(np.mean(each) for each in misses if each) / steps
    return figures


def _landings(down: Array) -> Array:
    """Where a foot comes down after at least two steps in the air."""
    return np.asarray(down & ~np.r_[True, down[:-1]] & ~np.r_[True, True, down[:-2]])


def _jump(environment: Environment, seen: Seen) -> dict[str, float]:
    length, stance = environment.creature.length_scale, environment.get(TaskBatch.settings.stance_centre)
    heights = np.where(seen[_ALIVE], seen[_HEIGHT][..., 0], 0).max(0) - stance[2]
    errors = abs(heights / seen[_REFERENCE.goal_height][0, :, 0] - 1)
    figures = {"height_error": errors.mean(), "lands_at_height": (_stands(seen) & (errors <= HEIGHT_TOLERANCE)).mean()}
    if _stands(seen).any():
        misses = seen[Batch.whole.centre][-1, :, 0, 0] - stance[0] - seen[_REFERENCE.goal_distance][0, :, 0]
        figures["distance_error_m"] = abs(misses[_stands(seen)]).mean() * length
    return figures


def _flip(environment: Environment, seen: Seen) -> dict[str, float]:
    links, move = environment.stepper.links, slice(environment.move_steps)
    spin = np.where(seen[_ALIVE], seen[_LINKS.motion][:, :, 0, 1], 0)
    turns = -spin.sum(0) * environment.seconds_per_step / environment.creature.time_scale / (2 * np.pi)
    rotations = quaternion_matrix(seen[_LINKS.rotation][move])
    centres = seen[_LINKS.position][move] * environment.creature.length_scale
    centres = centres + np.einsum("selij,lj->seli", rotations, links.centres - links.pivots)
    centres -= np.average(centres, 2, links.masses)[:, :, None]
    own = np.einsum("seli,lij,selj->se", rotations[..., 1, :], links.inertias, rotations[..., 1, :])
    inertia = own + (centres[..., ::2] ** 2).sum(3) @ links.masses
    rising = seen[_HEIGHT][move, :, 0] > environment.get(TaskBatch.settings.stance_centre)[2]
    flying = seen[_ALIVE][move] & (seen[TaskBatch.feet.load][move] <= 0).all(2) & rising
    at_take_off = np.take_along_axis(inertia, flying.argmax(0)[None], 0)[0]
    return {
        "backward_turns": np.median(turns),
        "flips_and_stands": (_stands(seen) & (abs(turns - 1) < 0.25)).mean(),
        "inertia_fall": np.median(1 - np.where(flying, inertia, at_take_off).min(0) / at_take_off),
    }


def _getup(environment: Environment, seen: Seen) -> dict[str, float]:
    """It is up from when it last rose, and only if it then stays up."""
    stays_up = np.logical_and.accumulate((seen[_ALIVE] & (seen[_RISEN][..., 0] > STANDING))[::-1])
    seconds = (len(stays_up) - stays_up.sum(0)) * environment.seconds_per_step
    in_time = seconds <= max(GETUP_SECONDS, GETUP_TIME * environment.creature.time_scale)
    figures = {"up_in_time": (_stands(seen) & in_time).mean()}
    if _stands(seen).any():
        figures["seconds_to_stand"] = np.median(seconds[_stands(seen)])
        figures["slide"] = np.median(_slides(environment, seen)[_stands(seen)])
    return figures


def _slides(environment: Environment, seen: Seen) -> Array:
    """For each episode, in heights: how far the hand or foot that slid most did so in all, while it bore weight."""
    creature, steps = environment.creature, slice(environment.move_steps)
    ends = [[creature.body_index[name] for name in leg.foot] for leg in creature.legs]
    ends += [arm[-1:] for arm in Build(creature).arms]
    loads, rubbing = (
        np.array([each[steps][..., bodies].sum(-1) for bodies in ends])
        for each in (seen[Batch.bodies.ground_force][..., 2], seen[Batch.bodies.rubbing])
    )
    speeds = np.divide(rubbing, loads, out=np.zeros_like(loads), where=loads > PLANTED)
    return np.asarray(speeds.sum(1).max(0) * STEP * creature.length_scale / creature.height)


def _climb(environment: Environment, seen: Seen) -> dict[str, float]:
    """A body length is from nose to tail in the stance; of an upright body, its height."""
    creature, colliders = environment.creature, Colliders.of(environment.creature)
    body_length = max(np.ptp(np.r_[colliders.starts[:, 0], colliders.ends[:, 0]]), creature.height)
    uphill = np.cross((0, 1, 0), seen[Batch.whole.ground_normal][0, :, 0])
    along = ((seen[Batch.whole.centre] - seen[Batch.whole.centre][0])[:, :, 0] * uphill).sum(2)
    lengths = np.where(seen[_ALIVE], along, 0).max(0) * creature.length_scale / body_length
    return {"body_lengths_climbed": np.median(lengths), "climbs_three_lengths": (lengths >= CLIMB_LENGTHS).mean()}


def _clamber(environment: Environment, seen: Seen) -> dict[str, float]:
    heights = seen[_REFERENCE.goal_height][0, :, 0] * environment.creature.length_scale
    return {"highest_wall_m": heights[_stands(seen)].max(initial=0)}


_POSES = _REFERENCE.heading_frame, _REFERENCE.orientation, TaskBatch.joint_references.angle, _LINKS.position
_MEASURES = {
    "imitation": (_imitation, (*_POSES, _REFERENCE.over, TaskBatch.foot_references.swing, TaskBatch.feet.load)),
    "jump": (_jump, (Batch.whole.centre, _REFERENCE.goal_height, _REFERENCE.goal_distance)),
    "flip": (_flip, (_LINKS.position, _LINKS.rotation, _LINKS.motion, TaskBatch.feet.load)),
    "stroke": (stroke_figures, COLUMNS),
    "clamber": (_clamber, (_REFERENCE.goal_height,)),
    "getup": (_getup, (Batch.bodies.ground_force, Batch.bodies.rubbing)),
    "climb": (_climb, (Batch.whole.centre, Batch.whole.ground_normal)),
}
