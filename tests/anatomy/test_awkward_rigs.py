"""Each way in which real rigs go wrong, built in code, against the clean rig."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from support.anatomy_rigs import (
    BIPED,
    QUADRUPED,
    body,
    box,
    in_parts,
    joined,
    moved,
    renamed,
    reparented,
    rig_of,
    rolled,
    set_up,
    snake_rows,
    spider_rows,
    with_world,
)
from thew.addon.anatomy.geometry import turn_about
from thew.addon.anatomy.guess import guess_plan
from thew.addon.anatomy.rig_data import IkConstraint
from thew.solver.body.check import check_creature
from thew.solver.body.check_geometry import support_margin
from thew.solver.mechanics.statics import centre_of_mass, ground_contacts

ROWS = {"biped": BIPED, "quadruped": QUADRUPED}


@cache
def clean(kind):
    return set_up(rig_of(ROWS[kind]))


def tree(creature):
    return {each.name: each.parent for each in creature.bodies}


def assert_sound(creature, legs):
    assert len(creature.legs) == legs
    assert check_creature(creature) == []


def assert_alike(creature, other):
    """Whatever the bones are called, and whichever side is which."""

    def table(each):
        rows = [(*np.abs(b.pivot), b.mass / each.mass, len(b.joint.axes) if b.joint else 0) for b in each.bodies]
        return np.array(sorted(rows, key=lambda row: tuple(np.round(row[:3], 1)[::-1])))

    assert creature.mass == pytest.approx(other.mass, rel=0.02)
    assert table(creature) == pytest.approx(table(other), abs=0.01)
    assert centre_of_mass(creature) == pytest.approx(centre_of_mass(other), abs=0.01)
    assert sum(m.max_force for m in creature.muscles) == pytest.approx(sum(m.max_force for m in other.muscles), rel=0.1)


SKEWED = turn_about(np.array([1.0, 2, 3]), np.array([1, 0.2, 0.4]), 1.1) @ np.diag([2, -0.5, 3, 1])
CHANGES = {
    "tiny": lambda rig: moved(rig, 0.01),
    "huge": lambda rig: moved(rig, 100),
    "mirrored": lambda rig: moved(rig, (-1, 1, 1)),
    "turned and moved": lambda rig: renamed(moved(rig, turn=2.2, offset=(30, -4, 7))),
    "backwards": lambda rig: renamed(with_world(moved(rig, turn=np.pi), np.diag([-1.0, -1, 1, 1]))),
    "uneven, negative and tilted": lambda rig: with_world(rig, SKEWED),
    "rolled and renamed": lambda rig: renamed(rolled(rig)),
    "in parts": in_parts,
    "faint weights": lambda rig: replace(rig, skins=tuple(replace(s, weights=s.weights * 0.2) for s in rig.skins)),
}


@pytest.mark.parametrize("kind", ROWS)
@pytest.mark.parametrize("change", CHANGES)
def test_the_same_creature_whatever_was_done_to_the_rig(kind, change):
    assert_alike(set_up(CHANGES[change](rig_of(ROWS[kind])), clean(kind).height), clean(kind))


def test_clean_rigs():
    assert_sound(clean("biped"), 2)
    assert_sound(clean("quadruped"), 4)
    roles = {each.name: each.role for each in clean("quadruped").bodies}
    assert [roles[name] for name in ("hips", "head", "tail2", "paw.L")] == ["trunk", "head", "tail", "leg"]
    assert clean("biped").legs[0].bodies == ("thigh.L", "shin.L", "foot.L")
    assert ("hand.L", "hand.R") in clean("biped").mirror_bodies


FLOOR_ROOT = {"root": (None, (0, 0, 0), (0, 0.3, 0), 0)}


def test_feet_that_are_children_of_a_root_on_the_floor():
    creature = set_up(rig_of(FLOOR_ROOT | reparented(BIPED, hips="root", foot_L="root")))
    assert tree(creature) == tree(clean("biped"))
    assert "root" not in {bone.name for bone in creature.binding.bones}


def test_limbs_that_are_siblings_of_the_spine_or_roots_of_their_own():
    hub = {"hub": (None, (0, 0, 0.3), (0, 0, 0.5), 0)}
    rows = hub | reparented(QUADRUPED, hips="hub", thigh_L="hub", arm_L=None, tail1=None)
    assert tree(set_up(rig_of(rows))) == tree(clean("quadruped"))


def test_no_hierarchy_at_all():
    assert tree(set_up(rig_of({name: (None, *row[1:]) for name, row in BIPED.items()}))) == tree(clean("biped"))


def test_helpers_poles_end_bones_and_fingers_are_no_bodies():
    rows = dict(list(BIPED.items())[:3])
    rows["helper"] = ("hips", (0, 0, 0.92), (0, 0, 0.92), 0)
    rows["clavicle.L"] = ("chest", (0.03, 0, 1.45), (0.19, 0, 1.43), 0.06)
    rows = reparented(rows | BIPED, arm_L="clavicle.L", thigh_L="helper")
    rows["pole.L"] = (None, (0.1, -0.6, 0.5), (0.1, -0.7, 0.5), 0)
    rows["end.L"] = ("foot.L", (0.1, -0.2, 0.04), (0.1, -0.2, -0.3), 0)
    for finger, y in enumerate((-0.025, 0, 0.025)):
        rows[f"finger{finger}.L"] = ("hand.L", (0.86, y, 1.43), (0.9, y, 1.43), 0.015)
        rows[f"nail{finger}.L"] = (f"finger{finger}.L", (0.9, y, 1.43), (0.94, y, 1.43), 0.015)
    creature = set_up(rig_of(rows))
    girdles = {"clavicle.L": "chest", "clavicle.R": "chest", "arm.L": "clavicle.L", "arm.R": "clavicle.R"}
    assert tree(creature) == tree(clean("biped")) | girdles
    assert not [bone for bone in creature.binding.bones if bone.name.startswith(("pole", "end"))]


def test_twist_segments_merge_but_are_keyed():
    rows = dict(list(BIPED.items())[:6]) | {
        "thigh.L": ("hips", (0.1, 0, 0.92), (0.1, -0.01, 0.71), 0.13),
        "thigh twist.L": ("thigh.L", (0.1, -0.01, 0.71), (0.1, -0.02, 0.5), 0.13),
        "shin.L": ("thigh twist.L", (0.1, -0.02, 0.5), (0.1, 0.005, 0.27), 0.1),
        "shin twist.L": ("shin.L", (0.1, 0.005, 0.27), (0.1, 0.03, 0.04), 0.06),
        "foot.L": ("shin twist.L", *BIPED["foot.L"][1:]),
    }
    creature = set_up(rig_of(rows))
    assert tree(creature) == tree(clean("biped"))
    assert {bone.name: bone.body for bone in creature.binding.bones}["thigh twist.R"] == "thigh.R"


def test_tails_that_point_away_from_their_children():
    rig = rig_of(QUADRUPED)
    askew = replace(rig, rest=rig.rest @ turn_about(np.zeros(3), np.eye(3)[0], np.pi / 2), lengths=rig.lengths / 3)
    assert_alike(set_up(askew), clean("quadruped"))


def test_a_tail_drawn_from_its_tip_turns_about_its_base():
    rows = {n: (r[0], r[2], r[1], r[3]) if n.startswith("tail") else r for n, r in QUADRUPED.items()}
    assert body(set_up(rig_of(rows)), "tail1").pivot == pytest.approx(body(clean("quadruped"), "tail1").pivot, abs=0.01)


def test_a_tail_that_hangs_below_the_feet_is_lifted_and_is_no_leg():
    creature = set_up(rig_of(QUADRUPED | {"tail2": ("tail1", (0, 0.6, 0.58), (0, 0.85, -0.03), 0.04)}))
    assert_sound(creature, 4)


def test_a_t_pose_has_its_arms_lowered():
    creature = clean("biped")
    assert body(creature, "hand.L").pivot[2] < body(creature, "arm.L").pivot[2] - 0.45


def test_splayed_legs_come_together():
    rows = BIPED | {
        "thigh.L": ("hips", (0.1, 0, 0.92), (0.25, 0, 0.5), 0.13),
        "shin.L": ("thigh.L", (0.25, 0, 0.5), (0.4, 0, 0.08), 0.1),
        "foot.L": ("shin.L", (0.4, 0.03, 0.04), (0.4, -0.2, 0.04), (0.1, 0.08)),
    }
    creature = set_up(rig_of(rows))
    assert_sound(creature, 2)
    assert body(creature, "foot.L").pivot[1] < 0.15


def test_a_huge_head_that_leans_out_ends_up_over_the_feet():
    creature = set_up(rig_of(BIPED | {"head": ("chest", (0, -0.05, 1.5), (0, -0.5, 1.9), 0.6)}))
    assert_sound(creature, 2)
    assert support_margin(ground_contacts(creature)[1], centre_of_mass(creature)) > 0.07


def test_a_foot_that_hangs_in_the_air_is_put_down():
    rows = QUADRUPED | {"hock.L": ("shin.L", (0.1, 0.35, 0.18), (0.1, 0.32, 0.04), 0.05)}
    creature = set_up(rig_of(rows))
    assert_sound(creature, 4)
    assert ground_contacts(creature)[1][:, 2] == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("pairs", [3, 4])
def test_sprawled_legs_are_counted_and_fangs_are_not(pairs):
    assert_sound(set_up(rig_of(spider_rows(pairs))), 2 * pairs)


@pytest.mark.parametrize("kind", ROWS)
def test_long_ears_are_no_arms(kind):
    base = np.add(ROWS[kind]["head"][1], (0.05, -0.03, 0.06 if kind == "quadruped" else 0.28))
    joints = base + np.outer([0, 1, 2], (0.05, 0, 0.17))
    ears = {"ear.L": ("head", *joints[:2], 0.04), "tip.L": ("ear.L", *joints[1:], 0.04)}
    creature = set_up(rig_of(ROWS[kind] | ears))
    assert (tree(creature), body(creature, "head").role) == (tree(clean(kind)), "head")


def test_a_long_skirt_is_no_legs():
    rows = dict(BIPED)
    for name, y in (("front", -0.15), ("back", 0.15)):
        rows[f"{name}.L"] = ("hips", (0.1, 0.6 * y, 0.95), (0.15, y, 0.5), (0.25, 0.01))
        rows[f"{name} hem.L"] = (f"{name}.L", (0.15, y, 0.5), (0.2, 2 * y, 0.1), (0.3, 0.01))
    rig = rig_of(rows)
    (skin,) = rig.skins
    hems = [bone for bone, name in enumerate(rig.bone_names) if "hem" in name]
    beside = np.arange(len(rig.parents))
    beside[hems] = hems[::-1]
    weights = skin.weights * [0.7, 0.3]
    cloth = replace(skin, bones=np.c_[skin.bones, beside[skin.bones]], weights=weights)
    assert tree(set_up(replace(rig, skins=(cloth,)))) == tree(clean("biped"))


def test_a_rest_pose_in_mid_stride_with_the_head_turned():
    rig = rig_of(QUADRUPED)
    turns = np.tile(np.eye(4), (len(rig.parents), 1, 1))
    wishes = {"thigh.L": (0, 0.3), "arm.R": (0, -0.3), "neck": (2, 0.6), "tail1": (2, 0.6)}
    for bone, (name, parent) in enumerate(zip(rig.bone_names, rig.parents, strict=True)):
        axis, angle = wishes.get(name, (0, 0))
        turns[bone] = turns[max(parent, 0)] @ turn_about(rig.heads[bone], np.eye(3)[axis], angle)
    (skin,) = rig.skins
    vertices = np.einsum("vij,vj->vi", turns[skin.bones[:, 0], :3], np.c_[skin.vertices, np.ones(len(skin.bones))])
    creature = set_up(replace(rig, rest=turns @ rig.rest, skins=(replace(skin, vertices=vertices),)))
    assert [(b.name, b.role) for b in creature.bodies] == [(b.name, b.role) for b in clean("quadruped").bodies]
    assert creature.mirror_bodies == clean("quadruped").mirror_bodies


def test_legs_of_one_bone_each():
    rows = dict(list(BIPED.items())[:4]) | {"leg.L": ("hips", (0.1, 0, 0.92), (0.1, 0, 0), (0.15, 0.25))}
    assert_sound(set_up(rig_of(rows)), 2)


def test_a_creature_with_a_leg_missing():
    rig = rig_of(spider_rows(4))
    skin = rig.skins[0]
    lost = np.isin(skin.bones[:, 0], [rig.bone_index[f"leg1{part}.R"] for part in range(3)])
    assert_sound(set_up(replace(rig, skins=(replace(skin, triangles=skin.triangles[~lost[skin.triangles[:, 0]]]),))), 7)


def test_a_snake_and_a_fish_have_no_legs():
    fins = {"fin.L": ("s2", (0.04, 0.5, 0.04), (0.4, 0.65, -0.15), (0.02, 0.15))}
    for rows in (snake_rows(), snake_rows() | fins):
        creature = set_up(rig_of(rows))
        assert_sound(creature, 0)
        assert creature.bodies[0].name != "s0"
        assert max(creature.bodies, key=lambda each: each.centre[0]).role == "head"
        assert "found no legs" in check_creature(creature, needs_legs=True)[0].message


def test_a_bare_skeleton_gets_a_thickness_and_says_so():
    creature = set_up(replace(rig_of(BIPED), skins=()), 1.8)
    assert_sound(creature, 2)
    assert 45 < creature.mass < 100
    assert any("estimated" in note for note in creature.notes)


@pytest.mark.parametrize("belly", [0.2, 0.05])
def test_a_bare_spider_stands_on_slender_legs_and_its_pole_is_no_head(belly):
    rows = {
        name: (parent, *((x, y, belly if z == 0.2 else z) for x, y, z in ends), None)
        for name, (parent, *ends, _) in spider_rows(4).items()
    }
    rig = rig_of(rows | {"pole": (None, (0.6, -1.5, 0.7), (0.6, -1.5, 0.8), None)})
    creature = set_up(
        replace(rig, ik_constraints=(IkConstraint(rig.bone_index["leg02.L"], -1, rig.bone_index["pole"]),))
    )
    assert_sound(creature, 8)
    assert creature.height < 0.5
    assert creature.mass < 45


def test_a_single_bone():
    assert_sound(set_up(rig_of({"block": (None, (0, 0, 0), (0, 0, 1), 0.3)})), 0)


def test_a_sword_is_left_out_and_a_helmet_is_not():
    rig = rig_of(BIPED)
    sword = box(rig.bone_index["hand.R"], (-0.8, -0.5, 1.43), (0.05, 1.1, 0.1), "Sword", rigid=True)
    helmet = box(rig.bone_index["head"], (0, 0, 1.75), (0.22, 0.22, 0.15), "Helmet", rigid=True)
    hidden = box(0, (0, 0, 1), (2, 2, 2), "Cage", hidden=True)
    plan = guess_plan(replace(rig, skins=(*rig.skins, sword, helmet, hidden)))
    assert plan.meshes == ("Skin", "Helmet")
    assert "Sword" in plan.notes[0]


def test_stray_weights_on_a_root_on_the_floor_are_keyed_with_the_body():
    rig = rig_of(FLOOR_ROOT | reparented(BIPED, hips="root"))
    creature = set_up(replace(rig, skins=(joined([*rig.skins, box(0, (0, -0.1, 1), (0.05, 0.05, 0.05))]),)))
    assert tree(creature) == tree(clean("biped"))
    assert {bone.name: bone.body for bone in creature.binding.bones}["root"] == "hips"


def knee_folds_back(creature, name="shin.L"):
    (axis,) = body(creature, name).joint.axes
    return axis.direction[1] * sum(axis.range) > 0


def test_straight_knees_fold_back_and_elbows_forwards():
    assert knee_folds_back(clean("biped"))
    assert not knee_folds_back(clean("biped"), "forearm.L")


def test_the_rest_bend_tells_front_legs_from_hind():
    assert knee_folds_back(clean("quadruped"), "shin.R")
    assert not knee_folds_back(clean("quadruped"), "forearm.R")


def test_clips_can_turn_a_straight_knee_round():
    rig = rig_of(BIPED)
    poses = np.tile(rig.rest, (5, 1, 1, 1))
    for side in "LR":
        shin = rig.bone_index[f"shin.{side}"]
        for pose, angle in zip(poses, np.linspace(0, -1.2, 5), strict=True):  # the foot swings forwards
            pose[shin] = turn_about(rig.heads[shin], np.eye(3)[0], angle) @ pose[shin]
    bird = replace(rig, action_poses=(poses,))
    assert not knee_folds_back(set_up(bird))
    assert not knee_folds_back(set_up(moved(rolled(bird), (-2, 2, 2), turn=1)))


def test_a_pole_behind_a_straight_knee_turns_it_round():
    rig = rig_of(BIPED | {"pole.L": (None, (0.1, 0.6, 0.5), (0.1, 0.7, 0.5), 0)})
    reaches = tuple(IkConstraint(rig.bone_index[f"shin.{side}"], -1, rig.bone_index[f"pole.{side}"]) for side in "LR")
    assert not knee_folds_back(set_up(replace(rig, ik_constraints=reaches)))
