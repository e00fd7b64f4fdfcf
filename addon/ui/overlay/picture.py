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
from ..units import mass_text
from . import colours, painting
from .flex import flexed_frames, ghost_skin
from .frames import PoseFollower
from .labels import Labels
from .sketches import Balance, Sketch, collider_sketch, joined, limit_fans, limit_sketch

FINE, COARSE = (13, 6), (9, 4)  # a belly's rings and sides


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
    coarse: bool = False  # it is small on the screen
    units: str = "METRIC"


@dataclass
class Layers:
    """Ready to draw, in creature space."""

    muscles: gpu.types.GPUBatch | None = None
    chosen: gpu.types.GPUBatch | None = None  # the muscle being edited, which no other may hide
    ghost: gpu.types.GPUBatch | None = None
    fans: gpu.types.GPUBatch | None = None
    lines: list[gpu.types.GPUBatch] = field(default_factory=list)
    labels: Labels | None = None
    coarse: bool = False


class _Tubes(NamedTuple):
    bellies: Bellies
    triangles: gpu.types.GPUIndexBuf


class _Wires(NamedTuple):
    """A sketch whose lines share their ends."""

    points: Array  # (3, points)
    bodies: Array
    colours: Array
    pairs: gpu.types.GPUIndexBuf


class Picture:
    def __init__(self, draft: Draft, armature: bpy.types.Object, earlier: "Picture | None" = None) -> None:
        self.draft, self.creature = draft, draft.needed_creature()
        self.follower = PoseFollower(self.creature, armature)
        self._pose_rows = [armature.pose.bones.find(name) for name in draft.rig.bone_names]
        self._known: dict[bool, Bellies] = dict(earlier._known) if earlier else {}
        self._tubes: dict[bool, _Tubes] = {}
        self._muscle_names = np.array([muscle.name for muscle in self.creature.muscles])
        self._balance = Balance(self.creature)
        self._wires: tuple[Any, _Wires | None] | None = None
        self._labelled: tuple[Any, list[int], tuple[str, ...]] | None = None
        self._layers: tuple[Any, Layers] | None = None

    def layers(self, pose: Array, wanted: Wanted, activations: Array | None) -> Layers:
        key = pose.tobytes(), wanted, None if activations is None else activations.tobytes()
        if self._layers is None or self._layers[0] != key:
            self._layers = key, self._make_layers(pose, wanted, activations)
        return self._layers[1]

    def _make_layers(self, pose: Array, wanted: Wanted, activations: Array | None) -> Layers:
        layers = Layers(coarse=wanted.coarse)
        frames = still = self.follower.frames(pose)
        if wanted.flex:
            frames = flexed_frames(self.creature, wanted.muscle, wanted.flex, still)
            layers.ghost = self._ghost(pose, still, frames)
        if wanted.muscles and self.creature.muscles:
            (bellies, triangles), chosen = self._tubes_of(wanted.coarse), self._muscle_names == wanted.muscle
            chosen &= wanted.flex > 0 or (wanted.handles == "MUSCLE" and activations is None)
            surface = (*bellies.surface(frames), _tints(bellies, chosen, wanted.flex, activations))
            layers.muscles = painting.surface_batch(*surface, triangles)
            if chosen.any():
                vertices, normals, tints = (each[:, chosen] for each in surface)
                layers.chosen = painting.surface_batch(
                    vertices, normals, tints, painting.triangle_buffer(bellies.triangles(1))
                )
        if wanted.handles == "JOINT" and wanted.body in self.creature.body_index:
            fans = limit_fans(self.creature, self.creature.body_index[wanted.body])
            if len(fans.points):
                layers.fans = painting.flat_batch(carried(frames, fans.bodies, as_columns(fans.points)).T, fans.colours)
        if wires := self._wires_of(wanted):
            ends = carried(frames, wires.bodies, wires.points).T
            layers.lines.append(painting.line_batch(ends, wires.colours, wires.pairs))
        if wanted.balance:
            layers.lines.append(painting.line_batch(*self._balance.lines(still)))
        if wanted.mass or wanted.handles == "MASS":
            layers.labels = self._labels(frames, wanted)
        return layers

    def _tubes_of(self, coarse: bool) -> _Tubes:
        if coarse not in self._tubes:
            bellies = self._known[coarse] = Bellies(self.creature, self._known.get(coarse), *COARSE if coarse else FINE)
            self._tubes[coarse] = _Tubes(bellies, painting.triangle_buffer(bellies.triangles(len(self._muscle_names))))
        return self._tubes[coarse]

    def _labels(self, frames: Array, wanted: Wanted) -> Labels | None:
        """The active body's comes first, and then the heaviest."""
        key, bodies, active = (wanted.mass, wanted.body, wanted.units), self.creature.bodies, wanted.body
        if self._labelled is None or self._labelled[0] != key:
            rows = [index for index, body in enumerate(bodies) if wanted.mass or body.name == active]
            rows.sort(key=lambda index: (bodies[index].name != active, -bodies[index].mass))
            self._labelled = key, rows, tuple(mass_text(bpy.context.scene, bodies[index].mass) for index in rows)
        _, rows, texts = self._labelled
        places = self._balance.body_centres(frames)[rows].tolist()
        return Labels(places, texts, bodies[rows[0]].name == active) if rows else None

    def _wires_of(self, wanted: Wanted) -> _Wires | None:
        key = wanted.colliders, wanted.limits, wanted.body, wanted.handles, wanted.flex != 0, wanted.coarse
        if self._wires is None or self._wires[0] != key:
            parts = []
            for index, body in enumerate(self.creature.bodies):
                editing = wanted.handles if body.name == wanted.body else ""
                # With no skin to make a ghost of, the colliders stand in for it.
                if wanted.colliders or editing == "COLLIDER" or (wanted.flex and not self.draft.meshes):
                    parts.append(collider_sketch(self.creature, index, editing == "COLLIDER", wanted.coarse))
                if wanted.limits or editing == "JOINT":
                    parts.append(limit_sketch(self.creature, index, editing == "JOINT", wanted.coarse))
            self._wires = key, _shared(joined(parts))
        return self._wires[1]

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


def _shared(sketch: Sketch) -> _Wires | None:
    """Within a stroke, each line starts where the last one ended."""
    if not len(sketch.points):
        return None
    rows = np.c_[sketch.points, sketch.bodies, sketch.colours]
    new = np.r_[True, (rows[1:] != rows[:-1]).any(1)]
    pairs = painting.pair_buffer((new.cumsum() - 1).reshape(-1, 2))
    return _Wires(as_columns(sketch.points[new]), sketch.bodies[new], sketch.colours[new], pairs)


def _tints(bellies: Bellies, chosen: Array, flex: float, activations: Array | None) -> Array:
    effort = np.where(chosen, flex, 0.0 if activations is None else np.clip(activations, 0, 1))
    belly = np.array(colours.RELAXED) + effort[:, None] * np.subtract(colours.TENSE, colours.RELAXED)
    if not flex:
        belly[chosen] = colours.CHOSEN
    rings = np.array(colours.TENDON) + bellies.flesh[..., None] * (belly[:, None] - colours.TENDON)
    return np.repeat(rings.astype(np.float32)[None], bellies.sides, 0)
