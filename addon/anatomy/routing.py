"""Routes an antagonist pair of muscles under the skin, for each driven axis."""

from dataclasses import replace

import numpy as np

from ...solver.mechanics.posing import Array, unit
from .build import joint_directions
from .geometry import AHEAD, REFLECT, UP, length, nearest, orthogonal, rejection, subsampled
from .layout import Layout
from .measure import Measure
from .plan import MusclePlan, Plan, PointPlan, with_edits
from .rig_data import RigData

MuscleKey = tuple[int, int]  # a body, and `MusclePlan.drives`

WAYS = (("forward", "back"), ("left", "right"), ("up", "down"))

MIRRORED_AXES = 0.9  # cosine: two axes that agree this well in the mirror do the same job
SAME_AXIS = 1e-3  # rad: with axes this alike, a muscle is the exact image of its twin
MIDLINE, PITCH_AXIS = 0.02, 0.999  # heights, and cosine with the left: within them, a joint's muscles are symmetric
TWIST_AXIS = 0.8  # cosine with the bone: an axis nearer to it twists the bone, and does not swing it

# The path
SHORTEST_BONE, THINNEST_LIMB = 0.01, 0.012  # heights: a tiny body still needs a usable moment arm
STOUTEST_LIMB = 0.6  # of its length, for the radius: a path further out would leave a short bone behind
DEPTHS = (0.75, 0.6, 0.45, 0.3)  # of the limb's radius, tried from the skin inwards until the path is inside
NEARLY_INSIDE = 1.2  # times the least distance from the flesh: a wider path this good is preferred, for its leverage
TWIST_RUN, SWING_RUN = 0.5, 0.7  # of the moment arm, either side of the joint: short enough to stay under the skin
ORIGIN_REACH, ORIGIN_POINTS = 1.2, 12  # of the way to the parent's middle; a mean of points there is inside it
BESIDE_BONE = (0.15, 0.5, 0.0)  # local: an end for a muscle between unrelated bones, where it can be seen and dragged


def guess_muscles(rig: RigData, plan: Plan, measure: Measure | None = None) -> Plan:
    """The plan with its guessed muscles made afresh for its joints. Hand edits and deletions stay."""
    layout = Layout(rig, plan, measure)
    routes = _routes(layout)
    by_hand = [muscle for muscle in plan.muscles if not muscle.drives]
    earlier = _earlier(layout, plan, list(routes))
    # A muscle whose path was edited is kept even if the axis that it was guessed for has gone.
    strays = [m for m in plan.muscles if m.drives and "path" in m.edited and m not in earlier.values()]
    taken = {muscle.name for muscle in by_hand + strays}
    names = taken | {muscle.name for muscle in earlier.values() if "name" in muscle.edited}
    made: dict[MuscleKey, MusclePlan] = {}
    for (body, drives), points in routes.items():
        name, kept = _name(layout, body, drives), earlier.get((body, drives))
        if (layout.name(body), drives) in plan.removed_muscles or (kept is None and name in taken):
            continue
        while name in names:
            name += "+"
        bones = (layout.parents[body], layout.parents[body], body)
        path = tuple(PointPlan(layout.name(b), layout.local_point(b, p)) for b, p in zip(bones, points, strict=True))
        fresh = MusclePlan(name, path, group=layout.role(body), drives=drives)
        made[body, drives] = with_edits(fresh, kept) if kept else fresh
        names.add(made[body, drives].name)
    for key, muscle in made.items():
        image = _image(layout, *key)
        if image != key and image in made and "mirror" not in muscle.edited:
            made[key] = replace(muscle, mirror=made[image].name)
    return replace(plan, muscles=(*made.values(), *strays, *by_hand))


def muscle_between(
    rig: RigData, plan: Plan, first: str, second: str, measure: Measure | None = None
) -> tuple[PointPlan, ...]:
    """A path from one bone to another that bends the joints between them, passing beside each one."""
    layout = Layout(rig, plan, measure)
    ends = [int(layout.body_of[rig.bone_index[name]]) for name in (first, second)]
    if ends[0] in layout.subtree(ends[1]):
        ends.reverse()
    chain = [ends[1]]
    while chain[0] not in (ends[0], layout.root):
        chain.insert(0, layout.parents[chain[0]])
    stops: list[tuple[int, Array]] = []
    for body in chain[1:] if chain[0] == ends[0] else []:
        for axis in joint_directions(layout, body)[:1]:
            lower, upper = layout.settings[body].axes[0].range if layout.settings[body].axes else (0, 1)
            origin, via, insertion = _route(layout, body, axis if upper >= -lower else -axis)
            stops += [(layout.parents[body], origin)] * (not stops) + [(layout.parents[body], via), (body, insertion)]
    if not stops:
        return PointPlan(first, BESIDE_BONE), PointPlan(second, BESIDE_BONE)
    return tuple(PointPlan(layout.name(body), layout.local_point(body, point)) for body, point in stops)


