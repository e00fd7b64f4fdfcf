import json
import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest

from support.engine_sessions import previewed, recorded, roots, settled
from thew.addon.engine.library import SHIPPED
from thew.addon.settings.beats import stored_beats
from thew.addon.ui.direct.beats import overrun
from thew.cli.main import execute
from thew.solver.errors import ThewError
from thew.training.performing.beats.script import Beat, read_shot_file

SHOT = 'Solids = ["step"]\n[[beats]]\nDo = " Walk"\nto = "mark"\n[[beats]]\ndo = "stand"\nseconds = 0,5 s\n'


def add_set():
    bpy.ops.thew.add_sample(sample="biped")
    armature = bpy.context.object
    bpy.ops.mesh.primitive_cube_add(location=(0, -3, 0.03), scale=(2, 1.5, 0.03))
    bpy.context.object.name = "Step"
    bpy.ops.object.empty_add(location=(0.5, -3, 0.06))
    bpy.context.object.name, bpy.context.view_layer.objects.active = "Mark", armature
    return armature


def test_a_shot_file_reads_as_people_type_it(tmp_path):
    (path := tmp_path / "shot.toml").write_bytes(SHOT.replace("\n", "\r\n").encode("utf-16"))
    assert read_shot_file(path).beats == (Beat(" Walk", to="mark"), Beat("stand", seconds=0.5))
    for text, words in (
        ("", "at least one beat"),
        ("[[beats]]\ndo = 'walk'\nalnog = 'Path'", 'did you mean "along"'),
        ("[[beats]]\ndo = 'walk'\nseconds = 2\nframe = 9", "beat 1 .* not both"),
        ("[[beats]]\ndo = 'walk'\nseconds = -2", "above 0"),
        ("[[beats]]\ndo = 'stand'\n" * 201, "200"),
    ):
        path.write_text(text)
        with pytest.raises(ThewError, match=words):
            read_shot_file(path)


def test_the_panel_edits_a_list_of_beats(addon):
    bpy.ops.object.armature_add()
    shot = (armature := bpy.context.object).thew_shot
    for do in ("STAND", "RUN", "JUMP"):
        bpy.ops.thew.edit_beats(edit="ADD")
        shot.beats[shot.active].do = do
    run = shot.beats[1]
    run.goal, run.ends, run.speed = bpy.data.objects.new("Path", bpy.data.curves.new("Path", "CURVE")), "FRAME", 3
    bpy.ops.thew.edit_beats(edit="UP")
    assert stored_beats(armature) == [Beat("stand"), Beat("jump"), Beat("run", along="Path", frame=100)]
    bpy.ops.thew.edit_beats(edit="REMOVE")
    assert [beat.do for beat in stored_beats(armature)] == ["stand", "run"]
    shot.use = False
    assert stored_beats(armature) == []


@pytest.mark.engine
def test_the_command_performs_and_bakes_a_shot(addon, tmp_path, capfd):
    add_set()
    scene, shot, baked = (str(tmp_path / name) for name in ("set.blend", "shot.toml", "baked.blend"))
    bpy.ops.wm.save_as_mainfile(filepath=scene)
    (tmp_path / "shot.toml").write_text(SHOT.replace("mark", "Makr"))
    words = ["perform", scene, shot, "-o", baked, "--run", str(SHIPPED / "biped.safetensors"), "--json"]
    assert execute(words) == 1 and 'beat 1 (Walk): unknown object "Makr"; did you mean "Mark"' in capfd.readouterr().err
    (tmp_path / "shot.toml").write_text(SHOT)
    assert execute(words) == 0
    (first, arrived), (_, last) = (beat["frames"] for beat in json.loads(capfd.readouterr().out)["beats"])
    assert first == 1 and abs(last - arrived - 12) <= 1
    bpy.ops.wm.open_mainfile(filepath=baked)
    bpy.context.scene.frame_set(last)
    armature = bpy.data.objects["Biped"]
    feet = np.mean([armature.matrix_world @ armature.pose.bones[name].head for name in ("foot.L", "foot.R")], 0)
    assert feet[:2] == pytest.approx((0.5, -3), abs=0.25)
    assert feet[2] - armature.data.bones["foot.L"].head_local.z == pytest.approx(0.06, abs=0.02)


