from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from support.made_policies import RELEASED
from support.networks import in_single_precision, mirror_image, random_senses, taught, whole
from support.training_runs import SETTINGS, train_for
from thew.addon.samples.catalogue import sample_creature
from thew.solver import ThewError
from thew.solver.kernels.target import HAS_BFLOAT16
from thew.training.evaluation.verdict import verdict
from thew.training.learners import ppo
from thew.training.learners.rollout import Rollout, advantages
from thew.training.networks.compiled_mlp import CompiledMlp
from thew.training.networks.torch_mlp import TorchMlp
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


GIVEN = Mirror(np.array([1, 0, 2, 3, 4]), np.array([1, 1, -1, 1, 1]))
MADE = Mirror(np.array([1, 0, 2]), np.array([-1, -1, 1]))


@pytest.mark.parametrize("kind", [partial(CompiledMlp, threads=1), partial(TorchMlp, device="cpu")])
def test_a_tied_network_answers_a_mirrored_input_with_the_mirrored_output(kind):
    network = taught(kind([5, 8, 8, 3], (GIVEN, MADE), 1.0, np.random.default_rng(0)), senses := random_senses(5, 1, 7))
    plain, mirrored = (whole(network, each) for each in (senses, mirror_image(senses, GIVEN)))
    assert abs(plain).max() > 0.1
    np.testing.assert_allclose(mirrored, mirror_image(plain, MADE), atol=0.02)


@pytest.mark.parametrize(
    ("sizes", "mirrors"),
    [([5, 24, 10, 3], (GIVEN, MADE)), ([5, 9, 3], (GIVEN, MADE)), ([5, 3], (GIVEN, MADE)), ([5, 16, 7, 9, 1], None)],
)
def test_the_kernels_give_pytorchs_outputs_and_gradients(sizes, mirrors):
    senses = random_senses(5, 3, 400)
    ours = taught(CompiledMlp(sizes, mirrors, 1.0, np.random.default_rng(0), threads=4), senses)
    theirs = in_single_precision(TorchMlp(sizes, mirrors, 1.0, np.random.default_rng(1), "cpu"))
    theirs.weights.adopt(ours.weights.arrays)
    theirs.refresh()
    outputs = [whole(each, senses, learning=True) for each in (ours, theirs)]
    gradients = [each.weights.split(each.weights.symmetrised(each.backward(outputs[1]))) for each in (ours, theirs)]
    # Rounding to eight bits flips up to one ReLU in 2 ** 8, and their errors add as squares.
    tolerance = 2**-4 if HAS_BFLOAT16 else 1e-4
    for found, wanted in (outputs, *zip(gradients[0].values(), gradients[1].values(), strict=True)):
        assert np.linalg.norm(found - wanted) < tolerance * np.linalg.norm(wanted)


def test_ppos_derivatives_are_those_of_its_loss():
    rng = np.random.default_rng(0)
    actions, means, old = rng.normal(size=(3, 4, 5, 50)) * [[[[1]]], [[[0.2]]], [[[0.2]]]]
    batch = SimpleNamespace(actions=actions, advantages=rng.normal(size=(5, 50)))
    given = [torch.tensor(each, requires_grad=True) for each in (means, rng.normal(0, 0.2, 4))]
    likelihoods = [
        torch.distributions.Normal(each, given[1].exp()[:, None, None]).log_prob(torch.tensor(actions)).sum(0)
        for each in (given[0], torch.tensor(old))
    ]
    ratio, gains = (likelihoods[0] - likelihoods[1].detach()).exp(), torch.tensor(batch.advantages)
    (-torch.min(ratio * gains, ratio.clamp(0.8, 1.2) * gains).mean()).backward()
    log_noise = given[1].detach().numpy()
    found = ppo._clipped_slopes(batch, means, log_noise, ppo._log_likelihood(actions, old, log_noise)[0], 0.2)
    for ours, theirs in zip(found, given, strict=True):
        np.testing.assert_allclose(ours, theirs.grad, atol=1e-9)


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
    walker = load_policy(RELEASED / "quadruped.safetensors")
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


@pytest.mark.parametrize(
    ("samples", "rise", "expected"), [(1000, 0.16, None), (1000, 0.04, "stuck"), (4000, 0.16, "stuck")]
)
def test_level_tests_do_not_stop_a_training_whose_own_score_still_rises(samples, rise, expected):
    tests = [(at, 0.32, 0.65) for at in range(100, samples + 1, 100)]
    metrics = [{"samples": at, "score": 0.3 + rise * at / 1000} for at in range(0, samples + 1, 10)]
    assert verdict(tests, 1000, allowed_falls=0.35, metrics=metrics) == expected


def test_a_good_policy_followed_by_worse_ones_is_still_learned():
    tests = [(400, 0.9, 0.0), (600, 0.95, 0.0), (800, 0.7, 0.2), (1000, 0.8, 0.1)]
    assert verdict(tests, usual_samples=1000) == "learned"


def test_a_warm_start_stops_at_the_first_good_test_that_is_no_better_than_its_start():
    assert verdict([(0, 0.8, 0.0)], 1000, head_start=0.8) is None
    assert verdict([(0, 0.8, 0.0), (80, 0.81, 0.0)], 1000, head_start=0.8) == "learned"
    assert verdict([(0, 0.6, 0.0), (80, 0.7, 0.0)], 1000, head_start=0.8) is None
    assert verdict([(0, 0.1, 1.0), (300, 0.1, 1.0)], 1000, head_start=0.8) is None
