"""From a rig's file and its drills to one file of clips. This replaces whatever Blender had open."""

from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.files.atomic import PathLike, replacing, require_same_kind
from ...training.performing.drill_files import Drills
from ..anatomy.placement import as_matrix
from ..bake.actions import ActionWriter, assign, fcurves_of
from ..bake.baking import bake_and_measure, baked_motion
from ..bake.body_map import BodyMap
from ..bake.curves import constant
from ..bake.exporting import ignored_options
from ..bake.game_files import name_as_no_bone, points_at, select_only, write_fbx, write_glb
from ..bake.game_scene import apply_mirrors, apply_modifiers, members, set_free
from ..bake.installing import Changes
from ..bake.options import GAME_SUFFIXES, BakeOptions, BakeReport
from ..bake.saving import check_output, open_for_baking, save_copy, writing_to
from ..bake.skin import MANY_BONES, Measured
from ..bake.steps import Progress, finish
from ..bake.wiring import is_transform
from ..rig.actions import bone_in_path
from ..rig.opening import enter_object_mode, open_rig, version_warning
from ..settings.declaring import settings_declared
from ..silence import quiet
from .cutting import GameClip, cut_clips, lead_leg
from .presets import GAME_RATE, Preset, check_set
from .table import Table, load_table, row_of, save_table, table_path

Baked = list[tuple[GameClip, BakeOptions, BakeReport, Measured]]
_FACING_MINUS_Y = Matrix.Rotation(-np.pi / 2, 4, "Z")  # which the exporters turn to +Z


def check_set_output(rig: PathLike, output: PathLike, preset: Preset | None, options: BakeOptions) -> None:
    check_output(rig, output)
    check_set(Path(output).suffix.lower(), preset, options)
    require_same_kind(table_path(output), load_table, "game set's table")


@settings_declared()
def write_set(
    rig: Path,
    drills: Drills,
    output: Path,
    preset: Preset | None,
    options: BakeOptions,
    progress: Progress = None,
    *,
    armature: str | None = None,
    fps: float | None = None,
) -> Table:
    check_set_output(rig, output, preset, options)
    clips, left_out = cut_clips(drills)
    if not clips:
        raise ThewError(f"there is no clip to write: {'; '.join(dict.fromkeys(left_out.values()))}")
    creature, suffix = clips[0].take.creature, output.suffix.lower()
    obj = open_for_baking(rig, creature, output, armature)
    enter_object_mode()
    scene, for_game, warnings = bpy.context.scene, suffix in GAME_SUFFIXES, [version_warning(rig)]
    rate = fps or (GAME_RATE if preset else scene.render.fps / scene.render.fps_base)
    scene.render.fps, scene.render.fps_base = max(round(rate), 1), 1 if for_game else round(rate) / rate
    rate, lost = scene.render.fps / scene.render.fps_base, []
    # Engines find bones by their whole path, so a file of the rig's own kind keeps all that is above them.
    same_skeleton = not preset and rig.suffix.lower().replace(".gltf", ".glb") == suffix
    assert creature.binding
    from_creature = Matrix(as_matrix(creature.binding.armature_from_creature).tolist())
    if for_game:
        warnings += ignored_options(suffix, options, fps, scene.render.fps)
        muscles = "none" if options.muscles == "properties" else options.muscles
        options = replace(options, onto="deform", keys="all", tolerance=0.0, muscles=muscles)
        _clear_animation(obj)
        if not same_skeleton:
            set_free(obj, _FACING_MINUS_Y @ (obj.matrix_world @ from_creature).inverted_safe() if preset else None)
        lost = apply_mirrors(obj) if muscles == "skin" else []
    notes = _add_root_bone(obj, creature) if preset else []
    scale = (obj.matrix_world @ from_creature).median_scale
    baked = _bake(obj, clips, preset, options, for_game, left_out, progress)
    with writing_to(output):
        if for_game:
            extras = (extra for *_, measured in baked for part in measured.parts for extra in part.extras)
            lost += [extra for extra in extras if (extra, suffix) != (MANY_BONES, ".fbx")]
            with replacing(output) as partial, quiet():
                lost += apply_modifiers(obj)
                _export(obj, partial.resolve(), same_skeleton, options)
                baked = _as_written(partial.resolve(), baked, rate)
        else:
            scene.frame_start, scene.frame_end = baked[0][2].first_frame, baked[0][2].last_frame
            save_copy(output)
    rows = (
        row_of(report.action, baked_motion(clip.take, own, rate)[0], clip.loop, scale, clip.turns, report.error)
        for clip, own, report, _ in baked
    )
    warnings += [line for _, _, report, _ in baked for line in (*report.warnings, *report.fallbacks)]
    table = Table(
        file=output.name,
        rate=rate,
        root_motion=options.root_motion,
        lead_leg=creature.legs[lead_leg(creature)].name if creature.legs else "",
        clips=tuple(rows),
        left_out=left_out,
        notes=(*notes, *[f"A {suffix} file cannot hold {', '.join(dict.fromkeys(lost))}"] * bool(lost)),
        warnings=tuple(dict.fromkeys(filter(None, warnings))),
    )
    save_table(table, table_path(output))
    return table


def _clear_animation(armature: bpy.types.Object) -> None:
    """The exporters would make a clip of every action."""
    scene = bpy.context.scene
    scene.render.frame_map_old = scene.render.frame_map_new = 100
    for data in (each.animation_data for each in (*bpy.data.objects, *bpy.data.shape_keys) if each.animation_data):
        for track in list(data.nla_tracks):
            data.nla_tracks.remove(track)
    bpy.data.batch_remove(bpy.data.actions)
    for bone in armature.pose.bones:
        bone.matrix_basis = Matrix()
    scene.frame_set(0)


