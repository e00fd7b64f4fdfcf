"""The learner that a run's settings ask for. Only a GPU and the network with memory need PyTorch."""

from functools import partial

import numpy as np

from ...solver.errors import ThewError
from ..runs.run import RunSettings
from ..tasks.environment import Environment
from .evolution import Breeder, Evolution
from .genes import Genes
from .genetic import Genetic
from .learner import Learner
from .ppo import NetworkMaker, Ppo
from .shape import Shape
from .strategies import Strategies


def creatures_for(settings: RunSettings) -> int:
    evolution = settings.evolution
    return (
        evolution.population * evolution.courses
        if settings.evolves
        else min(settings.ppo.creatures, settings.task.creatures)
    )


def learner_for(settings: RunSettings, environment: Environment, threads: int, device: str) -> Learner:
    if not settings.evolves:
        return Ppo(environment, settings.ppo, settings.seed, network_maker(settings.network, threads, device))
    if device != "cpu":
        raise ThewError(f"{settings.learner} runs on the CPU alone; leave out --device")
    return Evolution(environment, settings.evolution, settings.seed, _breeder(settings, environment))


def network_maker(kind: str, threads: int = 1, device: str = "cpu") -> NetworkMaker:
    if (kind, device) == ("mlp", "cpu"):
        from ..networks.compiled_mlp import CompiledMlp

        return partial(CompiledMlp, threads=threads)
    import torch

    from ..networks.torch_mamba import MambaNet
    from ..networks.torch_mlp import TorchMlp

    if device != "cpu" and not torch.cuda.is_available():
        raise ThewError("PyTorch finds no CUDA GPU here; leave out --device to train on the CPU")
    torch.set_num_threads(max(threads // 2, 1))  # the actor and the critic take half each
    return partial(MambaNet if kind == "mamba" else TorchMlp, device=device)


def _breeder(settings: RunSettings, environment: Environment) -> Breeder:
    shape, rng = Shape.of(environment, settings.evolution.symmetric), np.random.default_rng([settings.seed, 99])
    if settings.learner == "neat":
        from .neat_breeder import Neat

        return Neat(shape, settings.evolution, rng)
    return (Strategies if settings.learner == "es" else Genetic)(Genes(shape, settings.evolution.hidden), rng)
