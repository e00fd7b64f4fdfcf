"""Toes, girdles, necks, ears and trunks, and the relaxed stance."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from support.anatomy_kinds import HIPPO, MANNEQUIN, RABBIT, soft_rig_of
from support.anatomy_rigs import BIPED, QUADRUPED, body, reparented, rig_of, set_up
from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.geometry import angle_between, transformed, turn_about
from thew.addon.anatomy.guess import guess_plan
from thew.addon.anatomy.layout import Layout
from thew.solver.body.check import check_creature
from thew.training.control.controller import Controller

BLADED = reparented(
    {name: row for name, row in QUADRUPED.items() if "." not in name}
    | {"blade.L": ("chest", (0.06, -0.24, 0.7), (0.1, -0.3, 0.56), 0.06)}
    | QUADRUPED,
    arm_L="blade.L",
)


@cache
def person():
    return set_up(rig_of(MANNEQUIN))


def acted(creature):
    return {creature.bodies[creature.axis_bodies[axis]].name for axis in Controller.of(creature).acted_axes}


def test_a_foot_has_a_heel_a_ball_and_a_toe_that_bends_up():
    foot, toe = body(person(), "Foot.L"), body(person(), "ToeBase.L")
    assert person().legs[0].foot == ("Foot.L", "ToeBase.L")
    assert [(axis.direction[1], round(np.degrees(axis.range[0]))) for axis in toe.joint.axes] == [(1, -70)]
    (heel, ball), (tip,) = (sorted({each.start[0] for each in part.colliders}) for part in (foot, toe))
    assert heel < foot.pivot[0] + 0.02 and ball == pytest.approx(toe.pivot[0], abs=1e-3) and tip > ball + 0.05


def test_a_toe_that_an_older_set_up_made_a_foot_keeps_its_own_sole():
    rig = rig_of(MANNEQUIN)
    plan = guess_plan(rig)
    older = build_creature(rig, replace(plan, bones={name: replace(b, toe=False) for name, b in plan.bones.items()}))
    assert [len(body(each, "ToeBase.L").colliders) for each in (person(), older)] == [2, 4]


def test_the_policy_moves_the_legs_and_two_pieces_of_spine_and_no_small_part():
    legs = {f"{name}.{side}" for name in ("UpLeg", "Leg", "Foot") for side in "LR"}
    assert [body(person(), name).role for name in acted(person()) - legs] == ["trunk"] * 2 and legs < acted(person())
    assert [each.name for each in person().bodies if each.role == "head"] == ["Neck", "Head"]
    assert (body(person(), "Shoulder.L").role, len(body(person(), "Shoulder.L").joint.axes)) == ("girdle", 2)


def test_a_quadruped_has_swinging_blades_a_twisting_spine_and_wrists_that_fold():
    creature = set_up(rig_of(BLADED))
    blade, wrist = body(creature, "blade.L"), body(creature, "paw.L").joint.axes[0]
    assert (blade.role, [axis.direction for axis in blade.joint.axes]) == ("girdle", [(0, 1, 0)])
    assert "blade.L" not in acted(creature) | {name for leg in creature.legs for name in leg.bodies}
    assert [len(body(creature, name).joint.axes) for name in ("back", "chest")] == [3, 3]
    assert np.degrees(max(np.multiply(wrist.range, wrist.direction[1]))) > 120
    assert check_creature(creature) == []


def test_long_ears_and_a_trunk_are_passive_and_round_horns_are_not_bodies():
    joints = [(0, -0.9, 0.5), (0, -1.05, 0.45), (0, -1.2, 0.38), (0, -1.35, 0.3), (0, -1.5, 0.25)]
    trunk = {f"nose{i}": (f"nose{i - 1}" if i else "head", joints[i], joints[i + 1], 0.1) for i in range(4)}
    elephant, rabbit = set_up(rig_of(HIPPO | trunk)), set_up(soft_rig_of(RABBIT))
    assert [body(elephant, name).joint.kind for name in ("head", "nose0", "nose2")] == ["driven", "passive", "passive"]
    assert body(rabbit, "ear.L").joint.kind == "passive"
    assert "ear.L" not in set_up(soft_rig_of(RABBIT | {"ear.L": (*RABBIT["ear.L"][:3], 0.03)})).body_index


def test_straight_knees_and_elbows_are_softened():
    creature = set_up(rig_of(BIPED | {"foot.L": ("shin.L", (0.1, 0, 0.08), (0.1, -0.2, 0.04), (0.1, 0.08))}))
    for names, bent in (("thigh shin foot", 9), ("arm forearm hand", 18)):
        spans = np.diff([body(creature, f"{name}.L").pivot for name in names.split()], axis=0)
        assert np.degrees(angle_between(*spans)) == pytest.approx(bent, abs=1.5)


def test_a_level_tail_droops_and_an_idle_poses_it_and_the_jaw_instead():
    rows = QUADRUPED | {
        "tail1": ("hips", (0, 0.4, 0.63), (0, 0.6, 0.63), 0.05),
        "tail2": ("tail1", (0, 0.6, 0.63), (0, 0.8, 0.63), 0.04),
        "jaw": ("head", (0, -0.6, 0.72), (0, -0.72, 0.64), 0.04),
    }
    rig = rig_of(rows)
    idle = rig.rest.copy()
    for top, names, angle in (("tail1", ("tail1", "tail2"), 0.6), ("jaw", ("jaw",), -0.5)):
        bones = [rig.bone_index[name] for name in names]
        idle[bones] = turn_about(rig.heads[rig.bone_index[top]], np.eye(3)[0], angle) @ idle[bones]

    def tips(each):
        layout = Layout(each, guess_plan(each))
        return [transformed(layout.frames[rig.bone_index[name]], (0, 1, 0))[2] for name in ("tail2", "jaw")]

    (drooped, gaping), (raised, shut) = tips(rig), tips(replace(rig, idle_poses=idle[None]))
    assert drooped < 0.45 and raised > 0.8 and shut > gaping + 0.05


def test_flat_fingers_curl_towards_the_palm():
    rows = BIPED | {"hand.L": (*BIPED["hand.L"][:3], (0.09, 0.025))}
    for finger, y in enumerate((-0.03, 0, 0.03)):
        rows[f"finger{finger}.L"] = ("hand.L", (0.86, y, 1.43), (0.91, y, 1.43), 0.018)
        rows[f"nail{finger}.L"] = (f"finger{finger}.L", (0.91, y, 1.43), (0.96, y, 1.43), 0.018)
    rig = rig_of(rows)
    layout = Layout(rig, guess_plan(rig))
    for side, inwards in (("L", -1), ("R", 1)):
        hand, nail = (layout.direction(rig.bone_index[f"{name}.{side}"], (0, 1, 0)) for name in ("hand", "nail1"))
        assert 0.4 < inwards * (nail - hand)[1] < 0.8


@pytest.mark.engine
def test_a_person_stands_on_the_balls_of_its_feet_unless_its_calves_are_weak(blender, rigs):
    from support.anatomy_tiptoe import on_tiptoe
    from thew.addon.rig.opening import open_rig
    from thew.addon.rig.reading import read_rig

    creature = set_up(read_rig(open_rig(rigs / "gdquest_mannequiny.glb"), actions=False), 1.8)
    seconds, feet, toes, trunk = on_tiptoe(creature)
    assert seconds > 9 and feet.min() > 25 and abs(toes).max() < 2 and abs(trunk) < 5
    weak = (replace(m, max_force=m.max_force / 20) if m.path[-1].body[:4] == "foot" else m for m in creature.muscles)
    assert on_tiptoe(replace(creature, muscles=tuple(weak)), 30)[1].max() < 15
