import math

import bpy
import numpy as np
import pytest

from support.ui_rigs import add_boxes, body_of, choose_body, creature_of, drag, handle, two_arms, world
from thew.addon.anatomy.plan import DENSITIES
from thew.addon.settings.mass_profiles import load_profile, profile_names
from thew.addon.settings.storage import stored_plan
from thew.addon.ui.selection import select_bones
from thew.addon.ui.workbench import current_draft

FOREARM_AND_HAND_VOLUME = 0.4 * 0.1 * 0.1


@pytest.fixture
def body(arms, settings):
    choose_body(arms, "upper.L")
    return settings.body


@pytest.mark.parametrize("material", DENSITIES)
def test_a_material_weighs_what_fills_the_skin_on_both_sides(arms, body, material):
    choose_body(arms, "fore.L")
    body.material = material
    for name in ("fore.L", "fore.R"):
        assert body_of(arms, name).mass == pytest.approx(DENSITIES[material] * FOREARM_AND_HAND_VOLUME, rel=0.06)


def test_a_set_mass_holds_until_it_is_handed_back_to_the_skin(arms, body, settings):
    measured = body.mass
    settings.creature.heavier = 2
    body.mass = 7
    assert (body_of(arms, "upper.L").mass, body.from_skin) == (pytest.approx(7), False)
    body.from_skin = True
    assert body.mass == pytest.approx(2 * measured, rel=1e-4)


def test_a_changed_mass_leaves_the_muscles_alone_until_they_are_sized_for_it(arms, body):
    choose_body(arms, "fore.L")
    before = creature_of(arms).muscles
    body.material, body.taper_far = "armour", 2
    assert creature_of(arms).muscles == before
    bpy.ops.thew.size_for_mass()
    assert creature_of(arms).muscles[0].max_force > 2 * before[0].max_force


def test_a_total_mass_is_met_even_as_one_body_is_set(arms, body, settings):
    settings.creature.total_mass = 30
    body.mass = 5
    assert (creature_of(arms).mass, body_of(arms, "upper.L").mass) == pytest.approx((30, 5), rel=1e-3)


def test_numbers_are_shown_in_the_scenes_units(arms, body, settings):
    settings.creature.height, body.mass = 1.5, 4
    bpy.context.scene.unit_settings.scale_length = 0.1
    assert (settings.creature.height, body.mass) == pytest.approx((15, 4000))
    settings.creature.height = 20
    assert creature_of(arms).height == pytest.approx(2)


def test_a_taper_moves_mass_towards_the_joint(arms, body):
    choose_body(arms, "fore.L")
    before = body_of(arms, "fore.L")
    body.taper_middle, body.taper_far = 0.55, 0.1
    after = body_of(arms, "fore.L")
    assert after.mass == pytest.approx(0.55 * before.mass, rel=0.05)
    assert math.dist(after.centre, after.pivot) == pytest.approx(0.145, abs=0.006)  # the centroid of that trapezium


@pytest.mark.parametrize(
    ("kind", "label"), [("MASS", "Centre of Mass"), ("COLLIDER", "Collider End"), ("JOINT", "Pivot")]
)
def test_a_handle_goes_where_it_is_dragged_and_its_twin_mirrors_it(arms, settings, body, kind, label):
    settings.handles = kind
    drag(arms, label, world((0.3, 0.02, 0.53)))
    assert (handle(arms, label).position - world((0.3, 0.02, 0.53))).length < 1e-3
    choose_body(arms, "upper.R")
    assert (handle(arms, label).position - world((-0.3, 0.02, 0.53))).length < 1e-3


def test_joint_types_give_their_numbers_of_square_axes(arms, body):
    for kind, count in (("BALL", 3), ("FIXED", 0), ("TWO_AXIS", 2), ("HINGE", 1)):
        body.joint = kind
        directions = np.array([axis.direction for axis in body_of(arms, "upper.R").joint.axes]).reshape(-1, 3)
        assert directions @ directions.T == pytest.approx(np.eye(count), abs=1e-3)
        assert body.joint == kind
    body.passive = True
    assert body_of(arms, "upper.L").joint.kind == "passive"
    assert body_of(arms, "upper.L").joint.axes[0].stiffness > 0


def test_limits_follow_their_handles_and_flip(arms, body):
    drag(arms, "Axis", world((0.2, -1.0, 0.5)))  # a positive turn now lifts the arm
    drag(arms, "Upper Limit", world((0.2 + math.cos(0.6), 0, 0.5 + math.sin(0.6))))
    body.lower = -0.1
    assert body_of(arms, "upper.L").joint.axes[0].range == pytest.approx((-0.1, 0.6), abs=0.02)
    bpy.ops.thew.flip_joint()
    assert body_of(arms, "upper.L").joint.axes[0].range == pytest.approx((-0.6, 0.1), abs=0.02)
    drag(arms, "Upper Limit", world((1.0, 0, 0.2)))
    assert body.upper == 0  # it stops at the stance


