"""Running a script of `ui_driver`'s kind in a real Blender window, with the extension's zip beside it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run_in_window(blender, script, folder, seconds=600, checkout=ROOT):
    """The script runs in `folder`, with the zip's path as its argument. Returns all that Blender printed."""
    builder = [sys.executable, str(checkout / "tools" / "build_extension.py"), str(folder)]
    zip_path = subprocess.run(builder, check=True, capture_output=True, text=True).stdout.splitlines()[-1]
    # Everything is copied, because a sandboxed Blender may see only the folder that it starts in.
    for source in (script, Path(__file__).with_name("ui_driver.py")):
        shutil.copy(source, folder)
    (folder / "user").mkdir(exist_ok=True)
    start = f"import runpy, sys; sys.path.insert(0, {str(folder)!r}); runpy.run_path({Path(script).name!r})"
    options = ["--factory-startup", "--enable-event-simulate", "--python-exit-code", "1", "--python-expr", start]
    done = subprocess.run(
        [str(blender), *options, "--", zip_path],
        cwd=folder,
        env=os.environ | {"BLENDER_USER_RESOURCES": str(folder / "user")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=seconds,
    )
    # Blender prints an exception in a panel or a handler, and carries on.
    raised = "Traceback" in done.stdout or "Error" in done.stdout
    assert done.returncode == 0 and not raised, f"Blender ended with status {done.returncode}:\n{done.stdout}"
    return done.stdout
