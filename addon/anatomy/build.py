"""Builds the creature that a plan describes. It guesses nothing, and with a measured skin it takes milliseconds."""

from dataclasses import replace

import numpy as np

from ...solver.body.creature import EARTH_GRAVITY, MIDDLE_AXIS_LIMIT, Axis, Body, Creature, Joint, Muscle, PathPoint
from ...solver.body.validation import rounded
from ...solver.mechanics.posing import Array, unit
from .binding import bind
from .colliders import body_colliders, outline, separated
from .geometry import AHEAD, as_vector, length, orthogonal, rejection
from .layout import Layout
from .mass import MassProperties, mass_notes, mass_properties
from .measure import Measure
from .placement import snapped
from .plan import AxisPlan, MusclePlan, Plan
from .rig_data import RigData
from .strength import Loads, joint_loads, sized_muscles
from .sureness import size_in_doubt

RIGHT_ANGLE, PARALLEL = 1e-3, 0.01  # cosine, and sine: axes this square stay, and parallel ones are replaced
NARROWEST_RANGE = 1e-3  # rad, for an axis whose limits are both zero, since a range may not be empty
DAMPING = 1 / 50  # strength x time scale, per rad / s: enough to calm a driven joint, and little to work against
PASSIVE_DAMPING_RATIO = 0.5  # a tail swings once or twice, and settles
DRIVEN_SPRING = 0.25  # of its strength per rad, for each unit of stiffness above 1: its muscles can still bend it
GRIP = 1.5  # body weights, so that one hand can hold the creature


def build_creature(rig: RigData, plan: Plan, measure: Measure | None = None) -> Creature:
    """With a `measure`, the rig needs no skins. Raises ThewError if the plan describes nothing possible."""
    return rounded(draft_creature(rig, plan, measure))


def draft_creature(rig: RigData, plan: Plan, measure: Measure | None = None) -> Creature:
    """The same creature, neither rounded nor validated, in a third of the time: for drawing during a drag."""
    layout = Layout(rig, plan, measure)
    masses = mass_properties(layout, as_sized=True)
    order = _depth_first(layout, layout.root)
    pairs = [(a, b) for a, b in layout.twins.items() if (layout.pivots[a][1], b) > (layout.pivots[b][1], a)]
    creature = Creature(
        name=rig.name,
        height=layout.height,
        bodies=tuple(_body(layout, body, masses[body]) for body in order),
        legs=layout.legs,
        mirror_bodies=tuple((layout.name(left), layout.name(right)) for left, right in sorted(pairs)),
        binding=bind(layout),
        notes=tuple(dict.fromkeys([*plan.notes, *rig.notes, *mass_notes(layout)])),
    )
    colliders = body_colliders(layout, creature.length_scale)
    bodies = (replace(body, colliders=colliders[bone]) for bone, body in zip(order, creature.bodies, strict=True))
    creature = separated(replace(creature, bodies=tuple(bodies)), layout)

    volumes = np.array([masses[body].volume for body in order])
    loads = joint_loads(creature, volumes, np.array([layout.is_toe(body) for body in order]))
    plans = [muscle for muscle in plan.muscles if _is_usable(muscle, rig)]
    creature = replace(creature, muscles=tuple(_muscle(layout, muscle) for muscle in plans))
    return replace(
        creature,
        bodies=_finished_bodies(creature, layout, loads),
        muscles=sized_muscles(creature, plans, loads, plan),
        mirror_muscles=_muscle_pairs(creature.muscles, plans),
        least_sure=size_in_doubt(layout, creature.mass) or plan.least_sure,
    )


def joint_directions(layout: Layout, body: int) -> list[Array]:
    """The body's axes in creature space, of unit length and at right angles."""
    if body in layout.known_directions:
        return layout.known_directions[body]
    directions = layout.known_directions.setdefault(body, [])
    for axis in _axis_plans(layout, body):
        direction = layout.direction(body, axis.direction) if any(axis.direction) else AHEAD
        if any(abs(direction @ earlier) > RIGHT_ANGLE for earlier in directions):
            if len(directions) == 2:
                normal = unit(np.cross(directions[0], directions[1]))
                direction = normal if normal @ direction >= 0 else -normal
            elif length(rejection(direction, directions[0])) > PARALLEL:
                direction = unit(rejection(direction, directions[0]))
            else:
                direction = orthogonal(directions[0])
        for _ in range(8):  # until rounding leaves it alone, so that importing changes nothing
            direction = snapped(unit(direction), 1.0)
        directions.append(direction)
    return directions


def _axis_plans(layout: Layout, body: int) -> tuple[AxisPlan, ...]:
    settings = layout.settings[body]
    return () if body == layout.root or settings.joint == "fixed" else settings.axes[:3] or (AxisPlan(),)


def _depth_first(layout: Layout, body: int) -> list[int]:
    return [body, *(each for child in layout.children(body) for each in _depth_first(layout, child))]


