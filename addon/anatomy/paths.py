"""The path of one guessed muscle: a plain one for any joint, or a named one with its belly and tendons."""

from dataclasses import dataclass, replace

import numpy as np

from ...solver.mechanics.posing import Array, unit
from .belly_fitting import FittedBelly, fit_belly
from .build import joint_directions
from .geometry import AHEAD, LEFT, REFLECT, UP, length, nearest, orthogonal, path_length, rejection, subsampled
from .hinges import limb_of, limb_points
from .layout import Layout
from .myology import MIDLINE_JOINTS, MUSCLES, TWO_JOINT, Named, named_way

PITCH_AXIS = 0.999  # cosine with the left: a muscle that turns a midline joint about it lies on the midline
TWIST_AXIS = 0.8  # cosine with the bone: an axis nearer to it twists the bone, and does not swing it

# The path
SHORTEST_BONE, THINNEST_LIMB = 0.01, 0.012  # heights: a tiny body still needs a usable moment arm
STOUTEST_LIMB = 0.6  # of its length, for the radius: a path further out would leave a short bone behind
DEPTHS = (0.75, 0.6, 0.45, 0.3)  # of the limb's radius, tried from the skin inwards until the path is inside
NEARLY_INSIDE = 1.2  # times the least distance from the flesh: a wider path this good is preferred, for its leverage
TWIST_RUN, SWING_RUN = 0.5, 0.7  # of the moment arm, either side of the joint: short enough to stay under the skin
ORIGIN_REACH, ORIGIN_POINTS = 1.2, 12  # of the way to the parent's middle; a mean of points there is inside it

# Named muscles
LEAST_LEVER, MOST_LEVER = 0.75, 1.25  # of a person's moment arm: the flesh of a biped decides within these
GIRDLE_REACH = 0.22  # of the limb's length: how far a belly above a hip reaches into the trunk
NEAR_JOINT, CRAMPED = (0.15, 0.75), 1.5  # where it lies below the joint instead, if it is so many times as thick there
STUBBIEST = 1.5  # radii: the belly on a shorter body runs on into the next


@dataclass(frozen=True)
class Route:
    bodies: tuple[int, ...]  # of each point
    points: Array
    name: str = ""  # of a named muscle, without its side
    belly: tuple[float, float] = (0.0, 1.0)
    girth: float | None = None  # m


def plain_route(layout: Layout, body: int, pull: Array) -> Route:
    """Origin, via point and insertion, for a muscle that turns the body about `pull`."""
    parent, pivot = layout.parents[body], layout.pivots[body]
    above, (via, insertion) = subsampled(layout.flesh[parent].inside, 1500), _crossing(layout, body, pull)
    middle = above.mean(0) if len(above) else (layout.pivots[parent] + pivot) / 2
    origin = pivot + ORIGIN_REACH * (middle - pivot) + rejection((via + insertion) / 2 - pivot, unit(middle - pivot))
    if len(above):
        origin = above[np.argsort(np.linalg.norm(above - origin, axis=1))[:ORIGIN_POINTS]].mean(0)
        origin[1] *= not (layout.mirror_image(body) == body and abs(pull[1]) > PITCH_AXIS)
    return Route((parent, parent, body), np.array([origin, via, insertion]))


def named_route(layout: Layout, joints: dict[int, str], body: int, axis: int, pull: Array) -> Route | None:
    """None unless a vertebrate has a muscle that turns this joint so. `joints` is `recognised_joints`."""
    if body not in joints or not (way := named_way(layout, body, joints[body], axis, pull)):
        return None
    muscle, parent = MUSCLES[joints[body]][axis][way < 0], layout.parents[body]
    crossing = _crossing(layout, body, pull, muscle.lever)
    is_central = joints[body] in MIDLINE_JOINTS and not axis
    choices = [muscle]
    if len(layout.legs) > 2 and joints[body] == "spine":  # the loin has the flesh, and the chest is the shoulders'
        choices = [replace(muscle, host="above")]
    elif muscle.host == "above" and joints[body] == "hip":  # there may be no flesh above a hip
        # Animators swing a hip bone, which is not simulated, and the rump with it.
        choices = [*choices[: not _hangs_from_hip_bone(layout, body)], replace(muscle, host="below", span=NEAR_JOINT)]
    bellies = [_belly(layout, body, each, pull, crossing, is_central) for each in choices]
    chosen = int(bellies[-1].radius > CRAMPED * bellies[0].radius) * (len(bellies) - 1)
    muscle, belly = choices[chosen], bellies[chosen]
    if muscle.host == "below":
        return _with_belly(muscle, belly, (parent, body, body, body), [*crossing, belly.near, belly.far], 2)
    return _with_belly(muscle, belly, (parent, parent, parent, body), [belly.far, belly.near, *crossing], 0)


