"""Set Thew up in .venv, from pinned versions, and then run the demo, the tests or the linters.

python3 tools/run.py demo [OPTIONS]     a sample creature, from skinned rig to baked .blend and GIF
python3 tools/run.py test [OPTIONS]     the tests; the options go to pytest
python3 tools/run.py lint               ruff on all code and mypy on the source
python3 tools/run.py setup              only the set-up
python3 tools/run.py test-addon         the add-on's tests, with little more than Blender ships installed:
                                        on the oldest Blender with Python 3.11, and on the newest with 3.13

On Windows, write `py -3.11` for `python3`.
"""

from __future__ import annotations  # an older Python must get far enough to be told what is needed

import hashlib
import os
import platform
import runpy
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = ("3.11", "3.13")
PYTHON = ".".join(map(str, sys.version_info[:2]))
LIBRARIES = ROOT / "tools" / "debian-packages.txt"
LONGEST_IN_PYTORCH = 167  # characters, from site-packages to a licence in its wheel for Windows
OLDEST_BLENDER = "bpy==4.2.23"  # the series that blender_manifest.toml promises

PINNED = "--constraint=constraints.txt"
EVERYTHING = [[PINNED, "--editable", ".[bpy,gymnasium,ray,tensorboard,test]"]]
ADDON_ONLY = [
    [PINNED, "cython", "hypothesis", "numpy", "pillow", "pytest", "pytest-xdist", "requests", "zstandard"],
    [OLDEST_BLENDER] if PYTHON == "3.11" else [PINNED, "bpy"],
    ["--no-deps", "--editable", "."],
]
IN_PARALLEL = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", "--no-loadscope-reorder"]


def main(command: str = "--help", *options: str) -> int:
    if command not in {"demo", "test", "lint", "setup", "test-addon"}:
        print(__doc__)
        return 0 if command in {"-h", "--help"} else 2
    check_python()
    # Packages are compiled on first use. Without the result, every start of `thew` would take seconds longer.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    addon_only = command == "test-addon"
    if not addon_only:
        check_computer()
    python = environment(f".venv-addon-{PYTHON}", ADDON_ONLY) if addon_only else environment(".venv", EVERYTHING)
    if command == "setup":
        print(f"Ready. The `thew` command is in {Path(python).parent}")
        return 0
    if command == "demo":
        return call(python, str(ROOT / "tools" / "demo.py"), *options, folder=Path.cwd())
    if command == "lint":
        checks = ["-m", "ruff", "check"], ["-m", "ruff", "format", "--check"], ["tools/check_types.py"]
        return max(call(python, *check) for check in checks)
    return call(python, "-m", "pytest", *IN_PARALLEL, "-rs", *options)


def check_python() -> None:
    if PYTHON in PYTHONS:
        return
    found = next((f"python{version}" for version in PYTHONS if shutil.which(f"python{version}")), None)
    found = found or next((f"py -{version}" for version in PYTHONS if succeeds("py", f"-{version}", "-V")), None)
    advice = f"Try `{found} {' '.join(sys.argv)}`." if found else "Install either one and run this with it."
    stop(
        f"this is Python {PYTHON}, but Blender's bpy package exists only for "
        f"Python 3.11 (Blender 4.5) and Python 3.13 (Blender 5.2). {advice}"
    )


def check_computer() -> None:
    """Before anything is downloaded."""
    computers = runpy.run_path(str(ROOT / "addon" / "engine" / "computers.py"))
    lack = computers["lack_of_wheels"](computers["this_computer"](), trains=True)
    if sys.platform == "linux" and platform.machine() != "x86_64":
        lack = lack or "on Linux, Blender's bpy package exists only for x86-64"
    if lack:
        stop(f"{lack}. docs/installing.md says what else can be done on this computer.")
    excess = len(str(ROOT / ".venv" / "Lib" / "site-packages")) + 1 + LONGEST_IN_PYTORCH - 259
    if excess > 0 and not allows_long_paths():
        stop(f"PyTorch's paths would be too long for Windows. Move {ROOT} to a path {excess} characters shorter.")


def allows_long_paths() -> bool:
    if sys.platform != "win32":
        return True
    import winreg

    place = r"SYSTEM\CurrentControlSet\Control\FileSystem"
    with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
        return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
    return False


def environment(name: str, installs: list[list[str]]) -> str:
    """Make or update a virtual environment, and return its Python."""
    folder = ROOT / name
    python = str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    sources = [(ROOT / file).read_bytes() for file in ("constraints.txt", "pyproject.toml", "setup.py")]
    fingerprint = hashlib.sha256(repr([sources, installs, str(ROOT)]).encode()).hexdigest()
    stamp = folder / "thew-installed.txt"
    if stamp.exists() and stamp.read_text() == fingerprint and Path(python).exists():
        return python

    print(f"Installing into {folder}. This happens once and takes a few minutes.", flush=True)
    if not succeeds(python, "-m", "pip", "--version") and call(sys.executable, "-m", "venv", str(folder)):
        stop(f"could not make {folder}. On Debian or Ubuntu, install python{PYTHON}-venv first.")
    if not succeeds(python, "-c", f"import sys; sys.exit('%d.%d' % sys.version_info[:2] not in {PYTHONS})"):
        stop(f"{folder} was made with a Python other than 3.11 or 3.13. Move it away and try again.")
    for arguments in installs:
        if call(python, "-m", "pip", "install", "--quiet", "--no-compile", *arguments):
            stop("pip could not install the pinned packages; its own message is above.")
    check_blender(python)
    stamp.write_text(fingerprint)
    return python


def check_blender(python: str) -> None:
    trial = subprocess.run([python, "-c", "import bpy, os; os._exit(0)"], capture_output=True, text=True, check=False)
    if trial.returncode:
        reason = (trial.stderr.strip().splitlines() or ["it crashed"])[-1]
        advice = {
            "linux": f"On Debian or Ubuntu it needs: sudo apt-get install {' '.join(LIBRARIES.read_text().split())}",
            "win32": "It needs Microsoft's Visual C++ Redistributable.",
        }
        stop(f"Blender does not load ({reason}). {advice.get(sys.platform, '')}")


def succeeds(*command: str) -> bool:
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def call(*command: str, folder: Path = ROOT) -> int:
    process = subprocess.Popen(command, cwd=folder)
    while True:
        try:
            return abs(process.wait())
        except KeyboardInterrupt:  # the child has had it too, and may need a moment to save its work
            continue


def stop(message: str) -> NoReturn:
    sys.exit(f"thew: {message}")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
