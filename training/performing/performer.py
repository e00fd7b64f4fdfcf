"""Performing a shot. Every step is remembered, so a change of direction costs only the frames after it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.ground import HeightField, Plane
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from ...solver.motion.ghost import ghost_poses
from ...solver.runtime import Batch
from ...solver.runtime.recording import Recorder
from ...solver.runtime.stepper import Stepper
from ...solver.take import Take
from ...solver.units import MOST_AGITATION, STEP, SUBSTEPS
from ..networks.actor import Actor
from ..runs.policy import Policy
from ..tasks.environment import Environment
from ..tasks.kernels.layout import TaskBatch
from ..tasks.task import Order
from . import steering
from .director import Director
from .first_pose import take_pose
from .grounds import ground_for
from .piloting import fluid_for
from .playback import Performance, environment_for
from .shot import AS_TRAINED, Shot, floor_grid
from .step_states import Interpolation, Snapshots, StepState

RETAKE_VARIATION = 0.06  # of each muscle's strength, when the seed changes in mid-shot
_READ_AT_THE_START = ("seed", "ground", "hills", "jump_height", "jump_distance")


def perform(policy: Policy, shot: Shot, progress: Callable[[float], None] = lambda share: None) -> Performance:
    performer = Performer(policy.creature, policy, shot)
    for frame in range(0, len(shot.cues), math.ceil(shot.rate)):
        performer.poses(frame, frame + 1)
        progress(frame / len(shot.cues))
    return Performance(performer.take(), performer.fall)


def _jump(environment: Environment, cue: Any) -> Order:
    """The nearest to the cue's that it has learned."""
    task, leg = environment.task, environment.creature.length_scale
    height = float(np.clip(cue["jump_height"], *np.multiply(task.heights, leg))) if cue["jump_height"] else None
    return Order(height=height, distance=float(np.clip(cue["jump_distance"], *np.multiply(task.distances, leg))))


