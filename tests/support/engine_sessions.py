"""Driving the add-on's engine without a window, where no timer fires."""

import time

import bpy
import numpy as np

from thew.addon.ui import pulse
from thew.addon.ui.preview.session import current_stage


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
        pulse.beat()


def settled():
    """The stage, once it has read the settings and every frame is in."""
    stage = current_stage()
    pulse.beat()
    stage.redirect()
    until(lambda: stage.settled or stage.client.problem)
    assert not stage.client.problem
    return stage


def previewed(**options):
    bpy.ops.thew.preview(**options)
    return settled()


def roots(stage):
    return np.array([frame["root"] for frame in stage.client.frames[: stage.client.ready]])


def recorded(path):
    from thew.solver.take import load_take

    bpy.ops.thew.record_take(filepath=str(path))
    until(lambda: not current_stage().client.recording)
    return load_take(path)


def add_quadruped(frames=48):
    bpy.ops.thew.add_sample(sample="quadruped")
    bpy.context.scene.frame_end = frames
    return bpy.context.object


def rig_state(armature):
    """All that a preview could leave changed."""
    channels = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
    bones = [
        (*(getattr(bone, name)[:] for name in channels), [each.mute for each in bone.constraints])
        for bone in armature.pose.bones
    ]
    settings = "thew_direct", "thew_train", "thew_shot", "thew_solid"  # Blender adds these as soon as they are read
    own = [key for key in armature.keys() if key not in settings]  # noqa: SIM118
    return bones, own, armature.data.pose_position, bpy.context.scene.frame_current
