"""From a rig's file and a take to a baked .blend, .glb or .fbx. This replaces whatever Blender had open."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import bpy

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.files.atomic import PathLike, is_same, replacing
from ...solver.take import Take
from ..rig.opening import enter_object_mode, find_armature, open_rig, require_unharmed, version_warning
from ..settings.declaring import settings_declared
from ..silence import quiet
from .baking import bake_take
from .exporting import bake_game_file
from .options import GAME_SUFFIXES, BakeOptions, BakeReport
from .steps import Progress

SUFFIXES = (".blend", *GAME_SUFFIXES)


def check_output(rig: PathLike, output: PathLike, replace_rig: bool = False) -> None:
    """Refuse, before any long work, an output that `bake_file` would refuse."""
    target = Path(output)
    if target.suffix.lower() not in SUFFIXES:
        raise ThewError(f"cannot write {target}: a bake is saved as {', '.join(SUFFIXES)}")
    if target.is_dir():
        raise ThewError(f"cannot write {target}: it is a folder")
    if not replace_rig and is_same(rig, target):
        raise ThewError(f"{target} is the rig itself; choose another name for the result")


@settings_declared()
def bake_file(
    rig: PathLike,
    take: Take,
    output: PathLike,
    options: BakeOptions | None = None,
    progress: Progress = None,
    *,
    armature: str | None = None,
    fps: float | None = None,
    replace_rig: bool = False,
    placed_at: int | None = None,
) -> BakeReport:
    """The take starts from where the armature object is, at the frame `placed_at` if one is given."""
    check_output(rig, output, replace_rig)
    suffix = Path(output).suffix.lower()
    options = options or BakeOptions()
    if fps is not None and not 1 <= fps <= 1000:
        raise ThewError("the frame rate must be from 1 to 1000 frames a second")
    options.check_fit(suffix)
    obj = open_for_baking(rig, take.creature, output, armature)
    if placed_at is not None:
        bpy.context.scene.frame_set(placed_at)
    return bake_opened(rig, obj, take, output, options, progress, fps)


def bake_opened(
    rig: PathLike,
    obj: bpy.types.Object,
    take: Take,
    output: PathLike,
    options: BakeOptions,
    progress: Progress,
    fps: float | None,
) -> BakeReport:
    """The rest of `bake_file`, for a rig that is open already."""
    suffix = Path(output).suffix.lower()
    if obj.mode == "EDIT" or suffix != ".blend":
        enter_object_mode()
    write, warning = _bake_blend if suffix == ".blend" else bake_game_file, version_warning(rig)
    with writing_to(output):
        report = write(Path(rig), obj, take, Path(output), options, progress, fps)
    return replace(report, warnings=(warning, *report.warnings)) if warning else report


def _bake_blend(
    rig: Path,
    obj: bpy.types.Object,
    take: Take,
    output: Path,
    options: BakeOptions,
    progress: Progress,
    fps: float | None,
) -> BakeReport:
    scene = bpy.context.scene
    if fps is not None:
        scene.render.fps, scene.render.fps_base = round(fps), round(fps) / fps
    report = bake_take(obj, take, options, progress)
    if rig.suffix.lower() != ".blend":  # an artist's own scene keeps its range
        scene.frame_start, scene.frame_end = report.first_frame, report.last_frame
    save_copy(output)
    return report


def open_for_baking(
    rig: PathLike, creature: Creature, output: PathLike, armature: str | None = None
) -> bpy.types.Object:
    """Unless one is named, the armature that the creature was made from."""
    obj = open_rig(rig, armature)
    require_unharmed(rig, output)
    made_from = creature.binding.armature if creature.binding else ""
    if armature is None and getattr(bpy.context.scene.objects.get(made_from), "type", "") == "ARMATURE":
        return find_armature(made_from)
    return obj


def save_copy(output: Path) -> None:
    with replacing(output) as partial, quiet():
        bpy.context.view_layer.update()
        bpy.ops.wm.save_as_mainfile(filepath=str(partial.resolve()), copy=True)


@contextmanager
def writing_to(output: PathLike) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # from one of Blender's operators
        cause = str(error).strip().splitlines()[-1].removeprefix("Error: ")
        raise ThewError(f"cannot write {output}: {cause}") from None
