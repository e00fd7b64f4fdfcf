"""`thew rig` and `thew check`, as a user runs them."""

import json
from dataclasses import replace

import bpy
import pytest

from support.anatomy_rigs import BIPED, rig_of, set_up, to_blender
from support.commands import refusal, run_thew, succeed
from thew.addon.anatomy.guess import guess_plan
from thew.addon.anatomy.plan import BonePlan, Plan
from thew.addon.rig.opening import open_rig
from thew.addon.rig.reading import read_rig
from thew.addon.settings.storage import store_plan
from thew.solver.body.creature_file import load_creature, save_creature
from thew.solver.errors import ThewError


def test_rig_then_check(tmp_path):
    to_blender(rig_of(BIPED))
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "rig.glb"))
    printed = succeed("rig", tmp_path / "rig.glb", "-o", tmp_path / "creature.json", "--height", 0.9)
    assert printed.splitlines()[0].startswith("rig: 0.9 m")
    report = json.loads(succeed("check", tmp_path / "creature.json", "--json"))
    fixed = {"ok": True, "problems": [], "height_m": 0.9, "bodies": 15, "joint_dofs": 28, "muscles": 66, "legs": 2}
    assert {key: report[key] for key in fixed} == fixed
    assert report["mass_kg"] == pytest.approx(set_up(rig_of(BIPED)).mass / 8, rel=0.02)


def test_mass_and_strength_as_people_type_them(tmp_path):
    to_blender(rig_of(BIPED))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    command = "rig", tmp_path / "rig.blend", "-o", tmp_path / "creature.json"
    assert "thigh.L, thigh.R" in run_thew(*command, "--strength", "tail=2").stderr
    for option in (("--mass", "0"), ("--mass", "nan"), ("--strength", "=2"), ("--strength", "leg=-1")):
        assert option[0] in run_thew(*command, *option).stderr
    succeed(*command, "--mass", "0.3", "t", "--strength", "2", "--strength", "THIGH.l=25%", "--strength", "arms=3")
    plain, scaled = set_up(rig_of(BIPED)), load_creature(tmp_path / "creature.json")
    heavier = 300 / plain.mass
    assert scaled.masses == pytest.approx(plain.masses * heavier, rel=0.01)
    dampings = [[axis.damping for _, axis in each.axes] for each in (plain, scaled)]
    assert dampings[1] == pytest.approx([heavier * each for each in dampings[0]], rel=0.01)
    for before, after in zip(plain.muscles, scaled.muscles, strict=True):
        times = 6 if before.group == "arm" else 0.5 if before.group == "leg" and ".L" in before.name else 2
        assert after.max_force == pytest.approx(before.max_force * heavier * times, rel=0.01)


def test_authored_settings_are_used(tmp_path):
    store_plan(to_blender(rig_of(BIPED)), Plan(bones={"hips": BonePlan(mass=5.0)}, height=2.0))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    succeed("rig", tmp_path / "rig.blend", "-o", tmp_path / "creature.json")
    creature = load_creature(tmp_path / "creature.json")
    assert (len(creature.bodies), creature.mass, creature.height) == (1, 5, 2)


def test_checking_a_blend_finds_mass_that_is_stale(tmp_path):
    armature = to_blender(rig_of(BIPED))
    store_plan(armature, guess_plan(read_rig(armature)))
    for vertex in bpy.data.meshes["Skin"].vertices[:8]:
        vertex.co.y *= 1.5
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    (problem,) = json.loads(succeed("check", tmp_path / "rig.blend", "--json"))["problems"]
    assert "stale" in problem


def test_a_failed_check_exits_with_an_error_and_still_prints_json(tmp_path):
    creature = set_up(rig_of(BIPED))
    save_creature(replace(creature, muscles=creature.muscles[1:], mirror_muscles=()), tmp_path / "creature.json")
    result = run_thew("check", tmp_path / "creature.json", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"]) == (1, False)
    assert report["problems"][0] in result.stderr


def test_a_refusal_leaves_the_output_alone(tmp_path):
    (tmp_path / "rig.fbx").write_text("nothing of the kind")
    (tmp_path / "creature.json").write_text("mine")
    command = "rig", tmp_path / "rig.fbx", "-o", tmp_path / "creature.json", "--overwrite"
    assert "rig.fbx" in refusal(*command)
    assert "--height" in refusal(*command, "--height", "nan")
    assert ".json" in refusal("rig", tmp_path / "rig.fbx", "-o", tmp_path / "other.fbx")
    assert (tmp_path / "creature.json").read_text() == "mine"


@pytest.mark.parametrize("suffix", [".blend", ".glb", ".gltf", ".fbx", ".bvh", ".obj"])
def test_a_file_that_is_no_rig_gets_one_plain_line(tmp_path, suffix):
    path = tmp_path / f"rig{suffix}"
    for content in (None, b"", b"\x00\xff damaged" * 20):
        if content is not None:
            path.write_bytes(content)
        with pytest.raises(ThewError, match=f"rig{suffix}") as caught:
            open_rig(path)
        assert "\n" not in str(caught.value)


def test_a_file_with_no_armature_is_refused(tmp_path):
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "toy.blend"))
    with pytest.raises(ThewError, match="no armature"):
        open_rig(tmp_path / "toy.blend")


@pytest.mark.parametrize("suffix", [".fbx", ".bvh"])
def test_other_formats(tmp_path, suffix):
    to_blender(rig_of(BIPED))
    path = tmp_path / f"rig{suffix}"
    if suffix == ".fbx":
        bpy.ops.export_scene.fbx(filepath=str(path))
    else:
        bpy.context.object.rotation_euler.x = -1.5707963  # a BVH file has Y up
        bpy.context.object.select_set(True)
        bpy.ops.object.transform_apply()
        bpy.ops.export_anim.bvh(filepath=str(path), frame_end=2)
    assert len(set_up(read_rig(open_rig(path)), 1.8).legs) == 2
