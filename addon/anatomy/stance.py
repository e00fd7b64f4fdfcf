"""Guesses a stance from the rest pose: arms lowered, tail clear, and every foot on the ground under the weight."""

import numpy as np

from ...solver.body.creature import LIMB_ROLES, Affine
from ...solver.mechanics.posing import Array, unit
from .colliders import CLEARANCE, sole_points
from .geometry import (
    LEFT,
    MIRROR,
    REFLECT,
    UP,
    angle_between,
    length,
    nearest,
    path_length,
    signed_angle,
    subsampled,
    transformed,
    translation,
    turn_about,
)
from .hinges import is_sprawled, limb_of, limb_points
from .layout import Layout
from .mass import mass_properties
from .measure import Measure
from .placement import stance_from_pose
from .rig_data import RigData

# Lengths in h are in leg lengths.
LEAST_IK_GAP, MOST_IK_GAP = 1e-4, 0.04  # of the skeleton's extent: less is noise, and more is a target placed away
SPRAWLED_LEG = 0.6  # of its span: the least that a low leg's length counts for, as in `Creature.length_scale`

# Arms and tails
ARM_SPREAD = np.radians(10)  # from hanging straight down, which clears the hips
SOFT_ELBOW, SOFT_KNEE = np.radians(18), np.radians(9)  # from straight: nobody stands with them locked
HELD_OUT = 0.5  # cosine with the left: an arm that is less sideways is posed already
ARMPIT = 0.45  # of the arm's reach: nearer skin always touches the trunk, and is not tested
ARM_ROOM, KEPT_ROOM = 0.035, 0.9  # of its reach, or of the gap at rest if that is less: kept clear of the body
LOWEST_HAND = 0.15  # heights: long arms must not come down to the ground
LOW_BODY = 0.3  # h: a tail that starts lower is left for the legs to raise
TAIL_ROOM = 0.5  # of the height of its root: the most ground clearance that is asked of a tail
PLUMB = 1e-3  # heights: a part that hangs this straight down has no way out of its own, and is swung about the left
LIFTS = np.radians(np.arange(0, 91, 3))  # tried in turn, until one clears the ground

# Feet
WIDE_STANCE, NARROW_STANCE = 0.06, 0.03  # h outside the hip: two feet beyond the first cannot shift their weight
# Where the weight belongs, from the back of the support to its front, and how far off it may be before the feet move
BIPED_WEIGHT, WEIGHT = (0.42, 0.06), (0.5, 0.25)  # on two legs it is a little behind the middle, as in a person
MOST_SHIFT = 1.2  # h: enough to bring forward the feet that a flying bird trails
UNEVEN_FEET = 0.2  # h: feet that differ more in level are modelled in flight, and the trunk must sink to land them
FANNED = 0.5  # of its way from the middle of the feet: how much further out such a foot is put
FLAT_FOOT_LEVEL = 0.3  # of the leg's length: a last joint below it is an ankle, whose foot stays level
STRAIGHTEST_LEG, ZIGZAG = 0.997, 0.95  # of its full reach, so that it can still bend; times this with over two bones
NO_SHIFT = 1e-4  # of the leg's span: a foot this near its place is left exactly as it is
MOST_STRAIGHTENING, MOST_PREBEND, MOST_BENDING = 0.6, 1.0, 1.2  # rad: bounds of the search for the knees' angle


def ik_rest_pose(rig: RigData, measure: Measure) -> dict[int, Array]:
    """Moves each skinned foot that is its own leg's IK target to the end of that leg, as the live IK would."""
    size, poses = np.ptp(np.r_[rig.heads, rig.tails], axis=0).max(), {}
    for ik in rig.ik_constraints:
        gap = rig.tails[ik.bone] - rig.heads[ik.target]
        if ik.target >= 0 and measure.weighted[ik.target] and LEAST_IK_GAP * size < length(gap) < MOST_IK_GAP * size:
            poses[ik.target] = translation(gap) @ rig.rest[ik.target]
    return poses


