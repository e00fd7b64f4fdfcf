import math

import bpy
import numpy as np
import pytest

from support.ui_rigs import add_muscle, choose_body, creature_of, drag, exported, handle, two_arms, world
from thew.addon.settings.storage import stored_plan
from thew.addon.ui.fields.muscle import muscle_rows
from thew.addon.ui.leverage import flexed_angles
from thew.addon.ui.selection import choose_muscle, listed_muscles, select_bones
from thew.addon.ui.workbench import current_draft
from thew.solver.mechanics.muscle_paths import muscle_geometry
from thew.solver.mechanics.posing import pose_creature


def names(armature):
    return [muscle.name for muscle in stored_plan(armature).muscles]


def row(armature, name):
    return muscle_rows(bpy.context.window_manager, len(names(armature)))[names(armature).index(name)]


def lift_of_forearm(creature, angles):
    body = creature.body_index["fore.L"]
    centre = creature.bodies[body].centre
    return pose_creature(creature, angles).place(creature, body, centre)[2] - centre[2]


def authored_elbow(height):
    """Nothing here is guessed: the bodies, the hinge and the muscle are all set as an artist would set them."""
    armature = two_arms()
    bpy.ops.thew.start_by_hand()
    choose_body(armature, "fore.L")
    bpy.ops.thew.include_bones()
    drag(armature, "Axis", world((0.5, 1.0, 0.5)))
    add_muscle(armature, "puller", [("upper.L", (0.3, 0, height)), ("fore.L", (0.65, 0, height))])
    return armature


@pytest.mark.parametrize(("height", "way"), [(0.55, 1), (0.45, -1)])
def test_a_limb_authored_by_hand_exports_and_flexes_towards_its_muscle(addon, tmp_path, height, way):
    authored_elbow(height)
    creature = exported(tmp_path / "limb.json")
    assert [muscle.name for muscle in creature.muscles] == ["puller"]
    assert way * lift_of_forearm(creature, flexed_angles(creature, "puller", 1.0)) > 0.1


@pytest.mark.engine
@pytest.mark.parametrize(("height", "way"), [(0.55, 1), (0.45, -1)])
def test_the_solver_bends_that_limb_the_way_its_muscle_pulls(addon, tmp_path, height, way):
    from thew.solver import Simulation

    authored_elbow(height)
    creature = exported(tmp_path / "limb.json")
    simulation = Simulation(creature, count=2, gravity=(0, 0, 0))
    for _ in range(10):
        simulation.step(np.array([[1.0], [0.0]]), substeps=8)
    pulled, slack = (lift_of_forearm(creature, qpos[7:]) for qpos in simulation.qpos)
    assert way * pulled > 0.05
    assert abs(slack) < 0.01


def mirrored_pose(creature, random):
    """Random angles for the left arm, and for the right those that reflect them."""
    angles, owners = np.zeros(len(creature.axes)), [body for body, _ in creature.axes]
    for left, right in creature.mirror_bodies:
        one, other = (owners.index(creature.body_index[name]) for name in (left, right))
        for step in range(owners.count(owners[one])):
            image = np.multiply(creature.axes[one + step][1].direction, (-1, 1, -1))
            sense = image @ creature.axes[other + step][1].direction
            assert abs(sense) == pytest.approx(1, abs=1e-3)
            angles[one + step] = random.uniform(-0.5, 0.5)
            angles[other + step] = angles[one + step] * np.sign(sense)
    return angles


@pytest.mark.parametrize("wraps", [True, False])
def test_mirrored_muscles_have_equal_lengths_in_mirrored_poses(arms, settings, tmp_path, wraps):
    choose_body(arms, "upper.L")
    settings.body.joint = "BALL"
    add_muscle(
        arms, "long.L", [("chest", (0.1, -0.1, 0.55)), ("upper.L", (0.4, -0.05, 0.52)), ("fore.L", (0.7, 0.02, 0.55))]
    )
    bpy.ops.thew.mirror_muscle()
    settings.muscle.wraps = wraps
    drag(arms, "Via 1", world((0.35, -0.04, 0.56)))  # the twin follows, live
    creature = exported(tmp_path / "arms.json")
    assert creature.mirror_muscles == (("long.L", "long.R"),)
    assert len(creature.mirror_bodies) == 2
    random = np.random.default_rng(0)
    lengths = np.array([muscle_geometry(creature, mirrored_pose(creature, random))[0][1:] for _ in range(20)])
    assert np.ptp(lengths[:, 0]) > 0.02
    assert lengths[:, 0] == pytest.approx(lengths[:, 1], abs=1e-4)


def test_without_live_mirror_the_twin_waits_until_it_is_mirrored_again(arms, settings):
    bpy.ops.thew.mirror_muscle()
    twin = creature_of(arms).muscles[1]
    settings.live_mirror = False
    settings.muscle.strength = 2
    drag(arms, "Origin", world((0.25, 0.0, 0.56)))
    assert creature_of(arms).muscles[1] == twin
    bpy.ops.thew.mirror_muscle()
    left, right = creature_of(arms).muscles
    assert right.max_force == pytest.approx(left.max_force, rel=1e-3)
    assert right.path[0].position == pytest.approx(np.multiply(left.path[0].position, (1, -1, 1)), abs=1e-4)


