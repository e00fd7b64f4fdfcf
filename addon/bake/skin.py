"""The bake's error as it is seen: on the evaluated skin, in the world.

The skin should be where exact bones would put it. What the artist has added on top, such as shape keys or bendy
bones, is part of that.
"""

from dataclasses import dataclass, replace

import bpy
import numpy as np

from ...solver.errors import listed
from ...solver.mechanics.posing import Array
from ..anatomy.geometry import nearest, subsampled, transformed
from ..anatomy.rig_data import Skin
from ..rig.meshes import bound_meshes, is_hidden, vertices_of
from ..rig.modifiers import after_armature, enabled
from ..rig.reading import read_skins
from ..rig.scratch import NAME, Scratch
from ..skin.colours import NAME as COLOURS
from .options import NOTICEABLE, BakeReport
from .skeleton import inverted

INFLUENCES = 12  # more bones than a vertex has in practice
POINTS = 4000  # that are measured, over all meshes
LEAST_POINTS = 200  # of each mesh
SLIGHT = 0.001  # of a mesh's size: what shapes it less is not worth naming
MANY_BONES = "more than four bones to a vertex"  # of the extras, the one that FBX does hold
_OUTWARDS = np.r_[np.eye(3), -np.eye(3), 2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1]  # a cube's faces and corners
_COPYING = {"MIRROR", "ARRAY"}  # after the Armature, they copy the pose as well
_UNMOVING = _COPYING | {"ARMATURE", "BEVEL", "DECIMATE", "MASK", "MULTIRES", "SOLIDIFY", "SUBSURF", "WELD"}
_UNMOVING |= {"EDGE_SPLIT", "TRIANGULATE", "WEIGHTED_NORMAL"}


@dataclass(frozen=True)
class Part:
    """Some points of one mesh, or the heads of the simulated bones."""

    name: str
    bones: Array  # (points,): the name of the bone that moves each most
    wanted: Array  # (frames, points, 3), in the world
    shown: Array
    fault: str = ""  # what can keep it from following its bones
    extras: tuple[str, ...] = ()  # what shapes it beyond four weights to a vertex
    skipped: tuple[str, ...] = ()  # the modifiers that it was measured without


@dataclass(frozen=True)
class Measured:
    parts: list[Part]
    frames: Array
    to_heights: Array  # (3, 3), from a distance in the world

    def added_to(self, report: BakeReport) -> BakeReport:
        """With the largest error of both, and the cause of one that shows."""
        for part in self.parts:
            errors = np.linalg.norm((part.shown - part.wanted) @ self.to_heights.T, axis=-1)
            row, point = np.unravel_index(errors.argmax(), errors.shape)
            error, bone, frame = float(errors.max()), str(part.bones[point]), int(self.frames[row])
            if error > NOTICEABLE and part.fault:
                warning = f'The mesh "{part.name}" is off the take near "{bone}": {part.fault}'
                report = replace(report, warnings=(*report.warnings, warning))
            if part.skipped:
                note = (
                    f'The mesh "{part.name}" is measured before {listed(list(part.skipped))}, which leaves no weights'
                )
                report = replace(report, notes=(*report.notes, note))
            if error > report.error:
                report = replace(report, error=error, worst_bone=bone, worst_frame=frame)
        return report

    def as_shown_by(self, points: Array) -> "Measured":
        """`points` is (frames, any number, 3), from a file that numbers its vertices in a way of its own. Each of
        ours is taken to be the one that stays closest to it throughout."""
        tracks = points.swapaxes(0, 1).reshape(points.shape[1], -1)
        found = (nearest(part.wanted.swapaxes(0, 1).reshape(len(part.bones), -1), tracks)[0] for part in self.parts)
        parts = [
            replace(part, shown=points[:, rows], fault="", skipped=())
            for part, rows in zip(self.parts, found, strict=True)
        ]
        return replace(self, parts=parts)


