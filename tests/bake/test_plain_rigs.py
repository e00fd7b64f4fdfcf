from dataclasses import replace

import bpy
import numpy as np
import pytest

from support.bake_rigs import armature_of, creature_of, walker
from support.bake_scenes import animate, channels, keyed_bones, keys_of, poses
from support.bake_takes import flipping_take, make_take, play_error, roaming_take, walking_take
from thew.addon.bake.baking import bake_take
from thew.addon.bake.options import BakeOptions

EXACT = 2e-4  # heights
FRAMES = range(1, 50, 3)


def roam(armature, tree, **options):
    take = roaming_take(creature_of(armature, tree))
    return take, bake_take(armature, take, BakeOptions(**options))


@pytest.mark.parametrize("loose_feet", [False, True])
def test_every_simulated_bone_plays_the_take(loose_feet):
    armature, tree = walker(loose_feet)
    take, report = roam(armature, tree)
    assert play_error(armature, take, FRAMES) < EXACT
    assert (report.onto, report.first_frame, report.last_frame) == ("deform", 1, 49)
    assert report.error < EXACT


@pytest.mark.parametrize("scale", [(0.01, 0.01, 0.01), (-2, 2, 2), (-1, -1, -1)])
@pytest.mark.parametrize("root_motion", ["bone", "object"])
def test_the_objects_own_transform_does_not_matter(scale, root_motion):
    armature, tree = walker(loose_feet=True)
    armature.parent = bpy.data.objects.new("Holder", None)
    bpy.context.scene.collection.objects.link(armature.parent)
    armature.parent.rotation_euler, armature.parent.location = (0.5, 0, 1), (0, 0.01, 0)
    armature.scale, armature.rotation_euler, armature.delta_rotation_euler = scale, (-0.3, 0.2, 0), (0, 0.1, 0.4)
    armature.delta_location = (0.01, 0, 0)
    take = roaming_take(creature_of(armature, tree, height=1.6 * abs(scale[0])))
    world = np.array(armature.matrix_world)
    bake_take(armature, take, BakeOptions(root_motion=root_motion))
    assert play_error(armature, take, FRAMES, world=world) < EXACT


def test_uneven_scale_keeps_heads_and_tails_and_reports_the_shear():
    armature, tree = walker()
    armature.scale = (1.25, 0.9, 1)
    take, report = roam(armature, tree)
    assert play_error(armature, take, FRAMES, girth=0) < EXACT
    assert 0.001 < report.error < 0.02
    assert any("unevenly" in note for note in report.notes)


def test_unusual_inheritance():
    armature, tree = walker()
    bones = armature.data.bones
    bones["head"].use_inherit_rotation = bones["hips"].use_local_location = False
    bones["shin.L"].inherit_scale = "NONE"
    take, _ = roam(armature, tree)
    assert play_error(armature, take, FRAMES) < EXACT


def test_hips_that_are_connected_to_the_root_still_travel():
    bones = {"root": (None, (0, 0, 0), (0, 0, 1)), "hips": ("root", (0, 0, 1), (0, 0, 1.3))}
    armature = armature_of(bones | {"head": ("hips", (0, 0, 1.3), (0, 0, 1.6))})
    take, _ = roam(armature, {"hips": None, "head": "hips"})
    assert play_error(armature, take, FRAMES) < EXACT


def test_awkward_names():
    names = ['a"b', "c\\d]", "腕.L"]
    armature = armature_of(
        {n: (p, (0, 0, i), (0, 0.1, i + 1)) for i, (n, p) in enumerate(zip(names, [None, *names], strict=False))}
    )
    take, _ = roam(armature, dict(zip(names, [None, *names], strict=False)), muscles="meshes")
    assert play_error(armature, take, FRAMES) < EXACT


