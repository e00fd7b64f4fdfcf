"""Game sets, measured on the written file as Blender imports it."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest

from support.bake_scenes import everything, poses
from support.stored import STORED
from thew.addon.bake.glb import read_glb
from thew.addon.bake.options import BakeOptions
from thew.addon.engine.library import SHIPPED
from thew.addon.gameset.presets import PRESETS
from thew.addon.gameset.table import load_table
from thew.addon.gameset.writing import write_set
from thew.addon.rig.opening import open_rig
from thew.cli.main import execute

pytestmark = pytest.mark.engine
SKILLS = STORED.with_name("1-skills")


@pytest.fixture(scope="module")
def drills():
    from thew.training.performing.drills import perform_drills
    from thew.training.runs.policy import load_policy

    paths = SHIPPED / "biped.safetensors", SKILLS / "jump.safetensors"
    return perform_drills([load_policy(path) for path in paths])


@pytest.fixture
def rig(addon, tmp_path):
    bpy.ops.thew.add_sample(sample="biped")
    bpy.context.object.location, bpy.context.object.rotation_euler.z = (4, 2, 0), 1.0
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    return tmp_path / "rig.blend"


def only(drills, *names):
    return replace(drills, done=[each for each in drills.done if each[0].name in names])


def played(armature, name, bones, shares):
    """(shares, bones, 3)"""
    action = next(each for each in bpy.data.actions if name in (each.name, each.name.rpartition("|")[2]))
    return poses(armature, np.interp(shares, [0, 1], action.frame_range), bones, action)[..., :3, 3]


def test_it_does_what_it_has_learned_and_names_the_rest(drills):
    done = {drill.name for drill, _ in drills.done}
    assert {"idle", "walk", "run", "walk_back", "walk_left", "turn_left_90", "hit_front", "death", "jump"} <= done
    assert "learned to get up" in drills.left_out["get_up"] and "only at a walk" in drills.left_out["run_left"]
    assert done.isdisjoint(drills.left_out)


def test_the_clips_fit_together_and_the_table_is_true(drills, rig, tmp_path):
    chosen = only(drills, "idle", "walk", "run", "walk_left", "turn_right_90", "hit_front", "death", "jump")
    table = write_set(rig, chosen, tmp_path / "set.glb", PRESETS["godot"], BakeOptions())
    rows = {row.name: row for row in table.clips}
    assert {each["name"] for each in read_glb(tmp_path / "set.glb").document["animations"]} == rows.keys()
    assert {"idle-loop", "run_start", "run_stop", "jump_start", "jump_air", "jump_land"} <= rows.keys()
    assert load_table(tmp_path / "set.glb.json") == table and max(row.error for row in table.clips) < 0.002
    armature, feet = open_rig(tmp_path / "set.glb"), ["foot.L", "foot.R"]
    for row in (rows[name] for name in ("walk-loop", "run-loop", "walk_left-loop", "run_start", "death")):
        start, end = played(armature, row.name, ["pelvis"], [0, 1])[:, 0]
        assert np.linalg.norm(start[:2]) < 0.15  # at the origin, though the rig is not
        assert np.allclose((end - start)[:2] / row.seconds, [row.left, -row.ahead], atol=0.02)
    (root,) = [bone.name for bone in armature.data.bones if not bone.parent]
    stride = rows["walk-loop"].ahead * rows["walk-loop"].seconds
    assert np.allclose(
        played(armature, "walk-loop", [root], [0, 0.5])[:, 0], [[0, 0, 0], [0, -stride / 2, 0]], atol=0.01
    )
    assert rows["walk_left-loop"].left > 0.05 and rows["turn_right_90"].turn == pytest.approx(-90, abs=10)
    # The left foot is down and the right one passes, at the ends of every clip that leads into a gait or out of it.
    for name, share in (("walk-loop", 0), ("run-loop", 0), ("run_start", 1), ("run_stop", 0), ("walk_start", 1)):
        left, right = played(armature, name, feet, [share])[0, :, 2]
        assert left < right - 0.02
    for name in ("walk-loop", "run-loop"):
        (down, up), (other_down, other_up) = (each[0] for each in rows[name].footfalls.values())
        assert up < down and other_down < 0.5 < other_up
    head = played(armature, "hit_front", ["head"], np.linspace(0, 1, 20))[:, 0]
    assert (head - head[0])[:, 1].max() > 0.03 and played(armature, "death", ["head"], [1])[0, 0, 2] < 0.5


@pytest.mark.parametrize(("name", "preset", "clip"), [("set.fbx", "unreal", "AS_Walk"), ("set.blend", "", "walk")])
def test_in_place_a_walk_stays_and_a_death_still_falls_away(drills, rig, tmp_path, name, preset, clip):
    options = BakeOptions(root_motion="in-place")
    table = write_set(rig, only(drills, "walk", "death"), tmp_path / name, PRESETS.get(preset), options)
    armature, (walk, *_, death) = open_rig(tmp_path / name), table.clips
    assert walk.name == clip and walk.speed > 1 and walk.error < 0.002
    start, end = played(armature, death.name, ["pelvis"], [0, 1])[:, 0]
    assert np.linalg.norm((end - start)[:2]) == pytest.approx(death.speed * death.seconds, abs=0.02)
    assert np.allclose(*played(armature, clip, None, [0, 1]), atol=1e-3)
    assert np.linalg.norm(played(armature, clip, ["pelvis"], [0])[0, 0] - start) < 0.15


def test_the_button_writes_a_set_and_leaves_the_scene_alone(studio, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "rig.blend"))
    armature = next(each for each in bpy.data.objects if each.type == "ARMATURE")
    bpy.context.view_layer.objects.active = armature
    bpy.ops.thew.add_run(filepath=str(SKILLS / "walk.safetensors"))
    before = everything(armature)
    bpy.ops.thew.export_gameset(filepath=str(tmp_path / "set"), preset="UNITY")
    table = load_table(tmp_path / "set.fbx.json")
    assert [row.name for row in table.clips] == ["Walk", "Walk_Start", "Death"] and everything(armature) == before
    assert "never learned to stand still" in table.left_out["walk_stop"] and (tmp_path / "set.fbx").exists()


def test_what_a_set_cannot_be_is_refused_at_once(tmp_path, capsys):
    (tmp_path / "mine.glb.json").write_text(json.dumps({"precious": 1}))
    for words, cause in (
        (["-o", tmp_path / "set.glb", "--preset", "unity"], "writes a .fbx"),
        (["-o", tmp_path / "set.glb", "--range", "1", "2"], "cannot have a range"),
        (["-o", tmp_path / "mine.glb"], "not a game set's table"),
        (["-o", tmp_path / "set.glb", "--run", SHIPPED / "quadruped.safetensors"], "another rig"),
    ):
        assert execute(["gameset", *map(str, [STORED / "rig.blend", "--run", STORED / "mlp", *words])]) == 1
        assert cause in capsys.readouterr().err
