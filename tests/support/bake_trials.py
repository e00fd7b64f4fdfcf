"""A whole trial of one rig's file: set it up, bake a take, save, reopen, and measure. For tests and benchmarks."""

import bpy
import numpy as np

from support.bake_scenes import points_of, poses, push_into_control
from support.bake_takes import play_error, roaming_take, square
from thew.addon.bake.actions import fcurves_of
from thew.addon.bake.options import BakeOptions
from thew.addon.bake.saving import bake_file
from thew.addon.rig.meshes import bound_meshes
from thew.addon.rig.opening import open_rig
from thew.cli.commands.rig import creature_from_rig

OLD_FRAMES = (1, 6, 13)


def set_up(path, height):
    """The take, the armature's matrix, the creature's height in the scene, and how an older action plays."""
    creature = creature_from_rig(path, height)
    armature = open_rig(path)
    world = np.array(armature.matrix_world)
    size = creature.height * np.linalg.norm((world @ square(creature.binding.armature_from_creature))[:3, 2])
    bones = set(armature.pose.bones.keys())
    fitting = [
        a
        for a in bpy.data.actions
        if any(c.data_path.split('"')[1:2] and c.data_path.split('"')[1] in bones for c in fcurves_of(a))
    ]
    older = (
        (fitting[-1].name, poses(armature, OLD_FRAMES, action=fitting[-1]))
        if fitting and armature.animation_data
        else None
    )
    return roaming_take(creature), world, size, older


def trial(path, prepared, folder, onto="controls"):
    """Distances are in heights. `foot` and `older` are None where they do not apply."""
    take, world, size, older = prepared
    report = bake_file(path, take, folder / "baked.blend", BakeOptions(onto=onto))
    armature = open_rig(folder / "baked.blend")
    frames = range(report.first_frame, report.last_frame + 1, 2)
    result = {
        "onto": report.onto,
        "bones": len(take.creature.binding.bones),
        "reported": report.error,
        "error": play_error(armature, take, frames, report.first_frame, world=world),
        "tear": tear(armature, frames[::6]) / size,
        "fallbacks": list(report.fallbacks),
        "foot": None,
        "older": None,
    }
    if report.onto == "controls":
        result["foot"] = foot_response(armature, take, size)
        if older:
            played = poses(armature, OLD_FRAMES, action=bpy.data.actions[older[0]])
            result["older"] = float(abs(played - older[1])[..., 3].max() / size)
    return result


def round_trip(path, prepared, output):
    """How far the bones' heads and the skin of an exported file play from the baked rig, and whether bones differ."""
    take, _, size, _ = prepared
    bake_file(path, take, output)
    open_rig(path)
    rate = round(bpy.context.scene.render.fps / bpy.context.scene.render.fps_base)  # as the export has
    report = bake_file(path, take, output.with_suffix(".blend"), BakeOptions(onto="deform"), fps=rate)
    armature = next(
        o for o in bpy.data.objects if o.animation_data and o.animation_data.action == bpy.data.actions[report.action]
    )
    names = [bone.name for bone in take.creature.binding.bones]
    offsets = np.arange(0, report.last_frame - report.first_frame + 1, 4)
    family, baked = _family(armature), _deformations(armature, report.first_frame + offsets, names, size)
    armature = open_rig(output)
    first, render = armature.animation_data.action.frame_range[0], bpy.context.scene.render
    imported = _deformations(armature, first + offsets * render.fps / render.fps_base / rate, names, size)
    return float(np.linalg.norm(imported - baked, axis=-1).max() / size), _family(armature) == family


def _family(armature):
    return {bone.name: bone.parent and bone.parent.name for bone in armature.data.bones}


def _deformations(armature, frames, names, size):
    """Where each bone takes its head and three points near it, whichever way an importer has pointed its axes."""
    bpy.context.scene.frame_set(int(frames[0]))
    rest = np.array([armature.matrix_world @ armature.data.bones[name].matrix_local for name in names])
    points = rest[:, :, 3:] + 0.05 * size * np.diag([1, 1, 1, 0])
    return (poses(armature, frames, names) @ np.linalg.inv(rest) @ points).swapaxes(-1, -2)


def tear(armature, frames):
    """The most that an edge of the skin grows from the first of these frames, as it does when a part stays behind."""
    lengths = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        lengths.append(np.concatenate([[0], *map(_edge_lengths, bound_meshes(armature))]))
    return float((np.array(lengths) - lengths[0]).max())


def _edge_lengths(mesh):
    edges = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.edges
    ends = np.empty((len(edges), 2), np.int32)
    edges.foreach_get("vertices", ends.ravel())
    return np.linalg.norm(np.diff(points_of(mesh)[ends], axis=1), axis=2)[:, 0]


def foot_response(armature, take, size):
    """Lift each IK control towards its hip. Of that, the share that reaches the end of the least responsive leg."""
    bones = armature.pose.bones
    controls = {}
    for bone in bones:
        for ik in (each for each in bone.constraints if each.type == "IK" and each.subtarget):
            above = [bones[ik.subtarget], *bones[ik.subtarget].parent_recursive]
            shaped = [each for each in above if each.custom_shape and not any(each.lock_location)]
            controls[(shaped or above)[0].name] = bone
    legs = [
        [bone.name for bone in take.creature.binding.bones if bone.body in leg.bodies] for leg in take.creature.legs
    ]
    shares = np.zeros(len(legs))
    lift = 0.02 * size / armature.matrix_world.median_scale
    for control, owner in controls.items():
        bpy.context.scene.frame_set(20)
        before = {bone.name: bone.tail.copy() for bone in bones}
        way = (owner.parent.head - owner.tail).normalized()
        push_into_control(armature, control, lift * way)
        for index, leg in enumerate(legs):
            end = min(
                (name for name in leg if name != control), key=lambda name: (before[name] - before[owner.name]).length
            )
            shares[index] = max(shares[index], (bones[end].tail - before[end]).dot(way) / lift)
    return float(shares.min()) if len(legs) else None
