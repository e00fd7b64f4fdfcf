"""What each of a task's costs weighs, once its style and its clip have had their say."""

from ...solver.body.creature import Creature
from ..planners.reference import clip_reference
from .kernels.costs import POLISHING
from .kernels.move_costs import CLOSENESS_COSTS
from .task import USUAL_CLOSENESS, Task

LEAP_TIME = 1.2
# A keyed push-off seldom gives the flight that follows it. The flight matters more, so the pose must give way.
IN_A_LEAP = {"limbs": 0.17, "pose": 0.3, "momentum": 1.5}
RISING_DISCOUNT = 1.5  # getting up is found by thrashing about, so at first the finer costs are waived altogether


def cost_weights(creature: Creature, task: Task) -> list[float]:
    style = task.style
    factors = {"effort": style.energy**-2} | dict.fromkeys(("twitch", "impact", "head", "thrash"), style.smoothness)
    if task.orders == "clip":
        closer = 12 ** (style.closeness - USUAL_CLOSENESS)
        factors |= {cost.__name__: closer for cost in CLOSENESS_COSTS}
        factors |= {name: factors[name] / closer for name in ("effort", "twitch")}
        if clip_reference(creature, task).longest_flight > LEAP_TIME * creature.time_scale:
            factors |= {name: factors.get(name, 1) * factor for name, factor in IN_A_LEAP.items()}
    return [weight * factors.get(name, 1) for name, weight in task.costs.items()]


def beginners_discounts(task: Task) -> list[float]:
    """For each cost, the share of its weight that is taken off while the polish is zero."""
    finer = {cost.__name__ for cost in POLISHING}
    return [(name in finer) * (RISING_DISCOUNT if task.orders == "rise" else 1.0) for name in task.costs]
