"""The skills that come with Thew, and every order, start and ground term, by name."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from ...solver.body.creature import Creature
from ...solver.errors import ThewError, unknown
from ..planners.strokes.recognising import legless_skill
from . import grounds, starts
from .task import Task
from .terms import GroundTerm, OrderTerm, Skill, StartTerm

# Modules of `skills`. A .blend stores its skill by its place in the list, so new ones go at the end.
_SKILL_MODULES = (
    "standing",
    "travelling",
    "imitating",
    "leaping",
    "rising",
    "climbing",
    "retreating",
    "repertoire",
    "stroking",
    "clambering",
)
_MODULES = starts, grounds, *(import_module(f".skills.{name}", __package__) for name in _SKILL_MODULES)


def _gathered(table: str) -> dict[str, Any]:
    return {name: term for module in _MODULES for name, term in getattr(module, table, {}).items()}


SKILLS: dict[str, Skill] = {each.task.name: each for module in _MODULES for each in getattr(module, "SKILLS", ())}
TASKS = {name: skill.task for name, skill in SKILLS.items()}
ORDERS: dict[str, type[OrderTerm]] = _gathered("ORDERS")
STARTS: dict[str, StartTerm] = _gathered("STARTS")
GROUNDS: dict[str, type[GroundTerm]] = _gathered("GROUNDS")


def orders_of(task: Task) -> type[OrderTerm]:
    if task.orders not in ORDERS:
        raise unknown("orders", task.orders, ORDERS)
    return ORDERS[task.orders]


def grounds_asked(task: Task) -> list[str]:
    asked = {"terrain": task.terrain, "slopes": task.slopes[1], "wall": task.wall, task.ground: task.ground}
    return [name for name, is_asked in asked.items() if is_asked]


def ground_of(task: Task) -> type[GroundTerm]:
    name = task.ground or next(iter(grounds_asked(task)), "flat")
    if name not in GROUNDS:
        raise unknown("ground", name, GROUNDS)
    return GROUNDS[name]


def starts_of(task: Task) -> dict[str, float]:
    """The share of training's episodes for each start term that has any."""
    shares = orders_of(task).starts | task.starts
    if strange := shares.keys() - STARTS.keys():
        raise unknown("start", min(strange), STARTS)
    return {name: share for name, share in shares.items() if share > 0}


def settings_of(task: Task) -> tuple[str, ...]:
    names = orders_of(task).settings + ground_of(task).settings
    is_planned = task.strides or orders_of(task).planner == "stroke"
    return tuple(name for name in names if is_planned or name not in ("gaits", "style_from"))


def patterned(task: Task) -> Task:
    """By the stepping pattern in place of planned strides, with whatever was changed in it."""

    def changes_to(skill: Skill) -> dict[str, Any]:
        return {name: value for name, value in vars(task).items() if value != getattr(skill.task, name)}

    # A task file can give it any name, so its skill is the one that it differs least from.
    skill = min(
        (each for each in SKILLS.values() if each.task.orders == task.orders),
        key=lambda each: len(changes_to(each)),
        default=None,
    )
    if not (skill and (task.strides or orders_of(task).is_planned)):
        return task
    if not skill.patterned:
        return task if skill.task.strides else replace(task, strides=False)
    changes = changes_to(skill)
    costs = {name: weight for name, weight in task.costs.items() if weight != skill.task.costs.get(name)}
    changes["costs"] = skill.patterned.costs | costs
    return replace(skill.patterned, **changes)


def usual_samples(task: Task) -> int:
    """With those of a repertoire's moves and clips."""
    clips = len(task.clips or [task.clip] * bool(task.clip)) * ("clips" in settings_of(task))
    return task.samples + sum(TASKS[name].samples for name in (*task.moves, *["imitate"] * clips))


def with_gait(task: Task, name: str) -> Task:
    """Any gait but a walk takes as long to learn as a run."""
    return replace(task, gaits=(name,), samples=max(task.samples, TASKS["run"].samples * (name != "walk")))


def suited(task: Task, creature: Creature) -> Task:
    """The repertoire of a body with no legs is its stroke."""
    if creature.legs or task.orders != TASKS["repertoire"].orders:
        return task
    own = TASKS[legless_skill(creature)]
    return replace(own, style=task.style, control=task.control, style_from=task.style_from)


def learnable(task: Task, evolves: bool, legs: int) -> Task:
    """As it is trained: by the stepping pattern wherever planned strides would not be learned.

    They need the reflex to follow them and PPO to balance them, and one policy does not master a pace and a bound
    beside the other gaits of four legs.
    """
    if orders_of(task).planner == "stroke":
        return task
    if task.control == "reflex" and not evolves:
        return patterned(task) if legs > 2 and "all" in task.gaits and not task.style_from else task
    if task.style_from:
        raise ThewError("a manner can be taken from a clip only by the learner ppo, with the control reflex")
    if patterned(task).strides:
        raise ThewError(f"{task.name} can be learned only by the learner ppo, with the control reflex")
    return patterned(task)
