"""How the holds share the load, so that the muscles do least. A grip can pull, so the sharing is linear."""

import numpy as np

from ....solver.mechanics.jacobian import ROOT_DOFS, Jacobian
from ....solver.mechanics.posing import Array, Pose
from ....solver.units import Units
from .climber import Climber

UNBALANCED = 0.01  # weights, and those times a leg length: a force that is left over counts as a joint at its hardest
SOLE_COUPLE, TIP_COUPLE, HAND_COUPLE = 0.1, 0.015, 0.001  # that a flat foot, the ball of one, and a hand can bear


class Loads:
    """For poses with any leading dimensions. Forces are in the creature's weights."""

    def __init__(self, climber: Climber, pose: Pose, jacobian: Jacobian) -> None:
        creature, scale = climber.creature, climber.scale
        self._climber, units = climber, Units.of(creature)
        strengths = climber.build.muscles.greatest / units.torque
        self._scales = np.r_[[UNBALANCED] * ROOT_DOFS, np.where(strengths > 0, strengths, np.inf)]
        self._units = np.r_[[units.force] * 3, [units.torque] * (len(self._scales) - 3)]
        linear, angular = (
            jacobian.linear(climber.bodies, climber.places(pose) * scale),
            jacobian.angular(climber.bodies),
        )
        self._rows = np.concatenate([linear * units.force, angular * units.torque], -2) / self._units

    def borne(self, needed: Array, shares: Array, flat: Array) -> tuple[Array, Array]:
        """What the holds give of the SI torques that are `needed`; and the efforts, of the joints and then the grips.

        `shares` and `flat` are (..., grippers): how much each may bear, and whether it stands on its whole sole.
        """
        tips = np.array([TIP_COUPLE if each.leg >= 0 else HAND_COUPLE for each in self._climber.grippers])
        most = np.stack(np.broadcast_arrays(self._climber.grips, np.where(flat, SOLE_COUPLE, tips)), -1).repeat(3, -1)
        rows = self._rows * (most * shares[..., None])[..., None] / self._scales
        rows, wanted = rows.reshape(*rows.shape[:-3], -1, rows.shape[-1]), needed / self._units / self._scales
        grips = np.linalg.solve(rows @ rows.swapaxes(-1, -2) + np.eye(rows.shape[-2]), rows @ wanted[..., None])
        given = (grips.swapaxes(-1, -2) @ rows)[..., 0, :]
        efforts = np.concatenate([wanted - given, grips[..., 0]], -1)
        return np.asarray(given * np.where(np.isfinite(self._scales), self._scales, 0) * self._units), efforts
