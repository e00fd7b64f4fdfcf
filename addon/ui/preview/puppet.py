"""Holding a rig in the preview's poses, and putting it back exactly.

What it was is noted on the armature itself. An undo step or an automatic save may catch it in mid-preview, and can
then be put right later.
"""

import json
from collections.abc import Callable

import bpy
import numpy as np
from mathutils import Matrix

from ....solver.body.creature import Creature
from ....solver.mechanics.posing import Array, pose_bodies
from ....solver.mechanics.transforms import body_moves
from ...bake.body_map import BodyMap
from ...settings.marks import NOTE, NOTE_VERSION

_CHANNELS = {"location": 3, "rotation_quaternion": 4, "rotation_euler": 3, "rotation_axis_angle": 4, "scale": 3}


def take_hold(armature: bpy.types.Object) -> None:
    if NOTE in armature:
        return
    bones = armature.pose.bones
    live = [(bone, each) for bone in bones for each in bone.constraints if not each.mute]
    armature[NOTE] = json.dumps(
        {
            "version": NOTE_VERSION,
            "bones": bones.keys(),
            "channels": {name: _read(bones, name, size).tolist() for name, size in _CHANNELS.items()},
            "constraints": [(bone.name, constraint.name) for bone, constraint in live],
            "position": armature.data.pose_position,
        }
    )
    for _, constraint in live:
        constraint.mute = True
    if armature.data.pose_position != "POSE":
        armature.data.pose_position = "POSE"


def let_go(armature: bpy.types.Object) -> None:
    if NOTE not in armature:
        return
    before, bones = json.loads(armature[NOTE]), armature.pose.bones
    rows = {name: row for row, name in enumerate(before["bones"])}
    same_count = len(bones) == len(rows)  # then a name that is not known is one that was changed meanwhile
    for name, size in _CHANNELS.items():
        values = _read(bones, name, size)
        for row, bone in enumerate(bones.keys()):
            if bone in rows or same_count:
                values[row] = before["channels"][name][rows.get(bone, row)]
        bones.foreach_set(name, values.ravel())
    for name, constraint_name in before["constraints"]:
        bone = bones.get(name) or (bones[rows[name]] if same_count else None)
        if bone and (constraint := bone.constraints.get(constraint_name)):
            constraint.mute = False
    if armature.data.pose_position != before["position"]:
        armature.data.pose_position = before["position"]
    del armature[NOTE]
    armature.update_tag(refresh={"DATA"})


def _read(bones: bpy.types.bpy_prop_collection, name: str, size: int) -> Array:
    values = np.empty((len(bones), size), np.float32)
    bones.foreach_get(name, values.ravel())
    return values


class Puppet:
    """On a rig with constraints every bone rides on a body, as its constraints are off. On a plain rig, the bones
    that are not simulated keep their own animation."""

    def __init__(self, armature: bpy.types.Object, creature: Creature, body_of: Callable[[str], str]) -> None:
        self.creature, self._map, bones = creature, BodyMap(creature), armature.pose.bones
        self._map.check_rig(armature.name, {bone.name: np.array(bone.head_local) for bone in armature.data.bones})
        self.bone_names = bones.keys()
        listed = {name: index for index, name in enumerate(self._map.names)}
        main = {creature.bodies[self._map.bodies[index]].name: index for index in reversed(listed.values())}
        needed = {each.name for name in listed for each in (bones[name], *bones[name].parent_recursive)}
        posed = list(bones) if any(bone.constraints for bone in bones) else [b for b in bones if b.name in needed]
        # A bendy bone's handles must stay with it, wherever they are parented.
        owners = {
            handle.name: bone.name
            for bone in armature.data.bones
            for handle in (bone.bbone_custom_handle_end, bone.bbone_custom_handle_start)
            if handle and bone.bbone_segments > 1
        }

        def anchor(name: str) -> int:
            name = name if name in listed else owners.get(name, name)
            above = (listed[each.name] for each in bones[name].parent_recursive if each.name in listed)
            return (
                listed[name] if name in listed else main.get(body_of(name), next(above, int(self._map.bodies.argmin())))
            )

        self._anchors = np.array([anchor(bone.name) for bone in posed])
        rest = np.array([bone.bone.matrix_local for bone in posed])
        anchor_rest = np.array([bones[name].bone.matrix_local for name in self._map.names])[self._anchors]
        self._offsets = np.linalg.inv(anchor_rest) @ rest
        place = {bone.name: index for index, bone in enumerate(posed)}
        self._parents = np.array([place[bone.parent.name] if bone.parent else -1 for bone in posed])
        self._from_parent = np.linalg.inv(np.concatenate([rest, np.eye(4)[None]])[self._parents]) @ rest
        self._rows = np.array([bones.find(bone.name) for bone in posed])
        self._unusual = [
            (index, bone.name)
            for index, bone in enumerate(each.bone for each in posed)
            if not (bone.use_inherit_rotation and bone.use_local_location)
        ]

    def pose(self, armature: bpy.types.Object, root: Array, turns: Array) -> None:
        moves = body_moves(self.creature, pose_bodies(self.creature, root, turns))
        wanted = self._map.wanted(moves)[self._anchors] @ self._offsets
        parents = np.concatenate([wanted, np.eye(4)[None]])[self._parents]
        bases = np.linalg.solve(parents @ self._from_parent, wanted)
        for index, name in self._unusual:
            bone = armature.data.bones[name]
            bases[index] = bone.convert_local_to_pose(
                Matrix(wanted[index].tolist()),
                bone.matrix_local,
                parent_matrix=Matrix(parents[index].tolist()),
                parent_matrix_local=bone.parent.matrix_local if bone.parent else Matrix(),
                invert=True,
            )
        everything = _read(armature.pose.bones, "matrix_basis", 16)
        everything[self._rows] = bases.transpose(0, 2, 1).reshape(-1, 16)
        armature.pose.bones.foreach_set("matrix_basis", everything.ravel())
        armature.update_tag(refresh={"DATA"})