def _bake(
    armature: bpy.types.Object,
    clips: list[GameClip],
    preset: Preset | None,
    options: BakeOptions,
    for_game: bool,
    left_out: dict[str, str],
    progress: Progress,
) -> Baked:
    """The first clip is the active action afterwards."""
    baked: Baked = []
    with Changes() as changes:  # or fingers and a face would go on with whatever action happens to be active
        changes.activate(changes.animation_data(armature), None)
        changes.pop_all()
    for count, clip in enumerate(clips):
        name = f"{options.name}_{clip.name}" if options.name else clip.name
        own = replace(
            options,
            name=preset.clip_name(name, clip.loop) if preset else name,
            root_motion=options.root_motion if clip.travels else "hips",
            start_frame=0 if for_game else 1,
            loop=clip.loop,
            strides=(options.strides or 1) if clip.steps else None,
            lead_leg=lead_leg(clip.take.creature) if clip.steps else None,
            squarely=clip.steps or not (clip.loop or clip.turns),
        )
        try:
            baked_motion(clip.take, own, bpy.context.scene.render.fps / bpy.context.scene.render.fps_base)
        except ThewError as error:
            left_out[clip.name] = str(error)
            continue
        # The artist's own actions need looking after only once, and only where they are kept.
        steps = bake_and_measure(armature, clip.take, own, bpy.context.scene, for_export=for_game or bool(baked))
        baked.append((clip, own, *finish(steps)))
        if progress:
            progress((count + 1) / len(clips))
    if not baked:
        raise ThewError(f"there is no clip to write: {'; '.join(dict.fromkeys(left_out.values()))}")
    actions = [bpy.data.actions[report.action] for _, _, report, _ in baked]
    _key_alike(actions, own.start_frame or 0)
    assign(armature.animation_data, actions[0])
    return baked


def _key_alike(actions: list[bpy.types.Action], first: int) -> None:
    """Blender leaves a channel at whatever last played on it, so each clip keys all that any clip does."""
    keyed = [{(each.data_path, each.array_index) for each in fcurves_of(action)} for action in actions]
    for action, own in zip(actions, keyed, strict=True):
        writer = ActionWriter.adding_to(action, next(iter(getattr(action, "slots", ())), None))
        for path, index in sorted(set().union(*keyed) - own):
            if (bone := bone_in_path(path)) and is_transform(path):
                rest = bpy.types.PoseBone.bl_rna.properties[path.rpartition(".")[2]].default_array[index]
                writer.write(constant(path, rest, bone, index), first)
            elif is_transform(path):  # of the object, where each clip starts
                other = next(each for action in actions for each in fcurves_of(action) if _is(each, path, index))
                writer.write(constant(path, other.evaluate(first), "", index), first)


def _is(fcurve: bpy.types.FCurve, path: str, index: int) -> bool:
    return (fcurve.data_path, fcurve.array_index) == (path, index)


def _add_root_bone(armature: bpy.types.Object, creature: Creature) -> list[str]:
    """Unless one bone carries all the others and is no part of the body. Engines take root motion from such a one."""
    bodies, tops = BodyMap(creature), [bone.name for bone in armature.data.bones if not bone.parent]
    if len(tops) == 1 and tops[0] not in bodies.names:
        return []
    if armature.data.library or armature.data.override_library:
        return ["The rig has no root bone, and a linked one cannot be given one, so its hips carry the travel"]
    select_only([armature])
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    root = bones.new("root")
    root.head, root.tail = ((bodies.from_creature @ [-back * creature.height, 0, 0, 1])[:3] for back in (0, 0.2))
    root.align_roll(bodies.from_creature[:3, 2])
    for name in tops:
        bones[name].parent = root
    note = f'The rig had no root bone, so the file has a new one, "{root.name}"'
    bpy.ops.object.mode_set(mode="OBJECT")
    return [note]


def _export(armature: bpy.types.Object, path: Path, same_skeleton: bool, options: BakeOptions) -> None:
    chosen = members(armature)
    for each in list(chosen) if same_skeleton else ():
        while each := each.parent:
            chosen.add(each)
    select_only(chosen)
    bpy.context.scene.frame_start = 0
    if path.suffix.lower() == ".glb":
        write_glb(path, each_action=True)
        return
    if not same_skeleton and options.root_motion != "object":
        name_as_no_bone(armature)
    write_fbx(path, armature, older_clips=True)


def _as_written(path: Path, baked: Baked, rate: float) -> Baked:
    """With the error of each clip as the file holds it."""
    armature, result = open_rig(path), []
    for track in armature.animation_data.nla_tracks:
        track.mute = True
    for clip, options, report, measured in baked:
        # Importers put the armature's name before or after the clip's.
        names = (report.action, f"{armature.name}|{report.action}", f"{report.action}_{armature.name}")
        action = next((bpy.data.actions[name[:63]] for name in names if name[:63] in bpy.data.actions), None)
        if action is None:
            raise ThewError(f'Blender\'s exporter left out the clip "{report.action}"')
        assign(armature.animation_data, action)
        points = points_at(action.frame_range[0], (measured.frames - report.first_frame) / rate)
        result.append((clip, options, measured.as_shown_by(points).added_to(report), measured))
    return result
