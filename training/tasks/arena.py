"""A creature and a task as the constant tables of `kernels.layout`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics.joint_strength import JointStrength
from ...solver.mechanics.posing import Array
from ...solver.mechanics.statics import stance_torques
from ...solver.runtime import constants
from ...solver.runtime.stepper import Stepper
from ...solver.runtime.storage import Tables
from ..control.actions import Controls, numbered
from ..control.controller import Physique
from ..planners.gaits import ONLY_ON_ORDER, Gait
from ..planners.legs import foot_homes, sole_points
from ..planners.stepping_pattern import LIFT, PARTS
from .kernels import layout
from .kernels.costs import COSTS
from .kernels.endings import ENDINGS
from .kernels.layout import Arena
from .kernels.senses import SENSES
from .task import CONTROLS, Task
from .weights import beginners_discounts, cost_weights

_ORDERS = {"still": layout.STILL, "shift": layout.SHIFT, "place": layout.PLACE, "travel": layout.TRAVEL}
_ORDERS |= {"rise": layout.RISE} | dict.fromkeys(("clip", "leap", "flip"), layout.FOLLOW)
RUNNING_LEAN = 0.12  # radians forwards, on two legs
DEEPEST_CROUCH = 1.2  # lifts


def body_tables(stepper: Stepper, physique: Physique, controls: Controls) -> Tables:
    creature, links, length = stepper.creature, stepper.links, stepper.units.length
    soles = [sole_points(creature, leg) for leg in creature.legs]
    points = [(links.of_body[body], centre, radius) for sole in soles for body, centre, radius in sole]
    ends = np.cumsum([len(sole) for sole in soles], dtype=int)
    foot_of = {name: index for index, leg in enumerate(creature.legs) for name in leg.foot}
    trunk = np.array([body.mass * (body.role == "trunk" or body.parent is None) for body in creature.bodies])
    in_legs = {name for leg in creature.legs for name in leg.bodies}
    grips = numbered(controls.grippers, len(creature.bodies), controls.first_grip)
    kept_up = np.array([bool(creature.legs) and body.role != "tail" for body in creature.bodies]) & (grips < 0)
    acted, torque = physique.reach > 0, stepper.units.torque
    # Joints that the pattern swings must be free to stray from it; the others have no reason to.
    swung = np.clip(abs(physique.pattern_angles[:, 0]) + abs(physique.pattern_angles[:, 3]), 0, 1)
    return {
        Arena.legs: constants(
            layout.LegModel,
            len(soles),
            first_sole=np.r_[0, ends[:-1]],
            sole_end=ends,
            home=(foot_homes(creature) - stance_centre(stepper)) / length,
            place_action=3 * np.arange(len(soles)),
        ),
        Arena.soles: constants(
            layout.Sole,
            len(points),
            link=[link for link, _, _ in points],
            centre=[(centre - links.pivots[link]) / length for link, centre, _ in points],
            radius=[radius / length for _, _, radius in points],
        ),
        Arena.roles: constants(
            layout.BodyRole,
            len(creature.bodies),
            leg=[foot_of.get(body.name, -1) for body in creature.bodies],
            grip_action=grips,
            drags=[body.name not in foot_of for body in creature.bodies] & kept_up,
            vital=[body.name not in in_legs for body in creature.bodies] & kept_up,
            trunk=trunk / trunk.sum(),
        ),
        Arena.patterns: constants(
            layout.AxisPattern,
            len(acted),
            leg=physique.pattern_legs,
            acted=acted,
            action=numbered(controls.axes, len(acted)),
            **dict(zip(PARTS, physique.pattern_angles.T, strict=True)),
            reach=physique.reach,
            poise=acted * (6 - 5.4 * swung) / acted.sum(),
            strength=JointStrength.of(creature).greatest / torque,
            stance_torque=stance_torques(creature) / torque if controls.motorised else 0,
        ),
        Arena.drives: constants(
            layout.MuscleDrive,
            len(controls.muscles),
            muscle=controls.muscles,
            rest=physique.excitation[controls.muscles],
        ),
    }


def stance_centre(stepper: Stepper) -> Array:
    return np.asarray(np.average(stepper.links.centres, 0, stepper.links.masses))


def rule_tables(stepper: Stepper, physique: Physique, task: Task, gaits: Sequence[Gait], **rules: Any) -> Tables:
    creature, style, reach = stepper.creature, task.style, float(physique.stride_reach[0])
    heads = [index for index, body in enumerate(creature.bodies) if body.role == "head"]
    head = max(heads, key=lambda index: (index not in creature.parents, creature.bodies[index].mass), default=0)
    slowest, usual, fastest = np.array([gait.speeds for gait in gaits]).T
    return {
        Arena.rules: constants(
            layout.Rules,
            1,
            **{
                # What the task names itself is taken as it is, unless it is given again below.
                **{name: getattr(task, name) for name in layout.Rules.fields() if hasattr(task, name)},
                "orders": _ORDERS[task.orders],
                "control": CONTROLS.index(task.control),
                "wall": task.wall / 360,
                "least_slope": task.slopes[0],
                "most_slope": task.slopes[1],
                "head": stepper.links.of_body[head],
                "pace": task.pace * reach * style.energy**0.25,
                "crouch": style.crouch * DEEPEST_CROUCH,
                "stance_centre": stance_centre(stepper) / stepper.units.length,
                "stance_root": stepper.links.pivots[0] / stepper.units.length,
                "lift": LIFT,
                "polish": 1,
                "lean": RUNNING_LEAN * (len(creature.legs) == 2),
                **rules,
            },
        ),
        Arena.gaits: constants(
            layout.Gait,
            len(gaits),
            duty=[gait.duty for gait in gaits],
            stride=[gait.stride * style.stride * reach**0.5 for gait in gaits],
            lift=[gait.lift * style.energy**0.3 * (1.4 if task.terrain else 1) for gait in gaits],
            slowest=slowest,
            usual=usual,
            fastest=fastest,
            natural=[gait.name not in ONLY_ON_ORDER for gait in gaits],
        ),
        Arena.footfalls: constants(
            layout.Footfall, len(gaits) * len(creature.legs), phase=[p for gait in gaits for p in gait.footfalls]
        ),
    }


def choice_tables(creature: Creature, task: Task, sense_sizes: Sequence[int], endings: Sequence[str]) -> Tables:
    def indices(names: Sequence[str], functions: Sequence[Any]) -> list[int]:
        return [[function.__name__ for function in functions].index(name) for name in names]

    return {
        Arena.chosen_senses: constants(
            layout.Chosen,
            len(task.senses),
            index=indices(task.senses, SENSES),
            first_row=np.cumsum([0, *sense_sizes[:-1]]),
        ),
        Arena.chosen_costs: constants(
            layout.Chosen,
            len(task.costs),
            index=indices(list(task.costs), COSTS),
            weight=cost_weights(creature, task),
            discount=beginners_discounts(task),
        ),
        Arena.chosen_endings: constants(layout.Chosen, len(endings), index=indices(endings, ENDINGS)),
    }
