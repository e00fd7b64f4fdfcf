"""PPO set against the solver: raw excitations, nothing ever ends an episode early, and one greedy reward."""

import numpy as np

from support.solver_measures import Auditor, G, energy_audit
from thew.solver import Simulation
from thew.solver.mechanics.posing import quaternion_matrix
from thew.training.learners.choosing import network_maker
from thew.training.learners.ppo import Ppo
from thew.training.learners.settings import PpoSettings
from thew.training.networks.normaliser import normalised
from thew.training.tasks.environment import Hints, Outcome

EPISODE_STEPS = 96


class Opponent:
    sense_mirror = action_mirror = None

    def __init__(self, creature, goal, count, samples):
        self.hints, self.count, self.goal = Hints(samples), count, goal
        self.sim = Simulation(creature, count, friction=0 if goal == "speed on ice" else 1)
        self.ages = np.arange(count) % EPISODE_STEPS
        self.sense_names = tuple(map(str, range(self.senses().shape[1])))
        self.action_names = tuple(muscle.name for muscle in creature.muscles)

    def senses(self, sim=None):
        sim = sim or self.sim
        qpos, scale = sim.qpos, sim.creature.length_scale
        parts = (
            qpos[:, 2:3] / scale,
            quaternion_matrix(qpos[:, 3:7])[:, 2],
            qpos[:, 7:],
            sim.qvel * sim.creature.time_scale,
        )
        return np.hstack(parts).astype(np.float32)

    @staticmethod
    def excitation(actions):
        return 0.2 + actions

    def step(self, actions):
        sim, creature = self.sim, self.sim.creature
        sim.step(self.excitation(actions))
        if self.goal == "height":
            rewards = (sim.centre_of_mass[:, 2] / creature.length_scale) ** 2 / 4
        else:  # the root's own speed, so that there is something to learn and a leak would be found
            rewards = (
                np.linalg.norm(sim.momentum[:, :2], axis=1) * 100 / creature.mass + sim.qvel[:, 0]
            ) * creature.time_scale
        self.ages += 1
        over = self.ages % EPISODE_STEPS == 0
        sim.reset(over)
        return Outcome(self.senses(), rewards.astype(np.float32), over.astype(int), over)


def oppose(creature, goal, samples, audited=4):
    """Train, then watch the policy for an episode, with its noise."""
    settings = PpoSettings(creatures=256, steps=16, last_noise=0.3)
    opponent = Opponent(creature, goal, settings.creatures, samples)
    learner, rewards = Ppo(opponent, settings, 0, network_maker("mlp")), []
    while learner.samples < samples:
        rewards.append(learner.improve()[0].rewards.mean())
    sim, rng, track = Simulation(creature, audited, friction=opponent.sim.friction[0]), np.random.default_rng(0), []

    def note():
        track.append((sim.centre_of_mass, sim.momentum[:, 2] / creature.mass, sim.contact_force.any((1, 2))))

    def excitation(sim):
        senses = normalised(opponent.senses(sim), learner.normaliser.mean, learner.normaliser.scale)
        actions = learner.network().run(senses, None)[0][-1]
        return opponent.excitation(actions + 0.2 * rng.normal(size=actions.shape))

    unexplained = energy_audit(sim, Auditor(creature), excitation, EPISODE_STEPS, note)
    centres, rising, touched = map(np.array, zip(*track, strict=True))
    in_flight = (np.diff(rising, axis=0) / (sim.timestep * -G))[~touched[1:]]
    return {
        "first reward": np.mean(rewards[:6]),
        "last reward": np.mean(rewards[-6:]),
        "highest centre of mass, leg lengths": centres[..., 2].max() / creature.length_scale,
        "gravity in flight is off by": abs(in_flight - 1).max(initial=0),
        "unexplained energy, weight x leg length": unexplained.max() / (creature.mass * G * creature.length_scale),
        "sideways travel, m": np.linalg.norm(centres[..., :2] - centres[0, :, :2], axis=2).max(),
        "failures": opponent.sim.failures.sum(),
    }
