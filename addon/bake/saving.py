"""From a rig's file and a take to a baked .blend, .glb or .fbx. This replaces whatever Blender had open."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import bpy

from ...solver.errors import ThewError
from ...solver.files.atomic import PathLike, replacing
from ...solver.take import Take
from ..rig.actions import bone_in_path
from ..rig.meshes import bound_meshes
from ..rig.opening import find_armature, open_rig, require_unharmed
from ..settings.declaring import settings_declared
from ..silence import quiet
from .actions import playing_fcurves
from .baking import bake_take
from .options import BakeOptions, BakeReport
from .wiring import is_transform

SUFFIXES = (".blend", ".glb", ".fbx")


def check_output(rig: PathLike, output: PathLike, replace_rig: bool = False) -> None:
    """Refuse, before any long work, an output that `bake_file` would refuse."""
    target = Path(output)
    if target.suffix.lower() not in SUFFIXES:
        raise ThewError(f"cannot write {target}: a bake is saved as {', '.join(SUFFIXES)}")
    if target.is_dir():
        raise ThewError(f"cannot write {target}: it is a folder")
    if not replace_rig and target.exists() and Path(rig).exists() and target.samefile(rig):
        raise ThewError(f"{target} is the rig itself; choose another name for the result")


@settings_declared()
def bake_file(
    rig: PathLike,
    take: Take,
    output: PathLike,
    options: BakeOptions | None = None,
    progress: Callable[[float], None] | None = None,
    *,
    armature: str | None = None,
    fps: float | None = None,
    replace_rig: bool = False,
) -> BakeReport:
    check_output(rig, output, replace_rig)
    suffix = Path(output).suffix.lower()
    options = options or BakeOptions()
    if fps is not None and not 1 <= fps <= 1000:
        raise ThewError("the frame rate must be from 1 to 1000 frames a second")
    if suffix != ".blend" and (options.start_frame or 0) < 0:
        raise ThewError(f"a {suffix} file cannot start before frame zero")
    if suffix != ".blend" and options.nla_strip:
        raise ThewError(f"a {suffix} file cannot hold an NLA strip")
    obj = open_rig(rig, armature)
    require_unharmed(rig, output)
    made_from = take.creature.binding.armature if take.creature.binding else ""
    if armature is None and getattr(bpy.context.scene.objects.get(made_from), "type", "") == "ARMATURE":
        obj = find_armature(made_from)
    render = bpy.context.scene.render
    if suffix != ".blend":  # Blender's exporters and importers disagree about rates such as 29.97
        fps = max(round(fps or render.fps / render.fps_base), 1)
    if fps is not None:
        render.fps, render.fps_base = round(fps), round(fps) / fps
    if obj.mode == "EDIT":
        bpy.ops.object.mode_set(mode="OBJECT")
    # A game file holds no controls, only what they did.
    report = bake_take(obj, take, options if suffix == ".blend" else replace(options, onto="deform"), progress)
    if suffix != ".blend" or Path(rig).suffix.lower() != ".blend":  # an artist's own scene keeps its range
        bpy.context.scene.frame_start, bpy.context.scene.frame_end = report.first_frame, report.last_frame
    with replacing(output) as partial, quiet():
        try:
            if suffix == ".blend":
                bpy.context.view_layer.update()
                bpy.ops.wm.save_as_mainfile(filepath=str(partial.resolve()), copy=True)
            else:
                _export(obj, report, partial.resolve())
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1].removeprefix("Error: ")
            raise ThewError(f"cannot write {output}: {cause}") from None
    return report


def _export(armature: bpy.types.Object, report: BakeReport, path: Path) -> None:
    """The armature with every bone and no added ones, what it moves, its ground, and the baked action alone."""
    scene, layer = bpy.context.scene, bpy.context.view_layer
    scene.name = report.action  # the exporters name the clip after the scene
    scene.frame_set(report.first_frame)
    if layer.objects.active and layer.objects.active.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    chosen = {
        armature,
        *(bpy.data.objects[name] for name in report.grounds),
        *(obj for obj in (*bound_meshes(armature), *armature.children_recursive) if not obj.hide_render),
    }
    for obj in list(chosen):
        while obj := obj.parent:
            chosen.add(obj)
    collection = bpy.data.collections.new("Export")  # an object in a hidden collection cannot be selected
    scene.collection.children.link(collection)
    for obj in chosen:
        collection.objects.link(obj)
        obj.hide_viewport = obj.hide_select = False
    layer.update()
    for obj in layer.objects:
        obj.hide_set(False)
        obj.select_set(obj in chosen)
    if path.suffix.lower() == ".glb":
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            export_format="GLB",
            use_selection=True,
            use_active_scene=True,
            export_animation_mode="SCENE",
            export_anim_scene_split_object=False,
            export_force_sampling=True,
            export_def_bones=False,
            export_extras=False,
        )
    else:
        _rest_before(armature, report.first_frame)
        bpy.ops.export_scene.fbx(
            filepath=str(path),
            use_selection=True,
            add_leaf_bones=False,
            use_armature_deform_only=False,
            use_mesh_modifiers=False,
            bake_anim_use_all_actions=False,
            bake_anim_use_nla_strips=False,
            bake_anim_simplify_factor=0.0,
            path_mode="COPY",
            embed_textures=True,
        )


def _rest_before(armature: bpy.types.Object, first_frame: int) -> None:
    """FBX takes the current frame's pose for the skeleton's own, so go to a frame that shows the rest pose."""
    for fcurve in playing_fcurves(armature.animation_data):
        if bone_in_path(fcurve.data_path) and is_transform(fcurve.data_path):
            setting = bpy.types.PoseBone.bl_rna.properties[fcurve.data_path.rpartition(".")[2]]
            fcurve.keyframe_points.insert(first_frame - 1, setting.default_array[fcurve.array_index], options={"FAST"})
            for modifier in fcurve.modifiers:
                modifier.mute |= modifier.type == "CYCLES" and fcurve.range()[0] == first_frame - 1
    bpy.context.scene.frame_set(first_frame - 1)
