"""Plays a script on a batch, a step at a time. Every lane gets the same inputs, and reflexes of its own.

Arrays over the batch are laid out as its tables are: (groups, ..., lanes).
"""

import numpy as np

from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from ...solver.runtime import WIDTH, Batch
from ...solver.runtime.stepper import CONTACT_MEMORY, Stepper
from ...solver.runtime.storage import Column
from ...solver.runtime.tethers import tie
from ...solver.world import World
from .script import Script

SETTLING_SUBSTEPS = 12
ON_KEYS_RATE, ON_KEYS_TORQUE = 8.0, 10.0  # of the motors that hold a joint which is not simulated


class Player:
    def __init__(self, script: Script, world: World, stepper: Stepper) -> None:
        self.script, self.stepper, self.storage = script, stepper, stepper.storage
        stepper.lie_on_skin()
        stepper.scenery.set_world(world)
        stepper.soften_flanks(script.passing, script.reference.creature)
        self.tether_rows = tie(stepper, script.help.bodies, script.help.points)
        self.assist_rows = self.tether_rows[: script.help.assisting]
        tethers = {column: values[:, np.argsort(self.tether_rows)] for column, values in script.help.inputs.items()}
        self._tables = [
            (view := self.storage.view(column), values.astype(np.float32).reshape(len(values), *view.shape[1:3], 1))
            for column, values in (script.inputs | tethers).items()
        ]
        self._held = script.on_keys[:, stepper.creature.axis_bodies]
        self._holds_joints, self._feet = bool(self._held.any()), stepper.links.of_body[script.balance.feet]
        self.errors = np.zeros((self.storage.groups, 12, WIDTH), np.float32)  # of the whole body, as in `Balance`
        self.lifts = np.zeros((self.storage.groups, len(self._feet), WIDTH), np.float32)  # of legs that are stuck

    def lanes(self, column: Column) -> Array:
        """The memory of a column of single numbers."""
        return self.storage.view(column)[:, :, 0]

    @property
    def root(self) -> Array:
        """(groups, 1, 3, lanes): its pivot."""
        return np.asarray(self._centre - self.storage.view(Batch.whole.root_to_centre))

    @property
    def _centre(self) -> Array:
        return np.asarray(self.storage.view(Batch.whole.centre) + self.storage.view(Batch.whole.centre_error))

    def start(self) -> None:
        """On its keys, at their speed. What is keyed inside the floor first eases out, slack and weightless."""
        stepper, read, write = self.stepper, self.storage.read, self.storage.write
        stepper.reset(stepper.everyone)
        self.put_on_keys(0, np.ones(len(stepper.creature.axes), bool), moving=False)
        props = self.storage.array(Batch.props).copy()
        self.cue(0)
        for column in (
            *(Batch.tethers.velocity, Batch.tethers.spin, Batch.tethers.lift, Batch.tethers.twist),
            *(Batch.whole.pushed, Batch.whole.gravity, Batch.whole.motorised, Batch.muscles.strength),
        ):
            write(column, 0)
        for _ in range(SETTLING_SUBSTEPS):
            stepper.step(1)
            self.lanes(Batch.whole.time)[...], self.storage.array(Batch.props)[...] = 0, props
        (root_motion, speeds), turn = self._velocities(0), read(Batch.whole.orientation)[:, 0]
        stepper.place(stepper.everyone, stepper.root_positions(), turn, root_motion, read(Batch.axes.angle), speeds)
        write(Batch.whole.gravity, (0, 0, -1))
        write(Batch.muscles.strength, self.script.strength)
        write(Batch.muscles.activation, self.script.activation)

    def cue(self, step: int) -> None:
        for view, table in self._tables:
            view[...] = table[step]
        if self._holds_joints:
            self._hold_joints(step)
        views, balance = self.storage.view, self.script.balance
        whole = (Batch.whole.velocity, Batch.whole.orientation, Batch.whole.angular_momentum)
        self.errors = balance.errors(step, self._centre[:, 0], *(views(column)[:, 0] for column in whole))
        if len(self._feet):
            feet, loads = views(Batch.link_states.position)[:, self._feet] + self.root, views(Batch.bodies.ground_force)
            self.lifts = balance.lifts(step, self.errors, feet, loads[:, :, 2], self.lifts)
            self.lanes(Batch.axes.target)[...] += balance.offsets(step, self.errors, self.lifts)

    def hold_assist_to(self, most: Array | float, step: int) -> None:
        """In this step it only draws the body back, and with no more than so many body weights: (groups, 1, lanes)."""
        view, rows = self.storage.view, self.assist_rows
        force, torque = self.lanes(Batch.tethers.most_force), self.lanes(Batch.tethers.most_torque)
        shares = np.minimum(most * self.script.help.shares[step, :, None] / np.maximum(force[:, rows], 1e-9), 1)
        force[:, rows] *= shares
        torque[:, rows] *= shares
        view(Batch.tethers.lift)[:, rows] = view(Batch.tethers.twist)[:, rows] = 0

    def put_on_keys(self, step: int, axes: Array, moving: bool = True) -> None:
        """The root, and these joint angles."""
        stepper, motion, read = self.stepper, self.script.reference.motion, self.storage.read
        root_motion, speeds = (each * moving for each in self._velocities(step))
        angles = np.where(axes, motion.angles[step], read(Batch.axes.angle))
        speeds = np.where(axes, speeds, read(Batch.axes.speed))
        place = np.tile(motion.root_positions[step] / stepper.units.length, (len(angles), 1))
        for column in CONTACT_MEMORY:
            self.storage.write(column, 0)
        stepper.place(stepper.everyone, place, motion.root_rotations[step], root_motion, angles, speeds)

    def _velocities(self, step: int) -> tuple[Array, Array]:
        motion, span = self.script.reference.motion, self.script.reference.step
        turn = rotations.product(motion.root_rotations[step + 1], rotations.inverse(motion.root_rotations[step]))
        shift = (motion.root_positions[step + 1] - motion.root_positions[step]) / self.stepper.units.length
        return np.r_[rotations.to_vector(turn), shift] / span, (motion.angles[step + 1] - motion.angles[step]) / span

    def _hold_joints(self, step: int) -> None:
        reference, held = self.script.reference, self._held[step, :, None]
        now, then = reference.motion.angles[step : step + 2, :, None]
        errors = now - self.lanes(Batch.axes.angle)
        self.lanes(Batch.motors.speed)[...] = (then - now) / reference.step + ON_KEYS_RATE * errors
        self.lanes(Batch.motors.speed_strength)[...] = held * ON_KEYS_TORQUE
        self.lanes(Batch.whole.motorised)[...] = held.any()