@pytest.mark.engine
def test_the_preview_performs_the_beats_and_answers_a_moved_mark(studio, tmp_path):
    armature, mark = add_set(), bpy.data.objects["Mark"]
    bpy.context.scene.frame_end = 140
    bpy.ops.thew.edit_beats(edit="ADD")
    beat = armature.thew_shot.beats[0]
    beat.do, beat.goal = "WALK", mark
    stage = previewed()
    first = roots(stage)
    assert first[-1, :2] == pytest.approx((3, 0.5), abs=0.2) and len(stage.client.beats["frames"]) == 1
    arrived = stage.client.beats["frames"][0][1]
    for end, told in ((arrived - 1, True), (arrived, False), (140, False)):
        bpy.context.scene.frame_end = end
        assert (f"frame {arrived}." in overrun(bpy.context)) == told

    stage.kept, mark.location.x = 20, -1
    bpy.context.view_layer.update()
    moved = roots(settled())
    assert moved[-1, :2] == pytest.approx((3, -1), abs=0.2) and np.array_equal(moved[:20], first[:20])
    assert recorded(tmp_path / "take.npz").positions[-1, 0] == pytest.approx(moved[-1], abs=0.05)
    beat.ends, beat.frame, stage.kept = "FRAME", 10, 0
    assert "at its fastest" in settled().client.beats["problem"] and abs(roots(stage)[-1, 0]) < 0.2


@pytest.mark.engine
def test_the_preview_climbs_a_wall_of_the_scene(studio, tmp_path):
    (move := tmp_path / "run" / "moves" / "climb").mkdir(parents=True)
    shutil.copy(SHIPPED / "biped.safetensors", tmp_path / "run" / "policy.safetensors")
    shutil.copy(Path(__file__).parents[1] / "stored" / "2-moves" / "climb.safetensors", move / "policy.safetensors")
    armature, wall = add_set(), bpy.data.objects["Step"]
    wall.location.z, wall.scale.z, bpy.context.scene.frame_end = 0.35, 0.35 / 0.03, 300
    wall.thew_solid.use = True
    bpy.context.view_layer.update()
    bpy.ops.thew.add_run(filepath=str(tmp_path / "run"))
    bpy.ops.thew.edit_beats(edit="ADD")
    beat = armature.thew_shot.beats[0]
    beat.do, beat.over = "CLIMB", wall
    stage = previewed()
    assert not stage.client.beats["problem"] and not stage.client.beats["faults"]
    assert roots(stage)[-1, 2] - roots(stage)[0, 2] == pytest.approx(0.7, abs=0.06)


def keyed_wave():
    armature = add_set()
    arm = armature.pose.bones["upper_arm.L"]
    arm.rotation_mode = "XYZ"
    for frame, angle, ahead in ((1, 0, 0), (20, 0.9, 0), (40, 0.2, 0), (120, 0.8, 1.2)):
        arm.rotation_euler.x, armature.location.y = angle, -ahead
        arm.keyframe_insert("rotation_euler", frame=frame)
        armature.keyframe_insert("location", frame=frame)
    return armature


def hand_at(frame):
    bpy.context.scene.frame_set(frame)
    armature = bpy.data.objects["Biped"]
    return np.array(armature.matrix_world @ armature.pose.bones["hand.L"].head)


@pytest.mark.engine
def test_the_command_goes_from_the_keys_and_back_to_them(addon, tmp_path):
    keyed_wave()
    scene, shot, baked = (str(tmp_path / name) for name in ("set.blend", "shot.toml", "baked.blend"))
    keyed = hand_at(20), hand_at(120)
    bpy.ops.wm.save_as_mainfile(filepath=scene)
    Path(shot).write_text(
        'from_frame = 20\nkeyed = ["arms"]\n[[beats]]\ndo = "walk"\n[[beats]]\ndo = "pose"\nframe = 120'
    )
    assert execute(["perform", scene, shot, "-o", baked, "--run", str(SHIPPED / "biped.safetensors")]) == 0
    bpy.ops.wm.open_mainfile(filepath=baked)
    assert bpy.data.objects["Biped"].animation_data.action.frame_range[0] == 20
    assert hand_at(20) == pytest.approx(keyed[0], abs=0.03) and hand_at(120) == pytest.approx(keyed[1], abs=0.12)


@pytest.mark.engine
def test_the_preview_reads_the_keys_as_it_begins(studio):
    armature, bpy.context.scene.frame_end = keyed_wave(), 30
    keyed = hand_at(20)
    bpy.ops.thew.edit_beats(edit="ADD")
    stage, armature.thew_shot.keyed = previewed(), {"ARMS"}
    assert np.linalg.norm(hand_at(20) - keyed) > 0.2
    stage.redirect()
    assert "play it again" in stage.notes[0]
    previewed()
    assert hand_at(20) == pytest.approx(keyed, abs=0.08)
