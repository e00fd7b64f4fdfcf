"""The solver's speed beside MuJoCo's, and how it scales. Run it on an idle machine:

    python benchmarks/solver_speed.py [peer] [field] [threads] [scaling] [start]

The ratios to MuJoCo are in CPU time on one core. Both sides get the same exported creature, timestep
and excitations, and hand back their state after every step; MuJoCo's figure is that of its fastest solver.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
from mujoco import rollout

from thew.addon.samples.catalogue import sample_creature
from thew.solver import Creature, Simulation, save_creature
from thew.solver.body.creature import Axis, Body, Collider, Joint
from thew.solver.body.mjcf import creature_to_mjcf
from thew.solver.ground import Plane
from thew.solver.mechanics.posing import Array
from thew.solver.runtime import WIDTH
from thew.training.control.controller import Controller
from thew.training.tasks.courses import make_course

COUNT, STEPS, SUBSTEPS, REPEATS = 64, 60, 8, 3
PEER_CREATURES = 4  # MuJoCo runs them one after another, so more would only take longer


def excitations(creature: Creature, count: int, steps: int = STEPS) -> Array:
    return np.random.default_rng(0).random((steps, count, len(creature.muscles)), np.float32)


def our_rate(creature: Creature, drive: Array, collide: bool, threads: int = 1) -> float:
    """Creature substeps a second; the best of a few runs."""
    simulation, rates = Simulation(creature, drive.shape[1], threads, self_collision=collide), []
    clock = time.process_time if threads == 1 else time.perf_counter
    for _ in range(REPEATS):
        simulation.reset()
        began = clock()
        for excitation in drive:
            simulation.step(excitation, SUBSTEPS)
        rates.append(drive.shape[0] * drive.shape[1] * SUBSTEPS / (clock() - began))
    if simulation.failures.any():
        raise SystemExit("a creature's state went bad")
    return max(rates)


def peer_rate(creature: Creature, drive: Array, collide: bool) -> tuple[float, str]:
    controls = np.repeat(drive[:, :PEER_CREATURES].transpose(1, 0, 2), SUBSTEPS, 1).astype(float)
    rates = []
    for solver in ("NEWTON", "CG", "PGS") * 2:
        model = mujoco.MjModel.from_xml_string(creature_to_mjcf(creature, collide))
        model.opt.solver = getattr(mujoco.mjtSolver, f"mjSOL_{solver}")
        data, kind = mujoco.MjData(model), mujoco.mjtState.mjSTATE_FULLPHYSICS
        start = np.zeros(mujoco.mj_stateSize(model, kind))
        mujoco.mj_getState(model, data, start, kind)
        began = time.process_time()
        rollout.rollout(model, data, np.tile(start, (PEER_CREATURES, 1)), controls)
        rates.append((controls.shape[0] * controls.shape[1] / (time.process_time() - began), solver))
    return max(rates)


def beside_mujoco() -> None:
    monster = sample_creature("monster")
    straight = replace(monster, muscles=tuple(replace(muscle, wraps=False) for muscle in monster.muscles))
    print(f"| {COUNT} creatures, {WIDTH} lanes | Thew, steps/s | MuJoCo, steps/s | Ratio |\n|---|---|---|---|")
    for label, creature, collide in (
        ("monster", monster, False),
        ("monster, self-collision", monster, True),
        ("monster, no muscle wraps", straight, False),
        ("quadruped, self-collision", sample_creature("quadruped"), True),
    ):
        drive = excitations(creature, COUNT)
        ours, (theirs, solver) = our_rate(creature, drive, collide), peer_rate(creature, drive, collide)
        print(f"| {label} | {ours:,.0f} | {theirs:,.0f} ({solver}) | {ours / theirs:.1f} |", flush=True)


def on_a_field() -> None:
    """Turn by turn, so that both meet the same load, with the creatures spread over the hardest course."""
    for name, label, strength in (
        ("monster", "standing", 0.0),
        ("monster", "thrashing", 1.0),
        ("quadruped", "standing", 0.0),
    ):
        creature = sample_creature(name)
        course, controller = make_course(0, 1.0, creature.length_scale), Controller.of(creature)
        places = np.random.default_rng(0).uniform(0, 32 * creature.length_scale, (COUNT, 2))
        simulations, seconds = [Simulation(creature, COUNT) for _ in range(2)], np.zeros(2)
        for simulation in simulations * (not strength):
            controller.install(simulation._stepper)
        for _ in range(2 * REPEATS):
            for simulation, ground in zip(simulations, (Plane(), course), strict=True):
                simulation.set_ground(ground)
                simulation.reset()
                simulation.qpos[:, :2] = places
                simulation.qpos[:, 2] += ground.height_at(*places.T) - ground.height_at(0, 0)
                simulation.step(0, 1)  # lifts those that are buried
            for excitation in excitations(creature, COUNT, 30) * strength + controller.excitation * (1 - strength):
                for side, simulation in enumerate(simulations):
                    began = time.process_time()
                    simulation.step(excitation, SUBSTEPS)
                    seconds[side] += time.process_time() - began
        print(f"{name}, {label}: a step on the field takes {seconds[1] / seconds[0]:.2f} times as long", flush=True)


def centipede(bodies: int) -> Creature:
    """A spine with a leg on each segment, lying on the ground."""
    joint = Joint("passive", (Axis((0, 1, 0), (-1, 1), 5, 0.5), Axis((0, 0, 1), (-1, 1), 5, 0.5)))
    parts = []
    for index in range(bodies):
        x, y = index // 2 * 0.2, index % 2 * 0.2
        parent = f"b{index - 2 + index % 2}" if index else None
        shape = (Collider((x, 0, 0.1), (x + 0.2 - y, y, 0.1), 0.05),)
        inertia = (0.01, 0.01, 0.01, 0, 0, 0)
        parts.append(
            Body(f"b{index}", parent, (x, 0, 0.1), 1, (x, y / 2, 0.1), inertia, joint if index else None, shape)
        )
    return Creature("centipede", 0.2, tuple(parts))


def threads() -> None:
    """Beside it, what this machine gives two processes that share nothing: the most that two threads could get."""
    monster = sample_creature("monster")
    drive = excitations(monster, 1024, 30)
    one, two, apart = [], [], []
    for _ in range(3):
        one.append(our_rate(monster, drive, False, 1))
        two.append(our_rate(monster, drive, False, 2))
        with ProcessPoolExecutor(2) as pool:
            apart.append(sum(pool.map(our_rate, [monster] * 2, [drive] * 2, [False] * 2)))
    print(f"over one thread: two threads {max(two) / max(one):.2f}, two processes {max(apart) / max(one):.2f}")


def scaling() -> None:
    monster = sample_creature("monster")
    for bodies in (50, 100, 200, 400):
        creature = centipede(bodies)
        rate = our_rate(creature, excitations(creature, COUNT, 20), False)
        print(f"{bodies} bodies: {1e9 / rate / bodies:.1f} ns a body-step")
    for count in (64, 256, 1024, 4096):
        rate = our_rate(monster, excitations(monster, count, 20), False)
        size = sum(table.nbytes for table in Simulation(monster, count)._storage._arrays.values()) / count
        print(f"{count} monsters: {1e9 / rate:.0f} ns a step, {size / 1e3:.0f} kB each", flush=True)


def start() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "monster.json")
        save_creature(sample_creature("monster"), path)
        code = f"from thew.solver import *; Simulation(load_creature({str(path)!r}), 64).step(0)"
        for label in ("first start", "later start"):
            began = time.perf_counter()
            subprocess.run([sys.executable, "-c", code], env=os.environ | {"THEW_CACHE": folder}, check=True)
            print(f"{label}: {time.perf_counter() - began:.1f} s", flush=True)


if __name__ == "__main__":
    parts = {"peer": beside_mujoco, "field": on_a_field, "threads": threads, "scaling": scaling, "start": start}
    for name in sys.argv[1:] or parts:
        parts[name]()
