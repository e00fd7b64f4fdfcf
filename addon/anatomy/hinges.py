"""Which way a knee or an elbow bends: from the rig's actions, else the rest pose, else an IK pole, else custom."""

import numpy as np

from ...solver.mechanics.posing import Array, unit
from .geometry import AHEAD, LEFT, UP, across, length, signed_angle, square_to, transformed
from .layout import Layout
from .survey import Survey

CLEAR_BEND = np.radians(4)


def limb_of(layout: Layout, body: int) -> list[int]:
    """The whole limb that a body is part of, from the trunk outwards."""
    role, limb = layout.role(body), [body]
    while layout.parents[limb[0]] not in (-1, layout.root) and layout.role(layout.parents[limb[0]]) == role:
        limb.insert(0, layout.parents[limb[0]])
    while onward := [child for child in layout.children(limb[-1]) if layout.role(child) == role]:
        limb.append(max(onward, key=lambda child: len(layout.subtree(child))))
    return limb


def limb_points(layout: Layout, limb: list[int]) -> Array:
    """Its joints, and then its tip."""
    tip, skin = layout.far_end(limb[-1]), layout.flesh[limb[-1]].skin
    if layout.settings[limb[-1]].foot and len(skin):
        sole = skin[skin[:, 2] < skin[:, 2].min() + 0.02 * layout.height]
        tip = np.r_[(sole.min(0) + sole.max(0))[:2] / 2, sole[:, 2].min()]
    return np.array([*(layout.pivots[body] for body in limb), tip])


def is_sprawled(points: Array) -> bool:
    """A leg that sticks out, like a spider's, works in its own upright plane and not in the one it walks in."""
    reach, whole = points[-1] - points[0], np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
    return bool(max(abs(points[:, 1] - points[0, 1]).max() / 0.4, length(reach[:2]) / 0.55) > whole)


def bend_axis(layout: Layout, survey: Survey, body: int) -> Array:
    """In a layout at rest: the axis about which a positive turn bends this joint further."""
    limb = limb_of(layout, body)
    points, index = limb_points(layout, limb), limb.index(body)
    above, below = unit(points[index] - points[index - 1]), unit(points[index + 1] - points[index])
    is_leg = layout.role(body) == "leg"
    if not is_leg:
        axis = square_to(above, np.cross(above, AHEAD))
        if length(np.cross(above, below)) > 0.35:
            axis = unit(np.cross(above, below))
    elif is_sprawled(points):
        axis = unit(np.cross(UP, (points[-1] - points[0]) * [1, 1, 0] + 1e-9 * LEFT))
    else:
        axis = square_to(unit(points[-1] - points[0]) * [0, 1, 1] / length(unit(points[-1] - points[0])[1:]), LEFT)
        axis = LEFT if axis[1] > 0.995 else axis
    swings = survey.swings(layout.parents[body], body)
    if len(swings) and np.linalg.norm(swings, axis=1).max() > 0.4:
        spreads, directions = np.linalg.eigh(swings.T @ swings)
        fitted = directions[:, 2]
        # Actions overrule the shape only if they clearly show a hinge, and clearly another one.
        if spreads[2] > 8 * spreads[1] and abs(fitted @ axis) < 0.7 and abs(fitted @ above) < 0.5 and not is_leg:
            axis = unit(across(fitted, above))
    bend = signed_angle(above, below, axis)
    bends = bend + swings @ axis
    if abs(bend) < 0.5 and len(bends) and np.ptp(np.r_[bends, bend]) > 0.3 and abs(bends.mean()) > CLEAR_BEND:
        return axis * np.sign(bends.mean())
    if abs(bend) > CLEAR_BEND * (1 if is_leg else 3):
        return axis * np.sign(bend)
    for reach in layout.rig.reaches:
        if reach.pole >= 0 and layout.body_of[reach.bone] == body:
            towards = transformed(layout.space, layout.rig.heads[reach.pole]) - points[index]
            if abs(lean := np.cross(unit(towards), above) @ axis) > 0.3:
                return axis * np.sign(lean)
    # Knees point forwards and elbows back, and a four-legged animal's front legs have elbows.
    hips = [layout.pivots[layout.rig.bone_index[leg.name]][0] for leg in layout.legs]
    in_front = is_leg and points[0, 0] > min(hips, default=0) + 0.2 * layout.height
    is_knee = (is_leg and not in_front) or (in_front and points[index, 2] < 0.55 * points[0, 2])
    is_knee = is_knee != (is_leg and not in_front and index % 2 == 0)
    return axis if (np.cross(axis, below)[0] < 0) == is_knee else -axis
