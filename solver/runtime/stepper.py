"""A batch in the solver's own units: its tables, its threads, and resetting creatures that go bad."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..body.creature import Creature
from ..body.links import merge_fixed
from ..ground import Plane
from ..kernels.compiling import announcing_compilation
from ..kernels.layout import Batch, TetherPoint
from ..kernels.step import advance
from ..mechanics.posing import Array, quaternion_matrix
from ..units import DEFAULT_FRICTION, MOST_AGITATION, Units
from .model import build_tables, capsule_tables
from .probes import GROUND_GIVE, skin_spheres
from .scenery import Scenery
from .storage import Storage, constants
from .threads import ThreadPool

_SCENERY = str(Batch.whole.ground_normal), str(Batch.whole.height_field), f"{Batch.boxes}.", f"{Batch.tethers}."
_NEWER_TABLES = Batch.solid_contacts, Batch.solid_depths, Batch.props, Batch.scales
# States and takes of version 1 lack these; there they are zero.
NEWER_COLUMNS = (
    *(str(Batch.axes.target_speed), str(Batch.whole.time)),
    *(column for table in _NEWER_TABLES for column in vars(table).values()),
)
CONTACT_MEMORY = Batch.contacts.mode, Batch.contacts.shear, Batch.contacts.stick, Batch.solid_contacts.normal
_CLEARED_BY_RESET = (
    *(*CONTACT_MEMORY, Batch.whole.time, Batch.solid_depths.depth),
    *(Batch.bodies.ground_force, Batch.bodies.self_force, Batch.bodies.rubbing, Batch.bodies.holds),
    *(Batch.whole.agitation, Batch.muscles.activation, Batch.link_states.joint_force, Batch.axes.stop_torque),
)


class Stepper:
    """`Simulation` is the public face of this; training uses it directly. The creature must be validated."""

    def __init__(self, creature: Creature, count: int, threads: int, self_collision: bool) -> None:
        self.creature, self.units, self.links = creature, Units.of(creature), merge_fixed(creature)
        self.self_collision, self.soft_flanks, self.lies_on_skin = self_collision, False, False
        self.everyone = np.arange(count)
        self.failed = np.zeros(count, bool)
        self.failures = np.zeros(count, int)
        self.storage = storage = Storage(Batch, count, threads)
        self.limbs_pass, self._capsules = False, capsule_tables(creature, self_collision, False)
        tables = build_tables(creature) | self._capsules
        for name, table in tables.items():
            storage.share(name, table)
        storage.share(Batch.tether_points, constants(TetherPoint, 0))
        for rows, names in (
            (1, [Batch.whole]),
            (len(tables[Batch.links]), [Batch.link_states, Batch.link_work, Batch.branch_work]),
            (len(creature.bodies), [Batch.bodies]),
            (len(creature.axes), [Batch.axes, Batch.motors, Batch.axis_work]),
            (len(creature.muscles), [Batch.muscles, Batch.muscle_senses]),
            (len(tables[Batch.levers]), [Batch.lever_work]),
            (len(tables[Batch.capsules]), [Batch.capsule_work]),
            (0, [Batch.tethers, Batch.tether_work]),
        ):
            for name in names:
                storage.allocate(name, rows)
        self.pool = ThreadPool(storage.groups, storage.threads)

        self.scenery = Scenery(storage, creature)
        self.scenery.set_ground(Plane(), self.everyone)
        storage.write(Batch.whole.gravity, (0, 0, -1))
        storage.write(Batch.whole.friction, DEFAULT_FRICTION)
        storage.write(Batch.muscles.strength, 1)
        with announcing_compilation("Compiling the solver for this computer. It takes up to half a minute, once."):
            advance(storage.addresses, 0, 0, 0, False)
        self.reset(self.everyone)

    def soften_flanks(self, passing: Array | bool = False, slimmer: Creature | None = None) -> None:
        """From now on the legs do not collide with the trunk, and nor do the (bodies, bodies) that are `passing`.

        Limbs then meet each other with the colliders of `slimmer`, which is this creature with fewer of them.
        """
        self.soft_flanks = True
        self._capsules = capsule_tables(slimmer or self.creature, self.self_collision, True, passing)
        self._share_capsules()

    def let_limbs_pass(self, they_do: bool) -> None:
        """Suspends self-collision, or takes it up again."""
        if they_do != self.limbs_pass:
            self.limbs_pass = they_do
            self._share_capsules()

    def _share_capsules(self) -> None:
        for name, table in self._capsules.items():
            self.storage.share(name, table[:0] if self.limbs_pass else table)

    def lie_on_skin(self, give: float = GROUND_GIVE) -> None:
        """From now on the ground meets the skin that stands out of its colliders, as solids do. A fall lands on it."""
        self.lies_on_skin, tables = True, build_tables(self.creature, skin_spheres(self.creature, give))
        for name in (Batch.links, Batch.spheres):
            self.storage.share(name, tables[name])
        self.scenery.forget_contacts()

    def run(self, kernel: Callable[..., None], storage: Storage, *arguments: Any) -> None:
        """Call `kernel(addresses, first group, group end, *arguments)` until it has had every group."""
        self.pool.run(lambda thread, first, end: kernel(storage.addresses_by_thread[thread], first, end, *arguments))

    def step(self, substeps: int, excitation: Array | None = None) -> None:
        """Without an `excitation` (creatures, muscles), the last one is held."""

        def step_span(addresses: Array, first: int, end: int) -> None:
            if excitation is not None:
                self.storage.write_groups(Batch.muscles.excitation, excitation, first, end)
            advance(addresses, first, end, substeps, False)

        self.storage.fill_spare_lanes()
        self.run(step_span, self.storage)
        self.failed = ~(self.storage.view(Batch.whole.agitation).ravel()[: self.storage.count] < MOST_AGITATION)
        if self.failed.any():
            self.failures += self.failed
            self.reset(np.flatnonzero(self.failed))

    def refresh(self, sense_muscles: bool = False) -> None:
        """Bring the links' poses, and on request the muscles' senses, up to date with the state."""
        self.storage.fill_spare_lanes()
        self.run(advance, self.storage, 0, sense_muscles)

    def reset(self, creatures: Array) -> None:
        """Still and slack, in the stance, over the origin, at time zero."""
        for column in _CLEARED_BY_RESET:
            self.storage.write(column, 0, creatures)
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
        write(Batch.whole.centre, rounded[:, None], creatures)
        write(Batch.whole.centre_error, (position - rounded)[:, None], creatures)
        write(Batch.whole.orientation, np.asarray(rotation)[..., None, :], creatures)
        write(Batch.link_states.motion, np.asarray(motion)[..., None, :], creatures)
        write(Batch.whole.from_root, 1, creatures)
        write(Batch.axes.angle, angles, creatures)
        write(Batch.axes.speed, speeds, creatures)
        self.refresh()

    def centres(self) -> Array:
        read = self.storage.read
        return read(Batch.whole.centre)[:, 0].astype(float) + read(Batch.whole.centre_error)[:, 0]

    def root_positions(self) -> Array:
        return np.asarray(self.centres() - self.storage.read(Batch.whole.root_to_centre)[:, 0])

    def body_poses(self, roots: Array, pivots: Array, turns: Array) -> tuple[Array, Array]:
        """The bodies' pivots in metres, and their quaternions, from rows of the root's place and the links' states."""
        of_body = self.links.of_body
        offsets = self.creature.pivots - self.links.pivots[of_body]
        carried = np.einsum("cbij,bj->cbi", quaternion_matrix(turns[:, of_body]), offsets)
        return (roots[:, None] + pivots[:, of_body]) * self.units.length + carried, turns[:, of_body]

    def save(self, creatures: Array) -> dict[str, Array]:
        """State, inputs and senses, with the clock and the loose props; not the rest of the scenery, or the tethers."""
        return {key: values for key, values in self.storage.save(creatures).items() if not key.startswith(_SCENERY)}
