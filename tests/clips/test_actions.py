"""Reading an action in real Blender: which one, in seconds, and without touching the rig."""

import bpy
import numpy as np
import pytest

from support.anatomy_rigs import QUADRUPED, rig_of, to_blender
from support.clip_actions import CREATURE, RIG, curves_of, keyed, sketch_of, squat, walk
from support.rig_states import animate, state
from thew.addon.rig.actions import usable_actions
from thew.solver.errors import ThewError
from thew.solver.mechanics.rotations import to_vector

FOOT, HEAD = CREATURE.body_index["foot.L"], CREATURE.body_index["head"]


def test_a_sketch_has_the_bodies_where_the_action_puts_them():
    sketch = sketch_of(keyed(walk, 1.0))
    wanted = [walk(time)[1] - walk(0)[1] for time in sketch.times]
    assert sketch.seconds == pytest.approx(1.0)
    assert np.abs((sketch.positions - sketch.positions[0])[:, FOOT, [0, 2]] - wanted).max() < 0.015


def test_time_is_in_seconds_whatever_the_scenes_rate():
    assert sketch_of(keyed(squat, 1.2, fps=29.97)).seconds == pytest.approx(36 / 29.97)
    assert (bpy.context.scene.render.fps, bpy.context.scene.render.fps_base) == (30, pytest.approx(1.001))


def test_a_manual_frame_range_chooses_the_part():
    armature = keyed(squat, 1.2, fps=30)
    action = armature.animation_data.action
    action.frame_range = 19, 37
    sketch = sketch_of(armature)
    assert sketch.seconds == pytest.approx(0.6)
    assert sketch.positions[-1, 0, 2] - sketch.positions[0, 0, 2] == pytest.approx(0.2, abs=0.002)


@pytest.mark.parametrize("mode", ["OBJECT", "POSE", "EDIT"])
def test_the_rig_and_the_scene_are_left_as_they_were(mode):
    armature = keyed(walk, 1.0)
    armature.animation_data.action = None
    animate(armature)
    bpy.ops.object.mode_set(mode=mode)
    bpy.context.view_layer.update()
    before = state(armature)
    assert np.ptp(sketch_of(armature).positions[:, FOOT, 0]) > 0.5
    assert state(armature) == before


def test_unkeyed_bones_keep_the_artists_pose_but_not_that_of_another_action():
    armature = keyed(squat, 1.2)
    bones = armature.pose.bones
    armature.animation_data.action = None
    bones["chest"].rotation_quaternion = 0.9, 0.3, 0, 0
    bones["chest"].keyframe_insert("rotation_quaternion")
    bones["head"].rotation_quaternion = np.cos(0.2), 0, np.sin(0.2), 0
    turns = to_vector(sketch_of(armature).turns[0])
    assert turns[CREATURE.body_index["chest"]] == pytest.approx([0, 0, 0], abs=1e-4)
    assert turns[HEAD] == pytest.approx([0, 0, 0.4], abs=1e-4)


def test_constraints_are_applied():
    armature = keyed(squat, 1.2)
    copying = armature.pose.bones["head"].constraints.new("COPY_ROTATION")
    copying.target, copying.subtarget, copying.owner_space, copying.target_space = armature, "shin.L", "LOCAL", "LOCAL"
    assert np.ptp(to_vector(sketch_of(armature).turns[:, HEAD])[:, 1]) > 0.8


def test_keys_on_the_object_carry_the_body_but_do_not_resize_it():
    armature = keyed(squat, 1.2, fps=30)
    plain = sketch_of(armature)
    for frame, place in ((1, 0), (37, -200)):
        armature.location.y, armature.scale = place, (100, 100, 100)
        armature.keyframe_insert("location", frame=frame)
        armature.keyframe_insert("scale", frame=frame)
    armature.animation_data.action = None
    armature.location.y, armature.scale = 0, (1, 1, 1)
    bpy.context.view_layer.update()
    assert np.abs((sketch_of(armature).positions - plain.positions)[-1] - (2, 0, 0)).max() < 1e-3


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="slots came with Blender 4.4")
def test_the_slot_that_fits_the_rig_is_played():
    armature = keyed(squat, 1.2)
    action, stranger = armature.animation_data.action, to_blender(rig_of({"lid": (None, (0, 0, 0), (0, 0, 1), 0.1)}))
    stranger.animation_data_create().action = action
    stranger.pose.bones["lid"].keyframe_insert("location")
    armature.animation_data.action = None
    assert len(action.slots) == 2
    assert np.ptp(sketch_of(armature).positions[:, 0, 2]) == pytest.approx(0.2, abs=0.005)


def test_an_importers_prefix_and_letter_case_may_be_left_out():
    armature = keyed(squat, 0.2, name="Rig|Rig|Big Squat")
    assert sketch_of(armature, "big squat").name == "Big Squat"
    keyed(squat, 0.2, name="Other|Big Squat", armature=armature)
    with pytest.raises(ThewError, match="whole name"):
        sketch_of(armature, "Big Squat")
    assert sketch_of(armature, "Other|Big Squat").name == "Other|Big Squat"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Wlak", 'unknown action "Wlak"; did you mean "Walk"?'),
        ("Empty", 'the action "Empty" is empty: it has no keys; choose from Walk'),
        ("Emptied", 'the action "Emptied" is empty'),
        ("Wag", 'the action "Wag" is for another rig: it keys bones that "Rig" lacks, such as "tail1"'),
        ("Slide", 'the action "Slide" keys no bones'),
    ],
)
def test_an_action_that_is_of_no_use_gets_a_clear_message(name, message):
    armature = keyed(walk, 0.1, name="Emptied")
    for curve in curves_of(armature.animation_data.action):
        curve.keyframe_points.clear()
    keyed(walk, 0.1, name="Walk", armature=armature)
    bpy.data.actions.new("Empty")
    dog, skin = to_blender(rig_of(QUADRUPED)), bpy.data.objects["Skin"]
    for owner, keyable, action in ((dog, dog.pose.bones["tail1"], "Wag"), (skin, skin, "Slide")):
        keyable.keyframe_insert("location")
        owner.animation_data.action.name = action
    assert usable_actions(armature) == ["Walk"]
    with pytest.raises(ThewError) as refusal:
        sketch_of(armature, name)
    assert message in str(refusal.value)


def test_a_rig_without_actions_and_an_endless_action_are_refused():
    armature = to_blender(RIG)
    with pytest.raises(ThewError, match='the rig "Rig" has no actions'):
        sketch_of(armature)
    with pytest.raises(ThewError, match=r"lasts 100 s.*Manual Frame Range"):
        sketch_of(keyed(squat, 100, armature=armature, times=[0, 100]))