def test_a_muscle_on_the_middle_line_is_not_mirrored(arms):
    add_muscle(arms, "middle", [("chest", (0, 0.1, 0.1)), ("chest", (0, 0.1, 0.5))])
    with pytest.raises(RuntimeError, match="own mirror image"):
        bpy.ops.thew.mirror_muscle()


def test_a_dragged_point_lands_where_it_was_put_on_a_posed_limb(arms):
    arms.pose.bones["upper.L"].rotation_quaternion = (0.9, 0.3, 0.1, 0.2)
    bpy.context.view_layer.update()
    drag(arms, "Insertion", world((0.6, 0.2, 0.7)))
    assert (handle(arms, "Insertion").position - world((0.6, 0.2, 0.7))).length < 1e-5


def test_a_muscle_between_two_selected_bones_pulls_either_way(arms):
    bpy.ops.object.mode_set(mode="POSE")
    select_bones(arms, ["fore.L", "upper.L"])
    bpy.ops.thew.add_muscle()
    bpy.ops.thew.add_muscle(opposite=True)
    draft = current_draft(arms)
    one, other = (draft.leverage(name)[0][0] for name in ("Muscle", "Muscle.001"))
    assert one.body == other.body == "fore.L"
    assert one.arm * other.arm < 0
    select_bones(arms, ["fore.L", "hand.L"])
    with pytest.raises(RuntimeError, match="parts of one body"):
        bpy.ops.thew.add_muscle()


def test_rename_duplicate_mute_and_delete(arms):
    bpy.ops.thew.mirror_muscle()
    bpy.ops.thew.duplicate_muscle()
    assert names(arms) == ["biceps.L", "biceps.R", "biceps.L.001"]
    row(arms, "biceps.L").title = "bücket"
    row(arms, "biceps.L.001").title = "biceps.R"
    assert names(arms) == ["bücket", "biceps.R", "biceps.R.001"]
    assert creature_of(arms).mirror_muscles == (("bücket", "biceps.R"),)
    row(arms, "bücket").enabled = False
    assert [muscle.name for muscle in creature_of(arms).muscles] == ["biceps.R.001"]
    choose_muscle(bpy.context, stored_plan(arms), "biceps.R")
    bpy.ops.thew.remove_muscle()
    assert names(arms) == ["biceps.R.001"]


def test_points_are_added_and_removed_but_two_remain(arms):
    bpy.ops.thew.add_point()
    assert (handle(arms, "Via 1").position - world((0.46, 0, 0.545))).length < 1e-5
    bpy.ops.thew.remove_point(index=0)
    assert (handle(arms, "Origin").position - world((0.46, 0, 0.545))).length < 1e-5
    with pytest.raises(RuntimeError, match="2 to 64 points"):
        bpy.ops.thew.remove_point(index=0)


def test_plain_settings_scale_the_physical_ones(arms, settings):
    before = creature_of(arms).muscles[0]
    settings.muscle.strength, settings.muscle.speed, settings.muscle.response, settings.muscle.tone = 2, 3, 0.5, 0.2
    after = creature_of(arms).muscles[0]
    assert (after.max_force, after.max_speed, after.activation_time, after.tone) == pytest.approx(
        (2 * before.max_force, 3 * before.max_speed, before.activation_time / 2, 0.2), rel=1e-4
    )


def test_a_typed_physical_number_is_the_one_exported_whatever_the_plain_controls(arms, settings):
    settings.muscle.strength, settings.creature.stronger = 2, 1.5
    sized = settings.muscle.max_force
    settings.muscle.max_force = 500
    assert creature_of(arms).muscles[0].max_force == pytest.approx(500)
    bpy.ops.thew.reset_muscle()
    assert settings.muscle.max_force == sized


def test_groups_are_set_and_muted_together(arms, settings):
    settings.muscle.group = "arm"
    bpy.ops.thew.duplicate_muscle()
    add_muscle(arms, "loner", [("chest", (0.1, 0, 0.58)), ("upper.L", (0.3, 0, 0.55))])
    settings.muscle_index = 0
    settings.muscle.speed = 2
    bpy.ops.thew.edit_group(action="COPY")
    assert [muscle.speed for muscle in stored_plan(arms).muscles] == [2, 2, 1]
    assert listed_muscles(bpy.context, current_draft(arms), "ARM") == [True, True, False]
    bpy.ops.thew.edit_group(action="MUTE")
    assert [muscle.name for muscle in creature_of(arms).muscles] == ["loner"]


def test_the_list_filters_by_the_selected_bone(arms, settings):
    bpy.ops.thew.mirror_muscle()
    settings.filter_by_bone = True
    for bone, listed in (("hand.L", [True, False]), ("upper.R", [False, True]), ("chest", [False, False])):
        choose_body(arms, bone)
        assert listed_muscles(bpy.context, current_draft(arms)) == listed


def test_the_torque_shown_is_force_times_leverage_and_spans_the_range(addon):
    armature = authored_elbow(0.55)
    ((pull, curve),) = current_draft(armature).leverage("puller")
    assert (pull.body, abs(pull.arm)) == ("fore.L", pytest.approx(0.05, abs=1e-3))
    assert [angle for angle, _ in curve] == pytest.approx(np.linspace(-math.pi / 2, math.pi / 2, 5), abs=1e-4)
    assert curve[2][1] == pytest.approx(0.05 * creature_of(armature).muscles[0].max_force, rel=0.03)
    assert curve[0][1] < curve[2][1] > curve[4][1]
