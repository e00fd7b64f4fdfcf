"""Rebuild the policies that come with the samples: `python tools/train_samples.py [NAME ...]`."""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from thew.addon.engine.library import SHIPPED
from thew.addon.samples.catalogue import sample_creature
from thew.solver.files.atomic import replacing
from thew.training.runs.file_names import POLICY_NAME
from thew.training.runs.run import RunSettings
from thew.training.tasks.catalogue import TASKS
from thew.training.trainer import train

SKILLS = {
    "quadruped": replace(TASKS["steer"], gaits=("walk", "trot", "canter", "gallop")),
    "biped": TASKS["steer"],
    "monster": TASKS["walk"],
    "fish": TASKS["swim"],
    "bird": TASKS["fly"],
}


def rebuild(name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        summary = train(sample_creature(name), RunSettings(SKILLS[name]), folder)
        if summary.stopped != "learned":
            sys.exit(f"The {name} did not learn {SKILLS[name].name}, so its policy stays as it was.")
        with replacing(SHIPPED / f"{name}.safetensors") as partial:
            shutil.copyfile(Path(folder, POLICY_NAME), partial)
    print(f"The {name} learned {SKILLS[name].name} in {summary.samples:,} samples.")


if __name__ == "__main__":
    if strangers := set(sys.argv[1:]) - SKILLS.keys():
        sys.exit(f"There is no sample {strangers.pop()}; choose from {', '.join(SKILLS)}.")
    for each in sys.argv[1:] or SKILLS:
        rebuild(each)
