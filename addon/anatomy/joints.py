"""Guesses each joint's axes and ranges, in the stance."""

from math import radians

import numpy as np

from ...solver.body.creature import LIMB_ROLES, MIDDLE_AXIS_LIMIT
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array, unit
from .geometry import AHEAD, LEFT, UP, length, orthogonal, path_length, signed_angle
from .hinges import is_in_front, is_sprawled, limb_of, limb_points
from .layout import Layout
from .small_parts import MOST_LEGS
from .survey import Survey

JointAxis = tuple[Array, tuple[float, float]]  # a direction in creature space, and the range about it

# Ranges either side of the stance, about those of a supple person: (main swing, sideways, twist)
HIP = (radians(100), radians(40), radians(40))
SPRAWLED_HIP = (radians(55), radians(55), radians(30))
SHOULDER = (radians(150), radians(80), radians(70))
WING = (1.4, 1.3, 1.0)  # an arm that is held out, and so swings alike both ways
WING_TIP = (radians(80), radians(40), radians(30))
FIN = (radians(60), radians(35), radians(35))
SPINE = (radians(35), radians(25), radians(25))
NECK = (radians(45), radians(40), radians(45))
TAIL = (radians(40), radians(40), radians(20))
ANKLE = (radians(55), radians(25), radians(20))
BLADE = (radians(25), radians(10), radians(10))
COLLARBONE = (radians(20), radians(20), radians(10))  # ahead, up, twist
WRIST = (radians(70), radians(30), radians(45))
TOES_UP, TOES_DOWN = radians(70), radians(30)
WRIST_FOLD, FETLOCK_FOLD = radians(130), radians(90)  # backwards, on four legs: at least this far

# Lopsided ranges, as shares of those above unless they are in radians
BIPED_HIP_BACK, HIP_BACK = 0.5, 0.9  # an upright thigh swings back much less than forwards
BIPED_HIP_FOLD, LEAST_HIP_SWING = 0.3, 0.6  # rad: more forwards, for a squat; and the least either way, for a stride
HIP_IN, HIP_OUT = 0.7, 1.2  # inwards, the other leg is in the way
SHOULDER_BACK, SHOULDER_IN = 0.45, 0.4  # the trunk is in the way
DEEPEST_BEND, OVERSTRETCH = radians(150), radians(3)  # of a knee or an elbow: from straight, and past it
LEAST_BEND = 0.3  # rad further, for one that is folded up at rest
STRAIGHT_HOCK = 0.5  # rad: a wrist or a hock that is less bent at rest may well fold the other way
STRAIGHT_SLACK, BENT_SLACK = 1.5, 0.4  # of the ankle's swing: how far past straight such a one goes, and any other

# Which kind of joint
SIDEWAYS_SPINE, UPRIGHT_SPINE = 0.7, 0.8  # cosines with the left and the vertical: it pitches another way, or twists
SIDEWAYS_ARM, HANGING_ARM = 0.8, 0.3  # cosines with the left and with down: more of one or less of the other is a wing
BIPED_ANKLE_LEVEL, ANKLE_LEVEL = 0.33, 0.2  # of the leg's length: a last joint that is higher is a hock
SIDEWAYS_AXIS = 0.5  # cosine with the left: below it, a midline joint bends left and right, so its range is even

# The rig's actions may widen a range, but never narrow it.
UNPOSED = 0.5  # rad: the actions are measured from rest, so they count only if the stance leaves the joint near there
LOW_QUANTILE, HIGH_QUANTILE = 0.02, 0.98  # leave out a stray pose
MOST_WIDENING = 0.25  # rad: an action that goes further is cheating
INSIDE_LIMIT = 1e-4  # rad short of what a joint can be, so that rounding never crosses that


