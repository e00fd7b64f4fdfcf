"""A task is a table of named terms: orders, starts, ground, senses, costs and endings."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

Purpose = Literal["train", "test", "perform"]
Control = Literal["reflex", "excitation", "torque", "speed", "feet"]
CONTROLS: tuple[Control, ...] = get_args(Control)
USUAL_CLOSENESS = 0.75
GAIT_PREFIX = "gait:"  # where a clip is named, "gait:walk" stands for a generated walk


@dataclass(frozen=True)
class Style:
    """How it should move, in an artist's words."""

    energy: float = 1.0  # below 1 it is tired and sparing; above, lively
    smoothness: float = 1.0  # above 1 it is softer and steadier; below, snappier
    stride: float = 1.0  # longer and slower steps, or shorter and quicker ones
    crouch: float = 0.0  # 0 upright, 1 sneaking
    closeness: float = USUAL_CLOSENESS  # to a clip: 0 is at its ease, 1 as close as it can
    liveliness: float = 1.0  # of a stand: 0 is a still, and more breathes deeper, sways and looks about further


@dataclass(frozen=True)
class Task:
    """Speeds are in the solver's units, where any creature walks at about 0.4; times are in actions."""

    name: str
    orders: str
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
    clips: tuple[str, ...] = ()  # several to follow, in place of `clip`
    starts: dict[str, float] = field(default_factory=dict)  # shares, over those that its orders give
    ground: str = ""  # if empty, the one that `terrain`, `slopes` or `wall` asks for
    creatures: int = 65536  # the most that PPO runs side by side: with fewer it updates more often
    stroke: str = ""  # how it swims: one of `strokes.stroke.SWIMS`; if empty, the one that suits its body
    air: float = 0.0  # that it flies in, times as thick as the Earth's; zero is as thick as it needs
    gravity: float = 1.0  # that it flies in, times the Earth's
    strides: bool = False  # its gaits are planned for the whole body; else its feet follow a pattern
    style_from: str = ""  # the name of one of the creature's clips, whose manner its strides take
    fall_cost: float = 0.0  # what PPO charges for a fall beyond the reward that is lost, where a perfect future is 1
    strictness: float = 0.0  # the share of a beginner's limits on straying from a stride that holds to the end
    acting: float = 0.0  # the chance of an order to look somewhere, and half that of one to crouch
    moves: tuple[str, ...] = ()  # the skills that a repertoire learns after its gaits


def with_clips(task: Task, names: Iterable[str]) -> Task:
    clips = tuple(dict.fromkeys(names))
    return replace(task, clip="", clips=clips) if len(clips) > 1 else replace(task, clip=clips[0], clips=())


@dataclass(frozen=True)
class Order:
    """A command from the user. Without a speed, the gait's usual one; without a gait, the one that suits the speed."""

    speed: float | None = None  # m/s
    gait: str | None = None
    heading: float = 0.0  # degrees to the left of where it first faced
    sideways: float = 0.0  # m/s to its left
    height: float | None = None  # m by which a jump raises the centre of mass, or at which it swims or flies
    distance: float | None = None  # m that a jump covers
    clip: str | None = None  # to follow