def guess_stance(layout: Layout, bends: dict[int, Array]) -> dict[str, Affine]:
    """`layout` is at rest, and `bends` has the bending axis of every knee and elbow in it."""
    if not layout.legs:
        return layout.plan.stance
    moves, sink = {body: np.eye(4) for body in layout.bodies}, sink_to_land(layout)
    for body in layout.bodies:
        if body != layout.root and layout.role(body) != layout.role(layout.parents[body]):
            if layout.role(body) == "arm":
                _lower_arm(layout, body, moves)
                _soften_elbow(layout, limb_of(layout, body), bends, moves)
            if layout.role(body) not in ("leg", "girdle"):
                _lift_clear(layout, body, moves, sink)
    _mirror(layout, moves)
    _plant_feet(layout, bends, moves)
    _mirror(layout, moves)
    if all(np.allclose(move, np.eye(4), atol=1e-9) for move in moves.values()):
        return layout.plan.stance
    back, rest = np.linalg.inv(layout.space), layout.rig.rest
    posed = [*layout.bodies, *sorted(layout.posed)]
    poses = {layout.name(b): back @ moves[layout.body_of[b]] @ layout.moves[b] @ rest[b] for b in posed}
    return stance_from_pose(layout.rig, poses)


def _mirror(layout: Layout, moves: dict[int, Array]) -> None:
    for body, twin in layout.twins.items():
        if layout.pivots[body][1] > 0 and np.allclose(layout.pivots[body], layout.pivots[twin] * REFLECT, atol=1e-9):
            moves[twin] = MIRROR @ moves[body] @ MIRROR


def _skin(layout: Layout, bodies: list[int], moves: dict[int, Array], most: int) -> Array:
    return subsampled(np.concatenate([transformed(moves[body], layout.flesh[body].skin) for body in bodies]), most)


def _lower_arm(layout: Layout, shoulder: int, moves: dict[int, Array]) -> None:
    """Swings it down to the side, until it meets the body, the ground or another arm."""
    points, arm = limb_points(layout, limb_of(layout, shoulder)), layout.subtree(shoulder)
    reach = points[-1] - points[0]
    wrist = points[-1 if len(points) < 4 else -2]  # a hand may point anywhere
    drop = angle_between((wrist - points[0]) * [0, 1, 1], -UP) - ARM_SPREAD
    if abs(unit(reach)[1]) < HELD_OUT or drop <= 0:
        return
    skin = _skin(layout, arm, moves, 400)
    skin = skin[np.linalg.norm(skin - points[0], axis=1) > ARMPIT * length(reach)]
    others = _skin(layout, [body for body in layout.bodies if body not in arm], moves, 3000)
    if not len(skin) or not len(others):
        return
    room = min(ARM_ROOM * length(reach), KEPT_ROOM * nearest(skin, others)[1].min())
    move = np.eye(4)
    for angle in np.linspace(0, drop, 16)[1:]:
        trial = turn_about(points[0], np.array([-np.sign(reach[1]), 0, 0]), angle)
        moved = transformed(trial, skin)
        if nearest(moved, others)[1].min() < room or moved[:, 2].min() < LOWEST_HAND * layout.height:
            break
        move = trial
    moves |= dict.fromkeys(arm, move)


def _soften_elbow(layout: Layout, arm: list[int], bends: dict[int, Array], moves: dict[int, Array]) -> None:
    if len(arm) > 1 and arm[1] in bends:
        bend = _softening(limb_points(layout, arm), bends[arm[1]], SOFT_ELBOW)
        moves |= {body: moves[body] @ bend for body in layout.subtree(arm[1])}


def _softening(chain: Array, axis: Array, least: float) -> Array:
    """The turn of a limb's second joint that leaves it bent by at least so much."""
    return turn_about(chain[1], axis, max(least - signed_angle(chain[1] - chain[0], chain[2] - chain[1], axis), 0))


def sink_to_land(layout: Layout) -> float:
    """How far the trunk comes down for the shortest of dangling legs to reach the ground."""
    highest = max(chain[-1, 2] for chain in _leg_points(layout))
    return float(highest) if highest > UNEVEN_FEET * _leg_length(layout) else 0.0


