"""What solids and fluids cost: `python benchmarks/solids.py`. Each figure is a ratio of CPU time to a bare floor.

The samples hold their stance by reflex and are jostled, so that every creature of the batch is in another pose.
"""

import sys
import time
from pathlib import Path

import numpy as np

from thew.addon.samples.catalogue import sample_creature
from thew.solver import Creature, Simulation
from thew.solver.fluid import Fluid
from thew.solver.ground import Plane
from thew.solver.solids import Solid
from thew.solver.world import World
from thew.training.control.controller import Controller

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.solid_shapes import ball, box, moving, sheet

COUNT, TURNS, STEPS = 64, 8, 10


def twenty(height: float) -> list[Solid]:
    """From one to three heights away: ten crates, five balls that swing, and five loose crates."""
    places = [(1 + i / 10) * height * np.array([np.cos(2.4 * i), np.sin(2.4 * i), 0]) for i in range(20)]
    size, up = np.full(3, 0.3 * height), np.array([0, 0, height])
    swings = [[place + 0.3 * up, place + up, place + 0.3 * up] for place in places[1::4]]
    return [
        *(box(place + 0.15 * up, size) for place in places[::2]),
        *(moving(ball((0, 0, 0), 0.15 * height, cells=22), (0, 2, 4), each) for each in swings),
        *(box(place + 0.15 * up, size, f"prop {i}", mass=5) for i, place in enumerate(places[3::4])),
    ]


def worlds(height: float) -> dict[str, World]:
    def floor(cells: int) -> Solid:
        return sheet(np.array([-5, -5, 0]) * height, (10 * height, 0, 0), (0, 10 * height, 0), cells)

    slab = box((0, 0, -0.05 * height), np.array([3, 3, 0.1]) * height)
    return {
        "a bare floor": World(Plane()),
        "twenty solids round it": World(Plane(), solids=(*twenty(height),)),
        "fourteen of them, standing on a slab": World(None, solids=(slab, *twenty(height)[1:15])),
        "standing on a mesh of 20,000 triangles": World(None, solids=(floor(100),)),
        "of 500,000": World(None, solids=(floor(500),)),
        "in air": World(Plane(), fluid=Fluid()),
    }


def costs(creature: Creature) -> dict[str, float]:
    controller, simulations = Controller.of(creature), {}
    for name, world in worlds(creature.height).items():
        simulations[name] = simulation = Simulation(creature, COUNT)
        simulation._stepper.scenery.set_world(world)
        controller.install(simulation._stepper)
    spent, noise = dict.fromkeys(simulations, 0.0), np.random.default_rng(0).random
    for _ in range(TURNS):  # they take turns, so that they meet the same load
        drive = controller.excitation + 0.1 * noise((STEPS, COUNT, len(creature.muscles)))
        for name, simulation in simulations.items():
            began = time.process_time()
            for excitation in drive:
                simulation._stepper.step(8, excitation)
            spent[name] += time.process_time() - began
    bare = spent.pop("a bare floor")
    return {name: seconds / bare for name, seconds in spent.items()}


if __name__ == "__main__":
    for sample in ("biped", "quadruped", "monster"):
        print(f"{sample}:", "; ".join(f"{name} {cost:.2f}" for name, cost in costs(sample_creature(sample)).items()))
