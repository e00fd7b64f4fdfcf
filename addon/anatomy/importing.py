"""Import Creature: turns a creature back into a plan for its rig, which builds the same creature again."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from ...solver.body.creature import Body, Creature, Vector
from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array, unit
from .binding import keyed_bones
from .build import build_creature
from .geometry import as_vector, length, transformed
from .layout import Layout
from .mass import mass_properties
from .measure import Measure, counted_skins, measure_skin
from .placement import as_matrix, real_space, stance_from_pose, uprighting
from .plan import AxisPlan, BonePlan, ColliderPlan, MusclePlan, Plan, PointPlan
from .props import guess_meshes
from .rig_data import RigData
from .upright import WORLD_AXES

_MUSCLE_NUMBERS = (
    "max_force", "optimal_length", "stance_stretch", "max_speed", "activation_time", "deactivation_time", "elasticity",
)  # fmt: skip

MOVED_BONE = 0.1  # of the skeleton's extent: a bone further from its stored place is of another rig
SAME_SCALE = 1e-4  # relative volume: the file's rounding stays within it
SAME_PLACE, SAME_PIVOT = 1e-3, 2e-5  # heights: within the file's rounding, the rig or a pivot has not moved


def plan_from_creature(rig: RigData, creature: Creature, measure: Measure | None = None) -> Plan:
    """Numbers that the rig would give anyway are left automatic, so that they follow later edits."""
    if creature.binding is None:
        raise ThewError(f'"{creature.name}" is not bound to any bones, so it cannot be put on a rig')
    binding, extent = creature.binding, np.ptp(np.r_[rig.heads, rig.tails])
    bones: dict[str, str] = {}  # of each body
    for bound in binding.bones:
        if bound.name not in rig.bone_index:
            raise ThewError(f'this creature was made for another rig: "{rig.name}" has no bone "{bound.name}"')
        if length(rig.heads[rig.bone_index[bound.name]] - bound.rest_head) > MOVED_BONE * extent:
            raise ThewError(f'this creature was made for another rig: the bone "{bound.name}" is somewhere else')
        bones.setdefault(bound.body, bound.name)
    for body in creature.bodies:
        if body.name not in bones:
            raise ThewError(f'the body "{body.name}" has no bone in the binding, so it cannot be put on a rig')
    facing = as_vector(unit(as_matrix(binding.armature_from_creature)[:3, 0]))
    measure, up = _matching_measure(rig, creature, facing, measure)
    twins = {a: b for pair in creature.mirror_bodies for a, b in (pair, pair[::-1])}
    feet = {name for leg in creature.legs for name in leg.foot}
    settings = {bound.name: BonePlan("merge", bones[bound.body], edited=("use", "parent")) for bound in binding.bones}
    for body in creature.bodies:
        parent, twin = bones.get(body.parent or "", ""), bones.get(twins.get(body.name, ""), "")
        is_foot, is_toe = body.name in feet, creature.body_index[body.name] in creature.toes
        settings[bones[body.name]] = BonePlan(parent=parent, role=body.role, foot=is_foot, toe=is_toe, mirror=twin)
    plan = Plan(
        bones=settings,
        height=creature.height,
        facing=facing,
        up=up,
        meshes=measure.meshes,
        stance=stance_from_pose(rig, {bound.name: as_matrix(bound.stance) for bound in binding.bones}),
        skin_signature=measure.signature,
        notes=creature.notes,
        least_sure=creature.least_sure,
        edited=("height", "facing", "up", "meshes", "stance"),
    )
    layout, listed = Layout(rig, plan, measure), set(settings)
    for name, keyed, body in zip(rig.bone_names, keyed_bones(layout), layout.body_of, strict=True):
        if keyed != (name in listed):
            settings[name] = BonePlan("merge", layout.name(body), keyed=not keyed, edited=("use", "parent", "keyed"))
    exact = _exact(Layout(rig, replace(plan, bones=settings), measure), creature, bones)
    return _marked_as_edited(_automatic_where_same(rig, exact, measure))


def _matching_measure(
    rig: RigData, creature: Creature, facing: Vector, measure: Measure | None
) -> tuple[Measure, Vector | None]:
    """A creature does not say which meshes counted, or which way was up; what gives the same scale is taken."""
    assert creature.binding is not None
    ups = [None, *(as_vector(unit(np.linalg.solve(rig.world_from_armature[:3, :3], axis))) for axis in WORLD_AXES)]
    trunk = next(bone for bone in creature.binding.bones if bone.body == creature.bodies[0].name)
    stance = as_matrix(trunk.stance)[:3, :3] @ rig.rest[rig.bone_index[trunk.name], :3, :3].T
    turned = max(ups, key=lambda up: float((uprighting(rig, up)[:3, :3] * stance).sum()))
    scale = abs(np.linalg.det(as_matrix(creature.binding.armature_from_creature)))
    everything = tuple(skin.name for skin in counted_skins(rig, None))
    choices = dict.fromkeys([*([measure.meshes] if measure else []), guess_meshes(rig), everything])
    tried = []
    for meshes in choices:
        tried.append(measure_skin(rig, meshes, known=measure))
        for up in dict.fromkeys([turned, None]):
            space = real_space(rig, tried[-1], facing, creature.height, up)[0]
            if abs(abs(np.linalg.det(space)) * scale - 1) < SAME_SCALE:
                return tried[-1], up
    return tried[0], None


def _exact(layout: Layout, creature: Creature, bones: dict[str, str]) -> Plan:
    """The layout's plan with every number of the creature written into it."""
    assert creature.binding is not None
    index = {body: layout.rig.bone_index[bone] for body, bone in bones.items()}
    # The rig may have been moved or scaled since; if not, rounding in the file must not shift anything.
    shift: Array = layout.space @ as_matrix(creature.binding.armature_from_creature)
    if abs(shift[:3, :3] - np.eye(3)).max() < SAME_PLACE and length(shift[:3, 3]) < SAME_PLACE * layout.height:
        shift = np.eye(4)

    def local(body: str, point: Any) -> Any:
        return layout.local_point(index[body], transformed(shift, point))

    def settings(body: Body) -> BonePlan:
        bone, joint = index[body.name], body.joint
        pivot = local(body.name, body.pivot)
        at_head = length(transformed(shift, body.pivot) - layout.pivots[bone]) < SAME_PIVOT * layout.height
        axes = [
            AxisPlan(layout.local_direction(bone, shift[:3, :3] @ a.direction), a.range, a.stiffness, a.damping)
            for a in (joint.axes if joint else ())
        ]
        return replace(
            layout.settings[bone],
            joint=joint.kind if joint else "driven",
            axes=tuple(axes) or (AxisPlan(),),
            pivot=(0.0, 0.0, 0.0) if at_head else pivot,
            mass=body.mass,
            inertia=body.inertia,
            collider="custom",
            colliders=tuple(
                ColliderPlan(local(body.name, c.start), local(body.name, c.end), c.radius / layout.height)
                for c in body.colliders
            ),
            gripper=body.grip > 0,
            grip=body.grip or None,
        )

    plan = replace(layout.plan, bones=layout.plan.bones | {bones[b.name]: settings(b) for b in creature.bodies})
    masses = mass_properties(Layout(layout.rig, plan, layout.measure))
    for body in creature.bodies:
        offset = np.subtract(
            local(body.name, body.centre), layout.local_point(index[body.name], masses[index[body.name]].centre)
        )
        plan.bones[bones[body.name]] = replace(plan.bones[bones[body.name]], centre_offset=as_vector(offset))
    twins = {a: b for pair in creature.mirror_muscles for a, b in (pair, pair[::-1])}
    muscles = [
        MusclePlan(
            muscle.name,
            tuple(PointPlan(bones[point.body], local(point.body, point.position)) for point in muscle.path),
            tone=muscle.tone,
            group=muscle.group,
            wraps=muscle.wraps,
            shares_load=muscle.girth is not None,
            belly=muscle.belly,
            girth=muscle.girth and muscle.girth / layout.height,
            mirror=twins.get(muscle.name, ""),
            **{name: getattr(muscle, name) for name in _MUSCLE_NUMBERS},
        )
        for muscle in creature.muscles
    ]
    return replace(plan, muscles=tuple(muscles))


