"""Proximal policy optimisation (Schulman et al., 2017), with a learning rate steered by the KL divergence.

The actor and the critic share nothing, so they learn at the same time on two threads.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...solver.mechanics.posing import Array
from ..networks.network import Network
from ..networks.normaliser import Normaliser, normalised
from ..networks.trainable import Mirrors, Trainable
from ..tasks.symmetry import Mirror
from .adam import Adam
from .learner import Checker, never
from .rollout import Learnable, Rollout, advantages
from .settings import PpoSettings
from .shape import Shape

RATE_RANGE = 2e-5, 3e-3
LEEWAY = 5  # times the usual divergence, that one sample may have for nothing
EXCESS_COST = 0.05  # of an action beyond 1, squared
CRITIC_LEAD = 4  # updates that a new critic has to itself, so that it does not mislead an actor that knows something

# From the sizes of the levels, their mirrors, the gain of the last layer and random numbers.
NetworkMaker = Callable[[Sequence[int], Mirrors | None, float, np.random.Generator], Trainable]


@dataclass(frozen=True)
class _Minibatch:
    """All the steps of some of the creatures: (..., steps, creatures), but for the networks' first states."""

    senses: Array
    fresh: Array
    actions: Array
    means: Array
    advantages: Array
    returns: Array
    state: Array
    critic_state: Array


