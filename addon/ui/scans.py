"""A rig, read and measured. That is slow, so a scan is kept along with quick ways to tell that it is out of date."""

import zlib
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ..anatomy.measure import Measure, measure_skin
from ..anatomy.rig_data import RigData
from ..rig.meshes import bound_meshes
from ..rig.reading import read_rig
from .jobs import Progress
from .preview.holding import out_of_preview

Meshes = tuple[str, ...] | None  # as `Plan.meshes`


@dataclass(frozen=True, eq=False)
class Reading:
    rig: RigData
    skeleton: object
    marks: object


@dataclass(frozen=True, eq=False)
class Scan:
    reading: Reading
    meshes: Meshes
    measure: Measure


def read(armature: bpy.types.Object, actions: bool = False) -> Reading:
    with out_of_preview(armature):  # its constraints say much about it
        rig = read_rig(armature, actions)
    return Reading(rig, skeleton_key(armature), quick_marks(armature))


def measured(reading: Reading, meshes: Meshes, earlier: Scan | None, progress: Progress) -> Scan:
    """Touches nothing of Blender's, so it can be a job."""
    if earlier and earlier.meshes == meshes and _same_shape(earlier.reading.rig, reading.rig):
        return replace(earlier, reading=reading)
    return Scan(reading, meshes, measure_skin(reading.rig, meshes, progress))


def skeleton_key(armature: bpy.types.Object) -> object:
    """Changes when a bone is added, deleted, renamed or edited. Quick enough for every redraw."""
    bones = armature.data.bones
    rest, tails = np.empty(16 * len(bones), np.float32), np.empty(3 * len(bones), np.float32)
    bones.foreach_get("matrix_local", rest)
    bones.foreach_get("tail_local", tails)
    return bones.keys(), rest.tobytes(), tails.tobytes()


def quick_marks(armature: bpy.types.Object) -> object:
    """Changes with most else that a reading depends on, and never with the pose. Weights are too slow to include."""
    units = bpy.context.scene.unit_settings
    marks: list[object] = [armature.name, armature.matrix_world.to_3x3(), units.system, units.scale_length]
    marks += [bone.parent.name for bone in armature.data.bones if bone.parent]
    for mesh in bound_meshes(armature):
        places = np.empty(3 * len(mesh.data.vertices), np.float32)
        mesh.data.vertices.foreach_get("co", places)
        modifiers = [(each.type, each.show_viewport, getattr(each, "levels", 0)) for each in mesh.modifiers]
        marks += [
            mesh.name,
            mesh.hide_render,
            mesh.matrix_basis.copy(),
            mesh.parent_bone,
            modifiers,
            zlib.crc32(places.data),
        ]
    return marks


def _same_shape(first: RigData, second: RigData) -> bool:
    def arrays(rig: RigData) -> list[np.ndarray]:
        skins = (each for skin in rig.skins for each in (skin.vertices, skin.triangles, skin.bones, skin.weights))
        return [rig.parents, rig.rest, rig.lengths, rig.world_from_armature, *skins]

    def names(rig: RigData) -> object:
        return rig.bone_names, rig.metres_per_unit, [(skin.name, skin.hidden) for skin in rig.skins]

    return names(first) == names(second) and all(map(np.array_equal, arrays(first), arrays(second)))
