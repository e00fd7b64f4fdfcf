"""How well a test's episodes imitated, jumped, flipped, got up or climbed. docs/moves.md explains each figure."""

from collections import defaultdict

import numpy as np

from ...solver.body.links import Colliders
from ...solver.mechanics.posing import Array, pose_frames, quaternion_matrix
from ..tasks.environment import Environment
from ..tasks.staging import usual_reference
from .gait_figures import LOADED

HEIGHT_TOLERANCE = 0.15
GETUP_SECONDS = 5.0
CLIMB_LENGTHS = 3.0
STANDING = 0.99  # of `risen`

_WATCHED = {
    "clip": ("cue_angles.value", "cue.orientation", "cue.over", "link_states.position", "feet.swing", "feet.load"),
    "leap": ("whole.centre", "cue.goal_height", "cue.goal_distance"),
    "flip": ("link_states.position", "link_states.rotation", "link_states.motion", "feet.load"),
    "rise": (),
    "travel": ("whole.centre", "whole.ground_normal"),
}


class MoveMeter:
    """Keeps what its task's figures need from every step, as (steps, episodes, rows, ...)."""

    def __init__(self, environment: Environment) -> None:
        self._environment, self._steps = environment, defaultdict[str, list[Array]](list)
        self._orders = environment.task.orders
        self._watches = self._orders in _WATCHED and (self._orders != "travel" or environment.task.wall > 0)

    def note(self, alive: Array) -> None:
        if self._watches:
            storage = self._environment.storage
            self._steps["alive"].append(alive)
            for key in ("bearing.risen", "bearing.height", *_WATCHED[self._orders]):
                self._steps[key].append(storage.read(storage.state_columns[key]))

    def figures(self) -> dict[str, float]:
        seen = {key: np.array(values) for key, values in self._steps.items()}
        if not seen or not seen["alive"].any():
            return {}
        measure = {"clip": _imitation, "leap": _jump, "flip": _flip, "rise": _getup, "travel": _climb}[self._orders]
        figures = measure(self._environment, seen)
        if self._environment.move_steps is not None:
            figures["ends_standing"] = _stands(seen).mean()
        return {name: float(value) for name, value in figures.items()}


def _stands(seen: dict[str, Array]) -> Array:
    return np.asarray(seen["alive"][-1] & (seen["bearing.risen"][-1, :, 0] > STANDING))


def _imitation(environment: Environment, seen: dict[str, Array]) -> dict[str, float]:
    creature, counted = environment.creature, seen["alive"] & (seen["cue.over"][..., 0] == 0)
    if not counted.any():
        return {}
    wanted = pose_frames(
        creature, np.zeros(3), seen["cue.orientation"][counted][:, 0], seen["cue_angles.value"][counted]
    )
    joints = wanted.positions[:, environment.stepper.links.first_body[1:]]
    found = seen["link_states.position"][counted][:, 1:] * creature.length_scale
    error, frozen = (np.linalg.norm(each - joints, axis=2).mean() for each in (found, joints.mean(0)))
    figures = {"bone_error_m": error, "bone_error_share": error / max(frozen, 1e-9)}
    planted, loaded = seen["feet.swing"] == 0, seen["feet.load"] * len(creature.legs) > LOADED
    misses = [
        [
            abs(np.flatnonzero(_landings(loaded[:, episode, leg])) - due).min(initial=len(planted))
            for episode in range(environment.count)
            for due in np.flatnonzero((_landings(planted[:, episode, leg]) & counted[:, episode])[:-8])
        ]
        for leg in range(len(creature.legs))
    ]
    if any(misses):
        steps = usual_reference(creature, environment.task).seconds / environment.seconds_per_step
        figures["footfall_error"] = max(np.mean(each) for each in misses if each) / steps
    return figures


def _landings(down: Array) -> Array:
    """Where a foot comes down after at least two steps in the air."""
    return np.asarray(down & ~np.r_[True, down[:-1]] & ~np.r_[True, True, down[:-2]])


def _jump(environment: Environment, seen: dict[str, Array]) -> dict[str, float]:
    length, stance = environment.creature.length_scale, environment.rules["stance_centre"][0]
    heights = np.where(seen["alive"], seen["bearing.height"][..., 0], 0).max(0) - stance[2]
    errors = abs(heights / seen["cue.goal_height"][0, :, 0] - 1)
    figures = {"height_error": errors.mean(), "lands_at_height": (_stands(seen) & (errors <= HEIGHT_TOLERANCE)).mean()}
    if _stands(seen).any():
        misses = seen["whole.centre"][-1, :, 0, 0] - stance[0] - seen["cue.goal_distance"][0, :, 0]
        figures["distance_error_m"] = abs(misses[_stands(seen)]).mean() * length
    return figures


def _flip(environment: Environment, seen: dict[str, Array]) -> dict[str, float]:
    links, move = environment.stepper.links, slice(environment.move_steps)
    spin = np.where(seen["alive"], seen["link_states.motion"][:, :, 0, 1], 0)
    turns = -spin.sum(0) * environment.seconds_per_step / environment.creature.time_scale / (2 * np.pi)
    rotations = quaternion_matrix(seen["link_states.rotation"][move])
    centres = seen["link_states.position"][move] * environment.creature.length_scale
    centres = centres + np.einsum("selij,lj->seli", rotations, links.centres - links.pivots)
    centres -= np.average(centres, 2, links.masses)[:, :, None]
    own = np.einsum("seli,lij,selj->se", rotations[..., 1, :], links.inertias, rotations[..., 1, :])
    inertia = own + (centres[..., ::2] ** 2).sum(3) @ links.masses
    rising = seen["bearing.height"][move, :, 0] > environment.rules["stance_centre"][0, 2]
    flying = seen["alive"][move] & (seen["feet.load"][move] <= 0).all(2) & rising
    at_take_off = np.take_along_axis(inertia, flying.argmax(0)[None], 0)[0]
    return {
        "backward_turns": np.median(turns),
        "flips_and_stands": (_stands(seen) & (abs(turns - 1) < 0.25)).mean(),
        "inertia_fall": np.median(1 - np.where(flying, inertia, at_take_off).min(0) / at_take_off),
    }


def _getup(environment: Environment, seen: dict[str, Array]) -> dict[str, float]:
    """It is up from when it last rose, and only if it then stays up."""
    stays_up = np.logical_and.accumulate((seen["alive"] & (seen["bearing.risen"][..., 0] > STANDING))[::-1])
    seconds = (len(stays_up) - stays_up.sum(0)) * environment.seconds_per_step
    figures = {"up_in_time": (_stands(seen) & (seconds <= GETUP_SECONDS)).mean()}
    return figures | ({"seconds_to_stand": np.median(seconds[_stands(seen)])} if _stands(seen).any() else {})


def _climb(environment: Environment, seen: dict[str, Array]) -> dict[str, float]:
    """A body length is from nose to tail in the stance; of an upright body, its height."""
    creature, colliders = environment.creature, Colliders.of(environment.creature)
    body_length = max(np.ptp(np.r_[colliders.starts[:, 0], colliders.ends[:, 0]]), creature.height)
    uphill = np.cross((0, 1, 0), seen["whole.ground_normal"][0, :, 0])
    along = ((seen["whole.centre"] - seen["whole.centre"][0])[:, :, 0] * uphill).sum(2)
    lengths = np.where(seen["alive"], along, 0).max(0) * creature.length_scale / body_length
    return {"body_lengths_climbed": np.median(lengths), "climbs_three_lengths": (lengths >= CLIMB_LENGTHS).mean()}
