"""The muscles' drive at each step: feed-forward from inverse dynamics, and a reflex, both scaled by Tension."""

from dataclasses import dataclass

import numpy as np

from ...solver.body.creature import EARTH_GRAVITY, Creature
from ...solver.mechanics.interpolation import smoothstep
from ...solver.mechanics.inverse_dynamics import (
    CONTACT_WEIGHTS,
    axis_inertias,
    ground_sharing,
    inverse_dynamics,
    spring_torques,
)
from ...solver.mechanics.jacobian import ROOT_DOFS, Jacobian
from ...solver.mechanics.joint_strength import JointStrength
from ...solver.mechanics.posing import UP, Array, Pose
from ...solver.motion.footing import ContactSpheres
from ...solver.motion.motion import Motion
from ...solver.units import DT, Units
from .shot import HOLDS_ITS_WEIGHT, SWINGS_ITSELF

# Of a tight joint, in the solver's units
STIFFEST, MOST_DAMPING = 10.0, 1.0  # excitation for each radian from the keys, and for each unit of speed
CO_CONTRACTION = 0.12  # the least activation of its muscles, which damps it with no delay
CO_DAMPING = 0.4  # that this gives for each unit of it, through the force-velocity curve
# The muscles answer late. So the reflex may damp only so many times what resists the joint at once, and stiffen it
# only by its whole damping over that lag.
DAMPING_MARGIN, LAG = 1.6, 0.1
TOUCHING, BEARING = 0.004, 0.014  # leg lengths over the ground, at which a part bears in full, and not at all
FRICTION = 0.8
SHARING_ROUNDS = 30


@dataclass(frozen=True)
class Demand:
    """What the reference asks at each step. SI units; torques are (steps, joint angles)."""

    speeds: Array
    swinging: Array  # torques that accelerate the limbs
    bearing: Array  # and those that carry their weight, and the ground's push
    unaided: Array  # all that the joints would need with no Assist
    lifts: Array  # (steps, bodies, 2, 3): what the ground cannot give, as a force and a torque on each body
    supported: Array  # (steps,), boolean: something bears weight
    centres: Array  # (steps, 3), of mass
    momenta: Array  # (steps, 3): angular, about those
    # (steps, joint angles, 6): the torques with which the ground is made to give a unit more of force or of moment
    pushing: Array


@dataclass(frozen=True)
class Drive:
    """In the solver's units, with a row for each step."""

    activation: Array  # (steps, muscles)
    excitation: Array
    target: Array  # (steps, joint angles)
    target_speed: Array
    stiffness: Array
    damping: Array


def demand_of(creature: Creature, motion: Motion, poses: Pose, floors: Array, carried: Array) -> Demand:
    """`carried` (steps, bodies) is each body's share of the Assist."""
    step, length = motion.step, creature.length_scale
    steps = np.arange(len(motion.angles)).clip(1, len(motion.angles) - 2)  # at its ends it goes on as it was going
    before, now, after = (Pose(*(each[steps + shift] for each in vars(poses).values())) for shift in (-1, 0, 1))
    dynamics, jacobian = inverse_dynamics(creature, before, now, after, step), Jacobian(creature, now)
    centres, needed = np.average(dynamics.centres, 1, creature.masses), blurred(dynamics.torques)
    hanging = jacobian.mean(dynamics.centres, creature.masses)[:, 2] * creature.mass * EARTH_GRAVITY
    force = needed[:, :3]
    wrench = np.c_[force, needed[:, 3:ROOT_DOFS] + np.cross(now.positions[:, 0] - centres, force)]

    owners, points, bears = _contacts(creature, motion, poses, floors)
    offsets, scales = (points - centres[:, None]) / length, np.repeat([1, 1 / length], 3)
    weights = bears[..., None] * (CONTACT_WEIGHTS if creature.legs else UP)
    for _ in range(3):
        sharing = ground_sharing(offsets, weights) * scales
        pushes = (sharing @ wrench[..., None]).reshape(offsets.shape)
        weights = weights * np.where(pushes[..., 2:] < 0, 0.05, 1)  # the ground cannot pull
    pushes[..., 2] = np.maximum(pushes[..., 2], 0)
    sideways = np.linalg.norm(pushes[..., :2], axis=2, keepdims=True)
    pushes[..., :2] *= np.minimum(FRICTION * pushes[..., 2:] / np.maximum(sideways, 1e-300), 1)
    # A lone contact can only make matters worse by trying.
    given = np.c_[pushes.sum(1), np.cross(offsets, pushes).sum(1)]
    helps = np.clip((given * wrench * scales).sum(1) / np.maximum((given**2).sum(1), 1e-300), 0, 1)
    shifts = jacobian.linear(owners, points).reshape(len(steps), -1, needed.shape[1]).swapaxes(1, 2)[:, ROOT_DOFS:]

    def pushing_torques(forces: Array) -> Array:
        return np.asarray((shifts @ forces.reshape(len(steps), -1, 1))[..., 0])

    asked = pushing_torques(pushes * helps[:, None, None])
    pushes *= (helps[:, None] * _bearable(creature, owners, asked))[..., None]
    unexplained = wrench - np.c_[pushes.sum(1), np.cross(offsets, pushes).sum(1) * length]
    lifts = _spread(creature, unexplained, dynamics.centres - centres[:, None], carried)

    used = np.flatnonzero(carried.any(0))
    lifted = jacobian.torques(used, dynamics.centres[:, used], lifts[:, used, 0], lifts[:, used, 1]).sum(1)
    bearing = hanging[:, ROOT_DOFS:] - blurred(pushing_torques(pushes) + lifted[:, ROOT_DOFS:])
    speeds = np.gradient(motion.angles, step, axis=0)
    swinging = (needed - hanging)[:, ROOT_DOFS:]
    orbits = np.cross(dynamics.centres - centres[:, None], dynamics.velocities)
    momenta = (dynamics.momenta + creature.masses[:, None] * orbits).sum(1)
    unaided, supported = needed[:, ROOT_DOFS:] - blurred(asked), bears.max(1) > 0.1
    return Demand(
        speeds,
        swinging,
        bearing,
        unaided,
        lifts,
        supported,
        centres,
        momenta,
        -shifts @ sharing,
    )


