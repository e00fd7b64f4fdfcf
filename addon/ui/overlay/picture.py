"""One creature's overlay. Each part is worked out when it is first asked for, and again only if its inputs change."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
import gpu
import numpy as np

from ....solver.mechanics.bellies import Bellies
from ....solver.mechanics.posing import Array
from ....solver.mechanics.transforms import as_columns, carried
from ..drafts import Draft
from . import colours, painting
from .flex import flexed_frames, ghost_skin
from .frames import PoseFollower
from .sketches import Balance, Sketch, collider_sketch, joined, limit_fans, limit_sketch


class Wanted(NamedTuple):
    """All that the picture depends on, apart from the creature and its pose."""

    muscles: bool = True
    colliders: bool = False
    limits: bool = False
    mass: bool = False
    balance: bool = False
    muscle: str = ""  # the active one
    body: str = ""  # the active one
    handles: str = "NONE"  # what is being edited shows even if its kind is switched off
    flex: float = 0.0


@dataclass
class Layers:
    """Ready to draw, in creature space."""

    muscles: gpu.types.GPUBatch | None = None
    chosen: gpu.types.GPUBatch | None = None  # the muscle being edited, which no other may hide
    ghost: gpu.types.GPUBatch | None = None
    fans: gpu.types.GPUBatch | None = None
    lines: list[gpu.types.GPUBatch] = field(default_factory=list)
    labels: list[tuple[Array, float, bool]] = field(default_factory=list)  # where, kilograms, is it the active body


class Picture:
    def __init__(self, draft: Draft, armature: bpy.types.Object, earlier: "Picture | None" = None) -> None:
        self.draft, self.creature = draft, draft.needed_creature()
        self.follower = PoseFollower(self.creature, armature)
        self._pose_rows = [armature.pose.bones.find(name) for name in draft.rig.bone_names]
        known: Bellies | None = earlier._bellies if earlier else None
        self._bellies: Bellies | None = Bellies(self.creature, known) if self.creature.muscles else None
        self._balance = Balance(self.creature)
        self._triangles: gpu.types.GPUIndexBuf | None = None
        self._sketch: tuple[Any, Sketch] | None = None
        self._layers: tuple[Any, Layers] | None = None

    def layers(self, pose: Array, wanted: Wanted, activations: Array | None) -> Layers:
        key = pose.tobytes(), wanted, None if activations is None else activations.tobytes()
        if self._layers is None or self._layers[0] != key:
            self._layers = key, self._make_layers(pose, wanted, activations)
        return self._layers[1]

    def _make_layers(self, pose: Array, wanted: Wanted, activations: Array | None) -> Layers:
        layers = Layers()
        frames = still = self.follower.frames(pose)
        if wanted.flex:
            frames = flexed_frames(self.creature, wanted.muscle, wanted.flex, still)
            layers.ghost = self._ghost(pose, still, frames)
        if wanted.muscles and self._bellies:
            if self._triangles is None:
                self._triangles = painting.triangle_buffer(self._bellies.triangles(len(self.creature.muscles)))
            chosen = np.array([muscle.name == wanted.muscle for muscle in self.creature.muscles])
            chosen &= wanted.flex > 0 or (wanted.handles == "MUSCLE" and activations is None)
            surface = (*self._bellies.surface(frames), _tints(self._bellies, chosen, wanted.flex, activations))
            layers.muscles = painting.surface_batch(*surface, self._triangles)
            if chosen.any():
                vertices, normals, tints = (each[:, chosen] for each in surface)
                layers.chosen = painting.surface_batch(
                    vertices, normals, tints, painting.triangle_buffer(self._bellies.triangles(1))
                )
        if wanted.handles == "JOINT" and wanted.body in self.creature.body_index:
            fans = limit_fans(self.creature, self.creature.body_index[wanted.body])
            if len(fans.points):
                layers.fans = painting.flat_batch(carried(frames, fans.bodies, as_columns(fans.points)).T, fans.colours)
        rigid = self._rigid_sketch(wanted)
        if len(rigid.points):
            layers.lines.append(painting.line_batch(carried(frames, rigid.bodies, rigid.points.T).T, rigid.colours))
        if wanted.balance:
            layers.lines.append(painting.line_batch(*self._balance.lines(still)))
        if wanted.mass or wanted.handles == "MASS":
            layers.labels = [
                (centre, body.mass, body.name == wanted.body)
                for body, centre in zip(self.creature.bodies, self._balance.body_centres(frames), strict=True)
                if wanted.mass or body.name == wanted.body
            ]
        return layers

    def _rigid_sketch(self, wanted: Wanted) -> Sketch:
        key = wanted.colliders, wanted.limits, wanted.body, wanted.handles, wanted.flex != 0
        if self._sketch is None or self._sketch[0] != key:
            parts = []
            for index, body in enumerate(self.creature.bodies):
                editing = wanted.handles if body.name == wanted.body else ""
                # With no skin to make a ghost of, the colliders stand in for it.
                if wanted.colliders or editing == "COLLIDER" or (wanted.flex and not self.draft.meshes):
                    parts.append(collider_sketch(self.creature, index, editing == "COLLIDER"))
                if wanted.limits or editing == "JOINT":
                    parts.append(limit_sketch(self.creature, index, editing == "JOINT"))
            whole = joined(parts)
            self._sketch = key, whole._replace(points=as_columns(whole.points).T)
        return self._sketch[1]

    def _ghost(self, pose: Array, still: Array, flexed: Array) -> gpu.types.GPUBatch | None:
        rig = self.draft.rig
        bodies = [self.creature.body_index.get(self.draft.body_of(name), 0) for name in rig.bone_names]
        extra = (flexed @ np.linalg.pinv(still))[bodies]
        deformations = extra @ self.follower.creature_from_armature @ pose[self._pose_rows] @ np.linalg.inv(rig.rest)
        moving = np.abs(extra[:, :3, :3] - np.eye(3)).max((1, 2)) > 1e-3
        vertices, triangles = ghost_skin(rig, self.draft.meshes, deformations, moving)
        if not len(triangles):
            return None
        tints = np.tile(colours.GHOST, (len(vertices), 1))
        return painting.surface_batch(vertices, np.zeros_like(vertices), tints, painting.triangle_buffer(triangles))


def _tints(bellies: Bellies, chosen: Array, flex: float, activations: Array | None) -> Array:
    effort = np.where(chosen, flex, 0.0 if activations is None else np.clip(activations, 0, 1))
    belly = np.array(colours.RELAXED) + effort[:, None] * np.subtract(colours.TENSE, colours.RELAXED)
    if not flex:
        belly[chosen] = colours.CHOSEN
    rings = np.array(colours.TENDON) + bellies.flesh[..., None] * (belly[:, None] - colours.TENDON)
    return np.repeat(rings.astype(np.float32)[None], bellies.sides, 0)
