"""A beat's style: crouching and tiredness, eased from one beat to the next. No network is trained for it."""

import numpy as np

from ....solver.mechanics.posing import Array, unit
from ....solver.units import STEP
from ...planners.strides.build import Build
from ...planners.strides.carriage import PITCH, ROLL, bend
from ...tasks.kernels.layout import TaskBatch
from ...tasks.skills.travelling import DEEPEST_CROUCH
from .ensemble import Ensemble
from .staging import Staging

EASING = 0.7  # time, of each of two lags in a row: a change is nine tenths made in 2.7, 0.8 s for a person
# These are for a creature that is as tired as can be.
STOOP, DROOP, SLUMP = np.radians([20, 26, 9])  # of an upright spine, the neck, and each collar bone
SAG = 0.25  # of the deepest crouch
SLACKNESS, WEAKNESS = 0.65, 0.12  # the share of the arms' swing, and of the muscles' strength, that is lost


class Demeanour:
    def __init__(self, staging: Staging) -> None:
        build = Build(creature := staging.abilities.context.creature)
        self._wanted = np.array([(beat.crouch, beat.tired) for beat in staging.beats])
        self._arms = np.array([build.role(body) == "arm" for body in creature.axis_bodies])
        self._bends, (trunk, head) = np.zeros((2, len(creature.axes))), np.eye(2)[:, :, None]
        # A back that is level hardly stoops, and on more legs it would lift the forefeet.
        upright = max(unit(creature.pivots[build.head] - creature.pivots[0])[2], 0) * bool(
            build.is_biped and build.spine
        )
        stoop = trunk * STOOP * PITCH * upright
        bend(build, self._bends, build.spine, stoop)
        bend(build, self._bends, build.chain(build.head, "head"), head * DROOP * PITCH)
        for arm in build.arms:
            bend(build, self._bends, arm[:1], -stoop)  # so that it goes on hanging
            if build.role(collar := creature.parents[arm[0]]) == "girdle":
                bend(build, self._bends, [collar], trunk * ROLL * -SLUMP * np.sign(creature.pivots[arm[0], 1]))
        self._room = 0.7 * creature.ranges

    def order(self, ensemble: Ensemble, styles: Array, beats: Array) -> None:
        """Before a step. `styles` is (variants, lags, 2), and is moved on towards each one's beat."""
        styles[:, 0] += (self._wanted[beats] - styles[:, 0]) * (STEP / EASING)
        styles[:, 1] += (styles[:, 0] - styles[:, 1]) * (STEP / EASING)
        crouches, tired = styles[:, 1].T
        ensemble.write(TaskBatch.order.crouch, DEEPEST_CROUCH * np.maximum(crouches, SAG * tired))
        if tired.any():
            references, attention = TaskBatch.joint_references, ensemble.one(TaskBatch.gait.gaze)[:, 2]
            bends = (np.c_[tired, tired * (1 - attention)] @ self._bends).clip(*self._room)
            kept, write = 1 - SLACKNESS * np.outer(tired, self._arms), ensemble.environment.storage.write
            write(references.target, ensemble.read(references.target) * kept + bends)
            write(references.target_speed, ensemble.read(references.target_speed) * kept)
            ensemble.vigour = 1 - WEAKNESS * tired[:, None]
