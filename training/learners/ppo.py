"""Proximal policy optimisation (Schulman et al., 2017), with a learning rate steered by the KL divergence.

The actor and the critic share nothing, so they learn at the same time on two threads. For networks
this small that uses two cores better than splitting each matrix product does.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...solver.mechanics.posing import Array
from ..networks.network import Network
from ..networks.normaliser import Normaliser, normalised
from ..networks.torch_mamba import MambaNet
from ..networks.torch_mlp import Mlp
from ..tasks.symmetry import Mirror
from .learner import Checker, never
from .rollout import Learnable, Rollout, advantages
from .settings import PpoSettings
from .shape import Shape

RATE_RANGE = 2e-5, 3e-3
LEEWAY = 5  # times the usual divergence, that one sample may have for nothing
EXCESS_COST = 0.05  # of an action beyond 1, squared


@dataclass(frozen=True)
class _Minibatch:
    """All the steps of some of the creatures: (steps, creatures, ...), but for the networks' first states."""

    senses: Tensor
    state: Tensor
    critic_state: Tensor
    fresh: Tensor
    actions: Tensor
    means: Tensor
    advantages: Tensor
    returns: Tensor


class Ppo:
    patience = 1

    def __init__(
        self, environment: Learnable, settings: PpoSettings, seed: int, device: torch.device, remembers: bool = False
    ) -> None:
        self.environment, self.settings, self.seed, self.device = environment, settings, seed, device
        self.updates = 0
        shape = Shape.of(environment, settings.symmetric)
        senses, actions, mirrors = shape.senses, shape.actions, shape.mirrors
        generator, kind = torch.Generator().manual_seed(seed), MambaNet if remembers else Mlp
        self.normaliser = Normaliser(senses, mirrors and mirrors[0])
        self.actor = kind([senses, *settings.hidden, actions], mirrors, 0.01, generator).move_to(device)
        # A mirror image is worth the same.
        value_mirrors = mirrors and (mirrors[0], Mirror(np.zeros(1, int), np.ones(1)))
        self.critic = kind([senses, *settings.hidden, 1], value_mirrors, 0.1, generator).move_to(device)
        self._first_noise = settings.first_noise * environment.hints.exploration
        self.log_noise = nn.Parameter(torch.full((actions,), math.log(self._first_noise), device=device))
        self._actor_optimiser = torch.optim.Adam(
            [*self.actor.parameters(), self.log_noise], settings.learning_rate, fused=True
        )
        self._critic_optimiser = torch.optim.Adam(self.critic.parameters(), settings.learning_rate, fused=True)
        self._helper = ThreadPoolExecutor(1)
        self._state = np.zeros((environment.count, self.actor.state_size), np.float32)
        self._critic_state = np.zeros((environment.count, self.critic.state_size), np.float32)
        self._fresh = np.ones(environment.count, bool)
        self._precision = torch.bfloat16 if device.type == "cpu" and _has_fast_bfloat16() else torch.float32

    @property
    def samples(self) -> int:
        return self.updates * self.settings.creatures * self.settings.steps

    def improve(self, check: Checker = never) -> tuple[Rollout, dict[str, float]]:
        """Gather one rollout and learn from it, which is too quick to need `check`."""
        rollout, raw_senses = self._gather()
        batches = self._minibatches(rollout)
        critic = self._helper.submit(self._teach_critic, batches, raw_senses)
        divergence = self._teach_actor(batches)
        value_error = critic.result()
        self.updates += 1
        self._steer(divergence)
        rate, noise = self._actor_optimiser.param_groups[0]["lr"], float(self.log_noise.detach().exp().mean())
        return rollout, {"value_error": value_error, "divergence": divergence, "learning_rate": rate, "noise": noise}

    def _gather(self) -> tuple[Rollout, Array]:
        environment, shape = self.environment, (self.settings.steps, self.settings.creatures)
        raw = environment.senses()
        if not self.normaliser.counts.all():
            self.normaliser.update(raw)
        mean, scale, noise = self.normaliser.mean, self.normaliser.scale, self.log_noise.detach().exp().cpu()
        senses, fresh = np.empty((shape[0] + 1, *raw.shape), np.float32), np.empty((shape[0] + 1, shape[1]), bool)
        generator = torch.Generator().manual_seed(int(np.random.default_rng([self.seed, self.updates]).integers(2**62)))
        actions = torch.randn((*shape, len(noise)), generator=generator).mul_(noise).numpy()
        means, state, outcomes = np.empty_like(actions), self._tensor(self._state), []
        fresh[0] = self._fresh
        normalised(raw, mean, scale, out=senses[0])
        for step in range(shape[0]):
            with torch.no_grad():
                now = slice(step, step + 1)
                output, state = self.actor(
                    self._tensor(senses[now]).to(self._precision), state, self._tensor(fresh[now])
                )
            means[step] = output[0].cpu().numpy()
            actions[step] += means[step]
            outcomes.append(environment.step(actions[step]))
            normalised(outcomes[-1].senses, mean, scale, out=senses[step + 1])
            fresh[step + 1] = outcomes[-1].endings > 0
        columns = (np.stack([getattr(each, name) for each in outcomes]) for name in ("rewards", "endings", "timed_out"))
        rollout = Rollout(senses, fresh, self._state, means, actions, *columns)
        # A perceptron hands back the state that it was given, so without a copy each would keep all the earlier ones.
        self._state, self._fresh = state.cpu().numpy().copy(), fresh[-1]
        return rollout, np.concatenate([each.senses for each in outcomes[::6]])

    def _minibatches(self, rollout: Rollout) -> list[_Minibatch]:
        # Whole sequences go into a minibatch, so that a network with memory can run through them in order.
        # Creatures are independent of each other, so neighbours are as good as a shuffle.
        parts = np.array_split(np.arange(self.settings.creatures), self.settings.minibatches)
        shares = [slice(part[0], part[-1] + 1) for part in parts]
        critic_state = self._critic_state.copy()  # valuing moves it on
        later = self._helper.submit(self._value, rollout, shares[len(shares) // 2 :])
        valued = self._value(rollout, shares[: len(shares) // 2]) + later.result()
        values = np.hstack([values for _, values in valued])
        haste = 1 / self.environment.hints.foresight
        gains = advantages(rollout, values, self.settings.discount**haste, self.settings.trace_decay**haste)
        standardised, returns = (gains - gains.mean()) / (gains.std() + 1e-8), gains + values[:-1]
        columns = rollout.fresh[:-1], rollout.actions, rollout.means, standardised, returns
        batches = []
        for share, (senses, _) in zip(shares, valued, strict=True):
            states = self._tensor(rollout.first_state[share]), self._tensor(critic_state[share])
            batches.append(_Minibatch(senses[:-1], *states, *(self._tensor(each[:, share]) for each in columns)))
        return batches

    @torch.no_grad()
    def _value(self, rollout: Rollout, shares: list[slice]) -> list[tuple[Tensor, Array]]:
        """For each share of the creatures, their senses as the networks take them, and the critic's values."""
        valued = []
        for share in shares:
            senses = torch.from_numpy(rollout.senses[:, share]).to(self.device, self._precision).contiguous()
            fresh = self._tensor(rollout.fresh[:, share])
            # The last senses are the next rollout's first, so the state to keep is the one before them.
            values, state = self.critic(senses[:-1], self._tensor(self._critic_state[share]), fresh[:-1])
            last, _ = self.critic(senses[-1:], state, fresh[-1:])
            self._critic_state[share] = state.cpu().numpy()
            valued.append((senses, torch.cat([values, last])[..., 0].cpu().numpy()))
        return valued

    def _teach_actor(self, batches: list[_Minibatch]) -> float:
        """Returns the KL divergence, for each action, between the policy before and after."""
        clip = self.settings.clip
        before = [_log_likelihood(batch.actions, batch.means, self.log_noise.detach()) for batch in batches]
        for _ in range(self.settings.epochs):
            for batch, old_likelihood in zip(batches, before, strict=True):
                means, _ = self.actor(batch.senses, batch.state, batch.fresh)
                ratio = (_log_likelihood(batch.actions, means, self.log_noise) - old_likelihood).exp()
                loss = -torch.min(ratio * batch.advantages, ratio.clamp(1 - clip, 1 + clip) * batch.advantages).mean()
                if self.actor.state_size or self.environment.hints.has_rare_states:
                    loss = loss + _restraint(means, batch.means, self.log_noise.detach(), self.settings.divergence)
                _descend(loss, self.actor, self._actor_optimiser)
        return float(((means.detach() - batch.means) / self.log_noise.detach().exp()).square().mean() / 2)

    def _teach_critic(self, batches: list[_Minibatch], raw_senses: Array) -> float:
        for batch in batches * self.settings.epochs:
            values, _ = self.critic(batch.senses, batch.critic_state, batch.fresh)
            loss = nn.functional.mse_loss(values[..., 0], batch.returns)
            _descend(loss, self.critic, self._critic_optimiser)
        self.normaliser.update(raw_senses)
        return float(loss.detach().sqrt())

    def _steer(self, divergence: float) -> None:
        settings, progress = self.settings, min(self.samples / self.environment.hints.samples, 1)
        wanted = settings.divergence * (1 - 0.6 * progress)
        group = self._actor_optimiser.param_groups[0]
        change = np.clip((wanted / max(divergence, 1e-9)) ** 0.3, 0.7, 1.2)
        group["lr"] = float(np.clip(group["lr"] * change, *RATE_RANGE))
        self._critic_optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - 0.6 * progress)
        ceiling = self._first_noise * (settings.last_noise / settings.first_noise) ** progress
        self.log_noise.data.clamp_(math.log(ceiling * settings.noise_band), math.log(ceiling))

    def _tensor(self, values: Array) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(self.device)

    def network(self) -> Network:
        return self.actor.played()

    def adopt(self, network: Network) -> None:
        self.actor.adopt(network)

    def save(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Everything that the next update depends on, apart from the environment and the normaliser."""
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in self._tensors().items()}
        arrays |= {"state": self._state, "critic_state": self._critic_state, "fresh": self._fresh}
        rates = [each.param_groups[0]["lr"] for each in (self._actor_optimiser, self._critic_optimiser)]
        return {"updates": self.updates, "rates": rates}, arrays

    def restore(self, header: dict[str, Any], arrays: dict[str, Array]) -> None:
        with torch.no_grad():
            for name, tensor in self._tensors().items():
                tensor.copy_(torch.from_numpy(arrays[name]).reshape(tensor.shape))
        self._state[...], self._critic_state[...] = arrays["state"], arrays["critic_state"]
        self._fresh[...], self.updates = arrays["fresh"], int(header["updates"])
        for optimiser, rate in zip((self._actor_optimiser, self._critic_optimiser), header["rates"], strict=True):
            optimiser.param_groups[0]["lr"] = float(rate)

    def _tensors(self) -> dict[str, Tensor]:
        tensors: dict[str, Tensor] = {}
        for role, optimiser in (("actor", self._actor_optimiser), ("critic", self._critic_optimiser)):
            for index, parameter in enumerate(optimiser.param_groups[0]["params"]):
                state = optimiser.state[parameter]  # empty until Adam's first step
                state.setdefault("step", torch.zeros((), device=self.device))
                for moment in ("exp_avg", "exp_avg_sq"):
                    state.setdefault(moment, torch.zeros_like(parameter))
                tensors[f"{role}.{index}"] = parameter
                tensors |= {f"{role}.{index}.{key}": each for key, each in state.items()}
        return tensors


def _log_likelihood(actions: Tensor, means: Tensor, log_noise: Tensor) -> Tensor:
    """Less a constant."""
    return -0.5 * ((actions - means).square() @ (-2 * log_noise).exp()) - log_noise.sum()


def _restraint(means: Tensor, before: Tensor, log_noise: Tensor, divergence: float) -> Tensor:
    """Actions can run away in moments unlike all others: a network with memory just after a reset, or a crouched start.

    The mean divergence hardly shows it, and once they are too wild to earn any reward nothing else brings them back.
    """
    moved = (means - before).square() @ (-2 * log_noise).exp() / 2
    excess = (means.abs() - 1).relu().square().sum(-1)
    return ((moved - LEEWAY * divergence * len(log_noise)).relu() + EXCESS_COST * excess).mean()


def _descend(loss: Tensor, network: Mlp, optimiser: torch.optim.Optimizer) -> None:
    optimiser.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    network.symmetrise_gradients()
    if nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1.0, foreach=True).isfinite():
        optimiser.step()


def _has_fast_bfloat16() -> bool:
    """Where the processor multiplies half-precision numbers itself, it does so four times as fast."""
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)())
