"""Putting a rig in the preview's poses."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ....solver.body.creature import Creature
from ....solver.mechanics.posing import Array, pose_bodies
from ....solver.mechanics.transforms import body_moves
from ....training.performing.beats.script import Script
from ...bake.body_map import BodyMap
from ...bake.eyes import Eyes
from ...bake.fitting import fitted
from .holding import read_channel


class Look(NamedTuple):
    """Where a shot with beats has got to."""

    script: Script
    spans: Sequence[Sequence[int]]
    rate: float
    frame: int


class Puppet:
    """On a rig with constraints every bone rides on a body, as its constraints are off. On a plain rig, the bones
    that are not simulated keep their own animation."""

    def __init__(self, armature: bpy.types.Object, creature: Creature, body_of: Callable[[str], str]) -> None:
        self.creature, self._map, bones = creature, BodyMap(fitted(creature, armature)), armature.pose.bones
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
        self._eyes: tuple[tuple[str, ...] | None, Eyes] | None = None
        self._turned: set[int] = set()
        self._unusual = [
            (index, bone.name)
            for index, bone in enumerate(each.bone for each in posed)
            if not (bone.use_inherit_rotation and bone.use_local_location)
        ]

    def pose(
        self, armature: bpy.types.Object, root: Array, turns: Array, correction: Array, look: Look | None = None
    ) -> None:
        moves = body_moves(self.creature, pose_bodies(self.creature, root, turns))
        wanted = correction @ self._map.wanted(moves)[self._anchors] @ self._offsets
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
        everything = read_channel(armature, "matrix_basis", 16)
        everything[self._rows] = bases.transpose(0, 2, 1).reshape(-1, 16)
        self._turn_eyes(armature, everything, moves, look)
        armature.pose.bones.foreach_set("matrix_basis", everything.ravel())
        armature.update_tag(refresh={"DATA"})

    def _turn_eyes(self, armature: bpy.types.Object, bases: Array, moves: Array, look: Look | None) -> None:
        """Each turns itself, since no constraint aims it now."""
        bones, turned = armature.pose.bones, {}
        if look and any(beat.look_at for beat in look.script.beats):
            if not self._eyes or self._eyes[0] != look.script.eyes:
                self._eyes = look.script.eyes, Eyes(armature, self._map, look.script.eyes)
            eyes = self._eyes[1]
            for name, move in zip(
                eyes.names, eyes.moves(*look[:3], np.array([look.frame]), moves[None])[0], strict=True
            ):
                if not any(each.name in eyes.names for each in bones[name].parent_recursive):
                    rest = np.array(bones[name].bone.matrix_local)
                    turned[bones.find(name)] = np.linalg.inv(rest) @ move @ rest
        for row in self._turned | turned.keys():
            before = bases[row].reshape(4, 4).T if row in self._rows else np.eye(4)
            bases[row] = (before @ turned.get(row, np.eye(4))).T.ravel()
        self._turned = set(turned)
