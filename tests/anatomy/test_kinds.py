"""Kinds of creature that are easy to misread."""

from dataclasses import replace

import numpy as np
import pytest

from support import anatomy_kinds as kinds
from support.anatomy_rigs import BIPED, QUADRUPED, body, reparented, rig_of, set_up, snake_rows
from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.guess import guess_plan
from thew.addon.anatomy.importing import plan_from_creature
from thew.addon.anatomy.plan import Plan
from thew.solver.body.check import check_creature
from thew.solver.body.doubts import doubts
from thew.solver.body.validation import validated


def sound(rig, legs):
    creature = set_up(rig)
    assert (len(creature.legs), check_creature(creature) + doubts(creature)) == (legs, [])
    assert {name for pair in creature.mirror_bodies for name in pair} == {
        b.name for b in creature.bodies if "." in b.name
    }
    return creature


def with_role(creature, role):
    return {each.name for each in creature.bodies if each.role == role}


def test_a_chest_plate_weighted_to_the_waist_leaves_the_arms_on_the_chest():
    creature = sound(kinds.mannequin(), 2)
    assert with_role(creature, "head") <= {"Neck", "Head"}
    assert body(creature, "Shoulder.L").parent == body(creature, "Neck").parent


def test_a_head_that_hangs_under_a_hump_is_a_head():
    assert "neck" in with_role(sound(kinds.hippo(), 4), "head")


def test_a_small_pelvis_is_the_root_and_no_tail():
    creature = sound(kinds.soft_rig_of(kinds.HIPPO), 4)
    assert (creature.bodies[0].name, with_role(creature, "tail")) == ("hips", {"tail"})


@pytest.mark.parametrize("rows", [kinds.FROG, kinds.RABBIT], ids=["frog", "rabbit"])
def test_folded_hind_legs_are_legs(rows):
    assert ("thigh.L", "shin.L", "foot.L") in [leg.bodies for leg in sound(kinds.soft_rig_of(rows), 4).legs]


@pytest.mark.parametrize(("rows", "legs", "acting"), [(BIPED, 2, False), (QUADRUPED, 4, True)])
def test_a_rest_pose_on_its_back_is_stood_up(rows, legs, acting):
    rig = kinds.on_its_back(rows, acting)
    creature, upright = sound(rig, legs), set_up(rig_of(rows))
    assert creature.height == pytest.approx(upright.height)
    assert creature.pivots == pytest.approx(upright.pivots, abs=0.005)
    up_in_world = rig.world_from_armature[:3, :3] @ np.array(creature.binding.armature_from_creature)[:, 2]
    assert up_in_world == pytest.approx([0, 0, 1], abs=1e-5)
    assert "lies down" in creature.least_sure
    assert build_creature(rig, plan_from_creature(rig, creature)) == creature
    assert len(set_up(rig, keep=Plan(edited=("up",))).legs) < 2


@pytest.mark.parametrize("name", ["{}_end", "{}Top_End", "beyond {}"])
@pytest.mark.parametrize(("rows", "legs"), [(BIPED, 2), (QUADRUPED, 4)])
def test_the_end_bones_of_a_bare_skeleton_are_no_bodies(rows, legs, name):
    creature, plain = sound(kinds.with_end_bones(rows, name), legs), set_up(replace(rig_of(rows), skins=()))
    assert creature.body_index == plain.body_index
    assert creature.mass == pytest.approx(plain.mass, rel=0.01)


def test_a_handle_above_a_bare_spine_that_is_drawn_both_ways_is_no_body():
    rows = {"handle": (None, (0, 0, 0.9), (0, 0, 1.2), 0), "rump": ("handle", (0, 0.16, 0.6), (0, 0.4, 0.6), 0)}
    rows |= reparented(QUADRUPED, back="handle", tail1="rump", thigh_L="handle", arm_L="handle")
    creature = sound(rig_of({name: (*row[:3], None) for name, row in rows.items() if name != "hips"}), 4)
    assert (creature.bodies[0].name, with_role(creature, "head")) == ("rump", {"neck", "head"})


