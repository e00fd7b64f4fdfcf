from dataclasses import replace

import numpy as np
import pytest

from support.stored import STORED
from thew.addon.samples.catalogue import sample_creature
from thew.solver.runtime import Batch
from thew.solver.units import STEP
from thew.training.evaluation.move_figures import MoveMeter
from thew.training.evaluation.scoring import evaluate
from thew.training.planners.demands import demands
from thew.training.planners.rising import ways_up
from thew.training.runs.policy import load_policy
from thew.training.tasks.catalogue import TASKS, learnable
from thew.training.tasks.environment import Environment
from thew.training.tasks.fitting import objections
from thew.training.tasks.kernels.layout import TaskBatch

FROM_ITS_BELLY = replace(
    TASKS["getup"], starts={"fallen": 0, "half_rolled": 0, "half_risen": 0, "anywhere": 0, "beginning": 1}
)


def by_reflex_alone(environment, steps):
    meter = MoveMeter(environment)
    for _ in range(steps):
        environment.step(np.zeros((environment.count, len(environment.action_names))))
        meter.note(np.ones(environment.count, bool))
    return meter.figures()


@pytest.mark.parametrize(("name", "ways"), [("biped", 2), ("quadruped", 1)])
def test_a_way_up_goes_from_the_ground_to_the_stance_and_never_through_it(name, ways):
    creature = sample_creature(name)
    motions, standing = ways_up(creature), np.average(creature.centres[:, 2], weights=creature.masses)
    assert len(motions) == ways
    for motion in motions:
        along = demands(creature, motion, np.linspace(0, motion.seconds, 40))
        assert along.centre[0, 2] < 0.55 * standing and along.centre[-1, 2] == pytest.approx(standing)
        assert abs(along.clearances.min(1)).max() < 0.05 * creature.length_scale
        assert not motion.angles[-1].any()


def test_four_legs_follow_it_by_reflex_alone_and_on_ice_slide_as_far_as_they_are_sent():
    creature = sample_creature("quadruped")
    environment = Environment(creature, FROM_ITS_BELLY, 1, "perform")
    environment.reset()
    gripping = by_reflex_alone(environment, 64)
    assert gripping["up_in_time"] == 1 and gripping["slide"] < 0.1
    environment.set_world(1, 0)
    environment.storage.write(Batch.whole.velocity, (0.5, 0, 0))
    sent = 0.5 * 16 * STEP * creature.length_scale / creature.height
    assert by_reflex_alone(environment, 16)["slide"] == pytest.approx(sent, rel=0.15)


def test_it_does_not_begin_to_rise_until_it_lies_on_its_belly():
    environment = Environment(sample_creature("biped"), TASKS["getup"], 32, "test")
    environment.reset()
    by_reflex_alone(environment, 30)
    w, x, y, z = environment.storage.read(Batch.whole.orientation)[:, 0].T
    on_its_back = 2 * (x * z - w * y) > 0.5
    assert on_its_back.any() and environment.per_creature(TaskBatch.reference.rolling)[on_its_back].all()


def test_only_its_arms_are_made_stronger_and_the_artist_is_told():
    biped = sample_creature("biped")
    environment = Environment(biped, TASKS["getup"], 1, "perform")
    environment.reset()
    for muscle, strength in zip(biped.muscles, environment.storage.read(Batch.muscles.strength)[0], strict=True):
        roles = {biped.bodies[biped.body_index[point.body]].role for point in muscle.path}
        if "girdle" not in roles:
            assert strength == (4 if "arm" in roles else 1), muscle.name
    for task in ("getup", "repertoire"):
        assert any("4 times as strong" in each.message for each in objections(biped, TASKS[task]))
    assert not objections(sample_creature("quadruped"), TASKS["getup"])


def test_a_half_roll_starts_with_a_swing_towards_its_belly():
    task = replace(FROM_ITS_BELLY, starts=FROM_ITS_BELLY.starts | {"beginning": 0, "half_rolled": 1})
    starts = Environment(sample_creature("quadruped"), task, 1, "train").storage.array(TaskBatch.start_choices)
    rolls, spins = starts["orientation"][:, 1] * np.sign(starts["orientation"][:, 0]), starts["root_spin"][:, 0]
    assert (rolls * spins <= 0).all() and abs(spins).max() > 1


@pytest.mark.parametrize(("polish", "is_stopped"), [(0.2, False), (1.0, True)])
def test_a_beginner_that_topples_as_it_rises_may_try_again(polish, is_stopped):
    environment = Environment(sample_creature("quadruped"), FROM_ITS_BELLY, 1, "perform")
    environment.set(TaskBatch.settings.polish, polish)
    environment.reset()
    by_reflex_alone(environment, 16)
    environment.storage.write(Batch.whole.gravity, (0, 2, -1))
    endings = [environment.step(np.zeros((1, len(environment.action_names)))).endings[0] for _ in range(20)]
    assert environment.per_creature(TaskBatch.reference.rolling).all()
    assert (1 + environment.endings.index("relapsed") in endings) == is_stopped


def test_the_artist_is_told_of_a_head_that_may_pin_it_down():
    biped = sample_creature("biped")
    heavy = tuple(replace(body, mass=body.mass * (30 if body.role == "head" else 1)) for body in biped.bodies)
    for bodies, told in ((biped.bodies, False), (heavy, True)):
        findings = objections(replace(biped, bodies=bodies), TASKS["getup"])
        assert any("may pin it" in each.message for each in findings) == told


def test_other_learners_and_controls_find_their_own_way_up():
    assert learnable(TASKS["getup"], False, 2).orders == "way_up"
    assert learnable(TASKS["getup"], True, 2).orders == "rise"
    assert learnable(replace(TASKS["getup"], control="torque"), False, 2).orders == "rise"


def test_a_stored_policy_still_gets_up_from_any_fall():
    policy = load_policy(STORED.with_name("2-moves") / "getup.safetensors")
    figures = evaluate(policy, 32, 7).figures
    assert figures["up_in_time"] >= 0.9 and 2 < figures["seconds_to_stand"] < 6
