"""Ties tethers to a batch's bodies."""

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.layout import Batch, TetherPoint
from ..mechanics.posing import Array
from .stepper import Stepper
from .storage import constants


def tie(stepper: Stepper, bodies: ArrayLike, points: Array) -> Array:
    """Slack tethers at these points of the stance, in place of any before. Returns the row that each has."""
    links = stepper.links.of_body[np.asarray(bodies, int)]
    order = np.argsort(links, kind="stable")  # the inward sweep meets them in order
    offsets = (points - stepper.links.pivots[links]) / stepper.units.length
    storage = stepper.storage
    storage.share(Batch.tether_points, constants(TetherPoint, len(links), link=links[order], point=offsets[order]))
    storage.allocate(Batch.tethers, len(links))
    storage.allocate(Batch.tether_work, len(links))
    storage.write(Batch.tethers.rotation, (1, 0, 0, 0))
    return np.argsort(order)
