"""A trained policy: all that is needed to play it, in one file, with no PyTorch."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.creature_file import creature_from_text, creature_to_text
from ...solver.errors import ThewError
from ...solver.files.atomic import PathLike
from ...solver.files.schema import from_data, to_data
from ...solver.mechanics.posing import Array
from ..control.controller import Controller
from ..control.stride_tables import StrideTables
from ..control.tuning import Tuning
from ..networks.actor import Actor
from ..networks.kinds import network_from
from ..networks.network import Network
from ..planners.gaits import Gait
from ..planners.strokes.stroke import Stroke
from ..tasks.task import Task
from . import version_1
from .file_names import CHECKPOINT_NAME, POLICY_NAME
from .tensor_file import read_tensors, tensors_under, write_tensors

FORMAT = "thew-policy"
VERSION = 2
CHECKPOINT_FORMAT = "thew-checkpoint"
CHECKPOINT_VERSION = 2
_INSIDE = "policy/"  # before the names of its tensors, in a file that holds more


@lru_cache(2)  # slow for a large creature, and every checkpoint needs it
def _text_of(creature: Creature) -> str:
    return "".join(line.strip() for line in creature_to_text(creature).split("\n"))


@dataclass(frozen=True)
class Policy:
    creature: Creature
    task: Task
    controller: Controller
    sense_names: tuple[str, ...]
    action_names: tuple[str, ...]
    mean: Array
    scale: Array
    network: Network
    samples: int = 0  # that it was trained on
    failures: dict[str, float] = field(default_factory=dict)  # the share of its last test's tries, by gait or skill

    def actor(self, count: int = 1) -> Actor:
        """Plays it for this many creatures side by side."""
        return Actor(self.network, self.mean, self.scale, count)


@dataclass(frozen=True)
class _Header:
    network: str
    creature: str
    task: Task
    senses: tuple[str, ...]
    actions: tuple[str, ...]
    samples: int
    tuning: Tuning | None = None  # version 1 has neither
    gaits: tuple[Gait, ...] = ()
    failures: dict[str, float] = field(default_factory=dict)


def save_policy(policy: Policy, path: PathLike) -> None:
    write_tensors(path, FORMAT, VERSION, *pack_policy(policy))


def load_policy(path: PathLike) -> Policy:
    """From a policy file, the best policy of a run folder, or the newest from its checkpoint."""
    if Path(path).is_dir():
        if not (Path(path) / POLICY_NAME).exists():
            raise ThewError(f"{path} is not a run folder with a policy: it holds no {POLICY_NAME}")
        path = Path(path) / POLICY_NAME
    if Path(path).name == CHECKPOINT_NAME:
        return enclosed_policy(*read_tensors(path, CHECKPOINT_FORMAT, CHECKPOINT_VERSION), path)
    return unpack_policy(*read_tensors(path, FORMAT, VERSION), path)


def enclosing(
    policy: Policy, header: dict[str, Any], arrays: dict[str, Array]
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Another file's header and tensors, with this policy among them."""
    own_header, own_arrays = pack_policy(policy)
    return header | {"policy": own_header}, arrays | {_INSIDE + name: each for name, each in own_arrays.items()}


def enclosed_policy(header: dict[str, Any], arrays: dict[str, Array], source: PathLike) -> Policy:
    return unpack_policy(header.get("policy"), tensors_under(_INSIDE, arrays), source)


def pack_policy(policy: Policy) -> tuple[dict[str, Any], dict[str, Array]]:
    controller, creature, names = (
        policy.controller,
        _text_of(policy.creature),
        (policy.sense_names, policy.action_names),
    )
    header = _Header(
        policy.network.kind,
        creature,
        policy.task,
        *names,
        policy.samples,
        controller.tuning,
        controller.gaits,
        policy.failures,
    )
    arrays = {"normaliser.mean": policy.mean, "normaliser.scale": policy.scale} | policy.network.arrays()
    if controller.stroke:
        arrays |= {f"stroke.{name}": values for name, values in controller.stroke.arrays().items()}
    if controller.strides:
        arrays |= {f"strides.{name}": values for name, values in controller.strides.stored().items()}
    return to_data(header), arrays | {f"controller.{name}": getattr(controller, name) for name in Controller.ARRAYS}


def unpack_policy(data: Any, arrays: dict[str, Array], source: PathLike) -> Policy:
    """Checks everything, and names `source` in what it finds wrong."""
    try:
        header = from_data(_Header, data)
        if not all(np.isfinite(values).all() for values in arrays.values()):
            raise ThewError("it holds numbers that are not finite")
        creature, mean, scale = (
            creature_from_text(header.creature),
            arrays["normaliser.mean"],
            arrays["normaliser.scale"],
        )
        if header.tuning:
            own = {name: arrays[f"controller.{name}"] for name in Controller.ARRAYS}
            strides = [arrays[f"strides.{name}"] for name in StrideTables.names() if "strides.speeds" in arrays]
            stroke = tensors_under("stroke.", arrays)
            controller = Controller(
                header.tuning,
                header.gaits,
                **own,
                strides=StrideTables.from_stored(strides) if strides else None,
                stroke=Stroke.of(stroke) if stroke else None,
            )
        else:
            controller = version_1.controller(creature, header.task, arrays)
        controller.check(creature)
        if not (mean.shape == scale.shape == (len(header.senses),) and mean.dtype == scale.dtype == np.float32):
            raise ThewError("its normaliser does not fit its senses")
        network = network_from(header.network, arrays, len(header.senses), len(header.actions))
    except KeyError as missing:
        raise ThewError(f"{source} is damaged: it lacks {missing}") from None
    except ThewError as error:
        raise ThewError(f"{source}: {error}") from None
    return Policy(
        creature,
        header.task,
        controller,
        header.senses,
        header.actions,
        mean,
        scale,
        network,
        header.samples,
        header.failures,
    )