def _automatic_where_same(rig: RigData, plan: Plan, measure: Measure) -> Plan:
    """With each group of numbers set back to automatic wherever that changes nothing."""
    wanted = build_creature(rig, plan, measure)
    bodies = {body.name: body for body in wanted.bodies}

    def unsprung(bone: BonePlan) -> BonePlan:
        return replace(bone, axes=tuple(AxisPlan(axis.direction, axis.range) for axis in bone.axes))

    loosenings = (
        lambda bone: replace(bone, mass=None, inertia=None, centre_offset=(0.0, 0.0, 0.0)),
        lambda bone: replace(bone, collider="auto", colliders=()),
        lambda bone: replace(bone, grip=None),
        unsprung,
    )
    for loosen in loosenings:
        loose = {name: loosen(bone) for name, bone in plan.bones.items()}
        same = [b.name for b in build_creature(rig, replace(plan, bones=loose), measure).bodies if b == bodies[b.name]]
        trial = replace(plan, bones=plan.bones | {name: loose[name] for name in same})
        plan = trial if build_creature(rig, trial, measure) == wanted else plan
    automatic: dict[str, Any] = dict.fromkeys(_MUSCLE_NUMBERS)
    free = tuple(replace(muscle, **automatic) for muscle in plan.muscles)
    built = build_creature(rig, replace(plan, muscles=free), measure).muscles
    choices = zip(free, plan.muscles, built, wanted.muscles, strict=True)
    return replace(plan, muscles=tuple(loose if got == want else exact for loose, exact, got, want in choices))


def _marked_as_edited(plan: Plan) -> Plan:
    """Marks what the file brought as edited, so that running Auto Setup again leaves it alone."""
    shape = {"use", "parent", "joint", "axes", "role", "foot", "toe", "gripper", "mirror"}

    def edits(bone: BonePlan) -> tuple[str, ...]:
        names = (field.name for field in fields(bone) if field.name != "edited")
        return tuple(name for name in names if name in shape or getattr(bone, name) != getattr(BonePlan(), name))

    marked = {name: replace(bone, edited=edits(bone)) for name, bone in plan.bones.items() if bone.use == "body"}
    return replace(plan, bones=plan.bones | marked)
