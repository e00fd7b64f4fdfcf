"""How much of the bare solver's speed evolution keeps, in CPU time on one core.

    python benchmarks/evolution_speed.py [CREATURE] [--population N]

Each learner runs whole generations, breeding and challenges included, from its twentieth on. The bare solver has the
same number of creatures and self-collision, and holds their stance. They take turns, to meet the same load.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np

from thew.addon.samples.catalogue import sample_creature
from thew.solver import Simulation
from thew.solver.units import SUBSTEPS
from thew.training.runs.run import Run, RunSettings
from thew.training.tasks.catalogue import TASKS
from thew.training.trainer import Training

WARMING, TIMED = 20, 8  # generations
BARE_STEPS = 20  # too few to fall in, since a body on the ground would slow the bare solver


def compare(name: str, learner: str, population: int | None) -> str:
    creature, settings = sample_creature(name), RunSettings(TASKS["walk"], learner=learner).adjusted(population)
    training = Training(Run(Path("unused")), creature, settings, 1, "cpu")
    count = training.environment.count
    simulation, holding = (
        Simulation(creature, count, self_collision=True),
        np.tile(training.controller.excitation, (count, 1)),
    )
    for _ in range(WARMING):
        training.learner.improve()
    first, evolving, bare = training.learner.samples, 0.0, 0.0
    for _ in range(TIMED):
        simulation.reset()
        began = time.process_time()
        training.learner.improve()
        between = time.process_time()
        for _ in range(BARE_STEPS):
            simulation.step(holding, SUBSTEPS)
        evolving, bare = evolving + between - began, bare + time.process_time() - between
    ours, alone = (training.learner.samples - first) * SUBSTEPS / evolving, TIMED * BARE_STEPS * count * SUBSTEPS / bare
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return f"| {learner} | {ours:,.0f} | {alone:,.0f} | {ours / alone:.0%} | {megabytes:.0f} MB |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("creature", nargs="?", default="quadruped")
    parser.add_argument("--population", type=int)
    args = parser.parse_args()
    print("| Learner | Substeps a second | Bare solver | Share | Peak memory so far |\n|---|---|---|---|---|")
    for each in ("es", "ga", "neat"):
        print(compare(args.creature, each, args.population), flush=True)
