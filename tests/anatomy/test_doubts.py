"""The check names a body that is implausible, and says how to correct it."""

import json
from dataclasses import replace
from functools import cache

import bpy
import pytest

from support.anatomy_kinds import MANNEQUIN
from support.anatomy_rigs import BIPED, QUADRUPED, moved, rig_of, set_up, to_blender
from support.commands import succeed
from thew.addon.anatomy.plan import BonePlan, Plan
from thew.addon.settings.storage import store_plan
from thew.solver.body.creature_file import creature_from_text, creature_to_text
from thew.solver.body.doubts import doubts

ROWS = {"biped": BIPED, "toed": MANNEQUIN, "quadruped": QUADRUPED}


@cache
def rig(kind):
    return rig_of(ROWS[kind])


def edited(*names, **changes):
    return Plan(bones={name: BonePlan(**changes, edited=tuple(changes)) for name in names if name})


DAMAGE = {
    "an arm merged": (
        "biped",
        edited("arm.L", "forearm.L", "hand.L", use="merge"),
        'left side has no joint to match "arm.R"',
    ),
    "a joint fixed": ("biped", edited("forearm.L", joint="fixed"), "one has a fixed joint"),
    "a heavy leg": ("biped", edited("thigh.R", mass=40.0), "times as heavy"),
    "no head": ("quadruped", edited("neck", "head", use="merge"), "no head"),
    "shins merged": ("biped", edited("shin.L", "shin.R", use="merge"), '"thigh.L" has no knee'),
    "thighs merged": ("biped", edited("thigh.L", "thigh.R", use="merge"), "has no knee"),
    "thighs merged above toes": ("toed", edited("UpLeg.L", "UpLeg.R", use="merge"), "has no knee"),
    "a giant": ("quadruped", Plan(height=7.1, edited=("height",)), "tonnes"),
    "made of lead": ("quadruped", Plan(total_mass=900.0, edited=("total_mass",)), "as dense as flesh"),
    "one foot": ("biped", edited("foot.L", foot=False), "one leg"),
    "no feet": ("biped", edited("foot.L", "foot.R", foot=False), "cannot walk"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_named(damage):
    kind, plan, words = DAMAGE[damage]
    creature = set_up(rig(kind), keep=plan)
    found = doubts(creature)
    assert any(words in each.message for each in found), found
    assert all(each.severity == "warning" and each.body in creature.body_index for each in found)


def test_a_creature_that_really_has_one_arm_raises_no_doubt():
    (skin,), whole = rig("biped").skins, rig("biped")
    lost = [whole.bone_index[f"{name}.L"] for name in ("arm", "forearm", "hand")]
    kept = [skin.bones[triangle[0], 0] not in lost for triangle in skin.triangles]
    assert doubts(set_up(replace(whole, skins=(replace(skin, triangles=skin.triangles[kept]),)))) == []


def test_it_says_what_it_is_least_sure_of():
    assert '"shin.L", "shin.R" should bend' in set_up(rig("biped")).least_sure
    assert "faces -Y" in set_up(rig("quadruped")).least_sure
    assert "18 m tall" in set_up(moved(rig("biped"), 10)).least_sure
    assert "m tall" not in set_up(moved(rig("biped"), 10), 18).least_sure
    assert creature_from_text(creature_to_text(set_up(rig("biped")))).least_sure


def test_both_commands_doubt_aloud(tmp_path):
    store_plan(to_blender(rig("biped")), edited("head", use="merge"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    printed = succeed("rig", tmp_path / "rig.blend", "-o", tmp_path / "creature.json")
    report = json.loads(succeed("check", tmp_path / "creature.json", "--json"))
    assert (report["ok"], "no head" in report["problems"][0], "Flip" in report["least_sure"]) == (True, True, True)
    assert report["problems"][0] in printed
    assert report["least_sure"] in printed


def test_the_panel_doubts_and_its_fields_correct(addon):
    from support.ui_rigs import choose_body
    from thew.addon.ui.workbench import current_draft

    armature = to_blender(rig("biped"))
    bpy.ops.thew.auto_setup()
    choose_body(armature, "head")
    for role, doubted in (("other", True), ("head", False)):
        bpy.context.scene.thew.body.role = role
        assert any("no head" in each.message for each in current_draft(armature).findings) == doubted
    armature.rotation_euler.x = -1.5707963
    bpy.context.view_layer.update()
    for up, legs in (("+Z", 0), ("+Y", 2)):
        bpy.ops.thew.set_up_axis(up=up)
        assert len(current_draft(armature).creature.legs) == legs