def guess_axes(layout: Layout, survey: Survey, body: int, bend: Array | None, count: int | None) -> list[JointAxis]:
    """`bend` is the bending axis of a limb's inner joint. `count` overrules the usual number of axes."""
    role = layout.role(body)
    if role in ("wing", "fin"):
        turns, usual = _flat_limb_axes(layout, body)
    elif role == "girdle":
        turns, usual = _girdle_axes(layout, body)
    elif layout.is_toe(body):
        turns, usual = [(LEFT, (-TOES_UP, TOES_DOWN)), *_either_way([LEFT, AHEAD, UP], ANKLE)[1:]], 1
    else:
        turns, usual = _limb_axes(layout, body, bend) if role in LIMB_ROLES else _spine_axes(layout, body)
    turns = turns[: count or usual]
    turned = layout.moves[layout.parents[body], :3, :3] @ np.linalg.inv((layout.space @ layout.upright)[:3, :3])
    bent = layout.moves[body, :3, :3] @ np.linalg.inv(layout.moves[layout.parents[body], :3, :3])
    posed = rotations.to_vector(rotations.from_matrix(rotations.orthonormal(bent)))
    swings = survey.action_rotations(layout.parents[body], body) @ turned.T - posed
    swings = swings if length(posed) < UNPOSED else swings[:0]
    widened = []
    for index, (axis, (lower, upper)) in enumerate(turns):
        if len(swings):
            least, most = np.quantile(swings @ axis, [LOW_QUANTILE, HIGH_QUANTILE])
            lower, upper = np.clip(least, lower - MOST_WIDENING, lower), np.clip(most, upper, upper + MOST_WIDENING)
        if role not in LIMB_ROLES and layout.mirror_image(body) == body and abs(axis[1]) < SIDEWAYS_AXIS:
            lower, upper = min(lower, -upper), max(upper, -lower)
        limit = MIDDLE_AXIS_LIMIT - INSIDE_LIMIT if index == 1 else np.pi - INSIDE_LIMIT
        widened.append((axis, (round(max(float(lower), -limit), 4), round(min(float(upper), limit), 4))))
    return widened


def _either_way(axes: list[Array], ranges: tuple[float, float, float]) -> list[JointAxis]:
    return [(unit(axis), (-reach, reach)) for axis, reach in zip(axes, ranges, strict=True)]


def _spine_axes(layout: Layout, body: int) -> tuple[list[JointAxis], int]:
    role = layout.role(body)
    along = unit(layout.onward(body))
    is_central = body not in layout.twins and abs(along[1]) < SIDEWAYS_SPINE
    pitch = LEFT if is_central else orthogonal(along, np.cross(UP, along))
    along = orthogonal(pitch, along)
    ranges = {"trunk": SPINE, "head": NECK}.get(role, TAIL)
    # The girdles turn against each other in a walk, and on an upright neck the head must twist to look round.
    is_upright = abs(along[2]) > UPRIGHT_SPINE and bool(layout.legs)
    is_skull = role == "head" and all(layout.role(child) != "head" for child in layout.children(body))
    twists = is_upright or 0 < len(layout.legs) <= MOST_LEGS if role == "trunk" else is_upright and is_skull
    return _either_way([pitch, np.cross(along, pitch), along], ranges), 3 if twists else 2


def _girdle_axes(layout: Layout, body: int) -> tuple[list[JointAxis], int]:
    """A shoulder blade swings fore and aft on the ribs. A collarbone swings ahead and back, and up and down."""
    outwards = 1.0 if layout.far_end(body)[1] >= 0 else -1.0
    if any(layout.role(child) == "leg" for child in layout.children(body)):
        return _either_way([LEFT, AHEAD * outwards, UP * outwards], BLADE), 1
    return _either_way([-UP * outwards, AHEAD * outwards, LEFT], COLLARBONE), 2


