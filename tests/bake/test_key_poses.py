import bpy
import numpy as np
import pytest

from support.bake_poses import frames_by_limb, frames_of, holds, moved_step
from support.bake_rigs import constrain, creature_of, walker
from support.bake_scenes import animate, channels, keyed_bones, poses
from support.bake_takes import play_error, roaming_take, walking_take
from thew.addon.bake.baking import bake_take
from thew.addon.bake.options import BakeOptions
from thew.addon.bake.splines import fitted_keys
from thew.solver.mechanics.interpolation import hermite
from thew.solver.take import save_take

STRIDE = 24 * 1.03  # frames


def walk(ik, seconds=4, **options):
    armature, tree = walker(loose_feet=ik)
    for side in "LR" * ik:
        constrain(armature, f"shin.{side}", "IK", f"foot.{side}", chain_count=2)
    take = walking_take(creature_of(armature, tree), seconds)
    report = bake_take(armature, take, BakeOptions(**{"keys": "poses"} | options))
    return armature, take, report, bpy.data.actions[report.action]


@pytest.mark.parametrize("ik", [False, True])
def test_a_walk_needs_few_poses_and_each_limb_shares_its_own(ik):
    armature, take, report, action = walk(ik)
    assert 0.001 < play_error(armature, take, range(1, 98), girth=0) <= report.error + 1e-4 <= 0.01
    limbs = frames_by_limb(action)
    assert all(any({f"thigh.{side}", f"shin.{side}", f"foot.{side}"} == bones for bones in limbs) for side in "LR")
    assert max(map(len, limbs.values())) <= 8 * 96 / STRIDE
    knee = channels(action)['pose.bones["shin.R"].rotation_quaternion', 1].keyframe_points
    extremes, breakdowns = ([key.co.x for key in knee if key.type == kind] for kind in ("EXTREME", "BREAKDOWN"))
    assert len(extremes) + len(breakdowns) == len(knee)
    for frames, phase in ((extremes, 0.5), (extremes, 1.1), (breakdowns, 1.3)):  # contact, lift-off and passing
        assert abs(np.subtract(frames, 1 + phase * STRIDE)).min() < 2.5


def test_a_planted_foot_is_a_flat_hold_whose_two_keys_move_the_step():
    armature, take, report, action = walk(ik=True)
    assert {bone: len(each) for bone, each in holds(action).items()} == {"foot.L": 4, "foot.R": 5}
    assert "root" not in keyed_bones(action, moving=True) and any("root bone stays" in each for each in report.notes)
    frames = np.array(frames_of(channels(action)['pose.bones["foot.L"].location', 1]))
    assert (np.diff(frames)[holds(action)["foot.L"]] >= 0.6 * STRIDE - 2).all()  # all its whole frames on the ground
    assert max(moved_step(armature, action, take)) < 1e-4


def test_a_loop_of_poses_goes_on_without_drifting():
    armature, _, report, _ = walk(ik=True, loop=True)
    length = report.last_frame - report.first_frame
    first, tenth = (
        poses(armature, 1 + start + np.arange(length), ["hips", "foot.L", "foot.R"]) for start in (0, 10 * length)
    )
    assert np.allclose((tenth - first)[..., :3, 3], [0, -10 * report.speed * length / 24, 0], atol=1e-3)


def test_any_motion_keeps_within_the_tolerance_as_a_layer_too():
    armature, tree = walker()
    take = roaming_take(creature_of(armature, tree))
    animate(armature, "Mine", {("chest", "rotation_quaternion"): {1: (1, 0, 0, 0), 30: (0.9, 0.3, 0, 0)}})
    report = bake_take(armature, take, BakeOptions(keys="poses", tolerance=0.004, layer=True))
    assert play_error(armature, take, range(1, 50), girth=0) <= report.error + 1e-4 <= 0.004
    assert report.keys < 0.6 * report.keys_before_reduction


@pytest.mark.parametrize("options", [{"keys": "all"}, {}, {"loop": True}], ids=["all", "poses", "loop"])
def test_on_twos_each_pose_is_held_for_two_frames(options):
    armature, take, report, action = walk(ik=False, seconds=3, twos=True, start_frame=4, **options)
    assert all(frame % 2 == 0 for frames in frames_by_limb(action).values() for frame in frames)
    played = poses(armature, range(4, 76))
    assert (
        np.allclose(played[::2], played[1::2], atol=1e-6)
        and abs(played[2::2] - played[:-2:2]).max((1, 2, 3)).min() > 0.01
    )
    if "loop" not in options:
        assert play_error(armature, take, range(4, 76, 2), 4, girth=0) <= report.error + 1e-4 <= 0.01


def test_the_fit_is_the_least_squares_one():
    chance, keys, frames = np.random.default_rng(0), np.array([0, 4, 11, 15, 24]), np.arange(25)
    true = chance.normal(size=(5, 2, 3))
    before = np.clip(np.searchsorted(keys, frames) - 1, 0, 3)
    span = np.diff(keys)[before, None]
    values = hermite(
        *true[before].swapaxes(0, 1), *true[before + 1].swapaxes(0, 1), span, (frames - keys[before])[:, None] / span
    )
    fit = fitted_keys(values, np.zeros_like(values), chance.uniform(1, 2, 25), keys, np.zeros(4, bool), loop=False)
    assert np.allclose(fit, true, atol=0.06)


def test_the_operator_keys_poses_and_the_hips_can_carry_the_travel(addon, tmp_path):
    armature, tree = walker()
    take = walking_take(creature_of(armature, tree), 2)
    save_take(take, tmp_path / "take.npz")
    bpy.ops.thew.bake_take(filepath=str(tmp_path / "take.npz"), key_frames="POSES", root_motion="HIPS")
    action = armature.animation_data.action
    assert "root" not in keyed_bones(action) and max(map(len, frames_by_limb(action).values())) < 20
    assert play_error(armature, take, range(1, 50, 3), girth=0) < 0.01
