"""What a command is asked for, it does, or says on standard error that it does not."""

import io
import sys

import pytest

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