@pytest.mark.parametrize("mode", ["QUATERNION", "AXIS_ANGLE", "XYZ", "YXZ", "YZX"])
@pytest.mark.parametrize(("axis", "tolerance"), [((0, 1, 0), 0), ((0.03, 1, 0.02), 0.005), ((1, 1, 0.5), 0)])
def test_a_720_degree_flip_has_no_jump_at_half_frames(mode, axis, tolerance):
    armature, tree = walker(loose_feet=True)
    for bone in armature.pose.bones:
        bone.rotation_mode = mode
    take = flipping_take(creature_of(armature, tree), axis)
    bake_take(armature, take, BakeOptions(tolerance=tolerance))
    assert all(bone.rotation_mode == mode for bone in armature.pose.bones)
    # A foot moves 0.19 heights a frame. Near gimbal lock, or a whole turn, the other modes cannot interpolate well.
    assert play_error(armature, take, np.arange(1, 37, 0.5)) < (
        0.02 if mode == "QUATERNION" or axis == (0, 1, 0) else 0.06
    )


def test_every_frame_rate_gives_the_same_length_and_poses():
    armature, tree = walker()
    take = roaming_take(creature_of(armature, tree))
    render, played = bpy.context.scene.render, []
    for render.fps, render.fps_base in ((24, 1), (30, 1.001), (60, 1)):
        report = bake_take(armature, take)
        rate = render.fps / render.fps_base
        assert 2 - 1 / rate < (report.last_frame - report.first_frame) / rate < 2.001
        assert play_error(armature, take, range(1, report.last_frame + 1, 5)) < EXACT
        played.append(poses(armature, 1 + rate * np.linspace(0.1, 1.9, 12), list(tree))[..., 3])
    assert np.ptp(played, axis=0).max() < 0.001 * 1.6


def test_name_start_frame_and_range():
    armature, tree = walker()
    take, report = roam(armature, tree, name="Strut", start_frame=-10, begin=0.5, end=1.5)
    action = armature.animation_data.action
    assert (action.name, tuple(action.frame_range), action.use_fake_user) == ("Strut", (-10, 14), True)
    assert (report.first_frame, report.last_frame) == (-10, 14)
    assert play_error(armature, take, range(-10, 15), first_frame=-10, begin=0.5) < EXACT


def test_only_channels_that_do_something_are_keyed():
    armature, tree = walker()
    armature.pose.bones["head"].rotation_mode = "XYZ"
    creature = creature_of(armature, tree)
    nodding = np.array([creature.bodies[body].name == "head" for body, _ in creature.axes])
    bake_take(armature, make_take(creature, 1, lambda t: 0.4 * t * nodding, lambda t: (np.eye(3), np.zeros(3))))
    assert {path for path, _ in channels(armature.animation_data.action)} == {'pose.bones["head"].rotation_euler'}


def test_unsimulated_bones_keep_their_animation():
    armature, tree = walker()
    talk = animate(
        armature, "Talk", {("jaw", "location"): {1: (0, 0, 0), 90: (0, 0.1, 0)}, ("root", "scale"): {1: (2, 2, 2)}}
    )
    channels(talk)['pose.bones["jaw"].location', 0].modifiers.new("NOISE").strength = 0.3
    jaw = armature.pose.bones["jaw"]
    before, keys = [(poses(armature, [frame]), tuple(jaw.location))[1] for frame in FRAMES], keys_of(talk)
    take, _ = roam(armature, tree)
    assert [(poses(armature, [frame]), tuple(jaw.location))[1] for frame in FRAMES] == before
    assert play_error(armature, take, FRAMES) < EXACT
    assert tuple(armature.animation_data.action.frame_range) == (1, 49)
    assert keys_of(talk) == keys and talk.users > 0


