"""Muscle lengths and moment arms, for authoring and for building the solver's tables."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..body.creature import Creature
from .jacobian import ROOT_DOFS, Jacobian
from .posing import Array, pose_creature, unit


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


def muscle_segments(creature: Creature) -> tuple[Array, Array, Array]:
    """Each straight piece of each path: its muscle, its ends' bodies (pieces, 2), and those ends in the stance."""
    segments = [(i, *ends) for i, muscle in enumerate(creature.muscles) for ends in pairwise(muscle.path)]
    bodies = np.array([[creature.body_index[p.body] for p in ends] for _, *ends in segments], int).reshape(-1, 2)
    points = np.reshape([[p.position for p in ends] for _, *ends in segments], (-1, 2, 3))
    return np.array([segment[0] for segment in segments], int), bodies, points


def _straight_geometry(creature: Creature, angles: ArrayLike | None) -> tuple[Array, Array]:
    pose, count = pose_creature(creature, angles), len(creature.muscles)
    owners, bodies, points = muscle_segments(creature)
    ends = pose.place(creature, bodies, points)
    span, jacobian = ends[:, 1] - ends[:, 0], Jacobian(creature, pose)
    # The same force on the same line, so that an axis which turns both ends feels exactly nothing.
    first, second = (jacobian.torques(each, ends[:, 0], unit(span))[:, ROOT_DOFS:] for each in bodies.T)
    lengths, arms = np.zeros(count), np.zeros((count, len(creature.axes)))
    np.add.at(lengths, owners, np.linalg.norm(span, axis=1))
    np.add.at(arms, owners, first - second)
    return lengths, arms
