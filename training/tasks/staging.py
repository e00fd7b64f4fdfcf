"""What a task's script holds, for training, for a test and for a performance."""

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array
from ..control.controller import Physique
from ..planners.falls import fallen_poses, half_risen_poses
from ..planners.leaps import leap
from ..planners.reference import Reference, clip_reference
from ..planners.stepping_pattern import PARTS
from .script import following, starting_from
from .task import Purpose, Task

FALLS = {"train": 512, "test": 256, "perform": 8}
HALF_RISEN = 768
TRAINING_LEAPS = 40
TRAINING_MARGIN = 0.12  # a policy is at its worst at the edges of what it has seen
TEST_LEAPS = 12


def usual_reference(creature: Creature, task: Task) -> Reference:
    """What a task with a reference follows when it is given no order."""
    if task.orders == "clip":
        return clip_reference(creature, task)
    return leap(creature, task.usual_height, task.distances[0], task.orders == "flip")


def script_for(creature: Creature, task: Task, physique: Physique, purpose: Purpose, seed: int) -> tuple[Array, Array]:
    """Its frames, and those that episodes start at. Both are empty for a task that needs none."""
    if task.orders in ("rise", "leap", "flip") and not creature.legs:
        raise ThewError(f"a creature with no legs cannot learn {task.name}")
    chance = np.random.default_rng([seed, list(FALLS).index(purpose), 1])
    if task.orders == "rise":
        poses = [fallen_poses(creature, FALLS[purpose], chance)]
        if purpose == "train":
            crouch = physique.pattern_angles[:, PARTS.index("crouch")]
            poses.append(half_risen_poses(creature, crouch, HALF_RISEN, chance))
        return starting_from(creature, *map(np.vstack, zip(*poses, strict=True)))
    if not task.follows:
        return np.zeros((0, 1)), np.zeros(0)
    if task.orders == "leap" and purpose != "perform":
        references = [leap(creature, height, distance) for height, distance in _leaps(task, purpose, chance)]
    else:
        references = [usual_reference(creature, task)]
    return following(creature, physique, references, anywhere=purpose == "train")


def _leaps(task: Task, purpose: Purpose, chance: np.random.Generator) -> list[tuple[float, float]]:
    """Heights and distances: one from each equal part of each range, so that a few cover both."""
    count, margin = (TRAINING_LEAPS, TRAINING_MARGIN) if purpose == "train" else (TEST_LEAPS, 0)
    shares = (np.array([chance.permutation(count), chance.permutation(count)]) + chance.random((2, count))) / count
    heights = np.interp(shares[0], (0, 1), (task.heights[0] * (1 - margin), task.heights[1] * (1 + margin)))
    distances = np.interp(shares[1], (margin, 1 - margin / 2), task.distances)
    return list(zip(heights.tolist(), distances.tolist(), strict=True))
