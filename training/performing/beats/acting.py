"""Has the muscles perform the artist's keys on top of a shot. Only what the reflexes aim at is changed."""

import numpy as np

from ....solver.body.creature import Creature
from ....solver.errors import ThewError
from ....solver.mechanics.interpolation import interpolated, smoothstep
from ....solver.mechanics.joint_strength import JointStrength
from ....solver.mechanics.posing import Array, ancestry
from ....solver.motion.motion import Motion
from ....solver.units import STEP
from ...following.groups import bodies_in
from ...tasks.environment import Environment
from ...tasks.kernels.layout import TaskBatch
from ..shot import Shot
from .script import Script

EASING, SETTLING = 2.2, 0.7  # times: in which a part goes to the keys or leaves them; for which a pose is held first
LEAVING = 1.2  # time in which the keys that it takes over from give way


def free_axes(creature: Creature) -> Array:
    """(joint angles,), boolean: those that muscles move, and that are no part of a leg."""
    legs = [creature.body_index[leg.bodies[0]] for leg in creature.legs]
    carried = ancestry(creature)[:, legs].any(1) | (np.array([body.role for body in creature.bodies]) == "leg")
    return np.asarray(~carried[creature.axis_bodies] & (JointStrength.of(creature).greatest > 0))


def keyed_axes(creature: Creature, script: Script) -> Array:
    chosen, free = np.zeros(len(creature.axes), bool), free_axes(creature)
    for part in script.keyed:
        if not (own := bodies_in(creature, part)[creature.axis_bodies] & free).any():
            raise ThewError(f'"{part}" cannot perform your keys: it is a leg, or no muscle moves it')
        chosen |= own
    return chosen


class Acting:
    """Tables with a row for each step, of which the last holds from there on."""

    def __init__(self, environment: Environment, shot: Shot) -> None:
        creature, script, rate = environment.creature, shot.script, shot.rate
        assert script and script.keys
        keys, free, keyed = script.keys, free_axes(creature), keyed_axes(creature, script)
        frames = np.arange(script.first_frame, max(keys.first_frame + len(keys.moves), script.first_frame + 2))
        after = (EASING + STEP) * creature.time_scale
        seconds = np.arange(0, (frames[-1] - frames[0]) / rate + after, environment.seconds_per_step)
        times = seconds[:, None] / creature.time_scale
        fitted = frames if keyed.any() else frames[: 2 + round(LEAVING * creature.time_scale * rate)]
        angles = interpolated(keys.angles(creature, fitted), np.minimum(seconds * rate, len(fitted) - 1))
        if script.takes_over:
            self._shares = np.where(keyed, 1, free * _eased(1 - times / LEAVING))
        else:
            self._shares = keyed * _eased(times / EASING)
        for frame in (beat.frame for beat in script.beats if beat.is_pose and beat.frame is not None):
            since = times - (frame - script.first_frame) / rate / creature.time_scale
            share = ~keyed * free * _eased(np.minimum(since + SETTLING + EASING, EASING - since) / EASING)
            self._shares = self._shares + share * (1 - self._shares)
            angles += (keys.angles(creature, [frame]) - angles) * share / np.maximum(self._shares, 1e-9)
        self._angles = angles * free
        root, still = np.tile(creature.bodies[0].pivot, (len(angles), 1)), np.tile([1.0, 0, 0, 0], (len(angles), 1))
        standing = Motion(seconds[-1], False, root, still, self._angles, np.ones((len(root), len(creature.legs)), bool))
        self._targets = environment.controller.targets(creature, standing, seconds)
        self._speeds = np.diff(self._targets, axis=0, append=self._targets[-1:]) / STEP

    def aim(self, environment: Environment, step: int) -> None:
        """Before a step, for which the planner has set its own targets."""
        row, storage = min(step, len(self._shares) - 1), environment.storage
        if (shares := self._shares[row]).any():
            references = TaskBatch.joint_references
            for column, own in ((references.target, self._targets), (references.target_speed, self._speeds)):
                storage.write(column, storage.read(column) * (1 - shares) + own[row] * shares)


def _eased(shares: Array) -> Array:
    return smoothstep(shares.clip(0, 1))
