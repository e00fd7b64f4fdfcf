"""What a follow logs as it goes, and the take that is made of that."""

from dataclasses import dataclass, field

import numpy as np

from ...solver.followed import Account, Followed
from ...solver.mechanics import rotations
from ...solver.mechanics.interpolation import interpolated, interpolated_rotations, runs, smoothstep
from ...solver.mechanics.posing import Array, pose_bodies, unit
from ...solver.runtime import Batch
from ...solver.runtime.storage import Column
from ...solver.take import SUBSTEPS_PER_FRAME, Take
from ...solver.units import DT
from .player import Player
from .shot import KeyedShot

VIEW_TIME = 1.0  # time scales in which a treadmill stops under a fall
_LOGGED = (
    *(Batch.whole.centre, Batch.whole.centre_error, Batch.whole.root_to_centre, Batch.link_states.rotation),
    *(Batch.muscles.activation, Batch.bodies.ground_force, Batch.tethers.force, Batch.tethers.torque),
    *(Batch.props.position, Batch.props.rotation),
)


@dataclass
class Log:
    """Of the player's first lane."""

    shot: KeyedShot
    player: Player
    falling: list[bool] = field(default_factory=list)  # for each step
    knocked: int | None = None  # the step at which it first lost its keys

    def __post_init__(self) -> None:
        self.stride = min(SUBSTEPS_PER_FRAME, self.player.script.reference.substeps)  # substeps between two rows
        self._views = [self.player.storage.view(each)[0, :, :, 0] for each in _LOGGED]
        self._rows: list[list[Array]] = []

    def note_row(self) -> None:
        self._rows.append([view.copy() for view in self._views])

    def poses(self, times: Array) -> tuple[Array, Array]:
        """The root's place in the scene and each body's turn, at those of the shot's `times` that it has reached."""
        stepper, reference, column = self.player.stepper, self.player.script.reference, self._column
        places = self._places(times)
        steps = places * self.stride / reference.substeps
        pivots: Array = (
            column(Batch.whole.centre) + column(Batch.whole.centre_error) - column(Batch.whole.root_to_centre)
        )
        root = interpolated(pivots[:, 0] * stepper.units.length, places) - interpolated(self._view(), steps)
        turns = interpolated_rotations(unit(column(Batch.link_states.rotation)), places)[:, stepper.links.of_body]
        return _blended(self.shot, interpolated(reference.rows, steps), root, turns)

    def assist(self, times: Array) -> Array:
        """Its size, at those of the shot's `times` that it has reached."""
        wrenches = np.c_[self._column(Batch.tethers.force), self._column(Batch.tethers.torque)]
        return interpolated(np.linalg.norm(wrenches[:, self.player.assist_rows], axis=2).sum(1), self._places(times))

    def take(self) -> Take:
        shot, script, stepper, plan = self.shot, self.player.script, self.player.stepper, self.shot.plan
        # It starts exactly on its first frame, which a lead-in leaves between two rows, and ends on its last.
        start, seconds = shot.times[plan.lead], shot.times[-1] - shot.times[plan.lead]
        time = np.linspace(0, seconds, int(np.ceil(seconds / self._row_seconds)) + 1)
        (root, turns), places = self.poses(start + time), self._places(start + time)

        def sampled(column: Column) -> Array:
            return interpolated(self._column(column), np.maximum(places, 1))  # the first row has felt no force yet

        wrenches = np.stack([sampled(Batch.tethers.force), sampled(Batch.tethers.torque)], 2)[
            :, self.player.tether_rows
        ]
        sizes, groups = np.linalg.norm(wrenches, axis=(2, 3)), np.r_[0, script.help.assisting : wrenches.shape[1]]
        by_group = (np.add.reduceat(each, groups, axis=1).astype(np.float32) for each in (wrenches, sizes))
        props = stepper.scenery.prop_poses(
            interpolated(self._column(Batch.props.position), places),
            interpolated_rotations(self._column(Batch.props.rotation), places),
        )
        return Take(
            shot.creature,
            time,
            pose_bodies(shot.creature, root, turns).positions,
            turns.astype(np.float32),
            sampled(Batch.muscles.activation)[:, : len(shot.creature.muscles), 0].astype(np.float32),
            (np.linalg.norm(sampled(Batch.bodies.ground_force), axis=2) * stepper.units.force).astype(np.float32),
            task="follow",
            replay=shot.world.arrays() | {"substeps": np.array([SUBSTEPS_PER_FRAME * (len(time) - 1)])},
            one_off=not plan.lead,
            followed=Followed(self._account(), next(by_group), next(by_group), np.zeros((0, 0, 3, 4))),
            props={each.name: props[:, index] for index, each in enumerate(stepper.scenery.props)},
        )

    @property
    def _row_seconds(self) -> float:
        return self.stride * DT * self.player.stepper.units.time

    def _places(self, times: Array) -> Array:
        places = times / self._row_seconds
        return np.minimum(places[places < len(self._rows) - 0.5], len(self._rows) - 1)

    def _column(self, column: Column) -> Array:
        index = _LOGGED.index(column)
        return np.array([row[index] for row in self._rows], float)

    def _account(self) -> Account:
        plan, notes = self.shot.plan, self.player.script.notes

        def frame(step: int) -> int:
            return self.shot.frame_at(step * self.player.script.reference.motion.step)

        if self.knocked is not None:
            notes += (f"It is knocked off its keys at frame {frame(self.knocked)}, and falls",)
        falls = tuple((frame(int(run[0])), frame(int(run[-1]) + 1)) for run in runs(np.array(self.falling)))
        pins = tuple(pin.bone for pin in plan.pins)
        return Account(plan.action, plan.first_frame, plan.frame_seconds, pins=pins, falls=falls, notes=notes)

    def _view(self) -> Array:
        """(steps + 1, 3): the scene's origin over the ground. It keeps pace with keys in place, but not with a fall."""
        script, lag, stopped = self.player.script, np.zeros(3), 0.0
        travel, share = script.reference.travel, script.reference.step / VIEW_TIME
        view = travel.copy()
        for step, falling in enumerate(self.falling if travel.any() and any(self.falling) else ()):
            stopped = min(stopped + share, 1) if falling else 0
            lag = lag + (travel[step + 1] - travel[step]) * smoothstep(np.array(stopped))
            lag = lag if falling else lag * (1 - share) * (not script.on_keys[step, 0])
            view[step + 1] -= lag
        return view


