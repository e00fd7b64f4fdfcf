"""Reads an armature and its meshes as plain arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import bpy
import numpy as np

from ...solver.errors import ThewError
from ...solver.files.limits import MOST_BONES, MOST_VERTICES, require_at_most
from ..anatomy.rig_data import IkConstraint, RigData, Skin
from ..settings.marks import HUMANOID
from .actions import sample_actions
from .meshes import bound_meshes, likely_vertices, read_skin
from .modifiers import weighted_copy
from .opening import missing_libraries
from .scratch import Scratch

INFLUENCES = 4  # the strongest weights of each vertex that are kept
FOLLOWING = {"COPY_TRANSFORMS", "COPY_LOCATION", "CHILD_OF"}
STRONG_INFLUENCE = 0.5  # a weaker constraint only nudges its bone, as a twist does
MOST_STRETCH = 1e6  # between the armature's axes: beyond it, its matrix cannot be inverted in single precision
_VERTICES = "vertices of skin, with its modifiers,"


def read_rig(armature: bpy.types.Object, actions: bool = True) -> RigData:
    """The rig at rest, whatever pose and mode it is in; it is left as it was. Only guessing needs its actions."""
    _check_size(armature)
    for obj in (armature, *bound_meshes(armature)):
        if obj.mode == "EDIT":
            obj.update_from_editmode()
    bpy.context.view_layer.update()
    rig = read_skeleton(armature)
    with Scratch() as scratch:
        skins = read_skins(scratch, armature, bound_meshes(armature), INFLUENCES, outlines=False)[0]
    bpy.context.view_layer.update()  # now, so that handlers do not take the visit to the rest pose for an edit
    notes = tuple(f"The linked library {path} is missing." for path in missing_libraries())
    rig = replace(rig, skins=tuple(skin for skin in skins if len(skin.vertices)), notes=notes)
    return sample_actions(armature, rig) if actions else rig


def read_skeleton(armature: bpy.types.Object) -> RigData:
    """The bones alone, which takes no time and evaluates nothing."""
    if armature is None or armature.type != "ARMATURE":
        raise ThewError("select an armature first")
    if not armature.data.bones:
        raise ThewError(f'the armature "{armature.name}" has no bones')
    world = np.array(armature.matrix_world)
    if not np.isfinite(world).all() or np.linalg.cond(world[:3, :3]) > MOST_STRETCH:
        raise ThewError(f'the armature "{armature.name}" is scaled to nothing along an axis')
    bones = list(armature.data.bones)  # Blender lists parents first
    index = {bone.name: i for i, bone in enumerate(bones)}
    iks, targets = _constraint_hints(armature, index)
    units = bpy.context.scene.unit_settings
    return RigData(
        name=armature.name,
        bone_names=tuple(index),
        parents=np.array([index[bone.parent.name] if bone.parent else -1 for bone in bones]),
        rest=np.array([bone.matrix_local for bone in bones], float),
        lengths=np.array([max(bone.length, 1e-9) for bone in bones]),
        world_from_armature=world,
        metres_per_unit=1.0 if units.system == "NONE" else units.scale_length,
        ik_constraints=iks,
        constraint_targets=targets,
        controls=tuple(i for i, bone in enumerate(bones) if not bone.use_deform),
        constrained=tuple(index[b.name] for b in armature.pose.bones if b.constraints and b.name in index),
        humanoid=tuple((role, index[name]) for role, name in _humanoid_map(armature.data).items() if name in index),
    )


def _humanoid_map(data: bpy.types.Armature) -> dict[str, str]:
    stored = data.get(HUMANOID)
    return {role: str(name) for role, name in stored.items()} if hasattr(stored, "items") else {}


def read_skins(
    scratch: Scratch, armature: bpy.types.Object, meshes: list[bpy.types.Object], influences: int, outlines: bool = True
) -> tuple[list[Skin], list[bpy.types.Object]]:
    """At rest, and the copies in the scratch scene that they were read from."""
    scratch.scene.collection.objects.link(armature)
    with at_rest(armature):
        copies = [weighted_copy(scratch, obj, outlines)[0] for obj in meshes]
        graph = scratch.graph
        evaluated, rig = [copy.evaluated_get(graph) for copy in copies], armature.evaluated_get(graph)
        require_at_most(MOST_VERTICES, sum(len(each.data.vertices) for each in evaluated), _VERTICES)
        return [read_skin(*pair, rig, influences) for pair in zip(meshes, evaluated, strict=True)], copies


def _check_size(armature: bpy.types.Object) -> None:
    """The vertices are estimated, since evaluating too many could take all the memory."""
    if armature is None or armature.type != "ARMATURE":
        raise ThewError("select an armature first")
    require_at_most(MOST_BONES, len(armature.data.bones), "bones")
    require_at_most(MOST_VERTICES, sum(map(likely_vertices, bound_meshes(armature))), _VERTICES)


def _constraint_hints(
    armature: bpy.types.Object, index: dict[str, int]
) -> tuple[tuple[IkConstraint, ...], tuple[tuple[int, int], ...]]:
    iks, targets = [], []

    def bone_of(target: bpy.types.Object, name: str) -> int:
        return index.get(name, -1) if target == armature else -1

    for bone in armature.pose.bones:
        for each in (c for c in bone.constraints if c.enabled and bone.name in index):
            if each.type == "IK":
                pole = bone_of(each.pole_target, each.pole_subtarget)
                iks.append(IkConstraint(index[bone.name], bone_of(each.target, each.subtarget), pole))
            elif each.type in FOLLOWING and each.influence > STRONG_INFLUENCE:
                targets.append((index[bone.name], bone_of(each.target, each.subtarget)))
            elif each.type == "ARMATURE" and each.targets:
                strongest = max(each.targets, key=lambda target: target.weight)
                targets.append((index[bone.name], bone_of(strongest.target, strongest.subtarget)))
    return tuple(iks), tuple(pair for pair in targets if pair[1] >= 0)


@contextmanager
def at_rest(armature: bpy.types.Object) -> Iterator[None]:
    position = armature.data.pose_position
    try:
        armature.data.pose_position = "REST"
        yield
    finally:
        armature.data.pose_position = position
