"""Actions keyed on the box biped from where its hips and feet are in time, as an artist might have made them."""

import functools

import bpy
import numpy as np

from support.anatomy_rigs import BIPED, rig_of, to_blender
from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.clips import with_clips
from thew.addon.anatomy.guess import guess_plan
from thew.addon.anatomy.measure import measure_skin
from thew.addon.rig.clips import read_sketch
from thew.solver.motion.footing import ContactSpheres
from thew.solver.motion.motion import Motion

RIG = rig_of(BIPED)
MEASURE = measure_skin(RIG)
PLAN = guess_plan(RIG, measure=MEASURE)
CREATURE = build_creature(RIG, PLAN, MEASURE)
_THIGH, _SHIN = 0.42, complex(0.46, 0.03)  # down, and back


def walk(time, travel=0.0, floor=0.0, skating=0.0):
    """One stride of 1 m a second, in place unless it has `travel`. Each foot is down for 60% of it."""

    def foot(phase):
        if phase < 0.6:
            return 0.3 - phase + skating * np.sin(phase / 0.3 * np.pi), 0.0
        swung = (phase - 0.6) / 0.4
        return -0.3 - 0.4 * swung + swung**2 * (3 - 2 * swung), 0.09 * np.sin(np.pi * swung)

    places = [(0.0, -0.065 - 0.015 * np.cos(4 * np.pi * (time - 0.05))), foot(time % 1), foot((time + 0.5) % 1)]
    return np.add(places, (travel * time, floor))


def jump(time, height=0.3, air=0.9):
    """It crouches for 0.4 s, pushes for 0.2 s, is in the air, and recovers in 0.6 s."""
    flown = np.clip((time - 0.6) / air, 0, 1)
    rise = 4 * height * flown * (1 - flown)
    hips = np.interp(time, [0, 0.05, 0.4, 0.6, 0.6 + air, 0.8 + air, 1.15 + air], [0, 0, -0.2, 0, 0, -0.2, 0]) - 0.02
    return np.array([(0, hips + rise), (0, rise), (0, rise)])


def squat(time):
    return np.array([(0, -0.02 - 0.2 * np.sin(np.pi * time / 1.2) ** 2), (0, 0), (0, 0)])


def keyed(motion, seconds, fps=24, name="Move", armature=None, times=None, stepped=False):
    """The armature, with a new action. `motion` gives (forwards, up) from rest for the hips and each foot."""
    armature = armature or to_blender(RIG)
    render, bones = bpy.context.scene.render, armature.pose.bones
    render.fps = round(fps)
    render.fps_base = render.fps / fps
    armature.animation_data_create().action = action = bpy.data.actions.new(name)
    action.use_fake_user = True
    for frame in range(round(seconds * fps) + 1) if times is None else np.round(np.multiply(times, fps)).tolist():
        hips, *feet = motion(frame / fps)
        bones["hips"].location = 0, hips[1], hips[0]
        bones["hips"].keyframe_insert("location", frame=frame + 1)
        for side, foot in zip("LR", feet, strict=True):
            for part, angle in zip(("thigh", "shin", "foot"), _leg(*(foot - hips)), strict=True):
                bone = bones[f"{part}.{side}"]
                bone.rotation_mode, bone.rotation_euler.x = "XYZ", angle
                bone.keyframe_insert("rotation_euler", index=0, frame=frame + 1)
    for curve in curves_of(action) if stepped else ():
        for key in curve.keyframe_points:
            key.interpolation = "CONSTANT"
    return armature


def curves_of(action):
    return action.layers[0].strips[0].channelbags[0].fcurves if bpy.app.version >= (4, 4) else action.fcurves


def _leg(forwards, up):
    reach, shin = _THIGH + _SHIN - complex(up, forwards), abs(_SHIN)
    bend = np.arccos(np.clip((abs(reach) ** 2 - _THIGH**2 - shin**2) / (2 * _THIGH * shin), -1, 1))
    hip, knee = np.angle(reach) - np.angle(_THIGH + shin * np.exp(1j * bend)), bend - np.angle(_SHIN)
    return hip, knee, -hip - knee


def sketch_of(armature, name="Move"):
    return read_sketch(armature, CREATURE, name)


def creature_with(armature, plan=PLAN):
    return with_clips(RIG, plan, [sketch_of(armature)], MEASURE)


@functools.cache
def walker(fps=24):
    return creature_with(keyed(walk, 1.0, fps, armature=_fresh()))


def _fresh():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return to_blender(RIG)


def said(motion, words):
    return any(words in note for note in motion.notes)


def soles(creature):
    """(frames, legs, points, 3): the corners of each foot in the creature's clip."""
    balls = ContactSpheres.of(creature)
    bottoms = balls.bottoms(creature, Motion.of(creature.clips[0]).poses(creature))
    return np.stack([bottoms[:, balls.legs == leg] for leg in range(len(creature.legs))], axis=1)
