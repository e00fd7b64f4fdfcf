"""The kinds of creature that are easy to misread, as the tests build them, saved as .blend files."""

import sys
from collections.abc import Iterator
from pathlib import Path

import bpy
from mathutils import Matrix

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support import anatomy_kinds as kinds  # noqa: E402
from support.anatomy_rigs import QUADRUPED, rig_of, to_blender  # noqa: E402
from support.clip_bird import keyed_bird  # noqa: E402

BIRD = "built bird"
KINDS = {
    "built mannequin": kinds.mannequin,
    "built hippo": kinds.hippo,
    "built frog": lambda: kinds.soft_rig_of(kinds.FROG),
    "built figure on its back": kinds.on_its_back,
    "built bare skeleton": lambda: kinds.with_end_bones(QUADRUPED),
    "built barrel": lambda: rig_of(kinds.BARREL),
    BIRD: lambda: kinds.soft_rig_of(kinds.BIRD),
}


def built_rigs(folder: Path) -> Iterator[tuple[str, Path]]:
    folder.mkdir(parents=True, exist_ok=True)
    for name, make in KINDS.items():
        if not (path := folder / f"{name}.blend").exists():
            bpy.ops.wm.read_homefile(use_empty=True)
            rig = make()
            armature = keyed_bird(rig, walking=True) if name == BIRD else to_blender(rig)
            armature.matrix_world = Matrix(rig.world_from_armature.tolist())
            bpy.ops.wm.save_as_mainfile(filepath=str(path))
        yield name, path
