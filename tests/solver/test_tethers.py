import numpy as np
import pytest

from thew.addon.samples.catalogue import sample_creature
from thew.solver.mechanics import rotations
from thew.solver.runtime import Batch
from thew.solver.runtime.stepper import Stepper
from thew.solver.runtime.tethers import tie
from thew.solver.units import DT


def hung(body, **settings):
    """A limp biped with no ground, tied by one body where that is in the stance."""
    creature = sample_creature("biped")
    stepper, index = Stepper(creature, 1, 1, True), creature.body_index.get(body, 0)
    stepper.scenery.set_ground(None, stepper.everyone)
    tie(stepper, [index], creature.pivots[[index]])
    stepper.storage.write(Batch.tethers.place, creature.pivots[index] / stepper.units.length)
    for name, value in settings.items():
        stepper.storage.write(getattr(Batch.tethers, name), value)
    return stepper, index


def place_of(stepper, body):
    return (
        stepper.root_positions()[0] + stepper.storage.read(Batch.link_states.position)[0, stepper.links.of_body[body]]
    )


def test_a_light_hand_on_a_very_stiff_tether_carries_the_whole_weight():
    stepper, hand = hung("hand.L", stiffness=2000, damping=100, most_force=50)
    forces = []
    for _ in range(600):
        stepper.step(8)
        forces.append(stepper.storage.read(Batch.tethers.force)[0, 0])
    assert hand > 0 and not stepper.failures.any()
    assert np.mean(forces[300:], 0) == pytest.approx((0, 0, 1), abs=0.02)
    assert np.linalg.norm(place_of(stepper, hand) - stepper.storage.read(Batch.tethers.place)[0, 0]) < 0.002


def test_the_force_that_it_reports_is_all_that_changes_the_momentum_and_keeps_to_its_cap():
    stepper, _ = hung("", stiffness=100, damping=20, most_force=0.4)
    forces = []
    for _ in range(20):
        stepper.step(4)
        forces.append(stepper.storage.read(Batch.tethers.force)[0, 0])
    gained = (np.array(forces) - (0, 0, 1)).sum(0) * 4 * DT
    assert stepper.storage.read(Batch.whole.velocity)[0, 0] == pytest.approx(gained, abs=1e-4)
    assert np.linalg.norm(forces[2:], axis=1) == pytest.approx(0.4, rel=0.15)


def test_its_far_end_moves_and_turns_on_within_a_step():
    firm = {"stiffness": 2000, "damping": 100, "most_force": 50, "turn_stiffness": 500, "turn_damping": 20}
    stepper, _ = hung("", **firm, most_torque=50, velocity=(0.5, 0, 0), spin=(0, 0, 0.5))
    start = place_of(stepper, 0)
    stepper.step(128)
    assert place_of(stepper, 0) - start == pytest.approx((1, 0, 0), abs=0.01)
    assert rotations.to_vector(stepper.storage.read(Batch.whole.orientation)[0, 0]) == pytest.approx(
        (0, 0, 1), abs=0.02
    )
