"""Writing a rig with its muscle shapes, and one of its own actions, as a .blend, .glb or .fbx."""

from pathlib import Path

import bpy

from ...solver.errors import ThewError
from ...solver.files.atomic import replacing
from ..bake.actions import assign
from ..bake.game_files import name_as_no_bone, select_only, write_fbx, write_glb
from ..bake.game_scene import apply_modifiers, members, set_free, start_at_zero
from ..bake.installing import Changes
from ..rig.actions import Playable, clip_name
from ..silence import quiet


def save_skinned(armature: bpy.types.Object, playable: Playable | None, rig: Path, output: Path) -> list[str]:
    """That action becomes the active one, or a game file's one clip. Returns what the file cannot hold."""
    suffix, lost = output.suffix.lower(), []
    try:
        with replacing(output) as partial, quiet():
            if playable:
                Changes().activate(armature.animation_data, playable.action)
                assign(armature.animation_data, playable.action, playable.slot)
            bpy.context.view_layer.update()
            if suffix == ".blend":
                bpy.ops.wm.save_as_mainfile(filepath=str(partial.resolve()), copy=True)
                return []
            assert playable is not None
            lost = _prepare(armature, playable, same_skeleton=rig.suffix.lower().replace(".gltf", ".glb") == suffix)
            if suffix == ".fbx":
                write_fbx(partial.resolve(), armature, older_clips=False)
            else:
                write_glb(partial.resolve())
    except RuntimeError as error:  # from one of Blender's operators
        raise ThewError(f"cannot write {output}: {str(error).strip().splitlines()[-1]}") from None
    return lost


def _prepare(armature: bpy.types.Object, playable: Playable, same_skeleton: bool) -> list[str]:
    scene, data, action = bpy.context.scene, armature.animation_data, playable.action
    first, last = action.frame_range
    scene.name = clip_name(armature, action.name)  # the exporters name the clip after the scene
    data.use_nla, armature.data.pose_position = False, "POSE"
    scene.frame_end, scene.frame_start = max(round(last), 1), max(round(first), 0)
    length = max(scene.frame_end - scene.frame_start, 1)
    start_at_zero(scene)
    scene.frame_start, scene.frame_end = 0, length
    scene.frame_set(0)
    if not same_skeleton:
        set_free(armature)
        name_as_no_bone(armature)
    lost, chosen = apply_modifiers(armature), members(armature)
    for each in list(chosen) if same_skeleton else ():
        while each := each.parent:
            chosen.add(each)
    select_only(chosen)
    return lost