def _flat_limb_axes(layout: Layout, body: int) -> tuple[list[JointAxis], int]:
    """A wing folds in its own plane, flaps out of it, and twists. Beyond its root, a fin only flaps."""
    along, skin = unit(layout.far_end(body) - layout.pivots[body]), layout.flesh[body].skin
    thinnest = np.linalg.eigh(np.cov(skin.T))[1][:, 0] if len(skin) > 3 else UP
    outwards = LEFT * np.sign(layout.pivots[body][1])
    fold = orthogonal(along, thinnest * np.sign(thinnest @ (UP + outwards)), UP)
    flap, is_root = np.cross(along, fold), limb_of(layout, body)[0] == body
    if layout.role(body) == "fin":
        return _either_way([flap, fold, along], FIN), 3 if is_root else 1
    return _either_way([fold, flap, along], WING if is_root else WING_TIP), 3


def _limb_axes(layout: Layout, body: int, bend: Array | None) -> tuple[list[JointAxis], int]:
    limb = limb_of(layout, body)
    points, index, is_leg = limb_points(layout, limb), limb.index(body), layout.role(body) == "leg"
    below = unit(points[index + 1] - points[index])
    outwards, is_biped = 1.0 if points[0, 1] >= 0 else -1.0, len(layout.legs) <= 2
    if index == 0 or bend is None:
        reach = unit(points[-1] - points[0])
        if is_leg and is_sprawled(points):
            lift = orthogonal(UP, np.cross(reach, UP))
            return _either_way([UP, lift, np.cross(UP, lift)], SPRAWLED_HIP), 3
        if is_leg:
            swing, spread, twist = HIP
            lean = signed_angle(-UP, below, LEFT)
            forwards = swing + lean + BIPED_HIP_FOLD * is_biped
            back = (BIPED_HIP_BACK if is_biped else HIP_BACK) * swing - lean
            return [
                (LEFT, (-max(forwards, LEAST_HIP_SWING), max(back, LEAST_HIP_SWING))),
                (AHEAD * outwards, (-HIP_IN * spread, HIP_OUT * spread)),
                (UP * outwards, (-twist, twist)),
            ], 3
        swing_axis = orthogonal(reach, LEFT, UP) if abs(reach[1]) < SIDEWAYS_ARM else orthogonal(reach, UP)
        if abs(reach[1]) >= SIDEWAYS_ARM or reach[2] > -HANGING_ARM:
            return _either_way([swing_axis, np.cross(reach, swing_axis), reach], WING), 3
        swing, spread, twist = SHOULDER
        return [
            (swing_axis, (-swing, SHOULDER_BACK * swing)),
            (np.cross(reach, swing_axis) * outwards, (-SHOULDER_IN * spread, spread)),
            (reach * outwards, (-twist, twist)),
        ], 3
    above = unit(points[index] - points[index - 1])
    is_last = index == len(limb) - 1 and index > 1
    is_low = points[index, 2] < (BIPED_ANKLE_LEVEL if is_biped else ANKLE_LEVEL) * path_length(points)
    fold = 0.0
    if is_leg and not is_biped and not is_sprawled(points):
        fold = WRIST_FOLD if index == 2 and is_in_front(layout, limb) else FETLOCK_FOLD * (is_last and is_low)
    if is_last and is_leg and is_low and not is_sprawled(points):
        return _folding(_either_way([LEFT, AHEAD * outwards, UP * outwards], ANKLE), fold), 2 if is_biped else 1
    along = orthogonal(bend, below)
    turns = _either_way([bend, np.cross(along, bend), along], WRIST)
    if not is_last or is_leg:
        bent = signed_angle(above, below, bend)
        slack = OVERSTRETCH if index == 1 else ANKLE[0] * (STRAIGHT_SLACK if bent < STRAIGHT_HOCK else BENT_SLACK)
        turns[0] = (bend, (min(-bent, 0) - slack, max(DEEPEST_BEND - bent, LEAST_BEND)))
    return _folding(turns, fold), 1


def _folding(turns: list[JointAxis], fold: float) -> list[JointAxis]:
    """With the first axis free to swing the foot at least this far backwards."""
    axis, (lower, upper) = turns[0]
    return [(axis, (lower, max(upper, fold)) if axis[1] > 0 else (min(lower, -fold), upper)), *turns[1:]]
