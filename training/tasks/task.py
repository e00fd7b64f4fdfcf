"""What a task is: a table of named costs, with the orders, senses and endings that go with it."""

from dataclasses import dataclass
from typing import Literal, get_args

Purpose = Literal["train", "test", "perform"]
Control = Literal["reflex", "excitation", "torque", "speed", "feet"]
CONTROLS: tuple[Control, ...] = get_args(Control)
USUAL_CLOSENESS = 0.75


@dataclass(frozen=True)
class Style:
    """How it should move, in an artist's words."""

    energy: float = 1.0  # below 1 it is tired and sparing; above, lively
    smoothness: float = 1.0  # above 1 it is softer and steadier; below, snappier
    stride: float = 1.0  # longer and slower steps, or shorter and quicker ones
    crouch: float = 0.0  # 0 upright, 1 sneaking
    closeness: float = USUAL_CLOSENESS  # to a clip: 0 is at its ease, 1 as close as it can


@dataclass(frozen=True)
class Task:
    """Speeds are in the solver's units, where any creature walks at about 0.4; times are in actions."""

    name: str
    orders: Literal["still", "shift", "place", "travel", "clip", "leap", "flip", "rise"]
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
    control: Control = "reflex"
    foresight: float = 1.0  # scales how far ahead a learner looks for reward
    exploration: float = 1.0  # scales the noise that PPO adds to its actions
    slopes: tuple[float, float] = (0.0, 0.0)  # the least and most gradient of ground that tilts any way
    wall: float = 0.0  # degrees, of the surface that it climbs
    clip: str = ""  # the name of one of the creature's; may be empty if there is only one
    heights: tuple[float, float] = (0.25, 0.55)  # of jumps: the rise of the centre of mass, in leg lengths
    distances: tuple[float, float] = (0.0, 0.9)

    @property
    def needs_legs(self) -> bool:
        return self.orders not in ("still", "clip")

    @property
    def follows(self) -> bool:
        """It has a reference to follow."""
        return self.orders in ("clip", "leap", "flip")

    @property
    def motorised(self) -> bool:
        """Motors stand in for the muscles that the policy would move."""
        return self.control in ("torque", "speed")

    @property
    def usual_height(self) -> float:
        return 0.25 * self.heights[0] + 0.75 * self.heights[1]
