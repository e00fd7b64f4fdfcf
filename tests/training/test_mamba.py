import numpy as np
import pytest

from support.networks import in_single_precision, mirror_image, random_senses, taught, whole
from support.training_runs import SETTINGS
from thew.addon.samples.catalogue import sample_creature
from thew.training.learners.choosing import network_maker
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
    network = in_single_precision(MambaNet([4, 16, 16, 3], (GIVEN, MADE), 1.0, np.random.default_rng(0), "cpu"))
    senses, fresh = random_senses(4, STEPS, COUNT), np.zeros((STEPS, COUNT), bool)
    fresh[[0, 7, 8, 9, 19, 20, 21, 40], [0, 1, 1, 1, 2, 3, 0, 2]] = True
    return taught(network, senses, fresh), senses, fresh


@pytest.mark.parametrize("length", [1, 2, 20])
def test_a_sequence_gives_what_its_single_steps_and_its_pieces_do(case, length):
    network, senses, fresh = case
    state, pieces = np.zeros((COUNT, network.state_size), np.float32), []
    for step in range(0, STEPS, length):
        outputs, state = network.forward(senses[:, step : step + length], state, fresh[step : step + length])
        pieces.append(outputs)
    np.testing.assert_allclose(np.hstack(pieces), whole(network, senses, fresh), atol=1e-5, rtol=0)


def test_it_plays_the_same_without_pytorch(case):
    network, senses, fresh = case
    actor = Actor(network.played(), np.zeros(4, "f4"), np.ones(4, "f4"), COUNT)
    played = [actor.act(*each) for each in zip(senses.transpose(1, 2, 0), fresh, strict=True)]
    assert np.abs(played).max() > 1
    np.testing.assert_allclose(played, whole(network, senses, fresh).transpose(1, 2, 0), atol=1e-5, rtol=0)


def test_it_remembers_beyond_its_convolution_and_nothing_beyond_an_episodes_end(case):
    network, senses, fresh = case
    other = senses.copy()
    other[:, 14] += 3
    change = abs(whole(network, other, fresh) - whole(network, senses, fresh)).max(0)
    assert not change[:14].any()
    assert change[18, 2] > 1e-4
    assert not change[19:, 2].any()
    assert change[19, 4] > 1e-4


def test_its_memory_is_mirrored_too(case):
    network, senses, fresh = case
    mirrored = whole(network, mirror_image(senses, GIVEN), fresh)
    np.testing.assert_allclose(mirrored, mirror_image(whole(network, senses, fresh), MADE), atol=1e-5, rtol=0)


def test_ppo_carries_its_state_from_one_rollout_to_the_next():
    creature, settings = sample_creature("quadruped"), SETTINGS.ppo
    environment = Environment(creature, SETTINGS.task, settings.creatures, "train")
    environment.reset()
    learner = Ppo(environment, settings, 0, network_maker("mamba"))
    in_single_precision(learner.actor)
    rollouts = [learner._gather()[0] for _ in range(6)]
    senses, fresh = (np.concatenate([getattr(each, name)[:-1] for each in rollouts]) for name in ("senses", "fresh"))
    assert fresh[1:].any()
    means = whole(learner.actor, senses.swapaxes(0, 1), fresh).swapaxes(0, 1)
    np.testing.assert_allclose(np.concatenate([each.means for each in rollouts]), means, atol=1e-6)
