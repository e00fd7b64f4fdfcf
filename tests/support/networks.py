"""Running and teaching a `Trainable` outside PPO. Arrays are (rows, steps, creatures)."""

import numpy as np
import torch

from thew.training.learners.adam import Adam


def random_senses(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def mirror_image(values, mirror):
    return values[mirror.order] * mirror.signs.astype(np.float32)[:, None, None]


def in_single_precision(network):
    network._precision = torch.float32
    return network


def whole(network, senses, fresh=None, learning=False):
    fresh = np.zeros(senses.shape[1:], bool) if fresh is None else fresh
    return network.forward(senses, np.zeros((senses.shape[2], network.state_size), np.float32), fresh, learning)[0]


def taught(network, senses, fresh=None):
    """With every array of weights moved by a few steps towards repeating its first sense."""
    optimiser = Adam(len(network.weights.vector), 0.02)
    for _ in range(3):
        gradient = network.backward(whole(network, senses, fresh, learning=True) - np.roll(senses[:1], 1, 1))
        assert all(each.any() for each in network.weights.split(gradient).values())
        network.weights.vector += optimiser.change(network.weights.symmetrised(gradient))
        network.refresh()
    return network
