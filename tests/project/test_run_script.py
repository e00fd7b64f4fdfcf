"""tools/run.py, as far as it goes without installing anything. CI runs the rest of it."""

import ast
import os
import platform
import shutil
import subprocess
import sys

import pytest

from thew.tools import run


def test_another_python_is_told_which_ones_work():
    code = (
        "import runpy, sys; sys.version_info = (3, 12, 1); sys.argv[1:] = ['demo'];"
        f"runpy.run_path({run.__file__!r}, run_name='__main__')"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1
    assert all(version in result.stderr for version in ("this is Python 3.12", "3.11", "3.13"))


def test_an_old_python_can_read_the_script():
    assert ast.parse((run.ROOT / "tools" / "run.py").read_text(encoding="utf-8"), feature_version=(3, 7))


@pytest.mark.skipif(sys.platform == "win32", reason="asks Python's own build there")
def test_a_computer_without_wheels_is_told_before_anything_is_installed(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    monkeypatch.setattr(run, "environment", lambda *_: pytest.fail("it began to install"))
    monkeypatch.setattr(os, "environ", os.environ.copy())
    with pytest.raises(SystemExit, match="riscv64"):
        run.main("demo")


def test_a_clone_that_lies_too_deep_for_windows_is_told_by_how_much(monkeypatch, tmp_path):
    deep = tmp_path / ("d" * 70)
    shutil.copytree(run.ROOT / "addon" / "engine", deep / "addon" / "engine")
    monkeypatch.setattr(run, "ROOT", deep)
    monkeypatch.setattr(run, "allows_long_paths", lambda: False)
    with pytest.raises(SystemExit, match=f"a path {len(str(deep)) - 67} characters shorter"):
        run.check_computer()


@pytest.mark.skipif(sys.platform != "linux", reason="the libraries are Debian's")
def test_a_blender_that_cannot_load_names_the_libraries(tmp_path, monkeypatch):
    (tmp_path / "bpy.py").write_text("raise ImportError('libXi.so.6: cannot open shared object file')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(SystemExit, match=r"libXi\.so\.6.*apt-get install .*libxi6"):
        run.check_blender(sys.executable)
