"""Following from the panel's operators and from the command line, on real Blender data."""

import json

import bpy
import numpy as np
import pytest

from support.clip_actions import keyed, squat, walk
from support.commands import refusal, succeed
from support.engine_sessions import rig_state
from thew.addon.bake.actions import fcurves_of
from thew.addon.ui.follow.session import current_following
from thew.solver.take import load_take

pytestmark = pytest.mark.engine


def heads(armature, frames):
    places = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        places.append([armature.matrix_world @ bone.head for bone in armature.pose.bones])
    return np.array(places)


def all_keys(action):
    return [(curve.data_path, [key.co[:] for key in curve.keyframe_points]) for curve in fcurves_of(action)]


def followed(motion=squat, seconds=1.2):
    armature = keyed(motion, seconds)
    bpy.context.view_layer.objects.active, bpy.context.scene.frame_end = armature, 60
    bpy.ops.thew.auto_setup()
    bpy.ops.thew.follow()
    return armature, result()


def result():
    assert bpy.ops.thew.wait(seconds=200) == {"FINISHED"}
    return current_following().client.frames


def test_an_edited_key_shows_the_rig_is_left_alone_and_the_bake_keeps_the_frames(studio):
    armature, before = followed()
    state, action, hips = rig_state(armature), armature.animation_data.action, armature.pose.bones["hips"]
    assert len(before["root"]) == 30 and result() is before

    for curve in (each for each in fcurves_of(action) if each.data_path == hips.path_from_id("location")):
        for key in curve.keyframe_points:
            key.co.y += 0.1 * (curve.array_index == 1)
        curve.update()
    action.update_tag()
    assert (result()["root"] - before["root"])[15, 2] == pytest.approx(0.1, abs=0.02)
    assert rig_state(armature)[1:] == state[1:]

    keys, wanted = all_keys(action), heads(armature, range(1, 31))
    bpy.ops.thew.bake_follow()
    assert armature.animation_data.action.name == "Move (Thew)" and all_keys(action) == keys
    assert 1e-4 < np.linalg.norm(heads(armature, range(1, 31)) - wanted, axis=2).mean() < 0.03
    assert current_following() is None and bpy.context.scene.thew_physics[0].action == action


def test_a_keyed_fall_and_its_return_stay_out_of_the_clip_and_bake_as_a_layer(studio, tmp_path):
    armature, _ = followed(walk, 1)
    action, scene = armature.animation_data.action, bpy.context.scene
    keys, scene.frame_end = all_keys(action), 90
    scene.frame_set(12)
    bpy.ops.thew.limp_here()
    scene.frame_set(50)
    bpy.ops.thew.back_to_keys()
    heights = result()["root"][:, 2]
    assert len(heights) == 90 and heights[45] < 0.3 and min(heights[5], heights[-1]) > 0.7
    assert all_keys(action) == keys and "keyed in place" in " ".join(current_following().client.lines)

    bpy.ops.thew.bake_follow(layer=True, filepath=str(tmp_path / "fall.npz"))
    assert load_take(tmp_path / "fall.npz").followed.account.falls[0][0] == 12
    assert heads(armature, [46])[0, :, 2].max() < 0.5
    armature.animation_data.nla_tracks[-1].mute = True
    assert heads(armature, [46])[0, :, 2].max() > 1.2


def test_hits_pins_and_parts_are_added_and_removed_with_their_keys(studio):
    armature, calm = followed()
    scene = bpy.context.scene
    settings = scene.thew_physics[0]
    scene.frame_set(10)
    bpy.ops.thew.add_hit()
    assert result()["root"][18, 0] < calm["root"][18, 0] - 0.05
    settings.hits[0].arrow.rotation_euler.z += np.pi
    assert result()["root"][18, 0] > calm["root"][18, 0] + 0.05

    for strength, bone in enumerate(("foot.L", "foot.R")):
        bpy.ops.thew.add_pin(bone=bone)
        settings.pins[-1].strength = strength
        settings.pins[-1].keyframe_insert("strength", frame=1)
    bpy.ops.thew.remove_physics(kind="pins", index=0)
    assert result()["sizes"][:, 1].max() > 0 and [pin.bone for pin in settings.pins] == ["foot.R"]
    with pytest.raises(RuntimeError, match=r'did you mean "foot\.L"'):
        bpy.ops.thew.add_part(bone="foot.LL")

    bpy.data.objects.remove(armature)
    bpy.ops.thew.wait(seconds=5)
    assert current_following() is None


def test_the_command_follows_all_that_the_rig_plays_with_its_stored_settings(studio, tmp_path):
    armature, _ = followed()
    scene, data = bpy.context.scene, armature.animation_data
    bpy.ops.thew.stop_following()
    data.nla_tracks.new().strips.new("Twice", 5, data.action).repeat = 2
    data.action, scene.frame_start = None, 5
    for frame, place in ((5, 0), (60, 0.15)):
        armature.location.x = place
        armature.keyframe_insert("location", frame=frame)
    for part in scene.thew_physics[0].parts:
        part.blend = part.name == "arm"
    wanted = heads(armature, range(5, 61))
    bpy.ops.wm.save_mainfile()

    report = json.loads(
        succeed("follow", tmp_path / "shot.blend", "-o", tmp_path / "out.blend", "--tension", "arms=20%", "--json")
    )
    assert (report["first_frame"], report["last_frame"]) == (5, 60)
    assert 0 < report["departure"] < 0.03 and report["assist_peak"] >= report["assist_mean"] > 0
    name = armature.name
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    armature = bpy.data.objects[name]
    gaps = dict(
        zip(
            armature.pose.bones.keys(),
            np.linalg.norm(heads(armature, range(5, 61)) - wanted, axis=2).max(0),
            strict=True,
        )
    )
    assert max(gaps["foot.L"], gaps["hips"], gaps["head"]) < 0.002 and gaps["hand.L"] > 0.005


def test_another_skeletons_walk_is_retargeted_with_its_planted_feet_planted(studio, tmp_path):
    source = keyed(lambda time: walk(time, travel=1.0), 2, name="Stroll")
    for bone in source.data.bones:
        bone.name = f"other {bone.name}"
    bpy.ops.thew.add_sample(sample="biped")
    armature = bpy.context.object
    bpy.ops.thew.borrow_keys(source=source.name)
    assert armature.animation_data.action == bpy.context.scene.thew_physics[0].action != source.animation_data.action
    places = heads(armature, range(1, 49))
    foot, root = (places[:, armature.pose.bones.find(name)] for name in ("foot.L", "spine"))
    assert np.linalg.norm(root[-1] - root[0]) > 1.5
    assert np.linalg.norm(foot[27:37] - foot[27], axis=1).max() < 0.015


def test_the_command_names_what_is_wrong(studio, tmp_path):
    keyed(squat, 1.2)
    bpy.ops.wm.save_mainfile()
    command = "follow", tmp_path / "shot.blend", "-o", tmp_path / "out.blend"
    assert 'did you mean "Move"' in refusal(*command, "--action", "Mov")
    assert "from 0 to 1" in refusal(*command, "--tension", "arm=3")
    assert not (tmp_path / "out.blend").exists()
