"""Frozen: what policies and runs of version 1 took for granted, and did not store. Nothing new may depend on it."""

from dataclasses import replace

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics.posing import Array
from ..control.controller import Controller
from ..control.tuning import Tuning
from ..planners.gaits import Gait, gaits_for
from ..planners.legs import foot_homes
from ..planners.strides.idling import IDLE_PARTS
from ..tasks.catalogue import patterned
from ..tasks.task import Task

TUNING = {
    "smoothing": 0.6,
    "largest_action": 4.0,
    "lying_reach": 1.0,
    "arm_strength": 1.0,
    "excitation_reach": 0.3,
    "torque_reach": 0.35,
    "speed_reach": 1.0,
    "foot_reach": 0.15,
    "lift_reach": 0.6,
    "firm_grip": 0.7,
    "angle_lead": 0.5,
    "torque_lead": 1.0,
    "acceleration": 0.18,
    "braking": 0.18,
    "fastest_turn": 0.04,
    "gait_change": 0.75,
    "walking_duty": 0.62,
    "slowest_stride_speed": 0.33,
    "pattern_lead": 0.12,
    "lift": 0.15,
    "running_lean": 0.12,
    "deepest_crouch": 1.2,
    "swing_time": 1.6,
    "lying_crouch": 2.5,
    "rising_time": 10.0,
    **dict.fromkeys(
        ("leaning", "pitching", "catching", "side_catching", "aiming", "bracing", "clearing", "staggering"), 0.0
    ),
    **dict.fromkeys(("reaching", "settling", "pressing"), 0.0),
    "stride_time": 1.5,
    "drift_time": 2.0,
    "heading_time": 0.0,
    "lookaheads": (),
}
# By the legs (two to a side, more than four, or any other) and the gait's name: duty, stride, lift and speeds.
_GAITS = {
    ("four", "walk"): (0.68, 1.7, 0.8, (0.15, 0.35, 0.5)),
    ("four", "trot"): (0.48, 1.85, 0.9, (0.4, 0.65, 0.9)),
    ("four", "pace"): (0.52, 1.75, 0.8, (0.4, 0.6, 0.8)),
    ("four", "bound"): (0.4, 1.65, 1.0, (0.65, 0.8, 0.95)),
    ("four", "gallop"): (0.27, 2.0, 1.1, (0.85, 1.05, 1.2)),
    ("many", "wave"): (0.7, 1.5, 0.8, (0.1, 0.25, 0.35)),
    ("many", "tripod"): (0.58, 1.7, 0.8, (0.2, 0.4, 0.7)),
    ("many", "run"): (0.38, 1.9, 1.0, (0.7, 0.9, 1.1)),
    ("other", "walk"): (0.62, 1.9, 0.75, (0.15, 0.4, 0.55)),
    ("other", "run"): (0.36, 2.15, 1.3, (0.7, 0.95, 1.15)),
}
_SENSES = {"tracking": ("reference",), "pose_errors": ("joint_errors",), "phase": (), "coming_poses": ()}


def controller(creature: Creature, task: Task, stored: dict[str, Array]) -> Controller:
    tuning = Tuning(**TUNING | ({"lying_reach": 2.5} if task.orders == "rise" else {}))  # type: ignore[arg-type]
    stored = stored | {"physique.idle": np.zeros((len(creature.axes), len(IDLE_PARTS)))}
    return Controller(
        tuning,
        _gaits(creature, task),
        **{name: stored[f"physique.{name}"] for name in Controller.ARRAYS},
        strides=None,
        stroke=None,
    )


def _gaits(creature: Creature, task: Task) -> tuple[Gait, ...]:
    homes = foot_homes(creature)
    legs = "four" if len(homes) == 4 and (homes[:, 1] < 0).sum() == 2 else "many" if len(homes) > 4 else "other"
    known = [gait for gait in gaits_for(homes, task.gaits) if (legs, gait.name) in _GAITS]
    return tuple(Gait(gait.name, gait.footfalls, *_GAITS[legs, gait.name]) for gait in known)


def as_released(task: Task) -> Task:
    """A task of the catalogue, with any changes, as version 1 had it."""
    task = patterned(task)
    return replace(task, senses=tuple(old for name in task.senses for old in _SENSES.get(name, (name,))))


def task_to_resume(stored: Task, asked: Task) -> Task:
    """The stored task, if the asked one is the same but for what the catalogue has since been given."""
    return stored if as_released(asked) == stored else asked
