from dataclasses import replace

import numpy as np
import pytest
import torch

from support.training_runs import SETTINGS, train_for
from thew.addon.engine.library import SHIPPED
from thew.addon.samples.catalogue import sample_creature
from thew.solver import ThewError
from thew.training.evaluation.verdict import verdict
from thew.training.learners.rollout import Rollout, advantages
from thew.training.networks.torch_mlp import Mlp
from thew.training.runs.policy import load_policy
from thew.training.runs.run import Run
from thew.training.runs.transfer import matched
from thew.training.tasks.catalogue import TASKS
from thew.training.tasks.symmetry import Mirror
from thew.training.trainer import train


def test_advantages_of_a_worked_example():
    # Three creatures for two steps: one goes on, one falls in the first step, and one runs out of time in it.
    endings, timed_out = np.array([[0, 1, 2], [0, 0, 0]]), np.array([[0, 0, 1], [0, 0, 0]], bool)
    rollout = Rollout(*[None] * 5, rewards=np.ones((2, 3)), endings=endings, timed_out=timed_out)
    found = advantages(rollout, np.repeat([[0.4], [0.2], [0.6]], 3, 1), discount=0.5, trace_decay=0.8)
    np.testing.assert_allclose(found, [[0.44, 0.1, 0.3], [0.6, 0.6, 0.6]], rtol=1e-6)


def test_a_tied_network_answers_a_mirrored_input_with_the_mirrored_output():
    given, made = Mirror(np.array([1, 0, 2]), np.array([1, 1, -1])), Mirror(np.array([1, 0]), np.array([-1, -1]))
    network = Mlp([3, 8, 8, 2], (given, made), 1.0, torch.Generator().manual_seed(0))
    optimiser, senses = torch.optim.Adam(network.parameters(), 0.1), torch.randn(1, 5, 3)
    for _ in range(3):
        network(senses, None, None)[0][..., 0].sum().backward()
        network.symmetrise_gradients()
        optimiser.step()
    plain, mirrored = (
        network(each, None, None)[0].detach() for each in (senses, senses[..., given.order] * torch.tensor([1, 1, -1]))
    )
    assert plain.abs().max() > 0.1
    torch.testing.assert_close(mirrored, -plain[..., made.order], atol=1e-5, rtol=0)


def test_on_terrain_twenty_updates_equal_ten_and_ten_more(tmp_path):
    settings = replace(SETTINGS, task=TASKS["terrain"])
    whole, half = train_for(20, tmp_path / "whole", settings), train_for(10, tmp_path / "halves", settings)
    resumed = train_for(10, tmp_path / "halves", settings, resume=True, threads=2)
    assert not np.array_equal(half["actor.0"], whole["actor.0"])
    assert [name for name in whole if not np.array_equal(whole[name], resumed[name])] == []


def test_a_task_scales_the_exploration(tmp_path):
    for share in (1.0, 0.5):
        settings = replace(SETTINGS, task=replace(SETTINGS.task, exploration=share))
        train_for(1, folder := tmp_path / str(share), settings)
        noise = Run(folder).metrics()[0]["noise"]
        assert noise == pytest.approx(share * SETTINGS.ppo.first_noise, rel=0.05)


def test_training_checks_the_creature_first(tmp_path):
    with pytest.raises(ThewError, match="legs"):
        train(replace(sample_creature("quadruped"), legs=()), SETTINGS, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_policy_for_other_joints_is_no_start():
    walker = load_policy(SHIPPED / "quadruped.safetensors")
    with pytest.raises(ThewError, match="none of this creature's joints"):
        matched(walker, walker.sense_names, ("action/wing:0",))


@pytest.mark.parametrize(
    ("scores", "falls", "expected"),
    [
        ([0.8, 0.8, 0.8], 0, None),  # too early to say
        ([0.2, 0.4, 0.5, 0.6, 0.7, 0.8], 0, None),
        ([0.2, 0.6, 0.8, 0.8, 0.8, 0.8], 0, "learned"),
        ([0.1] * 6, 1, None),
        ([0.1] * 10, 1, "stuck"),
        (np.linspace(0.1, 0.5, 12), 0.5, None),
    ],
)
def test_when_it_stops_by_itself(scores, falls, expected):
    assert verdict([(100 * (i + 1), score, falls) for i, score in enumerate(scores)], usual_samples=1000) == expected


def test_a_good_policy_followed_by_worse_ones_is_still_learned():
    tests = [(400, 0.9, 0.0), (600, 0.95, 0.0), (800, 0.7, 0.2), (1000, 0.8, 0.1)]
    assert verdict(tests, usual_samples=1000) == "learned"
