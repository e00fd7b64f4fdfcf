"""A scheme says which bones are keyed and what each one follows."""

from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np

from ...solver.mechanics.posing import Array, unit
from ..rig.actions import bone_in_path
from .body_map import BodyMap
from .curves import Curve, constant, transform_curves
from .skeleton import AT_REST, Basis, Freedom, Skeleton
from .stand_in import StandIn
from .wiring import Link, Wiring, bone_path

GROUND = -1  # the anchor of a root bone: the path over the ground, which follows the simulated bones in `wanted`


@dataclass(frozen=True)
class Rig:
    """The simulated bones, and every bone that can move them."""

    bodies: BodyMap
    skeleton: Skeleton
    wiring: Wiring
    stand_in: StandIn

    @cached_property
    def moved(self) -> dict[str, Array]:
        """For each bone, which of the simulated bones it can move, as a boolean array."""
        upstream = [self.wiring.upstream([name]) for name in self.bodies.names]
        return {name: np.array([name in each for each in upstream]) for name in self.skeleton.names}

    @cached_property
    def downstream(self) -> dict[str, Array]:
        """Likewise, which of all the skeleton's bones it can move, through any driver too."""
        rows = {name: row for row, name in enumerate(self.skeleton.names)}
        table = np.zeros((len(rows), len(rows)), bool)
        for name, row in rows.items():
            upstream = self.wiring.with_sources(self.wiring.upstream([name]))
            table[[rows[each] for each in upstream if each in rows], row] = True
        return dict(zip(rows, table, strict=True))

    @cached_property
    def reach(self) -> dict[str, Array]:
        """How far the farthest skin that each bone moves is from each of the bone's three axes, in heights."""
        stances = dict(zip(self.bodies.names, self.bodies.stance, strict=True))
        reaches = {}
        for name, moved in self.moved.items():
            matrix = stances.get(name, self.skeleton.rest[name])
            squares = (unit(matrix[:3, :3].T) @ (self.bodies.landmarks[moved] - matrix[:, 3:])[:, :3]) ** 2
            from_axes = np.sqrt((squares.sum(1, keepdims=True) - squares).max((0, 2), initial=0))
            reaches[name] = np.maximum(from_axes / self.bodies.height, 0.05)
        return reaches

    def curves(self, name: str, basis: Basis) -> list[Curve]:
        mode = self.skeleton.mode[name]
        return transform_curves(bone_path(name), name, basis, mode, 1 / self.bodies.height, self.reach[name].max())

    def posed_curves(self, bases: dict[str, Basis]) -> list[Curve]:
        """The curves of these bases, with every other bone held at rest."""
        return [curve for name in self.skeleton.names for curve in self._curves_or_rest(name, bases)]

    def _curves_or_rest(self, name: str, bases: dict[str, Basis]) -> list[Curve]:
        return self.curves(name, bases[name]) if name in bases else self._resting[name]

    @cached_property
    def _resting(self) -> dict[str, list[Curve]]:
        return {name: self.curves(name, AT_REST) for name in self.skeleton.names}


@dataclass(frozen=True)
class Follower:
    """A bone that keeps its place beside a simulated one."""

    anchor: int  # that bone's index
    offset: Array  # (4, 4), in that bone's space
    freedom: Freedom = field(default_factory=Freedom)

    def goal(self, wanted: Array) -> Array:
        return wanted[:, self.anchor] @ self.offset


