import numpy as np
import pytest

from support import solver_measures as measure
from support.solver_creatures import excitations
from thew.solver import Simulation


def test_flailing_in_space_gains_no_momentum(creature, drive):
    speed, spin = measure.drift_in_space(creature, drive)
    assert speed < 1e-3
    assert spin < 1e-3


def test_free_fall_follows_the_parabola(creature, drive):
    assert measure.parabola_error(creature, drive) < 1e-4


def test_nothing_moves_it_sideways_on_ice(creature, drive):
    assert measure.travel_on_ice(creature, drive) < 1e-5


def test_a_limp_drop_gains_no_energy_and_comes_to_rest(creature):
    peak, speed, weight_error = measure.limp_drop(creature)
    assert peak < 1.01
    assert speed < 0.01
    assert weight_error < 0.01


def test_thrashing_gains_no_energy_beyond_the_muscles_work(creature):
    assert measure.unexplained_energy(creature, "all-or-nothing") < 0.05


def test_light_limbs_against_the_ground_give_no_free_kick(creature):
    sim, fastest = Simulation(creature, 64), 0.0
    for excitation in excitations(sim, 6, 0, "all-or-nothing"):
        before = sim.momentum[:, 2]
        sim.step(excitation)
        fastest = max(fastest, (sim.momentum[:, 2] - np.maximum(before, 0)).max() / creature.mass)
    assert fastest < 0.8 * creature.length_scale / creature.time_scale


def test_a_push_is_the_only_change_of_momentum(creature):
    sim = Simulation(creature, 2, gravity=(0, 0, 0), ground=None)
    sim.push[1, -1] = (30, 0, -10)
    sim.step(1, substeps=20)
    np.testing.assert_allclose(sim.momentum, np.outer([0, 20 * sim.timestep], (30, 0, -10)), atol=1e-4)


def test_gravity_is_each_creatures_own_and_can_change(creature):
    sim = Simulation(creature, 3, ground=None)
    sim.gravity = [(0, 0, -1.6), (2, 0, 0), (0, 0, 0)]
    sim.step(0, substeps=10)
    sim.gravity[2] = (0, 3, 0)
    sim.step(0, substeps=10)
    assert sim.momentum / (creature.mass * sim.timestep) == pytest.approx(
        np.array([(0, 0, -32), (40, 0, 0), (0, 30, 0)]), abs=1e-3
    )
