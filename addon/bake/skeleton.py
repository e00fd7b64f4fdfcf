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
from ...solver.mechanics.transforms import affine, cross_columns, unit_columns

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
_UNMOVED = AT_REST.matrices()


def split(matrices: Array) -> Basis:
    """Shear cannot be keyed. What is kept exactly is the Y axis, on whose end a connected child sits."""
    x, y, z = linear = matrices[:, :3, :3].T.copy()
    along = unit_columns(y)
    across = cross_columns(along, z)
    x_across = x - along * (x * along).sum(0)
    aside = unit_columns(across + np.where((x * across).sum(0) < 0, -x_across, x_across))
    axes = np.array([aside, along, cross_columns(aside, along)])
    return Basis(matrices[:, :3, 3], rotations.from_matrix(axes.T), (axes * linear).sum(1).T)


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
        self._from_parent = {
            name: np.linalg.inv(self.rest[parent]) @ self.rest[name] if parent else self.rest[name]
            for name, parent in self.parent.items()
        }
        self.length = {bone.name: bone.length for bone in ordered}
        self.connected = {bone.name for bone in ordered if bone.use_connect and bone.parent}
        self.mode = {name: armature.pose.bones[name].rotation_mode for name in self.names}

    def ancestors(self, name: str) -> list[str]:
        return [bone.name for bone in self._bones[name].parent_recursive]

    def reach(
        self,
        goals: dict[str, tuple[Array, Freedom]],
        effects: dict[str, Array] | None = None,
        known: dict[str, Array] | None = None,
        held: dict[str, Basis] | None = None,
    ) -> dict[str, Basis]:
        """The bases that put bones at their goals, (frames, 4, 4), with every other bone's basis at rest.

        `effects` holds what constraints are expected to add to a bone, in its own space. Bones whose matrices are
        `known`, and bases that are `held`, are not worked out.
        """
        effects, known, held = effects or {}, known or {}, held or {}
        upstream: set[str | None] = set()
        for name in reversed(self.names):
            if (name in goals and name not in held) or (name in upstream and name not in known):
                upstream.add(self.parent[name])
        poses: dict[str | None, Array] = {}
        bases = {name: held[name] for name in goals if name in held}
        for name in self.names:
            parent = poses.get(self.parent[name])
            if name in goals and name not in held:
                goal, freedom = goals[name]
                goal = goal @ inverted(effects[name]) if name in effects else goal
                bases[name] = self._limited(name, split(self._convert(name, goal, parent, invert=True)), freedom)
            if name in known:
                poses[name] = known[name]
            elif name in upstream:
                pose = self.pose(name, bases.get(name, AT_REST), parent)
                poses[name] = pose @ effects[name] if name in effects else pose
        return bases

    def pose(self, name: str, basis: Basis, parent: Array | None) -> Array:
        """The bone's matrices before its constraints."""
        return self._convert(name, _UNMOVED if basis is AT_REST else basis.matrices(), parent, invert=False)

    def _convert(self, name: str, matrices: Array, parent: Array | None, invert: bool) -> Array:
        bone = self._bones[name]
        parent = _UNMOVED if parent is None else parent
        if bone.use_inherit_rotation and bone.use_local_location and (bone.inherit_scale == "FULL" or _rigid(parent)):
            frame = parent @ self._from_parent[name]
            return (inverted(frame) if invert else frame) @ matrices
        parent_rest = self.rest[bone.parent.name] if bone.parent else np.eye(4)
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
    x, y, z, offsets = matrices[:, :3].T.copy()
    rows = np.array([cross_columns(y, z), cross_columns(z, x), cross_columns(x, y)])
    volume = (rows[0] * x).sum(0)
    rows *= np.divide(1, volume, out=np.zeros_like(volume), where=volume != 0)
    return affine(rows.transpose(2, 0, 1), -(rows * offsets).sum(1).T)
