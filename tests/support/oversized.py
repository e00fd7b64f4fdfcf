"""Files just beyond each limit, for the tests and for benchmarks/limits.py."""

import io
import json
import zipfile

import numpy as np

from support.stored import STORED
from thew.solver.files import limits


def creature_with(key, change):
    def write(path):
        data = json.loads((STORED / "creature.json").read_bytes())
        path.write_text(json.dumps(data | {key: change(data[key][-1])}))

    return write


def megabytes(most):
    def write(path):
        with path.open("wb") as file:
            file.truncate(int(most * 1e6) + 1)  # a hole, which takes no room on the disk

    return write


def text(content):
    return lambda path: path.write_text(content)


def take_with(name, count, kind, stated_bytes=None):
    """With one array replaced by zeros. The archive may state another size for it than it has."""

    def write(path):
        with zipfile.ZipFile(STORED / "take.npz") as sound, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as take:
            for entry in set(sound.namelist()) - {f"{name}.npy"}:
                take.writestr(entry, sound.read(entry))
            np.save(array := io.BytesIO(), np.zeros(count, kind))
            take.writestr(f"{name}.npy", array.getvalue())
            take.filelist[-1].file_size = stated_bytes or take.filelist[-1].file_size

    return write


def rig_with(vertices=4, bones=1, subdivisions=0):
    def write(path):
        import bpy

        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.ops.object.armature_add(enter_editmode=True)
        armature, side = bpy.context.object, int(np.ceil(vertices**0.5))
        for index in range(1, bones):
            armature.data.edit_bones.new(f"{index}").tail = (0, 0, 1)
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=side - 1, y_subdivisions=side - 1, calc_uvs=False)
        bpy.context.object.modifiers.new("Armature", "ARMATURE").object = armature
        if subdivisions:
            bpy.context.object.modifiers.new("Subdivision", "SUBSURF").levels = subdivisions
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)

    return write


def long_paths(muscle):
    points = [{}] * limits.MOST_PATH_POINTS
    return [muscle | {"path": points}] * (limits.MOST_POINTS_IN_ALL // len(points) + 1)


# By the file's name: how to write it, and what the refusal says.
OVERSIZED = {
    "bodies.json": (creature_with("bodies", lambda body: [body] * (limits.MOST_BODIES + 1)), "1,001 bodies"),
    "muscles.json": (creature_with("muscles", lambda each: [each] * (limits.MOST_MUSCLES + 1)), "10,001 muscles"),
    "colliders.json": (
        creature_with("bodies", lambda body: [body | {"colliders": body["colliders"][:1] * 2001}]),
        "2,001 colliders",
    ),
    "points.json": (creature_with("muscles", long_paths), "points on the muscles' paths"),
    "values.json": (text(f"[{'[],' * 6_000_000}0]"), "limit of 1,000,000 values"),
    "depth.json": (text("[" * 900_000), "nested too deeply"),
    "size.json": (megabytes(limits.JSON_MEGABYTES), "limit of 20 MB"),
    "size.toml": (megabytes(limits.TOML_MEGABYTES), "limit of 0.1 MB"),
    "depth.toml": (text("a." * 49_000 + "a = 1"), "more than 200 dots"),
    "size.safetensors": (megabytes(limits.TENSOR_MEGABYTES), "limit of 1000 MB"),
    "size.npz": (megabytes(limits.TAKE_MEGABYTES), "limit of 2000 MB"),
    "frames.npz": (take_with("time", limits.MOST_TAKE_FRAMES + 1, "f8"), "1,000,001 frames"),
    "unpacked.npz": (take_with("positions", 1, "f8", stated_bytes=2_100_000_000), "unpacks to more than"),
    "creature.npz": (take_with("creature", 20_000_001, "u1"), "limit of 20 MB"),
    "size.blend": (megabytes(limits.RIG_MEGABYTES), "limit of 4000 MB"),
    "bones.blend": (rig_with(bones=limits.MOST_BONES + 1), "10,001 bones"),
    "vertices.blend": (rig_with(vertices=limits.MOST_VERTICES + 1), "vertices of skin"),
    "subdivided.blend": (rig_with(vertices=10_000, subdivisions=5), "vertices of skin"),
}


def command_for(path):
    """The arguments of a `thew` command that reads the file."""
    output = path.with_name("output")
    words = {
        ".json": ["check", path],
        ".toml": ["train", STORED / "creature.json", "--task", path, "-o", output],
        ".safetensors": ["play", path, "-o", output.with_suffix(".npz")],
        ".npz": ["bake", "rig.blend", path, "-o", output.with_suffix(".blend")],
        ".blend": ["rig", path, "-o", output.with_suffix(".json")],
    }
    return list(map(str, words[path.suffix]))