def _earlier(layout: Layout, plan: Plan, keys: list[MuscleKey]) -> dict[MuscleKey, MusclePlan]:
    """The muscle that was guessed for each purpose last time, even if its insertion was dragged to another bone."""
    by_name = {_name(layout, *key): key for key in keys}
    found = {}
    for muscle in sorted((m for m in plan.muscles if m.drives and m.path), key=lambda m: "path" not in m.edited):
        key = (layout.rig.bone_index.get(muscle.path[-1].bone, -1), muscle.drives)
        if "path" in muscle.edited and by_name.get(muscle.name, (0, 0))[1] == muscle.drives:
            key = by_name[muscle.name]
        if key in keys:
            found[key] = muscle
    return found


def _pull(layout: Layout, body: int, drives: int) -> Array:
    return joint_directions(layout, body)[abs(drives) - 1] * np.sign(drives)


def _routes(layout: Layout) -> dict[MuscleKey, Array]:
    routes: dict[MuscleKey, Array] = {}
    for body in layout.subtree(layout.root)[1:]:
        count = len(joint_directions(layout, body)) * (layout.settings[body].joint == "driven")
        for drives in (sign * number for number in range(1, count + 1) for sign in (1, -1)):
            image = _image(layout, body, drives)
            pull = _pull(layout, body, drives)
            if image in routes and abs(_pull(layout, *image) * -REFLECT - pull).max() < SAME_AXIS:
                routes[body, drives] = (routes[image] - layout.pivots[image[0]]) * REFLECT + layout.pivots[body]
            else:
                routes[body, drives] = _route(layout, body, pull)
    return routes


def _image(layout: Layout, body: int, drives: int) -> MuscleKey:
    """The muscle that is this one's mirror image; itself if there is none."""
    other = layout.twins.get(body, body)
    if other == body and abs(layout.pivots[body][1]) > MIDLINE * layout.height:
        return body, drives
    wanted = _pull(layout, body, drives) * -REFLECT
    for number, direction in enumerate(joint_directions(layout, other), 1):
        if abs(direction @ wanted) > MIRRORED_AXES:
            return other, number * int(np.sign(direction @ wanted))
    return body, drives


def _name(layout: Layout, body: int, drives: int) -> str:
    """A name for the muscle, after the way it moves the bone's far end."""
    pull, along = _pull(layout, body, drives), unit(layout.far_end(body) - layout.pivots[body])
    side = np.sign(layout.pivots[body][1]) if body in layout.twins else 0
    if abs(pull @ along) > TWIST_AXIS:
        turn = pull @ along * (side or 1) > 0
        return f"{layout.name(body)} twist {('in' if turn else 'out') if side else ('left' if turn else 'right')}"
    motion = np.cross(pull, along)
    main = int(abs(motion).argmax())
    if main == 1 and side:
        return f"{layout.name(body)} {'out' if motion[1] * side > 0 else 'in'}"
    return f"{layout.name(body)} {WAYS[main][int(motion[main] < 0)]}"


def _route(layout: Layout, body: int, pull: Array) -> Array:
    """Origin, via point and insertion. The last segment is at right angles to the axis `pull`, so it turns no other."""
    parent, pivot = layout.parents[body], layout.pivots[body]
    span = layout.far_end(body) - pivot
    along = unit(span) if length(span) > 0 else orthogonal(pull)
    own, above = (subsampled(layout.flesh[each].inside, 1500) for each in (body, parent))
    radius = np.sqrt(layout.flesh[body].volume / (np.pi * max(length(span), SHORTEST_BONE * layout.height)))
    radius = max(min(radius, STOUTEST_LIMB * length(span)), THINNEST_LIMB * layout.height)
    if abs(pull @ along) > TWIST_AXIS:
        side = orthogonal(pull, AHEAD, UP)
        onward, run = np.cross(side, pull), TWIST_RUN
    else:
        onward = unit(rejection(along, pull))
        side, run = np.cross(pull, onward), SWING_RUN
    trials = np.array([[pivot + radius * depth * (side + way * run * onward) for way in (-1, 1)] for depth in DEPTHS])
    flesh = np.r_[own, above]
    gaps = nearest(trials.reshape(-1, 3), flesh)[1].reshape(-1, 2).max(1) if len(flesh) else np.zeros(len(trials))
    via, insertion = trials[int((gaps <= max(layout.point_volume ** (1 / 3), NEARLY_INSIDE * gaps.min())).argmax())]
    middle = above.mean(0) if len(above) else (layout.pivots[parent] + pivot) / 2
    origin = pivot + ORIGIN_REACH * (middle - pivot) + rejection((via + insertion) / 2 - pivot, unit(middle - pivot))
    if len(above):
        origin = above[np.argsort(np.linalg.norm(above - origin, axis=1))[:ORIGIN_POINTS]].mean(0)
        origin[1] *= not (layout.mirror_image(body) == body and abs(pull[1]) > PITCH_AXIS)
    return np.array([origin, via, insertion])
