"""Routes an antagonist pair of muscles under the skin for each driven axis, and a vertebrate's two-joint muscles."""

from dataclasses import replace

import numpy as np

from ...solver.body.creature import LIMB_ROLES
from ...solver.mechanics.posing import Array, unit
from .build import joint_directions
from .geometry import REFLECT
from .layout import Layout
from .measure import Measure
from .myology import recognised_joints
from .paths import TWIST_AXIS, Route, named_route, plain_route, two_joint_route
from .plan import TWO_JOINTS, MusclePlan, Plan, PointPlan, with_edits
from .rig_data import RigData

MuscleKey = tuple[int, int]  # a body, and `MusclePlan.drives`

WAYS = (("forward", "back"), ("left", "right"), ("up", "down"))

MIRRORED_AXES = 0.9  # cosine: two axes that agree this well in the mirror do the same job
SAME_AXIS = 1e-3  # rad: with axes this alike, a muscle is the exact image of its twin
MIDLINE = 0.02  # heights: within it, a joint's muscles are symmetric
BESIDE_BONE = (0.15, 0.5, 0.0)  # local: an end for a muscle between unrelated bones, where it can be seen and dragged


def guess_muscles(rig: RigData, plan: Plan, measure: Measure | None = None) -> Plan:
    """The plan with its guessed muscles made afresh for its joints. Hand edits and deletions stay."""
    layout = Layout(rig, plan, measure)
    routes = _routes(layout)
    by_hand = [muscle for muscle in plan.muscles if not muscle.drives]
    titles = _names(layout, routes)
    earlier = _earlier(layout, plan, titles)
    # A muscle whose path was edited is kept even if the axis that it was guessed for has gone.
    strays = [m for m in plan.muscles if m.drives and "path" in m.edited and m not in earlier.values()]
    taken = {muscle.name for muscle in by_hand + strays}
    names = taken | {muscle.name for muscle in earlier.values() if "name" in muscle.edited}
    made: dict[MuscleKey, MusclePlan] = {}
    for (body, drives), route in routes.items():
        name, kept = titles[body, drives], earlier.get((body, drives))
        if (layout.name(body), drives) in plan.removed_muscles or (kept is None and name in taken):
            continue
        while name in names:
            name += "+"
        stops = zip(route.bodies, route.points, strict=True)
        path = tuple(PointPlan(layout.name(bone), layout.local_point(bone, point)) for bone, point in stops)
        girth = route.girth and round(route.girth / layout.height, 5)
        fresh = MusclePlan(name, path, group=layout.role(body), belly=route.belly, girth=girth, drives=drives)
        fresh = replace(fresh, shares_load=bool(route.name))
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
            origin, via, insertion = plain_route(layout, body, axis if upper >= -lower else -axis).points
            stops += [(layout.parents[body], origin)] * (not stops) + [(layout.parents[body], via), (body, insertion)]
    if not stops:
        return PointPlan(first, BESIDE_BONE), PointPlan(second, BESIDE_BONE)
    return tuple(PointPlan(layout.name(body), layout.local_point(body, point)) for body, point in stops)


def _earlier(layout: Layout, plan: Plan, names: dict[MuscleKey, str]) -> dict[MuscleKey, MusclePlan]:
    """The muscle that was guessed for each purpose last time, even if its insertion was dragged to another bone."""
    by_name = {name: key for key, name in names.items()}
    found = {}
    for muscle in sorted((m for m in plan.muscles if m.drives and m.path), key=lambda m: "path" not in m.edited):
        key = (layout.rig.bone_index.get(muscle.path[-1].bone, -1), muscle.drives)
        if "path" in muscle.edited and by_name.get(muscle.name, (0, 0))[1] == muscle.drives:
            key = by_name[muscle.name]
        if key in names:
            found[key] = muscle
    return found


def _pull(layout: Layout, body: int, drives: int) -> Array:
    return joint_directions(layout, body)[(abs(drives) - 1) % 3] * np.sign(drives)