def two_joint_route(layout: Layout, joints: dict[int, str], body: int, pull: Array) -> Route | None:
    """The one that ends on this body and turns it about `pull`, if there is one."""
    host = layout.parents[body]
    both = TWO_JOINT.get((joints[body], named_way(layout, body, joints[body], 0, pull))) if body in joints else None
    if not both or joints.get(host) != both.first[0] or layout.settings[host].joint != "driven":
        return None
    axis = joint_directions(layout, host)[0]
    if not (way := named_way(layout, host, both.first[0], 0, axis)):
        return None
    first = _crossing(layout, host, axis * way * both.first[1], both.first_lever)
    second = _crossing(layout, body, pull, both.muscle.lever)
    belly = _belly(layout, body, both.muscle, pull, second, False)
    bodies = (layout.parents[host], host, host, host, host, body)
    return _with_belly(both.muscle, belly, bodies, [*first, belly.far, belly.near, *second], 2)


def _hangs_from_hip_bone(layout: Layout, body: int) -> bool:
    above, twin = layout.rig.parents[body], layout.rig.parents[layout.twins.get(body, body)]
    return len(layout.legs) > 2 and above != twin and bool(layout.measure.weighted[above])


def _with_belly(muscle: Named, belly: FittedBelly, bodies: tuple[int, ...], points: list[Array], start: int) -> Route:
    """The belly runs from the point `start` to the next."""
    shares = [round(path_length(points[: end + 1]) / path_length(points), 4) for end in (start, start + 1)]
    return Route(bodies, np.array(points), muscle.name, (shares[0], shares[1]), belly.radius)


def _radius(layout: Layout, body: int) -> float:
    span = length(layout.onward(body))
    radius = np.sqrt(layout.flesh[body].volume / (np.pi * max(span, SHORTEST_BONE * layout.height)))
    return float(max(min(radius, STOUTEST_LIMB * span), THINNEST_LIMB * layout.height))


def _crossing(layout: Layout, body: int, pull: Array, lever: float = 0.0) -> Array:
    """A point either side of the joint. The line between them is square to the axis `pull`, so it turns no other."""
    pivot, radius = layout.pivots[body], _radius(layout, body)
    span = layout.onward(body)
    along = unit(span) if length(span) > 0 else orthogonal(pull)
    if abs(pull @ along) > TWIST_AXIS:
        side = orthogonal(pull, AHEAD, UP)
        onward, run = np.cross(side, pull), TWIST_RUN
    else:
        onward = unit(rejection(along, pull))
        side, run = np.cross(pull, onward), SWING_RUN
    trials = np.array([[radius * depth * (side + way * run * onward) for way in (-1, 1)] for depth in DEPTHS])
    flesh = np.concatenate([subsampled(layout.flesh[each].inside, 1500) for each in (body, layout.parents[body])])
    gaps = (
        nearest(pivot + trials.reshape(-1, 3), flesh)[1].reshape(-1, 2).max(1) if len(flesh) else np.zeros(len(trials))
    )
    chosen = int((gaps <= max(layout.point_volume ** (1 / 3), NEARLY_INSIDE * gaps.min())).argmax())
    arm = wanted = radius * DEPTHS[chosen]
    if lever and len(layout.legs) == 2:
        usual = lever * path_length(limb_points(layout, limb_of(layout, body)))
        wanted = float(np.clip(arm, LEAST_LEVER * usual, MOST_LEVER * usual))
    return np.asarray(pivot + trials[chosen] * (wanted / arm))


def _belly(layout: Layout, body: int, muscle: Named, pull: Array, crossing: Array, is_central: bool) -> FittedBelly:
    """Of a muscle that passes this body's joint at `crossing`."""
    pivot, parent, own = layout.pivots[body], layout.parents[body], layout.onward(body)
    host, way, radius = parent, layout.pivots[parent] - pivot, _radius(layout, parent)
    if muscle.host == "below":
        host, way, radius = body, own, _radius(layout, body)
    elif layout.role(body) == "head" != layout.role(parent):  # with no neck, it lies in the top of the chest
        way, radius = -own / 2, _radius(layout, body)
    elif muscle.host == "chest":
        chest = layout.parents[parent] if layout.role(parent) == "girdle" else parent
        flesh = layout.whole_flesh[chest].inside
        way = (flesh.mean(0) if len(flesh) else layout.pivots[chest]) - pivot
        radius = max(_radius(layout, chest), length(way) / 2)
    elif layout.role(body) == "leg" != layout.role(parent):
        way = -unit(own) * GIRDLE_REACH * path_length(limb_points(layout, limb_of(layout, body)))
        radius = max(_radius(layout, body), length(way) / 2)
    way = (unit(way) if length(way) else UP) * max(length(way), STUBBIEST * radius)
    side = crossing.mean(0) - pivot
    if muscle.side:
        side = np.multiply(muscle.side, REFLECT if pivot[1] < 0 else 1)
    elif abs(pull @ unit(own)) > TWIST_AXIS:
        side = unit(side) + LEFT * np.sign((crossing[0] - crossing[1])[1])  # on the flank that it comes from
    start, end = (pivot + share * way for share in muscle.span)
    if is_central and layout.mirror_image(body) == body:
        start, end, side = (each * (1 - LEFT) for each in (start, end, side))
    return fit_belly(layout, host, (start, end), orthogonal(unit(end - start), side), radius, muscle.girth, is_central)
