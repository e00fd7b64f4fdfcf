"""The solver's speed beside another checkout's: `python benchmarks/solver_beside.py CHECKOUT`, in a folder named thew.

Both step that checkout's samples, with the same random excitations. They take turns of a few milliseconds, so that they
meet the same load, and CPU time is counted. Set THEW_LANES=8 for the narrower kernels.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from thew.solver import Simulation, load_creature, save_creature

COUNT, STEPS, TURN, REPEATS = 64, 60, 10, 10
CASES = ("monster", False), ("monster", True), ("quadruped", True)


def take_turns(folder: Path) -> None:
    from thew.addon.samples.catalogue import sample_creature

    for name, collides in CASES:
        input()
        if not (path := folder / f"{name}.json").exists():
            save_creature(sample_creature(name), path)
        simulation = Simulation(creature := load_creature(path), COUNT, self_collision=collides)
        drive = np.random.default_rng(0).random((STEPS // TURN, TURN, COUNT, len(creature.muscles)), np.float32)
        print(0, flush=True)
        for _ in range(REPEATS):
            simulation.reset()
            for turn in drive:
                input()
                began = time.process_time()
                for excitation in turn:
                    simulation.step(excitation, 8)
                print(time.process_time() - began, flush=True)


def main(checkout: Path) -> None:
    def turn(side: subprocess.Popen[str]) -> float:
        print(file=side.stdin, flush=True)
        return float(side.stdout.readline())

    with tempfile.TemporaryDirectory() as folder:
        command, pipes = (
            [sys.executable, __file__, "--side", folder],
            dict.fromkeys(("stdin", "stdout"), subprocess.PIPE),
        )
        variables = os.environ | {"PYTHONPATH": str(checkout.resolve().parent)}, os.environ
        sides = [subprocess.Popen(command, text=True, env=each, **pipes) for each in variables]
        for name, collides in CASES:
            theirs, ours = np.sum([list(map(turn, sides)) for _ in range(1 + REPEATS * STEPS // TURN)], 0)
            print(f"{name}{', self-collision' * collides}: {theirs / ours:.2f} times as fast", flush=True)


if __name__ == "__main__":
    take_turns(Path(sys.argv[2])) if sys.argv[1] == "--side" else main(Path(sys.argv[1]))
