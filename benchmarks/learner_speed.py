"""Samples a second of training, beside MuJoCo and beside another checkout. Run it on an idle machine:

    python benchmarks/learner_speed.py [CREATURE...] [--beside CHECKOUT]

One peer is MuJoCo's batched stepping in native threads with Thew's own PPO, and the other, if it is installed,
Stable-Baselines3. All have the same creature, self-collision, timestep, substeps, network sizes, minibatches, epochs
and two cores. The peers are spared our reflex, our senses and most of our costs: they set excitations and read qpos
and qvel.
With --beside, which takes a checkout of the first release, the creature is its sample, which both can read.
"""

import argparse
import importlib.util
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import mujoco
import numpy as np

from thew.solver import load_creature
from thew.solver.body.mjcf import creature_to_mjcf
from thew.training.learners.settings import PpoSettings

CORES, SUBSTEPS, SAMPLES = 2, 8, 1_000_000
SETTINGS = PpoSettings()
SAVING = """import sys, thew.solver, thew.addon.samples.catalogue as samples
thew.solver.save_creature(samples.sample_creature(sys.argv[1]), sys.argv[2])"""


class PeerWalk(gymnasium.Env):
    """One action for each joint that Thew's policy moves, shared by that joint's muscles."""

    def __init__(self, xml: str, mixing: np.ndarray, resting: np.ndarray) -> None:
        self.model, self.mixing, self.resting = mujoco.MjModel.from_xml_string(xml), mixing, resting
        self.data = mujoco.MjData(self.model)
        self.action_space = gymnasium.spaces.Box(-4, 4, (mixing.shape[1],))
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, self._senses().shape)

    def _senses(self) -> np.ndarray:
        return np.concatenate([self.data.qpos[2:], self.data.qvel], dtype=np.float32)

    def reset(self, **options: Any) -> tuple[np.ndarray, dict]:
        mujoco.mj_resetData(self.model, self.data)
        return self._senses(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        self.data.ctrl[:] = self.resting + 0.2 * self.mixing @ action
        mujoco.mj_step(self.model, self.data, nstep=SUBSTEPS)
        fell = bool(self.data.qpos[2] < 0.6 * self.model.qpos0[2])
        return self._senses(), float(np.exp(-((self.data.qvel[0] - 1) ** 2))), fell, False, {}


class BatchedWalk:
    """The same task, as Thew's PPO takes it, with every creature stepped in one call."""

    sense_mirror = action_mirror = None

    def __init__(self, single: PeerWalk, solver: str) -> None:
        from mujoco import rollout

        from thew.training.tasks.environment import Hints

        self.single, self.count, self.hints = single, SETTINGS.creatures, Hints(10**6)
        single.model.opt.solver = getattr(mujoco.mjtSolver, f"mjSOL_{solver}")
        self.pool, self.datas = rollout.Rollout(nthread=CORES), [mujoco.MjData(single.model) for _ in range(CORES)]
        self.start = np.zeros(mujoco.mj_stateSize(single.model, mujoco.mjtState.mjSTATE_FULLPHYSICS))
        mujoco.mj_getState(single.model, single.data, self.start, mujoco.mjtState.mjSTATE_FULLPHYSICS)
        self.states = np.tile(self.start, (self.count, 1))
        self.sense_names, self.action_names = (
            ("",) * each.shape[0] for each in (single.observation_space, single.action_space)
        )

    def senses(self) -> np.ndarray:
        return self.states[:, 3 : 3 + len(self.sense_names)].astype(np.float32)  # after the time, x and y

    def step(self, actions: np.ndarray) -> Any:
        from thew.training.tasks.environment import Outcome

        single = self.single
        controls = np.repeat((single.resting + 0.2 * actions @ single.mixing.T)[:, None], SUBSTEPS, 1)
        self.states = self.pool.rollout(single.model, self.datas, self.states, controls)[0][:, -1].copy()
        rewards, fell = (
            np.exp(-((self.states[:, 1 + single.model.nq] - 1) ** 2)),
            self.states[:, 3] < 0.6 * self.start[3],
        )
        self.states[fell] = self.start
        return Outcome(self.senses(), rewards.astype(np.float32), fell.astype(int), np.zeros_like(fell))


def walk_maker(path: str) -> Any:
    from thew.solver.mechanics.muscle_paths import muscle_geometry
    from thew.training.control.controller import Controller

    controller = Controller.of(creature := load_creature(path))
    mixing = np.sign(muscle_geometry(creature)[1][:, controller.acted_axes])
    return partial(PeerWalk, creature_to_mjcf(creature), mixing, controller.excitation)


def batched(path: str, solver: str) -> float:
    from thew.training.learners.choosing import network_maker
    from thew.training.learners.ppo import Ppo

    learner = Ppo(BatchedWalk(walk_maker(path)(), solver), SETTINGS, 0, network_maker("mlp", CORES))
    learner.improve()  # loads its kernels
    began, before = time.perf_counter(), learner.samples
    learner.improve()
    return (learner.samples - before) / (time.perf_counter() - began)


def peer(path: str, processes: int) -> float:
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

    count, batch = 8 if processes > 1 else 32, SETTINGS.creatures * SETTINGS.steps
    makers = [walk_maker(path)] * count
    batch_of_them = SubprocVecEnv(makers, "fork") if processes > 1 else DummyVecEnv(makers)
    torch.set_num_threads(1 if processes > 1 else CORES)
    learner = PPO(
        "MlpPolicy",
        VecNormalize(batch_of_them),
        n_steps=batch // count,
        batch_size=batch // SETTINGS.minibatches,
        n_epochs=SETTINGS.epochs,
        policy_kwargs={"net_arch": list(SETTINGS.hidden), "activation_fn": torch.nn.ReLU, "log_std_init": -0.7},
        device="cpu",
    )
    began = time.perf_counter()
    learner.learn(2 * batch)
    return 2 * batch / (time.perf_counter() - began)


def ours(path: str) -> float:
    """Over a real training, with its tests and checkpoints."""
    from thew.training.runs.run import RunSettings
    from thew.training.tasks.catalogue import TASKS
    from thew.training.trainer import train

    folder, settings = Path(path).with_name("ours"), RunSettings(TASKS["walk"])
    done = train(load_creature(path), settings, folder, samples=SAMPLES, threads=CORES)
    return done.samples / done.seconds


def apart(*arguments: object, checkout: Path | None = None) -> tuple[float, float]:
    """Samples a second and peak megabytes, from a process of its own."""
    script = checkout / "benchmarks" / "learner_speed.py" if checkout else __file__
    return tuple(json.loads(python_in(checkout, script, "--side", *arguments).splitlines()[-1]))


def python_in(checkout: Path | None, *arguments: object) -> str:
    variables = os.environ | ({"PYTHONPATH": str(checkout.resolve().parent)} if checkout else {})
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True, env=variables).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=["quadruped", "monster"])
    parser.add_argument("--beside", type=Path, help="another checkout, in a folder named thew")
    args = parser.parse_args()
    for name in args.names:
        with tempfile.TemporaryDirectory() as folder:
            python_in(args.beside, "-c", SAVING, name, path := Path(folder, "creature.json"))
            rate, memory = apart("ours", path)
            others = {"the other checkout": apart(path, 0, checkout=args.beside)[0]} if args.beside else {}
            others["batched MuJoCo"] = max(apart("batched", path, solver)[0] for solver in ("NEWTON", "CG", "PGS"))
            if importlib.util.find_spec("stable_baselines3"):
                others["Stable-Baselines3"] = max(apart("baselines", path, each)[0] for each in (1, CORES))
        ratios = (f"{rate / theirs:.2f} times {who} ({theirs:,.0f})" for who, theirs in others.items())
        print(f"{name}: {rate:,.0f} samples/s in {memory:.0f} MB;", "; ".join(ratios), flush=True)


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    if sys.argv[1:2] == ["--side"]:
        sides = {"ours": ours, "batched": batched, "baselines": lambda path, n: peer(path, int(n))}
        print(json.dumps([sides[sys.argv[2]](*sys.argv[3:]), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3]))
    else:
        main()
