"""Orders, starts and grounds as terms, and the one reference that every planner makes."""

import re
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

import thew
from support.training_clips import with_clip
from support.untrained import untrained_policy
from thew.addon.samples.catalogue import sample_creature
from thew.solver import ThewError
from thew.solver.mechanics import rotations
from thew.solver.runtime import Batch
from thew.training.control.tuning import Tuning
from thew.training.performing.playback import play
from thew.training.planners.gait_cycles import gait_cycle
from thew.training.runs import version_1
from thew.training.runs.policy import load_policy, save_policy
from thew.training.tasks.catalogue import ORDERS, TASKS, patterned
from thew.training.tasks.environment import Environment
from thew.training.tasks.kernels.layout import TaskBatch
from thew.training.tasks.task import Order

ROOT = Path(thew.__file__).parent


def idle(environment, steps):
    return [environment.step(np.zeros((environment.count, len(environment.action_names)))) for _ in range(steps)]


def test_training_starts_more_often_where_it_fails_more_often():
    task = replace(TASKS["stand"], crouched_start=0.0, starts={"fallen": 1.0}, shove=0.0, episode_steps=20)
    environment = Environment(sample_creature("quadruped"), task, 1024, "train")

    def share_fallen():
        environment.reset()
        return (environment.per_creature(TaskBatch.measured.risen) == 0).mean()

    assert share_fallen() == pytest.approx(0.5, abs=0.05)
    for _ in range(3):
        idle(environment, 20)
        environment.starts.weigh(environment.starts.failure_rates())
    assert share_fallen() == pytest.approx(1.25 / 1.5, abs=0.05)  # the others are not given up


def test_a_ground_is_chosen_by_name():
    task = replace(TASKS["walk"], ground="terrain")
    environment = Environment(sample_creature("quadruped"), task, 16, "test")
    environment.reset()
    assert len(np.unique(environment.storage.read(Batch.whole.height_field))) == environment.levels == 8


@pytest.mark.parametrize("name", ["walk", "imitate"])
def test_what_a_policy_sees_does_not_depend_on_its_heading(name):
    task = replace(TASKS[name], senses=(*TASKS["imitate"].senses, "order"))
    twins = Environment(with_clip("quadruped"), task, 2, "perform")
    twins.reset()
    turns, storage = np.array([0, 0.3]), twins.storage
    yaws = rotations.from_vector(np.outer(2 * np.pi * turns, (0, 0, 1)))
    orientations = rotations.product(yaws, storage.read(Batch.whole.orientation)[:, 0])
    state = orientations, np.zeros(6), storage.read(Batch.axes.angle), 0.0
    storage.write(TaskBatch.order.heading, turns[:, None])
    storage.write(TaskBatch.reference.heading, turns[:, None])
    twins.stepper.place(twins.stepper.everyone, twins.stepper.root_positions(), *state)
    senses = idle(twins, 10)[-1].senses
    coming = [each.startswith("coming_poses/") for each in twins.sense_names]
    assert abs(senses[0, coming]).max() > 0.2
    assert senses[1] == pytest.approx(senses[0], abs=0.02)


def test_the_coming_poses_are_those_that_then_come():
    environment = Environment(with_clip("quadruped"), TASKS["imitate"], 1, "perform")
    environment.reset()
    foreseen, heights = [], []
    for _ in range(40):
        idle(environment, 1)
        foreseen.append(environment.storage.read(TaskBatch.coming_poses.height)[0])
        heights.append(environment.per_creature(TaskBatch.reference.height)[0])
    assert np.ptp(heights) > 0.2
    for row, steps in enumerate(environment.controller.tuning.lookaheads):
        assert np.array(foreseen)[:-steps, row] == pytest.approx(heights[steps:])


@pytest.mark.parametrize("name", ["biped", "monster"])
def test_a_gaits_cycle_is_what_the_gait_planner_asks_for(name):
    environment = Environment(sample_creature(name), replace(patterned(TASKS["walk"]), endings=()), 1, "perform")
    cycle, read = gait_cycle(environment.creature, environment.controller.gaits[0]), environment.storage.read
    environment.set_ground(None)
    environment.set_world(gravity=0, friction=1)
    environment.reset()
    idle(environment, 80)
    assert 1 / read(TaskBatch.gait.cadence).item() == pytest.approx(
        cycle.seconds / environment.creature.time_scale, rel=0.01
    )
    for _ in range(12):
        idle(environment, 1)
        phase = read(TaskBatch.gait.clock) + read(TaskBatch.gait.cadence) * environment.controller.tuning.pattern_lead
        ranges = np.array([axis.range for _, axis in environment.creature.axes]).T
        asked = np.clip(read(TaskBatch.joint_references.angle), *ranges)
        assert asked == pytest.approx(cycle.at(phase[0] % 1 * cycle.seconds).angles, abs=0.03)


def test_one_task_follows_clips_and_a_gait_and_is_then_told_which():
    creature = with_clip("biped")
    creature = replace(creature, clips=(*creature.clips, replace(creature.clips[0], name="Unseen")))
    task = replace(TASKS["imitate"], clips=("Hop", "gait:walk"))
    environment = Environment(creature, task, 256, "train")
    environment.reset()
    walking = environment.per_creature(TaskBatch.reference.frame) >= len(
        environment.motions[0].steps(environment.seconds_per_step)[0]
    )
    assert walking.mean() == pytest.approx(0.5, abs=0.1)
    policy = untrained_policy(creature, task)
    takes = [play(policy, 0.2, order=Order(clip=name)).take for name in (None, "unseen", "gait:walk")]
    assert [(take.clip, take.is_one_off) for take in takes] == [("Hop", True), ("Unseen", True), ("", False)]
    with pytest.raises(ThewError, match="cannot be told which clip"):
        play(untrained_policy(creature, TASKS["walk"]), 0.2, order=Order(clip="Hop"))


def test_a_policy_plays_by_the_constants_in_its_file(tmp_path):
    usual = untrained_policy(sample_creature("biped"), patterned(TASKS["walk"]))
    gaits = tuple(replace(gait, duty=0.7) for gait in usual.controller.gaits)
    for changes in ({"tuning": Tuning(smoothing=0.3)}, {"gaits": gaits}):
        tuned = replace(usual, controller=replace(usual.controller, **changes))
        save_policy(tuned, tmp_path / "policy.safetensors")
        stored, own, other = (play(each, 1).take.rotations for each in (load_policy(tmp_path), tuned, usual))
        np.testing.assert_array_equal(stored, own)
        assert abs(stored - other).max() > 1e-4


def test_version_1_has_a_value_for_every_constant():
    assert version_1.TUNING.keys() == {each.name for each in fields(Tuning)}


def test_nothing_outside_the_terms_asks_which_task_is_running():
    names = "|".join([*TASKS, *ORDERS])
    asking = re.compile(rf'(task(\.name)?|orders|skill)("\])? (==|!=|in|not in) \(?"({names})"', re.IGNORECASE)
    assert asking.search('if task.orders == "clip":')
    sources = [path for part in ("solver", "training", "addon", "cli") for path in (ROOT / part).rglob("*.py")]
    assert [path.name for path in sources if asking.search(path.read_text("utf-8"))] == ["version_1.py"]


def test_the_worked_example_in_the_manual_is_the_real_file():
    example = (ROOT / "training/tasks/skills/retreating.py").read_text("utf-8")
    assert example in (ROOT / "docs/development.md").read_text("utf-8")