def _lift_clear(layout: Layout, top: int, moves: dict[int, Array], sink: float) -> None:
    """Raise a tail, or anything else that is no leg, off the level of the feet."""
    branch, pivot = layout.subtree(top), layout.pivots[top]
    skin = _skin(layout, branch, moves, 5000)
    if not len(skin) or any(layout.settings[body].foot for body in branch):
        return
    floor = min(2 * CLEARANCE * _leg_length(layout), TAIL_ROOM * (pivot[2] - sink)) + sink
    if pivot[2] < LOW_BODY * _leg_length(layout):
        return
    outwards = (skin.mean(0) - pivot) * [1, layout.role(top) in LIMB_ROLES and layout.mirror_image(top) != top, 0]
    axis = np.cross(unit(outwards), UP) if length(outwards) > PLUMB * layout.height else LEFT
    turns = [turn_about(pivot, axis, angle) for angle in LIFTS]
    lowest = np.array([transformed(turn, skin)[:, 2].min() for turn in turns])
    if (lowest >= floor).any():
        moves |= {body: turns[int((lowest >= floor).argmax())] @ moves[body] for body in branch}


def _leg_points(layout: Layout) -> list[Array]:
    return [limb_points(layout, limb_of(layout, layout.rig.bone_index[leg.name])) for leg in layout.legs]


def _leg_length(layout: Layout) -> float:
    ends = [chain[[0, -1]] for chain in _leg_points(layout)]
    return float(np.mean([max(hip[2], SPRAWLED_LEG * length(hip - tip)) for hip, tip in ends]))


def _plant_feet(layout: Layout, bends: dict[int, Array], moves: dict[int, Array]) -> None:
    limbs = [limb_of(layout, layout.rig.bone_index[leg.name]) for leg in layout.legs]
    limbs = [limb for limb in limbs if limb[0] != layout.root and len(layout.whole_flesh[limb[-1]].skin)]
    if not limbs:
        return
    size, masses = _leg_length(layout), mass_properties(layout)
    chains = [limb_points(layout, limb) for limb in limbs]
    soles = [sole_points(layout.whole_flesh[limb[-1]].skin, size) for limb in limbs]
    shifts = np.array([[0, 0, -sole[:, 2].min()] for sole in soles])
    for shift, chain in zip(shifts, chains, strict=True):
        splay = abs(chain[-1, 1]) - abs(chain[0, 1])
        if len(limbs) == 2 and not is_sprawled(chain) and splay > WIDE_STANCE * size:
            shift[1] = -np.sign(chain[0, 1]) * (splay - NARROW_STANCE * size)
    if len(limbs) > 2 and sink_to_land(layout):
        tips = np.array([chain[-1] for chain in chains])
        shifts[:, :2] = FANNED * (tips - tips.mean(0))[:, :2]
    fan, ahead = shifts[:, 0].copy(), 0.0
    legs = {body for limb in limbs for body in layout.subtree(limb[0])}
    upper = {body: move for body, move in moves.items() if body not in legs}
    rear, front = (pick(pick(sole[:, 0]) for sole in soles) for pick in (min, max))
    along, slack = np.multiply(BIPED_WEIGHT if len(limbs) <= 2 else WEIGHT, front - rear)
    lift = max(0.0, 2 * CLEARANCE * size - _skin(layout, list(upper), moves, 20_000)[:, 2].min(initial=np.inf))
    if len(limbs) == 2:
        # Legs that come together are as long as they were, so the hips rise.
        spans = [(chain[_ankle(chain)] - chain[0], shift[1]) for chain, shift in zip(chains, shifts, strict=True)]
        lift = max(lift, *(span[2] + np.sqrt(span[2] ** 2 + span[1] ** 2 - (span[1] + y) ** 2) for span, y in spans))
    longest = [_longest(limb, chain, bends) for limb, chain in zip(limbs, chains, strict=True)]
    for _ in range(4):
        # The trunk goes as high as it was, or as it must to clear the ground, if every leg can reach from there.
        rise = min(lift, *map(_headroom, chains, shifts, longest))
        raised = translation(rise * UP)
        moves |= {body: raised @ move for body, move in upper.items()}
        for limb, chain, shift in zip(limbs, chains, shifts, strict=True):
            for body, move in zip(limb, _solve_leg(limb, chain, shift - rise * UP, bends), strict=True):
                moves |= dict.fromkeys(layout.subtree(body), raised @ move)
        centres = [transformed(moves[body], solid.centre) for body, solid in masses.items()]
        centre = np.average(centres, axis=0, weights=[solid.mass for solid in masses.values()])
        off = centre[0] - rear - along - ahead
        ahead = np.clip(ahead + off - np.clip(off, -slack, slack), -MOST_SHIFT * size, MOST_SHIFT * size)
        shifts[:, 0] = fan + ahead
        for limb, shift in zip(limbs, shifts, strict=True):
            shift[2] -= transformed(moves[limb[-1]], layout.whole_flesh[limb[-1]].skin)[:, 2].min()


