"""Each sample's design, skin, rig, plan and creature, by its name. NumPy only."""

from functools import cache

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import unknown
from ...solver.mechanics.posing import Array, unit
from ..anatomy import rig_data
from ..anatomy.build import build_creature
from ..anatomy.guess import guess_plan
from ..anatomy.measure import Measure, measure_skin
from ..anatomy.plan import AxisPlan, BonePlan, Plan
from . import biped, bird, fish, monster, quadruped
from .design import Bone, Design
from .skin import MOST_BONES_A_VERTEX, Skin, mesh_shapes, other_side

DESIGNS = {"biped": biped.design, "quadruped": quadruped.design, "monster": monster.design}
DESIGNS |= {"fish": fish.design, "bird": bird.design}


@cache
def sample_design(name: str) -> Design:
    if name not in DESIGNS:
        raise unknown("sample", name, DESIGNS)
    return DESIGNS[name]()


@cache
def sample_skin(name: str) -> Skin:
    design = sample_design(name)
    return mesh_shapes(design.shapes, design.spacing, design.colour)


@cache
def sample_rig(name: str) -> rig_data.RigData:
    """The same arrays that `read_rig` gives once the sample is in Blender."""
    bones = _depth_first(list(sample_design(name).bones.values()), None)
    names = tuple(bone.name for bone in bones)
    skin = sample_skin(name)
    strongest = np.argsort(-skin.weights, axis=1, kind="stable")[:, :MOST_BONES_A_VERTEX]
    mesh = rig_data.Skin(
        name=f"{name.title()} Skin",
        vertices=skin.vertices.astype(np.float32).astype(float),  # as Blender holds them
        triangles=skin.triangles,
        bones=np.array([names.index(bone) for bone in skin.bones])[strongest],
        weights=np.take_along_axis(skin.weights, strongest, axis=1).astype(np.float32),
    )
    return rig_data.RigData(
        name=name.title(),
        bone_names=names,
        parents=np.array([names.index(bone.parent) if bone.parent else -1 for bone in bones]),
        rest=np.array([_rest_matrix(bone) for bone in bones]),
        lengths=np.linalg.norm([np.subtract(bone.tail, bone.head) for bone in bones], axis=1),
        skins=(mesh,),
    )


@cache
def sample_plan(name: str) -> Plan:
    """The automatic set-up, with the design's own choice of joints where it makes one."""
    chosen = {
        side: BonePlan(axes=(AxisPlan(),) * count, edited=("use", "axis_count"))
        if count
        else BonePlan(use="merge", edited=("use",))
        for bone, count in sample_design(name).joint_axes.items()
        for side in (bone, other_side(bone))
    }
    return guess_plan(sample_rig(name), keep=Plan(bones=chosen) if chosen else None, measure=_sample_measure(name))


@cache
def sample_creature(name: str) -> Creature:
    return build_creature(sample_rig(name), sample_plan(name), _sample_measure(name))


@cache
def _sample_measure(name: str) -> Measure:
    return measure_skin(sample_rig(name))


def _depth_first(bones: list[Bone], parent: str | None) -> list[Bone]:
    """The order in which Blender lists them."""
    return [each for bone in bones if bone.parent == parent for each in (bone, *_depth_first(bones, bone.name))]


def _rest_matrix(bone: Bone) -> Array:
    """Rolled so that X points sideways, and is the axis on which a limb bends."""
    along = unit(np.subtract(bone.tail, bone.head))
    up = unit(np.cross((1, 0, 0), along))
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([np.cross(along, up), along, up, bone.head])
    return matrix
