import json
import subprocess
import sys

import bpy
import numpy as np
import pytest

from support.bake_rigs import constrain, creature_of, walker
from support.bake_scenes import animate, points_of
from support.bake_takes import play_error, walking_take
from support.bake_trials import round_trip
from support.commands import refusal, succeed
from thew.addon.bake.options import BakeOptions
from thew.addon.bake.saving import bake_file
from thew.addon.rig.opening import open_rig
from thew.solver.errors import ThewError
from thew.solver.take import save_take

PLAY_WITHOUT_THEW = """
import os, sys, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
bpy.context.scene.frame_set(40)
assert "thew" not in sys.modules
print(list(bpy.data.objects["Rig"].pose.bones["foot.L"].head), flush=True)
os._exit(0)
"""


@pytest.fixture
def files(tmp_path):
    """The rig's file, the take's, and the take."""
    armature, tree = walker(loose_feet=True)
    constrain(armature, "shin.L", "IK", "foot.L", chain_count=2)
    animate(armature, "Old", {("hips", "location"): {1: (0, 0, 0), 9: (0, 0.1, 0)}})
    bpy.context.scene.frame_end = 30
    take = walking_take(creature_of(armature, tree), 3)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    save_take(take, tmp_path / "take.npz")
    return tmp_path / "rig.blend", tmp_path / "take.npz", take


def test_the_command_writes_a_file_that_plays_without_thew(files, tmp_path):
    rig, take_path, take = files
    original, output = rig.read_bytes(), tmp_path / "new folder" / "é.blend"
    report = json.loads(succeed("bake", rig, take_path, "-o", output, "--json", "--fps", 29.97, "--name", "Strut"))
    assert (report["action"], report["onto"], report["last_frame"]) == ("Strut", "controls", 90)
    assert rig.read_bytes() == original and [each.name for each in output.parent.iterdir()] == [output.name]
    printed = subprocess.run(
        [sys.executable, "-c", PLAY_WITHOUT_THEW, output], capture_output=True, text=True, timeout=120
    )
    armature = open_rig(output)
    assert play_error(armature, take, [1, 90, 40]) < 0.001
    assert json.loads(printed.stdout.splitlines()[-1]) == pytest.approx(list(armature.pose.bones["foot.L"].head))
    assert "Old" in bpy.data.actions and bpy.context.scene.frame_end == 30


def test_the_command_refuses_in_one_line_and_damages_nothing(files, tmp_path):
    rig, take_path, _ = files
    original = rig.read_bytes()
    assert "is an input" in refusal("bake", rig, take_path, "-o", rig)
    assert "a take is needed" in refusal("bake", rig, rig, "-o", tmp_path / "out.blend")
    assert rig.read_bytes() == original and not (tmp_path / "out.blend").exists()


def test_a_failed_bake_keeps_the_older_output_and_the_rig_is_replaced_only_on_request(files, tmp_path):
    rig, _, take = files
    (tmp_path / "out.blend").write_text("precious")
    for output, options, message in (
        ("out.blend", BakeOptions(begin=9), "lasts only"),
        ("out.obj", BakeOptions(), "is saved as"),
        ("out.glb", BakeOptions(nla_strip=True), "NLA"),
    ):
        with pytest.raises(ThewError, match=message):
            bake_file(rig, take, tmp_path / output, options)
    assert (tmp_path / "out.blend").read_text() == "precious"
    bake_file(rig, take, rig, replace_rig=True)
    assert open_rig(rig).animation_data.action.name == "Walk"


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_exported_and_imported_again_it_matches(files, tmp_path, suffix):
    rig, _, take = files
    error, same_bones = round_trip(rig, (take, None, 1.6, None), tmp_path / f"out.{suffix}")
    assert error < 1e-4 and same_bones
    assert len(bpy.data.actions) == 1


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
@pytest.mark.parametrize("root_motion", ["object", "in-place"])
def test_the_skin_of_an_exported_loop_matches(files, tmp_path, suffix, root_motion):
    rig, _, take = files
    options = BakeOptions(loop=True, root_motion=root_motion, onto="deform")
    report = bake_file(rig, take, tmp_path / "out.blend", options)
    bake_file(rig, take, tmp_path / f"out.{suffix}", options)
    skins = []
    for output in ("out.blend", f"out.{suffix}"):
        first, last = map(round, open_rig(tmp_path / output).animation_data.action.frame_range)
        assert last - first == report.last_frame - report.first_frame
        bpy.context.scene.frame_set(last - 1)
        skins.append(points_of(bpy.data.objects["Skin"]))
    assert np.linalg.norm(skins[0][:, None] - skins[1], axis=2).min(1).max() < 1e-3
