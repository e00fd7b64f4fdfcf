"""The whole loop, with a training far too short to learn anything. tests/training shows that it learns."""

import subprocess
import sys

import pytest
from PIL import Image

from thew.cli.commands.animate import run_folder
from thew.solver.take import load_take
from thew.tools import demo

PLAY_WITHOUT_THEW = """
import os, sys
sys.modules["thew"] = None
import bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
scene, rig = bpy.context.scene, bpy.data.objects["Quadruped"]
first, last = rig.animation_data.action.frame_range
poses = []
for frame in first, last:
    scene.frame_set(round(frame))
    poses.append(rig.pose.bones["shin.L"].matrix.copy())
assert poses[0] != poses[1]
print("seconds", (last - first) / scene.render.fps, flush=True)
os._exit(0)
"""


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """The folder of a short demo."""
    folder = tmp_path_factory.mktemp("demo")
    options = ["--folder", folder, "--samples", "20000", "--seconds", "0.25", "--threads", "1"]
    result = subprocess.run([sys.executable, demo.__file__, *options], capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    assert "% " in result.stderr  # progress
    return folder


@pytest.mark.engine
def test_the_demo_bakes_a_file_that_plays_without_thew(shown):
    command = [sys.executable, "-c", PLAY_WITHOUT_THEW, shown / "quadruped-walk.blend"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    assert float(result.stdout.rpartition("seconds")[2]) == pytest.approx(0.25, abs=0.07)


@pytest.mark.engine
def test_the_demo_keeps_the_training_and_draws_a_gif(shown):
    run = shown / "quadruped-walk.run"
    assert load_take(run / "take.npz").task == "walk"
    assert (run / "report.png").exists()
    with Image.open(shown / "quadruped-walk.gif") as gif:
        assert gif.n_frames >= 4


@pytest.mark.engine
def test_the_demo_draws_the_take_when_blender_cannot_film(shown, tmp_path, capsys):
    (tmp_path / "gone.run").symlink_to(shown / "quadruped-walk.run")
    demo.film(tmp_path / "gone.blend", tmp_path / "take.gif")
    assert "instead of the skin" in capsys.readouterr().out
    with Image.open(tmp_path / "take.gif") as gif:
        assert gif.n_frames >= 4


@pytest.mark.engine
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.glb --task walk -o kept.blend", "absent.glb does not exist"),
        ("broken.glb --task walk -o kept.blend", "cannot open broken.glb"),
        ("broken.obj --task walk -o kept.blend", "not a kind of rig"),
        ("RIG --task wlak -o kept.blend", 'did you mean "walk"'),
        ("RIG -o kept.blend", "say what to learn"),
        ("RIG --task walk --clip Run -o kept.blend", "--clip goes with --task imitate"),
        ("RIG --clip Run -o kept.blend", 'there is no action "Run"'),
        ("RIG --task imitate -o kept.blend", "say which action"),
        ("RIG --task broken.toml -o kept.blend", "broken.toml"),
        ("RIG --task walk --height 0 -o kept.blend", "--height"),
        ("RIG --task walk --seconds nan -o kept.blend", "--seconds"),
        ("RIG --task walk -o broken.obj", "saved as .blend"),
        ("RIG --task walk -o RIG", "is an input"),
        ("RIG --task walk -o kept.blend/inside.blend", "cannot write"),
    ],
)
def test_a_mistake_is_refused_before_training_and_damages_nothing(arguments, cause, shown, refused, tmp_path):
    files = {
        tmp_path / name: "not what its name says" for name in ("kept.blend", "broken.glb", "broken.obj", "broken.toml")
    }
    for path, text in files.items():
        path.write_text(text)
    words = [shown / "quadruped.blend" if word == "RIG" else word for word in arguments.split()]
    assert cause in refused("animate", *words, "--samples", "1", "--overwrite")
    assert {path: path.read_text() for path in tmp_path.iterdir()} == files


def test_an_earlier_training_is_never_overwritten(tmp_path):
    output = tmp_path / "fox.v2.blend"
    assert run_folder(output, resume=True) == run_folder(output, resume=False) == tmp_path / "fox.v2.run"
    for name in "fox.v2.run", "fox.v2.run2":
        (tmp_path / name).mkdir()
    assert run_folder(output, resume=False) == tmp_path / "fox.v2.run3"
    assert run_folder(output, resume=True) == tmp_path / "fox.v2.run2"
