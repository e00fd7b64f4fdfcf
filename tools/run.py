"""Set Thew up in .venv, from pinned versions, and then run the demo, the tests or the linters.

python3 tools/run.py demo [OPTIONS]     a sample creature, from skinned rig to baked .blend and GIF
python3 tools/run.py test [OPTIONS]     the tests; the options go to pytest
python3 tools/run.py lint               ruff on all code and mypy on the source
python3 tools/run.py setup              only the set-up
python3 tools/run.py test-addon         the add-on's tests, with little more than Blender ships installed
"""

from __future__ import annotations  # an older Python must get far enough to be told what is needed

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = ("3.11", "3.13")
PYTHON = ".".join(map(str, sys.version_info[:2]))
LIBRARIES = ROOT / "tools" / "debian-packages.txt"

EVERYTHING = [["--editable", ".[bpy,gymnasium,ray,tensorboard,test]"]]
ADDON_ONLY = [["bpy", "hypothesis", "pillow", "pytest", "pytest-xdist"], ["--no-deps", "--editable", "."]]
IN_PARALLEL = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", "--no-loadscope-reorder"]


def main(command: str = "--help", *options: str) -> int:
    if command not in {"demo", "test", "lint", "setup", "test-addon"}:
        print(__doc__)
        return 0 if command in {"-h", "--help"} else 2
    check_python()
    # Packages are compiled on first use. Without the result, every start of `thew` would take seconds longer.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    addon_only = command == "test-addon"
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
    advice = f"Try `{found} {' '.join(sys.argv)}`." if found else "Install either one and run this with it."
    stop(
        f"this is Python {PYTHON}, but Blender's bpy package exists only for "
        f"Python 3.11 (Blender 4.5) and Python 3.13 (Blender 5.2). {advice}"
    )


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
        if call(python, "-m", "pip", "install", "--quiet", "--no-compile", "--constraint=constraints.txt", *arguments):
            stop("pip could not install the pinned packages; its own message is above.")
    check_blender(python)
    stamp.write_text(fingerprint)
    return python


def check_blender(python: str) -> None:
    trial = subprocess.run([python, "-c", "import bpy, os; os._exit(0)"], capture_output=True, text=True, check=False)
    if trial.returncode:
        reason = (trial.stderr.strip().splitlines() or ["it crashed"])[-1]
        packages = " ".join(LIBRARIES.read_text().split())
        stop(f"Blender does not load ({reason}). On Debian or Ubuntu it needs: sudo apt-get install {packages}")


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
