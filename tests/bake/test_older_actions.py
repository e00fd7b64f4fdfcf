"""A bake leaves the rig's other animation playing as it did, in Blender and in its own file."""

import json
import struct

import bpy
import numpy as np
import pytest

import thew
from support.bake_rigs import constrain, creature_of, walker
from support.bake_scenes import animate, poses
from support.bake_takes import make_take, play_error, roaming_take
from thew.addon.bake.baking import bake_take
from thew.addon.bake.options import BakeOptions
from thew.addon.bake.saving import bake_file
from thew.addon.rig.opening import open_rig
from thew.solver.mechanics.posing import rotation_about

FRAMES = (1, 5, 9)
NOD = {("head", "rotation_quaternion"): {1: (1, 0, 0, 0), 9: (0.96, 0.28, 0, 0)}}
KICK = {("thigh.L", "rotation_quaternion"): {1: (1, 0, 0, 0), 9: (0.8, 0.6, 0, 0)}}


def glb_parts(path):
    data = path.read_bytes()
    end = 20 + struct.unpack_from("<I", data, 12)[0]
    return json.loads(data[20:end]), data[end + 8 :]


def exported_clips(path):
    bpy.ops.export_scene.gltf(filepath=str(path))
    return sorted(clip["name"] for clip in glb_parts(path)[0]["animations"])


@pytest.mark.parametrize("root_motion", ["bone", "object"])
@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("nla_strip", [False, True])
def test_on_a_plain_rig_an_older_action_plays_as_before(root_motion, scaled, nla_strip):
    armature, tree = walker()
    armature.location = (1, 2, 0)
    take = roaming_take(creature_of(armature, tree), 1)
    armature.pose.bones["root"].scale = [0.5 if scaled else 1] * 3
    old = animate(armature, "Nod", NOD)
    before = poses(armature, FRAMES)
    for _ in range(2):
        bake_take(armature, take, BakeOptions(root_motion=root_motion, nla_strip=nla_strip, start_frame=30))
        bpy.context.scene.frame_set(45)
    assert np.allclose(poses(armature, FRAMES, action=old), before, atol=1e-4)


def test_an_older_action_gets_back_what_only_the_lowest_stashed_one_keys():
    armature, tree = walker()
    take = roaming_take(creature_of(armature, tree), 1)
    kick, nod = animate(armature, "Kick", KICK), animate(armature, "Nod", NOD)
    track = armature.animation_data.nla_tracks.new()
    track.mute = bool(track.strips.new("Kick", 1, kick))
    before = poses(armature, FRAMES)
    bake_take(armature, take)
    bpy.context.scene.frame_set(20)
    assert np.allclose(poses(armature, FRAMES, action=nod), before, atol=1e-4)


def test_baking_again_with_travel_on_the_object_starts_from_the_same_place():
    armature, tree = walker()
    armature.location, armature.rotation_euler = (1, 2, 0), (0, 0, 0.5)
    take, world = roaming_take(creature_of(armature, tree), 1), np.array(armature.matrix_world)
    for root_motion in ("object", "object", "object", "bone"):
        assert bake_take(armature, take, BakeOptions(root_motion=root_motion, begin=0.25)).error < 0.001
        assert play_error(armature, take, (1, 19), begin=0.25, world=world) < 0.001


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
@pytest.mark.parametrize("flips", [False, True])
def test_a_strip_blends_the_short_way_from_the_same_rotation_in_other_numbers(mode, flips):
    armature, tree = walker()
    creature = creature_of(armature, tree)
    turn = (lambda t: 2 * np.pi * np.clip(2 * t - 0.5, 0, 1)) if flips else (lambda t: 0.0)
    take = make_take(creature, 1, lambda t: None, lambda t: (rotation_about((0, 1, 0), turn(t)), [0, 0, 0.1 * t]))
    armature.pose.bones["hips"].rotation_mode = mode
    other = ("rotation_quaternion", (-0.999, 0.04, 0, 0)) if mode == "QUATERNION" else ("rotation_euler", (6.3, 0, 0))
    animate(armature, "Old", {("hips", other[0]): {1: other[1]}})
    report = bake_take(armature, take, BakeOptions(nla_strip=True, blend_frames=6))
    upright = poses(armature, [*np.arange(1, 7, 0.5), *np.arange(19, 26, 0.5)], ["hips"])[:, 0, 2, 1]
    assert upright.min() > 0.99
    middle = poses(armature, np.arange(7, 19, 0.25))
    bake_take(armature, take)
    assert np.allclose(middle, poses(armature, np.arange(7, 19, 0.25)), atol=1e-4) and report.error < 0.001


