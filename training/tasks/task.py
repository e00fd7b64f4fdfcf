"""What a task is: a table of named costs, with the orders, senses and endings that go with it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Style:
    """How it should move, in an artist's words."""

    energy: float = 1.0  # below 1 it is tired and sparing; above, lively
    smoothness: float = 1.0  # above 1 it is softer and steadier; below, snappier
    stride: float = 1.0  # longer and slower steps, or shorter and quicker ones
    crouch: float = 0.0  # 0 upright, 1 sneaking


@dataclass(frozen=True)
class Task:
    """Speeds are in the solver's units, where any creature walks at about 0.4; times are in actions."""

    name: str
    orders: Literal["still", "shift", "place", "travel"]
    costs: dict[str, float]
    senses: tuple[str, ...]
    samples: int  # what it usually takes to learn; exploration fades over this many
    endings: tuple[str, ...] = ("tipped", "sank", "grounded", "strayed")
    gaits: tuple[str, ...] = ("walk",)  # names; "walk", "run" and "all" are chosen to suit the legs
    pace: float = 1.0  # scales every speed
    speed_spread: float = 0.0  # 0: each gait's usual speed; 1: any in its range
    sideways: float = 0.0  # the fastest order to go backwards; sideways is 40% of it
    turning: float = 0.0  # the largest change of heading, in turns
    halting: float = 0.0  # the chance of an order to stand still
    order_steps: int = 150
    episode_steps: int = 400
    shove: float = 0.06  # the largest change of speed
    tested_with_shoves: bool = False
    crouched_start: float = 0.0  # its chance
    variation: float = 1.0  # at 1: strength by 10%, friction by 30%, gravity by 5%
    terrain: bool = False
    self_collision: bool = True
    style: Style = Style()

    @property
    def needs_legs(self) -> bool:
        return self.orders != "still"
