import bpy
import numpy as np
import pytest

from support.bake_rigs import constrain, creature_of, walker
from support.bake_scenes import animate, artists_work, channels, keyed_bones, poses, push_into_control
from support.bake_takes import play_error, roaming_take, walking_take
from thew.addon.bake.baking import bake_take
from thew.addon.bake.options import BakeOptions

CLOSE = 0.002  # heights
FRAMES = range(1, 50, 4)


def ik_walker(poles=("pole.L", "pole.R")):
    """The feet are the IK targets."""
    extra = {name: ("root", (0.1 - 0.2 * i, -0.6, 0.5), (0.1 - 0.2 * i, -0.7, 0.5)) for i, name in enumerate(poles)}
    armature, tree = walker(loose_feet=True, extra=extra)
    for side, pole in zip("LR", poles or (None, None), strict=True):
        ik = constrain(armature, f"shin.{side}", "IK", f"foot.{side}", chain_count=2)
        if pole:
            ik.pole_target, ik.pole_subtarget, ik.pole_angle = armature, pole, -1.2
    return armature, tree


def switched_walker():
    """The left leg copies an FK chain or an IK chain, as a slider says. The IK chain has no controls of its own."""
    points = [(0.1, 0, 0.9), (0.1, -0.06, 0.5), (0.1, 0, 0.08), (0.1, -0.18, 0.03)]
    extra = {"goal": ("root", (0.1, 0.05, 0), (0.1, -0.2, 0)), "c2": ("goal", *points[2:])}
    extra |= {
        f"{k}{i}": (f"{k}{i - 1}" if i else "hips", *points[i : i + 2]) for k, n in ("b3", "c2") for i in range(int(n))
    }
    armature, tree = walker(extra=extra)
    bpy.ops.object.mode_set(mode="EDIT")
    for index, name in enumerate(("thigh.L", "shin.L", "foot.L")):
        for chain in "bc":
            armature.data.edit_bones[f"{chain}{index}"].roll = armature.data.edit_bones[name].roll
    bpy.ops.object.mode_set(mode="OBJECT")
    constrain(armature, "c1", "IK", "c2", chain_count=2)
    armature.pose.bones["jaw"]["blend"] = 1.0  # on a bone that has nothing else to do with the leg
    for index, name in enumerate(("thigh.L", "shin.L", "foot.L")):
        constrain(armature, name, "COPY_TRANSFORMS", f"b{index}")
        driver = constrain(armature, name, "COPY_TRANSFORMS", f"c{index}").driver_add("influence").driver
        driver.type = "SUM"
        target = driver.variables.new().targets[0]
        target.id, target.data_path = armature, 'pose.bones["jaw"]["blend"]'
    return armature, tree


def roam(armature, tree, **options):
    take = roaming_take(creature_of(armature, tree))
    report = bake_take(armature, take, BakeOptions(**options))
    assert play_error(armature, take, FRAMES) < CLOSE
    return take, report


def settings_keyed(armature):
    return {path.rpartition("]")[2] for path, _ in channels(armature.animation_data.action) if ".constraints[" in path}


def pulls(armature, control, bone):
    """The share of a small lift of the control that reaches the bone's tail."""
    bpy.context.scene.frame_set(20)
    before = armature.pose.bones[bone].tail.copy()
    push_into_control(armature, control, (0, 0, 0.05))
    return (armature.pose.bones[bone].tail - before).z / 0.05


@pytest.mark.parametrize("poles", [(), ("pole.L", "pole.R")], ids=["no poles", "poles"])
def test_ik_stays_live(poles):
    armature, tree = ik_walker(poles)
    before = artists_work(armature)
    _, report = roam(armature, tree)
    assert (report.onto, report.fallbacks, settings_keyed(armature)) == ("controls", (), set())
    assert set(poles) <= keyed_bones(armature.animation_data.action, moving=True)
    bpy.context.scene.frame_set(1)
    assert artists_work(armature) == before
    assert pulls(armature, "foot.L", "shin.L") == pytest.approx(1, abs=0.05)


def test_a_shared_pole_costs_only_keyed_pole_angles():
    armature, tree = ik_walker(("pole", "pole"))
    _, report = roam(armature, tree)
    assert settings_keyed(armature) == {".pole_angle"}
    assert "pole angles" in report.fallbacks[0]
    assert pulls(armature, "foot.L", "shin.L") == pytest.approx(1, abs=0.05)


def test_ik_axis_locks_are_lifted_and_ik_stays_live():
    armature, tree = ik_walker(())
    armature.pose.bones["shin.L"].lock_ik_x = armature.pose.bones["thigh.L"].lock_ik_z = True
    _, report = roam(armature, tree)
    assert settings_keyed(armature) == set()
    assert len(report.fallbacks) == 1 and report.fallbacks[0].endswith('lifts those: "shin.L"')
    assert pulls(armature, "foot.L", "shin.L") == pytest.approx(1, abs=0.05)


