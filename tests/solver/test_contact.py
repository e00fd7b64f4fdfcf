from dataclasses import replace

import numpy as np
import pytest

from support import solver_measures as measure
from support.solver_creatures import rod, table
from thew.addon.samples.catalogue import sample_creature
from thew.solver import Creature, Simulation
from thew.solver.body.creature import Axis, Body, Collider, Joint
from thew.solver.ground import Box, HeightField, Plane
from thew.solver.mechanics.posing import quaternion_matrix

G = 9.81


def ball(radius=0.1):
    centre, inertia = (0, 0, radius), (0.4 * radius**2,) * 3 + (0, 0, 0)
    return Creature(
        "ball",
        2 * radius,
        (Body("ball", None, centre, 1.0, centre, inertia, None, (Collider(centre, centre, radius),)),),
    )


def settle(sim, seconds):
    sim.step(0, round(seconds / sim.timestep))


def test_contact_never_pulls_and_stays_in_the_cone(creature, drive):
    pull, excess = measure.cone_excess(creature, drive)
    assert pull <= 0
    assert excess < 0.02


def test_it_holds_just_under_the_friction_angle():
    assert measure.slide_on_slope(-2) < 1e-3


def test_it_slides_just_over_the_friction_angle_as_coulomb_says():
    acceleration = G * np.sin(np.radians(2)) / np.cos(np.arctan(0.6))
    assert measure.slide_on_slope(2) == pytest.approx(acceleration * (11**2 - 1) / 2, rel=0.02)


def test_each_creature_stops_in_its_own_braking_distance():
    sim = Simulation(table(height=0.1), 3, friction=[0.2, 0.5, 1.0])
    settle(sim, 0.3)
    sim.qvel[:, :2] = (1.2, 1.6)
    settle(sim, 2)
    np.testing.assert_allclose(sim.qpos[:, :2], np.outer(2**2 / (2 * G * sim.friction), (0.6, 0.8)), rtol=0.04)


def test_a_ball_rolls_down_a_slope_without_slipping():
    sim = Simulation(ball(), ground=Plane((-0.2, 0)))
    settle(sim, 1)
    assert np.linalg.norm(sim.qvel[0, :3]) == pytest.approx(5 / 7 * G * np.sin(np.arctan(0.2)), rel=0.02)


def test_a_height_field_that_is_a_plane_acts_like_one():
    x = np.arange(-40, 41) * 0.25
    sim = Simulation(ball(), 2, ground=Plane((-0.2, 0.1)))
    sim.set_ground(HeightField(np.add.outer(-0.2 * x, 0.1 * x), 0.25, (-10, -10)), creatures=[1])
    settle(sim, 1.5)
    assert sim.qpos[0, 0] > 1
    np.testing.assert_allclose(sim.qpos[1, :3], sim.qpos[0, :3], atol=2e-3)


def test_each_creature_rests_on_its_own_height_field():
    rng = np.random.default_rng(0)
    fields = [HeightField(rng.random((6, 7)) * 0.03 + level, 0.4, repeats=bool(level % 2)) for level in range(20)]
    sim = Simulation(table(), 20)
    for index, field in enumerate(fields):
        sim.set_ground(field, [index])
    sim.reset()
    sim.qpos[:, :3] += (7.3, -9.1, 0.04)
    settle(sim, 2)
    feet = np.array([collider.start for collider in sim.creature.bodies[0].colliders]) - (0, 0, 0.3)
    for field, qpos in zip(fields, sim.qpos, strict=True):
        x, y, z = (qpos[:3] + feet @ quaternion_matrix(qpos[3:7]).T).T
        assert np.sort(z - 0.02 - field.height_at(x, y))[:2] == pytest.approx(0, abs=1e-3)
    assert sim.contact_force[:, 0, 2] == pytest.approx(10 * G, rel=0.01)


def test_a_step_stops_a_ball_at_its_face_and_adds_no_energy():
    heights = np.repeat(np.r_[np.zeros(50), np.full(10, 0.3)][:, None], 2, 1)
    sim = Simulation(ball(), ground=HeightField(heights, 0.02), friction=0)
    sim.qvel[0, 0] = 1
    for _ in range(150):
        sim.step(0)
        assert sim.qpos[0, 0] < 0.9
        assert sim.qvel[0, :3] @ sim.qvel[0, :3] / 2 + G * (sim.qpos[0, 2] - 0.1) < 0.505
    assert sim.qpos[0, 0] > 0.3 or sim.qvel[0, 0] < 0


def test_a_wall_stops_only_the_creature_that_has_it():
    sim = Simulation(ball(), 2, friction=0)
    sim.set_boxes([Box((1.5, 0, 0), (1, 4, 4))], creatures=[1])
    sim.qvel[:, 0] = 1
    settle(sim, 2)
    assert sim.qpos[0, 0] == pytest.approx(2, abs=0.01)
    assert 0.5 < sim.qpos[1, 0] < 0.91