def _bearable(creature: Creature, owners: Array, torques: Array) -> Array:
    """(steps, points): the share of each push that its leg is strong enough for. Trying more would only buckle it."""
    strength, shares = JointStrength.of(creature).greatest, np.ones((len(torques), len(owners)))
    for leg in creature.legs:
        bodies = [creature.body_index[name] for name in leg.bodies]
        axes = np.isin(creature.axis_bodies, [*set(bodies) - creature.toes]) & (strength > 0)
        shares[:, np.isin(owners, bodies)] /= (abs(torques[:, axes]) / strength[axes]).max(1, initial=1)[:, None]
    return shares


def turning_radii(creature: Creature) -> Array:
    """(bodies,), in metres: the radius of gyration of what the Assist turns at each. The root turns the legs too."""
    own = np.array([sum(body.inertia[:3]) / body.mass / 2 for body in creature.bodies])
    if creature.legs:
        own[0] = np.average(own + ((creature.centres - creature.centres[0]) ** 2).sum(1), weights=creature.masses)
    return np.asarray(np.sqrt(own))


def _spread(creature: Creature, wrench: Array, offsets: Array, shares: Array) -> Array:
    """As if the bodies that have a share were one rigid piece, which the wrench accelerates."""
    shares = (shares / shares.sum(1, keepdims=True))[..., None]
    middle, squared = (shares * offsets).sum(1, keepdims=True), turning_radii(creature)[:, None] ** 2
    arms, force = offsets - middle, wrench[:, None, :3]
    inertia = (shares * (squared + (arms**2).sum(2, keepdims=True))).sum(1)[..., None] * np.eye(3)
    inertia -= (shares * arms).swapaxes(1, 2) @ arms
    turning = np.linalg.solve(inertia, (wrench[:, None, 3:] - np.cross(middle, force)).swapaxes(1, 2)).swapaxes(1, 2)
    return np.stack([shares * (force + np.cross(turning, arms)), shares * squared * turning], axis=2)


