"""On a GPU the networks hold copies of their weights, which on a CPU they share: these catch a copy that is stale."""

import numpy as np
import pytest
import torch

from support.networks import in_single_precision, random_senses, taught, whole
from support.training_runs import EVERY_KIND, train_for
from thew.addon.samples.catalogue import sample_creature
from thew.training.learners.choosing import network_maker
from thew.training.learners.ppo import Ppo
from thew.training.networks.torch_mamba import MambaNet
from thew.training.networks.torch_mlp import TorchMlp
from thew.training.tasks.environment import Environment

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
each_network = pytest.mark.parametrize("settings", [EVERY_KIND["mlp"], EVERY_KIND["mamba"]], ids=["mlp", "mamba"])


@pytest.mark.parametrize("kind", [TorchMlp, MambaNet])
def test_it_gives_the_cpus_outputs_and_gradients(kind):
    senses, fresh = random_senses(5, 8, 50), np.random.default_rng(0).random((8, 50)) < 0.1
    gpu, cpu = (kind([5, 16, 16, 3], None, 1.0, np.random.default_rng(0), device) for device in ("cuda", "cpu"))
    cpu.weights.adopt(taught(gpu, senses, fresh).weights.arrays)
    cpu.refresh()
    outputs = [whole(each, senses, fresh, learning=True) for each in (gpu, in_single_precision(cpu))]
    for found, wanted in (outputs, [each.backward(outputs[1]) for each in (gpu, cpu)]):
        assert np.linalg.norm(found - wanted) < 1e-4 * np.linalg.norm(wanted)


@each_network
def test_ten_updates_equal_five_and_five_more(tmp_path, settings):
    torch.cuda.reset_peak_memory_stats()
    idle = torch.cuda.max_memory_allocated()
    at_once = train_for(10, tmp_path / "whole", settings, device="cuda")
    assert torch.cuda.max_memory_allocated() > idle
    half = train_for(5, tmp_path / "halves", settings, device="cuda")
    resumed = train_for(5, tmp_path / "halves", settings, resume=True, threads=2, device="cuda")
    assert not np.array_equal(half["actor.0"], at_once["actor.0"])
    assert [name for name in at_once if not np.array_equal(at_once[name], resumed[name])] == []


@each_network
@pytest.mark.parametrize("devices", [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_run_goes_on_with_the_other_device(tmp_path, settings, devices):
    start, stayed = (train_for(count, tmp_path / str(count), settings, device=devices[0]) for count in (3, 4))
    moved = train_for(1, tmp_path / "3", settings, resume=True, device=devices[1])
    assert _apart(moved, stayed) < 0.5 * _apart(start, stayed)


@each_network
def test_a_warm_start_acts_as_the_network_it_was_given(settings):
    environment = Environment(sample_creature("quadruped"), settings.task, settings.ppo.creatures, "train")
    given, learner = (
        Ppo(environment, settings.ppo, seed, network_maker(settings.network, 1, "cuda")) for seed in (0, 1)
    )
    senses = random_senses(len(environment.sense_names), 3, 5)
    assert not np.allclose(whole(learner.actor, senses), whole(given.actor, senses))
    learner.adopt(given.network())
    np.testing.assert_allclose(whole(learner.actor, senses), whole(given.actor, senses), atol=1e-6)


def _apart(one, other):
    return np.linalg.norm(one["actor.0"] - other["actor.0"])
