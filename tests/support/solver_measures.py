"""How true the solver is, as numbers. The tests bound them and benchmarks/truth.py prints them."""

from dataclasses import replace

import mujoco
import numpy as np

from support.solver_creatures import excitations, in_mujoco, random_state, table, transformed
from thew.solver import Simulation
from thew.solver.ground import Plane
from thew.solver.kernels import contact
from thew.solver.mechanics.muscle_curves import LONGEST_PULL
from thew.solver.mechanics.posing import quaternion_matrix

G = 9.81


def without_springs(creature):
    def bare(joint):
        return joint and replace(joint, axes=tuple(replace(a, stiffness=0.0, damping=0.0) for a in joint.axes))

    return replace(
        creature, muscles=(), mirror_muscles=(), bodies=tuple(replace(b, joint=bare(b.joint)) for b in creature.bodies)
    )


class Auditor:
    """Works out momentum and energy from `qpos` and `qvel` alone, with MuJoCo."""

    def __init__(self, creature):
        self.model, self.data = in_mujoco(creature)

    def load(self, sim, index):
        self.data.qpos[:], self.data.qvel[:] = sim.qpos[index], sim.qvel[index]
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_subtreeVel):
            stage(self.model, self.data)
        return self.data

    def body_motions(self):
        """Each body's spin, velocity, inertia and place, about its centre of mass in world axes."""
        data, model = self.data, self.model
        offsets, axes = data.xipos[1:] - data.subtree_com[1], data.ximat[1:].reshape(-1, 3, 3)
        spins = data.cvel[1:, :3]
        own = np.einsum("bij,bj,bkj,bk->bi", axes, model.body_inertia[1:], axes, spins)
        return spins, data.cvel[1:, 3:] + np.cross(spins, offsets), own, offsets

    def limbs_carry(self):
        _, velocities, own, offsets = self.body_motions()
        return np.linalg.norm(own + np.cross(offsets, velocities) * self.model.body_mass[1:, None], axis=1).sum()

    def energy(self, sim, index):
        """Kinetic, gravitational, and elastic in springs, muscles and the ground."""
        data, model, creature = self.load(sim, index), self.model, sim.creature
        spins, velocities, own, _ = self.body_motions()
        kinetic = ((spins * own).sum() + model.body_mass[1:] @ (velocities**2).sum(1)) / 2
        springs = model.jnt_stiffness[1:] @ data.qpos[7:] ** 2 / 2
        toe = (LONGEST_PULL - 1) / 2
        strain = np.maximum(sim.muscle_length[index] - 1, 0) / toe
        stored = np.where(strain < 1, strain**3 / 6, 1 / 6 + (strain**2 - strain) / 2) * toe
        muscles = stored @ [m.max_force * m.elasticity * m.optimal_length for m in creature.muscles]
        is_capsule = model.geom_type[1:] == mujoco.mjtGeom.mjGEOM_CAPSULE
        tilt = data.geom_xmat[1:, 8] * model.geom_size[1:, 1] * is_capsule
        depth = model.geom_size[1:, 0] - data.geom_xpos[1:, 2]
        pressed = np.maximum(depth + tilt, 0) ** 2 + is_capsule * np.maximum(depth - tilt, 0) ** 2
        ground = pressed.sum() / 2 * contact.STIFFNESS * creature.mass * G / creature.length_scale
        return kinetic + creature.mass * G * data.subtree_com[1, 2] + springs + muscles + ground


def acceleration_error(creature, seed, loaded=False):
    """Joint accelerations against MuJoCo's, relative to the largest. If `loaded`, half the muscles are fully active."""
    creature, rng = _for_full_load(creature) if loaded else without_springs(creature), np.random.default_rng(seed)
    sim = Simulation(creature, 8, ground=None, self_collision=False)
    random_state(sim, rng, share=0.5, speed=0.6 / creature.time_scale)
    sim.activation = excitation = rng.random(sim.activation.shape).round()
    model, data = in_mujoco(creature)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    qpos, qvel, errors, (lower, upper) = sim.qpos, sim.qvel, [], creature.ranges
    sim.step(excitation, substeps=1)
    for i in np.flatnonzero(((sim.qpos[:, 7:] > lower + 1e-3) & (sim.qpos[:, 7:] < upper - 1e-3)).all(1)):
        data.qpos[:], data.qvel[:], data.act[:], data.ctrl[:] = qpos[i], qvel[i], excitation[i], excitation[i]
        mujoco.mj_forward(model, data)
        ours = (sim.qvel[i, 6:] - qvel[i, 6:]) / sim.timestep
        errors.append(abs(ours - data.qacc[6:]).max() / abs(data.qacc[6:]).max())
    return max(errors)


def _for_full_load(creature):
    """Muscles with no slope in speed and no elasticity leave nothing to integrate implicitly, so the solvers agree.

    Such muscles would fling a limb past the solver's largest turn in a substep, so the bodies are made heavier.
    """
    muscles = tuple(replace(muscle, max_speed=1e9, elasticity=0.0) for muscle in creature.muscles)
    bodies = (
        replace(b, mass=30 * b.mass, inertia=tuple(30 * i for i in b.inertia)) for b in without_springs(creature).bodies
    )
    return replace(creature, bodies=tuple(bodies), muscles=muscles)