def _body(layout: Layout, body: int, solid: MassProperties) -> Body:
    plans = _axis_plans(layout, body)
    axes = []
    for index, (axis, direction) in enumerate(zip(plans, joint_directions(layout, body), strict=True)):
        most = MIDDLE_AXIS_LIMIT if (index, len(plans)) == (1, 3) else np.pi
        lower, upper = float(np.clip(min(axis.range), -most, 0)), float(np.clip(max(axis.range), 0, most))
        axes.append(Axis(as_vector(direction), (lower, upper if upper > lower else NARROWEST_RANGE)))
    inertia = solid.inertia
    if layout.settings[body].inertia is None:
        inertia = snapped(inertia, np.linalg.eigvalsh(inertia)[0])
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = inertia.tolist()
    return Body(
        name=layout.name(body),
        parent=None if body == layout.root else layout.name(layout.parents[body]),
        pivot=as_vector(snapped(layout.pivots[body], layout.height)),
        mass=solid.mass,
        centre=as_vector(snapped(solid.centre, layout.height)),
        inertia=(xx, yy, zz, xy, xz, yz),
        joint=None if body == layout.root else Joint(layout.settings[body].joint, tuple(axes)),
        role=layout.role(body),
    )


def _finished_bodies(creature: Creature, layout: Layout, loads: Loads) -> tuple[Body, ...]:
    """With their springs and grips, and with the masses that the plan now asks for."""
    plan, index, bodies = layout.plan, 0, []
    masses = mass_properties(layout) if any(bone.sized_for for bone in layout.settings.values()) else None
    for sized in creature.bodies:
        bone = layout.rig.bone_index[sized.name]
        body = replace(_body(layout, bone, masses[bone]), colliders=sized.colliders) if masses else sized
        settings, axes = layout.settings[bone], []
        stiffer = settings.stiffness * plan.stiffer
        for axis, wanted in zip(body.joint.axes if body.joint else (), _axis_plans(layout, bone), strict=True):
            if settings.joint == "passive":
                spring = loads.spring[index] * stiffer
                damper = 2 * PASSIVE_DAMPING_RATIO * np.sqrt(loads.spring[index] * loads.inertia[index])
            else:
                spring = DRIVEN_SPRING * loads.strength[index] * max(stiffer - 1, 0)
                damper = DAMPING * loads.strength[index] * creature.time_scale
            # A stiffness of zero that was set by hand still gives way to Stiffer.
            if wanted.stiffness or (wanted.stiffness is not None and stiffer <= 1):
                spring = wanted.stiffness * stiffer
            damper = (damper if wanted.damping is None else wanted.damping) * settings.damping * np.sqrt(plan.stiffer)
            axes.append(replace(axis, stiffness=float(spring), damping=float(damper)))
            index += 1
        grip = GRIP * creature.mass * EARTH_GRAVITY if settings.grip is None else settings.grip
        xx, yy, zz, xy, xz, yz = (value * plan.heavier for value in body.inertia)
        bodies.append(
            replace(
                body,
                mass=body.mass * plan.heavier,
                inertia=(xx, yy, zz, xy, xz, yz),
                joint=body.joint and replace(body.joint, axes=tuple(axes)),
                grip=grip * plan.stronger * settings.gripper,
                outline=outline(layout, bone),
            )
        )
    return tuple(bodies)


def _is_usable(muscle: MusclePlan, rig: RigData) -> bool:
    attached = len(muscle.path) >= 2 and all(point.bone in rig.bone_index for point in muscle.path)
    return attached and not muscle.muted and muscle.strength > 0


def _muscle(layout: Layout, muscle: MusclePlan) -> Muscle:
    path = []
    for point in muscle.path:
        bone = layout.rig.bone_index[point.bone]
        position = snapped(layout.point(bone, point.position), layout.height)
        path.append(PathPoint(layout.name(layout.body_of[bone]), as_vector(position)))
    girth = muscle.girth and muscle.girth * layout.height * float(np.sqrt(muscle.strength * layout.plan.stronger))
    unsized = Muscle(muscle.name, tuple(path), 1.0, 1.0, tone=muscle.tone, wraps=muscle.wraps, group=muscle.group)
    return replace(unsized, belly=muscle.belly, girth=girth)


def _muscle_pairs(muscles: tuple[Muscle, ...], plans: list[MusclePlan]) -> tuple[tuple[str, str], ...]:
    side = {muscle.name: (sum(point.position[1] for point in muscle.path), -i) for i, muscle in enumerate(muscles)}
    pairs = []
    taken: set[str] = set()
    for muscle in plans:
        if muscle.mirror in side and muscle.mirror != muscle.name and not {muscle.name, muscle.mirror} & taken:
            taken |= {muscle.name, muscle.mirror}
            left, right = sorted((muscle.name, muscle.mirror), key=side.__getitem__, reverse=True)
            pairs.append((left, right))
    return tuple(pairs)
