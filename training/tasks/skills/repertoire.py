"""All that a shot needs, in one run: every natural gait on any ground, and then moves, each with its own network."""

from dataclasses import replace

from ....solver.body.check import Finding
from ..task import Task
from ..terms import Skill
from .clambering import CLAMBER, Clamber
from .imitating import IMITATE, motion_named
from .leaping import BACKFLIP, JUMP
from .rising import GETUP, WayUp
from .stroking import FLY, Fly
from .travelling import STEER, Travel

MOVES = {task.name: task for task in (GETUP, JUMP, BACKFLIP, CLAMBER, FLY)}


class _Flight(Fly):
    settings = ()  # a repertoire offers none for it


class Everything(Travel):
    settings = (*Travel.settings, "moves", "clips")
    tests_each_gait = True

    def allowed_falls(self) -> float:
        """On stairs, and shoved. The search for a take makes up for them."""
        return 0.35

    def objections(self) -> list[Finding]:
        moves = (WayUp(self.creature, GETUP), Clamber(self.creature, CLAMBER), _Flight(self.creature, FLY))
        chosen = [each for each in moves if each.task.name in self.task.moves]
        return super().objections() + [finding for each in chosen for finding in each.objections()]

    def own_clips(self) -> list[str]:
        """Those that it learns to perform."""
        names = self.task.clips or [self.task.clip] * bool(self.task.clip)
        return [clip for name in names if (clip := motion_named(self.creature, name).clip)]

    def clip_names(self) -> list[str]:
        return list(dict.fromkeys(super().clip_names() + self.own_clips()))

    def moves(self) -> dict[str, Task]:
        clips = {f"clip-{number}": replace(IMITATE, clip=name) for number, name in enumerate(self.own_clips(), 1)}
        return {name: MOVES[name] for name in self.task.moves} | clips


REPERTOIRE = replace(
    STEER,
    name="repertoire",
    orders="everything",
    gaits=("natural",),
    senses=(*STEER.senses, "treading"),
    samples=10_000_000,
    order_steps=120,
    episode_steps=360,
    shove=0.12,
    ground="mixed",
    acting=0.3,
    moves=("getup",),
)

ORDERS = {"everything": Everything}
SKILLS = (Skill(REPERTOIRE, "Repertoire", "All that a shot needs: every gait, stairs, leaps, looks and getting up"),)