def drive_for(creature: Creature, muscles: JointStrength, motion: Motion, demand: Demand, tension: Array) -> Drive:
    """`tension` is (steps, bodies)."""
    tension = tension[:, creature.axis_bodies]
    holding = smoothstep(np.minimum(tension / HOLDS_ITS_WEIGHT, 1))
    swinging = np.minimum(tension / SWINGS_ITSELF, 1) ** 2
    resisting = spring_torques(creature, motion.angles, demand.speeds * swinging) + muscles.passive(motion.angles)
    torques = (demand.bearing - resisting) * holding + demand.swinging * swinging

    activation = _shared_out(muscles, motion.angles, demand.speeds * swinging, torques, tone(muscles, tension))
    # Muscles take time to answer, so the excitation leads by as much.
    middle, change = (activation[1:] + activation[:-1]) / 2, np.diff(activation, axis=0) / motion.step
    rise, decay = np.reshape([(m.activation_time, m.deactivation_time) for m in creature.muscles], (-1, 2)).T
    excitation = middle + change * np.where(change > 0, rise * (0.5 + 1.5 * middle), decay / (0.5 + 1.5 * middle))

    stiffness, damping = reflex(creature, muscles, tension[:-1])
    speeds = np.diff(motion.angles, axis=0) / (motion.step / creature.time_scale)
    # The reflex damps all speed, so its target leads to leave the keyed speed alone.
    leads = np.divide(damping, stiffness, out=np.zeros_like(damping), where=stiffness > 0)
    return Drive(activation[:-1], excitation, motion.angles[:-1] + leads * speeds, speeds, stiffness, damping)


def tone(muscles: JointStrength, tension: Array) -> Array:
    """(..., muscles), from each joint angle's Tension."""
    shares = abs(muscles.arms) / np.maximum(abs(muscles.arms).sum(1, keepdims=True), 1e-300)
    return np.asarray(CO_CONTRACTION * tension**2 @ shares.T)


def reflex(creature: Creature, muscles: JointStrength, tension: Array) -> tuple[Array, Array]:
    """Stiffness and damping for each joint angle's Tension, as far as a light limb can take them without trembling."""
    units = Units.of(creature)
    strength = np.maximum(muscles.greatest, 1e-9 * units.torque)
    inertia = axis_inertias(creature)[0][np.arange(len(creature.axes)), creature.axis_bodies] / units.time**2
    passive = np.array([axis.damping for _, axis in creature.axes]) / units.time
    resistance = passive / strength + CO_DAMPING * CO_CONTRACTION * tension**2
    damping = np.minimum(
        MOST_DAMPING * tension**1.5, DAMPING_MARGIN * (resistance + 0.5 * inertia / strength / DT) * tension
    )
    return np.minimum(STIFFEST * tension**2.5, (damping + resistance) * tension / LAG), damping


def _contacts(creature: Creature, motion: Motion, poses: Pose, floors: Array) -> tuple[Array, Array, Array]:
    """The bodies (points,) and places (steps, points, 3) that ever bear weight, and how much, from 0 to 1."""
    spheres = ContactSpheres.of(creature)
    bottoms = spheres.bottoms(creature, poses)
    heights = (bottoms[..., 2] - floors) / creature.length_scale
    is_tail = np.array([creature.bodies[body].role == "tail" for body in spheres.bodies]) & bool(creature.legs)
    may = np.c_[motion.planted, np.ones(len(heights), bool)][:, spheres.legs] & ~is_tail
    bears = blurred(may * np.clip((BEARING - heights) / (BEARING - TOUCHING), 0, 1) ** 2)
    used = (bears.max(0) > 0) | (np.arange(len(spheres.bodies)) == 0)
    return spheres.bodies[used], bottoms[:, used], bears[:, used]


def blurred(values: Array) -> Array:
    """Keys have corners, which no muscle follows."""
    padded = np.r_[values[:1], values, values[-1:]]
    return np.asarray((padded[:-2] + 2 * values + padded[2:]) / 4)


def _shared_out(muscles: JointStrength, angles: Array, speeds: Array, torques: Array, least: Array) -> Array:
    """(steps, muscles): activations from `least` up that give these torques, or come near. Accelerated projection."""
    strength = np.maximum(muscles.greatest, 1e-300)
    levers = (muscles.arms * muscles.forces[:, None] / strength).astype(np.float32)
    able = (muscles.active_shares(angles, speeds)).astype(np.float32)
    wanted, least = np.clip(torques / strength, -1.2, 1.2).astype(np.float32), least.astype(np.float32)
    rates = 1 / (np.maximum(abs(levers) @ abs(levers).sum(0), 1e-6) * np.maximum(able, 0.2))
    now = ahead = least
    for done in range(SHARING_ROUNDS):
        lacking = wanted - (ahead * able) @ levers
        before, now = now, np.clip(ahead + rates * (lacking @ levers.T - 0.004 * (ahead - least)), least, 1)
        ahead = now + np.float32(done / (done + 3)) * (now - before)
    return now