def test_a_capsule_lies_across_a_ledge():
    sim = Simulation(Creature("log", 0.2, (rod("log", None, (-0.3, 0, 1.1), (0.3, 0, 1.1), 0.1),)))
    sim.set_boxes([Box((0, 0, 0.5), (2, 0.3, 1), rotation=(0.5**0.5, 0, 0, 0.5**0.5))])
    settle(sim, 1)
    assert sim.centre_of_mass[0, 2] == pytest.approx(1.1, abs=0.005)


def test_soles_stand_flat_and_share_the_weight():
    sim = Simulation(table())
    settle(sim, 1)
    assert abs(sim.qpos[0, 4:7]).max() < 1e-5
    assert sim.qpos[0, 2] == pytest.approx(0.3, abs=2e-4)


@pytest.mark.parametrize(("weights", "holds"), [(1.3, True), (0.8, False)])
@pytest.mark.parametrize("gravity", [(0, 0, G), (G, 0, 0)], ids=["ceiling", "wall"])
def test_a_grip_holds_up_to_its_force(weights, holds, gravity):
    sim = Simulation(table(height=0.05, grip=weights * 10 * G), friction=0)
    sim.grip = 1
    settle(sim, 0.2)
    for share in np.linspace(0, 1, 50):
        sim.gravity = np.multiply(gravity, share) + np.array([0, 0, -G]) * (1 - share)
        sim.step(0)
        assert (
            np.linalg.norm(sim.contact_force[0, 0] * (1, 1, sim.contact_force[0, 0, 2] < 0)) < 1.02 * weights * 10 * G
        )
    settle(sim, 1)
    assert (np.linalg.norm(sim.qpos[0, :3] - (0, 0, 0.05)) < 1e-3) == holds
    sim.grip = 0
    settle(sim, 0.3)
    assert np.linalg.norm(sim.qpos[0, :3]) > 0.3


def test_a_grip_does_not_act_at_a_distance_and_adds_no_energy():
    creature = table(grip=500)
    sim, auditor = Simulation(creature, 2, gravity=(0, 0, 0)), measure.Auditor(creature)
    sim.qpos[:, 2] += 0.002
    sim.qvel[1] = (0.3, 0, -0.5, 0.5, 0.3, 0)
    energies = []
    for step in range(100):
        sim.grip = step % 3 > 0
        energies.append(auditor.energy(sim, 1) - creature.mass * G * sim.centre_of_mass[1, 2])
        sim.step(0, substeps=2)
    assert not sim.qvel[0].any()
    assert max(energies) <= energies[0] * 1.001
    assert energies[-1] < 0.5 * energies[0]


def tongs():
    """Two jaws on one handle, each free to swing through the other's place."""
    hinge = Joint("driven", (Axis((0, 0, 1), (-1.5, 1.5), damping=0.5),))
    jaws = (rod(name, "handle", (0, y, 0), (0.5, y, 0), 0.04, hinge) for name, y in (("left", 0.15), ("right", -0.15)))
    return Creature("tongs", 0.1, (rod("handle", None, (0, -0.15, 0), (0, 0.15, 0), 0.04), *jaws))


@pytest.mark.parametrize("collide", [True, False])
def test_limbs_stop_each_other(collide):
    sim = Simulation(tongs(), gravity=(0, 0, 0), self_collision=collide, ground=None)
    sim.set_motors(5, torque=(-5, 5))
    settle(sim, 3)
    touching = np.arcsin((0.15 - 0.04) / 0.5)
    assert abs(sim.qpos[0, 7:]) == pytest.approx(touching if collide else 1.5, abs=0.01)
    sim.step(0)
    forces = sim.self_contact_force[0]
    assert forces[1, 1] == pytest.approx(collide * 5 / (0.5 * np.cos(touching)), rel=0.02)
    np.testing.assert_array_equal(forces[1], -forces[2])


def test_pairs_that_touch_at_rest_are_left_out_and_listed():
    creature = tongs()
    fat = tuple(replace(body, colliders=(replace(body.colliders[0], radius=0.2),)) for body in creature.bodies)
    sim = Simulation(replace(creature, bodies=fat), gravity=(0, 0, 0), ground=None)
    sim.step(0)
    assert sim.pairs_touching_at_rest == [("left", "right")]
    assert not sim.qvel.any()
    assert Simulation(creature).pairs_touching_at_rest == []


@pytest.mark.parametrize("name", ["biped", "quadruped", "monster"])
def test_nothing_collides_in_the_stance(name):
    sim = Simulation(sample_creature(name), gravity=(0, 0, 0), ground=None)
    sim.step(0, substeps=1)
    assert not sim.self_contact_force.any()