def _ankle(chain: Array) -> int:
    """The point of a leg that is moved: a flat foot's ankle, beyond which it keeps its level, or else its tip."""
    is_flat = chain[-2, 2] - chain[-1, 2] < FLAT_FOOT_LEVEL * path_length(chain)
    return len(chain) - 1 - int(len(chain) > 3 and is_flat and not is_sprawled(chain))


def _longest(limb: list[int], chain: Array, bends: dict[int, Array]) -> float:
    """The furthest that a leg may reach in the stance."""
    ankle = _ankle(chain)
    if ankle == 2 and limb[1] in bends:
        bend = _softening(chain, bends[limb[1]], SOFT_KNEE)
        if not np.allclose(bend, np.eye(4)):
            return length(transformed(bend, chain[2]) - chain[0])
    straightest = STRAIGHTEST_LEG * path_length(chain[: ankle + 1]) * (1 if ankle <= 2 else ZIGZAG)
    return max(length(chain[ankle] - chain[0]), straightest)


def _headroom(chain: Array, shift: Array, longest: float) -> float:
    """How much higher the hip could be before the leg fell short of its foot's new place."""
    wanted = chain[_ankle(chain)] - chain[0] + shift
    return float(np.sqrt(max(longest**2 - wanted[0] ** 2 - wanted[1] ** 2, 0)) + wanted[2])


def _solve_leg(limb: list[int], chain: Array, shift: Array, bends: dict[int, Array]) -> list[Array]:
    """Each body's transform that shifts a leg's foot: the knees bend to give the length, and then the hip aims."""
    ankle = _ankle(chain)
    if length(shift) < NO_SHIFT * length(chain[-1] - chain[0]):
        return [np.eye(4) for _ in limb]
    wanted = chain[ankle] + shift - chain[0]

    def bent(angle: float) -> list[Array]:
        moves = [np.eye(4)]
        for index in range(1, ankle):
            moves.append(moves[-1] @ turn_about(chain[index], bends.get(limb[index], LEFT), angle))
        return moves

    def excess(angle: float) -> float:
        return length(transformed(bent(angle)[-1], chain[ankle]) - chain[0]) - length(wanted)

    angles = np.linspace(-MOST_STRAIGHTENING, MOST_PREBEND, 17)
    low, high = float(max(angles, key=excess)), MOST_BENDING
    for _ in range(18):
        low, high = ((low + high) / 2, high) if excess((low + high) / 2) > 0 else (low, (low + high) / 2)
    moves = bent(low)
    now = transformed(moves[-1], chain[ankle]) - chain[0]
    aim = turn_about(chain[0], np.cross(unit(now), unit(wanted)), angle_between(now, wanted))
    moves = [aim @ move for move in moves]
    level = translation(transformed(moves[-1], chain[ankle]) - chain[ankle])
    return moves + [level] * (len(limb) - ankle)