def loaded_motion_error(creature, mujoco_strength=1.0):
    """From the stance, with a random half of the muscles fully excited for two time scales, eight times over.

    The root mean square of the joint angles' difference from MuJoCo's, over that of MuJoCo's angles.
    MuJoCo takes steps 16 times finer and has stiff limits, so that it stands for the exact motion.
    """
    sim, (model, data) = Simulation(creature, 8, ground=None, self_collision=False), in_mujoco(creature)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    model.opt.timestep /= 16
    model.jnt_solref[:], model.jnt_solimp[:, :2] = (2 * model.opt.timestep, 1), 0.999
    model.actuator_gainprm[:, 2] *= mujoco_strength
    excitation = (np.random.default_rng(0).random(sim.activation.shape) < 0.5).astype(float)
    ours, theirs, steps = [], [], round(creature.time_scale / sim.timestep / 2)
    for _ in range(steps):
        sim.step(excitation, substeps=4)
        ours.append(sim.qpos[:, 7:].copy())
    for each in excitation:
        mujoco.mj_resetData(model, data)
        data.ctrl[:] = each
        for _ in range(steps):
            mujoco.mj_step(model, data, nstep=4 * 16)
            theirs.append(data.qpos[7:].copy())
    return np.linalg.norm(np.swapaxes(ours, 0, 1).ravel() - np.ravel(theirs)) / np.linalg.norm(theirs)


def muscle_error(creature, seed):
    """Fibre lengths and tensions against MuJoCo's, in optimal lengths and maximum forces."""
    sim, rng = Simulation(creature, 8, ground=None), np.random.default_rng(seed)
    random_state(sim, rng, share=1.0, speed=4.0)
    sim.activation = rng.random(sim.activation.shape)
    model, data = in_mujoco(creature)
    model.actuator_actearly[:] = 0
    lengths, tensions, errors = sim.muscle_length, sim.muscle_tension, []
    for i in range(sim.count):
        data.qpos[:], data.qvel[:], data.act[:] = sim.qpos[i], sim.qvel[i], sim.activation[i]
        mujoco.mj_forward(model, data)
        low, high = model.actuator_lengthrange.T
        errors.append(abs(0.5 + (data.actuator_length - low) / (high - low) - lengths[i]).max())
        errors.append(abs((tensions[i] + data.actuator_force) / model.actuator_gainprm[:, 2]).max())
    return max(errors)


