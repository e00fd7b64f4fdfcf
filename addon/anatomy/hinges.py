"""Guesses which way a knee or an elbow bends: from the actions, the rest pose, an IK pole or usual anatomy, in turn."""

import numpy as np

from ...solver.mechanics.posing import Array, unit
from .geometry import (
    AHEAD,
    LEFT,
    UP,
    length,
    orthogonal,
    path_length,
    rejection,
    signed_angle,
    sole_middle,
    transformed,
)
from .layout import Layout
from .limbs import SOLE
from .small_parts import FRONT_LEG
from .survey import Survey

SPRAWL_WIDTH, SPRAWL_REACH = 0.4, 0.55  # of its length: it sprawls if a joint is this far out, or its foot this far off
PLUMB = 0.995  # cosine with the left: a leg that leans less than this bends exactly fore and aft

# From the actions
LEAST_SWING = 0.4  # rad: actions that turn a joint less show no axis
HINGE_RATIO = 8  # the variance about one axis over the next: beyond it, the actions show a hinge
OTHER_AXIS, TWIST_AXIS = 0.7, 0.5  # cosines: it must differ from the shape's axis, and not lie along the limb
DEEP_BEND, LEAST_TRAVEL = 0.5, 0.3  # rad: actions that move it this far decide the way, unless it is this bent at rest

# From the rest pose, a pole, or usual anatomy
CLEAR_BEND = np.radians(4)  # less may be a modeller's slip; an arm, modelled straight, needs three times as much
BENT_ELBOW = 0.35  # sine: an arm this bent at rest shows the plane that it bends in
CLEAR_POLE = 0.3  # sine: a pole that is less far to one side does not say which
WRIST_LEVEL = 0.55  # of the shoulder's height: a front leg's joint below it is the wrist, which folds like a knee


def limb_of(layout: Layout, body: int) -> list[int]:
    """The whole limb that a body is part of, from the trunk outwards, without its toes."""
    role, limb = layout.role(body), [body]
    while layout.parents[limb[0]] not in (-1, layout.root) and layout.role(layout.parents[limb[0]]) == role:
        limb.insert(0, layout.parents[limb[0]])
    while onward := [
        child for child in layout.children(limb[-1]) if layout.role(child) == role and not layout.is_toe(child)
    ]:
        limb.append(max(onward, key=lambda child: len(layout.subtree(child))))
    return limb


def limb_points(layout: Layout, limb: list[int]) -> Array:
    """Its joints, and then its tip."""
    tip, skin = layout.far_end(limb[-1]), layout.whole_flesh[limb[-1]].skin
    if layout.settings[limb[-1]].foot and len(skin):
        tip = sole_middle(skin, SOLE * layout.height)
    return np.array([*(layout.pivots[body] for body in limb), tip])


def is_sprawled(points: Array) -> bool:
    """Whether a leg sticks out like a spider's. It then bends in its own upright plane, and not fore and aft."""
    reach, whole = points[-1] - points[0], path_length(points)
    return bool(max(abs(points[:, 1] - points[0, 1]).max() / SPRAWL_WIDTH, length(reach[:2]) / SPRAWL_REACH) > whole)


def is_in_front(layout: Layout, leg: list[int]) -> bool:
    hips = [layout.pivots[layout.rig.bone_index[each.name]][0] for each in layout.legs]
    return bool(layout.pivots[leg[0]][0] > min(hips, default=0) + FRONT_LEG * layout.height)


def bend_axis(layout: Layout, survey: Survey, body: int) -> Array:
    """In a layout at rest: the axis about which a positive turn bends this joint further."""
    limb = limb_of(layout, body)
    points, index = limb_points(layout, limb), limb.index(body)
    above, below = unit(points[index] - points[index - 1]), unit(points[index + 1] - points[index])
    is_leg = layout.role(body) == "leg"
    if not is_leg:
        axis = orthogonal(above, np.cross(above, AHEAD))
        if length(np.cross(above, below)) > BENT_ELBOW:
            axis = unit(np.cross(above, below))
    elif is_sprawled(points):
        axis = unit(np.cross(UP, (points[-1] - points[0]) * [1, 1, 0] + 1e-9 * LEFT))
    else:
        axis = orthogonal(unit((points[-1] - points[0]) * [0, 1, 1]), LEFT)
        axis = LEFT if axis[1] > PLUMB else axis
    swings = survey.action_rotations(layout.parents[body], body)
    if len(swings) and np.linalg.norm(swings, axis=1).max() > LEAST_SWING:
        spreads, directions = np.linalg.eigh(swings.T @ swings)
        fitted = directions[:, 2]
        is_hinge = spreads[2] > HINGE_RATIO * spreads[1] and abs(fitted @ above) < TWIST_AXIS
        if is_hinge and abs(fitted @ axis) < OTHER_AXIS and not is_leg:
            axis = unit(rejection(fitted, above))
    bend = signed_angle(above, below, axis)
    bends = bend + swings @ axis
    travels = np.ptp(np.r_[bends, bend]) > LEAST_TRAVEL
    if abs(bend) < DEEP_BEND and travels and abs(bends.mean()) > CLEAR_BEND:
        return axis * np.sign(bends.mean())
    if abs(bend) > CLEAR_BEND * (1 if is_leg else 3):
        return axis * np.sign(bend)
    for ik in layout.rig.ik_constraints:
        if ik.pole >= 0 and layout.body_of[ik.bone] == body:
            towards = transformed(layout.space @ layout.upright, layout.rig.heads[ik.pole]) - points[index]
            if abs(lean := np.cross(unit(towards), above) @ axis) > CLEAR_POLE:
                return axis * np.sign(lean)
    # Knees point forwards and elbows back, and a four-legged animal's front legs have elbows.
    in_front = is_leg and is_in_front(layout, limb)
    is_knee = (is_leg and not in_front) or (in_front and points[index, 2] < WRIST_LEVEL * points[0, 2])
    is_knee = is_knee != (is_leg and not in_front and index % 2 == 0)
    return axis if (np.cross(axis, below)[0] < 0) == is_knee else -axis
