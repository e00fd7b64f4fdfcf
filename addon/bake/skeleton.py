"""From wanted matrices to each bone's own location, rotation and scale, for many frames at once.

With `body_map`, this is all it takes to pose a rig from body poses; it neither changes the rig nor evaluates it.
"""

from collections.abc import Collection
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix

from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array, quaternion_matrix, unit
from ...solver.mechanics.transforms import affine

Axes = tuple[bool, bool, bool]
ALL: Axes = (True, True, True)
NONE: Axes = (False, False, False)


@dataclass(frozen=True)
class Freedom:
    """The channels that may be used to reach a goal."""

    location: Axes = ALL
    rotation: Axes = ALL
    scale: bool = True


@dataclass(frozen=True)
class Basis:
    location: Array  # (frames, 3)
    rotation: Array  # (frames, 4)
    scale: Array  # (frames, 3)

    def matrices(self) -> Array:
        linear = quaternion_matrix(self.rotation) * self.scale[:, None]
        return affine(linear, self.location + np.zeros((len(linear), 3)))


AT_REST = Basis(np.zeros((1, 3)), rotations.IDENTITY[None], np.ones((1, 3)))


def split(matrices: Array) -> Basis:
    """Shear cannot be keyed. What is kept exactly is the Y axis, on whose end a connected child sits."""
    x, y, z = np.moveaxis(matrices[:, :3, :3], -1, 0)
    along = unit(y)
    across = np.cross(along, z)
    x_across = x - along * (x * along).sum(1, keepdims=True)
    aside = unit(across + np.where((x * across).sum(1, keepdims=True) < 0, -x_across, x_across))
    axes = np.stack([aside, along, np.cross(aside, along)], axis=-1)
    return Basis(matrices[:, :3, 3], rotations.from_matrix(axes), (axes * matrices[:, :3, :3]).sum(1))


class Skeleton:
    """Some bones of an armature and all of their ancestors, parents first. Matrices are in the armature's space."""

    def __init__(self, armature: bpy.types.Object, names: Collection[str]) -> None:
        bones = armature.data.bones
        needed = {each.name for name in names for each in (bones[name], *bones[name].parent_recursive)}
        ordered = sorted((bone for bone in bones if bone.name in needed), key=lambda bone: len(bone.parent_recursive))
        self._bones = {bone.name: bone for bone in ordered}
        self.names = list(self._bones)
        self.parent = {bone.name: bone.parent.name if bone.parent else None for bone in ordered}
        self.rest = {bone.name: np.array(bone.matrix_local, float) for bone in ordered}
        self.length = {bone.name: bone.length for bone in ordered}
        self.connected = {bone.name for bone in ordered if bone.use_connect and bone.parent}
        self.mode = {name: armature.pose.bones[name].rotation_mode for name in self.names}

    def ancestors(self, name: str) -> list[str]:
        return [bone.name for bone in self._bones[name].parent_recursive]

    def reach(
        self, goals: dict[str, tuple[Array, Freedom]], effects: dict[str, Array] | None = None
    ) -> dict[str, Basis]:
        """The bases that put bones at their goals, (frames, 4, 4), with every other bone's basis at rest.

        `effects` holds what constraints are expected to add to a bone, in its own space.
        """
        effects = effects or {}
        upstream = {ancestor for name in goals for ancestor in self.ancestors(name)}
        poses: dict[str | None, Array] = {}
        bases = {}
        for name in self.names:
            parent = poses.get(self.parent[name])
            if name in goals:
                goal, freedom = goals[name]
                goal = goal @ np.linalg.inv(effects[name]) if name in effects else goal
                bases[name] = self._limited(name, split(self._convert(name, goal, parent, invert=True)), freedom)
            if name in upstream:
                pose = self.pose(name, bases.get(name, AT_REST), parent)
                poses[name] = pose @ effects[name] if name in effects else pose
        return bases

    def pose(self, name: str, basis: Basis, parent: Array | None) -> Array:
        """The bone's matrices before its constraints."""
        return self._convert(name, basis.matrices(), parent, invert=False)

    def _convert(self, name: str, matrices: Array, parent: Array | None, invert: bool) -> Array:
        bone = self._bones[name]
        parent = np.eye(4)[None] if parent is None else parent
        parent_rest = self.rest[bone.parent.name] if bone.parent else np.eye(4)
        if bone.use_inherit_rotation and bone.use_local_location and (bone.inherit_scale == "FULL" or _rigid(parent)):
            frame = parent @ (np.linalg.inv(parent_rest) @ self.rest[name])
            return (inverted(frame) if invert else frame) @ matrices
        rest = {"matrix_local": bone.matrix_local, "parent_matrix_local": Matrix(parent_rest.tolist())}
        return np.array(
            [
                bone.convert_local_to_pose(Matrix(own), parent_matrix=Matrix(above), invert=invert, **rest)
                for own, above in zip(*(each.tolist() for each in np.broadcast_arrays(matrices, parent)), strict=True)
            ],
            float,
        )

    def about(self, name: str, rotation: Array, axes: Axes) -> Array:
        """The part of the rotation that is about these axes of the bone."""
        if sum(axes) == 1:
            return unit(rotation * [True, *axes] + 1e-12 * rotations.IDENTITY)
        if all(axes):
            return rotation
        order = self.mode[name] if len(self.mode[name]) == 3 else "XYZ"
        return rotations.from_euler(rotations.to_euler(rotation, order) * axes, order)

    def _limited(self, name: str, basis: Basis, freedom: Freedom) -> Basis:
        rotation = self.about(name, basis.rotation, freedom.rotation)
        location = basis.location * (NONE if name in self.connected else freedom.location)
        return Basis(location, rotation, basis.scale if freedom.scale else np.ones_like(basis.scale))


def _rigid(matrices: Array) -> bool:
    linear = matrices[:, :3, :3]
    return bool(abs(linear.transpose(0, 2, 1) @ linear - np.eye(3)).max() < 1e-3)


def inverted(matrices: Array) -> Array:
    """Affine inverses; where a rig has squashed a bone flat there is none, and zeros stand in."""
    x, y, z = np.moveaxis(matrices[:, :3, :3], -1, 0)
    rows = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=1)
    volume = (rows[:, 0] * x).sum(1)[:, None, None]
    linear = np.divide(rows, volume, out=np.zeros_like(rows), where=volume != 0)
    return affine(linear, -np.einsum("fij,fj->fi", linear, matrices[:, :3, 3]))
