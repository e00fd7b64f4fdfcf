"""Two tests of a body that need no training: dropping it limp, and letting its reflexes hold the stance."""

from dataclasses import dataclass

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.links import collider_ends
from ...solver.body.validation import validated
from ...solver.errors import rounded
from ...solver.mechanics.posing import Array, quaternion_matrix
from ...solver.runtime import Batch
from ...solver.runtime.recording import Recorder
from ...solver.runtime.stepper import Stepper
from ...solver.take import Take
from ...solver.units import SUBSTEPS
from ..control.controller import Controller

DROP_HEIGHT = 0.5  # leg lengths
DROP_STEPS, HOLD_STEPS = 240, 80
AT_REST = 0.02  # leg lengths in a time unit
DYING_DOWN = 0.8  # of the joints' motion in the quarter of the drop before
DEEPEST = 0.08  # leg lengths into the ground
MOST_SAG = np.radians(12)


@dataclass(frozen=True)
class Trial:
    passed: bool
    message: str
    take: Take


def drop_test(creature: Creature, steps: int = DROP_STEPS) -> Trial:
    """Limp, from half a leg length. It should land on its colliders and come to rest."""
    stepper = Stepper(validated(creature), 1, 1, self_collision=True)
    stepper.place(
        stepper.everyone, stepper.root_positions() + np.array([0, 0, DROP_HEIGHT]), (1, 0, 0, 0), np.zeros(6), 0, 0
    )
    take = _record(stepper, steps, "drop")
    speeds = np.linalg.norm(take.positions[4:] - take.positions[:-4], axis=2) / (take.time[4] - take.time[0])
    speed, at_rest = speeds @ take.creature.masses / creature.mass, AT_REST * stepper.units.speed
    if stepper.failures.any():
        return Trial(
            False, "The drop made the simulation unstable. Look for a tiny or very thin body and merge it.", take
        )
    depth, deepest = _deepest(take)
    if depth > DEEPEST * creature.length_scale:
        return Trial(False, f'"{deepest}" went {rounded(depth)} m into the ground. Give it a collider.', take)
    if speed[-1] > at_rest:
        # Nothing stops a round body rolling, so only joints that will not settle are a fault.
        shapes = (take.positions - take.positions[:, :1]) @ take.poses.rotations[:, 0]
        bending = np.linalg.norm(shapes[4:] - shapes[:-4], axis=2) / (take.time[4] - take.time[0])
        *_, before, last = (part.mean() for part in np.array_split(bending @ take.creature.masses / creature.mass, 4))
        if last < max(at_rest, DYING_DOWN * before):
            return Trial(True, "Dropped limp, it lands and is left rocking gently.", take)
        if steps == DROP_STEPS:  # it may have toppled late
            return drop_test(creature, 3 * steps)
        restless = take.creature.bodies[int(bending[-len(bending) // 4 :].mean(0).argmax())].name
        return Trial(
            False,
            f'It is still moving after {take.time[-1]:.0f} s, "{restless}" most. Give the joints more damping.',
            take,
        )
    return Trial(True, "Dropped limp, it lands and comes to rest.", take)


def hold_test(creature: Creature) -> Trial:
    """Its reflexes hold the stance, with no policy. Balance has to be learned, so only giving way fails."""
    creature = validated(creature)
    stepper, controller = Stepper(creature, 1, 1, self_collision=True), Controller.of(creature)
    controller.install(stepper)
    stepper.storage.write(Batch.muscles.activation, controller.excitation)
    angles: list[Array] = []
    take = _record(stepper, HOLD_STEPS, "hold", angles)
    upright = quaternion_matrix(take.rotations[:, 0])[:, 2, 2] > np.cos(np.radians(8))
    stood = float(take.time[-1] if upright.all() else take.time[upright.argmin()])
    # Once it has begun to topple, bent joints say nothing about strength.
    held = abs(np.array(angles)[: max(round(len(angles) * stood / take.time[-1]), 1)]).max(0, initial=0)
    held *= controller.reach > 0
    if held.max(initial=0) > MOST_SAG:
        name = creature.bodies[creature.axes[int(held.argmax())][0]].name
        return Trial(
            False, f'"{name}" gives way by {np.degrees(held.max()):.0f} degrees. Make its muscles stronger.', take
        )
    if upright.all():
        return Trial(True, f"It holds its stance for {stood:.1f} s on its reflexes alone.", take)
    return Trial(True, f"Its joints hold, and it tips after {stood:.1f} s. Training will teach it to balance.", take)


def _record(stepper: Stepper, steps: int, name: str, angles: list[Array] | None = None) -> Take:
    recorder = Recorder(stepper)
    for _ in range(steps):
        recorder.note_step(SUBSTEPS)
        stepper.step(SUBSTEPS)
        if angles is not None:
            angles.append(stepper.storage.read(Batch.axes.angle)[0])
    return recorder.take(name)


def _deepest(take: Take) -> tuple[float, str]:
    """How far the lowest centre of mass or collider ends under the ground, and whose it is."""
    bodies, (owners, ends, _) = take.creature.bodies, collider_ends(take.creature)
    owners, points = np.r_[np.arange(len(bodies)), owners], np.r_[take.creature.centres, ends]
    heights = take.poses[-1].place(take.creature, owners, points)[:, 2]
    return -float(heights.min()), bodies[owners[heights.argmin()]].name
