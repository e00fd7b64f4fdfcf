import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from contextlib import nullcontext
from pathlib import Path

import bpy
import pytest

from support.engine_sessions import add_quadruped, previewed, roots, until
from thew.addon.engine import installing
from thew.addon.engine.computers import Computer, lack_of_wheels, this_computer
from thew.addon.engine.installing import CPU_TORCH, TORCH, Installation, installed, next_place, python_in
from thew.addon.ui import preferences
from thew.addon.ui.train.operators import current_training
from thew.solver.errors import ThewError
from thew.tools.build_extension import ROOT
from thew.tools.run import LONGEST_IN_PYTORCH


@pytest.fixture(autouse=True)
def _no_engine(monkeypatch, tmp_path):
    monkeypatch.delenv("THEW_ENGINE", raising=False)
    if sys.platform == "win32":  # where engines go
        monkeypatch.setenv("THEW_CACHE", os.environ.get("THEW_CACHE", os.path.join(os.environ["LOCALAPPDATA"], "thew")))
        monkeypatch.setenv("LOCALAPPDATA", str(tmp_path.parent))


def test_the_engine_gets_the_versions_that_are_tested():
    pinned = (ROOT / "constraints.txt").read_text().splitlines()
    for wanted in (*installing.FOR_PLAYING, *installing.FOR_TRAINING, TORCH, CPU_TORCH):
        assert any(line.startswith(wanted.removesuffix("*").removesuffix("+cpu")) for line in pinned)


@pytest.mark.parametrize("setting", ["global.timeout", "global.extra-index-url", ":env:.find-links"])
def test_while_pypi_is_in_use_only_the_cpu_build_is_accepted(setting):
    requests = installing.torch_requests(f"{setting}='x'", False, "linux")
    assert requests == [[CPU_TORCH], ["--index-url", installing.CPU_WHEELS, CPU_TORCH]]


def test_a_studios_own_source_is_the_only_one_asked():
    for settings, offline in (("global.index-url='file:///studio'", False), (":env:.no-index='1'", False), ("", True)):
        assert installing.torch_requests(settings, offline, "linux") == [[CPU_TORCH], [TORCH]]
    assert installing.torch_requests("", False, "win32") == installing.torch_requests("", False, "darwin") == [[TORCH]]


@pytest.mark.parametrize(
    ("computer", "to_play", "to_train"),
    [
        (("win32", "amd64", ()), "", ""),
        (("win32", "arm64", (), (3, 11)), "x64 Blender", "x64 Blender"),
        (("win32", "arm64", (), (3, 13)), "", "x64 Blender"),
        (("win32", "win32", ()), "64-bit", "64-bit"),
        (("darwin", "arm64", (14, 0)), "", ""),
        (("darwin", "arm64", (13, 6)), "", "macOS 14"),
        (("darwin", "arm64", (11, 2)), "macOS 12", "macOS 14"),
        (("darwin", "x86_64", (15, 1)), "Intel Macs", "Intel Macs"),
        (("linux", "aarch64", (2, 28)), "", ""),
        (("linux", "x86_64", (2, 17)), "glibc", "glibc"),
        (("linux", "x86_64", ()), "glibc", "glibc"),
        (("freebsd14", "amd64", ()), "freebsd14", "freebsd14"),
    ],
)
def test_a_computer_without_wheels_is_told_before_anything_starts(computer, to_play, to_train, monkeypatch, tmp_path):
    monkeypatch.setattr(installing, "this_computer", lambda: Computer(*computer))
    for trains, words in ((False, to_play), (True, to_train)):
        with pytest.raises(ThewError, match=words) if words else nullcontext():
            Installation(tmp_path, trains)  # its first step waits for the first poll


def test_this_computer_has_wheels():
    assert not lack_of_wheels(this_computer(), trains=True)


def test_on_windows_the_longest_path_fits_and_each_blender_has_its_own_engine(monkeypatch):
    profile = "C:/Users/Zoé Müller-Lüdensch.STUDIO-DOMAIN/AppData"
    monkeypatch.setenv("LOCALAPPDATA", f"{profile}/Local")
    folder = profile + "/Roaming/Blender Foundation/Blender/{}/extensions/.user/user_default/thew"
    first, second = (installing.places(Path(folder.format(each)), "win32")[:2] for each in ("4.2", "4.5"))
    assert len({*first, *second}) == 4
    assert all(len(f"{place}/Lib/site-packages/") + LONGEST_IN_PYTORCH < 260 for place in first)


def test_without_an_engine_or_online_access_it_says_so(addon):
    add_quadruped()
    assert not bpy.app.online_access
    for operator, words in ((bpy.ops.thew.preview, "not installed"), (bpy.ops.thew.install_engine, "offline")):
        with pytest.raises(RuntimeError, match=words):
            operator()
    assert preferences.installation() is None