@dataclass(frozen=True)
class Swivel:
    """An IK chain with a pole, which turns the chain about the line from its root to its tip."""

    link: Link
    root: Follower
    tip: Follower
    pole: Follower  # where the pole would be if the chain's root carried it

    def pole_shift(self, wanted: Array) -> Array:
        """(frames, 3): from there to a place where the pole leaves the chain as it is."""
        start, along, x, z = self._frame(wanted)
        ahead = unit(x * np.cos(self.link.pole_angle) + z * np.sin(self.link.pole_angle))
        carried = self.pole.goal(wanted)[:, :3, 3] - start
        depth = (carried * along).sum(1, keepdims=True)
        span = np.linalg.norm(self.tip.goal(wanted)[:, :3, 3] - start, axis=1, keepdims=True)
        aside = np.hypot(np.linalg.norm(carried - depth * along, axis=1, keepdims=True), 0.1 * span)
        return depth * along + aside * ahead - carried

    def pole_angles(self, wanted: Array, pole: Array) -> Array:
        """(frames,): the pole angles that leave the chain as it is, for a pole that cannot be moved."""
        start, along, x, z = self._frame(wanted)
        normal = np.cross(along, pole - start)
        cosine, sine = (z * normal).sum(1), -(x * normal).sum(1)
        side = np.sign(((cosine[:, None] * x + sine[:, None] * z) * (pole - start)).sum(1))
        return np.arctan2(side * sine, side * cosine)

    def _frame(self, wanted: Array) -> tuple[Array, Array, Array, Array]:
        """Blender points a blend of the root bone's X and Z axes, as seen along the line, at the pole."""
        root = self.root.goal(wanted)
        along = unit(self.tip.goal(wanted)[:, :3, 3] - root[:, :3, 3])
        x, z = (axis - along * (axis * along).sum(1, keepdims=True) for axis in (unit(root[:, :3, i]) for i in (0, 2)))
        return root[:, :3, 3], along, x, z


@dataclass(frozen=True)
class Gap:
    """An IK chain's tip and its target, where the take keeps them apart. Near full stretch, IK bends a limb a long
    way to close a small gap; moving the whole limb across it is far less of a change."""

    link: Link
    anchors: tuple[int, ...]  # the simulated bones that the chain moves
    tip: Follower
    target: Follower


@dataclass(frozen=True)
class Scheme:
    followers: dict[str, Follower] = field(default_factory=dict)
    poles: dict[str, Swivel] = field(default_factory=dict)  # by the follower that places the pole
    pole_angles: dict[str, Swivel] = field(default_factory=dict)  # by the constraint's path
    settings: dict[str, float] = field(default_factory=dict)  # switches and influences, by path
    copies: dict[str, Link] = field(default_factory=dict)  # followers whose channels are keyed on the bone they copy
    gaps: dict[str, Gap] = field(default_factory=dict)  # by the constraint's path

    def __or__(self, other: "Scheme") -> "Scheme":
        return Scheme(*(getattr(self, each.name) | getattr(other, each.name) for each in fields(self)))

    def includes(self, other: "Scheme") -> bool:
        if not all(getattr(other, each.name).keys() <= getattr(self, each.name).keys() for each in fields(self)):
            return False
        return all(self.followers[name].freedom == each.freedom for name, each in other.followers.items())

    def turns_off(self, link: Link) -> bool:
        return link.off is not None and link.off[0] in self.settings

    def setting_curves(self) -> list[Curve]:
        return [constant(path, value, bone_in_path(path) or "") for path, value in self.settings.items()]


def direct_scheme(rig: Rig, indices: list[int]) -> Scheme:
    """Key these simulated bones themselves, with whatever constrains them turned off."""
    followers = {rig.bodies.names[index]: Follower(index, np.eye(4)) for index in indices}
    for index in indices:
        # A connected bone has no location of its own, so above the topmost simulated bone its parents carry it.
        name = rig.bodies.names[index]
        ancestors = rig.skeleton.ancestors(name)
        if not set(ancestors).intersection(rig.bodies.names):
            for child, parent in zip([name, *ancestors], ancestors, strict=False):
                if child not in rig.skeleton.connected:
                    break
                offset = np.linalg.inv(rig.skeleton.rest[name]) @ rig.skeleton.rest[parent]
                followers.setdefault(parent, Follower(index, offset))
    return Scheme(followers, settings=releases(rig, set(followers)))


def deform_scheme(rig: Rig) -> Scheme:
    scheme = direct_scheme(rig, list(range(len(rig.bodies.names))))
    top = [rig.bodies.trunk, *rig.skeleton.ancestors(rig.bodies.trunk)][-1]
    if top in scheme.followers:
        return scheme
    return scheme | Scheme({top: Follower(GROUND, rig.skeleton.rest[top])}, settings=releases(rig, {top}))


def releases(rig: Rig, bones: set[str]) -> dict[str, float]:
    return dict(link.off for link in rig.wiring.links if link.off and bones.intersection(link.bones))
