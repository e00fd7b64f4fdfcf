"""An opposing pair of muscles for each driven axis, routed under the skin."""

from dataclasses import replace

import numpy as np

from ...solver.mechanics.posing import Array, unit
from .build import joint_directions
from .geometry import AHEAD, REFLECT, across, length, nearest, square_to, thinned
from .layout import Layout
from .measure import Measure
from .plan import MusclePlan, Plan, PointPlan, with_edits
from .rig_data import RigData

Purpose = tuple[int, int]  # a body, and `MusclePlan.drives`

DEPTHS = (0.75, 0.6, 0.45, 0.3)  # of the limb's radius, tried from the skin inwards
MIRRORED_AXES = 0.9  # cosine: two axes that agree this well in the mirror do the same job
WAYS = (("forward", "back"), ("left", "right"), ("up", "down"))


def guess_muscles(rig: RigData, plan: Plan, measure: Measure | None = None) -> Plan:
    """The plan with its guessed muscles made afresh for its joints. Hand edits and deletions stay."""
    layout = Layout(rig, plan, measure)
    routes = _routes(layout)
    by_hand = [muscle for muscle in plan.muscles if not muscle.drives]
    earlier = _earlier(layout, plan, list(routes))
    # One that was dragged into shape outlives the axis that it was guessed for.
    strays = [m for m in plan.muscles if m.drives and "path" in m.edited and m not in earlier.values()]
    taken = {muscle.name for muscle in by_hand + strays}
    names = taken | {muscle.name for muscle in earlier.values() if "name" in muscle.edited}
    made: dict[Purpose, MusclePlan] = {}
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
    for purpose, muscle in made.items():
        image = _image(layout, *purpose)
        if image != purpose and image in made and "mirror" not in muscle.edited:
            made[purpose] = replace(muscle, mirror=made[image].name)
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
        return PointPlan(first, (0.15, 0.5, 0.0)), PointPlan(second, (0.15, 0.5, 0.0))
    return tuple(PointPlan(layout.name(body), layout.local_point(body, point)) for body, point in stops)


def _earlier(layout: Layout, plan: Plan, purposes: list[Purpose]) -> dict[Purpose, MusclePlan]:
    """The muscle that was guessed for each purpose last time, even if its insertion was dragged to another bone."""
    by_name = {_name(layout, *purpose): purpose for purpose in purposes}
    found = {}
    for muscle in sorted((m for m in plan.muscles if m.drives and m.path), key=lambda m: "path" not in m.edited):
        purpose = (layout.rig.bone_index.get(muscle.path[-1].bone, -1), muscle.drives)
        if "path" in muscle.edited and by_name.get(muscle.name, (0, 0))[1] == muscle.drives:
            purpose = by_name[muscle.name]
        if purpose in purposes:
            found[purpose] = muscle
    return found


def _pull(layout: Layout, body: int, drives: int) -> Array:
    return joint_directions(layout, body)[abs(drives) - 1] * np.sign(drives)


def _routes(layout: Layout) -> dict[Purpose, Array]:
    routes: dict[Purpose, Array] = {}
    for body in layout.subtree(layout.root)[1:]:
        count = len(joint_directions(layout, body)) * (layout.settings[body].joint == "driven")
        for drives in (sign * number for number in range(1, count + 1) for sign in (1, -1)):
            image = _image(layout, body, drives)
            pull = _pull(layout, body, drives)
            if image in routes and abs(_pull(layout, *image) * -REFLECT - pull).max() < 1e-3:
                routes[body, drives] = (routes[image] - layout.pivots[image[0]]) * REFLECT + layout.pivots[body]
            else:
                routes[body, drives] = _route(layout, body, pull)
    return routes


def _image(layout: Layout, body: int, drives: int) -> Purpose:
    """The muscle that does in the mirror what this one does; itself if there is none."""
    other = layout.twins.get(body, body)
    if other == body and abs(layout.pivots[body][1]) > 0.02 * layout.height:
        return body, drives
    wanted = _pull(layout, body, drives) * -REFLECT
    for number, direction in enumerate(joint_directions(layout, other), 1):
        if abs(direction @ wanted) > MIRRORED_AXES:
            return other, number * int(np.sign(direction @ wanted))
    return body, drives


def _name(layout: Layout, body: int, drives: int) -> str:
    """After the way it moves the bone's far end."""
    pull, along = _pull(layout, body, drives), unit(layout.far_end(body) - layout.pivots[body])
    side = np.sign(layout.pivots[body][1]) if body in layout.twins else 0
    if abs(pull @ along) > 0.8:
        turn = pull @ along * (side or 1) > 0
        return f"{layout.name(body)} twist {('in' if turn else 'out') if side else ('left' if turn else 'right')}"
    motion = np.cross(pull, along)
    main = int(abs(motion).argmax())
    if main == 1 and side:
        return f"{layout.name(body)} {'out' if motion[1] * side > 0 else 'in'}"
    return f"{layout.name(body)} {WAYS[main][int(motion[main] < 0)]}"


def _route(layout: Layout, body: int, pull: Array) -> Array:
    """Origin, via point and insertion. The last stretch lies square to `pull`, so it turns nothing else."""
    parent, pivot = layout.parents[body], layout.pivots[body]
    span = layout.far_end(body) - pivot
    along = unit(span) if length(span) > 0 else square_to(pull)
    own, above = (thinned(layout.flesh[each].inside, 1500) for each in (body, parent))
    radius = np.sqrt(layout.flesh[body].volume / (np.pi * max(length(span), 0.01 * layout.height)))
    radius = float(np.clip(radius, 0.012 * layout.height, max(0.6 * length(span), 0.012 * layout.height)))
    if abs(pull @ along) > 0.8:
        side = square_to(pull, AHEAD, np.eye(3)[2])
        onward, run = np.cross(side, pull), 0.5
    else:
        onward = unit(across(along, pull))
        side, run = np.cross(pull, onward), 0.7
    trials = np.array([[pivot + radius * depth * (side + way * run * onward) for way in (-1, 1)] for depth in DEPTHS])
    flesh = np.r_[own, above]
    gaps = nearest(trials.reshape(-1, 3), flesh)[1].reshape(-1, 2).max(1) if len(flesh) else np.zeros(len(trials))
    via, insertion = trials[int((gaps <= max(layout.point_volume ** (1 / 3), 1.2 * gaps.min())).argmax())]
    middle = above.mean(0) if len(above) else (layout.pivots[parent] + pivot) / 2
    origin = pivot + 1.2 * (middle - pivot) + across((via + insertion) / 2 - pivot, unit(middle - pivot))
    if len(above):
        origin = above[np.argsort(np.linalg.norm(above - origin, axis=1))[:12]].mean(0)
        origin[1] *= not (layout.mirror_image(body) == body and abs(pull[1]) > 0.999)
    return np.array([origin, via, insertion])