def measure_skin(armature: bpy.types.Object, names: list[str], frames: Array, wanted: Array | None) -> list[Part]:
    """Play the rig as it is now. `wanted` is (frames, named bones, 4, 4), in the world; without it they are right."""
    meshes = _shown_meshes(armature)
    with Scratch() as scratch:
        skins, copies = read_skins(scratch, armature, meshes, INFLUENCES)
        rig = scratch.copy(armature)  # unlike the original, it is evaluated even if it is hidden and moves nothing
        most = max(POINTS // max(len(meshes), 1), LEAST_POINTS)
        probes = [_Probe(*each, most) for each in zip(meshes, copies, skins, strict=True) if len(each[2].triangles)]
        poses = np.empty((len(frames), len(armature.pose.bones), 4, 4), np.float32)
        places = np.empty((len(frames), 4, 4))
        for row, frame in enumerate(frames):
            scratch.go_to(frame)
            graph = scratch.graph
            evaluated = rig.evaluated_get(graph)
            evaluated.pose.bones.foreach_get("matrix", poses[row].reshape(-1))
            places[row] = evaluated.matrix_world
            for probe in probes:
                probe.look(graph, places[row])
        bones = armature.data.bones
        poses = places[:, None] @ poses[:, [armature.pose.bones.find(bone.name) for bone in bones]].swapaxes(-1, -2)
        shown = poses[:, [bones.find(name) for name in names]]
        wanted = shown if wanted is None else wanted
        deforms = poses @ np.linalg.inv([bone.matrix_local for bone in bones])
        # A bone that is not simulated is right if it is where it should be on the simulated one above it.
        fixes = wanted @ inverted(shown.reshape(-1, 4, 4)).reshape(shown.shape)
        fixes = np.concatenate([fixes, np.broadcast_to(np.eye(4), (len(frames), 1, 4, 4))], axis=1)
        parts = [probe.part(bones, names, deforms, fixes[:, _carriers(bones, names)] @ deforms) for probe in probes]
    return [Part("", np.array(names), wanted[..., :3, 3], shown[..., :3, 3]), *parts]


def skin_outlines(armature: bpy.types.Object, names: list[str]) -> Array:
    """(named bones, 4, points): the outermost points of the skin that each moves most, in the bone's own space."""
    bones, outlines = armature.data.bones, np.zeros((len(names), 4, len(_OUTWARDS)))
    with Scratch() as scratch:
        skins = read_skins(scratch, armature, _shown_meshes(armature), INFLUENCES)[0]
    points = np.concatenate([np.zeros((0, 3)), *(skin.vertices[skin.weights.any(1)] for skin in skins)])
    owners = np.concatenate([np.zeros(0, int), *(skin.bones[skin.weights.any(1), 0] for skin in skins)])
    owners = np.array(_carriers(bones, names))[owners]
    for row, name in enumerate(names):
        if len(own := transformed(np.linalg.inv(bones[name].matrix_local), points[owners == row])):
            outlines[row, :3] = own[(own @ _OUTWARDS.T).argmax(0)].T
    outlines[:, 3] = 1
    return outlines


def _shown_meshes(armature: bpy.types.Object) -> list[bpy.types.Object]:
    meshes = bound_meshes(armature)
    return [obj for obj in meshes if not is_hidden(obj)] or meshes


def _carriers(bones: bpy.types.bpy_prop_collection, names: list[str]) -> list[int]:
    """For each bone, which of the named ones it is or hangs from, or -1."""
    rows = {name: row for row, name in enumerate(names)}
    return [next((rows[b.name] for b in (bone, *bone.parent_recursive) if b.name in rows), -1) for bone in bones]


class _Probe:
    def __init__(self, obj: bpy.types.Object, copy: bpy.types.Object, skin: Skin, most: int) -> None:
        self.obj, self.copy, self.skin = obj, copy, skin
        used = np.unique(skin.triangles)
        loose = used[~skin.weights[used].any(1)]
        one_to_a_bone = used[np.unique(skin.bones[used, 0], return_index=True)[1]]
        self.rows = np.unique(np.r_[subsampled(used, most), subsampled(loose, LEAST_POINTS), one_to_a_bone])
        self.shown: list[Array] = []
        self.alike = True  # its modifiers give the same vertices in every pose
        self.placings: list[Array] = []  # of the mesh, in the armature's space

    def look(self, graph: bpy.types.Depsgraph, armature_place: Array) -> None:
        evaluated = self.copy.evaluated_get(graph)
        place, vertices = np.array(evaluated.matrix_world), vertices_of(evaluated.data)
        alike = len(vertices) == len(self.skin.vertices) and not _remakes(self.copy)
        self.shown.append(transformed(place, vertices[self.rows] if alike else vertices))
        self.alike &= alike
        self.placings.append(inverted(armature_place[None])[0] @ place)

    def part(self, bones: bpy.types.bpy_prop_collection, names: list[str], deforms: Array, exact: Array) -> Part:
        """`deforms` take each bone's skin from rest to the world as it plays, and `exact` as it should."""
        skin, points = self.skin, self.skin.vertices[self.rows]
        indices, weights = skin.bones[self.rows], skin.weights[self.rows].astype(float)
        loose = ~weights.any(1)
        closest = nearest(points[loose], np.array([bones[name].head_local for name in names]))[0]
        indices[loose, 0], weights[loose, 0] = np.array([bones.find(name) for name in names])[closest], 1
        weights /= weights.sum(1, keepdims=True)

        def skinned(matrices: Array, at: Array) -> Array:
            return np.einsum("pi,pijk,pk->pj", weights, matrices[indices, :3], np.c_[at, np.ones(len(at))])

        # A mesh that does not keep its place on the armature is deformed from the wrong one.
        slips = np.array(self.placings) @ inverted(self.placings[0][None])
        slips = np.broadcast_to(np.eye(4), slips.shape) if skin.rigid else slips
        plain = np.array([skinned(each, transformed(slip, points)) for each, slip in zip(deforms, slips, strict=True)])
        wanted = np.array([skinned(each, points) for each in exact])

        extras = _extras(self.copy, [bones[index] for index in np.unique(indices[weights > 0]).tolist()])
        copying = [each.name for each in after_armature(self.copy) if each.type in _COPYING]
        fault = f'its modifier "{copying[0]}" comes after the Armature, and so copies the pose' if copying else ""
        if self.alike:
            shown = np.array(self.shown)
        elif copying:
            shown = np.array([seen[nearest(own, seen)[0]] for own, seen in zip(plain, self.shown, strict=True)])
        else:
            shown = plain
        if not fault and (extras or skin.rigid or self.obj.data.shape_keys):
            wanted += (shown - plain) * (~loose | loose.all() & bool(extras))[:, None]
        if not np.allclose(slips, np.eye(4), atol=1e-3):
            fault = fault or "it does not move with the armature; parent it to that"
        if loose.any():
            fault = fault or "it has vertices with no weights, which stay behind; weight them"
        moved = np.linalg.norm(shown - plain, axis=-1).max() > SLIGHT * np.ptp(wanted[0], axis=0).max()
        extras = extras if moved or not self.alike else []
        extras += [MANY_BONES] * bool((weights[:, 4:].sum(1) > 0.01).any())
        skipped = tuple(each.name for each in enabled(self.obj) if not self.copy.modifiers[each.name].show_viewport)
        return Part(skin.name, np.array(bones.keys())[indices[:, 0]], wanted, shown, fault, tuple(extras), skipped)


def _remakes(obj: bpy.types.Object) -> bool:
    """Whether its vertices may be as many as at rest, and yet be others."""
    return any(each.type in ("DECIMATE", "REMESH", "BOOLEAN") for each in after_armature(obj))


def _extras(obj: bpy.types.Object, bones: list[bpy.types.Bone]) -> list[str]:
    later = after_armature(obj)
    shaping = [each for each in enabled(obj) if each in later or each.type not in _UNMOVING]
    armatures = [each for each in enabled(obj) if each.type == "ARMATURE"]
    found = {
        "bendy bones": any(bone.bbone_segments > 1 for bone in bones),
        "Preserve Volume": any(each.use_deform_preserve_volume for each in armatures),
        "bone envelopes": any(each.use_bone_envelopes for each in armatures),
        "several Armature modifiers": len(armatures) > 1,
    }
    found |= {f'what "{each.name}" does to a pose': True for each in shaping if each.name not in (NAME, COLOURS)}
    return [name for name, present in found.items() if present]
