import bpy  # noqa: F401
import numpy as np
import pytest
from mathutils import Euler, Quaternion

from thew.solver.mechanics import rotations
from thew.solver.mechanics.posing import quaternion_matrix, unit

ORDERS = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]
RANDOM = unit(np.random.default_rng(0).normal(size=(100, 4)))


def test_matrices_and_vectors_round_trip_through_half_turns():
    turns = np.r_[RANDOM, np.eye(4)]
    for back in (rotations.from_matrix(quaternion_matrix(turns)), rotations.from_vector(rotations.to_vector(turns))):
        assert abs((back * turns).sum(1)) == pytest.approx(1)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("unwrap", [False, True])
def test_euler_angles_mean_what_blender_takes_them_to(order, unwrap):
    angles = rotations.to_euler(rotations.continuous(RANDOM), order, unwrap)
    assert np.allclose([Euler(each, order).to_matrix() for each in angles], quaternion_matrix(RANDOM), atol=1e-4)
    assert np.allclose(quaternion_matrix(rotations.from_euler(angles, order)), quaternion_matrix(RANDOM))


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("axis", range(3))
def test_two_turns_about_any_axis_are_one_straight_euler_channel(order, axis):
    vectors = np.outer(np.linspace(0, 4 * np.pi, 33), np.eye(3)[axis])  # lands exactly on gimbal lock
    assert np.allclose(rotations.in_mode(rotations.from_vector(vectors), order), vectors, atol=1e-6)


def test_axis_angle_runs_on_through_whole_turns():
    turns = rotations.from_vector(np.outer(np.linspace(0, 4 * np.pi, 33), unit([1, 2, 3])))
    values = rotations.in_mode(turns, "AXIS_ANGLE")
    assert abs(np.diff(values, axis=0)).max() < 0.4
    assert np.allclose([Quaternion(row[1:], row[0]).to_matrix() for row in values], quaternion_matrix(turns), atol=1e-5)
