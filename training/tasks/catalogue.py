"""The tasks that come with Thew."""

from dataclasses import replace

from .task import Task

_BODY = ("tilt", "velocities", "joint_angles", "joint_rates", "last_action", "feet", "contacts")
_POISE = {
    "heading": 1.5,
    "tilt": 2.0,
    "height": 6.0,
    "footfalls": 1.0,
    "posture": 2.0,
    "bump": 1.0,
    "slip": 3.0,
    "effort": 1.0,
    "twitch": 0.3,
    "fidget": 1.0,
    "limits": 0.3,
}
_STEPPING = {"lift": 1.5, "scuff": 2.0, "impact": 0.3, "head": 0.3}

STAND = Task(
    "stand",
    "still",
    _POISE | {"speed": 0.5, "scuff": 1.0, "footfalls": 0.5},
    (*_BODY, "order"),
    samples=2_800_000,
    episode_steps=350,
    shove=0.1,
    tested_with_shoves=True,
    crouched_start=1.0,
    exploration=0.5,  # more would shuffle its feet back into place, so that it never learned to do that itself
)
SHIFT = Task(
    "shift",
    "shift",
    _POISE | {"weight_target": 8.0, "foot_targets": 2.0, "footfalls": 0.5, "scuff": 1.0, "fidget": 0.3},
    (*_BODY, "weight_target", "foot_targets"),
    samples=4_000_000,
    order_steps=60,
    episode_steps=301,
    shove=0.0,
)
STEP = Task(
    "step",
    "place",
    _POISE | _STEPPING | {"foot_targets": 6.0, "fidget": 0.2, "head": 0.1},
    (*_BODY, "clock", "foot_targets"),
    samples=6_000_000,
    order_steps=42,
    episode_steps=295,
    shove=0.0,
)
WALK = Task("walk", "travel", _POISE | _STEPPING | {"speed": 1.5}, (*_BODY, "clock", "order"), samples=4_000_000)
RUN = replace(
    WALK,
    name="run",
    gaits=("run",),
    samples=8_000_000,
    costs=WALK.costs | {"head": 0.15, "tilt": 1.5, "footfalls": 2.0, "speed": 2.0},
)
STEER = replace(
    RUN,
    name="steer",
    gaits=("all",),
    senses=(*WALK.senses, "gait"),
    samples=14_000_000,
    speed_spread=1.0,
    sideways=0.2,
    turning=0.3,
    halting=0.15,
    episode_steps=500,
    shove=0.03,
)
TERRAIN = replace(
    WALK,
    name="terrain",
    costs=WALK.costs | {"tilt": 0.7, "height": 3.0, "posture": 1.0, "head": 0.1},
    senses=(*WALK.senses, "ground"),
    samples=7_000_000,
    speed_spread=0.6,
    turning=0.25,
    halting=0.05,
    shove=0.0,
    terrain=True,
)
CLIMB = replace(
    WALK,
    name="climb",
    costs=WALK.costs | {"tilt": 1.0, "height": 0.5, "posture": 0.7, "effort": 0.5, "head": 0.1, "impact": 0.1},
    senses=(*WALK.senses, "ground_forces", "wall"),
    samples=6_000_000,
    pace=0.6,
    episode_steps=200,
    shove=0.0,
    wall=80.0,
)
GETUP = Task(
    "getup",
    "rise",
    # Height outweighs the rest, or a biped settles for lying face down with a foot tucked under it.
    {"low": 2.0, "toppled": 0.6, "unsupported": 0.4, "unsettled": 0.5}
    | {"thrash": 0.35, "slip": 1.0, "effort": 0.4, "twitch": 0.2, "limits": 0.1},
    (*_BODY, "body_contacts", "slack"),
    samples=11_000_000,
    endings=("floored",),
    episode_steps=300,
    shove=0.0,
    foresight=1.6,
)

_FOLLOWING = {"footfalls": 0.7, "slip": 2.0, "scuff": 0.7, "bump": 0.3, "effort": 0.3, "twitch": 0.2, "limits": 0.1}
IMITATE = Task(
    "imitate",
    "clip",
    {"pose": 2.0, "limbs": 6.0, "turn": 1.0, "path": 2.0, "momentum": 1.0} | _FOLLOWING,
    (*_BODY, "reference", "joint_errors"),
    samples=6_000_000,
    endings=("lost", "grounded"),
    shove=0.05,
)
JUMP = replace(
    IMITATE,
    name="jump",
    orders="leap",
    costs={"pose": 1.0, "limbs": 2.0, "turn": 0.7, "path": 6.0, "momentum": 1.2} | _FOLLOWING,
    senses=(*IMITATE.senses, "leap", "ground_forces", "joint_forces"),
    shove=0.03,
    foresight=1.3,
)
BACKFLIP = replace(
    JUMP,
    name="backflip",
    orders="flip",
    costs={"pose": 0.8, "limbs": 1.0, "turn": 0.7, "path": 1.5, "momentum": 1.0} | _FOLLOWING,
    senses=IMITATE.senses,
)

TASKS = {
    task.name: task for task in (STAND, SHIFT, STEP, WALK, RUN, STEER, TERRAIN, GETUP, JUMP, BACKFLIP, CLIMB, IMITATE)
}
