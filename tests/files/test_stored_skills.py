"""Policies that the first release trained go on moving as well as they did."""

import json
import shutil

import gymnasium
import numpy as np
import pytest

from support.commands import succeed
from support.made_policies import released, shipped
from support.stored import STORED
from thew.training.evaluation.scoring import EPISODES, evaluate
from thew.training.gymnasium_env import ENV_ID
from thew.training.runs.policy import load_policy
from thew.training.runs.run import Run
from thew.training.tasks.catalogue import TASKS
from thew.training.tasks.task import CONTROLS

SKILLS = STORED.with_name("1-skills")
NAMES = sorted(path.stem for path in SKILLS.glob("*.safetensors"))
TRIED = 48  # episodes, as long as those of the stored report


def stored(name):
    return load_policy(SKILLS / f"{name}.safetensors")


def test_every_task_control_and_network_is_among_them():
    policies = [stored(name) for name in NAMES]
    assert {policy.task.name for policy in policies} == set(list(TASKS)[:12])
    assert {policy.task.control for policy in policies} == set(CONTROLS)
    assert {policy.network.kind for policy in policies} == {"mlp", "mamba", "graph"}


@pytest.mark.parametrize("name", NAMES)
def test_it_falls_as_seldom_and_goes_as_fast(name):
    policy, then = stored(name), json.loads((SKILLS / f"{name}.json").read_text())
    now = evaluate(policy, TRIED)
    pooled = (then["fall_rate"] * EPISODES + now.fall_rate * TRIED) / (EPISODES + TRIED)
    margin = 3 * np.sqrt(pooled * (1 - pooled) * (1 / EPISODES + 1 / TRIED))
    assert now.fall_rate == pytest.approx(then["fall_rate"], abs=margin)
    assert now.score > then["score"] * (1 - margin) - 0.02
    # The speed of one that mostly falls is that of its falls. The first release's own varies by 0.1 with the seed.
    if "speed_error" in then["figures"] and then["fall_rate"] < 0.5:
        assert now.figures["speed_error"] == pytest.approx(then["figures"]["speed_error"], abs=0.03)
        if not policy.task.speed_spread:  # or the mean depends on the orders that happen to be drawn
            assert now.figures["speed_m_s"] == pytest.approx(then["figures"]["speed_m_s"], rel=0.05)


@pytest.mark.parametrize("name", ["biped", "quadruped", "monster"])
@pytest.mark.parametrize("policy", [released, shipped])
def test_a_shipped_policy_stays_up_for_20_seconds(policy, name):
    result = evaluate(policy(name), TRIED)
    assert result.fall_rate <= 0.1
    assert result.figures["speed_error"] < 0.15


def test_an_unfinished_run_resumes_and_improves(tmp_path):
    run = Run(shutil.copytree(SKILLS / "unfinished", tmp_path / "run"))
    before = json.loads((run.folder / "report.json").read_text())
    succeed("train", run.folder / "creature.json", "--task", "walk", "-o", run.folder, "--resume", "--samples", "3e5")
    after = json.loads((run.folder / "report.json").read_text())
    assert after["score"] > before["score"] + 0.1
    assert after["fall_rate"] < before["fall_rate"]


@pytest.mark.parametrize("name", ["walk", "imitate", "jump", "backflip"])
def test_gymnasium_gives_the_observations_that_it_gave(name):
    policy = stored(name)
    assert gymnasium.make_vec(ENV_ID, 1, creature=policy.creature, task=name).sense_names == policy.sense_names
