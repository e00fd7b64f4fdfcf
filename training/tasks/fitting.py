"""Fits a task to a creature before training: the body that it needs, its controller, and whether it can do it."""

from dataclasses import replace

from ...solver.body.adaptation import adapted_to
from ...solver.body.check import Finding, check_creature
from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ..control.controller import Controller
from ..planners.gaits import gaits_for
from ..planners.legs import foot_homes
from ..planners.strides.idling import idle_angles
from ..planners.strides.planning import chosen_gaits
from .catalogue import ground_of, orders_of
from .task import Task


def creature_for(creature: Creature, task: Task) -> tuple[Creature, list[str]]:
    """The creature as a run of this task trains it, and what the task's clips have changed in it."""
    return adapted_to(creature, orders_of(task)(creature, task).clip_names())


def controller_for(creature: Creature, task: Task) -> Controller:
    orders, ground = orders_of(task)(creature, task), ground_of(task)(creature, task)
    if stroke := orders.stroke():
        return Controller.of(creature, tuning=orders.tuning).with_stroke(creature, stroke)
    manner, helpers = orders.manner(ground.foot_lift), orders.helpers() | ground.helpers()
    gaits = () if manner else gaits_for(foot_homes(creature), task.gaits)
    controller = Controller.of(creature, task.control, gaits, orders.tuning, orders.whole_body, helpers)
    controller = replace(controller, reflex=controller.reflex * orders.firmness)
    controller = replace(controller, idle=idle_angles(creature)) if orders.idles else controller
    return controller.with_strides(creature, manner) if manner else controller


def in_stages(creature: Creature, task: Task) -> list[Task]:
    """The task itself, after one with its first gait alone if it has more, whose strides take seconds to plan."""
    manner = orders_of(task)(creature, task).manner(ground_of(task)(creature, task).foot_lift)
    gaits = chosen_gaits(creature, manner) if manner else ()
    return [replace(task, gaits=(gaits[0].name,)), task] if len(gaits) > 1 else [task]


def objections(creature: Creature, task: Task) -> list[Finding]:
    """An error stops training; a warning does not."""
    if not creature.muscles or (orders_of(task).needs_legs and not creature.legs):
        return []  # the creature's own check says so
    creature = creature_for(creature, task)[0]
    return orders_of(task)(creature, task).objections() + ground_of(task)(creature, task).objections()


def require_able(creature: Creature, task: Task) -> None:
    """Raises what the creature's own check, or an objection, counts as an error."""
    findings = check_creature(creature, orders_of(task).needs_legs)
    if all(each.severity != "error" for each in findings):
        findings = objections(creature, task)
    if errors := [each.message for each in findings if each.severity == "error"]:
        raise ThewError(f"this creature cannot learn {task.name}: {' '.join(errors)}")
