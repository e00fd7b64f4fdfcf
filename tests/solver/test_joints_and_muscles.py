from dataclasses import replace

import numpy as np
import pytest

from support import solver_measures as measure
from support.solver_creatures import excitations, random_creature, random_state, rod
from thew.solver import Creature, Simulation
from thew.solver.body.creature import Axis, Joint, Muscle, PathPoint
from thew.solver.mechanics.joint_strength import JointStrength
from thew.solver.mechanics.muscle_curves import force_length, force_velocity, passive_force
from thew.solver.mechanics.muscle_paths import muscle_geometry


def arm(kind="driven", stiffness=0.0, damping=0.0, muscles=()):
    """Two light segments on a trunk too heavy to move."""
    joint = Joint(kind, (Axis((0, 1, 0), (-2.6, 2.6), stiffness, damping),))
    trunk = rod("trunk", None, (-1, 0, 1), (0, 0, 1), 0.3, density=1e4)
    upper, lower = (
        rod("upper", "trunk", (0, 0, 1), (0.4, 0, 1), 0.04, joint),
        rod("lower", "upper", (0.4, 0, 1), (0.8, 0, 1), 0.04, joint),
    )
    return Creature("arm", 1.0, (trunk, upper, lower), muscles)


def over_the_top(**settings):
    """A muscle 5 cm above both joints."""
    points = (("trunk", -0.1), ("upper", 0.2), ("lower", 0.5))
    return Muscle("m", tuple(PathPoint(body, (x, 0, 1.05)) for body, x in points), 100.0, 0.2, **settings)


def floating(creature, count=1):
    return Simulation(creature, count, gravity=(0, 0, 0), self_collision=False, ground=None)


@pytest.mark.parametrize(("strength", "degrees"), [(1, 2), (10, 5)])
def test_limits_hold(creature, drive, strength, degrees):
    assert measure.limit_overshoot(creature, drive, strength) < degrees


def test_tension_is_continuous_and_never_negative():
    muscle = over_the_top(stance_stretch=1.1)
    sim = floating(arm(muscles=(muscle,)), 1801)
    sim.qpos[:, 7:] = np.linspace(-1.8, 1.8, sim.count)[:, None]
    stretch = sim.muscle_length[:, 0]
    assert stretch[[0, -1]] == pytest.approx([0.2, 2.0], abs=1e-5)
    for activation in (0, 0.5, 1):
        sim.activation = activation
        for speed in (-60, -10, 0, 2, 60):
            sim.qvel[:, 6:] = speed
            tension = sim.muscle_tension[:, 0] / muscle.max_force
            assert tension.min() >= 0
            assert abs(np.diff(tension)).max() < 0.006


def test_the_kernels_follow_the_muscle_curves_and_so_does_the_strength_of_joints(creature):
    sim, muscles = floating(creature, 64), JointStrength.of(creature)
    random_state(sim, np.random.default_rng(0), share=1.0, speed=np.geomspace(0.1, 100, 64)[:, None])
    sim.activation = 1
    length, velocity = sim.muscle_length, sim.muscle_speed / muscles.max_speeds
    assert velocity.min() < -1 and ((velocity > 0) & (velocity < 0.2)).any() and velocity.max() > 0.2
    active = force_length(length) * force_velocity(velocity)
    expected = active + muscles.elasticities * passive_force(length)
    np.testing.assert_allclose(sim.muscle_tension / muscles.forces, expected, atol=1e-5)

    wraps = np.array([muscle.wraps for muscle in creature.muscles])  # the others' moment arms change with the pose
    wrapping = JointStrength.of(replace(creature, muscles=tuple(each for each in creature.muscles if each.wraps)))
    forwards, backwards = wrapping.each_way(sim.qpos[:, 7:], sim.qvel[:, 6:])
    torques = (active * muscles.forces)[:, wraps] @ wrapping.arms
    np.testing.assert_allclose(forwards - backwards, torques, atol=1e-4 * abs(torques).max())


