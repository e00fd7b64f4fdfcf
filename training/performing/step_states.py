"""What a performance remembers between two steps, and the frames that are made from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...solver.ground import HeightField, Plane
from ...solver.mechanics.posing import Array, unit
from ...solver.runtime import Batch, Storage
from ...solver.runtime.stepper import Stepper
from ...solver.runtime.storage import Column
from . import steering


@dataclass(frozen=True, slots=True)
class StepState:
    cue: Any  # the one that led here
    ground: Plane | HeightField
    base_strength: Array  # each muscle's strength before any is keyed
    steered: steering.Steering
    state: Array  # from `Snapshots.take`
    memory: Array | None  # the network's
    fall: tuple[float, str] | None = None


class Snapshots:
    """The state of a batch of one as a single row of numbers, which takes far less room than its many arrays."""

    def __init__(self, storage: Storage) -> None:
        self._storage, self._tables = storage, storage.state_tables
        # Numbering the storage's places shows where each field comes to lie in the row.
        state = self.take()
        self.restore(np.arange(len(state)))
        self._places = {storage.state_columns[key]: values[0].astype(int) for key, values in storage.save().items()}
        self.restore(state)

    def take(self) -> Array:
        return np.concatenate([self._storage.array(name)[0, :, :, 0].ravel() for name in self._tables])

    def restore(self, state: Array) -> None:
        for name in self._tables:
            table = self._storage.array(name)[0, :, :, 0]
            table[...], state = state[: table.size].reshape(table.shape), state[table.size :]

    def field(self, states: Array, column: Column) -> Array:
        """(..., rows, numbers), from (..., all numbers)."""
        return states[..., self._places[column]]


class Interpolation:
    """Frames that fall between steps. `places` are in steps."""

    def __init__(self, history: Sequence[StepState], snapshots: Snapshots, places: Array) -> None:
        self.earlier, later = ([history[int(step)] for step in steps] for steps in (np.floor(places), np.ceil(places)))
        self._states = np.array([[each.state for each in side] for side in (self.earlier, later)], float)
        self._snapshots, self._shares = snapshots, (places % 1)[:, None, None]

    def ends(self, column: Column) -> Array:
        """(2, frames, rows, numbers): a field at the steps before and after."""
        return self._snapshots.field(self._states, column)

    def between(self, ends: Array) -> Array:
        return np.asarray(ends[0] + (ends[1] - ends[0]) * self._shares)

    def poses(self, stepper: Stepper) -> tuple[Array, Array]:
        """The root's place, in metres, and each body's quaternion."""
        turns = self._turns(Batch.link_states.rotation)
        root: Array = (
            self.ends(Batch.whole.centre) + self.ends(Batch.whole.centre_error) - self.ends(Batch.whole.root_to_centre)
        )
        return self.between(root)[:, 0] * stepper.units.length, turns[:, stepper.links.of_body]

    def prop_poses(self, stepper: Stepper) -> Array:
        return stepper.scenery.prop_poses(
            self.between(self.ends(Batch.props.position)), self._turns(Batch.props.rotation)
        )

    def _turns(self, column: Column) -> Array:
        turns = self.ends(column)
        turns[1] *= np.where((turns[0] * turns[1]).sum(-1, keepdims=True) < 0, -1, 1)
        return unit(self.between(turns))
