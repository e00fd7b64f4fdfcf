from dataclasses import replace

import mujoco
import numpy as np
import pytest

from support import solver_measures as measure
from support.solver_creatures import excitations, in_mujoco, random_creature, random_state
from thew.addon.samples.catalogue import sample_creature
from thew.solver import Simulation
from thew.solver.body.creature import Joint
from thew.solver.body.mjcf import creature_to_mjcf
from thew.solver.mechanics.posing import quaternion_matrix


@pytest.mark.parametrize("seed", range(20))
def test_joint_accelerations_of_random_trees(seed):
    assert measure.acceleration_error(random_creature(seed, bodies=3 + seed), seed) < 1e-4


def test_joint_accelerations_under_full_muscle_load(creature):
    assert measure.acceleration_error(creature, 0, loaded=True) < 1e-4


def test_the_motion_under_full_muscle_load(creature, request):
    if creature.toes:
        request.applymarker(pytest.mark.xfail(reason="the biped with toes and girdles is 12% off", strict=True))
    assert measure.loaded_motion_error(creature) < 0.1 < measure.loaded_motion_error(creature, mujoco_strength=0.5)


def test_muscle_lengths_and_forces(creature):
    assert measure.muscle_error(creature, 0) < 1e-4


def test_muscles_that_do_not_wrap():
    assert measure.muscle_error(random_creature(5, straight=1.0), 1) < 1e-4


def test_poses_and_momentum(creature):
    sim, auditor = Simulation(creature, 3, ground=None), measure.Auditor(creature)
    random_state(sim, np.random.default_rng(0))
    data = auditor.load(sim, 2)
    np.testing.assert_allclose(sim.body_positions[2], data.xpos[1:], atol=1e-5)
    np.testing.assert_allclose(quaternion_matrix(sim.body_rotations[2]).reshape(-1, 9), data.xmat[1:], atol=1e-5)
    np.testing.assert_allclose(sim.centre_of_mass[2], data.subtree_com[1], atol=1e-5)
    np.testing.assert_allclose(sim.momentum[2] / creature.mass, data.subtree_linvel[1], atol=1e-4)
    np.testing.assert_allclose(sim.angular_momentum[2], data.subtree_angmom[1], atol=1e-4 * creature.mass)


def test_the_export_moves_alike_under_its_muscles():
    creature = sample_creature("quadruped")
    sim, (model, data) = Simulation(creature, ground=None, self_collision=False), in_mujoco(creature)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    assert model.opt.timestep == pytest.approx(sim.timestep)
    np.testing.assert_allclose(sim.qpos[0], data.qpos, atol=1e-6)
    for excitation in excitations(sim, 16 * sim.timestep, 0, "random"):
        sim.step(0.05 * excitation)
        data.ctrl[:] = 0.05 * excitation[0]
        mujoco.mj_step(model, data, nstep=8)
    np.testing.assert_allclose(sim.activation[0], data.act, atol=1e-5)
    assert abs(sim.qpos[0, 7:] - data.qpos[7:]).max() < 0.1 * abs(data.qpos[7:]).max()


def test_fixed_joints_are_merged_exactly():
    creature = random_creature(3, bodies=16, kinds=("driven", "fixed"))
    assert sum(body.joint == Joint("fixed") for body in creature.bodies) > 4
    assert measure.acceleration_error(creature, 0) < 1e-4


def test_force_through_each_joint():
    creature = measure.without_springs(random_creature(4, kinds=("passive",)))
    sim, (model, data) = Simulation(creature, ground=None, self_collision=False), in_mujoco(creature)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    random_state(sim, np.random.default_rng(0), share=0.3)
    data.qpos[:], data.qvel[:] = sim.qpos[0], sim.qvel[0]
    mujoco.mj_forward(model, data)
    mujoco.mj_rnePostConstraint(model, data)
    sim.step(0, substeps=1)
    np.testing.assert_allclose(sim.joint_force[0], data.cfrc_int[1:, 3:], atol=1e-4 * abs(data.cfrc_int).max())


def test_awkward_names_stay_text():
    creature = random_creature(0, bodies=2, kinds=("passive",))
    root, limb = creature.bodies
    odd = replace(creature, bodies=(replace(root, name="world"), replace(limb, name='<a b="肘"/>\x01', parent="world")))
    model = mujoco.MjModel.from_xml_string(creature_to_mjcf(odd))
    assert [model.body(i).name for i in (1, 2)] == ["world_", '<a b="肘"/>_']
