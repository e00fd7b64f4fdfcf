"""The Python interface to a batch of creatures, in SI units. docs/solver-api.md describes it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arguments import LARGEST, MOST_CREATURES, MOST_THREADS, numbers, require_flag, require_type, whole_number, wrong
from .body.creature import EARTH_GRAVITY, Creature
from .body.links import collision_pairs
from .body.validation import validated
from .errors import ThewError
from .fluid import Fluid, Scales
from .ground import Box, Ground, Plane
from .mechanics.posing import Array, quaternion_matrix, unit
from .runtime import Batch
from .runtime.burial import by_ground, depths
from .runtime.stepper import CONTACT_MEMORY, NEWER_COLUMNS, Stepper
from .runtime.storage import Column
from .solids import Solid
from .units import DEFAULT_FRICTION, DT

_LEVEL = Plane()
_BEARABLE_DEPTH = 0.002  # leg lengths by which a new ground may press on a creature without lifting it


class _Assignable:
    """An array with a row for each creature. Assign to it, or edit it in place before the next step."""

    def __init__(self, read: Callable[[Any], Array], write: Callable[[Any, Array, Array], None]) -> None:
        self.read, self.write = read, write

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, simulation: "Simulation", owner: type | None = None) -> Array:
        if simulation is None:
            return self  # type: ignore[return-value]
        simulation._take_edits()
        if self not in simulation._lent:
            values = np.array(self.read(simulation), float)
            simulation._lent[self] = values, values.copy()
        return simulation._lent[self][0]

    def __set__(self, simulation: "Simulation", values: ArrayLike) -> None:
        if self.name == "gravity" and (given := numbers("gravity", values)).shape[-1:] != (3,) and given.any():
            raise wrong("gravity", "a vector, such as (0, 0, -9.81)", values)
        lent = self.__get__(simulation)
        lent[...] = _shaped(self.name, values, lent.shape)
        simulation._take_edits()


def _shaped(name: str, values: ArrayLike, shape: tuple[int, ...], kind: type = float) -> Array:
    array = numbers(name, values, kind)
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise ThewError(f"{name} must be numbers of the shape {shape}, not {array.shape}") from None


def _setting(
    column: Column, unit: str = "", least: float = -np.inf, most: float = np.inf, flag: Column | None = None
) -> _Assignable:
    """One column of the solver's tables. `flag` is the column that says it is in use."""
    table, field = str(column).split(".")
    single = table == str(Batch.whole)

    def scale(simulation: "Simulation") -> float:
        return float(getattr(simulation._units, unit)) if unit else 1.0

    def read(simulation: "Simulation") -> Array:
        values = simulation._storage.read(column).astype(float) * scale(simulation)
        return values[:, 0] if single else values

    def write(simulation: "Simulation", values: Array, creatures: Array) -> None:
        if not ((abs(values) <= LARGEST) & (values >= least) & (values <= most)).all():
            bounds = f", from {least:g} to {most:g}" if most < np.inf else f", at least {least:g}" * (least > -np.inf)
            raise ThewError(f"{field} must be finite{bounds}")
        simulation._storage.write(column, (values[:, None] if single else values) / scale(simulation), creatures)
        if flag is not None:
            simulation._storage.write(flag, 1, creatures)

    return _Assignable(read, write)


