"""Statics of the stance: the ground forces, joint torques and muscle activations that hold it."""

import numpy as np

from ..body.creature import EARTH_GRAVITY, Creature
from ..body.links import collider_ends
from .inverse_dynamics import inverse_dynamics
from .jacobian import ROOT_DOFS, Jacobian
from .joint_strength import JointStrength
from .muscle_curves import force_length
from .posing import UP, Array, pose_creature

TOUCHING = 0.01  # leg lengths above the lowest collider
FRICTION = 0.4  # well inside what the ground gives, so that standing does not lean on the edge of a slide
_PUSHES = np.array([[0, 0, 1], [FRICTION, 0, 1], [-FRICTION, 0, 1], [0, FRICTION, 1], [0, -FRICTION, 1]], float)


def centre_of_mass(creature: Creature) -> Array:
    return np.asarray(np.average(creature.centres, 0, creature.masses))


def ground_contacts(creature: Creature) -> tuple[Array, Array]:
    """The bodies (contacts,) and points (contacts, 3) on which the stance rests."""
    bodies, centres, radii = collider_ends(creature)
    points = centres - np.outer(radii, UP)
    touching = points[:, 2] <= points[:, 2].min(initial=np.inf) + TOUCHING * creature.length_scale
    return bodies[touching], points[touching]


def stance_torques(creature: Creature) -> Array:
    """(joint angles,), N m: what the joints must give to hold the stance on the ground.

    Of all the ground forces that balance the weight, it takes those that spread the load and spare the joints.
    If none can, because the creature would topple, it takes the nearest.
    """
    weight, length = creature.mass * EARTH_GRAVITY, creature.length_scale
    stance = pose_creature(creature)
    hanging = inverse_dynamics(creature, stance, stance, stance, 1.0).torques[ROOT_DOFS:]
    bodies, points = ground_contacts(creature)
    if not len(bodies):
        return hanging
    # The unknowns are pushes along the edges of each contact's friction pyramid, in body weights.
    count = len(points) * len(_PUSHES)
    lifted = (_PUSHES @ Jacobian(creature, stance).linear(bodies, points)).reshape(count, -1).T[ROOT_DOFS:] / length
    pushes = np.tile(_PUSHES, (len(points), 1))
    levers = np.repeat(points - centre_of_mass(creature), len(_PUSHES), axis=0) / length
    balance = np.hstack([pushes, np.cross(levers, pushes)]).T
    forces = np.kron(np.eye(len(points)), _PUSHES.T * [[0.6], [0.6], [0.2]])
    shares = bounded_least_squares(
        np.vstack([300 * balance, lifted, forces]),
        np.r_[0, 0, 300, 0, 0, 0, hanging / (weight * length), np.zeros(len(forces))],
        ridge=1e-3,
    )
    return hanging - lifted @ shares * weight * length


def muscle_torques(creature: Creature) -> tuple[Array, Array]:
    """In the stance: each muscle's torques when fully active (muscles, joint angles), and all passive torque."""
    muscles = JointStrength.of(creature)
    active = muscles.arms * (muscles.forces * force_length(muscles.stance_stretches))[:, None]
    return active, muscles.passive(np.zeros(len(creature.axes)))


def holding_activations(creature: Creature) -> Array:
    """(muscles,), 0 to 1: the least effort that gives the driven joints their stance torques, or comes nearest."""
    if not creature.muscles:
        return np.zeros(0)
    active, passive = muscle_torques(creature)
    driven = driven_axes(creature)
    scale = 1000 / np.maximum(abs(active).sum(0), 1e-9 * creature.mass * creature.length_scale)[driven]
    wanted = (stance_torques(creature) - passive)[driven]
    return bounded_least_squares(active.T[driven] * scale[:, None], wanted * scale, ridge=1.0, most=1.0)


def driven_axes(creature: Creature) -> Array:
    """(joint angles,), boolean."""
    joints = [creature.bodies[body].joint for body, _ in creature.axes]
    return np.array([joint is not None and joint.kind == "driven" for joint in joints], bool)


def bounded_least_squares(matrix: Array, target: Array, ridge: float, most: float = np.inf) -> Array:
    """The x from 0 to `most` that minimises |matrix x - target|^2 + ridge |x|^2, by an active-set method."""
    curvature = matrix.T @ matrix + ridge * np.eye(matrix.shape[1])
    pull = matrix.T @ target
    x = np.clip(np.linalg.solve(curvature, pull), 0, most)
    free = (x > 0) & (x < most)
    for _ in range(10 * len(x) + 10):
        step = np.zeros(len(x))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], (pull - curvature @ x)[free])
        room = np.divide(np.where(step < 0, -x, most - x), step, out=np.full(len(x), np.inf), where=step != 0)
        if room.min() < 1:
            blocked = room <= room.min() + 1e-12
            x = np.where(blocked, np.where(step < 0, 0, most), x + room.min() * step)
            free &= ~blocked
            continue
        x += step
        downhill = (pull - curvature @ x) * np.where(x > 0, -1, 1) * ~free
        if downhill.max() <= 1e-7 * ridge + 1e-14 * abs(pull).max():
            break
        free[downhill.argmax()] = True
    return np.clip(x, 0, most)
