"""Motions made by hand, with no physics, scored by the real tasks."""

from dataclasses import replace

import numpy as np
import pytest

from thew.addon.samples.catalogue import sample_creature
from thew.solver.runtime import Batch
from thew.solver.units import STEP
from thew.training.planners.stepping_pattern import LIFT, PARTS
from thew.training.tasks.catalogue import TASKS
from thew.training.tasks.environment import Environment
from thew.training.tasks.kernels.layout import TaskBatch
from thew.training.tasks.kernels.step import after_physics


class Puppet:
    def __init__(self, name, task):
        self.creature = sample_creature(name)
        self.environment = Environment(self.creature, task, 1, "perform")
        self.controller = self.environment.controller
        self.storage, self.stepper = self.environment.storage, self.environment.stepper
        self.feet = [self.creature.body_index[leg.foot[-1]] for leg in self.creature.legs]
        self.environment.reset()
        self.root, self.last = self.stepper.root_positions()[0], None

    def read(self, column):
        return self.storage.read(column)[0]

    def part(self, name):
        return self.controller.pattern_angles[:, PARTS.index(name)]

    def pose(self, angles=0.0, rise=0.0, pitch=0.0, yaw=0.0, speed=0.0, down=True, sliding=0.0, resting_on=None):
        """Hold this pose for a step. Lengths are in leg lengths. Returns the reward."""
        angles = angles + np.zeros(len(self.creature.axes))
        was = self.last or (angles, rise, pitch)
        self.last = angles, rise, pitch
        rotation = (np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)) if yaw else (np.cos(pitch / 2), 0, np.sin(pitch / 2), 0)
        motion = np.array([0, (pitch - was[2]) / STEP, 0, speed, 0, (rise - was[1]) / STEP])
        self.stepper.place(
            self.stepper.everyone, self.root[None] + (0, 0, rise), rotation, motion, angles, (angles - was[0]) / STEP
        )
        loads, down = np.zeros((len(self.creature.bodies), 3)), np.broadcast_to(down, len(self.feet))
        loads[self.feet, 2] = down / max(down.sum(), 1)
        if resting_on is not None:
            loads[resting_on, 2] = 0.5
        self.storage.write(Batch.bodies.ground_force, loads)
        self.storage.write(Batch.bodies.rubbing, loads[:, 2] * sliding)
        after_physics(self.storage.addresses, 0, 1, False)
        return self.read(TaskBatch.episode.reward)[0]

    def ending(self):
        number = int(self.read(TaskBatch.episode.ending)[0])
        return self.environment.endings[number - 1] if number else None


def score(name, task, motion):
    puppet = Puppet(name, TASKS[task])
    rewards = [puppet.pose(**motion(puppet, step)) for step in range(100)]
    return np.mean(rewards[40:])


@pytest.fixture(params=["biped", "quadruped"])
def name(request):
    return request.param


def test_standing_tall_beats_crouching(name):
    tall = score(name, "stand", lambda puppet, step: {})
    assert tall > 0.97
    assert score(name, "stand", lambda puppet, step: {"angles": puppet.part("crouch"), "rise": -LIFT}) < 0.6 * tall


def test_a_sprawling_creature_gains_nothing_by_stretching_up():
    bent = Puppet("quadruped", TASKS["stand"])
    bent.storage.view(TaskBatch.settings.stance_centre)[0] -= (0, 0, 0.1)  # as if its stance were lower than this
    assert bent.pose() < 0.75


def test_stillness_beats_vibration(name):
    assert score(name, "stand", lambda puppet, step: {"angles": 0.02 * (-1) ** step}) < 0.85


def walking(puppet, step):
    speed = puppet.read(TaskBatch.reference.velocity)[0, 0]
    return {
        "angles": puppet.read(TaskBatch.joint_references.target),
        "speed": speed,
        "down": puppet.read(TaskBatch.foot_references.swing) < 0.01,
    }


def diving(puppet, step):
    fallen = (step % 20 / 20) ** 2
    return {"pitch": 1.4 * fallen, "rise": -0.5 * fallen, "speed": puppet.read(TaskBatch.reference.velocity)[0, 0]}


def hopping(puppet, step):
    height = max(np.sin(2 * np.pi * puppet.read(TaskBatch.gait.clock)[0]), 0)
    return {"rise": 0.1 * height, "down": height == 0, "speed": puppet.read(TaskBatch.reference.velocity)[0, 0]}


def skating(puppet, step):
    speed = puppet.read(TaskBatch.reference.velocity)[0, 0]
    return {"speed": speed, "sliding": speed}


def loitering(puppet, step):
    return {}


@pytest.mark.parametrize("cheat", [diving, hopping, skating, loitering])
def test_walking_beats(name, cheat):
    assert score(name, "walk", walking) > 1.5 * score(name, "walk", cheat)


FAULTS = {
    "tipped": {"pitch": 1.1},
    "sank": {"rise": -0.6},
    "grounded": {"resting_on": 0},
    "strayed": {"yaw": 1.7},
}


@pytest.mark.parametrize("rule", FAULTS)
@pytest.mark.parametrize("fault", [None, *FAULTS])
def test_each_ending_alone(rule, fault):
    puppet = Puppet("biped", replace(TASKS["stand"], endings=(rule,)))
    pose = FAULTS.get(fault, {})
    if fault == "sank":  # kneeling: its feet come up as far as it goes down
        pose = pose | {"angles": 3.2 * puppet.part("crouch")}
    reward = puppet.pose(**pose)
    if (rule, fault) != ("sank", "tipped"):  # leaning that far brings its weight low too
        assert puppet.ending() == (rule if fault == rule else None)
    assert (reward == 0) == (puppet.ending() is not None)


def test_time_ends_an_episode_without_failing_it():
    creature = sample_creature("quadruped")
    environment = Environment(creature, replace(TASKS["stand"], episode_steps=12), 3, "train")
    environment.reset()
    outcomes = [environment.step(np.zeros((3, len(environment.action_names)))) for _ in range(25)]
    timed_out = np.array([outcome.timed_out for outcome in outcomes])
    assert np.flatnonzero(timed_out[:, 0]).tolist() == [11, 23]
    assert outcomes[11].rewards[0] > 0
    assert timed_out.sum(1).max() == 1, "in training, creatures must not all start over together"


def test_a_bad_state_ends_that_episode_only_and_leaves_nothing_behind():
    creature = sample_creature("quadruped")
    environment = Environment(creature, TASKS["terrain"], 3, "train")
    environment.reset()
    environment.storage.write(Batch.axes.angle, np.nan, np.array([1]))
    first, second = (environment.step(np.zeros((3, len(environment.action_names)))) for _ in range(2))
    assert first.endings.tolist() == [0, environment.endings.index("unstable") + 1, 0]
    assert not second.endings.any()
    assert all(np.isfinite(each.senses).all() and np.isfinite(each.rewards).all() for each in (first, second))


def test_a_stand_is_shoved_harder_in_training_than_in_its_test():
    creature, task = sample_creature("biped"), TASKS["stand"]
    training, test = (
        Environment(creature, task, 1, purpose).get(TaskBatch.settings.shove) for purpose in ("train", "test")
    )
    assert (training, test) == pytest.approx((0.18, 0.1))