def finished(installation):
    until(lambda: installation.poll() or not installation.running)
    return installation


def test_a_cancelled_or_failed_install_is_never_taken_for_an_engine(tmp_path):
    wheels, folder = tmp_path / "whéels", next_place(tmp_path)
    with pytest.raises(ThewError, match="no wheels"):
        Installation(tmp_path, False, wheels)
    write_wheel(wheels, "other", "1.0")

    cancelled = Installation(tmp_path, False, wheels)
    until(lambda: cancelled.poll() or python_in(folder).exists())
    process = cancelled._child.process
    cancelled.cancel()
    assert process.poll() is not None and not cancelled.running and not installed(tmp_path)

    assert "No matching distribution found for numba" in finished(Installation(tmp_path, False, wheels)).problem
    assert not installed(tmp_path) and not folder.exists()


def write_wheel(folder, name, version, files=()):
    folder.mkdir(exist_ok=True)
    about = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, text in [*files, *((f"{name}-{version}.dist-info/{key}", each) for key, each in about.items())]:
            wheel.writestr(path, text)


@pytest.mark.engine
def test_an_engine_works_on_until_its_successor_has_run(tmp_path, monkeypatch):
    """The wheels are empty, but for a .pth file that lends the engine this Python's packages."""
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
    wheels = tmp_path / "wheels"
    lending = f"import sys; 'pip' in sys.orig_argv or sys.path.append({sysconfig.get_path('purelib')!a})"
    write_wheel(wheels, "numba", "0.68.0", [("lent.pth", lending)])
    for name in ("numpy", "safetensors", "scipy", "matplotlib", "pillow", "neat_python"):
        write_wheel(wheels, name, "2.0.0")
    assert not finished(Installation(tmp_path, False, wheels)).problem
    first = installed(tmp_path)
    files = sorted(first.rglob("*"))

    repair = Installation(tmp_path, False, wheels, afresh=True)
    until(lambda: repair.poll() or python_in(next_place(tmp_path)).exists())
    repair.cancel()
    write_wheel(wheels, "torch", "2.13.1", [("torch/__init__.py", "raise OSError('[WinError 1114] c10.dll é')")])
    problem = finished(Installation(tmp_path, True, wheels)).problem
    assert "Visual C++ Redistributable" in problem and "c10.dll é" in problem
    assert installed(tmp_path) == first and sorted(first.rglob("*")) == files and not next_place(tmp_path).exists()

    better = "2.13.0+cpu" if sys.platform == "linux" else "2.13.2"
    write_wheel(wheels, "torch", better, [("torch/lent.txt", "")])
    assert not finished(Installation(tmp_path, True, wheels)).problem
    assert installed(tmp_path) != first and not first.exists()
    assert installing._has_torch(installed(tmp_path))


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
    assert not list(installed(preferences.user_folder()).glob("**/site-packages/nvidia"))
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
    for own_preferences.python in (sys.executable, f'"{sys.executable}"'):
        assert str(preferences.engine_python()) == sys.executable


@pytest.mark.skipif(not os.environ.get("THEW_INSTALL"), reason="set THEW_INSTALL=1 to download the engine for real")
def test_a_folder_of_wheels_installs_offline_and_repair_mends_a_broken_engine(own_preferences, tmp_path):
    wheels = tmp_path / "whéels of ours"
    pip = [sys.executable, "-m", "pip"]
    settings = subprocess.run([*pip, "config", "list"], capture_output=True, text=True).stdout
    download = [*pip, "download", "--only-binary", ":all:", "-d", wheels]
    subprocess.run([*download, *installing.FOR_PLAYING, *installing.FOR_TRAINING], check=True)
    assert any(subprocess.call([*download, *each]) == 0 for each in installing.torch_requests(settings, False))
    own_preferences.wheels = str(wheels)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    add_quadruped().thew_train.learner = "NEAT"

    def install(**options):
        bpy.ops.thew.install_engine(**options)
        until(lambda: not preferences.installation().running and not preferences.readiness().link, 1800)
        assert not preferences.installation().problem and not bpy.app.online_access

    install(trains=False)
    shutil.rmtree(next(installed(preferences.user_folder()).glob("**/site-packages/numba")))
    bpy.ops.thew.check_engine()
    until(lambda: not preferences.readiness().link)
    assert "lacks numba" in preferences.readiness().text
    install(trains=True, afresh=True)  # what Repair does
    assert preferences.readiness().trains and roots(previewed())[-1, 0] > 0.3
    bpy.ops.thew.train()
    until(lambda: current_training().progress or current_training().problem)
    assert not current_training().problem
