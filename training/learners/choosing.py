"""The learner that a run's settings ask for. Each loads its own packages, so evolution needs no PyTorch."""

import numpy as np

from ...solver.errors import ThewError
from ..runs.run import RunSettings
from ..tasks.environment import Environment
from .evolution import Breeder, Evolution
from .genes import Genes
from .genetic import Genetic
from .learner import Learner
from .shape import Shape
from .strategies import Strategies


def creatures_for(settings: RunSettings) -> int:
    evolution = settings.evolution
    return evolution.population * evolution.courses if settings.evolves else settings.ppo.creatures


def learner_for(settings: RunSettings, environment: Environment, threads: int, device: str) -> Learner:
    if not settings.evolves:
        return _ppo(settings, environment, threads, device)
    if device != "cpu":
        raise ThewError(f"{settings.learner} runs on the CPU alone; leave out --device")
    return Evolution(environment, settings.evolution, settings.seed, _breeder(settings, environment))


def _ppo(settings: RunSettings, environment: Environment, threads: int, device: str) -> Learner:
    import torch

    from .ppo import Ppo

    if device != "cpu" and not torch.cuda.is_available():
        raise ThewError("PyTorch finds no CUDA GPU here; leave out --device to train on the CPU")
    torch.set_num_threads(max(threads // 2, 1))  # the actor and the critic take half each
    return Ppo(environment, settings.ppo, settings.seed, torch.device(device), settings.network == "mamba")


def _breeder(settings: RunSettings, environment: Environment) -> Breeder:
    shape, rng = Shape.of(environment, settings.evolution.symmetric), np.random.default_rng([settings.seed, 99])
    if settings.learner == "neat":
        from .neat_breeder import Neat

        return Neat(shape, settings.evolution, rng)
    return (Strategies if settings.learner == "es" else Genetic)(Genes(shape, settings.evolution.hidden), rng)
