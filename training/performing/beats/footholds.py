"""Places feet on stairs: each is aimed at a tread, and one that stands across an edge is noticed."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....solver.mechanics.posing import Array
from ...tasks.kernels.layout import TaskBatch
from .ensemble import Ensemble

# In leg lengths.
SPACING, FARTHEST_SHIFT = 0.04, 0.2
MARGIN = 0.04  # before its toes and behind its heel
EDGE = 0.03  # a greater change of height from one probe to the next is no slope


def shifts_to_treads(ensemble: Ensemble) -> Array:
    """(variants, legs): how far ahead of its stride's own place each foot should land; the least that will do."""
    legs, feet = ensemble.environment.storage.array(TaskBatch.legs), TaskBatch.foot_references
    duty, cadence = ensemble.read(TaskBatch.gait.duty), ensemble.read(TaskBatch.gait.cadence)
    ahead = ensemble.one(TaskBatch.reference.velocity)[:, :1] * (1 - ensemble.read(feet.phase) + duty / 2) / cadence
    sole, most = round((legs["toe"].max() + MARGIN) / SPACING), round(FARTHEST_SHIFT / SPACING)
    probes = (legs["home"][:, :2] @ (1, 1j) + ahead)[..., None] + SPACING * np.arange(-sole - most, sole + most + 1)
    shifts = SPACING * np.arange(-most, most + 1)
    is_blocked = sliding_window_view(_edges(ensemble, probes), 2 * sole, 2).any(3)
    return np.asarray(shifts[(abs(shifts) + is_blocked).argmin(2)])


def weight_on_edges(ensemble: Ensemble) -> Array:
    """(variants,): the load on feet that are not wholly on one tread."""
    toes, feet = ensemble.environment.storage.array(TaskBatch.legs)["toe"], ensemble.read(TaskBatch.feet.position)
    probes = (feet[..., :2] @ (1, 1j))[..., None] + toes[:, None] * np.linspace(-1, 1, 7)
    return np.asarray((_edges(ensemble, probes).any(2) * ensemble.read(TaskBatch.feet.load)).sum(1))


def _edges(ensemble: Ensemble, probes: Array) -> Array:
    """Between each probe and the next. They are (variants, legs, probes), from the centre of mass and its heading."""
    places = ensemble.places()[:, None, None] + probes * np.exp(1j * ensemble.headings())[:, None, None]
    return np.asarray(abs(np.diff(ensemble.heights_at(places))) > EDGE)
