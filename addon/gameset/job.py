"""A game set from the open file: the engine performs the drills, and a second Blender writes them."""

import json
import os
import re
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import bpy

from ...solver.errors import ThewError
from ...solver.files.atomic import holds_something
from ...training.performing.drill_files import load_drills
from ..bake.options import BakeOptions
from ..bake.steps import Steps, within
from ..engine.errands import PAUSE, errand
from ..engine.processes import PYTHON_OPTIONS, Child
from .presets import PRESETS
from .table import Table, load_table, table_path
from .writing import check_set_output, write_set

WORKER = Path(__file__).with_name("worker.py")
_RIG, _JOB = "rig.blend", "job.json"


def export_set(
    python: Path, armature: bpy.types.Object, policy: Path, output: Path, preset: str, options: BakeOptions
) -> Steps[Table]:
    """`preset` may be empty. An earlier set is replaced, and no other file."""
    check_set_output(bpy.data.filepath, output, PRESETS.get(preset), options)
    if holds_something(output) and not table_path(output).exists():
        raise ThewError(f"{output} is there already, and is no game set; choose another name")
    with tempfile.TemporaryDirectory(prefix="thew-") as place:
        folder = Path(place)
        job = {"output": str(output), "armature": armature.name, "preset": preset, "options": asdict(options)}
        (folder / _JOB).write_text(json.dumps(job), "utf-8")
        yield from within(0, 0.3, errand(python, "drills", policy=str(policy), folder=place))
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / _RIG), copy=True)
        blender = [bpy.app.binary_path, "--background", "--factory-startup", "--python", WORKER, "--"]
        child = Child([*(blender if bpy.app.binary_path else [sys.executable, *PYTHON_OPTIONS, WORKER]), folder])
        try:
            while child.process.poll() is None:
                time.sleep(PAUSE)
                yield 0.3 + 0.6 * float([0, *re.findall(r"^Share (\S+)\s", child.output(), re.MULTILINE)][-1])
            if not child.output().count("Written."):
                print(child.output(), end="")
                refused = re.findall(r"^Refused: (.*)", child.output(), re.MULTILINE)
                raise ThewError(refused[-1] if refused else f"the export stopped: {child.how_it_ended()}")
        finally:
            child.end()
    return load_table(table_path(output))


def do_job(folder: Path) -> None:
    """The second Blender's part. It ends the process."""
    job = json.loads((folder / _JOB).read_text("utf-8"))
    try:
        write_set(
            folder / _RIG,
            load_drills(folder),
            Path(job["output"]),
            PRESETS.get(job["preset"]),
            BakeOptions(**job["options"]),
            lambda share: print(f"Share {share:.3f}", flush=True),
            armature=job["armature"],
        )
        print("Written.", flush=True)
    except ThewError as error:
        print(f"Refused: {error}", flush=True)
    os._exit(0)  # Blender can hang in its own shutdown
