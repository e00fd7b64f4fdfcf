"""Samples a second of training, beside MuJoCo with Stable-Baselines3's PPO. Run it on an idle machine:

    python benchmarks/learner_speed.py [CREATURE...]

Both sides have the same creature, self-collision, timestep, substeps, network sizes, samples for each update,
minibatches, epochs and two cores. The peer gets whichever is faster of one process and two. It is spared our
reflex, our senses and most of our costs: it sets excitations and reads qpos and qvel.
"""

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

from thew.solver import load_creature, save_creature
from thew.solver.body.mjcf import creature_to_mjcf
from thew.training.learners.settings import PpoSettings

CORES, SUBSTEPS = 2, 8
SETTINGS = PpoSettings()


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


def peer(path: str, processes: int) -> float:
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

    from thew.solver.mechanics.muscle_paths import muscle_geometry
    from thew.training.control.controller import Controller

    creature, count = load_creature(path), 8 if processes > 1 else 32
    controller, batch = Controller.of(creature), SETTINGS.creatures * SETTINGS.steps
    mixing = np.sign(muscle_geometry(creature)[1][:, controller.acted_axes])
    makers = [partial(PeerWalk, creature_to_mjcf(creature), mixing, controller.excitation)] * count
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

    summary = train(
        load_creature(path), RunSettings(TASKS["walk"]), Path(path).with_name("run"), samples=1_000_000, threads=CORES
    )
    return summary.samples / summary.seconds


def apart(*arguments: object) -> tuple[float, float]:
    """Samples a second and peak megabytes, from a process of its own."""
    done = subprocess.run(
        [sys.executable, __file__, "--side", *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return tuple(json.loads(done.stdout.splitlines()[-1]))


def main(names: list[str]) -> None:
    from thew.addon.samples.catalogue import sample_creature

    print("| Creature | Thew, samples/s | Peer, samples/s | Ratio | Thew's peak memory |\n|---|---|---|---|---|")
    for name in names or ("quadruped", "monster"):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "creature.json")
            save_creature(sample_creature(name), path)
            (rate, memory), theirs = apart(path, 0), max(apart(path, processes)[0] for processes in (1, CORES))
        print(f"| {name} | {rate:,.0f} | {theirs:,.0f} | {rate / theirs:.1f} | {memory:.0f} MB |", flush=True)


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    if sys.argv[1:2] == ["--side"]:
        rate = peer(sys.argv[2], int(sys.argv[3])) if int(sys.argv[3]) else ours(sys.argv[2])
        print(json.dumps([rate, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3]))
    else:
        main(sys.argv[1:])
