from dataclasses import replace

import numpy as np
import pytest

from support.solver_creatures import random_creature
from thew.solver import Simulation, ThewError
from thew.solver.ground import Box, HeightField, Plane
from thew.solver.runtime import Batch
from thew.solver.runtime.recording import Recorder, replay
from thew.solver.take import load_take, save_take

LEDGE = Box((0.1, 0.0, -0.1), (3.0, 3.0, 0.3), (1.0, 0.0, 0.05, 0.0))
BUMPS = HeightField(np.random.default_rng(0).uniform(0, 0.03, (6, 6)), 0.2, repeats=True)


def recorded(leave_out=""):
    """It drops onto a ledge and a slope, gripping and driven by motors. The slope then turns to bumps."""
    creature = random_creature(0)
    creature = replace(creature, bodies=tuple(replace(body, grip=200.0) for body in creature.bodies))
    sim, rng = Simulation(creature, ground=Plane((0.3, 0.0))), np.random.default_rng(0)
    sim.set_boxes([] if leave_out == "boxes" else [LEDGE])
    sim._storage.write(Batch.whole.ground_normal, (-0.2000001, 0, 0.9797959))  # as a task's kernel tilts it
    sim.save_state()  # which lifts it onto the slope
    recorder = Recorder(sim._stepper)
    for step in range(40):
        if step == 30:
            sim._stepper.scenery.set_ground(BUMPS, np.array([0]))  # as a performance lays it
        sim.grip = rng.random(sim.grip.shape) * (leave_out != "grips")
        drive = {"speed" if step % 2 else "torque": rng.normal(0, 2, len(creature.axes))}
        sim.set_motors(5.0 * (leave_out != "motors"), **drive)
        recorder.note_step(8)
        sim.step(0, 8)
    return recorder.take(), sim.body_positions[0]


@pytest.fixture(scope="module")
def take():
    return recorded()[0]


def test_grips_motors_boxes_and_slopes_are_replayed_to_the_bit(tmp_path):
    take, end = recorded()
    save_take(take, tmp_path / "take.npz")
    loaded = load_take(tmp_path / "take.npz")
    assert np.array_equal(take.positions[-1], end) and np.array_equal(replay(loaded).positions, take.positions)
    assert loaded.world_at(119).ground.slope == pytest.approx((0.2041, 0), abs=1e-4)
    assert loaded.world_at(119).boxes == (LEDGE,)
    assert np.array_equal(loaded.world_at(120).ground.heights, BUMPS.heights)
    for part in ("boxes", "grips", "motors"):
        assert abs(recorded(part)[1] - end).max() > 1e-3


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("substeps", np.full(40, 2**40)),
        ("substeps", np.r_[np.full(38, 8), 24, -8]),
        ("substeps", np.full(40, 8.0)),
        ("ground_changes", np.array([40])),
        ("ground_changes", np.array([-1])),
        ("ground.slope", np.array([np.nan, 0])),
        ("ground.normal", np.zeros(7)),
        ("step30.ground.grid", np.array([1e-40, 0, 0, 1])),
        ("step30.ground.heights", np.zeros((1, 5))),
        ("boxes", np.ones((1001, 10))),
        ("boxes", np.ones((2, 9))),
        ("start.axes.angle", np.zeros((1, 500, 1), np.float32)),
        ("start.whole.height_field", np.full((1, 1, 1), 99, np.float32)),
        ("input.bodies.grip", np.zeros((40, 1, 500, 1), np.float32)),
        ("input.bodies.grip", np.zeros((3, 1, 12, 1), np.float32)),
    ],
)
def test_a_take_with_a_bad_size_or_index_is_not_simulated(take, name, values):
    with pytest.raises(ThewError):
        replay(replace(take, replay=take.replay | {name: values}))
