"""A batch in the solver's own units: its tables, its threads, and resetting creatures that go bad."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..body.creature import Creature
from ..body.links import merge_fixed
from ..ground import Plane
from ..kernels.compiling import announcing_compilation
from ..kernels.layout import Batch
from ..kernels.step import advance
from ..kernels.storage import Storage
from ..mechanics.posing import Array
from ..units import DEFAULT_FRICTION, MOST_AGITATION, Units
from .model import build_tables
from .scenery import Scenery
from .threads import Crew

_SCENERY = ("whole.ground_normal", "whole.height_field", "boxes.")
_CLEARED_BY_RESET = {
    "whole": ("agitation",),
    "muscles": ("activation",),
    "contacts": ("mode", "shear", "stick"),
    "bodies": ("ground_force", "self_force", "rubbing", "holds"),
    "link_states": ("joint_force",),
    "axes": ("stop_torque",),
}


class Stepper:
    """`Simulation` is the public face of this; training uses it directly. The creature must be validated."""

    def __init__(self, creature: Creature, count: int, threads: int, self_collision: bool) -> None:
        self.creature, self.units, self.links = creature, Units.of(creature), merge_fixed(creature)
        self.self_collision = self_collision
        self.everyone = np.arange(count)
        self.failed = np.zeros(count, bool)
        self.failures = np.zeros(count, int)
        self.storage = storage = Storage(Batch, count, threads)
        tables = build_tables(creature, self_collision)
        for name, table in tables.items():
            storage.share(name, table)
        for like, names in {
            "links": ("link_states", "link_work", "branch_work"),
            "body_shapes": ("bodies",),
            "joint_axes": ("axes", "motors", "axis_work"),
            "muscle_models": ("muscles", "muscle_senses"),
            "levers": ("lever_work",),
            "capsules": ("capsule_work",),
        }.items():
            for name in names:
                storage.allocate(name, len(tables[like]))
        storage.allocate("whole", 1)
        storage.allocate("contacts", 2 * len(tables["spheres"]))
        storage.allocate("touches", 2 * len(tables["spheres"]))
        self.crew = Crew(storage.groups, storage.threads)

        self.scenery = Scenery(storage, self.units.length)
        self.scenery.set_ground(Plane(), self.everyone)
        storage.write("whole", "gravity", (0, 0, -1))
        storage.write("whole", "friction", DEFAULT_FRICTION)
        storage.write("muscles", "strength", 1)
        with announcing_compilation("Compiling the solver for this computer. It takes up to half a minute, once."):
            advance(storage.addresses, 0, 0, 0, False)
        self.reset(self.everyone)

    def run(self, kernel: Callable[..., None], storage: Storage, *arguments: Any) -> None:
        """Call `kernel(addresses, first group, group end, *arguments)` until it has had every group."""
        self.crew.do(lambda thread, first, end: kernel(storage.addresses_by_thread[thread], first, end, *arguments))

    def step(self, substeps: int, excitation: Array | None = None) -> None:
        """Without an `excitation` (creatures, muscles), the last one is held."""

        def step_span(addresses: Array, first: int, end: int) -> None:
            if excitation is not None:
                self.storage.write_groups("muscles", "excitation", excitation, first, end)
            advance(addresses, first, end, substeps, False)

        self.storage.fill_spare_lanes()
        self.run(step_span, self.storage)
        self.failed = ~(self.storage.view("whole", "agitation").ravel()[: self.storage.count] < MOST_AGITATION)
        if self.failed.any():
            self.failures += self.failed
            self.reset(np.flatnonzero(self.failed))

    def refresh(self, sense_muscles: bool = False) -> None:
        """Bring the links' poses, and on request the muscles' senses, up to date with the state."""
        self.storage.fill_spare_lanes()
        self.run(advance, self.storage, 0, sense_muscles)

    def reset(self, creatures: Array) -> None:
        """Still and slack, in the stance, over the origin."""
        for table, fields in _CLEARED_BY_RESET.items():
            for field in fields:
                self.storage.write(table, field, 0, creatures)
        positions = np.tile(self.links.pivots[0], (len(creatures), 1))
        positions[:, 2] += [
            0 if ground is None else ground.height_at(0, 0) for ground in map(self.scenery.ground_of, creatures)
        ]
        self.place(creatures, positions / self.units.length, (1, 0, 0, 0), np.zeros(6), 0, 0)

    def place(
        self,
        creatures: Array,
        position: Array,
        rotation: ArrayLike,
        motion: ArrayLike,
        angles: ArrayLike,
        speeds: ArrayLike,
    ) -> None:
        """Set the root's pivot, rotation and motion (spin, then velocity, in world axes), and the joints."""
        write = self.storage.write
        rounded = position.astype(np.float32)
        write("whole", "centre", rounded[:, None], creatures)
        write("whole", "centre_error", (position - rounded)[:, None], creatures)
        write("whole", "orientation", np.asarray(rotation)[..., None, :], creatures)
        write("link_states", "motion", np.asarray(motion)[..., None, :], creatures)
        write("whole", "from_root", 1, creatures)
        write("axes", "angle", angles, creatures)
        write("axes", "speed", speeds, creatures)
        self.refresh()

    def centres(self) -> Array:
        return (
            self.storage.read("whole", "centre")[:, 0].astype(float) + self.storage.read("whole", "centre_error")[:, 0]
        )

    def root_positions(self) -> Array:
        return np.asarray(self.centres() - self.storage.read("whole", "root_to_centre")[:, 0])

    def save(self, creatures: Array) -> dict[str, Array]:
        """State, inputs and senses; not the scenery."""
        return {key: values for key, values in self.storage.save(creatures).items() if not key.startswith(_SCENERY)}