def test_a_plain_rig_exports_only_its_own_clips(tmp_path):
    armature, tree = walker()
    take = roaming_take(creature_of(armature, tree), 0.25)
    animate(armature, "Nod", NOD)
    bake_take(armature, take)
    assert [name.split("_")[0] for name in exported_clips(tmp_path / "rig.glb")] == ["Nod", "Test"]


@pytest.mark.parametrize("root_motion", ["bone", "object"])
def test_the_add_on_exports_an_older_action_as_before_and_no_keeper(tmp_path, root_motion):
    armature, tree = walker(loose_feet=True)
    constrain(armature, "shin.L", "IK", "foot.L", chain_count=2)
    take = roaming_take(creature_of(armature, tree), 0.25)
    animate(armature, "Wade", {("foot.L", "location"): {1: (0, 0, 0), 9: (0.4, 0, 0)}})
    knee = poses(armature, FRAMES, ["shin.L"])[..., :3, 3]
    bake_take(armature, take, BakeOptions(onto="deform", root_motion=root_motion))
    assert "Before Thew" in bpy.data.actions
    entry = bpy.context.preferences.addons.new()
    try:
        entry.module = thew.__name__  # where the exporter looks for extensions
        assert exported_clips(tmp_path / "rig.glb") == ["Test", "Wade"]
    finally:
        bpy.context.preferences.addons.remove(entry)
    assert play_error(armature, take, (1, 4, 7), world=np.eye(4)) < 0.001
    armature = open_rig(tmp_path / "rig.glb")
    wade = next(each for each in bpy.data.actions if each.name.startswith("Wade"))
    assert np.ptp(knee, axis=0).max() > 0.05
    assert np.allclose(poses(armature, FRAMES, ["shin.L"], wade)[..., :3, 3], knee, atol=1e-3)


@pytest.fixture
def with_two_clips():
    armature, tree = walker()
    armature.scale = (2, 2, 2)
    for action in (animate(armature, "Kick", KICK), animate(armature, "Test", NOD)):
        armature.animation_data.nla_tracks.new().strips.new(action.name, 1, action)
    armature.animation_data.action = None
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("Socket", None))
    return tree


def test_a_replaced_glb_keeps_every_byte_of_its_clips(tmp_path, with_two_clips):
    path = tmp_path / "rig.glb"
    bpy.ops.export_scene.gltf(filepath=str(path))
    take, (document, data) = roaming_take(creature_of(open_rig(path), with_two_clips, 3.2), 0.5), glb_parts(path)
    assert bake_file(path, take, path, replace_rig=True).error < 0.001
    after, more = glb_parts(path)
    assert more.startswith(data) and after["nodes"] == document["nodes"]
    assert after["animations"][:-1] == document["animations"] and after["animations"][-1]["name"] == "Test.001"
    armature = open_rig(path)
    poses(armature, [0], action=next(each for each in bpy.data.actions if each.name.startswith("Test.001")))
    assert play_error(armature, take, (0, 6, 12), first_frame=0) < 0.001


def test_a_replaced_fbx_keeps_its_clips_and_objects(tmp_path, with_two_clips):
    path = tmp_path / "rig.fbx"
    bpy.ops.export_scene.fbx(filepath=str(path), add_leaf_bones=False, bake_anim_use_all_actions=False)
    armature = open_rig(path)
    before = {
        action.name: poses(armature, FRAMES, action=action) for action in bpy.data.actions if "Rig|" in action.name
    }
    take = roaming_take(creature_of(open_rig(path), with_two_clips, 3.2), 0.5)
    report = bake_file(path, take, path, BakeOptions(name="Roam"), replace_rig=True)
    assert report.error < 0.001 and not report.warnings
    armature = open_rig(path)
    assert len(before) == 2 and {*before, "Rig|Roam"} <= set(bpy.data.actions.keys()) and "Socket" in bpy.data.objects
    for name, played in before.items():
        assert np.allclose(poses(armature, FRAMES, action=bpy.data.actions[name]), played, atol=1e-3)