class Simulation:
    """`count` copies of one creature, each in a world of its own, stepped together."""

    def __init__(
        self,
        creature: Creature,
        count: int = 1,
        threads: int = 1,
        gravity: ArrayLike = (0.0, 0.0, -EARTH_GRAVITY),
        self_collision: bool = True,
        *,
        ground: Ground = _LEVEL,
        friction: ArrayLike = DEFAULT_FRICTION,
    ) -> None:
        require_flag("self_collision", self_collision)
        self.creature = validated(creature)
        self.count = whole_number("count", count, most=MOST_CREATURES)
        threads = whole_number("threads", threads, most=MOST_THREADS)
        self._stepper = Stepper(self.creature, self.count, threads, bool(self_collision))
        self._storage, self._units = self._stepper.storage, self._stepper.units
        self._lent: dict[_Assignable, tuple[Array, Array]] = {}
        # For a creature whose ground has changed under it, how deep it may be at its next step; NaN for the others.
        self._allowed_depth = np.full(self.count, np.nan)
        self.gravity, self.friction = gravity, friction
        self._stepper.scenery.set_ground(ground, self._stepper.everyone)
        self.reset()

    def __getstate__(self) -> dict[str, Any]:
        """For `copy` and `pickle`. The tables hold addresses, so a copy is built afresh and given the state."""
        self._take_edits()
        stepper = self._stepper
        return {
            "arguments": (self.creature, self.count, self._storage.threads, (0, 0, 0), stepper.self_collision),
            "state": stepper.save(stepper.everyone),
            "grounds": list(by_ground(stepper, stepper.everyone).items()),
            "boxes": [stepper.scenery.boxes_of(each) for each in range(self.count)],
            "shared": (stepper.scenery.solids, stepper.scenery.fluid, stepper.scenery.scales),
            "arrays": (self._allowed_depth.copy(), self.failed, self.failures),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        Simulation.__init__(self, *saved["arguments"])
        for ground, creatures in saved["grounds"]:
            self._stepper.scenery.set_ground(ground, np.array(creatures))
        for creature, boxes in enumerate(saved["boxes"]):
            if boxes:
                self.set_boxes(boxes, [creature])
        solids, fluid, scales = saved.get("shared", ((), None, None))
        self.set_solids(solids)
        self.set_fluid(fluid)
        self.set_scales(scales)
        self.restore_state(saved["state"])
        self._allowed_depth, self._stepper.failed, self._stepper.failures = saved["arrays"]

    @property
    def timestep(self) -> float:
        """Seconds a substep. It follows the creature's size."""
        return DT * self._units.time

    def step(self, excitation: ArrayLike, substeps: int = 8) -> None:
        """Advance, holding each muscle's excitation: (count, muscles), clipped to 0 to 1."""
        values = _shaped("excitation", excitation, (self.count, len(self.creature.muscles)), np.float32)
        if np.isnan(values.max(initial=0)):
            raise ThewError("excitation holds NaN")
        substeps = whole_number("substeps", substeps)
        self._take_edits()
        self._unbury()
        self._recall_arrays()
        self._stepper.step(substeps, values)
        self._note_reset(np.flatnonzero(self._stepper.failed))

    def reset(self, creatures: ArrayLike | None = None) -> None:
        """Put creatures (indices or a mask; all by default) back in the stance. Their worlds stay as they are."""
        self._recall_arrays()
        self._stepper.reset(chosen := self._chosen(creatures))
        self._note_reset(chosen)

    def save_state(self, creatures: ArrayLike | None = None) -> dict[str, Array]:
        """All but what the `set_` methods lay round it, to the bit. The arrays have a row for each creature."""
        chosen = self._chosen(creatures)
        self._take_edits()
        self._unbury()
        return self._stepper.save(chosen)

    def restore_state(self, state: Mapping[str, Array], creatures: ArrayLike | None = None) -> None:
        """The state of one creature may go to many."""
        require_type("state", state, Mapping, "what save_state returns")
        chosen, state = self._chosen(creatures), {key: numbers("a state", values) for key, values in state.items()}
        shapes = {key: values.shape[1:] for key, values in self._stepper.save(chosen[:0]).items()}
        state = {key: np.zeros((1, *shapes[key])) for key in NEWER_COLUMNS} | state
        if shapes != {key: np.shape(values)[1:] for key, values in state.items()}:
            raise ThewError("this state was saved from another creature, or with other solids or scales")
        if any(len(values) not in (1, len(chosen)) for values in state.values()):
            raise ThewError(f"this state does not hold one creature or {len(chosen)}")
        self._recall_arrays()
        self._storage.restore(state, chosen)
        self._allowed_depth[chosen] = np.nan

    def set_ground(self, ground: Ground, creatures: ArrayLike | None = None) -> None:
        """A creature that is buried in the new ground when it is next stepped or saved is first lifted onto it."""
        chosen = self._chosen(creatures)
        self._take_edits()
        before = depths(self._stepper, chosen)
        self._stepper.scenery.set_ground(ground, chosen)
        self._allowed_depth[chosen] = np.fmin(self._allowed_depth[chosen], before)

    def set_boxes(self, boxes: Sequence[Box], creatures: ArrayLike | None = None) -> None:
        if not (isinstance(boxes, Collection) and all(isinstance(each, Box) for each in boxes)):
            raise wrong("boxes", "a list of Box", boxes)
        self._stepper.scenery.set_boxes(list(boxes), self._chosen(creatures))

    def set_solids(self, solids: Sequence[Solid]) -> None:
        """One set for all creatures. Each meets it at its own `time`, and has loose props of its own."""
        if not (isinstance(solids, Collection) and all(isinstance(each, Solid) for each in solids)):
            raise wrong("solids", "a list of Solid", solids)
        self._stepper.scenery.set_solids(list(solids))

    def set_fluid(self, fluid: Fluid | None) -> None:
        """The water and air round all creatures, each at its own `time`. None is empty space."""
        require_type("fluid", fluid, Fluid | None, "a Fluid or None")
        self._stepper.scenery.set_fluid(fluid)

    def set_scales(self, scales: Scales | None) -> None:
        """Friction that differs along and across every body."""
        require_type("scales", scales, Scales | None, "Scales or None")
        self._stepper.scenery.set_scales(scales)

    def set_motors(
        self, strength: ArrayLike, *, torque: ArrayLike | None = None, speed: ArrayLike | None = None
    ) -> None:
        """Drive each joint axis with a `torque` (N m) or towards a `speed` (rad/s), with `strength` (N m) at most."""
        if (torque is None) == (speed is None):
            raise ThewError("set_motors takes either a torque or a speed")
        shape = self.count, len(self.creature.axes)
        limit = _shaped("strength", strength, shape) / self._units.torque
        command = _shaped("the motors' command", torque if speed is None else speed, shape)  # type: ignore[arg-type]
        if not (np.isfinite(limit + command).all() and (limit >= 0).all()):
            raise ThewError("a motor needs a finite command and a finite strength that is not negative")
        by_speed = speed is not None
        self._storage.write(
            Batch.motors.torque, 0 if by_speed else np.clip(command / self._units.torque, -limit, limit)
        )
        self._storage.write(Batch.motors.speed, command * self._units.time * by_speed)
        self._storage.write(Batch.motors.speed_strength, limit * by_speed)
        self._storage.write(Batch.whole.motorised, limit.any(1, keepdims=True))

    def _note_reset(self, creatures: Array) -> None:
        """The stance is level, so on other ground a foot may be under it."""
        for ground, own in by_ground(self._stepper, creatures).items():
            self._allowed_depth[own] = np.nan if ground in (None, _LEVEL) else 0

    def _unbury(self) -> None:
        """Put off until now, so that a creature that was placed on its new ground by hand stays there."""
        if (due := np.flatnonzero(self._allowed_depth >= 0)).size:
            rise = depths(self._stepper, due) - self._allowed_depth[due]
            self._allowed_depth[due] = np.nan
            if (buried := rise > _BEARABLE_DEPTH * self._units.length).any():
                self.qpos[due[buried], 2] += rise[buried]
                self._take_edits()

    def _read_qpos(self) -> Array:
        root = self._stepper.root_positions() * self._units.length
        return np.hstack(
            [root, self._storage.read(Batch.whole.orientation)[:, 0], self._storage.read(Batch.axes.angle)]
        )

    def _read_qvel(self) -> Array:
        motion = self._storage.read(Batch.link_states.motion)[:, 0].astype(float)
        rotation = quaternion_matrix(self._storage.read(Batch.whole.orientation)[:, 0])
        spin, speeds = np.einsum("cji,cj->ci", rotation, motion[:, :3]), self._storage.read(Batch.axes.speed)
        return np.hstack([motion[:, 3:] * self._units.length, spin, speeds]) * self._units.rate

    def _write_qpos(self, qpos: Array, creatures: Array) -> None:
        self._place(qpos, self._read_qvel()[creatures], creatures)
        for column in CONTACT_MEMORY:  # what stuck to the ground has been moved
            self._storage.write(column, 0, creatures)

    def _write_qvel(self, qvel: Array, creatures: Array) -> None:
        self._place(self._read_qpos()[creatures], qvel, creatures)

    def _place(self, qpos: Array, qvel: Array, creatures: Array) -> None:
        if not qpos[:, 3:7].any(1).all():
            raise ThewError("qpos[3:7] is the root's quaternion and cannot be zero")
        rotation, qvel = unit(qpos[:, 3:7]), qvel * self._units.time
        spin = np.einsum("cij,cj->ci", quaternion_matrix(rotation), qvel[:, 3:6])
        motion = np.hstack([spin, qvel[:, :3] / self._units.length])
        self._stepper.place(creatures, qpos[:, :3] / self._units.length, rotation, motion, qpos[:, 7:], qvel[:, 6:])

    qpos = _Assignable(_read_qpos, _write_qpos)  # root position, root quaternion, joint angles
    qvel = _Assignable(_read_qvel, _write_qvel)  # root velocity, root spin in its own axes, joint speeds
    activation = _setting(Batch.muscles.activation, least=0, most=1)  # (count, muscles)
    gravity = _setting(Batch.whole.gravity, "acceleration")  # (count, 3)
    friction = _setting(Batch.whole.friction, least=0)  # (count,)
    strength = _setting(Batch.muscles.strength, least=0)  # (count, muscles): scales each one's force
    push = _setting(Batch.bodies.push, "force", flag=Batch.whole.pushed)  # (count, bodies, 3), at each centre of mass
    grip = _setting(Batch.bodies.grip, least=0, most=1)  # (count, bodies): the share of its `grip` in use

    @property
    def body_positions(self) -> Array:
        """(count, bodies, 3): the pivots."""
        pivots, turns = self._sense(Batch.link_states.position), self._sense(Batch.link_states.rotation)
        return self._stepper.body_poses(self._stepper.root_positions(), pivots, turns)[0]

    @property
    def body_rotations(self) -> Array:
        """(count, bodies, 4): quaternions, w first; the identity in the stance."""
        return self._sense(Batch.link_states.rotation)[:, self._stepper.links.of_body]

    @property
    def time(self) -> Array:
        """(count,): seconds since each one's reset."""
        return self._sense(Batch.whole.time)[:, 0] * self._units.time

    @property
    def prop_poses(self) -> Array:
        """(count, props, 7): the position and the quaternion of each solid that has a mass."""
        return self._stepper.scenery.prop_poses()

    @property
    def centre_of_mass(self) -> Array:
        self._take_edits()
        return self._stepper.centres() * self._units.length

    @property
    def momentum(self) -> Array:
        return self._sense(Batch.whole.velocity)[:, 0] * (self._units.mass * self._units.speed)

    @property
    def angular_momentum(self) -> Array:
        """(count, 3), about the centre of mass."""
        return self._sense(Batch.whole.angular_momentum)[:, 0] * (self._units.inertia * self._units.rate)

    @property
    def contact_force(self) -> Array:
        """(count, bodies, 3): from the ground, the boxes and the solids; the mean over the last step."""
        return self._sense(Batch.bodies.ground_force) * self._units.force

    @property
    def self_contact_force(self) -> Array:
        """(count, bodies, 3): from the creature's other limbs; the mean over the last step."""
        return self._sense(Batch.bodies.self_force) * self._units.force

    @property
    def joint_force(self) -> Array:
        """(count, bodies, 3): the net force from each body's parent in the last substep; zero if it is fixed."""
        links = self._stepper.links
        forces = np.zeros((self.count, len(links.of_body), 3))
        forces[:, links.first_body] = self._sense(Batch.link_states.joint_force) * self._units.force
        return forces

    @property
    def muscle_length(self) -> Array:
        """(count, muscles): fibre length, in optimal lengths."""
        return self._muscle_sense(Batch.muscle_senses.stretch)

    @property
    def muscle_speed(self) -> Array:
        """(count, muscles): optimal lengths a second; positive when lengthening."""
        return self._muscle_sense(Batch.muscle_senses.speed) * self._units.rate

    @property
    def muscle_tension(self) -> Array:
        """(count, muscles), in newtons."""
        return self._muscle_sense(Batch.muscle_senses.tension) * [muscle.max_force for muscle in self.creature.muscles]

    @property
    def failed(self) -> Array:
        """(count,): whose state went bad in the last step. Each was put back in the stance."""
        return self._stepper.failed.copy()

    @property
    def failures(self) -> Array:
        """(count,): how often that has happened."""
        return self._stepper.failures.copy()

    @property
    def pairs_touching_at_rest(self) -> list[tuple[str, str]]:
        """Bodies that do not collide with each other because they touch in the stance."""
        bodies = self.creature.bodies
        return [(bodies[a].name, bodies[b].name) for a, b in np.argwhere(np.triu(collision_pairs(self.creature)[1]))]

    def _sense(self, column: Column) -> Array:
        self._take_edits()
        return self._storage.read(column).astype(float)

    def _muscle_sense(self, column: Column) -> Array:
        self._take_edits()
        self._stepper.refresh(sense_muscles=True)
        return self._sense(column)

    def _take_edits(self) -> None:
        """Write back the rows that were changed in the arrays handed out."""
        for attribute, (values, as_lent) in self._lent.items():
            differs = (values.view(np.int64) != as_lent.view(np.int64)).reshape(self.count, -1)
            if (changed := np.flatnonzero(differs.any(1))).size:
                try:
                    attribute.write(self, values[changed], changed)
                except ThewError:
                    values[...] = as_lent
                    raise
                as_lent[...] = values

    def _recall_arrays(self) -> None:
        """From here on, the arrays handed out are only copies of what was."""
        self._take_edits()
        self._lent.clear()

    def _chosen(self, creatures: ArrayLike | None) -> Array:
        if creatures is None:
            return self._stepper.everyone
        try:
            index = np.asarray(creatures)
            return np.ravel(self._stepper.everyone[index if index.size else index.astype(int)])
        except (IndexError, ValueError):
            raise ThewError(f"creatures must be indices below {self.count}, or a mask of that length") from None
