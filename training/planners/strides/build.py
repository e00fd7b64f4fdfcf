"""What a gait needs to know of a creature's build. Lengths are in leg lengths."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ....solver.body.creature import Creature, Leg
from ....solver.mechanics.joint_strength import JointStrength
from ....solver.mechanics.posing import Array, ancestry, axis_directions
from ....solver.mechanics.statics import centre_of_mass, driven_axes
from ..legs import sole_points

SPRAWL = 0.6  # of its length: a leg whose foot is this far from under its hip sticks out, like a spider's
TALLEST_FOOT = 0.45  # a last bone that is higher is a shin, which stands on its tip
FLAT_FOOT, FLAT_PAW = (
    0.5,
    1.2,
)  # the sole's length over the ankle's height, from which it has a heel: on two legs, on more
STRAIGHTEST, MOST_EXTENSION = 0.996, 1.15  # of a leg's bones end to end, and of its length in the stance
APART = 0.3  # two rows of hips that are further apart rise and fall separately
FOLDS_BACK = 0.7  # cosine of a hinge with the left


@dataclass(frozen=True)
class Limb:
    """A leg. Points are in the stance."""

    bodies: list[int]  # from the hip to the foot, without the toes
    toes: list[int]
    girdle: int  # the body that it hangs from, if that is a shoulder blade; else -1
    hip: Array
    ankle: Array  # the foot's pivot; or, if it has no foot that can roll, the middle of its tip
    heel: Array  # these three are the centres of the spheres that it rolls over
    ball: Array
    tip: Array
    radius: float
    rolls: bool
    has_heel: bool
    is_sprawled: bool
    longest: float  # from the hip to the ankle


class Build:
    def __init__(self, creature: Creature) -> None:
        self.creature, self.scale = creature, creature.length_scale
        self.limbs = [_limb(creature, leg) for leg in creature.legs]
        self.centre, self.muscles = centre_of_mass(creature) / self.scale, JointStrength.of(creature)
        self.directions, self.driven, self.carried = (
            axis_directions(creature),
            driven_axes(creature),
            ancestry(creature),
        )
        self.hips, self.ankles = (np.array([getattr(each, name) for each in self.limbs]) for name in ("hip", "ankle"))
        self.sides = np.where(self.ankles[:, 1] < 0, -1.0, 1.0)
        self.is_biped = len(self.limbs) <= 2
        upright = not any(each.is_sprawled for each in self.limbs)
        middle = (self.hips[:, 0].min() + self.hips[:, 0].max()) / 2
        self.fore = (self.hips[:, 0] > middle) & (np.ptp(self.hips[:, 0]) > APART) & upright
        self.rows = [row for row in (~self.fore, self.fore) if row.any()]  # of legs: the hind, and then the fore

    def axes_of(self, bodies: list[int]) -> Array:
        return np.flatnonzero(np.isin(self.creature.axis_bodies, bodies) & self.driven)

    def role(self, body: int) -> str:
        return self.creature.bodies[body].role if body >= 0 else ""

    def chain(self, body: int, role: str) -> list[int]:
        """The jointed bodies of that role between the root and this one."""
        return [each for each in np.flatnonzero(self.carried[body])[1:].tolist() if self.role(each) == role]

    @cached_property
    def arms(self) -> list[list[int]]:
        """Each from its shoulder on."""
        parents, arm = self.creature.parents, np.array([body.role == "arm" for body in self.creature.bodies])
        shoulders = [body for body in np.flatnonzero(arm).tolist() if self.role(parents[body]) != "arm"]
        return [np.flatnonzero(self.carried[:, body] & arm).tolist() for body in shoulders]

    @cached_property
    def head(self) -> int:
        """The skull, or the root."""
        heads = [body for body in range(len(self.carried)) if self.role(body) == "head" and len(self.axes_of([body]))]
        return max(heads, key=lambda body: len(self.chain(body, "head")), default=0)

    @cached_property
    def spine(self) -> list[int]:
        """From the root to the chest, which bears the forelegs, the arms or the head."""
        ends = [limb.bodies[0] for limb, fore in zip(self.limbs, self.fore, strict=True) if fore]
        return self.chain(next(iter(ends + [arm[0] for arm in self.arms]), self.head), "trunk")

    @cached_property
    def shares(self) -> Array:
        """(legs,): of the weight, standing."""
        if len(self.rows) < 2:
            return np.full(len(self.limbs), 1 / len(self.limbs))
        hind, fore = (self.ankles[row, 0].mean() for row in self.rows)
        front = np.clip((self.centre[0] - hind) / max(fore - hind, APART), 0.15, 0.85)
        return np.where(self.fore, front / self.fore.sum(), (1 - front) / (~self.fore).sum())

    @cached_property
    def leaders(self) -> Array:
        """(joint angles,): the leg whose phase each one keeps. An arm goes with the foot of the other side."""
        legs, front = np.zeros(len(self.carried), int), self.rows[-1]
        for arm in self.arms:
            parent = self.creature.parents[arm[0]]
            opposite = np.argmin(np.where(front, self.sides * self.creature.pivots[arm[0], 1], np.inf))
            legs[arm + [parent] * (self.role(parent) == "girdle")] = opposite
        for index, limb in enumerate(self.limbs):
            legs[limb.bodies + limb.toes + [limb.girdle] * (limb.girdle >= 0)] = index
        return np.asarray(legs[self.creature.axis_bodies])

    @cached_property
    def wrists(self) -> Array:
        """(joint angles,), boolean: those below an elbow that fold backwards, and are straight under load."""
        found = np.zeros(len(self.driven), bool)
        for limb in self.limbs:
            hinges = [self.axes_of([body])[:1] for body in limb.bodies[1 : len(limb.bodies) - limb.rolls]]
            for above, own in pairwise(hinges):
                if len(above) and len(own):
                    found[own] = self.directions[own, 1] > FOLDS_BACK > -FOLDS_BACK > self.directions[above, 1]
        return found

    @cached_property
    def volumes(self) -> Array:
        """(2, joint angles): the share of all muscle that turns each axis forwards, and backwards."""
        arms, volumes = self.muscles.arms, self.muscles.forces * self.muscles.optimal_lengths
        parts = arms / np.maximum(abs(arms).sum(1, keepdims=True), 1e-300)
        return np.array([volumes @ np.maximum(way * parts, 0) for way in (1, -1)]) / max(volumes.sum(), 1e-300)


def _limb(creature: Creature, leg: Leg) -> Limb:
    scale, members = creature.length_scale, [creature.body_index[name] for name in leg.bodies]
    spheres = [(body, centre / scale, radius / scale) for body, centre, radius in sole_points(creature, leg)]
    foot = next(creature.body_index[name] for name in leg.foot)
    bodies = [body for body in members if ancestry(creature)[foot, body]]
    own = np.array([centre for body, centre, _ in spheres if body == foot] or [spheres[0][1]])
    every, pivots = np.array([centre for _, centre, _ in spheres]), creature.pivots[bodies] / scale
    middle = own.mean(0)
    heel, ball, tip = (np.array([x, *middle[1:]]) for x in (own[:, 0].min(), own[:, 0].max(), every[:, 0].max()))
    bones = np.linalg.norm(np.diff(np.vstack([pivots, middle]), axis=0), axis=1)
    is_sprawled = bool(np.linalg.norm((middle - pivots[0])[:2]) > SPRAWL * bones.sum())
    rolls = len(bodies) > 2 and pivots[-1, 2] < TALLEST_FOOT and not is_sprawled
    ankle = pivots[-1] if rolls else middle
    standing, parent = np.linalg.norm(ankle - pivots[0]), creature.parents[bodies[0]]
    return Limb(
        bodies,
        [body for body in members if body in creature.toes],
        parent if creature.bodies[parent].role == "girdle" else -1,
        pivots[0],
        ankle,
        heel,
        ball,
        tip,
        float(np.mean([radius for _, _, radius in spheres])),
        bool(rolls),
        bool(rolls and ball[0] - heel[0] > (FLAT_FOOT if len(creature.legs) <= 2 else FLAT_PAW) * ankle[2]),
        is_sprawled,
        float(np.clip(STRAIGHTEST * bones[: len(bones) - rolls].sum(), standing, MOST_EXTENSION * standing)),
    )
