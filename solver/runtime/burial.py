"""How far creatures are inside their ground. Contacts would throw a buried one out, so it is lifted instead."""

import numpy as np

from ..ground import Ground
from ..kernels.layout import Batch
from ..mechanics.posing import Array, quaternion_matrix
from .stepper import Stepper

# Points on the lower half of a unit sphere: on a slope, it is not the lowest one that touches.
_TILTS, _TURNS = np.meshgrid(np.radians([0, 25, 50, 75]), np.arange(8) * np.pi / 4)
_UNDERSIDE = np.unique(
    np.stack([np.sin(_TILTS) * np.cos(_TURNS), np.sin(_TILTS) * np.sin(_TURNS), -np.cos(_TILTS)], -1).reshape(-1, 3),
    axis=0,
)


def by_ground(stepper: Stepper, creatures: Array) -> dict[Ground, list[int]]:
    groups: dict[Ground, list[int]] = {}
    for creature in creatures.tolist():
        groups.setdefault(stepper.scenery.ground_of(creature), []).append(creature)
    return groups


def depths(stepper: Stepper, creatures: Array) -> Array:
    """In metres: the rise that would take each one's contact spheres out of its ground."""
    storage, length, found = stepper.storage, stepper.units.length, np.zeros(stepper.storage.count)
    spheres = storage.array(Batch.spheres)
    links = stepper.links.of_body[spheres["body"]]
    roots, places = stepper.root_positions(), storage.read(Batch.link_states.position)
    rotations = storage.read(Batch.link_states.rotation)
    for ground, own in by_ground(stepper, creatures).items():
        if ground is not None:
            carried = np.einsum("csij,sj->csi", quaternion_matrix(rotations[own])[:, links], spheres["centre"])
            centres = roots[own, None] + places[own][:, links] + carried
            for direction in _UNDERSIDE:
                x, y, z = np.moveaxis((centres + spheres["radius"][:, None] * direction) * length, -1, 0)
                found[own] = np.maximum(found[own], (ground.height_at(x, y) - z).max(1, initial=0))
    return np.asarray(found[creatures])
