"""Training again after an edit, against training from scratch: `python benchmarks/warm_start.py [SAMPLE] [TASK]`.

The edit adds 10% to the mass and takes 10% from the strength for each kilogram. Each training stops by
itself, and then takes the same test.
"""

import sys
import tempfile
from pathlib import Path

from thew.addon.samples.catalogue import sample_creature
from thew.solver.body.scaling import Scaling
from thew.training.runs.run import RunSettings
from thew.training.runs.warm_start import warm_start
from thew.training.tasks.catalogue import TASKS
from thew.training.trainer import train


def main(name: str = "biped", task: str = "walk") -> None:
    creature, settings = sample_creature(name), RunSettings(TASKS[task])
    edited = Scaling(1.1 * creature.mass, [("", 0.9)]).applied(creature)
    with tempfile.TemporaryDirectory() as folder:
        for label, body in (("first", creature), ("edited", edited)):
            earlier = warm_start(body, settings, Path(folder).iterdir())
            done = train(body, settings, Path(folder, label), start_from=earlier and earlier.policy, threads=1)
            test = done.evaluation
            print(
                f"{label}: {done.stopped} in {done.samples / 1e6:.2f}M;",
                f"score {test.score:.2f}, falls {test.fall_rate:.0%}",
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
