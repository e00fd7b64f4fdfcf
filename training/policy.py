"""A trained policy: all that is needed to play it, in one file, with no PyTorch."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np

from ..solver.creature import Creature
from ..solver.creature_file import creature_from_text, creature_to_text
from ..solver.errors import ThewError
from ..solver.files import PathLike
from ..solver.posing import Array
from ..solver.schema import from_data, to_data
from .networks.normaliser import normalised
from .tasks.physique import Physique
from .tasks.task import Task
from .tensor_file import read_tensors, write_tensors

FORMAT = "thew-policy"
VERSION = 1
POLICY_NAME = "policy.safetensors"


@dataclass(frozen=True)
class Policy:
    creature: Creature
    task: Task
    physique: Physique
    sense_names: tuple[str, ...]
    action_names: tuple[str, ...]
    mean: Array
    scale: Array
    layers: tuple[tuple[Array, Array], ...]  # weight (outputs, inputs) and bias, in float32
    samples: int = 0  # that it was trained on

    def act(self, senses: Array) -> Array:
        """Its best guess, with no exploration noise."""
        values = normalised(senses, self.mean, self.scale)
        for weight, bias in self.layers[:-1]:
            values = np.maximum(values @ weight.T + bias, 0)
        return np.asarray(values @ self.layers[-1][0].T + self.layers[-1][1])


@dataclass(frozen=True)
class _Header:
    network: str
    control: str
    creature: str
    task: Task
    senses: tuple[str, ...]
    actions: tuple[str, ...]
    layers: int
    samples: int


def save_policy(policy: Policy, path: PathLike) -> None:
    creature = creature_to_text(policy.creature)
    names = policy.sense_names, policy.action_names
    header = _Header("mlp", "reflex", creature, policy.task, *names, len(policy.layers), policy.samples)
    arrays = {"normaliser.mean": policy.mean, "normaliser.scale": policy.scale}
    arrays |= {f"physique.{name}": values for name, values in asdict(policy.physique).items()}
    for index, (weight, bias) in enumerate(policy.layers):
        arrays |= {f"layers.{index}.weight": weight, f"layers.{index}.bias": bias}
    write_tensors(path, FORMAT, VERSION, to_data(header), arrays)


def load_policy(path: PathLike) -> Policy:
    """From a policy file, or the best policy of a run folder."""
    if Path(path).is_dir():
        if not (Path(path) / POLICY_NAME).exists():
            raise ThewError(f"{path} is not a run folder with a policy: it holds no {POLICY_NAME}")
        path = Path(path) / POLICY_NAME
    data, arrays = read_tensors(path, FORMAT, VERSION)
    try:
        header = from_data(_Header, data)
        if (header.network, header.control) != ("mlp", "reflex"):
            raise ThewError(f"this Thew cannot play a {header.network} network with {header.control} control")
        policy = Policy(
            creature_from_text(header.creature),
            header.task,
            Physique(*(arrays[f"physique.{field.name}"] for field in fields(Physique))),
            header.senses,
            header.actions,
            arrays["normaliser.mean"],
            arrays["normaliser.scale"],
            tuple((arrays[f"layers.{i}.weight"], arrays[f"layers.{i}.bias"]) for i in range(header.layers)),
            header.samples,
        )
        if not all(np.isfinite(values).all() for values in arrays.values()):
            raise ThewError("it holds numbers that are not finite")
        _check_shapes(policy)
    except KeyError as missing:
        raise ThewError(f"{path} is damaged: it lacks {missing}") from None
    except ThewError as error:
        raise ThewError(f"{path}: {error}") from None
    return policy


def _check_shapes(policy: Policy) -> None:
    policy.physique.check(policy.creature)
    size = len(policy.sense_names)
    fits = policy.mean.shape == policy.scale.shape == (size,) and bool(policy.layers)
    for weight, bias in policy.layers:
        fits = fits and bias.ndim == 1 and weight.shape == (bias.size, size)
        size = bias.size
    if not fits or size != len(policy.action_names):
        raise ThewError("its weights do not fit its senses and actions")
