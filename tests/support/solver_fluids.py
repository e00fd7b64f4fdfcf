"""Measures of the solver's fluids, with MuJoCo working out the motion of every body."""

from dataclasses import replace
from itertools import product

import numpy as np

from support.solver_creatures import random_state
from thew.solver import Simulation
from thew.solver.body.creature import Body, Creature
from thew.solver.body.hulls import hulls
from thew.solver.body.mjcf import creature_to_mjcf
from thew.solver.body.validation import validated
from thew.solver.fluid import DEEP, Fluid
from thew.solver.runtime import Batch

PLATE = (0.15, 0.6, 0.003)


def lone_body(half_size, density=1000.0, role="trunk"):
    """An ellipsoid, a metre up."""
    size, centre = np.array(half_size), np.array([0, 0, 1.0])
    mass = density * 4 / 3 * np.pi * size.prod()
    inertia = (*(mass / 5 * (size @ size - size**2)), 0, 0, 0)
    outline = [centre + sign * axis for sign, axis in product((-1, 1), np.diag(size))]
    return validated(
        Creature("lone", 1.0, (Body("body", None, centre, mass, centre, inertia, None, (), role, 0, outline),))
    )


def _in_mujoco(creature, density):
    import mujoco

    model = mujoco.MjModel.from_xml_string(creature_to_mjcf(creature, False, density))
    model.opt.gravity[:] = 0
    return model, mujoco.MjData(model)


def _hull_motions(model, data, qpos, qvel):
    """Each ellipsoid's geom, and its spin and velocity along its own axes."""
    import mujoco

    data.qpos, data.qvel = qpos, qvel
    mujoco.mj_forward(model, data)
    for geom in np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_ELLIPSOID):
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_GEOM, geom, motion := np.zeros(6), 1)
        yield geom, motion[:3], motion[3:]


def force_error_against_mujoco(creature, count=8):
    """The worst error of the fluid's force on the root and its torque on any joint, relative to the largest of each.

    It is taken while no joint accelerates. MuJoCo lacks Thew's lift, and the force that accelerates the added mass;
    these are added here in closed form.
    """
    import mujoco

    (model, data), rng, worst = _in_mujoco(creature, 1000), np.random.default_rng(0), 0.0
    sim = Simulation(creature, gravity=0, ground=None)
    sim.set_fluid(Fluid(DEEP))
    for _ in range(count):
        random_state(sim, rng, speed=0.1)
        motions = list(_hull_motions(model, data, sim.qpos[0], sim.qvel[0]))
        wanted, found, data.qacc = data.qfrc_fluid.copy(), np.zeros(model.nv), 0
        mujoco.mj_rnePostConstraint(model, data)
        for (geom, spin, velocity), hull in zip(motions, hulls(creature), strict=True):
            mujoco.mj_objectAcceleration(model, data, mujoco.mjtObj.mjOBJ_GEOM, geom, change := np.zeros(6), 1)
            speed, pushed, (mass, inertia) = np.linalg.norm(velocity), hull.lift * velocity, hull.added
            lift = (1 - hull.stall) * (pushed @ velocity) * velocity / speed - speed * pushed
            force, torque = lift - mass * (change[3:] - np.cross(spin, velocity)), -inertia * change[:3]
            axes, place = 1000 * data.geom_xmat[geom].reshape(3, 3), data.geom_xpos[geom]
            mujoco.mj_applyFT(model, data, axes @ force, axes @ torque, place, model.geom_bodyid[geom], wanted)
        sim.step(0, 1)
        wrenches = sim._storage.view(Batch.medium_work.wrench)[0, :, :, 0].astype(float)
        for body, wrench in zip(sim._stepper.links.first_body + 1, wrenches, strict=True):
            force, torque = wrench[3:] * sim._units.force, wrench[:3] * sim._units.torque
            mujoco.mj_applyFT(model, data, force, torque, data.xpos[body], body, found)
        for part in (slice(3), slice(3, None)):
            worst = max(worst, abs(found - wanted)[part].max() / abs(wanted[part]).max())
    return worst


def energy_in_water(creature, count=8, steps=60):
    """(steps, count): of the slack body, its springs and the water that it carries, with no gravity."""
    import mujoco

    creature = replace(creature, muscles=(), mirror_muscles=())
    (model, data), added, energies = _in_mujoco(creature, 1000), [each.added for each in hulls(creature)], []
    model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_ENERGY
    sim = Simulation(creature, count, gravity=0, ground=None, self_collision=False)
    sim.set_fluid(Fluid(DEEP))
    random_state(sim, np.random.default_rng(0), share=0.3)
    for _ in range(steps):
        for state in zip(sim.qpos, sim.qvel, strict=True):
            motions = zip(_hull_motions(model, data, *state), added, strict=True)
            carried = sum(500 * (mass @ v**2 + inertia @ spin**2) for (_, spin, v), (mass, inertia) in motions)
            energies.append(carried + data.energy.sum())
        sim.step(0)
    return np.reshape(energies, (steps, count))