def _blended(shot: KeyedShot, rows: Array, root: Array, turns: Array) -> tuple[Array, Array]:
    """With as much of the keys as the artist's Blend asks for, joint by joint."""
    if (shot.blend >= 1).all():
        return root, turns
    blend, parents = interpolated(shot.blend, rows)[..., None], np.array(shot.creature.parents)

    def on_parents(whole: Array) -> Array:
        bends = rotations.product(rotations.inverse(whole[:, parents[1:]]), whole[:, 1:])
        return np.concatenate([whole[:, :1], bends], 1)

    keyed = on_parents(interpolated_rotations(shot.turns, rows))
    away = rotations.to_vector(rotations.product(rotations.inverse(keyed), on_parents(turns)))
    turns = rotations.product(keyed, rotations.from_vector(_unwrapped(away, blend) * blend))
    for body, parent in list(enumerate(parents))[1:]:
        turns[:, body] = rotations.product(turns[:, parent], turns[:, body])
    keyed_root = interpolated(shot.positions[:, 0], rows)
    return keyed_root + (root - keyed_root) * blend[:, 0], turns


def _unwrapped(away: Array, blend: Array) -> Array:
    """A body that lies half a turn from its keys must not change its way round in the middle of a blend."""
    away, blending = away.copy(), (blend > 0) & (blend < 1)
    for row in np.flatnonzero(blending[1:].any((1, 2))) + 1:
        other = away[row] - 2 * np.pi * unit(away[row])
        gaps = [np.linalg.norm(each - away[row - 1], axis=1, keepdims=True) for each in (away[row], other)]
        away[row] = np.where(blending[row] & (gaps[1] < gaps[0]), other, away[row])
    return away