def drift_in_space(creature, kind):
    """After 10 s of flailing: the speed gained (m/s), and the angular momentum gained over what the limbs carry."""
    sim, auditor = Simulation(creature, 4, gravity=(0, 0, 0), ground=None), Auditor(creature)
    speeds, spins, carried = [], [], []
    for step, excitation in enumerate(excitations(sim, 10, 0, kind)):
        sim.step(excitation)
        if step % 10 == 9:
            data = auditor.load(sim, step // 10 % sim.count)
            speeds.append(np.linalg.norm(data.subtree_linvel[1]))
            spins.append(np.linalg.norm(data.subtree_angmom[1]))
            carried.append(auditor.limbs_carry())
    assert not sim.failures.any()
    return max(speeds), max(spins) / np.mean(carried)


def parabola_error(creature, kind):
    """Metres off the parabola in 2 s of flailing flight."""
    sim, auditor = Simulation(creature, 2, ground=None), Auditor(creature)
    sim.qvel[:, :3] = launch = np.array([1.0, -2.0, 8.0])
    start, errors = auditor.load(sim, 0).subtree_com[1].copy(), []
    for step, excitation in enumerate(excitations(sim, 2, 1, kind), 1):
        sim.step(excitation)
        time = step * 8 * sim.timestep
        expected = start + launch * time + np.array([0, 0, -G / 2]) * time**2
        errors.append(np.linalg.norm(auditor.load(sim, 0).subtree_com[1] - expected))
    return max(errors)


def travel_on_ice(creature, kind):
    """Metres that the centre of mass moves sideways in 10 s."""
    sim, auditor = Simulation(creature, 4, friction=0), Auditor(creature)
    start = auditor.load(sim, 0).subtree_com[1, :2].copy()
    for excitation in excitations(sim, 10, 2, kind):
        sim.step(excitation)
    assert not sim.failures.any()
    return max(np.linalg.norm(auditor.load(sim, i).subtree_com[1, :2] - start) for i in range(sim.count))


def cone_excess(creature, kind, friction=0.7):
    """Over single substeps: the greatest pull, in weights, and the greatest friction over its Coulomb limit."""
    sim, weight = Simulation(creature, 8, friction=friction), creature.mass * G
    pull, excess = 0.0, 0.0
    for excitation in excitations(sim, 2, 3, kind, substeps=1):
        before = sim.momentum
        sim.step(excitation, substeps=1)
        forces = sim.contact_force / weight
        felt = (sim.momentum - before) / sim.timestep / weight + [0, 0, 1]
        assert abs(felt - forces.sum(1)).max() < 1e-3, "the sensed forces are not those that move it"
        pull = max(pull, -forces[..., 2].min())
        excess = max(excess, (np.linalg.norm(forces[..., :2], axis=2) / (friction * forces[..., 2] + 1e-9)).max() - 1)
    return pull, excess


def slide_on_slope(degrees_over, friction=0.6):
    """Metres that a table moves in 10 s, after a second to settle, on a slope near the friction angle."""
    angle = np.arctan(friction) + np.radians(degrees_over)
    sim = Simulation(table(), 1, ground=Plane((np.tan(angle), 0)), friction=friction)
    rotation = np.array([np.cos(angle / 2), 0, -np.sin(angle / 2), 0])
    sim.qpos = np.r_[quaternion_matrix(rotation) @ sim.qpos[0, :3], rotation]
    sim.step(0, round(1 / sim.timestep))
    start = sim.centre_of_mass
    sim.step(0, round(10 / sim.timestep))
    return np.linalg.norm(sim.centre_of_mass - start)


def limp_drop(creature, seconds=12):
    """The greatest energy over the first; then the last speed (m/s) and the ground's force over the weight."""
    sim, auditor = Simulation(creature, 4), Auditor(creature)
    rng = np.random.default_rng(4)
    rotations = rng.normal(size=(3, 4))
    sim.qpos[1:, 3:7] = rotations / np.linalg.norm(rotations, axis=1, keepdims=True)
    for i in range(sim.count):
        data = auditor.load(sim, i)
        sim.qpos[i, 2] += 0.5 * creature.length_scale - (data.geom_xpos[1:, 2] - auditor.model.geom_rbound[1:]).min()
    first, peak = np.array([auditor.energy(sim, i) for i in range(sim.count)]), 0.0
    for _ in range(150):
        sim.step(0, substeps=3)
        peak = max(peak, *(auditor.energy(sim, i) / first[i] for i in range(sim.count)))
    sim.step(0, round(seconds / sim.timestep))
    sim.step(0)
    speeds = []
    for i in range(sim.count):
        auditor.load(sim, i)
        speeds.append(np.sqrt(auditor.model.body_mass[1:] @ (auditor.body_motions()[1] ** 2).sum(1) / creature.mass))
    assert not sim.failures.any()
    return peak, max(speeds), abs(sim.contact_force[..., 2].sum(1) / (creature.mass * G) - 1).max()


def limit_overshoot(creature, kind, strength):
    """Degrees, on the ground."""
    sim, worst = Simulation(creature, 16), 0.0
    sim.strength = strength
    lower, upper = np.array([axis.range for _, axis in creature.axes]).T
    for excitation in excitations(sim, 3, 5, kind):
        for _ in range(4):
            sim.step(excitation, substeps=2)
            worst = max(worst, np.maximum(sim.qpos[:, 7:] - upper, lower - sim.qpos[:, 7:]).max())
    assert not sim.failures.any()
    return np.degrees(worst)


def scaled_difference(creature, kind, heights=(0.05, 100.0), steps=8):
    """Leg lengths between the bodies of a tiny and a huge copy after the same moves on the ground."""
    places = []
    for height in heights:
        sim = Simulation(transformed(creature, height / creature.height), 4)
        for excitation in excitations(sim, steps * 8 * sim.timestep, 6, kind):
            sim.step(excitation)
        places.append(sim.body_positions / sim.creature.length_scale)
    return abs(places[0] - places[1]).max()


def energy_audit(sim, auditor, excitation_for, steps, after_substep=lambda: None):
    """For each creature, the most that its energy ever stands above its start plus its muscles' pulling work."""
    scale = np.array([muscle.optimal_length for muscle in sim.creature.muscles])
    allowed = np.array([auditor.energy(sim, i) for i in range(sim.count)])
    worst = np.zeros(sim.count)
    for _ in range(steps):
        excitation = excitation_for(sim)
        for _ in range(8):
            length, tension = sim.muscle_length, sim.muscle_tension
            sim.step(excitation, substeps=1)
            after_substep()
            allowed += (np.maximum(tension, sim.muscle_tension) * np.maximum(length - sim.muscle_length, 0)) @ scale
        energy = np.array([auditor.energy(sim, i) for i in range(sim.count)])
        # What it has lost is lost: it may not be drawn on later.
        worst, allowed = np.maximum(worst, energy - allowed), np.minimum(allowed, energy)
    return worst


def unexplained_energy(creature, kind):
    """In 3 s of thrashing on the ground, in units of weight x leg length."""
    sim = Simulation(creature, 4)
    drive = list(excitations(sim, 3, 7, kind))
    worst = energy_audit(sim, Auditor(creature), lambda _: drive.pop(), len(drive))
    return worst.max() / (creature.mass * G * creature.length_scale)