class Ppo:
    patience = 1

    def __init__(self, environment: Learnable, settings: PpoSettings, seed: int, make: NetworkMaker) -> None:
        self.environment, self.settings, self.seed = environment, settings, seed
        self.updates, self._head_start = 0, 0.0
        shape, rng = Shape.of(environment, settings.symmetric), np.random.default_rng([seed, 98])
        senses, actions, mirrors = shape.senses, shape.actions, shape.mirrors
        self.normaliser = Normaliser(senses, mirrors and mirrors[0])
        self.actor = make([senses, *settings.hidden, actions], mirrors, 0.01, rng)
        # A mirror image is worth the same.
        value_mirrors = mirrors and (mirrors[0], Mirror(np.zeros(1, int), np.ones(1)))
        self.critic = make([senses, *settings.hidden, 1], value_mirrors, 0.1, rng)
        self.log_noise = np.full(actions, math.log(self._noise_ceiling()), np.float32)
        self._actor_optimiser = Adam(len(self.actor.weights.vector) + actions, settings.learning_rate)
        self._critic_optimiser = Adam(len(self.critic.weights.vector), settings.learning_rate)
        self._helper = ThreadPoolExecutor(1)
        self._state = np.zeros((environment.count, self.actor.state_size), np.float32)
        self._critic_state = np.zeros((environment.count, self.critic.state_size), np.float32)
        self._fresh = np.ones(environment.count, bool)

    @property
    def samples(self) -> int:
        return self.updates * self.environment.count * self.settings.steps

    def improve(self, check: Checker = never) -> tuple[Rollout, dict[str, float]]:
        """Gather one rollout and learn from it, which is too quick to need `check`."""
        rollout, raw_senses = self._gather()
        batches = self._minibatches(rollout)
        critic = self._helper.submit(self._teach_critic, batches, raw_senses)
        waits = self._head_start and self.updates < CRITIC_LEAD
        divergence = self.settings.divergence if waits else self._teach_actor(batches)
        value_error = critic.result()
        self.updates += 1
        self._steer(divergence)
        rate, noise = self._actor_optimiser.rate, float(np.exp(self.log_noise).mean())
        return rollout, {"value_error": value_error, "divergence": divergence, "learning_rate": rate, "noise": noise}

    def _gather(self) -> tuple[Rollout, list[Array]]:
        environment, steps, raw = self.environment, self.settings.steps, self.environment.senses()
        if not self.normaliser.counts.all():
            self.normaliser.update(raw)
        mean, scale, count = self.normaliser.mean, self.normaliser.scale, len(raw)
        senses, fresh = np.empty((steps + 1, len(mean), count), np.float32), np.empty((steps + 1, count), bool)
        rng = np.random.default_rng([self.seed, self.updates])
        actions = rng.standard_normal((steps, len(self.log_noise), count), np.float32) * np.exp(self.log_noise)[:, None]
        means, state, outcomes = np.empty_like(actions), self._state, []
        fresh[0] = self._fresh
        normalised(raw, mean, scale, out=senses[0].T)
        for step in range(steps):
            outputs, state = self.actor.forward(senses[step, :, None], state, fresh[step, None])
            means[step] = outputs[:, 0]
            actions[step] += means[step]
            outcomes.append(environment.step(actions[step].T))
            normalised(outcomes[-1].senses, mean, scale, out=senses[step + 1].T)
            fresh[step + 1] = outcomes[-1].endings > 0
        columns = (np.stack([getattr(each, name) for each in outcomes]) for name in ("rewards", "endings", "timed_out"))
        rollout = Rollout(senses, fresh, self._state, means, actions, *columns)
        self._state, self._fresh = state, fresh[-1]
        return rollout, [each.senses for each in outcomes[::6]]

    def _minibatches(self, rollout: Rollout) -> list[_Minibatch]:
        # Whole sequences go into a minibatch, so that a network with memory can run through them in order.
        # Creatures are independent of each other, so neighbours are as good as a shuffle.
        parts = np.array_split(np.arange(count := self.environment.count), min(self.settings.minibatches, count))
        shares = [slice(part[0], part[-1] + 1) for part in parts]

        def part_of(values: Array, share: slice) -> Array:
            return np.ascontiguousarray(np.moveaxis(values[..., share], 0, -2))

        senses, fresh = [part_of(rollout.senses[:-1], share) for share in shares], rollout.fresh[:-1]
        states = [self._critic_state[share] for share in shares]
        valued = [
            self.critic.forward(seen, state, fresh[:, share])
            for seen, state, share in zip(senses, states, shares, strict=True)
        ]
        # The last senses are the next rollout's first, so the state to keep is the one before them.
        self._critic_state = np.vstack([state for _, state in valued])
        last = self.critic.forward(rollout.senses[-1, :, None], self._critic_state, rollout.fresh[-1:])[0][0]
        values = np.vstack([np.hstack([values[0] for values, _ in valued]), last])
        haste, fall_cost = 1 / self.environment.hints.foresight, self.environment.hints.fall_cost
        gains = advantages(rollout, values, self.settings.discount**haste, self.settings.trace_decay**haste, fall_cost)
        standardised, returns = (gains - gains.mean()) / (gains.std() + 1e-8), gains + values[:-1]
        columns = fresh, rollout.actions, rollout.means, standardised, returns
        return [
            _Minibatch(own, *(part_of(each, share) for each in columns), rollout.first_state[share], state)  # type: ignore[call-arg]
            for own, state, share in zip(senses, states, shares, strict=True)
        ]

    def _teach_actor(self, batches: list[_Minibatch]) -> float:
        """Returns the KL divergence, for each action, between the policy before and after."""
        before = [_log_likelihood(batch.actions, batch.means, self.log_noise)[0] for batch in batches]
        for batch, old_likelihood in list(zip(batches, before, strict=True)) * self.settings.epochs:
            means = self.actor.forward(batch.senses, batch.state, batch.fresh, learning=True)[0]
            slopes, noise_slopes = _clipped_slopes(batch, means, self.log_noise, old_likelihood, self.settings.clip)
            if self.actor.state_size or self.environment.hints.has_rare_states:
                slopes += _restraint_slopes(means, batch.means, self.log_noise, self.settings.divergence)
            gradient = np.concatenate([self.actor.weights.symmetrised(self.actor.backward(slopes)), noise_slopes])
            change = self._actor_optimiser.change(gradient)
            self.actor.weights.vector += change[: -len(noise_slopes)]
            self.log_noise += change[-len(noise_slopes) :]
            self.actor.refresh()
        return float(np.square((means - batch.means) * _per_noise(self.log_noise)).mean() / 2)

    def _teach_critic(self, batches: list[_Minibatch], raw_senses: list[Array]) -> float:
        for batch in batches * self.settings.epochs:
            errors = (
                self.critic.forward(batch.senses, batch.critic_state, batch.fresh, learning=True)[0] - batch.returns
            )
            gradient = self.critic.weights.symmetrised(self.critic.backward(errors * (2 / errors.size)))
            self.critic.weights.vector += self._critic_optimiser.change(gradient)
            self.critic.refresh()
        self.normaliser.update(np.concatenate(raw_senses))
        return float(np.sqrt(np.square(errors).mean()))

    @property
    def _progress(self) -> float:
        return min(self._head_start + self.samples / self.environment.hints.samples, 1)

    def _noise_ceiling(self) -> float:
        first, last = self.settings.first_noise, self.settings.last_noise
        return float(first * self.environment.hints.exploration * (last / first) ** self._progress)

    def _steer(self, divergence: float) -> None:
        settings, care, ceiling = self.settings, 1 - 0.6 * self._progress, self._noise_ceiling()
        change = np.clip((settings.divergence * care / max(divergence, 1e-9)) ** 0.3, 0.7, 1.2)
        self._actor_optimiser.rate = float(np.clip(self._actor_optimiser.rate * change, *RATE_RANGE))
        self._critic_optimiser.rate = settings.learning_rate * care
        self.log_noise.clip(math.log(ceiling * settings.noise_band), math.log(ceiling), out=self.log_noise)

    def network(self) -> Network:
        return self.actor.played()

    def adopt(self, network: Network, head_start: float = 0.0) -> None:
        self.actor.weights.adopt(network.arrays())
        self.actor.refresh()
        self._head_start = head_start
        self.log_noise[:] = math.log(self._noise_ceiling())
        self._actor_optimiser.rate *= 1 - 0.85 * head_start

    def save(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Everything that the next update depends on, apart from the environment and the normaliser."""
        arrays, optimisers = self._arrays(), self._optimisers()
        arrays |= {f"{role}.0.step": np.array(each.steps, np.float32) for role, each in optimisers.items()}
        rates = [each.rate for each in optimisers.values()]
        return {"updates": self.updates, "rates": rates, "head_start": self._head_start}, arrays

    def restore(self, header: dict[str, Any], arrays: dict[str, Array]) -> None:
        for name, own in self._arrays().items():
            own[...] = arrays[name].reshape(own.shape)
        self.updates, self._head_start = int(header["updates"]), float(header.get("head_start", 0))
        for (role, optimiser), rate in zip(self._optimisers().items(), header["rates"], strict=True):
            optimiser.rate, optimiser.steps = float(rate), max(int(arrays[f"{role}.0.step"].item()), 0)
        self.actor.refresh()
        self.critic.refresh()

    def _optimisers(self) -> dict[str, Adam]:
        return {"actor": self._actor_optimiser, "critic": self._critic_optimiser}

    def _arrays(self) -> dict[str, Array]:
        """Views, under their names in a checkpoint. The noise comes after the actor's weights."""
        arrays = {"state": self._state, "critic_state": self._critic_state, "fresh": self._fresh}
        for (role, optimiser), network in zip(self._optimisers().items(), (self.actor, self.critic), strict=True):
            weights, size = network.weights, len(network.weights.vector)
            for suffix, vector in (
                ("", weights.vector),
                (".exp_avg", optimiser.mean),
                (".exp_avg_sq", optimiser.square),
            ):
                noise = [vector[size:] if suffix else self.log_noise] * (role == "actor")
                parts = enumerate([*weights.split(vector).values(), *noise])
                arrays |= {f"{role}.{index}{suffix}": each for index, each in parts}
        return arrays


def _per_noise(log_noise: Array) -> Array:
    return np.asarray(np.exp(-log_noise)[:, None, None])


def _log_likelihood(actions: Array, means: Array, log_noise: Array) -> tuple[Array, Array]:
    """Less a constant; and how far each action is from its mean, in standard deviations."""
    deviations = (actions - means) * _per_noise(log_noise)
    return -0.5 * np.square(deviations).sum(0) - log_noise.sum(), deviations


def _clipped_slopes(
    batch: _Minibatch, means: Array, log_noise: Array, old_likelihood: Array, clip: float
) -> tuple[Array, Array]:
    """The derivatives of PPO's loss by the means, and by the logarithm of the noise."""
    likelihood, deviations = _log_likelihood(batch.actions, means, log_noise)
    ratios = np.exp(np.minimum(likelihood - old_likelihood, 20))
    unclipped = np.where(batch.advantages > 0, ratios < 1 + clip, ratios > 1 - clip)
    by_likelihood = ratios * batch.advantages * unclipped * (-1 / ratios.size)
    pulls = deviations * by_likelihood
    return pulls * _per_noise(log_noise), (pulls * deviations).sum((1, 2)) - by_likelihood.sum()


def _restraint_slopes(means: Array, before: Array, log_noise: Array, divergence: float) -> Array:
    """Actions can run away in moments unlike all others: just after a reset, setting off, or in a crouch.

    The mean divergence hardly shows it, and once they are too wild to earn any reward nothing else brings them back.
    """
    moves = (means - before) * _per_noise(log_noise)
    too_far = np.square(moves).sum(0) / 2 > LEEWAY * divergence * len(log_noise)
    excess = means - means.clip(-1, 1)
    return np.asarray((moves * _per_noise(log_noise) * too_far + 2 * EXCESS_COST * excess) / too_far.size)
