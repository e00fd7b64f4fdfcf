"""A bake as an additive layer. Blender's own NLA is the measure."""

import bpy
import numpy as np
import pytest

from support.bake_rigs import constrain, creature_of, walker
from support.bake_scenes import animate, channels, everything, keyed_bones, keys_of, poses
from support.bake_takes import make_take, play_error, roaming_take
from thew.addon.bake.actions import assign
from thew.addon.bake.baking import bake_steps, bake_take
from thew.addon.bake.options import BakeOptions
from thew.solver.errors import ThewError
from thew.solver.take import save_take

FRAMES = range(1, 26, 3)
OUTSIDE = [30, 44, 203]


@pytest.fixture
def keyed():
    """A rig in every rotation mode, with IK, a cycle, a moving object, and a pose that was never keyed."""
    armature, tree = walker(loose_feet=True)
    constrain(armature, "shin.L", "IK", "foot.L", chain_count=2)
    bones = armature.pose.bones
    bones["chest"].rotation_mode, bones["head"].rotation_mode = "YXZ", "AXIS_ANGLE"
    take = roaming_take(creature_of(armature, tree), 1)
    keys = {
        ("", "location"): {1: (0, 0, 0), 11: (0.4, -0.3, 0)},
        ("root", "location"): {1: (0, 0, 0), 11: (0, -0.5, 0)},
        ("hips", "rotation_quaternion"): {1: (-1, 0, 0, 0), 11: (-0.9, 0.3, 0.2, 0)},
        ("chest", "rotation_euler"): {1: (6.28, 0, 0), 11: (6.5, 0.3, 0.2)},
        ("head", "rotation_axis_angle"): {1: (0.1, 1, 0, 0), 11: (0.5, 1, 0.2, 0)},
        ("foot.R", "scale"): {1: (1, 1, 1), 11: (1.2, 1.1, 1.3)},
        ("jaw", "rotation_quaternion"): {1: (1, 0, 0, 0), 11: (0.9, 0.4, 0, 0)},
    }
    for (path, _), fcurve in channels(animate(armature, "Mine", keys)).items():
        if "hips" in path:
            fcurve.modifiers.new("CYCLES")
    armature.animation_data.action.update_tag()
    bones["thigh.R"].rotation_quaternion = 0.95, 0.3, 0, 0
    return armature, take


def layer_of(armature):
    track = armature.animation_data.nla_tracks[-1]
    assert [strip.blend_type for strip in track.strips] == ["COMBINE"]
    return track


@pytest.mark.parametrize("options", [{}, {"onto": "deform"}, {"tolerance": 0.004}], ids=lambda each: str(*each))
def test_it_plays_the_take_and_muted_gives_the_keys_back(keyed, options):
    armature, take = keyed
    mine, keys = poses(armature, [*FRAMES, *OUTSIDE]), keys_of(bpy.data.actions["Mine"])
    report = bake_take(armature, take, BakeOptions(layer=True, **options))
    error = play_error(armature, take, range(1, 26), world=np.eye(4), girth=0)
    assert error <= report.error + 1e-4 <= options.get("tolerance", 0.002) + 1e-4
    assert keyed_bones(bpy.data.actions[report.action]).isdisjoint({"root", "jaw"})
    assert np.allclose(poses(armature, OUTSIDE), mine[len(FRAMES) :], atol=1e-4)
    for muted in (layer_of(armature), layer_of(armature).strips[0]):
        poses(armature, [20])
        muted.mute = True
        assert np.allclose(poses(armature, [*FRAMES, *OUTSIDE]), mine, atol=1e-4)
        muted.mute = False
    assert keys_of(bpy.data.actions["Mine"]) == keys


