"""A rig in the middle of an artist's work, and all of it that reading must leave alone."""

import bpy


def animate(armature):
    """Posed, constrained and keyed, with a track of the NLA, on a frame between two."""
    bones = armature.pose.bones
    for frame, angle in ((1, 0.0), (20, 1.0)):
        for name in ("shin.L", "shin.R", "arm.L"):
            bones[name].rotation_mode, bones[name].rotation_euler.x = "XYZ", angle
            bones[name].keyframe_insert("rotation_euler", frame=frame)
    armature.animation_data.nla_tracks.new().strips.new("old", 1, armature.animation_data.action.copy())
    reach = bones["forearm.R"].constraints.new("IK")
    reach.target, reach.subtarget, reach.chain_count = armature, "foot.L", 2
    bpy.context.scene.frame_set(13, subframe=0.5)
    bones["head"].location.x = bones["shin.L"].rotation_euler.x = 0.3  # not keyed
    bpy.context.view_layer.update()


def state(armature):
    scene, animation = bpy.context.scene, armature.animation_data
    return {
        "data": [
            sorted(each.keys()) for each in (bpy.data.objects, bpy.data.armatures, bpy.data.scenes, bpy.data.actions)
        ],
        "users": [action.users for action in bpy.data.actions],
        "mode": (armature.mode, armature.data.pose_position, scene.frame_current, scene.frame_subframe),
        "animation": (animation.action, animation.use_nla, [track.mute for track in animation.nla_tracks]),
        "bones": [
            (bone.name, bone.parent and bone.parent.name, bone.matrix_local.copy()) for bone in armature.data.bones
        ],
        "pose": [
            (b.matrix.copy(), b.matrix_basis.copy(), [c.enabled for c in b.constraints]) for b in armature.pose.bones
        ],
        "weights": [[(g.group, g.weight) for g in v.groups] for v in bpy.data.objects["Skin"].data.vertices],
    }
