"""Files that are too large, or that try to run code or write elsewhere. benchmarks/limits.py times the refusals."""

import re
from pathlib import Path

import bpy
import numpy as np
import pytest

from support.oversized import OVERSIZED, command_for, rig_with
from support.stored import STORED
from thew.addon.rig import reading
from thew.addon.rig.opening import open_rig
from thew.cli.main import execute
from thew.solver import ThewError
from thew.solver.files import limits
from thew.solver.files.atomic import write_text
from thew.solver.take import load_take
from thew.training.runs.run import Run

SLOW_TO_MAKE = ("bones.blend", "vertices.blend", "subdivided.blend")


@pytest.mark.parametrize("name", [name for name in OVERSIZED if name not in SLOW_TO_MAKE])
def test_a_file_beyond_a_limit_is_refused(name, tmp_path, capsys):
    write, words = OVERSIZED[name]
    write(tmp_path / name)
    assert execute(command_for(tmp_path / name)) == 1
    assert re.search(f"{name}.*{words}", capsys.readouterr().err)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    (tmp_path / name).unlink()


@pytest.mark.parametrize("rig", [{"bones": 11}, {"vertices": 121}, {"vertices": 4, "subdivisions": 4}])
def test_a_rig_beyond_a_limit_is_refused(rig, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MOST_BONES", 10)
    monkeypatch.setattr(reading, "MOST_VERTICES", 100)
    rig_with(**rig)(tmp_path / "rig.blend")
    with pytest.raises(ThewError, match="more than the limit of 10"):
        reading.read_rig(open_rig(tmp_path / "rig.blend"))


def test_the_manual_states_every_limit():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
    figures = {name: value for name, value in vars(limits).items() if name.isupper()}
    assert figures
    assert not [name for name, value in figures.items() if not re.search(rf" {value:,}( MB \|| \|| seconds)", page)]


def test_a_rigs_scripts_and_drivers_stay_off_even_for_a_user_who_allows_them(tmp_path, monkeypatch):
    mark = tmp_path / "ran"
    bpy.ops.object.armature_add()
    script = bpy.data.texts.new("start.py")
    script.write(f"open({str(mark)!r} + '-script', 'w')")
    script.use_module = True
    driver = bpy.context.object.pose.bones[0].driver_add("location", 0).driver
    driver.expression = f"open({str(mark)!r} + '-driver', 'w').write('')"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"), copy=True)
    monkeypatch.setattr(bpy.context.preferences.filepaths, "use_scripts_auto_execute", True)
    for path in tmp_path.glob("ran-*"):
        path.unlink()

    reading.read_rig(open_rig(tmp_path / "rig.blend"))
    bpy.context.scene.frame_set(2)
    assert not list(tmp_path.glob("ran-*"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "rig.blend"), use_scripts=True)
    bpy.context.scene.frame_set(3)
    assert len(list(tmp_path.glob("ran-*"))) == 2  # so the file can tell


def test_a_pickle_in_a_take_is_not_opened(tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with np.load(STORED / "take.npz") as archive:
        np.savez(tmp_path / "take.npz", **archive, **{"replay.extra": np.array([Marker()])})
    with pytest.raises(ThewError, match="damaged"):
        load_take(tmp_path / "take.npz")
    assert not (tmp_path / "ran").exists()


def test_a_link_in_a_folder_does_not_lead_the_writing_out_of_it(tmp_path):
    (tmp_path / "outside.txt").write_text("precious")
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "report.json").symlink_to(tmp_path / "outside.txt")
    (tmp_path / "run" / ".lock").symlink_to(tmp_path / "made.txt")
    with Run(tmp_path / "run").locked():
        write_text(tmp_path / "run" / "report.json", "new")
    assert not (tmp_path / "made.txt").exists()
    assert (tmp_path / "outside.txt").read_text() == "precious"