def test_a_target_that_misses_its_chain_costs_no_more_than_the_gap():
    armature, tree = ik_walker()
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones["foot.L"].head.z += 0.008
    bpy.ops.object.mode_set(mode="OBJECT")
    report = bake_take(armature, roaming_take(creature_of(armature, tree)))
    assert report.fallbacks == () and report.error == pytest.approx(0.008 / 1.6, rel=0.05)


def test_both_sides_of_a_switch_match_and_the_switch_is_keyed():
    armature, tree = switched_walker()
    take, report = roam(armature, tree)
    assert report.fallbacks == ()
    assert pulls(armature, "goal", "foot.L") == pytest.approx(1, abs=0.05)
    key = channels(armature.animation_data.action)['pose.bones["jaw"]["blend"]', 0].keyframe_points[0]
    assert key.co.y == 1
    key.co.y = 0
    assert play_error(armature, take, FRAMES) < CLOSE


def test_a_switch_is_thrown_before_any_constraint_is_turned_off():
    armature, tree = switched_walker()
    limit = armature.pose.bones["c2"].constraints.new("LIMIT_ROTATION")
    limit.use_limit_x = limit.use_limit_y = limit.use_limit_z = True
    _, report = roam(armature, tree)
    assert settings_keyed(armature) == set()
    assert len(report.fallbacks) == 1 and '"jaw: blend"' in report.fallbacks[0]


def test_only_the_bone_that_cannot_be_reached_loses_its_constraint():
    armature, tree = ik_walker()
    limit = armature.pose.bones["head"].constraints.new("LIMIT_ROTATION")
    limit.use_limit_x, limit.owner_space = True, "LOCAL"
    _, report = roam(armature, tree)
    keyed = [path for path, _ in channels(armature.animation_data.action) if ".constraints[" in path]
    assert keyed == [limit.path_from_id("influence")]
    assert len(report.fallbacks) == 1 and '"head"' in report.fallbacks[0]


def test_a_bone_that_a_driver_holds_is_reported():
    armature, tree = walker()
    armature.pose.bones["head"].driver_add("rotation_quaternion", 1).driver.expression = "0.5"
    report = bake_take(armature, roaming_take(creature_of(armature, tree)))
    assert report.error > 0.01 and report.worst_bone == "head"
    assert report.fallbacks[-1].endswith('visibly off the take: "head"')


def test_ik_to_another_object_is_turned_off_for_that_leg_alone():
    armature, tree = ik_walker(())
    empty = bpy.data.objects.new("Target", None)
    bpy.context.scene.collection.objects.link(empty)
    armature.pose.bones["shin.R"].constraints[0].target = empty
    _, report = roam(armature, tree)
    assert len(report.fallbacks) == 1 and '"shin.R"' in report.fallbacks[0] and "shin.L" not in report.fallbacks[0]


def test_aims_and_local_copies():
    extra = {"look": ("root", (0, -0.02, 1.8), (0, 0, 1.9)), "dial": ("hips", (0, 0.4, 1.1), (0, 0.42, 1.4))}
    armature, tree = walker(extra=extra)
    constrain(armature, "head", "DAMPED_TRACK", "look")
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones["dial"].roll = armature.data.edit_bones["chest"].roll + 1.0
    bpy.ops.object.mode_set(mode="OBJECT")
    constrain(armature, "chest", "COPY_ROTATION", "dial", owner_space="LOCAL", target_space="LOCAL")
    _, report = roam(armature, tree)
    assert report.fallbacks == ()
    assert {"look", "dial"} <= keyed_bones(armature.animation_data.action, moving=True)


@pytest.mark.parametrize("onto", ["controls", "deform"])
def test_older_actions_play_as_before(onto):
    armature, tree = ik_walker(("pole", "pole"))
    everything = {(bone.name, "rotation_quaternion"): {1: (1, 0, 0, 0)} for bone in armature.pose.bones}
    old = animate(armature, "Old", everything | {("foot.L", "location"): {1: (0, 0, 0), 20: (0, 0.1, 0.2)}})
    before = poses(armature, FRAMES)
    roam(armature, tree, onto=onto)
    assert np.allclose(poses(armature, FRAMES, action=old), before, atol=1e-4)


def test_controls_work_again_after_a_deform_bake():
    armature, tree = switched_walker()
    roam(armature, tree, onto="deform")
    assert keyed_bones(armature.animation_data.action) == {"root", *tree}
    assert pulls(armature, "goal", "foot.L") == 0
    _, report = roam(armature, tree)
    assert report.fallbacks == ()
    assert pulls(armature, "goal", "foot.L") == pytest.approx(1, abs=0.05)


def test_a_reduced_loop_on_controls():
    armature, tree = ik_walker()
    report = bake_take(armature, walking_take(creature_of(armature, tree)), BakeOptions(loop=True, tolerance=0.005))
    assert report.error <= 0.005 and report.keys < report.keys_before_reduction / 2
    first, later = poses(armature, [5, 5 + 3 * (report.last_frame - 1)], list(tree))
    assert np.ptp(later - first, axis=0).max() < 0.002
