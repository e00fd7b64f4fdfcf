import json
import sys
import time
from pathlib import Path

import pytest

from support.ui_window import run_in_window
from thew.solver.take import load_take


def is_running(pid):
    try:
        return b"worker.py" in Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        return False


@pytest.mark.engine
def test_from_a_keyed_action_to_a_baked_fall(blender_executable, tmp_path, monkeypatch):
    monkeypatch.setenv("ENGINE_PYTHON", sys.executable)
    run_in_window(blender_executable, Path(__file__).with_name("follow_session.py"), tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["rests"], "it read the keys again with no edit"
    assert report["head"] < 1 and any(line.startswith("Assist") for line in report["lines"])


@pytest.mark.engine
def test_from_the_zip_through_training_and_a_shove_to_a_bake(blender_executable, tmp_path, monkeypatch):
    monkeypatch.setenv("ENGINE_PYTHON", sys.executable)
    run_in_window(blender_executable, Path(__file__).with_name("window_session.py"), tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    assert "Stopped and saved" in report["outcome"]
    assert report["shoved_by"][0] < -0.02  # it was dragged backwards
    assert report["end"][1] > 0.1  # and steered to its left
    take = load_take(report["take"])
    assert take.replay["input.bodies.push"].any() and "ground.heights" in take.replay
    assert "frames 1 to 72" in report["baked"][0]
    assert report["over_the_bake"] < 1e-3
    deadline = time.monotonic() + 20
    while any(map(is_running, report["engines"])):
        assert time.monotonic() < deadline, "an engine outlived Blender"
        time.sleep(0.1)
