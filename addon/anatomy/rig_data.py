"""A rig as plain arrays: all that the anatomy knows of Blender.

Everything is in the armature's own space and in its rest pose, unless it says otherwise.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...solver.mechanics.posing import Array


@dataclass(frozen=True, eq=False)
class Skin:
    """One mesh bound to the armature. It may be open, overlapping or inside out."""

    name: str
    vertices: Array  # (vertices, 3)
    triangles: Array  # (triangles, 3), integer
    bones: Array  # (vertices, influences), integer: which bones move each vertex
    weights: Array  # (vertices, influences): zero where unused; need not sum to one
    rigid: bool = False  # parented to a bone, not skinned
    hidden: bool = False  # not rendered


@dataclass(frozen=True)
class IkConstraint:
    """An IK constraint: the tail of `bone` reaches for `target`, and the chain bends towards `pole`."""

    bone: int
    target: int
    pole: int = -1


@dataclass(frozen=True, eq=False)
class RigData:
    name: str
    bone_names: tuple[str, ...]  # parents come before their children
    parents: Array  # (bones,), integer: -1 for a root
    rest: Array  # (bones, 4, 4): `Bone.matrix_local`; the head is the origin and Y runs to the tail
    lengths: Array  # (bones,)
    skins: tuple[Skin, ...] = ()
    world_from_armature: Array = field(default_factory=lambda: np.eye(4))  # the world has Z up
    metres_per_unit: float = 1.0  # of the world
    action_poses: tuple[Array, ...] = ()  # for each of some actions, a few poses like `rest`: they show how joints bend
    idle_poses: Array | None = None  # likewise, of its idle or else its walk
    ik_constraints: tuple[IkConstraint, ...] = ()
    constraint_targets: tuple[tuple[int, int], ...] = ()  # (bone, the bone that a constraint makes it follow)
    notes: tuple[str, ...] = ()  # what reading had to leave out
    controls: tuple[int, ...] = ()  # bones whose Deform is off
    constrained: tuple[int, ...] = ()  # bones with a constraint of any kind
    humanoid: tuple[tuple[str, int], ...] = ()  # (a VRM's name for a bone, such as "leftUpperLeg"; the bone)

    def lineage(self, bone: int) -> list[int]:
        """From its root down to this bone."""
        line = [bone]
        while self.parents[line[-1]] >= 0:
            line.append(int(self.parents[line[-1]]))
        return line[::-1]

    @cached_property
    def bone_index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.bone_names)}

    @cached_property
    def depths(self) -> Array:
        """How many ancestors each bone has."""
        depths = np.full(len(self.parents) + 1, -1)
        for bone, parent in enumerate(self.parents):
            depths[bone] = depths[parent] + 1
        return depths[:-1]

    @cached_property
    def heads(self) -> Array:
        return self.rest[:, :3, 3]

    @cached_property
    def tails(self) -> Array:
        return self.heads + self.rest[:, :3, 1] * self.lengths[:, None]
