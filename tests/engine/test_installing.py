import os
import shutil
import subprocess
import sys
import zipfile

import bpy
import pytest

from support.engine_sessions import add_quadruped, previewed, roots, until
from thew.addon.engine import installing
from thew.addon.engine.installing import Installation, is_installed, python_in
from thew.addon.ui import preferences
from thew.addon.ui.train.operators import current_training
from thew.solver.errors import ThewError
from thew.tools.build_extension import ROOT


@pytest.fixture(autouse=True)
def _no_engine(monkeypatch):
    monkeypatch.delenv("THEW_ENGINE", raising=False)


def test_the_engine_gets_the_versions_that_are_tested():
    pinned = (ROOT / "constraints.txt").read_text().splitlines()
    for wanted in (
        installing.TORCH,
        *(each for each in installing.FOR_PLAYING + installing.FOR_TRAINING if "==" in each),
    ):
        assert any(line.startswith(wanted.removesuffix("*")) for line in pinned)


def test_the_cpu_build_is_asked_for_unless_pip_has_been_told_where_to_look():
    assert installing.torch_source("global.timeout='60'", "linux") == ["--index-url", installing.CPU_WHEELS]
    assert installing.torch_source("global.index-url='file:///studio'", "linux") == []
    assert installing.torch_source("", "win32") == installing.torch_source("", "darwin") == []


def test_without_an_engine_or_online_access_it_says_so(addon):
    add_quadruped()
    assert not bpy.app.online_access
    for operator, words in ((bpy.ops.thew.preview, "not installed"), (bpy.ops.thew.install_engine, "offline")):
        with pytest.raises(RuntimeError, match=words):
            operator()
    assert preferences.installation() is None


def test_a_cancelled_or_failed_install_is_never_taken_for_an_engine(tmp_path):
    folder, wheels = tmp_path / "engine", tmp_path / "wheels"
    with pytest.raises(ThewError, match="no wheels"):
        Installation(folder, False, wheels)
    wheels.mkdir()
    zipfile.ZipFile(wheels / "other-1.0-py3-none-any.whl", "w").close()

    cancelled = Installation(folder, False, wheels)
    until(lambda: cancelled.poll() or python_in(folder).exists())
    process = cancelled._child.process
    cancelled.cancel()
    assert process.poll() is not None and not cancelled.running and not is_installed(folder)

    failed = Installation(folder, False, wheels)
    until(lambda: failed.poll() or not failed.running)
    assert "No matching distribution found for numba" in failed.problem and not is_installed(folder)


@pytest.mark.skipif(not os.environ.get("THEW_INSTALL"), reason="set THEW_INSTALL=1 to download the engine for real")
def test_install_engine_gives_playback_and_then_training(addon, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    add_quadruped()
    bpy.context.preferences.system.use_online_access = True
    for trains in (False, True):
        bpy.ops.thew.install_engine(trains=trains)
        until(lambda: not preferences.installation().running and not preferences.readiness().link, 1800)
        assert not preferences.installation().problem
        assert (preferences.readiness().plays, preferences.readiness().trains) == (True, trains)
        assert not os.path.samefile(preferences.engine_python().parent, os.path.dirname(sys.executable))
        if not trains:
            assert roots(previewed())[-1, 0] > 0.3
            bpy.ops.thew.leave_preview()
    bpy.context.preferences.system.use_online_access = False
    assert not list(preferences.user_folder().glob("engine/**/site-packages/nvidia"))
    bpy.ops.thew.train()
    until(lambda: current_training().progress or current_training().problem)
    assert not current_training().problem


@pytest.fixture
def own_preferences(addon):
    """Those that Blender makes for an extension that it has enabled itself."""
    entry = bpy.context.preferences.addons.new()
    entry.module = preferences.PACKAGE
    yield entry.preferences
    bpy.context.preferences.addons.remove(entry)


@pytest.mark.filterwarnings("ignore:Preferences.python")
def test_only_the_preferences_say_which_python_is_run(own_preferences, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "python").write_text(f"#!/bin/sh\ntouch {tmp_path / 'ran'}\n")
    (tmp_path / "python").chmod(0o755)
    armature = add_quadruped()
    armature.thew_train.places = armature.thew_train.chosen = "//python"
    for holder in (armature, armature.thew_train, armature.thew_direct, bpy.context.scene):
        holder["python"] = holder["THEW_ENGINE"] = str(tmp_path / "python")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "stranger.blend"))
    assert preferences.engine_python() is None
    for own_preferences.python in ("//python", "./python"):  # the first is Blender's way to say "beside the file"
        with pytest.raises(RuntimeError, match="Cannot start"):
            bpy.ops.thew.preview()
    assert not (tmp_path / "ran").exists()
    own_preferences.python = sys.executable
    assert str(preferences.engine_python()) == sys.executable


@pytest.mark.skipif(not os.environ.get("THEW_INSTALL"), reason="set THEW_INSTALL=1 to download the engine for real")
def test_a_folder_of_wheels_installs_offline_and_repair_mends_a_broken_engine(own_preferences, tmp_path):
    wheels = tmp_path / "whéels of ours"
    packages = [*installing.FOR_PLAYING, *installing.FOR_TRAINING, installing.TORCH]
    pip = [sys.executable, "-m", "pip"]
    source = installing.torch_source(subprocess.run([*pip, "config", "list"], capture_output=True, text=True).stdout)
    for wanted in (packages[:-1], [*source, packages[-1]]):
        subprocess.run([*pip, "download", "--only-binary", ":all:", "-d", wheels, *wanted], check=True)
    own_preferences.wheels = str(wheels)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    add_quadruped().thew_train.learner = "NEAT"

    def install(**options):
        bpy.ops.thew.install_engine(**options)
        until(lambda: not preferences.installation().running and not preferences.readiness().link, 1800)
        assert not preferences.installation().problem and not bpy.app.online_access

    install(trains=False)
    shutil.rmtree(next(preferences.user_folder().glob("engine/**/site-packages/numba")))
    bpy.ops.thew.check_engine()
    until(lambda: not preferences.readiness().link)
    assert "lacks numba" in preferences.readiness().text
    install(trains=True, afresh=True)  # what Repair does
    assert preferences.readiness().trains and roots(previewed())[-1, 0] > 0.3
    bpy.ops.thew.train()
    until(lambda: current_training().progress or current_training().problem)
    assert not current_training().problem