class Performer:
    """Without a policy, the creature is a ragdoll."""

    def __init__(self, creature: Creature, policy: Policy | None, shot: Shot) -> None:
        self.creature, self.policy, self.shot = creature, policy, shot
        self._actor: Actor | None = None
        self._begin()

    @property
    def fall(self) -> tuple[float, str] | None:
        return self._history[-1].fall

    def redirect(self, shot: Shot) -> int | None:
        """Returns the last frame that stays as it was: -1 if none does, and None if all do."""
        old, self.shot = self.shot, shot
        same_start = np.array_equal(old.start, shot.start) and old.groups == shot.groups  # type: ignore[arg-type]
        same_start &= (old.solids, old.fluid) == (shot.solids, shot.fluid)
        if not same_start or any(old.cues[0][name] != shot.cues[0][name] for name in _READ_AT_THE_START):
            self._begin()
            return -1
        if (frame := old.first_difference(shot)) is not None:
            self._rewind(frame)
        return frame

    def swap(self, policy: Policy, frame: int) -> int:
        """Go on from this frame with another policy. Returns the last frame that stays as it was."""
        old, self.policy = self.policy, policy
        alike = old and (old.creature, old.task) == (policy.creature, policy.task)
        if old and alike and frame > 0 and old.network.state_size == policy.network.state_size:
            self._actor = policy.actor()
            self._rewind(frame)
            return frame
        self.creature = policy.creature
        self._begin()
        return -1

    def poses(self, first: int, end: int) -> tuple[Array, Array]:
        """Simulate as far as is needed, and give the root's place and the bodies' quaternions in these frames."""
        return self._between(first, end).poses(self._stepper)

    def frames(self, first: int, end: int) -> dict[str, Array]:
        """Likewise, with all else that the preview shows."""
        now = self._between(first, end)
        root, turns = now.poses(self._stepper)
        frames = {"root": root, "turns": turns, "activations": now.between(now.ends(Batch.muscles.activation))[..., 0]}
        if self.policy:
            actor = self.policy.actor(end - first)
            actor.state = np.concatenate([each.memory for each in now.earlier])
            actor.act(now.ends(TaskBatch.senses.value)[0, ..., 0].astype(np.float32))
            frames["units"] = actor.units()
        if self._stepper.scenery.props:
            frames["props"] = now.prop_poses(self._stepper)
        if self._has_own_ground:
            frames["slope"] = now.ends(Batch.whole.ground_normal)[0, :, 0]
        elif self.shot.cues["hills"].any() or self.shot.grounds:
            places = zip(now.earlier, root, strict=True)
            frames["floor"] = np.array([each.ground.height_at(*floor_grid(self.creature, at)) for each, at in places])
        if clip := self._clip:
            ghost = ghost_poses(self.creature, clip, np.arange(first, end) / self.shot.rate, root)
            frames |= {"clip_root": ghost.positions[:, 0], "clip_turns": rotations.from_matrix(ghost.rotations)}
        return {name: values.astype(np.float32) for name, values in frames.items()}

    def take(self) -> Take:
        """The whole shot. It holds its directions too."""
        self._reach(math.ceil(self.shot.seconds / self._seconds_per_step))
        if len(self._history) < 2:
            raise ThewError("the simulation became unstable at once, so there is nothing to keep")
        take = self._recorder.take(
            self.policy.task.name if self.policy else "ragdoll", self._clip.name if self._clip else ""
        )
        one_off = bool(self.environment and self.environment.move_steps is not None)
        return replace(take, replay=take.replay | self.shot.arrays(), one_off=one_off, fall=self.fall)

    def _begin(self) -> None:
        cue, policy = self.shot.cues[0], self.policy
        environment = environment_for(policy, 1, "perform", int(cue["seed"])) if policy else None
        self.environment: Environment | None = environment
        self._actor = policy.actor() if policy else None
        stepper = self._stepper = environment.stepper if environment else Stepper(self.creature, 1, 1, True)
        if not environment:
            stepper.lie_on_skin()
        self._storage = environment.storage if environment else stepper.storage
        self._seconds_per_step = STEP * stepper.units.time
        self._has_own_ground = bool(environment and environment.ground.tilted)
        name = environment.clip if environment else ""
        self._clip = next((each for each in self.creature.clips if each.name == name), None)

        start = (
            None if self._has_own_ground or (environment and not environment.orders.starts_anyhow) else self.shot.start
        )
        place = (np.eye(4) if start is None else start[0]) @ [*self.creature.bodies[0].pivot, 1]
        ground = (
            Plane() if self._has_own_ground else ground_for(self.shot, cue, Plane(), place, self.creature.length_scale)
        )
        self._lay(ground)
        stepper.scenery.set_solids(self.shot.solids)
        stepper.scenery.set_fluid(fluid_for(stepper.scenery.fluid, self.shot.fluid))
        if environment:
            environment.reset()
            if "distance" in environment.orders.directions:
                environment.direct(_jump(environment, cue))
        else:
            stepper.reset(stepper.everyone)
        self._director = Director(
            stepper, environment, self.shot.groups, 0.0 if start is None else take_pose(stepper, start)
        )
        self._recorder, self._snapshots = Recorder(stepper), Snapshots(self._storage)
        if environment:
            environment.recorder = self._recorder
        base_strength, first = self._storage.read(Batch.muscles.strength)[0], cue.copy()
        first["travel"] = AS_TRAINED
        memory = self._actor.state if self._actor else None
        self._history = [StepState(first, ground, base_strength, steering.Steering(), self._snapshots.take(), memory)]
        self._unstable = False

    def _between(self, first: int, end: int) -> Interpolation:
        self._reach(self._step_at(end - 1))
        places = np.minimum(np.arange(first, end) / (self.shot.rate * self._seconds_per_step), len(self._history) - 1)
        return Interpolation(self._history, self._snapshots, places)

    def _step_at(self, frame: int) -> int:
        """The first step that begins at this frame or after it."""
        return math.ceil(frame / (self.shot.rate * self._seconds_per_step))

    def _rewind(self, frame: int) -> None:
        steps = min(self._step_at(frame), math.ceil(self.shot.seconds / self._seconds_per_step))
        if steps < len(self._history):
            self._unstable = False
            self._go_back(steps)

    def _go_back(self, steps: int) -> None:
        del self._history[steps + 1 :]
        self._recorder.rewind(steps)
        self._snapshots.restore(self._history[-1].state)
        if self._history[-1].ground is not self._laid:
            self._lay(self._history[-1].ground)

    def _reach(self, steps: int) -> None:
        while len(self._history) <= steps and not self._unstable:
            self._step()

    def _step(self) -> None:
        last, step, stepper = self._history[-1], len(self._history) - 1, self._stepper
        frame = int(step * self.shot.rate * self._seconds_per_step)
        cue = self.shot.cues[min(frame, len(self.shot.cues) - 1)].copy()
        ground, base_strength, memory, fall = last.ground, last.base_strength, last.memory, last.fall
        if (cue["ground"], cue["hills"]) != (last.cue["ground"], last.cue["hills"]) and not self._has_own_ground:
            place = stepper.centres()[0] * stepper.units.length
            self._lay(ground := ground_for(self.shot, cue, ground, place, self.creature.length_scale))
        if cue["seed"] != last.cue["seed"]:
            chance = np.random.default_rng([int(cue["seed"]), step])
            base_strength = 1 + RETAKE_VARIATION * chance.uniform(-1, 1, len(base_strength))
            if self.environment:
                self._storage.write(TaskBatch.episode.draws, chance.integers(2**22))
        steered = self._director.direct(self.shot, cue, last.cue, last.steered, base_strength)
        seconds, failures = (step + 1) * self._seconds_per_step, stepper.failures[0]
        if self.environment and self._actor and memory is not None and not cue["limp"]:
            self._actor.state = memory
            ending = self.environment.step(self._actor.act(self.environment.senses())).endings[0]
            memory = self._actor.state
            if ending and not fall and ending < len(self.environment.endings):  # the last is running out of time
                fall = seconds, self.environment.endings[ending - 1]
        else:
            self._recorder.note_step(SUBSTEPS)
            stepper.step(SUBSTEPS)
        if stepper.failures[0] > failures or not self._storage.read(Batch.whole.agitation)[0, 0] < MOST_AGITATION:
            self._unstable = True  # it holds its last sound pose from here on
            self._go_back(step)
            self._history[-1] = replace(last, fall=(seconds, "unstable"))
        else:
            self._history.append(StepState(cue, ground, base_strength, steered, self._snapshots.take(), memory, fall))

    def _lay(self, ground: Plane | HeightField) -> None:
        self._laid = ground
        if self._has_own_ground:
            return
        if self.environment:
            self.environment.set_ground(ground)
        else:
            self._stepper.scenery.set_ground(ground, self._stepper.everyone)
