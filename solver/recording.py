"""Takes from a running simulation: note what it was fed, then feed that to a fresh one and watch closely."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from .creature import Creature
from .errors import ThewError
from .ground import Ground, HeightField, Plane
from .posing import Array
from .simulation import Simulation
from .stepper import Stepper
from .take import Take

SUBSTEPS_PER_FRAME = 2  # 100 frames a second or more for anything up to a person's size

# All that can reach the physics from outside between two steps.
_INPUTS = {
    "whole": ("gravity", "friction", "pushed", "motorised"),
    "bodies": ("push", "grip"),
    "axes": ("target", "reflex_stiffness", "reflex_damping"),
    "motors": ("torque", "speed", "speed_strength"),
    "muscles": ("excitation", "strength"),
}
_INPUT_KEYS = [f"{table}.{field}" for table, fields in _INPUTS.items() for field in fields]


class Recorder:
    """Follows the first creature of a batch from its present state."""

    def __init__(self, stepper: Stepper) -> None:
        self._stepper, self._first = stepper, stepper.everyone[:1]
        self._start, self._ground = stepper.save(self._first), stepper.scenery.ground_of(0)
        self._inputs: list[dict[str, Array]] = []
        self._substeps: list[int] = []
        self._grounds: list[Ground] = []

    def note_step(self, substeps: int) -> None:
        """Call it with the inputs in place, just before they are stepped."""
        now = self._stepper.save(self._first)
        self._inputs.append({key: now[key] for key in _INPUT_KEYS})
        self._substeps.append(substeps)
        self._grounds.append(self._stepper.scenery.ground_of(0))

    def rewind(self, steps: int) -> None:
        """Forget all but the first `steps`. The caller puts the simulation back to match."""
        del self._inputs[steps:], self._substeps[steps:], self._grounds[steps:]

    def take(self, task: str = "") -> Take:
        script = {f"start.{key}": values for key, values in self._start.items()}
        script |= {f"input.{key}": np.stack([step[key] for step in self._inputs]) for key in _INPUT_KEYS}
        script |= _ground_arrays(self._ground)
        changes = [step for step, (a, b) in enumerate(pairwise([self._ground, *self._grounds])) if a != b]
        for step in changes:
            script |= {f"step{step}.{key}": values for key, values in _ground_arrays(self._grounds[step]).items()}
        script |= {"ground_changes": np.array(changes)} if changes else {}
        script |= {"substeps": np.array(self._substeps), "self_collision": np.array(self._stepper.self_collision)}
        return _perform(self._stepper.creature, script, task)


def replay(take: Take) -> Take:
    """Simulate a take again from its starting state, muscle drive and world, with no policy."""
    try:
        return replace(_perform(take.creature, take.replay, take.task), replay=take.replay)
    except (KeyError, IndexError, ValueError, TypeError):
        raise ThewError("this take does not hold what is needed to simulate it again") from None


def _perform(creature: Creature, script: dict[str, Array], task: str) -> Take:
    simulation = Simulation(creature, self_collision=bool(script["self_collision"]), ground=ground_of(script))
    state = {key.removeprefix("start."): values for key, values in script.items() if key.startswith("start.")}
    simulation.restore_state(state)
    frames, elapsed = [_frame(simulation, 0)], 0
    for step, substeps in enumerate(script["substeps"]):
        if step in script.get("ground_changes", ()):
            simulation.set_ground(ground_of(script, f"step{step}."))
        simulation.restore_state(simulation.save_state() | {key: script[f"input.{key}"][step] for key in _INPUT_KEYS})
        excitation = script["input.muscles.excitation"][step, :, :, 0]
        for done in range(0, substeps, SUBSTEPS_PER_FRAME):
            stride = min(SUBSTEPS_PER_FRAME, substeps - done)
            simulation.step(excitation, stride)
            elapsed += stride
            frames.append(_frame(simulation, elapsed))
    time, positions, rotations, activations, contacts = (np.array(column) for column in zip(*frames, strict=True))
    rotations, activations, contacts = (each.astype(np.float32) for each in (rotations, activations, contacts))
    return Take(creature, time, positions, rotations, activations, contacts, task, script)


def _frame(simulation: Simulation, substeps: int) -> tuple[float, Array, Array, Array, Array]:
    return (
        substeps * simulation.timestep,
        simulation.body_positions[0],
        simulation.body_rotations[0],
        simulation.activation[0],
        np.linalg.norm(simulation.contact_force[0], axis=1),
    )


def _ground_arrays(ground: Ground) -> dict[str, Array]:
    if isinstance(ground, HeightField):
        return {
            "ground.heights": ground.heights,
            "ground.grid": np.array([ground.spacing, *ground.origin, ground.repeats]),
        }
    return {} if ground is None else {"ground.slope": np.array(ground.slope)}


def ground_of(script: dict[str, Array], prefix: str = "") -> Ground:
    """The ground that a take starts on, or with a prefix such as "step40." the one that it changes to."""
    if f"{prefix}ground.heights" in script:
        spacing, x, y, repeats = script[f"{prefix}ground.grid"]
        return HeightField(script[f"{prefix}ground.heights"], spacing, (x, y), bool(repeats))
    return Plane(tuple(script[f"{prefix}ground.slope"])) if f"{prefix}ground.slope" in script else None