def test_springs_colliders_feet_and_grippers(arms, body):
    body.spring, body.damper, body.collider, body.gripper, body.foot = 12, 0.5, "sphere", True, True
    built = body_of(arms, "upper.L")
    assert (built.joint.axes[0].stiffness, built.joint.axes[0].damping) == pytest.approx((12, 0.5))
    assert [collider.start == collider.end for collider in built.colliders] == [True]
    assert built.grip > 0
    assert {leg.foot for leg in creature_of(arms).legs} == {("upper.L",), ("upper.R",)}
    body.radius = 0.2
    assert body_of(arms, "upper.R").colliders[0].radius == pytest.approx(0.2)
    bpy.ops.thew.reset_body()
    assert (body.collider, body.foot, body_of(arms, "upper.R").grip) == ("auto", False, 0)


def test_including_and_merging_bones_keeps_the_mass(arms):
    mass = creature_of(arms).mass
    choose_body(arms, "hand.L")
    bpy.ops.thew.include_bones()
    assert body_of(arms, "hand.R").parent == "fore.R"
    choose_body(arms, "fore.L")
    bpy.ops.thew.merge_bones()
    assert body_of(arms, "hand.R").parent == "upper.R"
    assert creature_of(arms).mass == pytest.approx(mass, rel=1e-3)


def test_the_last_body_cannot_be_merged(arms):
    bpy.ops.object.mode_set(mode="POSE")
    select_bones(arms, arms.pose.bones.keys())
    with pytest.raises(RuntimeError, match="at least one body"):
        bpy.ops.thew.merge_bones()


def test_a_saved_profile_applies_to_a_selection_on_another_rig(arms, body):
    body.density, body.taper_far = 333, 0.25
    bpy.ops.thew.save_mass_profile(profile="wing / thin")
    other = two_arms()
    bpy.ops.object.mode_set(mode="POSE")
    select_bones(other, ["chest", "upper.L", "fore.L"])
    bpy.ops.thew.start_by_hand()
    select_bones(other, ["upper.L", "fore.L"])
    bpy.ops.thew.apply_mass_profile(profile="wing / thin")
    bones = stored_plan(other).bones
    assert [(bones[name].density, bones[name].taper) for name in ("chest", "upper.L", "fore.L")] == [
        (1000, ()),
        *[(333, (1, 1, 0.25))] * 2,
    ]
    bpy.ops.thew.delete_mass_profile(profile="wing / thin")
    assert profile_names() == []
    with pytest.raises(RuntimeError, match="Unknown mass profile"):
        bpy.ops.thew.apply_mass_profile(profile="wing / thin")


def test_an_unticked_mesh_stops_counting(arms):
    bare = creature_of(arms).mass
    add_boxes(arms, "Shield", {"hand.L": ((0.9, -0.1, 0.4), (1.0, 0.1, 0.6))})
    bpy.ops.thew.measure_again()
    assert creature_of(arms).mass == pytest.approx(bare + 4, rel=0.02)
    bpy.ops.thew.toggle_mesh(mesh="Shield")
    assert current_draft(arms).meshes == ("Skin",)
    assert creature_of(arms).mass == pytest.approx(bare, rel=1e-4)


def test_the_current_pose_becomes_the_stance_and_the_pose_is_left_alone(arms):
    bone = arms.pose.bones["upper.L"]
    bone.rotation_mode, bone.rotation_euler = "XYZ", (math.pi / 2, 0, 0)
    bpy.ops.thew.take_stance()
    shoulder, elbow = (body_of(arms, name).pivot for name in ("upper.L", "fore.L"))
    assert np.subtract(elbow, shoulder) == pytest.approx((0, 0, 0.3), abs=1e-3)
    assert bone.rotation_euler.x == pytest.approx(math.pi / 2)
    bpy.ops.thew.reset_stance()
    assert body_of(arms, "fore.L").pivot[2] == pytest.approx(0.5, abs=1e-3)


def test_facing_turns_the_creature_and_not_the_rig(arms):
    bpy.ops.thew.set_facing(facing="+X")
    assert body_of(arms, "fore.L").pivot[:2] == pytest.approx((0.5, 0), abs=1e-3)
    assert arms.rotation_euler[:] == (0, 0, 0)


def test_a_saved_profile_is_replaced_only_on_request(arms, body):
    select_bones(arms, ["upper.L"])
    for density, options in ((500, {}), (700, {"replace": True})):
        body.density = density
        bpy.ops.thew.save_mass_profile(profile="wing", **options)
        body.density = 900
        with pytest.raises(RuntimeError, match="already"):
            bpy.ops.thew.save_mass_profile(profile="wing")
        assert load_profile("wing").density == density
    bpy.ops.thew.delete_mass_profile(profile="wing")
