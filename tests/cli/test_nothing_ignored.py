"""What a command is asked for, it does, or says on standard error that it does not."""

import io
import json
import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest

from support.stored import STORED
from thew.cli import progress
from thew.cli.main import execute

pytestmark = pytest.mark.engine


@pytest.fixture
def thew(capsys, tmp_path, monkeypatch):
    """Runs a command in this process and in an empty folder, and returns its standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        found = execute([str(each) for each in arguments])
        errors = capsys.readouterr().err
        assert found == status, errors
        return errors

    return run


@pytest.fixture
def biped():
    from support.made_policies import SHIPPED

    return SHIPPED / "biped.safetensors"


def test_a_speed_beyond_those_learned_is_blamed_and_not_the_training(thew, biped):
    said = thew("play", biped, "-o", "fast.npz", "--speed", 10, "--seconds", 8)
    assert "m/s, not 10" in said
    assert "Train" not in said
    assert "warning" not in thew("play", biped, "-o", "usual.npz", "--speed", 1.2, "--heading", 30, "--seconds", 0.1)


def test_a_long_play_shows_progress_and_a_short_one_is_silent(thew, biped, monkeypatch):
    assert "Playing" not in thew("play", biped, "-o", "short.npz", "--seconds", 0.2)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    assert "100% Playing\n" in thew("play", biped, "-o", "long.npz", "--seconds", 0.2)


def test_progress_on_a_terminal_leaves_nothing_behind(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    with progress.progress_line("Playing") as show:
        show(0.5)
    assert terminal.getvalue() == " 50% Playing\r            \r"


def test_a_long_capture_is_refused_from_its_header(thew, tmp_path):
    """It has no frames, so only the header can have told."""
    (tmp_path / "long.bvh").write_text("HIERARCHY\nMOTION\nFrames: 72001\nFrame Time: .0083333\n")
    assert "long.bvh lasts 600 s" in thew("rig", "long.bvh", "--clip", "long", "-o", "c.json", status=1)


def test_a_film_is_of_the_kind_that_its_name_says(thew, biped):
    from PIL import Image

    assert "warning" not in thew("play", biped, "-o", "a.npz", "--seconds", 0.15, "--gif", "x.png")
    with Image.open("x.png") as film:
        assert (film.format, film.is_animated) == ("PNG", True)
    assert "x.mp4 is a GIF" in thew("play", biped, "-o", "b.npz", "--seconds", 0.1, "--gif", "x.mp4")


def test_a_bake_tells_of_a_fall_and_of_a_range_beyond_the_take(thew, biped):
    thew("sample", "biped", "-o", "rig.blend")
    assert "It fell" in thew("play", biped, "-o", "fall.npz", "--speed", 10, "--seconds", 8)
    said = thew("bake", "rig.blend", "fall.npz", "-o", "all.blend", "--range", 0, 20)
    assert "falls at" in said and "ends at 20 s, but the take lasts only 8" in said
    assert thew("bake", "rig.blend", "fall.npz", "-o", "start.blend", "--range", 0, 0.2) == ""


def test_a_model_with_another_formats_name_and_with_grips(thew):
    assert "x.json is MuJoCo's XML" in thew("mjcf", STORED / "creature.json", "-o", "x.json")
    assert thew("mjcf", STORED / "creature.json", "-o", "x.XML") == "warning: the creature's grips are not exported\n"


def test_an_option_given_twice(thew):
    assert "-o is given more than once" in thew("mjcf", STORED / "creature.json", "-o", "a.xml", "-o", "b.xml")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train fox.glb --task walk -o run", "fox.glb is named as a rig, but a creature is needed here; `thew rig`"),
        ("play fox.json -o new.npz", "a policy is needed here; `thew train`"),
        ("bake fox.npz fox.glb -o new.blend", "the order of the arguments"),
        ("check fox.npz", "named as a take"),
    ],
)
def test_a_file_of_another_kind_is_named(thew, tmp_path, line, words):
    for suffix in ("glb", "json", "npz"):
        (tmp_path / f"fox.{suffix}").write_bytes(b"\xff")
    assert words in thew(*line.split(), status=1)


def test_check_takes_any_rig(tmp_path):
    from support.commands import succeed

    succeed("sample", "biped", "-o", tmp_path / "a.blend")
    export = "import bpy, os, sys; a, b = sys.argv[1:]; "
    export += "bpy.ops.wm.open_mainfile(filepath=a); bpy.ops.export_scene.gltf(filepath=b); os._exit(0)"
    subprocess.run([sys.executable, "-c", export, tmp_path / "a.blend", tmp_path / "a.glb"], check=True)
    report = json.loads(succeed("check", tmp_path / "a.glb", "--height", "6ft", "--json"))
    assert (report["ok"], report["legs"], report["height_m"]) == (True, 2, pytest.approx(1.8288))


@pytest.fixture
def train(thew, monkeypatch):
    """Trains a small population, and skips the slow drawing of the report."""
    from thew.training.pictures import report

    monkeypatch.setattr(report, "write_report", lambda *arguments: None)
    return partial(thew, "train", STORED / "creature.json", "-o", "run", "--learner", "es", "--population", 16)


def test_resuming_says_what_it_cannot_do(train):
    options = "--task", "walk", "--samples", 1, "--resume", "--start-from", STORED / "mlp"
    first, second = train(*options), train(*options)
    for words, when_new in {
        "no run in run to resume": True,
        "--start-from is ignored": False,
        "nothing was trained": False,
    }.items():
        assert (words in first, words in second) == (when_new, not when_new)


def test_a_stuck_training_ends_with_a_warning(train, tmp_path):
    (tmp_path / "brief.toml").write_text('task = "run"\nsamples = 1')
    assert train("--task", "brief.toml").splitlines()[-1].startswith("warning: training stopped because it was stuck")


@pytest.mark.parametrize(("task", "idle"), [("walk", ["closeness"]), ("stand", ["stride", "closeness"])])
def test_a_style_that_the_task_ignores_is_found(task, idle):
    from support.made_policies import shipped
    from thew.training.tasks.catalogue import TASKS
    from thew.training.tasks.idle_style import idle_style
    from thew.training.tasks.task import Style

    style = Style(energy=2, smoothness=2, stride=1.2, crouch=0.3, closeness=0.2)
    assert idle_style(shipped("biped").creature, replace(TASKS[task], style=style)) == idle


def test_a_study_reads_typed_values_and_names_what_no_run_uses(capsys, tmp_path):
    (tmp_path / "study.toml").write_text(
        'seeds = "2"\n[creatures.a]\nsample = "Biped"\n[test]\nseconds = 1,5min\n'
        '[train]\ntask = "Walk"\nsamples = 4,000,000\nevolution.mutation = 5%\nstyle.closeness = 0,2'
    )
    assert execute(["study", str(tmp_path / "study.toml"), "-o", str(tmp_path / "out"), "--list"]) == 0
    listing, warnings = capsys.readouterr()
    assert "episodes of 90 s" in listing
    assert "4,000,000 samples; 0 of 2 seeds" in listing
    assert "under evolution are ignored" in warnings
    assert "closeness has no effect on walk" in warnings
