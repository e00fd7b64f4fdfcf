import numpy as np
import pytest
import torch

from support.training_runs import SETTINGS
from thew.addon.samples.catalogue import sample_creature
from thew.training.learners.ppo import Ppo
from thew.training.networks.actor import Actor
from thew.training.networks.torch_mamba import MambaNet
from thew.training.tasks.environment import Environment
from thew.training.tasks.symmetry import Mirror

STEPS, COUNT = 60, 5
GIVEN = Mirror(np.array([1, 0, 2, 3]), np.array([1, 1, -1, 1]))
MADE = Mirror(np.array([1, 0, 2]), np.array([-1, -1, 1]))


@pytest.fixture
def case():
    """A tied network whose every weight has been moved by learning, senses, and where episodes begin."""
    generator = torch.Generator().manual_seed(0)
    network = MambaNet([4, 16, 16, 3], (GIVEN, MADE), 1.0, generator)
    senses, fresh = torch.randn(STEPS, COUNT, 4, generator=generator), torch.zeros(STEPS, COUNT, dtype=torch.bool)
    fresh[[0, 7, 8, 9, 19, 20, 21, 40], [0, 1, 1, 1, 2, 3, 0, 2]] = True
    optimiser = torch.optim.Adam(network.parameters(), 0.02)
    for _ in range(3):
        (whole(network, senses, fresh)[1:, :, 0] - senses[:-1, :, 0]).square().mean().backward()
        assert all(each.grad.any() for each in network.parameters())
        network.symmetrise_gradients()
        optimiser.step()
    return network.requires_grad_(False), senses, fresh


def whole(network, senses, fresh):
    return network(senses, torch.zeros(senses.shape[1], network.state_size), fresh)[0]


@pytest.mark.parametrize("length", [1, 2, 20])
def test_a_sequence_gives_what_its_single_steps_and_its_pieces_do(case, length):
    network, senses, fresh = case
    state, pieces = torch.zeros(COUNT, network.state_size), []
    for piece, begins in zip(senses.split(length), fresh.split(length), strict=True):
        outputs, state = network(piece, state, begins)
        pieces.append(outputs)
    torch.testing.assert_close(torch.cat(pieces), whole(network, senses, fresh), atol=1e-5, rtol=0)


def test_it_plays_the_same_without_pytorch(case):
    network, senses, fresh = case
    actor = Actor(network.played(), np.zeros(4, "f4"), np.ones(4, "f4"), COUNT)
    played = [actor.act(*each) for each in zip(senses.numpy(), fresh.numpy(), strict=True)]
    assert np.abs(played).max() > 1
    np.testing.assert_allclose(played, whole(network, senses, fresh), atol=1e-5, rtol=0)


def test_it_remembers_beyond_its_convolution_and_nothing_beyond_an_episodes_end(case):
    network, senses, fresh = case
    other = senses.clone()
    other[14] += 3
    change = (whole(network, other, fresh) - whole(network, senses, fresh)).abs().amax(2)
    assert not change[:14].any()
    assert change[18, 2] > 1e-4
    assert not change[19:, 2].any()
    assert change[19, 4] > 1e-4


def test_its_memory_is_mirrored_too(case):
    network, senses, fresh = case
    mirrored = whole(network, senses[..., GIVEN.order] * torch.tensor(GIVEN.signs), fresh)
    plain = whole(network, senses, fresh)[..., MADE.order] * torch.tensor(MADE.signs)
    torch.testing.assert_close(mirrored, plain, atol=1e-5, rtol=0)


def test_ppo_carries_its_state_from_one_rollout_to_the_next():
    creature, settings = sample_creature("quadruped"), SETTINGS.ppo
    environment = Environment(creature, SETTINGS.task, settings.creatures, "train")
    environment.reset()
    learner = Ppo(environment, settings, 0, torch.device("cpu"), remembers=True)
    learner._precision = torch.float32
    rollouts = [learner._gather()[0] for _ in range(6)]
    senses, fresh = (np.concatenate([getattr(each, name)[:-1] for each in rollouts]) for name in ("senses", "fresh"))
    assert fresh[1:].any()
    with torch.no_grad():
        means = whole(learner.actor, torch.from_numpy(senses), torch.from_numpy(fresh))
    np.testing.assert_allclose(np.concatenate([each.means for each in rollouts]), means, atol=1e-6)