def test_the_bake_plays_over_live_strips_a_keyed_object_and_rest_position():
    armature, tree = walker()
    take = roaming_take(creature_of(armature, tree))
    old = animate(
        armature,
        "Old",
        {("chest", "scale"): {1: (1, 1, 1), 9: (2, 1, 1)}, ("", "location"): {1: (0, 0, 0), 9: (3, 0, 0)}},
    )
    data = armature.animation_data
    track = data.nla_tracks.new()
    track.strips.new("Old", 1, old)
    track.is_solo, data.action_blend_type, data.action_influence = True, "COMBINE", 0.5
    armature.data.pose_position = "REST"
    report = bake_take(armature, take)
    assert play_error(armature, take, FRAMES, world=np.eye(4)) < EXACT
    assert "Rest Position" in report.notes[0] and "soloed" in report.notes[1] and not track.mute


def test_selected_bones_take_their_part_and_the_others_keep_theirs():
    armature, tree = walker()
    take = roaming_take(creature_of(armature, tree))
    bake_take(armature, take)
    whole = poses(armature, FRAMES, ["chest", "head"])
    old = animate(armature, "Old", {("hips", "location"): {1: (0, 0, 0), 40: (1, 0, 0)}})
    hips = poses(armature, FRAMES, ["hips"])
    bake_take(armature, take, BakeOptions(bones=("head",)))
    assert keyed_bones(armature.animation_data.action) == {"head"} | keyed_bones(old)
    assert np.allclose(poses(armature, FRAMES, ["hips"]), hips, atol=1e-5)
    part = poses(armature, FRAMES, ["chest", "head"])
    assert np.allclose(*(np.linalg.inv(each[:, 0]) @ each[:, 1] for each in (part, whole)), atol=1e-4)


def test_a_strip_blends_in_from_the_older_action_and_out_again():
    armature, tree = walker()
    take = roaming_take(creature_of(armature, tree))
    animate(armature, "Old", {("hips", "location"): {1: (0.3, 0, 0), 99: (0.6, 0, 0)}})
    outside = poses(armature, [5, 20, 68, 80])
    bake_take(armature, take, BakeOptions(nla_strip=True, start_frame=20, blend_frames=10))
    assert np.allclose(poses(armature, [5, 20, 68, 80]), outside, atol=1e-4)
    assert play_error(armature, take, range(30, 59), first_frame=20) < EXACT
    assert 0.01 < play_error(armature, take, [25], first_frame=20) < play_error(armature, take, [22], first_frame=20)


def test_root_motion_goes_where_it_is_asked_to():
    travelled = {}
    for mode in ("bone", "object", "in-place"):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        armature, tree = walker()
        take = walking_take(creature_of(armature, tree), seconds=4)
        report = bake_take(armature, take, BakeOptions(root_motion=mode))
        assert report.speed == pytest.approx(0.6, rel=0.05) == report.scene_speed
        played = poses(armature, range(1, 98, 4), ["root", "hips"])
        assert abs(played[:, 0, 2, 3]).max() < 1e-4  # the root stays on the floor
        assert np.linalg.norm((played[:, 1] - played[:, 0])[:, :2, 3], axis=1).max() < 0.06  # and under the hips
        moved = np.linalg.norm(played[-1, 1, :2, 3] - played[0, 1, :2, 3])
        travelled[mode] = moved > 2, armature.location.length > 2, armature.pose.bones["root"].location.length > 2
    assert travelled == {"bone": (True, False, True), "object": (True, True, False), "in-place": (False, False, False)}


def test_markers_are_on_footfalls_and_ignore_a_bounce():
    armature, tree = walker()
    take = walking_take(creature_of(armature, tree), seconds=2.2)
    contacts = take.contacts.copy()
    contacts[127:130] = 0
    bake_take(armature, replace(take, contacts=contacts))
    markers = sorted(armature.animation_data.action.pose_markers, key=lambda marker: marker.frame)
    assert [marker.name for marker in markers] == ["leg.R", "leg.L"] * 2
    assert [marker.frame for marker in markers] == pytest.approx(1 + 12 * 1.03 * np.arange(1, 5), abs=0.6)
