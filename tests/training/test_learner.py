from dataclasses import replace

import numpy as np
import pytest
import torch

from thew.addon.samples.catalogue import sample_creature
from thew.solver import ThewError
from thew.training.learners.rollout import Rollout, advantages
from thew.training.learners.settings import PpoSettings
from thew.training.networks.torch_mlp import Mlp
from thew.training.playback import environment_for
from thew.training.policy import load_policy
from thew.training.runs import Run, RunSettings
from thew.training.tasks.catalogue import TASKS
from thew.training.tasks.symmetry import Mirror
from thew.training.trainer import train
from thew.training.transfer import matched
from thew.training.verdict import verdict

SMALL = PpoSettings(creatures=40, steps=8, hidden=(32, 32))
SETTINGS = RunSettings(TASKS["walk"], ppo=SMALL)


def train_for(updates, folder, settings=SETTINGS, name="quadruped", **options):
    """Stops as Ctrl-C does, which leaves out the final test and the report."""
    seen = []
    summary = train(
        sample_creature(name), settings, folder, watch=seen.append, interrupted=lambda: len(seen) >= updates, **options
    )
    assert summary.stopped == "interrupted"
    return Run(folder).checkpoint()[1]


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


@pytest.mark.parametrize("task", ["walk", "terrain"])
def test_twenty_updates_equal_ten_and_ten_more(tmp_path, task):
    settings = replace(SETTINGS, task=TASKS[task])
    whole = train_for(20, tmp_path / "whole", settings, threads=1)
    half = train_for(10, tmp_path / "halves", settings, threads=2)
    resumed = train_for(10, tmp_path / "halves", settings, resume=True, threads=2)
    assert not np.array_equal(half["actor.0"], whole["actor.0"])
    assert [name for name in whole if not np.array_equal(whole[name], resumed[name])] == []


def test_a_run_is_never_overwritten_or_resumed_as_something_else(tmp_path):
    before = train_for(1, tmp_path)
    with pytest.raises(ThewError, match="already holds a run"):
        train_for(1, tmp_path)
    with pytest.raises(ThewError, match="another creature"):
        train_for(1, tmp_path, name="biped", resume=True)
    with pytest.raises(ThewError, match="another task"):
        train_for(1, tmp_path, replace(SETTINGS, task=TASKS["stand"]), resume=True)
    with Run(tmp_path).locked(), pytest.raises(ThewError, match="already running"):
        train_for(1, tmp_path, resume=True)
    np.testing.assert_array_equal(Run(tmp_path).checkpoint()[1]["actor.0"], before["actor.0"])
    checkpoint = tmp_path / "checkpoint.safetensors"
    checkpoint.write_bytes(checkpoint.read_bytes()[:5000])
    with pytest.raises(ThewError, match=r"checkpoint\.safetensors .*damaged"):
        train_for(1, tmp_path, resume=True)


def test_training_checks_the_creature_first(tmp_path):
    with pytest.raises(ThewError, match="legs"):
        train(replace(sample_creature("quadruped"), legs=()), SETTINGS, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_new_task_starts_by_acting_as_the_old_policy_did(tmp_path):
    train_for(5, tmp_path / "walk")
    walker = load_policy(tmp_path / "walk")
    task = replace(TASKS["terrain"], senses=TASKS["terrain"].senses[::-1])
    train_for(0, tmp_path / "terrain", replace(SETTINGS, task=task), start_from=walker)
    climber = load_policy(tmp_path / "terrain")
    senses = environment_for(climber, 4, "test").reset() + 0.1
    shared = senses[:, [climber.sense_names.index(name) for name in walker.sense_names]]
    assert len(climber.sense_names) > len(walker.sense_names)
    assert abs(walker.act(shared)).max() > 0.01
    np.testing.assert_allclose(climber.act(senses), walker.act(shared), atol=1e-4)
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
