"""What a body has to swim or fly with: its spine, and its wings or fins. SI units."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ....solver.body.creature import Creature
from ....solver.body.hulls import Hull, hulls
from ....solver.body.links import Colliders
from ....solver.body.spine import headwards, spine
from ....solver.mechanics.posing import UP, Array, ancestry, unit

BROAD_FINS = 0.2  # of its length, each: with longer ones it swims as a ray does
LEVEL_FLUKE = 0.7  # the cosine between its tail's normal and the vertical, from which it swims as a whale does


@dataclass(frozen=True)
class Wing:
    """Or a fin."""

    bodies: list[int]  # from its root outwards
    side: float  # 1 on the left
    root: Array
    middle: Array  # of its area
    normal: Array
    area: float
    length: float  # along its bones
    spans: Array  # (bodies, 3): from each one's pivot to the next, or to its tip
    inner: Array  # (bodies,): how far out each one's pivot is, and its middle, in lengths
    outer: Array


@dataclass(frozen=True, eq=False)
class Physique:
    creature: Creature

    @cached_property
    def hulls(self) -> list[Hull]:
        return hulls(self.creature)

    @cached_property
    def spine(self) -> list[int]:
        return spine(self.creature)

    @cached_property
    def headwards(self) -> Array:
        return headwards(self.creature)

    @cached_property
    def added_masses(self) -> Array:
        return np.array([each.added[0] for each in self.hulls])

    def skin(self, body: int) -> Array:
        """Its outermost points, or failing those the ends of its colliders."""
        own, colliders = self.creature.bodies[body], Colliders.of(self.creature)
        ends = np.r_[colliders.starts[colliders.bodies == body], colliders.ends[colliders.bodies == body]]
        return np.array(own.outline) if own.outline else np.r_[ends, [own.centre]]

    @cached_property
    def stations(self) -> Array:
        """(bodies of the spine + 1,): how far from the nose each begins, and the last ends."""
        creature, chain = self.creature, self.spine
        joints = [creature.pivots[max(pair)] for pair in pairwise(chain)]
        ends = ((chain[0], 1), (chain[-1], -1))
        nose, tip = (
            creature.centres[body]
            + way
            * self.headwards[body]
            * (way * (self.skin(body) - creature.centres[body]) @ self.headwards[body]).max()
            for body, way in ends
        )
        steps = np.linalg.norm(np.diff([nose, *joints, tip], axis=0), axis=1)
        return np.cumsum([0, *steps.clip(1e-3 * creature.height)])

    @property
    def length(self) -> float:
        return float(self.stations[-1])

    def limbs(self, role: str) -> list[Wing]:
        """Those that stand out to either side. An arm that is a sheet counts as a wing."""
        creature, carried = self.creature, ancestry(self.creature)
        roles = [body.role for body in creature.bodies]
        roles = [
            "wing" if each == "arm" and hull.is_surface else each for each, hull in zip(roles, self.hulls, strict=True)
        ]
        roots = [
            i
            for i, each in enumerate(roles)
            if i and each == role and role not in [roles[j] for j in np.flatnonzero(carried[i])[:-1]]
        ]
        found = [self._wing(np.flatnonzero(carried[:, root]).tolist()) for root in roots]
        return [each for each in found if abs(each.middle[1] - creature.pivots[0, 1]) > 0.1 * each.length]

    def _wing(self, bodies: list[int]) -> Wing:
        own, root = [self.hulls[body] for body in bodies], self.creature.pivots[bodies[0]]
        areas, normals = np.array([each.area for each in own]), np.array([each.axes[:, 2] for each in own])
        middle = areas @ [each.centre for each in own] / areas.sum()
        normal = unit((areas * np.sign(normals @ normals[areas.argmax()])) @ normals)
        pivots, parents, spans, out = self.creature.pivots, self.creature.parents, [], {bodies[0]: 0.0}
        for body in bodies:
            ends = pivots[np.equal(parents, body)] if body in parents else self.skin(body)
            spans.append(max(ends - pivots[body], key=lambda span: float(span @ span)))
            out |= {
                each: out[body] + float(np.linalg.norm(pivots[each] - pivots[body]))
                for each in bodies
                if parents[each] == body
            }
        inner = np.array([out[body] for body in bodies])
        length = float((inner + np.linalg.norm(spans, axis=1)).max())
        outer = inner + (([each.centre for each in own] - pivots[bodies]) * unit(spans)).sum(1)
        side = float(np.sign(middle[1] - self.creature.pivots[0, 1]))
        return Wing(
            bodies,
            side,
            root,
            middle,
            normal,
            float(areas.sum()),
            length,
            np.array(spans),
            inner / length,
            outer / length,
        )

    def tip(self, kind: str) -> tuple[int, Array]:
        """The body and the point that travel farthest in a stroke of this kind: of a wing, or of the tail."""
        last, origin = self.spine[-1], self.creature.pivots[0]
        if kind in ("fly", "wings"):
            wing = max(self.limbs("wing") + self.limbs("fin"), key=lambda each: each.length)
            last, origin = wing.bodies[-1], wing.root
        return last, self.skin(last)[np.linalg.norm(self.skin(last) - origin, axis=1).argmax()]

    @property
    def swims_by(self) -> str:
        if self.creature.legs:
            return "paddle"
        flat = self.limbs("wing") + self.limbs("fin")
        if sum(each.length > BROAD_FINS * self.length and each.area > self._tail_area for each in flat) >= 2:
            return "wings"
        tail = self.hulls[self.spine[-1]]
        return "vertical" if tail.is_surface and abs(tail.axes[:, 2] @ UP) > LEVEL_FLUKE else "side"

    @property
    def _tail_area(self) -> float:
        return self.hulls[self.spine[-1]].area
