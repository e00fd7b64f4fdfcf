"""A short training for each planner, against the policy that it began with. test_learning_to_walk.py goes further."""

from dataclasses import replace

import pytest

from support.training_clips import with_clip
from thew.addon.samples.catalogue import sample_creature
from thew.training.evaluation.scoring import evaluate
from thew.training.learners.learner import never
from thew.training.learners.settings import PpoSettings
from thew.training.runs.run import Run, RunSettings
from thew.training.tasks.catalogue import TASKS, orders_of, patterned
from thew.training.tasks.kernels.planners import PLANNERS
from thew.training.trainer import Training

TAUGHT = TASKS | {"scramble": patterned(TASKS["getup"])}
LESSONS = {
    "retreat": ("quadruped", 200_000),
    "walk": ("biped", 200_000),
    "step": ("biped", 450_000),
    "getup": ("quadruped", 200_000),
    "scramble": ("quadruped", 250_000),
    "imitate": ("quadruped", 200_000),
    "swim": ("fish", 1_100_000),
    "jump": ("quadruped", 200_000),
}


def test_every_planner_is_among_them():
    used = {"strides" if TAUGHT[name].strides else orders_of(TAUGHT[name]).planner for name in LESSONS}
    # A climb takes millions of samples to show a gain, so test_climbing.py has a trained one.
    assert used | {"clamber"} == {planner.__name__ for planner in PLANNERS}


@pytest.mark.parametrize("name", LESSONS)
def test_it_learns(name, tmp_path):
    body, samples = LESSONS[name]
    task = replace(TAUGHT[name], samples=600_000, starts={"fallen": 0})  # a way up from lying takes millions
    settings = RunSettings(task, ppo=PpoSettings(creatures=256, hidden=(64, 64)))
    if name == "swim":  # hurried like the others, it finds its balance on only some seeds
        settings = RunSettings(TAUGHT[name])
    training = Training(Run(tmp_path), sample_creature(body) if name == "swim" else with_clip(body), settings, 1, "cpu")
    before = evaluate(training.policy(), 32, 4)
    while training.learner.samples < samples:
        training._update(never)
    after = evaluate(training.policy(), 32, 4)
    assert 1 - after.score < 0.9 * (1 - before.score)
    if name == "retreat":
        assert after.figures["speed_m_s"] < -0.2
        assert after.figures["height_share"] < 0.95
