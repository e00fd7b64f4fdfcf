"""Where a creature's bellies and bones lie in the rest pose, in which its meshes are modelled. In creature space."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics.bellies import Bellies, line_lengths, thickening
from ...solver.mechanics.posing import Array, ancestry, perpendicular, unit
from ..anatomy.geometry import length, rejection, transformed
from ..anatomy.placement import as_matrix
from ..anatomy.plan import DENSITIES, Plan

RINGS = 17
BELLY_REACH = 0.5  # of the muscle's length, either side of the middle: the skin tents beyond the belly's own ends
TENTING = 1.4  # times the belly's length, at most, for a muscle with long tendons
MOST_SLIDE = 0.7  # of that reach, towards the middle of the limb, which is where the model has its flesh
MIDLINE = 0.01  # heights
NECK_LOAD = 0.4  # of its own mass: a neck carries more, and a skull, with its jaw and ears, less
LEAST_FLESH = 0.012  # of the creature's mass: a lighter body has nothing to jiggle
HARD = (DENSITIES["flesh"] + DENSITIES["bone"]) / 2  # kg / m^3: bone and armour
FLUFFY = (DENSITIES["fat"] + DENSITIES["feather"]) / 2


@dataclass(frozen=True)
class Belly:
    host: int  # the body that it lies on
    on_limb: bool  # and not on the trunk, the neck or the tail
    bodies: Array  # (bodies,), boolean: those whose skin it can move
    axis: Array  # the point of the host's bone beneath its middle
    along: Array  # unit, from the origin to the insertion
    outwards: Array  # unit, from the bone through the belly
    reach: float  # half of its length
    tendon: Array  # the insertion
    side: int  # 1 for the creature's left, -1 for its right, 0 for its middle


class Musculature:
    def __init__(self, creature: Creature, plan: Plan | None = None) -> None:
        """The creature must be `fitted` to its rig. The `plan` has the mass profiles."""
        assert creature.binding is not None
        self.creature, self.bellies = creature, Bellies(creature, rings=RINGS)
        self.from_creature = as_matrix(creature.binding.armature_from_creature)
        self.to_creature = np.linalg.inv(self.from_creature)
        main = {bone.body: bone for bone in reversed(creature.binding.bones)}
        self.rest = np.tile(np.eye(4), (len(creature.bodies), 1, 1))  # each body's move from the stance
        for index, (body, parent) in enumerate(zip(creature.bodies, creature.parents, strict=True)):
            if bone := main.get(body.name):
                back = as_matrix(bone.rest or bone.stance) @ np.linalg.inv(as_matrix(bone.stance))
                self.rest[index] = self.to_creature @ back @ self.from_creature
            else:
                self.rest[index] = self.rest[max(parent, 0)]
        self.lines = self.bellies.centre_lines(self.rest)
        self.centres = np.array([transformed(*pair) for pair in zip(self.rest, creature.centres, strict=True)])
        self.midline = np.linalg.inv(self.rest[0])[1]  # the plane, as four numbers, that is positive on the left

        bones = plan.bones if plan else {}
        densities = np.array([getattr(bones.get(body.name), "density", DENSITIES["flesh"]) for body in creature.bodies])
        self.hard = densities > HARD
        self.fat = (densities > FLUFFY) * np.interp(densities, (DENSITIES["fat"], DENSITIES["flesh"]), (1, 0))

    def widening(self, moves: Array) -> Array:
        """(frames, muscles): by what share each belly is wider than in the rest pose."""
        lengths = np.array([line_lengths(self.bellies.centre_lines(frame)) for frame in moves])
        return np.round(thickening(line_lengths(self.lines), lengths).astype(float) - 1, 4)

    def on_bones(self, body: int, points: Array) -> Array:
        """The nearest place to each point on the body's bones, which run from its pivot to its children's."""
        start, ends = self._bones[body]
        spans = ends - start
        shares = np.clip((points - start) @ spans.T / np.maximum((spans**2).sum(1), 1e-30), 0, 1)
        places = start + shares[..., None] * spans
        nearest = ((places - points[:, None]) ** 2).sum(2).argmin(1)
        return np.asarray(places[np.arange(len(points)), nearest])

    def reflected(self, points: Array) -> Array:
        normal = self.midline[:3]
        return np.asarray(points - 2 * np.outer(points @ normal + self.midline[3], normal) / (normal @ normal))

    @cached_property
    def body_twins(self) -> Array:
        return _twins([body.name for body in self.creature.bodies], self.creature.mirror_bodies)

    @cached_property
    def muscle_twins(self) -> Array:
        return _twins([muscle.name for muscle in self.creature.muscles], self.creature.mirror_muscles)

    @cached_property
    def body_sides(self) -> Array:
        """As `Belly.side`. Whatever hangs from one of a pair is on its side."""
        lefts, rights = (
            np.isin(list(self.creature.body_index), [pair[n] for pair in self.creature.mirror_bodies]) for n in (0, 1)
        )
        carried = ancestry(self.creature)
        return np.asarray(carried[:, lefts].any(1).astype(int) - carried[:, rights].any(1))

    @cached_property
    def placed(self) -> list[Belly]:
        return [self._placed(index) for index in range(len(self.creature.muscles))]

    @cached_property
    def fleshy(self) -> list[int]:
        """The bodies that can jiggle."""
        creature, hosts = self.creature, {belly.host for belly in self.placed}
        return [
            index
            for index, body in enumerate(creature.bodies)
            if body.mass > LEAST_FLESH * creature.mass and not self.hard[index]
            if self.fat[index] or body.role == "trunk" or index in hosts
        ]

    @cached_property
    def _bones(self) -> list[tuple[Array, Array]]:
        creature, found = self.creature, []
        for body, move in enumerate(self.rest):
            ends = creature.pivots[np.equal(creature.parents, body)]
            ends = ends if len(ends) else 2 * creature.centres[[body]] - creature.pivots[body]
            found.append((transformed(move, creature.pivots[body]), transformed(move, ends)))
        return found

    def _placed(self, index: int) -> Belly:
        course, creature = self.bellies.course, self.creature
        line, shares = self.lines[:, index].T.astype(float), course.along[index]
        weights = self.bellies.flesh[index] * np.gradient(shares) + 1e-12
        middle, share = np.average(line, 0, weights), np.average(shares, weights=weights)
        along = unit((weights * (shares - share)) @ (line - middle))
        along = along if along.any() else np.eye(3)[2]
        crossed = np.unique(course.bodies[index]).tolist()
        feet = {body: self.on_bones(body, middle[None])[0] for body in crossed}
        host = min(crossed, key=lambda body: round(length(feet[body] - middle) / creature.height, 6))
        outwards = rejection(middle - feet[host], along)
        axis, reach = (
            middle - outwards,
            BELLY_REACH * float(min(course.length[index], TENTING * self.bellies.lengths[index])),
        )
        on_limb = creature.bodies[host].role in ("leg", "arm") or bool(self.body_sides[host])
        slide = MOST_SLIDE * reach * on_limb
        axis = axis + along * np.clip((self.centres[host] - axis) @ along, -slide, slide)

        bodies = np.isin(np.arange(len(creature.bodies)), crossed)
        roles = np.array([body.role for body in creature.bodies])
        bodies |= (roles == "trunk") & (roles[host] == "trunk")
        carrying = np.bincount(creature.parents[1:], creature.masses[1:], len(roles))
        bodies &= (roles != "head") | (carrying > NECK_LOAD * creature.masses)  # a face is not the neck's to move
        bodies[host] = True
        offset = (self.midline @ np.r_[middle, 1]) / creature.height
        side = np.sign(self.body_sides[crossed].sum()) or np.sign(offset) * (abs(offset) > MIDLINE)
        outwards = unit(outwards) if length(outwards) > 1e-6 * creature.height else perpendicular(along)
        return Belly(host, on_limb, bodies, axis, along, outwards, reach, line[-1], int(side))


def _twins(names: list[str], pairs: tuple[tuple[str, str], ...]) -> Array:
    """For each, the index of its twin, or its own."""
    twins = dict(pairs) | {right: left for left, right in pairs}
    return np.array([names.index(twins.get(name, name)) for name in names], int)