def _routes(layout: Layout) -> dict[MuscleKey, Route]:
    joints = recognised_joints(layout) if layout.plan.named_muscles else {}
    routes: dict[MuscleKey, Route] = {}
    for body in layout.subtree(layout.root)[1:]:
        numbers = [*range(1, len(joint_directions(layout, body)) + 1), TWO_JOINTS] * _is_driven(layout, body)
        for drives in (sign * number for number in numbers for sign in (1, -1)):
            image, pull = _image(layout, body, drives), _pull(layout, body, drives)
            if image in routes and abs(_pull(layout, *image) * -REFLECT - pull).max() < SAME_AXIS:
                route = _mirrored(layout, routes[image], image[0], body)
            elif abs(drives) == TWO_JOINTS:
                route = two_joint_route(layout, joints, body, pull)
            else:
                route = named_route(layout, joints, body, abs(drives) - 1, pull)
            if not route and abs(drives) != TWO_JOINTS:
                route = plain_route(layout, body, pull)
            if route:
                routes[body, drives] = route
    return routes


def _is_driven(layout: Layout, body: int) -> bool:
    return layout.settings[body].joint == "driven"


def _mirrored(layout: Layout, route: Route, twin: int, body: int) -> Route | None:
    """None if the two hang from their parents differently, as far as the muscle reaches."""
    images = {twin: body, layout.parents[twin]: layout.parents[body]}
    images[layout.parents[layout.parents[twin]]] = layout.parents[layout.parents[body]]
    if min(images[each] for each in route.bodies) < 0:
        return None
    points = (route.points - layout.pivots[twin]) * REFLECT + layout.pivots[body]
    return replace(route, bodies=tuple(images[each] for each in route.bodies), points=points)


def _image(layout: Layout, body: int, drives: int) -> MuscleKey:
    """The muscle that is this one's mirror image; itself if there is none."""
    other = layout.twins.get(body, body)
    if other == body and abs(layout.pivots[body][1]) > MIDLINE * layout.height:
        return body, drives
    wanted = _pull(layout, body, drives) * -REFLECT
    for number, direction in enumerate(joint_directions(layout, other), 1):
        if abs(direction @ wanted) > MIRRORED_AXES:
            return other, (TWO_JOINTS if abs(drives) == TWO_JOINTS else number) * int(np.sign(direction @ wanted))
    return body, drives


def _names(layout: Layout, routes: dict[MuscleKey, Route]) -> dict[MuscleKey, str]:
    """A name that comes again, further along the spine, gets a number."""
    names, taken = {}, []
    for key, route in routes.items():
        offset = route.points[:, 1].mean() if _image(layout, *key) != key or layout.role(key[0]) in LIMB_ROLES else 0
        offset = layout.far_end(key[0])[1] if key[0] in layout.twins else offset
        taken.append((route.name, ".L" if offset > 0 else ".R" if offset < 0 else ""))
        number = f" {taken.count(taken[-1])}" * (taken.count(taken[-1]) > 1)
        names[key] = route.name + number + taken[-1][1] if route.name else _name(layout, *key)
    return names


def _name(layout: Layout, body: int, drives: int) -> str:
    """A name for the muscle, after the way it moves the bone's far end."""
    pull, along = _pull(layout, body, drives), unit(layout.onward(body))
    side = np.sign(layout.pivots[body][1]) if body in layout.twins else 0
    if abs(pull @ along) > TWIST_AXIS:
        turn = pull @ along * (side or 1) > 0
        return f"{layout.name(body)} twist {('in' if turn else 'out') if side else ('left' if turn else 'right')}"
    motion = np.cross(pull, along)
    main = int(abs(motion).argmax())
    if main == 1 and side:
        return f"{layout.name(body)} {'out' if motion[1] * side > 0 else 'in'}"
    return f"{layout.name(body)} {WAYS[main][int(motion[main] < 0)]}"