def test_half_its_influence_is_half_way(keyed):
    armature, take = keyed

    def joints():
        played = poses(armature, FRAMES, ["root", "hips", "chest"])[..., :3, :3]
        return np.linalg.inv(played[:, :-1]) @ played[:, 1:]

    def angles(first, second):
        return np.arccos(np.clip(((first * second).sum((-1, -2)) - 1) / 2, -1, 1))

    mine = joints()
    bake_take(armature, take, BakeOptions(layer=True))
    physics, strip = joints(), layer_of(armature).strips[0]
    strip.use_animated_influence, strip.influence = True, 0.5
    strip.keyframe_insert("influence", frame=1)
    whole = angles(mine, physics)
    assert whole.max() > 0.5
    assert np.allclose([angles(mine, joints()), angles(physics, joints())], whole / 2, atol=0.03)


def test_a_take_that_does_what_the_keys_do_leaves_it_empty():
    armature, tree = walker()
    take = make_take(creature_of(armature, tree), 1, lambda t: None, lambda t: (np.eye(3), np.array([t, 0, 0])))
    mine = animate(armature, "Mine", {("root", "location"): {1: (0, 0, 0), 25: (0, -1, 0)}})
    for key in (key for fcurve in channels(mine).values() for key in fcurve.keyframe_points):
        key.interpolation = "LINEAR"
    assert not channels(bpy.data.actions[bake_take(armature, take, BakeOptions(layer=True)).action])


def test_baking_again_takes_the_place_of_the_earlier_layer(keyed):
    armature, take = keyed
    mine = poses(armature, FRAMES)
    bake_take(armature, take, BakeOptions(layer=True, muscles="properties"))
    tracks = len(armature.animation_data.nla_tracks)
    assign(armature.animation_data, bpy.data.actions["Mine"])  # as to edit its keys
    report = bake_take(armature, take, BakeOptions(layer=True, muscles="properties"))
    assert len(armature.animation_data.nla_tracks) == tracks + 1
    assert any("earlier layer" in note for note in report.notes)
    assert play_error(armature, take, FRAMES, world=np.eye(4)) < 0.002
    assert armature["muscle bends chest"] == pytest.approx(take.activations[-1, 0], abs=1e-3)
    layer_of(armature).mute = True
    assert np.allclose(poses(armature, FRAMES), mine, atol=1e-4)


@pytest.mark.parametrize("hidden_by", ["solo", "NLA off"])
def test_what_did_not_play_stays_silent_and_a_cancelled_bake_changes_nothing(keyed, hidden_by):
    armature, take = keyed
    data = armature.animation_data
    for action in (data.action, animate(armature, "Other", {("head", "scale"): {1: (2, 2, 2)}})):
        data.nla_tracks.new().strips.new(action.name, 1, action)
    animate(armature, "Active", {("jaw", "scale"): {1: (3, 3, 3)}})
    data.nla_tracks[0].is_solo, data.use_nla = (hidden_by == "solo",) * 2
    mine, before = poses(armature, FRAMES), everything(armature)
    steps = bake_steps(armature, take, BakeOptions(layer=True), bpy.context.scene)
    next(share for share in steps if share >= 0.95)
    steps.close()
    assert everything(armature) == before
    bpy.context.scene.frame_set(1)
    world = np.array(armature.matrix_world)
    bake_take(armature, take, BakeOptions(layer=True))
    assert play_error(armature, take, FRAMES, world=world) < 0.002
    layer_of(armature).mute = True
    assert np.allclose(poses(armature, FRAMES), mine, atol=1e-4)


def test_the_operator_bakes_one_and_what_cannot_be_a_layer_is_refused(addon, keyed, tmp_path):
    armature, take = keyed
    save_take(take, tmp_path / "take.npz")
    bpy.ops.thew.bake_take(filepath=str(tmp_path / "take.npz"), layer=True)
    assert layer_of(armature).name == "Test"
    for options, cause in (({"loop": True}, "cannot be a loop"), ({"root_motion": "object"}, "root bone")):
        with pytest.raises(ThewError, match=cause):
            bake_take(armature, take, BakeOptions(layer=True, **options))
    with pytest.raises(ThewError, match="cannot hold an NLA layer"):
        BakeOptions(layer=True).check_fit(".glb")
