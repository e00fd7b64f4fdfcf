"""The NumPy kinematics and dynamics, against MuJoCo."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest

from support.solver_creatures import in_mujoco, random_creature
from support.solver_measures import without_springs
from thew.solver.mechanics import rotations
from thew.solver.mechanics.clip_poses import body_centres
from thew.solver.mechanics.inverse_dynamics import inverse_dynamics
from thew.solver.mechanics.inverse_kinematics import inverse_kinematics, joint_angles
from thew.solver.mechanics.jacobian import ROOT_DOFS, Jacobian
from thew.solver.mechanics.posing import pose_bodies, pose_creature, pose_frames, unit
from thew.solver.motion.motion import Motion

CREATURE = without_springs(random_creature(7, bodies=10, kinds=("driven", "passive", "fixed")))


def pose_of(qpos):
    return pose_frames(CREATURE, qpos[:3], qpos[3:7], qpos[7:])


@pytest.fixture
def posed():
    """MuJoCo's model and data in a random pose, and the matrix from its velocities to ours."""
    (model, data), rng = in_mujoco(CREATURE), np.random.default_rng(0)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    data.qpos[:] = np.r_[rng.normal(size=3), unit(rng.normal(size=4)), rng.uniform(*CREATURE.ranges)]
    mujoco.mj_forward(model, data)
    to_ours = np.eye(model.nv)
    to_ours[3:6, 3:6] = data.xmat[1].reshape(3, 3)  # its root spins about the root's own axes
    return model, data, to_ours


def test_poses_and_jacobians(posed):
    model, data, to_ours = posed
    pose, bodies = pose_of(data.qpos), range(len(CREATURE.bodies))
    jacobian, centres = Jacobian(CREATURE, pose), body_centres(CREATURE, pose)
    assert centres == pytest.approx(data.xipos[1:])
    assert pose_bodies(CREATURE, data.qpos[:3], data.xquat[1:]).positions == pytest.approx(data.xpos[1:])
    linear, angular = np.zeros((2, len(bodies), 3, model.nv))
    for body in bodies:
        mujoco.mj_jacBodyCom(model, data, linear[body], angular[body], body + 1)
    assert jacobian.linear(bodies, centres) @ to_ours == pytest.approx(linear, abs=1e-9)
    assert jacobian.angular(bodies) @ to_ours == pytest.approx(angular, abs=1e-9)
    whole = np.average(linear, 0, CREATURE.masses)
    assert jacobian.mean(centres, CREATURE.masses) @ to_ours == pytest.approx(whole, abs=1e-9)


def test_inverse_dynamics(posed):
    (model, data, to_ours), span = posed, 1e-4
    data.qvel[:], data.qacc[:] = np.random.default_rng(1).normal(size=(2, model.nv)) * [[2], [20]]
    mujoco.mj_inverse(model, data)
    before, after = data.qpos.copy(), data.qpos.copy()
    for qpos, time in ((before, -span), (after, span)):
        mujoco.mj_integratePos(model, qpos, data.qvel + data.qacc * time / 2, time)
    torques = inverse_dynamics(CREATURE, pose_of(before), pose_of(data.qpos), pose_of(after), span).torques
    assert torques @ to_ours == pytest.approx(data.qfrc_inverse, abs=1e-5 * abs(data.qfrc_inverse).max())


def test_joint_angles_come_back_from_rotations_and_stop_at_their_limits():
    angles = np.random.default_rng(2).uniform(*CREATURE.ranges, (20, len(CREATURE.axes)))
    turned = pose_frames(CREATURE, np.zeros(3), (0.5, 0.5, -0.5, 0.5), angles).rotations
    assert joint_angles(CREATURE, turned) == pytest.approx(angles, abs=1e-6)
    beyond = np.eye(len(CREATURE.axes))[:1] * (CREATURE.ranges[1, 0] + 0.3)
    assert joint_angles(CREATURE, pose_creature(CREATURE, beyond).rotations)[0, 0] == CREATURE.ranges[1, 0]


def test_inverse_kinematics_reaches_a_point_with_only_the_axes_given():
    tip, stance = [CREATURE.axis_bodies[-1]], np.zeros((1, len(CREATURE.axes)))
    axes = np.flatnonzero(Jacobian(CREATURE, pose_creature(CREATURE)).carried[tip[0], ROOT_DOFS:])
    wanted = pose_creature(CREATURE, stance + 0.3 * CREATURE.ranges[1]).place(CREATURE, tip, CREATURE.centres[tip])

    def goals(pose, jacobian):
        place = pose.place(CREATURE, tip, CREATURE.centres[tip])
        yield wanted - place, jacobian.linear(tip, place)

    start = CREATURE.pivots[0], rotations.IDENTITY, stance
    roots, angles = inverse_kinematics(CREATURE, goals, start, axes, CREATURE.ranges, damping=1e-5)
    assert pose_creature(CREATURE, angles).place(CREATURE, tip, CREATURE.centres[tip]) == pytest.approx(
        wanted, abs=1e-5
    )
    assert (roots == CREATURE.pivots[0]).all()
    assert abs(angles).max() > 0.1 and not np.delete(angles, axes, 1).any()


def test_a_cycle_goes_on_and_any_other_motion_holds_its_ends():
    roots, turns = np.array([(0, 0, 1), (1, 0, 2), (2, 0, 1)], float), np.array([[1.0], [-1], [1]]) * rotations.IDENTITY
    cycle = Motion(2.0, True, roots, turns, np.array([[0.0], [1], [0]]), np.array([[True], [False], [True]]))
    going, held = (each.at(np.array([-0.75, 4.25])) for each in (cycle, replace(cycle, cycle=False)))
    assert going.root_positions.tolist() == [[-0.75, 0, 1.75], [4.25, 0, 1.25]]
    assert going.root_rotations.tolist() == [[1, 0, 0, 0]] * 2
    assert (going.angles.tolist(), going.planted.tolist()) == ([[0.75], [0.25]], [[False], [True]])
    assert held.root_positions.tolist() == [[0, 0, 1], [2, 0, 1]]
