"""Skinned Rigify characters: generated control rigs, each with one continuous mesh weighted to its DEF bones."""

import hashlib
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from thew.addon.samples import shapes, skin
from thew.cli.exiting import leave_process
from thew.solver.files.atomic import replacing

CACHE = Path(__file__).resolve().parents[2] / ".pytest_cache" / "rigify"

# The flesh's radius at each end of a metarig bone, and its width over its depth. The first pattern that fits counts.
HUMAN = {
    "spine": (0.115, 0.11, 1.35), "spine.00[12]": (0.105, 0.11, 1.3), "spine.003": (0.125, 0.075, 1.35),
    "spine.00[45]": (0.055, 0.055), "spine.006": (0.07, 0.05), "shoulder.L": (0.035, 0.05),
    "upper_arm.L": (0.058, 0.042), "forearm.L": (0.045, 0.03), "hand.L": (0.03, 0.034), "breast.L": (0.03, 0.022),
    "pelvis.L": (0.05, 0.025), "thigh.L": (0.085, 0.058), "shin.L": (0.06, 0.04), "foot.L": (0.045, 0.04),
    "toe.L": (0.036, 0.03, 1.25),
}  # fmt: skip
WOLF = {
    "spine": (0.04, 0.02), "spine.00[12]": (0.045, 0.045), "spine.003": (0.035, 0.045), "spine.00[45]": (0.11, 0.11),
    "spine.00[678]": (0.13, 0.14), "spine.009": (0.11, 0.1), "spine.010": (0.1, 0.095), "spine.011": (0.095, 0.07),
    "shoulder.L": (0.05, 0.055), "breast.L": (0.08, 0.05), "pelvis.L": (0.04, 0.05), "front_thigh.L": (0.065, 0.042),
    "thigh.L": (0.085, 0.05), "*shin.L": (0.042, 0.028), "*foot.L": (0.027, 0.028), "*toe.L": (0.036, 0.03),
    "nose*": (0.028, 0.028), "jaw*": (0.025, 0.025), "ear*": (0.02, 0.02), "cheek*": (0.03, 0.03),
}  # fmt: skip
HORSE = {
    "tail.*": (0.05, 0.05), "spine.001": (0.17, 0.24), "spine.006": (0.29, 0.2, 0.85), "spine.*": (0.27, 0.28, 0.9),
    "neck.001": (0.19, 0.17, 0.7), "neck.002": (0.17, 0.15, 0.7), "neck.*": (0.14, 0.13, 0.75), "head": None,
    "skull": (0.13, 0.07), "skull.L": (0.05, 0.03), "jaw*": (0.06, 0.05), "eye.L": None, "mane_top*": None,
    "shoulder.L": (0.08, 0.1), "breast.L": (0.1, 0.04), "pelvis.L": (0.08, 0.08), "chest": None, "abdomen": None,
    "hip": None, "upper_arm.L": (0.12, 0.08), "thigh.L": (0.15, 0.11), "forearm.L": (0.075, 0.05),
    "lower_leg.L": (0.105, 0.055), "*foot.L": (0.05, 0.042), "*toe.L": (0.047, 0.045), "*hoof.L": (0.05, 0.06),
}  # fmt: skip

# Flesh that follows no bone: a heel and a skull, a ribcage and a muzzle, a crest and a brisket.
HUMAN_PADDING = [
    shapes.Shape("DEF-foot.L", (0.098, 0.04, 0.02), (0.098, -0.05, 0.02), (0.042, 0.042)),
    shapes.Shape("DEF-spine.006", (0, -0.065, 1.81), (0, -0.05, 1.92), (0.075, 0.1)),
]
WOLF_PADDING = [
    shapes.Shape("DEF-spine.008", (0, -0.1, 0.68), (0, -0.27, 0.64), (0.11, 0.125)),
    shapes.Shape("DEF-spine.011", (0, -0.56, 0.87), (0, -0.76, 0.8), (0.1, 0.055)),
]
HORSE_PADDING = [
    shapes.Shape("DEF-neck.001", (0, -0.55, 1.55), (0, -0.95, 1.72), (0.15, 0.13), squash=(0.7, 1, 1)),
    shapes.Shape("DEF-spine.006", (0, -0.45, 1.17), (0, -0.7, 1.12), (0.2, 0.19)),
]
KINDS = {
    "basic_human": (HUMAN, HUMAN_PADDING, 0.022),
    "human": (HUMAN, HUMAN_PADDING, 0.02),
    "wolf": (WOLF, WOLF_PADDING, 0.02),
    "horse": (HORSE, HORSE_PADDING, 0.036),
}


def rigify_file(kind):
    """The path of a .blend with the armature "rig" and the mesh "Skin", made on first use. Never write to it."""
    import bpy

    sources = b"".join(Path(path).read_bytes() for path in (__file__, shapes.__file__, skin.__file__))
    path = CACHE / f"{kind}-{bpy.app.version[0]}.{bpy.app.version[1]}-{hashlib.sha256(sources).hexdigest()[:8]}.blend"
    if not path.exists():
        # In a process of its own, because Rigify leaves Blender unable to shut down.
        made = subprocess.run([sys.executable, "-P", __file__, kind, path], capture_output=True, text=True, timeout=900)
        assert made.returncode == 0, made.stderr
    return path


def _generate(kind, path):
    import bpy

    from thew.addon.samples.scene import attach_skin

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.preferences.addon_enable(module="rigify")
    getattr(bpy.ops.object, f"armature_{kind}_metarig_add")()
    metarig = bpy.context.object
    bpy.ops.pose.rigify_generate()
    rig = bpy.data.objects["rig"]
    girths, padding, spacing = KINDS[kind]
    flesh = [*_flesh(rig, metarig, girths, spacing), *padding]
    attach_skin(rig, skin.mesh_shapes(flesh, spacing), "Skin", (0.5, 0.5, 0.5))
    metarig.hide_set(True)
    with replacing(path) as partial:
        bpy.ops.wm.save_as_mainfile(filepath=str(partial), compress=True, copy=True)


def _flesh(rig, metarig, girths, spacing):
    for bone in rig.data.bones:
        if not bone.use_deform or "R" in bone.name.split("."):
            continue
        name = bone.name.removeprefix("DEF-")
        # The second half of a limb that was split for twisting has no metarig bone of its own.
        source = metarig.data.bones.get(name) or metarig.data.bones.get(name.rpartition(".")[0]) or bone
        girth = next((g for pattern, g in girths.items() if fnmatchcase(source.name, pattern)), (0.9 * spacing,) * 2)
        if girth:
            ends = bone.head_local, bone.tail_local
            radii = np.interp([(end - source.head_local).length for end in ends], [0, source.length], girth[:2])
            squash = (girth[2] if len(girth) > 2 else 1.0, 1.0, 1.0)
            yield shapes.Shape(bone.name, *map(tuple, ends), tuple(radii), spacing / 2, squash)


if __name__ == "__main__":
    _generate(*sys.argv[1:])
    leave_process(0)
