"""Objects of the scene as solids, with their modifiers, instances and animation. They are read from copies."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ...solver.errors import ThewError, listed, unknown
from ...solver.files.limits import MOST_SOLID_TRIANGLES, MOST_SOLIDS, require_at_most
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from ...solver.mechanics.transforms import affine
from ...solver.solids import Solid, checked_set
from ..anatomy.geometry import transformed
from ..settings.declaring import settings_declared
from ..settings.marks import MESH_MARK, PROP
from .meshes import carrying_bone, is_skinned, likely_vertices, vertices_of
from .scratch import Scratch

SHAPED = ("MESH", "CURVE", "SURFACE", "FONT")
DEFORMING = ("ARMATURE", "CLOTH", "SOFT_BODY", "MESH_SEQUENCE_CACHE", "MESH_CACHE", "WAVE", "OCEAN")
STILL = 1e-6  # of its size, or in radians: a pose that differs less is the same
RESCALED = 0.01


@dataclass(frozen=True)
class SolidSet:
    solids: tuple[Solid, ...] = ()
    notes: tuple[str, ...] = ()  # what is not as it is in the scene


def can_be_solid(obj: bpy.types.Object) -> bool:
    return MESH_MARK not in obj and (obj.type in SHAPED or bool(obj.instance_collection))


def chosen_solids(
    scene: bpy.types.Scene, armature: bpy.types.Object | None = None, names: Iterable[str] = ()
) -> list[bpy.types.Object]:
    """Those that the scene marks as solid, and the objects or collections named. None is part of this rig."""

    def is_own(obj: bpy.types.Object) -> bool:
        return armature is not None and bool(is_skinned(obj, armature) or carrying_bone(obj, armature))

    with settings_declared():
        found = [obj for obj in scene.objects if obj.thew_solid.use]
        found += scene.thew_solids.all_objects if scene.thew_solids else []
    objects, collections = (
        {each.name: each for each in kind} for kind in (scene.objects, scene.collection.children_recursive)
    )
    for name in names:
        known = objects | collections
        meant = [name] if name in known else [each for each in known if each.casefold() == name.strip().casefold()]
        if len(meant) != 1:
            raise unknown(
                "object or collection", name, [*collections, *(n for n, o in objects.items() if can_be_solid(o))]
            )
        obj = objects.get(meant[0])
        if obj and is_own(obj):
            raise ThewError(f'"{obj.name}" moves with the creature, so it cannot be one of its solids')
        # An importer's empty stands for the meshes under it.
        own = ([obj] if can_be_solid(obj) else obj.children_recursive) if obj else collections[meant[0]].all_objects
        if not any(map(can_be_solid, own)):
            raise ThewError(f'"{meant[0]}" has no faces to collide with')
        found += own
    return sorted({obj for obj in found if can_be_solid(obj) and not is_own(obj)}, key=lambda obj: obj.name_full)


def read_solids(
    objects: Sequence[bpy.types.Object], from_world: Array, frames: Sequence[float], rate: float
) -> SolidSet:
    """`from_world` takes the scene to creature space. The first of the `frames` is time zero, at `rate` a second."""
    if not objects:
        return SolidSet()
    require_at_most(MOST_SOLIDS, len(objects), "solids")
    for obj in (each for each in objects if each.type == "MESH"):  # before Blender spends minutes on subdividing it
        require_at_most(8 * MOST_SOLID_TRIANGLES, likely_vertices(obj), f'vertices in the solid "{obj.name}"')
    with settings_declared():
        settings = [(obj.thew_solid.friction, obj.thew_solid.mass * obj.thew_solid.loose) for obj in objects]
    with Scratch() as scratch:
        copies = [as_keyed_by_artist(scratch, obj) for obj in objects]
        scratch.go_to(frames[0])
        graph = scratch.graph
        shapes = _shapes(graph, copies)
        places = [[np.array(copy.evaluated_get(graph).matrix_world)] for copy in copies]
        # A prop's parent or constraints do not hold it back: only keys of its own do.
        moving = [i for i, copy in enumerate(copies) if (_has_keys if settings[i][1] else _may_move)(copy)]
        for frame in frames[1:] if moving else ():
            scratch.go_to(frame)
            for index in moving:
                places[index].append(np.array(copies[index].evaluated_get(graph).matrix_world))
    times, solids = (np.array(frames, float) - frames[0]) / rate, []
    faceless, rescaled = list[str](), list[str]()
    for obj, (points, triangles), own, (friction, mass) in zip(objects, shapes, places, settings, strict=True):
        placed, points = from_world @ np.array(own), transformed(from_world, points)
        if not (np.isfinite(placed).all() and np.isfinite(points).all()):
            raise ThewError(f'the solid "{obj.name}" has a place or a vertex that is not a finite number')
        sides = points[triangles[:, 1:]] - points[triangles[:, :1]]
        if not np.cross(sides[:, 0], sides[:, 1]).any():
            faceless.append(obj.name)
            continue
        poses, sizes = rigid_part(placed), np.linalg.norm(placed[:, :3, :3], axis=1)
        rescaled += [obj.name] * bool(abs(sizes - sizes[0]).max() > RESCALED * sizes.max())
        vertices, turns = transformed(np.linalg.inv(poses[0]), points), rotations.from_matrix(poses[:, :3, :3])
        kept = slice(_last_move(poses, float(np.ptp(vertices, axis=0).max())) + 1)
        solids.append(
            Solid(obj.name, vertices, triangles, friction, times[kept], poses[kept, :3, 3], turns[kept], mass)
        )
    rescaled += [obj.name for obj in objects if _deforms(obj) and obj.name not in rescaled]
    notes = [f"{listed(faceless)} has no faces, so nothing collides with it."] * bool(faceless)
    notes += [f"{listed(rescaled)} changes its shape, but collides with that of its first frame."] * bool(rescaled)
    return SolidSet(checked_set(solids), tuple(notes))


def rigid_part(matrices: Array) -> Array:
    """(frames, 4, 4) without scale, shear or mirroring."""
    linear = matrices[:, :3, :3]
    mirrored = np.where(np.linalg.det(linear) < 0, -1, 1)[:, None, None]
    return affine(rotations.nearest(linear * mirrored), matrices[:, :3, 3])


def as_keyed_by_artist(scratch: Scratch, obj: bpy.types.Object) -> bpy.types.Object:
    """A copy. If a bake has keyed the object as a prop, the copy has what it had before."""
    copy = scratch.copy(obj)
    data = copy.animation_data
    if before := data and data.action and data.action.get(PROP):
        data.action = action = before.get("action")
        for slot in getattr(action, "slots", ()):
            if slot.identifier == before.get("slot"):
                data.action_slot = slot
        for name, values in before["transform"].items():
            setattr(copy, name, values[:])
    return copy


def _shapes(graph: bpy.types.Depsgraph, copies: list[bpy.types.Object]) -> list[tuple[Array, Array]]:
    """For each, the vertices in the world and the triangles of all the meshes that it makes."""
    parts = {copy: ([np.zeros((0, 3))], [np.zeros((0, 3), int)]) for copy in copies}
    counts, total = dict.fromkeys(copies, 0), 0
    for instance in graph.object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original
        if owner in parts and instance.object.type == "MESH":
            mesh = instance.object.data
            total += len(mesh.loops) - 2 * len(mesh.polygons)
            require_at_most(MOST_SOLID_TRIANGLES, total, "triangles in the solids")
            triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
            mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
            parts[owner][0].append(transformed(np.array(instance.matrix_world), vertices_of(mesh)))
            parts[owner][1].append(triangles + counts[owner])
            counts[owner] += len(mesh.vertices)
    return [(np.concatenate(points), np.concatenate(triangles)) for points, triangles in parts.values()]


def _has_keys(obj: bpy.types.Object) -> bool:
    data = obj.animation_data
    return bool(data and (data.action or data.nla_tracks))


def _may_move(obj: bpy.types.Object) -> bool:
    parent = obj.parent
    on_curve = parent and parent.type == "CURVE"
    return bool(obj.animation_data or obj.constraints or on_curve or (parent and _may_move(parent)))


def _deforms(obj: bpy.types.Object) -> bool:
    shape_keys = getattr(obj.data, "shape_keys", None)
    keyed = shape_keys and shape_keys.animation_data
    return bool(keyed or any(each.type in DEFORMING and each.show_viewport for each in obj.modifiers))


def _last_move(poses: Array, size: float) -> int:
    changes = abs(np.diff(poses[:, :3], axis=0)) / (1, 1, 1, size)
    return int(np.flatnonzero(changes.max((1, 2), initial=0) > STILL).max(initial=-1)) + 1
