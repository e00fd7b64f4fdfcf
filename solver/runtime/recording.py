"""Records a simulation's inputs, then replays them in a fresh one to sample a take at a high rate."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from ..body.creature import Creature
from ..errors import ThewError
from ..ground import Plane
from ..kernels.layout import Batch
from ..mechanics.posing import Array
from ..simulation import Simulation
from ..take import SUBSTEPS_PER_FRAME, Take
from ..world import World, world_from
from .stepper import NEWER_COLUMNS, Stepper

# All that can reach the physics from outside between two steps.
_INPUTS = (
    *(Batch.whole.gravity, Batch.whole.friction, Batch.whole.pushed, Batch.whole.motorised),
    *(Batch.bodies.push, Batch.bodies.grip, Batch.muscles.excitation, Batch.muscles.strength),
    *(Batch.axes.target, Batch.axes.target_speed, Batch.axes.reflex_stiffness, Batch.axes.reflex_damping),
    *(Batch.motors.torque, Batch.motors.speed, Batch.motors.speed_strength),
)
_OUTPUTS = (
    *(Batch.whole.centre, Batch.whole.centre_error, Batch.whole.root_to_centre),
    *(Batch.link_states.position, Batch.link_states.rotation, Batch.muscles.activation, Batch.bodies.ground_force),
)
_INPUT_KEYS = [str(column) for column in _INPUTS]


class Listener(Protocol):
    def note_step(self, substeps: int) -> None: ...


class Recorder:
    """Follows the first creature of a batch from its present state."""

    def __init__(self, stepper: Stepper) -> None:
        self._stepper, self._first = stepper, stepper.everyone[:1]
        self._start = stepper.save(self._first)
        self._inputs: list[dict[str, Array]] = []
        self._substeps: list[int] = []
        self._limbs_pass: list[bool] = []
        self._worlds = {-1: self._world()}  # by the step at which each begins

    def note_step(self, substeps: int) -> None:
        """Call it with the inputs in place, just before they are stepped."""
        view, world = self._stepper.storage.view, self._world()
        if world != self._worlds[max(self._worlds)]:
            self._worlds[len(self._inputs)] = world
        self._inputs.append({str(column): view(column)[:1, :, :, 0].copy() for column in _INPUTS})
        self._substeps.append(substeps)
        self._limbs_pass.append(self._stepper.limbs_pass)

    def rewind(self, steps: int) -> None:
        """Forget all but the first `steps`. The caller puts the simulation back to match."""
        del self._inputs[steps:], self._substeps[steps:], self._limbs_pass[steps:]
        self._worlds = {step: world for step, world in self._worlds.items() if step < steps}

    def take(self, task: str = "", clip: str = "") -> Take:
        script = {f"start.{key}": values for key, values in self._start.items()}
        script |= {f"input.{key}": np.stack([step[key] for step in self._inputs]) for key in _INPUT_KEYS}
        for step, (world, normal) in self._worlds.items():
            script |= world.arrays(_prefix(step)) | {f"{_prefix(step)}ground.normal": np.array(normal, np.float32)}
        script |= {"ground_changes": np.array(list(self._worlds)[1:])} if len(self._worlds) > 1 else {}
        script |= {"substeps": np.array(self._substeps), "self_collision": np.array(self._stepper.self_collision)}
        script |= {"limbs_pass": np.array(self._limbs_pass)} if any(self._limbs_pass) else {}
        script |= {"soft_flanks": np.array(True)} if self._stepper.soft_flanks else {}
        script |= {"lies_on_skin": np.array(True)} if self._stepper.lies_on_skin else {}
        return replace(_perform(self._stepper.creature, script, task), clip=clip)

    def _world(self) -> tuple[World, list[float]]:
        """With the plane's normal to the bit, since a task's kernel may have tilted it."""
        scenery, normal = self._stepper.scenery, self._stepper.storage.view(Batch.whole.ground_normal)[0, 0, :, 0]
        ground, (x, y, z) = scenery.ground_of(0), normal.tolist()
        if isinstance(ground, Plane) and z > 0 and (normal != ground.normal.astype(np.float32)).any():
            ground = Plane((-x / z, -y / z))
        return replace(scenery.world_of(0), ground=ground), [x, y, z]


def replay(take: Take) -> Take:
    """Simulate a take again from its starting state, muscle drive and world, with no policy."""
    take.world_at(0)  # refuses steps and worlds that do not fit, before anything runs
    try:
        again = _perform(take.creature, take.replay, take.task)
        return replace(again, clip=take.clip, one_off=take.one_off, fall=take.fall)
    except (KeyError, IndexError, ValueError, TypeError):
        raise ThewError("this take does not hold what is needed to simulate it again") from None


def _prefix(step: int) -> str:
    return f"step{step}." if step >= 0 else ""


def _perform(creature: Creature, script: dict[str, Array], task: str) -> Take:
    simulation = Simulation(creature, self_collision=bool(script["self_collision"]))
    if "soft_flanks" in script:
        simulation._stepper.soften_flanks()
    if "lies_on_skin" in script:
        simulation._stepper.lie_on_skin()
    _lay_world(simulation, script, _prefix(-1))
    state = {key.removeprefix("start."): values for key, values in script.items() if key.startswith("start.")}
    simulation.restore_state(state)
    inputs = {
        key: script[f"input.{key}"] for key in _INPUT_KEYS if f"input.{key}" in script or key not in NEWER_COLUMNS
    }
    frames, elapsed, changes = [_frame(simulation._stepper, 0)], 0, set(script.get("ground_changes", ()))
    for step, substeps in enumerate(script["substeps"].tolist()):
        if step in changes:
            _lay_world(simulation, script, _prefix(step))
        simulation._stepper.let_limbs_pass("limbs_pass" in script and bool(script["limbs_pass"][step]))
        given = {key: values[step] for key, values in inputs.items()}
        if step:
            simulation._storage.restore(given)
        else:  # which checks their shapes, and is slow
            simulation.restore_state(simulation.save_state() | given)
        excitation = script["input.muscles.excitation"][step, :, :, 0]
        for done in range(0, substeps, SUBSTEPS_PER_FRAME):
            stride = min(SUBSTEPS_PER_FRAME, substeps - done)
            simulation.step(excitation, stride)
            elapsed += stride
            frames.append(_frame(simulation._stepper, elapsed))
    *columns, poses = zip(*frames, strict=True)
    substeps, centres, errors, to_centre, pivots, turns, activations, forces = (
        np.array(each, float) for each in columns
    )
    stepper, time = simulation._stepper, substeps * simulation.timestep
    positions, rotations = stepper.body_poses((centres + errors - to_centre)[:, 0], pivots, turns)
    contacts = np.linalg.norm(forces * stepper.units.force, axis=2)
    props = {name: np.array([each[name] for each in poses]) for name in poses[0] if all(name in each for each in poses)}
    rotations, activations, contacts = (each.astype(np.float32) for each in (rotations, activations[..., 0], contacts))
    return Take(creature, time, positions, rotations, activations, contacts, task, script, props=props)


def _lay_world(simulation: Simulation, script: dict[str, Array], prefix: str) -> None:
    simulation._stepper.scenery.set_world(world_from(script, prefix))
    if f"{prefix}ground.normal" in script:  # a last bit's difference would grow into a fall
        simulation._storage.write(Batch.whole.ground_normal, script[f"{prefix}ground.normal"])


def _frame(stepper: Stepper, substeps: int) -> tuple[Any, ...]:
    """As it lies in memory: working out the bodies' poses frame by frame would take longer than the physics."""
    props, view = stepper.scenery.props, stepper.storage.view
    poses = {
        each.name: pose for each, pose in zip(props, stepper.scenery.prop_poses()[0] if props else (), strict=True)
    }
    return substeps, *(view(column)[0, :, :, 0].copy() for column in _OUTPUTS), poses
