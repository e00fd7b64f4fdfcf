"""Stands a biped on the balls of its feet, held by its reflex, with its toes correcting its lean."""

import numpy as np

from thew.solver.mechanics.clip_poses import centres_of_mass
from thew.solver.mechanics.posing import pose_frames, quaternion_matrix
from thew.solver.motion.motion import Motion
from thew.solver.runtime import Batch
from thew.solver.runtime.recording import Recorder
from thew.solver.runtime.stepper import Stepper
from thew.solver.units import SUBSTEPS
from thew.training.control.controller import Controller
from thew.training.planners.planting import pitched

HEEL_RISE = np.radians(30)
LEAN_GAIN, LEAN_DAMPING = 4.5, 8.0  # rad at the toes for each leg length that the hips stray, and that in a step


def on_tiptoe(creature, steps=260):
    """The seconds simulated, and at their end each foot's pitch and each toe's, in degrees, and the trunk's tilt."""
    toes = sorted(creature.toes)
    feet, ball = [creature.parents[toe] for toe in toes], creature.pivots[toes[0]]
    tip, first_axes = creature.bodies[toes[0]].colliders[0].start, creature.axis_bodies.tolist().index
    leans, angles = np.linspace(-0.2, 0.2, 401), np.zeros((401, len(creature.axes)))
    angles[:, [*map(first_axes, toes)]], angles[:, [*map(first_axes, feet)]] = -HEEL_RISE, (HEEL_RISE - leans)[:, None]
    roots = ball - pose_frames(creature, np.zeros(3), pitched(leans), angles).positions[:, toes[0]]
    centres = centres_of_mass(creature, pose_frames(creature, roots, pitched(leans), angles))
    best = [abs(centres[:, 0] - (0.7 * ball[0] + 0.3 * tip[0])).argmin()] * 2
    held = Motion(1.0, True, roots[best], pitched(leans[best]), angles[best], np.ones((2, 2), bool))

    stepper, controller = Stepper(creature, 1, 1, self_collision=True), Controller.of(creature)
    root = stepper.root_positions() + (roots[best[0]] - creature.pivots[0]) / creature.length_scale
    stepper.place(stepper.everyone, root, held.root_rotations[0], np.zeros(6), held.angles[0], 0)
    controller.install(stepper)
    targets = controller.targets(creature, held, np.zeros(1))[0]
    pressing, strayed = np.isin(creature.axis_bodies, toes), 0.0
    stepper.storage.write(Batch.muscles.activation, controller.excitation)
    recorder = Recorder(stepper)
    for _ in range(steps):
        before, strayed = strayed, (stepper.root_positions() - root)[0, 0]
        correction = LEAN_GAIN * strayed + LEAN_DAMPING * (strayed - before)
        stepper.storage.write(Batch.axes.target, targets + pressing * correction)
        recorder.note_step(SUBSTEPS)
        stepper.step(SUBSTEPS)
    take = recorder.take("tiptoe")
    pitches = np.degrees(np.arcsin(-quaternion_matrix(take.rotations[-1])[:, 2, 0].clip(-1, 1)))
    return take.time[-1], pitches[feet], pitches[toes], pitches[0]
