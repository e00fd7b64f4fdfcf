"""Finds the style settings that a task ignores, by simulating it with and without each."""

from dataclasses import fields, replace

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics.posing import Array
from .environment import Environment
from .fitting import controller_for, creature_for, require_able
from .task import Style, Task

CREATURES, STEPS = 16, 40  # enough for every gait to take a step


def idle_style(creature: Creature, task: Task) -> list[str]:
    """The names of those that are set, and change neither an observation nor a reward."""
    changed = [each for each in fields(Style) if getattr(task.style, each.name) != each.default]
    if not changed:
        return []
    require_able(creature, task)
    creature = creature_for(creature, task)[0]
    controller = controller_for(creature, task)

    def trace(style: Style) -> Array:
        styled = replace(task, style=style)
        # A style shapes strides and strokes.
        planned = controller_for(creature, styled) if task.strides or controller.stroke else controller
        environment = Environment(creature, styled, CREATURES, "test", controller=planned)
        environment.reset()
        noise = np.random.default_rng(0).normal(0, 0.3, (STEPS, CREATURES, len(environment.action_names)))
        return np.array([np.c_[outcome.senses, outcome.rewards] for outcome in map(environment.step, noise)])

    styled = trace(task.style)
    plain = {each.name: trace(replace(task.style, **{each.name: getattr(Style(), each.name)})) for each in changed}
    return [name for name, other in plain.items() if np.array_equal(styled, other, equal_nan=True)]
