"""A creature and a task as the constant tables of `kernels.layout`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ...solver.mechanics.joint_strength import JointStrength
from ...solver.mechanics.posing import Array
from ...solver.mechanics.statics import stance_torques
from ...solver.runtime import constants
from ...solver.runtime.stepper import Stepper
from ...solver.runtime.storage import Tables
from ..control.actions import ActionMap, numbered
from ..control.controller import Controller
from ..planners.gaits import LEAP, ONLY_ON_ORDER
from ..planners.legs import foot_homes, sole_points
from ..planners.stepping_pattern import PARTS
from ..planners.strides.idling import IDLE_PARTS
from .kernels import layout
from .kernels.costs import COSTS, POLISHING
from .kernels.endings import ENDINGS
from .kernels.layout import TaskBatch
from .kernels.planners import PLANNERS
from .kernels.senses import SENSES
from .task import CONTROLS
from .terms import Context, GroundTerm, OrderTerm


def body_tables(stepper: Stepper, controller: Controller, actions: ActionMap) -> Tables:
    creature, links, length = stepper.creature, stepper.links, stepper.units.length
    soles = [sole_points(creature, leg) for leg in creature.legs]
    points = [(links.of_body[body], centre, radius) for sole in soles for body, centre, radius in sole]
    ends = np.cumsum([len(sole) for sole in soles], dtype=int)
    foot_of = {name: index for index, leg in enumerate(creature.legs) for name in leg.foot}
    trunk = np.array([body.mass * (body.role == "trunk" or body.parent is None) for body in creature.bodies])
    in_legs = {name for leg in creature.legs for name in leg.bodies}
    grips = numbered(actions.grippers, len(creature.bodies), actions.first_grip)
    kept_up = np.array([bool(creature.legs) and body.role != "tail" for body in creature.bodies]) & (grips < 0)
    acted, torque = controller.reach > 0, stepper.units.torque
    volumes = np.array([muscle.max_force * muscle.optimal_length for muscle in creature.muscles])
    # Joints that the pattern swings must be free to stray from it; the others have no reason to.
    swung = np.clip(abs(controller.pattern_angles[:, 0]) + abs(controller.pattern_angles[:, 3]), 0, 1)
    return {
        TaskBatch.muscle_gains: constants(layout.MuscleGain, len(creature.muscles), gain=controller.gains(creature)),
        TaskBatch.legs: constants(
            layout.LegModel,
            len(soles),
            first_sole=np.r_[0, ends[:-1]],
            sole_end=ends,
            home=(foot_homes(creature) - stance_centre(stepper)) / length,
            toe=[np.ptp([centre[0] for _, centre, _ in sole]) / 2 / length + sole[0][2] / length for sole in soles],
            place_action=3 * np.arange(len(soles)),
        ),
        TaskBatch.soles: constants(
            layout.Sole,
            len(points),
            link=[link for link, _, _ in points],
            centre=[(centre - links.pivots[link]) / length for link, centre, _ in points],
            radius=[radius / length for _, _, radius in points],
        ),
        TaskBatch.roles: constants(
            layout.BodyRole,
            len(creature.bodies),
            leg=[foot_of.get(body.name, -1) for body in creature.bodies],
            grip_action=grips,
            drags=[body.name not in foot_of for body in creature.bodies] & kept_up,
            vital=[body.name not in in_legs for body in creature.bodies] & kept_up,
            trunk=trunk / trunk.sum(),
        ),
        TaskBatch.patterns: constants(
            layout.AxisPattern,
            len(acted),
            leg=controller.pattern_legs,
            acted=acted,
            action=numbered(actions.axes, len(acted)),
            **dict(zip(PARTS, controller.pattern_angles.T, strict=True)),
            **dict(zip(IDLE_PARTS, controller.idle.T, strict=True)),
            reach=controller.reach,
            poise=acted * (6 - 5.4 * swung) / acted.sum(),
            strength=JointStrength.of(creature).greatest / torque,
            stance_torque=stance_torques(creature) / torque if actions.motorised else 0,
        ),
        TaskBatch.muscle_volumes: constants(layout.MuscleVolume, len(volumes), share=volumes / (volumes.sum() or 1)),
        TaskBatch.drives: constants(
            layout.MuscleDrive,
            len(actions.muscles),
            muscle=actions.muscles,
            rest=controller.excitation[actions.muscles],
        ),
    }


def stance_centre(stepper: Stepper) -> Array:
    return np.asarray(np.average(stepper.links.centres, 0, stepper.links.masses))


def planner_tables(
    stepper: Stepper, context: Context, orders: OrderTerm, ground: GroundTerm, **settings: Any
) -> Tables:
    creature, task, gaits, tuning = context.creature, context.task, context.controller.gaits, context.controller.tuning
    heads = [index for index, body in enumerate(creature.bodies) if body.role == "head"]
    head = max(heads, key=lambda index: (index not in creature.parents, creature.bodies[index].mass), default=0)
    slowest, usual, fastest = np.array([gait.speeds for gait in gaits]).T
    tuned = {name: value for name, value in asdict(tuning).items() if name in layout.Tuning.fields()}
    lookaheads = tuning.lookaheads if "coming_poses" in task.senses else ()
    return {
        TaskBatch.settings: constants(
            layout.Settings,
            1,
            planner=_indices(["strides" if context.controller.strides else orders.planner], PLANNERS),
            control=CONTROLS.index(task.control),
            head=stepper.links.of_body[head],
            levels=1,
            gripping=ground.gripped,
            order_steps=task.order_steps,
            pace=context.pace,
            crouch=task.style.crouch * tuning.deepest_crouch,
            stance_centre=stance_centre(stepper) / stepper.units.length,
            stance_root=stepper.links.pivots[0] / stepper.units.length,
            lean=tuning.running_lean * (len(creature.legs) == 2),
            liveliness=task.style.liveliness * context.controller.idle.any(),
            polish=1,
            **settings,
        ),
        TaskBatch.tuning: constants(layout.Tuning, 1, **tuned),
        TaskBatch.lookaheads: constants(layout.Lookahead, len(lookaheads), steps=lookaheads),
        TaskBatch.gaits: constants(
            layout.Gait,
            len(gaits),
            duty=[gait.duty for gait in gaits],
            stride=[gait.stride * task.style.stride * context.controller.stride_reach[0] ** 0.5 for gait in gaits],
            lift=[gait.lift * task.style.energy**0.3 * ground.foot_lift for gait in gaits],
            slowest=slowest,
            usual=usual,
            fastest=fastest,
            natural=[gait.name not in ONLY_ON_ORDER for gait in gaits],
            sudden=[gait.name == LEAP for gait in gaits],
        ),
        TaskBatch.footfalls: constants(
            layout.Footfall, len(gaits) * len(creature.legs), phase=[p for gait in gaits for p in gait.footfalls]
        ),
    }


def term_tables(orders: OrderTerm, sense_sizes: Sequence[int], endings: Sequence[str]) -> Tables:
    task, finer = orders.task, {cost.__name__ for cost in POLISHING}
    by_style = dict.fromkeys(("twitch", "impact", "head", "thrash"), task.style.smoothness)
    by_style |= dict.fromkeys(("effort", "exertion"), task.style.energy**-2)
    by_orders = orders.cost_factors()
    return {
        TaskBatch.chosen_senses: constants(
            layout.ChosenTerm,
            len(task.senses),
            index=_indices(task.senses, SENSES),
            first_row=np.cumsum([0, *sense_sizes[:-1]]),
        ),
        TaskBatch.chosen_costs: constants(
            layout.ChosenTerm,
            len(task.costs),
            index=_indices(list(task.costs), COSTS),
            weight=[weight * by_style.get(name, 1) * by_orders.get(name, 1) for name, weight in task.costs.items()],
            discount=[orders.beginners_discount * (name in finer) for name in task.costs],
        ),
        TaskBatch.chosen_endings: constants(layout.ChosenTerm, len(endings), index=_indices(endings, ENDINGS)),
    }


def _indices(names: Sequence[str], functions: Sequence[Any]) -> list[int]:
    return [[function.__name__ for function in functions].index(name) for name in names]
