"""Each joint's axes and ranges, in the stance."""

import numpy as np

from ...solver.body.creature import MIDDLE_AXIS_LIMIT
from ...solver.mechanics.posing import Array, unit
from . import recipe
from .geometry import AHEAD, LEFT, UP, signed_angle, square_to
from .hinges import is_sprawled, limb_of, limb_points
from .layout import Layout
from .survey import Survey

Turn = tuple[Array, tuple[float, float]]  # a direction in creature space, and the range about it


def guess_axes(layout: Layout, survey: Survey, body: int, bend: Array | None, count: int | None) -> list[Turn]:
    """`bend` is the bending axis of a limb's inner joint. `count` overrules the usual number of axes."""
    role = layout.role(body)
    turns, usual = _limb_axes(layout, body, bend) if role in ("leg", "arm") else _spine_axes(layout, body)
    turns = turns[: count or usual]
    # The rig's actions may widen a range, within reason, but never narrow it.
    turned = layout.moves[layout.parents[body], :3, :3] @ np.linalg.inv(layout.space[:3, :3])
    still = np.allclose(layout.moves[body], layout.moves[layout.parents[body]], atol=0.05 * abs(layout.space).max())
    swings = survey.swings(layout.parents[body], body) @ turned.T if still else np.zeros((0, 3))
    widened = []
    for index, (axis, (lower, upper)) in enumerate(turns):
        if len(swings):
            least, most = np.quantile(swings @ axis, [0.02, 0.98])
            lower, upper = np.clip(least, lower - 0.25, lower), np.clip(most, upper, upper + 0.25)
        if role not in ("leg", "arm") and layout.mirror_image(body) == body and abs(axis[1]) < 0.5:
            lower, upper = min(lower, -upper), max(upper, -lower)
        limit = MIDDLE_AXIS_LIMIT - 1e-4 if index == 1 else np.pi - 1e-4
        widened.append((axis, (round(max(float(lower), -limit), 4), round(min(float(upper), limit), 4))))
    return widened


def _either_way(axes: list[Array], ranges: tuple[float, float, float]) -> list[Turn]:
    return [(unit(axis), (-reach, reach)) for axis, reach in zip(axes, ranges, strict=True)]


def _spine_axes(layout: Layout, body: int) -> tuple[list[Turn], int]:
    role = layout.role(body)
    along = unit(layout.far_end(body) - layout.pivots[body])
    pitch = LEFT if body not in layout.twins and abs(along[1]) < 0.7 else square_to(along, np.cross(UP, along))
    along = square_to(pitch, along)
    ranges = {"trunk": recipe.SPINE, "head": recipe.NECK}.get(role, recipe.TAIL)
    # An upright spine twists as it walks, and an upright neck must twist for the head to look round.
    twists = role in ("trunk", "head") and abs(along[2]) > 0.8 and bool(layout.legs)
    return _either_way([pitch, np.cross(along, pitch), along], ranges), 3 if twists else 2


def _limb_axes(layout: Layout, body: int, bend: Array | None) -> tuple[list[Turn], int]:
    limb = limb_of(layout, body)
    points, index, is_leg = limb_points(layout, limb), limb.index(body), layout.role(body) == "leg"
    below = unit(points[index + 1] - points[index])
    outwards = 1.0 if points[0, 1] >= 0 else -1.0
    if index == 0 or bend is None:
        reach = unit(points[-1] - points[0])
        if is_leg and is_sprawled(points):
            lift = square_to(UP, np.cross(reach, UP))
            return _either_way([UP, lift, np.cross(UP, lift)], recipe.SPRAWLED_HIP), 3
        if is_leg:
            swing, spread, twist = recipe.HIP
            # A thigh folds much further forwards than back, and a front leg the other way about.
            lean = signed_angle(-UP, below, LEFT)
            forwards = len(layout.legs) <= 2
            return [
                (
                    LEFT,
                    (min(-swing - lean - 0.3 * forwards, -0.6), max((0.5 if forwards else 0.9) * swing - lean, 0.6)),
                ),
                (AHEAD * outwards, (-0.7 * spread, 1.2 * spread)),
                (UP * outwards, (-twist, twist)),
            ], 3
        swing_axis = square_to(reach, LEFT, UP) if abs(reach[1]) < 0.8 else square_to(reach, UP)
        if abs(reach[1]) >= 0.8 or reach[2] > -0.3:
            return _either_way([swing_axis, np.cross(reach, swing_axis), reach], (1.4, 1.3, 1.0)), 3
        swing, spread, twist = recipe.SHOULDER
        return [
            (swing_axis, (-swing, 0.45 * swing)),
            (np.cross(reach, swing_axis) * outwards, (-0.4 * spread, spread)),
            (reach * outwards, (-twist, twist)),
        ], 3
    above = unit(points[index] - points[index - 1])
    whole = np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
    is_last = index == len(limb) - 1 and index > 1
    if (
        is_last
        and is_leg
        and not is_sprawled(points)
        and points[index, 2] < (0.33 if len(layout.legs) <= 2 else 0.2) * whole
    ):
        return _either_way([LEFT, AHEAD * outwards, UP * outwards], recipe.ANKLE), 2 if len(layout.legs) <= 2 else 1
    along = square_to(bend, below)
    turns = _either_way([bend, np.cross(along, bend), along], recipe.WRIST)
    if not is_last or is_leg:
        bent = signed_angle(above, below, bend)
        # A wrist or a hock that is nearly straight at rest may well fold the other way.
        slack = recipe.OVERSTRETCH if index == 1 else recipe.ANKLE[0] * (1.5 if bent < 0.5 else 0.4)
        turns[0] = (bend, (min(-bent, 0) - slack, max(recipe.DEEPEST_BEND - bent, 0.3)))
    return turns, 1
