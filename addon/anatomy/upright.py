"""Finds which way is up for a rig whose rest pose lies down, as one under a turned parent often does."""

from dataclasses import replace

import numpy as np

from ...solver.body.creature import Vector
from ...solver.mechanics.posing import Array, unit
from .facing import guess_facing
from .geometry import UP, as_vector, length
from .measure import Measure
from .placement import uprighting
from .rig_data import RigData
from .segments import Segments, find_segments
from .survey import Survey

WORLD_AXES = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, -1)], float)  # all but up
ALONG_AXIS = 0.85  # cosine: exporters turn a rig by right angles, and an action that leans less only acts
FLAT_ON_BACK = 0.4  # thickness over length: a person who lies down is flatter, even with long feet
SHORTEST_SOLE, SOLE_DEPTH = 0.07, 0.04  # heights: a person's feet are longer, in skin this near the floor
TOES_UP = 0.01  # heights by which those soles reach ahead of the shins: a swimmer's feet trail instead


def guess_up(rig: RigData, measure: Measure, as_it_lies: Segments) -> Vector | None:
    """As `Plan.up`. A rig with legs under it is left alone: only one that stands on none, or on its tail, is turned."""
    if len(as_it_lies.feet) > 1:
        return None
    acted = _up_in_actions(rig, as_it_lies.tree.root)
    for axis in [acted] if acted is not None else _lengthwise(rig, measure):
        up = as_vector(unit(np.linalg.solve(rig.world_from_armature[:3, :3], axis)))
        standing = stood_up(rig, up)
        survey = Survey(standing, measure, guess_facing(standing, measure), [])
        found = find_segments(survey)
        if len(found.feet) > 1 and (acted is not None or _is_person(survey, found)):
            return up
    return None


def stood_up(rig: RigData, up: Vector | None) -> RigData:
    """The same rig, with its object turned until `up` is."""
    return rig if up is None else replace(rig, world_from_armature=rig.world_from_armature @ uprighting(rig, up))


def _up_in_actions(rig: RigData, trunk: int) -> Array | None:
    """The world's axis at rest that most actions turn upwards, if it is not up already."""
    world = rig.world_from_armature[:3, :3]
    turns = [
        world @ poses[:, trunk, :3, :3] @ np.linalg.inv(world @ rig.rest[trunk, :3, :3]) for poses in rig.action_poses
    ]
    if not turns:
        return None
    agreement = WORLD_AXES @ np.median([unit(np.median(UP @ each, axis=0)) for each in turns], axis=0)
    return WORLD_AXES[agreement.argmax()] if agreement.max() > ALONG_AXIS else None


def _lengthwise(rig: RigData, measure: Measure) -> list[Array]:
    sides = np.ptp(measure.surface.points @ rig.world_from_armature[:3, :3].T, axis=0)
    return [axis for axis in WORLD_AXES[:-1] if sides[2] < FLAT_ON_BACK * length(axis * sides)]


def _is_person(survey: Survey, found: Segments) -> bool:
    """Two arms, a head, and two flat feet that point ahead: nothing that swims or flies has them, stood on end."""
    roles = [found.roles[part] for part in found.bodies]
    if len(found.feet) != 2 or "head" not in roles or "arm" not in roles:
        return False
    foot = min(found.feet)
    skin = np.concatenate([survey.skin[part] for part in found.tree.below(foot)])
    sole = skin[skin[:, 2] < skin[:, 2].min() + SOLE_DEPTH]
    return bool(np.ptp(sole[:, 0]) > SHORTEST_SOLE and sole[:, 0].mean() > found.tree.pivots[foot][0] + TOES_UP)
