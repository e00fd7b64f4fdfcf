import copy
from dataclasses import replace

import numpy as np
import pytest

from support.solid_shapes import ball, box, moving, run, sheet, stick
from support.solver_creatures import excitations, random_state, table
from thew.addon.samples.catalogue import sample_creature
from thew.solver import Simulation, ThewError
from thew.solver.mechanics.rotations import rotate
from thew.solver.runtime.recording import Recorder, replay
from thew.solver.solids import Solid, top_below
from thew.solver.take import load_take, save_take

FLOOR = sheet((-20, -20, 0), (40, 0, 0), (0, 40, 0), 100)


def among(creature, *solids, count=1, **settings):
    sim = Simulation(creature, count, **settings)
    sim.set_solids(solids)
    return sim


@pytest.mark.parametrize("friction", [0.1, 0.4])
def test_a_floor_of_many_triangles_is_as_smooth_as_a_plane_of_its_friction(friction):
    sims = among(table(), replace(FLOOR, friction=friction), ground=None), Simulation(table(), friction=friction)
    for sim in sims:
        run(sim, 0.2)
        sim.qvel[0, :2] = 8, 1
    for _ in range(40):
        for sim in sims:
            sim.step(0)
        assert sims[0].qpos == pytest.approx(sims[1].qpos, abs=1e-4)
    assert sims[0].contact_force[0, 0, 2] == pytest.approx(98.1, rel=0.01)


def test_a_thin_limb_rests_across_two_blades_between_its_ends():
    blades = [sheet((x, -1, 0), (0, 2, 0), (0, 0, 0.9)) for x in (-0.13, 0.21)]
    sim = among(stick(), *blades)
    run(sim, 2)
    assert sim.centre_of_mass[0] == pytest.approx((0, 0, 0.92), abs=2e-3) and abs(sim.qvel).max() < 1e-3


def test_it_passes_under_an_overhang_and_stops_in_a_corner():
    walls = sheet((4, -9, 0), (0, 18, 0), (0, 0, 2)), sheet((-9, 2, 0), (18, 0, 0), (0, 0, 2))
    room = [replace(each, friction=0) for each in (FLOOR, *walls, box((2, 0, 0.6), (1, 9, 0.2)))]
    sim = among(table(), *room, ground=None, gravity=(2, 1, -9.81))
    run(sim, 4)
    assert sim.centre_of_mass[0] == pytest.approx((3.38, 1.38, 0.3), abs=3e-3)


@pytest.mark.parametrize("name", ["biped", "quadruped", "monster"])
@pytest.mark.parametrize("who", ["the creature", "the wall"])
def test_nothing_tunnels_through_a_wall_of_no_thickness_at_20_metres_a_second(name, who):
    wall, creature = sheet((0, -30, -30), (0, 60, 0), (0, 0, 60), 30), sample_creature(name)
    ends = [(4, 0, 0), (4 - 20 * (who == "the wall"), 0, 0)]
    sim = among(creature, wall := moving(wall, (0, 1), ends), count=32, ground=None, gravity=0)
    random_state(sim, np.random.default_rng(0))
    sim.qvel[:, 0] = 20 * (who == "the creature")
    owners = [index for index, body in enumerate(creature.bodies) for _ in body.colliders]
    middles = [np.add(c.start, c.end) / 2 - body.pivot for body in creature.bodies for c in body.colliders]
    run(sim, 0.7)
    places = sim.body_positions[:, owners] + rotate(sim.body_rotations[:, owners], np.array(middles))
    assert (places[..., 0] < wall.pose_at(sim.time[0])[0][0]).all()


def test_a_moving_slab_carries_each_creature_by_its_own_clock():
    slab = moving(box((0, 0, 0), (3, 3, 0.2)), (0, 0.2, 2, 2.2), [(0, 0, -0.1)] * 2 + [(1, 0.5, 0.4)] * 2)
    sim = among(table(), slab, count=2, ground=None)
    run(sim, 1)
    sim.reset([1])
    run(sim, 1.5)
    assert sim.time[0] - sim.time[1] == pytest.approx(1, abs=0.03)
    assert sim.centre_of_mass == pytest.approx(slab.pose_at(sim.time)[0] + (0, 0, 0.4), abs=4e-3)


@pytest.mark.parametrize("mass", [0.1, 10, 1000])
def test_a_blow_on_a_prop_keeps_the_momentum_and_adds_no_energy(mass):
    prop = box((1, 0.02, 1), (0.3, 0.3, 0.3), mass=mass)
    sim = among(creature := stick(), prop, ground=None, gravity=0)
    sim.qvel[0, 0] = 3
    run(sim, 0.3)
    before, began = sim.prop_poses[0, 0, :3], sim.time[0]
    sim.step(0, 8)
    velocity = (sim.prop_poses[0, 0, :3] - before) / (sim.time[0] - began)
    assert sim.momentum[0] + mass * velocity == pytest.approx((3 * creature.mass, 0, 0), abs=0.01 + 1e-5 * mass)
    assert 0.7 < velocity[0] / (3 * creature.mass / (creature.mass + mass)) < 1.4


@pytest.mark.parametrize("mass", [0.02, 5])
def test_it_stands_on_props_however_light(mass):
    props = [box((x, 0, 0.1), (0.3, 1.5, 0.2), f"beam {x}", mass=mass) for x in (-0.6, 0.6)]
    sim = among(table(), *props)
    sim.qpos[0, 2] += 0.25
    run(sim, 3)
    assert sim.centre_of_mass[0] == pytest.approx((0, 0, 0.5), abs=4e-3) and abs(sim.qvel).max() < 0.01
    assert sim.prop_poses[0, :, :3] == pytest.approx(np.array([(-0.6, 0, 0.1), (0.6, 0, 0.1)]), abs=4e-3)