def test_paths_have_no_jump_and_moment_arms_keep_their_sign(creature):
    sim, arms = floating(creature, 33), muscle_geometry(creature)[1]
    wraps, rng = np.array([muscle.wraps for muscle in creature.muscles]), np.random.default_rng(0)
    optimal = np.array([muscle.optimal_length for muscle in creature.muscles])
    ranges = np.array([axis.range for _, axis in creature.axes])
    for index, (lower, upper) in enumerate(ranges):
        sim.qpos[:, 7:] = rng.uniform(*ranges.T)
        sim.qpos[:, 7 + index] = np.linspace(lower, upper, sim.count)
        found = -np.diff(sim.muscle_length, axis=0) * optimal / ((upper - lower) / (sim.count - 1))
        np.testing.assert_allclose(found[:, wraps], np.tile(arms[wraps, index], (sim.count - 1, 1)), atol=1e-4)


def test_a_straight_muscle_changes_sides_where_one_that_wraps_does_not():
    for wraps in (True, False):
        sim = floating(arm(muscles=(over_the_top(wraps=wraps),)), 2)
        sim.qpos[:, 8] = (2.3, 2.4)
        assert (np.diff(sim.muscle_length[:, 0]) > 0) == wraps


def test_one_muscle_turns_every_joint_it_spans():
    sim = floating(arm(stiffness=20, damping=3, muscles=(over_the_top(stance_stretch=1.0),)), 2)
    sim.strength[1] = 0.5
    sim.step(1, round(4 / sim.timestep))
    np.testing.assert_allclose(20 * sim.qpos[:, 7:], -0.05 * sim.muscle_tension[:, [0, 0]], rtol=0.01)
    assert sim.qpos[1, 7] / sim.qpos[0, 7] == pytest.approx(0.52, abs=0.03)


def test_activation_rises_quickly_and_falls_slowly():
    sim = floating(arm(muscles=(over_the_top(activation_time=0.05, deactivation_time=0.2),)))
    sim.step(5, round(0.05 / sim.timestep))
    assert 0.55 < sim.activation[0, 0] < 0.75
    sim.step(1, 500)
    sim.step(-5, round(0.05 / sim.timestep))
    assert 0.55 < sim.activation[0, 0] < 0.75


def test_a_passive_joint_swings_at_its_natural_frequency():
    creature = arm("passive", stiffness=2.0)
    creature = replace(creature, bodies=creature.bodies[:2])
    limb, sim = creature.bodies[1], floating(creature)
    period = 2 * np.pi * np.sqrt((limb.inertia[1] + limb.mass * 0.2**2) / 2.0)
    sim.qpos[0, 7] = 0.3
    sim.step(0, round(period / 2 / sim.timestep))
    assert sim.qpos[0, 7] == pytest.approx(-0.3, rel=0.05)


def test_motors_are_internal_and_of_finite_strength():
    sim = floating(arm(stiffness=10, damping=2), 2)
    sim.set_motors([[3], [8]], torque=(5, -100))
    sim.step(0, round(5 / sim.timestep))
    np.testing.assert_allclose(sim.qpos[:, 7:], [(0.3, -0.3), (0.5, -0.8)], atol=0.005)
    sim.set_motors(4, speed=(-3, 3))
    sim.step(0, round(5 / sim.timestep))
    np.testing.assert_allclose(sim.qpos[:, 7:], [(-0.4, 0.4)] * 2, atol=0.005)
    assert not sim.momentum.any()
    assert not sim.angular_momentum.any()


def test_a_speed_motor_reaches_its_speed():
    sim = floating(arm())
    sim.set_motors(50, speed=(1.5, -1))
    sim.step(0, round(0.5 / sim.timestep))
    assert sim.qvel[0, 6:] == pytest.approx((1.5, -1), rel=0.02)


def test_it_moves_alike_at_5_cm_and_at_100_m(creature, drive):
    assert measure.scaled_difference(creature, drive) < 1e-3


@pytest.mark.parametrize("light", ["tips", "root", "alternate"])
def test_mass_ratios_of_a_thousand_are_stable(light, drive):
    creature = random_creature(1, kinds=("driven",), straight=0)
    chosen = {"tips": lambda i: i not in creature.parents, "root": lambda i: i == 0, "alternate": lambda i: i % 2}[
        light
    ]
    masses = [0.005 if chosen(index) else 5.0 for index in range(len(creature.bodies))]
    bodies = (
        replace(b, mass=m, inertia=np.multiply(b.inertia, m / b.mass))
        for b, m in zip(creature.bodies, masses, strict=True)
    )
    sim = Simulation(replace(creature, bodies=tuple(bodies)), 16)
    for excitation in excitations(sim, 5, 0, drive):
        sim.step(excitation)
        assert sim.centre_of_mass[:, 2].max() < 2
    assert not sim.failures.any()
