from dataclasses import replace

import numpy as np
import pytest

from support.solid_shapes import run
from support.solver_creatures import excitations, random_creature, random_state, table
from support.solver_fluids import PLATE, energy_in_water, force_error_against_mujoco, lone_body
from thew.addon.samples.catalogue import sample_creature
from thew.solver import Simulation, ThewError
from thew.solver.body.hulls import BLUNT_DRAG, BROADSIDE_DRAG, LIFT_SLOPE, SLENDER_DRAG
from thew.solver.fluid import DEEP, Fluid, Scales
from thew.solver.runtime import Batch
from thew.solver.runtime.recording import Recorder, replay
from thew.solver.take import load_take, save_take


def immersed(creature, count=1, gravity=0, **fluid):
    sim = Simulation(creature, count, gravity=gravity, ground=None)
    sim.set_fluid(Fluid(**fluid))
    return sim


def test_drag_and_the_forces_of_added_mass_are_mujocos(creature):
    assert force_error_against_mujoco(creature) < 0.01


def test_a_ball_carries_half_its_volume_of_water_along():
    sim = immersed(lone_body((0.2, 0.2, 0.2), density=250), water_level=DEEP)
    sim.push[0, 0] = (10, 0, 0)
    sim.step(0, 1)
    assert sim.momentum[0, 0] / sim.timestep == pytest.approx(10 * 250 / 750, rel=0.01)


@pytest.mark.parametrize("degrees", [2, 10, 45, 90])
def test_a_wing_lifts_and_drags_as_stated(degrees):
    sine, cosine, wing = np.sin(np.radians(degrees)), np.cos(np.radians(degrees)), lone_body(PLATE, 1e5, "wing")
    sim = immersed(wing, wind=(-10 * cosine, 0, 10 * sine))
    sim.step(0, 1)
    force = sim.momentum[0] / sim.timestep / (0.5 * 1.2 * 100 * np.pi * PLATE[0] * PLATE[1])
    assert force @ (sine, 0, cosine) == pytest.approx(LIFT_SLOPE * sine * cosine, abs=0.003)
    thin = PLATE[2] / PLATE[0]
    friction = 2 * SLENDER_DRAG + 2 * (BLUNT_DRAG - SLENDER_DRAG) * sine / np.hypot(sine, thin * cosine)
    assert force @ (-cosine, 0, sine) == pytest.approx(BROADSIDE_DRAG * sine**2 + friction, rel=0.01)


def test_it_floats_as_deep_as_archimedes_says_and_drifts_with_a_keyed_current():
    fluid = {"times": (0, 5), "water_level": (1, 2), "current": [(0, 0, 0), (1, 0, 0)], "air_density": 0}
    sim = immersed(lone_body((0.2, 0.2, 0.2)), 2, (0, 0, -9.81), water_density=2000, **fluid)
    run(sim, 60, 64)
    bobbing = [run(sim, 0.1) or sim.centre_of_mass[0, 2] for _ in range(100)]
    sim.reset([1])
    run(sim, 0.5)
    assert np.mean(bobbing) == pytest.approx(2, abs=0.002) and sim.qvel[0, 0] == pytest.approx(1, abs=0.03)
    assert sim.centre_of_mass[1, 2] < 1.2 and sim.qvel[1, 0] < 0.05


def test_a_limp_body_gains_no_energy_in_still_water(creature):
    energies = energy_in_water(creature)
    assert (energies <= 1.01 * np.minimum.accumulate(energies) + 1e-4 * energies[0]).all()
    assert (energies[-1] < 0.2 * energies[0]).all()


@pytest.mark.parametrize(("way", "friction"), [((1, 0), 0.1), ((-1, 0), 0.25), ((0, 1), 0.6)])
def test_scales_have_a_friction_for_each_way(way, friction):
    sim = Simulation(table(0.05), friction=0.5)
    sim.set_scales(Scales(0.2, 0.5, 1.2))
    run(sim, 0.2)
    sim.qvel[0, :2] = 5 * np.array(way)
    run(sim, 0.4)
    speed, began = sim.qvel[0, :2] @ way, sim.time[0]
    run(sim, 0.2)
    assert (speed - sim.qvel[0, :2] @ way) / (sim.time[0] - began) == pytest.approx(friction * 9.81, rel=0.05)


def test_the_same_bits_whatever_the_batch_and_in_a_replay(tmp_path):
    creature, found = random_creature(1), []
    fluid = Fluid((0.1, 0.4), (0.3, 0, 0), (0, 5, 0), times=(0, 1))
    for count in (19, 1):
        sim = Simulation(creature, count)
        sim.set_fluid(fluid)
        sim.set_scales(Scales())
        recorder, own = Recorder(sim._stepper), excitations(Simulation(creature), 1, 1, "random")
        for step, excitation in enumerate(excitations(sim, 1, 2, "all-or-nothing")):
            excitation[0] = next(own)
            sim._storage.write(Batch.muscles.excitation, excitation)
            recorder.note_step(8)
            sim.step(excitation)
            sim.reset(np.arange(count) == step + 1)
        found.append(sim.body_positions[0])
    save_take(recorder.take(), tmp_path / "take.npz")
    take = load_take(tmp_path / "take.npz")
    assert (take.world_at(0).fluid, take.world_at(0).scales) == (fluid, Scales())
    assert np.array_equal(*found) and np.array_equal(replay(take).positions[-1], found[0])


def test_a_light_body_is_stable_in_a_gale_and_in_water():
    creature = sample_creature("monster")
    light = tuple(replace(b, mass=b.mass / 50, inertia=tuple(np.divide(b.inertia, 50))) for b in creature.bodies)
    sim = immersed(replace(creature, bodies=light), 8, water_level=0.5, wind=(30, 0, 0), current=(0, 3, 0))
    random_state(sim, np.random.default_rng(0))
    run(sim, 2)
    assert abs(sim.momentum / sim.creature.mass).max() < 35


@pytest.mark.parametrize("wrong", [{"wind": 3}, {"air_density": -1}, {"times": (1, 0)}, {"water_level": (1, 2)}])
def test_a_wrong_fluid_is_refused(wrong):
    with pytest.raises(ThewError, match=next(iter(wrong))):
        Fluid(**wrong)