def test_an_insect_in_flight_lands_on_its_legs_and_not_its_abdomen():
    creature = sound(kinds.hovering_insect(), 6)
    assert with_role(creature, "wing") == {"wing.L", "wing.R"}


def test_flat_limbs_are_wings_or_fins_and_round_ones_arms():
    assert with_role(sound(rig_of(kinds.BIRD), 2), "wing") >= {"wing.L", "forewing.L", "wingtip.L"}
    fins = {
        "fin.L": ("s2", (0.06, 0.5, 0.06), (0.3, 0.55, 0.06), (0.25, 0.02)),
        "tip.L": ("fin.L", (0.3, 0.55, 0.06), (0.55, 0.65, 0.06), (0.15, 0.02)),
    }
    assert with_role(sound(rig_of(snake_rows() | fins), 0), "fin") == {"fin.L", "fin.R", "tip.L", "tip.R"}
    assert len(with_role(set_up(rig_of(BIPED)), "arm")) == 6


def test_bones_whose_tails_all_point_up_turn_about_their_heads():
    rig = rig_of(BIPED)
    rest = rig.rest.copy()
    rest[:, :3, :3] = [[1, 0, 0], [0, 0, -1], [0, 1, 0]]
    assert sound(replace(rig, rest=rest), 2).pivots == pytest.approx(set_up(rig).pivots, abs=0.01)


def test_a_humanoid_map_decides_the_facing_and_the_limbs():
    pigtails = {
        "hair.L": ("head", (0.09, 0, 1.75), (0.5, 0.1, 1.9), 0.12),
        "lock.L": ("hair.L", (0.5, 0.1, 1.9), (1.0, 0.2, 1.7), 0.12),
    }
    rig = rig_of(BIPED | pigtails)
    roles = {
        "UpperLeg": "thigh",
        "LowerLeg": "shin",
        "Foot": "foot",
        "UpperArm": "arm",
        "LowerArm": "forearm",
        "Hand": "hand",
    }

    def mapped(sides):
        pairs = zip(("left", "right"), sides, strict=True)
        found = tuple((side + role, rig.bone_index[f"{roles[role]}.{end}"]) for side, end in pairs for role in roles)
        return replace(rig, humanoid=found)

    assert "hair.L" in set_up(rig).body_index
    assert sound(mapped("LR"), 2).body_index == set_up(rig_of(BIPED)).body_index
    assert guess_plan(mapped("RL")).facing == pytest.approx([0, 1, 0], abs=1e-6)


@pytest.mark.engine
def test_a_body_that_is_left_rocking_passes_the_drop_test_and_one_that_never_settles_fails():
    from thew.solver.body.creature import Axis, Body, Collider, Creature, Joint
    from thew.training.evaluation.trials import drop_test

    def dropped(*bodies):
        return drop_test(validated(Creature("Toy", 1.0, bodies)))

    inertia, ball = (1, 1, 1, 0, 0, 0), Collider((0, 0, 0.5), (0, 0, 0.5), 0.5)
    rocker = dropped(Body("ball", None, (0, 0, 0.5), 10, (0.1, 0, 0.3), inertia, colliders=(ball,)))
    assert (rocker.passed, "rocking" in rocker.message) == (True, True)
    feet = tuple(Collider((x, y, 0.1), (x, y, 0.1), 0.1) for x in (-1, 1) for y in (-1, 1))
    undamped = Joint("passive", (Axis((0, 1, 0), (-3, 3)),))
    swinging = dropped(
        Body("frame", None, (0, 0, 0.5), 100, (0, 0, 0.2), (50, 50, 50, 0, 0, 0), colliders=feet),
        Body("arm", "frame", (0, 0, 1), 10, (0.3, 0, 0.7), inertia, undamped),
        Body("bob", "arm", (0.6, 0, 0.4), 10, (0.6, 0, 0.4), inertia, Joint("fixed")),
    )
    assert (swinging.passed, "still moving" in swinging.message) == (False, True)
