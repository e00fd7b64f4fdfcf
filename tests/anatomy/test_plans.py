"""Plans made by hand, edited, guessed again, mirrored, and read back from a creature."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from support.anatomy_rigs import BIPED, QUADRUPED, body, moved, rig_of, rolled, with_world
from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.findings import plan_findings
from thew.addon.anatomy.geometry import REFLECT, turn_about
from thew.addon.anatomy.guess import guess_plan
from thew.addon.anatomy.importing import plan_from_creature
from thew.addon.anatomy.measure import measure_skin
from thew.addon.anatomy.mirroring import flipped_name, mirrored_bone, mirrored_muscle
from thew.addon.anatomy.placement import as_matrix, stance_from_pose
from thew.addon.anatomy.plan import AxisPlan, BonePlan, MusclePlan, Plan, PointPlan
from thew.addon.anatomy.routing import guess_muscles, muscle_between
from thew.solver.body.creature_file import creature_to_text
from thew.solver.errors import ThewError
from thew.solver.mechanics.muscle_paths import muscle_geometry
from thew.solver.mechanics.statics import ground_contacts

RIG = rig_of(BIPED)
ARM = Plan(bones={"arm.L": BonePlan(), "forearm.L": BonePlan(axes=(AxisPlan((0, 0, 1)),))})


@cache
def guessed():
    return guess_plan(RIG)


def edit(plan, name, **fields):
    return replace(plan, bones=plan.bones | {name: replace(plan.bones[name], edited=tuple(fields), **fields)})


def test_a_limb_made_wholly_by_hand():
    muscle = MusclePlan("biceps", muscle_between(RIG, ARM, "forearm.L", "arm.L"))
    creature = build_creature(RIG, replace(ARM, muscles=(muscle,)))
    assert [each.name for each in creature.bodies] == ["arm.L", "forearm.L"]
    assert muscle_geometry(creature)[1][0, 0] > 0.005
    assert creature.mass == pytest.approx(build_creature(RIG, guessed()).mass, rel=1e-3)


def test_feet_marked_by_hand_give_legs():
    names = ("hips", "thigh.L", "shin.L", "foot.L", "thigh.R", "shin.R", "foot.R")
    creature = build_creature(RIG, Plan(bones={name: BonePlan(foot="foot" in name) for name in names}))
    assert [leg.bodies for leg in creature.legs] == [names[1:4], names[4:]]


def test_a_plan_with_no_body_is_refused():
    with pytest.raises(ThewError, match="no bone"):
        build_creature(RIG, Plan())


def test_building_needs_no_skin_once_it_is_measured():
    measure = measure_skin(RIG, guessed().meshes)
    assert build_creature(replace(RIG, skins=()), guessed(), measure) == build_creature(RIG, guessed())


def test_any_stored_numbers_give_a_valid_joint():
    axes = (AxisPlan((1, 0, 0), (2, -9)), AxisPlan((1, 0, 0), (-3, 3)), AxisPlan((0, 0, 0), (0, 0)))
    joint = body(build_creature(RIG, edit(guessed(), "head", axes=axes)), "head").joint
    directions = np.array([axis.direction for axis in joint.axes])
    assert directions @ directions.T == pytest.approx(np.eye(3), abs=1e-4)


def test_parents_that_form_a_loop_still_give_a_tree():
    creature = build_creature(RIG, edit(edit(guessed(), "chest", parent="head"), "head", parent="chest"))
    assert len(creature.bodies) == len(build_creature(RIG, guessed()).bodies)


def test_plain_multipliers():
    plain = build_creature(RIG, guessed())
    heavy = build_creature(RIG, replace(guessed(), heavier=2))
    assert (heavy.mass, heavy.muscles) == (pytest.approx(2 * plain.mass), plain.muscles)
    lively = build_creature(RIG, replace(guessed(), stronger=3, quicker=2, stiffer=2))
    before, after = plain.muscles[0], lively.muscles[0]
    ratios = [getattr(after, n) / getattr(before, n) for n in ("max_force", "max_speed", "activation_time")]
    assert ratios == pytest.approx([3, 2, 0.5], rel=1e-4)
    assert body(lively, "shin.L").joint.axes[0].stiffness > body(plain, "shin.L").joint.axes[0].stiffness == 0


def test_guessing_again_keeps_hand_edits():
    first, second, *others = guessed().muscles
    own = MusclePlan("mine", (PointPlan("arm.L", (0.2, 0.5, 0)), PointPlan("forearm.L", (0.2, 0.2, 0))))
    plan = replace(
        edit(edit(edit(guessed(), "head", density=200), "hand.L", use="merge"), "shin.L", joint="passive"),
        muscles=(replace(first, name="renamed", strength=3, edited=("name", "strength")), *others, own),
        removed_muscles=((second.path[-1].bone, second.drives),),
        stronger=2,
        edited=("stronger",),
    )
    again = guess_plan(RIG, keep=plan)
    muscles = {muscle.name: muscle for muscle in again.muscles}
    assert (again.stronger, again.bones["head"].density, again.bones["hand.L"].use) == (2, 200, "merge")
    assert (muscles["renamed"].strength, muscles["mine"]) == (3, own)
    assert not {first.name, second.name} & muscles.keys()
    assert not [name for name in muscles if name.startswith(("hand.L", "shin.L"))]
    assert guess_plan(RIG, keep=again) == again


def test_a_muscle_dragged_on_to_another_bone_is_not_guessed_twice():
    first, *others = guessed().muscles
    dragged = replace(first, path=(*first.path[:2], PointPlan("head", (0, 0.5, 0.3))), edited=("path",))
    again = guess_muscles(RIG, replace(guessed(), muscles=(dragged, *others)))
    assert [muscle.name for muscle in again.muscles] == [muscle.name for muscle in guessed().muscles]
    assert again.muscles[0].path == dragged.path


def test_any_bone_can_be_made_a_body_with_any_number_of_axes():
    rig = rig_of(BIPED | {"ear.L": ("head", (0.08, 0, 1.7), (0.14, 0, 1.75), 0.02)})
    wish = BonePlan(axes=(AxisPlan(),) * 3, edited=("use", "axis_count"))
    creature = build_creature(rig, guess_plan(rig, keep=Plan(bones={"ear.L": wish, "shin.R": wish})))
    assert "ear.R" not in creature.body_index
    assert [len(body(creature, name).joint.axes) for name in ("ear.L", "shin.R", "shin.L")] == [3, 3, 1]


def test_a_pose_taken_as_the_stance_is_put_on_the_ground():
    lift = np.eye(4)
    lift[2, 3] = 0.4
    pose = dict(zip(RIG.bone_names, lift @ RIG.rest, strict=True))
    creature = build_creature(RIG, replace(guessed(), stance=stance_from_pose(RIG, pose)))
    assert body(creature, "hand.L").pivot[2] == pytest.approx(1.43, abs=1e-3)
    assert ground_contacts(creature)[1][:, 2] == pytest.approx(0, abs=1e-9)


def test_the_binding_puts_each_pivot_on_its_bone():
    rig = with_world(RIG, turn_about(np.ones(3), np.ones(3), 1) @ np.diag([2, -0.5, 3, 1]))
    creature = build_creature(rig, guess_plan(rig, 0.7))
    for bone in creature.binding.bones:
        pivot = as_matrix(creature.binding.armature_from_creature) @ [*body(creature, bone.body).pivot, 1]
        assert pivot == pytest.approx(as_matrix(bone.stance)[:, 3], abs=2e-4)


def test_mirroring_ignores_rolls_and_where_the_rig_stands():
    rig = moved(rolled(RIG), 2, turn=np.pi / 2, offset=(5, 3, 1))
    plan = Plan(bones=dict.fromkeys(("hips", "arm.L", "arm.R"), BonePlan()), facing=(0, -1, 0))
    plan = replace(plan, bones=plan.bones | {"forearm.L": BonePlan(axes=(AxisPlan((1, 0.2, 0.5), (-0.1, 2)),))})
    left = MusclePlan("biceps.L", (PointPlan("arm.L", (0.1, 0.5, 0.05)), PointPlan("forearm.L", (0.1, 0.2, 0.1))))
    right = mirrored_muscle(rig, plan, left)
    plan = replace(plan, bones=plan.bones | dict([mirrored_bone(rig, plan, "forearm.L")]), muscles=(left, right))
    creature = build_creature(rig, plan)
    assert creature.mirror_muscles == (("biceps.L", "biceps.R"),)
    assert creature.muscles[0].path[1].position == pytest.approx(
        creature.muscles[1].path[1].position * REFLECT, abs=1e-4
    )
    assert np.ptp(muscle_geometry(creature, [0, 0.8, 0, 0.8])[0]) < 1e-4
    with pytest.raises(ThewError, match="midline"):
        mirrored_bone(rig, plan, "hips")


@pytest.mark.parametrize(("name", "flipped"), [("a.L.001", "a.R.001"), ("LeftLeg", "RightLeg"), ("leg_r", "leg_l")])
def test_flipped_names(name, flipped):
    assert (flipped_name(name), flipped_name(flipped)) == (flipped, name)


@pytest.mark.parametrize("rows", [BIPED, QUADRUPED])
def test_export_import_export_gives_the_same_file(rows):
    rig = moved(rolled(rig_of(rows)), 37, turn=0.7, offset=(100, 3, -20))
    plan = replace(guess_plan(rig, 1.3), heavier=1.3, stiffer=1.5)
    plan = edit(edit(plan, "head", taper=(2, 1), joint="fixed"), "shin.L", collider="sphere", centre_offset=(0.1, 0, 0))
    creature = build_creature(rig, plan)
    imported = plan_from_creature(rig, creature)
    assert creature_to_text(build_creature(rig, imported)) == creature_to_text(creature)
    assert build_creature(rig, guess_plan(rig, keep=imported)).muscles == creature.muscles


def test_an_untouched_creature_imports_as_automatic():
    imported = plan_from_creature(RIG, build_creature(RIG, guessed()))
    assert (
        {bone.mass for bone in imported.bones.values()} == {muscle.max_force for muscle in imported.muscles} == {None}
    )


def test_a_creature_of_another_rig_is_refused():
    with pytest.raises(ThewError, match="another rig"):
        plan_from_creature(rig_of(QUADRUPED), build_creature(RIG, guessed()))


def test_a_deleted_bone_is_a_finding_and_the_rest_still_builds():
    rig = rig_of({name: row for name, row in BIPED.items() if name != "hand.L"})
    found = plan_findings(replace(rig, skins=()), guessed())
    assert {finding.body for finding in found} == {"hand.L", "hand.R", ""}
    assert {finding.muscle.split()[0] for finding in found if finding.muscle} == {"wrist"}
    assert "hand.L" not in build_creature(rig, guessed()).body_index


def test_mass_is_stale_after_a_mesh_edit_but_not_after_a_move():
    assert plan_findings(moved(RIG, 3, turn=1), guessed()) == []
    (skin,) = RIG.skins
    fatter = replace(skin, vertices=skin.vertices * np.where(skin.bones == 0, [1, 1.3, 1], 1))
    reweighted = replace(skin, bones=np.where(skin.bones == 2, 1, skin.bones))
    for changed in (fatter, reweighted):
        (finding,) = plan_findings(replace(RIG, skins=(changed,)), guessed())
        assert "stale" in finding.message


def test_progress_only_rises():
    shares = []
    guess_plan(rig_of(BIPED), progress=lambda share, what: shares.append(share))
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)