def test_a_stack_of_props_stands_until_a_thrown_one_knocks_it_over():
    stack = [box((3, 0, 0.15 + 0.3 * level), (0.3, 0.3, 0.3), f"crate {level}", mass=2) for level in range(3)]
    thrown = moving(ball((0, 0, 0), 0.1, mass=4), (2, 2.1), [(3, -1.5, 1), (3, -0.8, 1)])
    sim = among(table(), *stack, thrown)
    run(sim, 2)
    assert sim.prop_poses[0, :3, :3] == pytest.approx(np.array([each.positions[0] for each in stack]), abs=2e-3)
    run(sim, 3)
    assert sim.prop_poses[0, 2, 1] > 0.5 and sim.prop_poses[0, 2:, 2] == pytest.approx([0.15, 0.1], abs=3e-3)


def littered():
    swing = moving(ball((0, 0, 0), 0.2), (0, 0.5, 1), [(0, -1, 0.5), (0, 0, 0.4), (0, -1, 0.5)])
    crates = [
        box((0.3 * i - 0.3, 0.45, 0.1 + 0.21 * (i == 2)), (0.4, 0.2, 0.2), f"crate {i}", mass=1) for i in (0, 2, 3)
    ]
    return [swing, sheet((-3, -3, -0.3), (6, 0, 0.6), (0, 6, 0), 12), *crates, ball((0, 0, 1.2), 0.1, "toy", mass=0.5)]


def test_the_same_bits_whatever_the_batch():
    creature, found = sample_creature("quadruped"), []
    for count, place in ((1, 0), (21, 18)):
        sim, others = among(creature, *littered(), count=count), np.arange(count) != place
        sim.push[others, 0] = (0, 90, 0)
        own = excitations(Simulation(creature), 2.5, 1, "all-or-nothing")
        for step, excitation in enumerate(excitations(sim, 2.5, 2, "random")):
            excitation[place] = next(own)
            sim.step(excitation)
            sim.reset(others & (np.arange(count) == step))
        found.append([(each[place] + 0.0).tobytes() for each in (sim.qpos, sim.qvel, sim.prop_poses)])
    assert found[0] == found[1]


def test_a_state_carries_its_clock_and_its_props():
    sim = among(sample_creature("quadruped"), *littered(), count=2)
    run(sim, 0.6)
    sim.reset([1])
    assert sim.prop_poses[1, -1, :3] == pytest.approx((0, 0, 1.2), abs=1e-3) and sim.prop_poses[0, -1, 2] < 1
    sim.restore_state(state := sim.save_state([0]), [1])
    twin = copy.deepcopy(sim)
    run(sim, 0.5)
    run(twin, 0.5)
    assert np.array_equal(*sim.prop_poses) and np.array_equal(*sim.qpos) and np.array_equal(twin.qpos, sim.qpos)
    sim.set_solids([])
    with pytest.raises(ThewError, match="other solids"):
        sim.restore_state(state)


def test_a_take_holds_its_solids_and_props_and_replays_exactly(tmp_path):
    sim = among(sample_creature("quadruped"), *littered())
    recorder = Recorder(sim._stepper)
    for _ in range(40):
        recorder.note_step(8)
        sim.step(0)
    save_take(recorder.take(), tmp_path / "take.npz")
    take = load_take(tmp_path / "take.npz")
    assert take.world_at(0).solids == tuple(littered())
    assert np.array_equal([poses[-1] for poses in take.props.values()], sim.prop_poses[0])
    assert np.array_equal(replay(take).props["toy"], take.props["toy"])
    with pytest.raises(ThewError, match="toy"):
        save_take(replace(take, props={"toy": np.zeros((3, 7))}), tmp_path / "bad.npz")


def test_the_surface_under_a_point_is_never_one_above_it():
    lift = moving(box((0, 0, 0), (1, 1, 0.2)), (0, 2), [(5, 0, 0), (5, 0, 2)])
    solids = [FLOOR, box((0, 0, 2), (2, 2, 0.2)), lift]
    points = [(0, 0, 1), (0, 0, 3), (1, 1, 3), (0.2, 0.2, 0), (30, 0, 1), (5, 0, 9), (5, 0, 9)]
    assert top_below(solids, points, [0] * 6 + [1]) == pytest.approx([0, 2.1, 2.1, 0, -np.inf, 0.1, 1.1])
    assert top_below([], np.zeros((2, 4, 3))).shape == (2, 4)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"triangles": [(0, 1, 9)]}, "indices"),
        ({"triangles": [(0, 1, 1)]}, "no faces"),
        ({"triangles": np.zeros((500_001, 3))}, "limit"),
        ({"vertices": np.full((3, 3), np.nan)}, "finite"),
        ({"times": [0, 1]}, "positions"),
        ({"rotations": [(0, 0, 0, 0)]}, "not zero"),
        ({"mass": -1}, "negative"),
    ],
)
def test_a_wrong_solid_is_refused(changes, cause):
    with pytest.raises(ThewError, match=cause):
        Solid(**{"name": "x", "vertices": np.eye(3), "triangles": [(0, 1, 2)]} | changes)
