"""Muscle lengths and moment arms, for authoring and for building the solver's tables."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..body.creature import Creature
from .posing import Array, ancestry, pose_creature, unit


def muscle_geometry(creature: Creature, angles: ArrayLike | None = None) -> tuple[Array, Array]:
    """Lengths (muscles,) and moment arms (muscles, joint angles): the torque for each newton of tension."""
    lengths, arms = _straight_geometry(creature, None)
    # Rounded coordinates leave traces of a moment arm about the other axes of a joint.
    arms[abs(arms) < 1e-3 * abs(arms).max(1, keepdims=True, initial=0)] = 0
    if angles is not None:
        lengths = lengths - arms @ np.asarray(angles, float)
        straight = np.array([not muscle.wraps for muscle in creature.muscles], bool)
        if straight.any():
            posed_lengths, posed_arms = _straight_geometry(creature, angles)
            lengths[straight], arms[straight] = posed_lengths[straight], posed_arms[straight]
    return lengths, arms


def fibre_stretch(creature: Creature, angles: ArrayLike | None = None) -> Array:
    """Each muscle's fibre length, in optimal lengths."""
    lengthening = muscle_geometry(creature, angles)[0] - muscle_geometry(creature)[0]
    optimal = np.array([muscle.optimal_length for muscle in creature.muscles])
    return np.array([muscle.stance_stretch for muscle in creature.muscles]) + lengthening / optimal


def _straight_geometry(creature: Creature, angles: ArrayLike | None) -> tuple[Array, Array]:
    pose = pose_creature(creature, angles)
    axis_bodies = np.array([body for body, _ in creature.axes], int)
    turned_by = ancestry(creature)[:, axis_bodies].astype(float)
    segments = [(i, *ends) for i, muscle in enumerate(creature.muscles) for ends in pairwise(muscle.path)]
    owners = np.array([segment[0] for segment in segments], int)
    bodies = np.array([[creature.body_index[p.body] for p in ends] for _, *ends in segments], int).reshape(-1, 2)
    stance = np.array([[p.position for p in ends] for _, *ends in segments], float).reshape(-1, 2, 3)
    pivots = np.array([body.pivot for body in creature.bodies])
    ends = pose.positions[bodies] + np.einsum("seij,sej->sei", pose.rotations[bodies], stance - pivots[bodies])
    span = ends[:, 1] - ends[:, 0]
    lengths, arms = np.zeros(len(creature.muscles)), np.zeros((len(creature.muscles), len(axis_bodies)))
    np.add.at(lengths, owners, np.linalg.norm(span, axis=1))
    # An axis feels a segment only if it turns one end and not the other.
    sides = turned_by[bodies[:, 0]] - turned_by[bodies[:, 1]]
    segment, axis = np.nonzero(sides)
    moments = np.cross(ends[segment, 0] - pose.positions[axis_bodies[axis]], unit(span[segment]))
    np.add.at(arms, (owners[segment], axis), sides[segment, axis] * (moments * pose.axes[axis]).sum(1))
    return lengths, arms
