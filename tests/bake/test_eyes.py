import bpy
import numpy as np
import pytest

from thew.addon.bake.baking import bake_take
from thew.addon.samples.catalogue import sample_creature
from thew.addon.ui.preview.puppet import Look, Puppet
from thew.solver.mechanics.rotations import IDENTITY
from thew.solver.take import Take
from thew.training.performing.beats.glances import SPANS
from thew.training.performing.beats.script import Beat, Script
from thew.training.performing.shot import Shot, plain_cues

BIRD, BEHIND = (2.0, 0.9, 2.0), (-2.0, -1.0, 1.7)  # in creature space
BEATS = Beat("stand"), Beat("stand", look_at="Bird"), Beat("stand", look_at="Behind")
FRAMES = [[1, 5], [5, 15], [15, 25]]


def staring(eyes=None):
    """A take in which nothing moves, and its script."""
    creature = sample_creature("biped")
    script = Script(BEATS, 1, {"Bird": np.array([BIRD]), "Behind": np.array([BEHIND])}, eyes=eyes)
    still = [np.stack([each] * 2) for each in (creature.pivots, np.tile(IDENTITY, (len(creature.bodies), 1)))]
    rest = np.zeros((2, len(creature.muscles))), np.zeros((2, len(creature.bodies)))
    replay = Shot(24, (), plain_cues(2, 0), script=script).arrays() | {SPANS: np.array(FRAMES)}
    return Take(creature, np.array([0, 1.0]), *still, *rest, replay=replay), script


def with_eyes(name="Eye.L", aimed=False):
    bpy.ops.thew.add_sample(sample="biped")
    armature = bpy.context.object
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    for own, ahead in ((name, 0.07), ("eyelid.L", 0.08), ("eye.aim", 0.6)):
        bone = bones.new(own)
        bone.head, bone.parent = np.add(bones["head"].head, (0.03, -ahead, 0.1)), bones["head"]
        bone.tail, bone.roll = np.add(bone.head, (0, -0.02, 0)), 0.7
    bpy.ops.object.mode_set(mode="OBJECT")
    if aimed:
        track = armature.pose.bones[name].constraints.new("DAMPED_TRACK")
        track.target, track.subtarget = armature, "eye.aim"
    return armature


def degrees_off(armature, frame, place, name="Eye.L"):
    bpy.context.scene.frame_set(frame)
    bone = armature.pose.bones[name]
    return np.degrees((bone.tail - bone.head).angle(np.subtract((place[1], -place[0], place[2]), bone.head)))


@pytest.mark.parametrize("aimed", [False, True])
def test_the_eyes_look_at_the_target_within_their_range(addon, aimed):
    armature = with_eyes(aimed=aimed)
    bake_take(armature, staring()[0])
    bake_take(armature, staring()[0])  # the first bake's keys are not the artist's
    assert list(armature.animation_data.action["thew_eyes"]) == ["eye.aim" if aimed else "Eye.L"]
    assert degrees_off(armature, 4, BIRD) > 20 and degrees_off(armature, 9, BIRD) < 2
    assert 33 < degrees_off(armature, 25, (1e3, 0, 0)) < 37


def test_the_preview_turns_a_bone_that_is_named_as_an_eye(addon):
    armature, (take, script) = with_eyes("Peeper"), staring(eyes=("Peeper",))
    puppet, pose = (
        Puppet(armature, take.creature, lambda bone: ""),
        (take.positions[0, 0], take.rotations[0], np.eye(4)),
    )
    puppet.pose(armature, *pose, Look(script, FRAMES, 24, 9))
    assert degrees_off(armature, 1, BIRD, "Peeper") < 2
    puppet.pose(armature, *pose)
    assert degrees_off(armature, 1, BIRD, "Peeper") > 20


def test_the_artists_keys_on_the_eyes_win(addon):
    armature = with_eyes()
    eye = armature.pose.bones["Eye.L"]
    for frame, turn in ((1, 0), (25, 0.1)):
        eye.rotation_quaternion.x = turn
        eye.keyframe_insert("rotation_quaternion", frame=frame)
    keyed = degrees_off(armature, 9, BIRD)
    report = bake_take(armature, staring()[0])
    assert "The eyes keep your own keys" in report.notes and degrees_off(armature, 9, BIRD) == pytest.approx(
        keyed, abs=1
    )
