"""All that a run needs to go on as if it had never stopped, with its newest policy."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...solver.errors import ThewError
from ...solver.files.schema import from_data, to_data
from ...solver.mechanics.posing import Array
from ...solver.runtime import Batch
from ..control.controller import Controller
from ..learners.evolution import Evolution
from ..learners.learner import Learner
from ..tasks.environment import Environment
from .history import History
from .policy import Policy, enclosing, load_policy
from .run import Run
from .tensor_file import tensors_under

_CREATURES = "creatures/"


def save_checkpoint(run: Run, learner: Learner, environment: Environment, history: History, policy: Policy) -> None:
    header, arrays = learner.save()
    arrays |= learner.normaliser.save()
    if not isinstance(learner, Evolution):  # whose generations all start afresh
        arrays |= {_CREATURES + key: values for key, values in environment.storage.save().items()}
    run.save_checkpoint(*enclosing(policy, {"learner": header, "history": to_data(history)}, arrays))


def stored_controller(run: Run) -> Controller:
    """A run keeps the one that it began with, whatever the defaults have become."""
    with _way_out(run):
        return load_policy(run.checkpoint_path).controller


def restore_checkpoint(run: Run, learner: Learner, environment: Environment) -> History:
    with _way_out(run):
        checkpoint = run.checkpoint()
        assert checkpoint
        return _restore(run, *checkpoint, learner, environment)


@contextmanager
def _way_out(run: Run) -> Iterator[None]:
    try:
        yield
    except ThewError as error:
        way_out = f". To go on from the run's best policy, train in a new folder with --start-from {run.folder}"
        raise ThewError(f"{error}{way_out * run.policy_path.exists()}") from None


def _restore(run: Run, header: dict[str, Any], arrays: dict[str, Array], learner: Learner, to: Environment) -> History:
    try:
        if not all(np.isfinite(each).all() for name, each in arrays.items() if not name.startswith(_CREATURES)):
            raise ThewError(f"{run.checkpoint_path} is damaged: it holds numbers that are not finite")
        history = from_data(History, header["history"], f"{run.checkpoint_path}: history")
        learner.restore(header["learner"], arrays)
        learner.normaliser.restore(arrays)
        if history.updates_in_a_row < 1 or min(learner.updates, learner.samples) < 0:
            raise ValueError("a count is out of range")
        if not isinstance(learner, Evolution):
            _restore_creatures(to, tensors_under(_CREATURES, arrays))
    except (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError):
        raise ThewError(f"{run.checkpoint_path} does not fit its creature and task") from None
    return history


def _restore_creatures(environment: Environment, saved: dict[str, Array]) -> None:
    """All start afresh if any stood on ground that is not here, such as hills that were laid while it trained,
    or if they were saved by a Thew whose kernels kept other numbers.
    """
    storage = environment.storage
    fresh = storage.save()
    # Kernels look a creature's ground up by this number, and check nothing.
    grounds = np.arange(len(storage.array(Batch.field_shapes)) + 1)
    alike = all(key in saved and saved[key].size == values.size for key, values in fresh.items())
    if alike and np.isin(saved["whole.height_field"], grounds).all():
        storage.restore({key: saved[key].reshape(values.shape) for key, values in fresh.items()})
        storage.fill_spare_lanes()
