"""A herd: many copies of one creature, and where they are to go. NumPy only.

Places are complex numbers, in metres on the ground, as seen from above.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ...solver.body.links import Colliders
from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array, Pose
from ...solver.take import Take

MOST_MEMBERS = 200
MOST_SECONDS = 4000  # of all members together
USUAL_VARIETY = 0.12  # by which sizes differ from the middle one, at most
LOOKS = 12  # at whether bodies touch, in a second


@dataclass(frozen=True)
class HerdOrders:
    seconds: float
    gait: str = ""  # by default, the one that suits the speed
    speed: float | None = None  # m/s; by default, the gait's usual one
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Herd:
    origins: Array  # of each member's creature space
    facings: Array  # radians
    sizes: Array  # times the creature's own
    route: Array  # for the middle of the herd. With no points, each goes the way that it faces
    orders: HerdOrders

    def check(self) -> None:
        if len(self.sizes) > MOST_MEMBERS:
            raise ThewError(f"a herd has at most {MOST_MEMBERS} members, and not {len(self.sizes)}")
        if len(self.sizes) * self.orders.seconds > MOST_SECONDS:
            longest = MOST_SECONDS / len(self.sizes)
            raise ThewError(f"a herd of {len(self.sizes)} can be performed for at most {longest:.0f} seconds")
        if self.sizes.max() > 10 * self.sizes.min():
            raise ThewError("the largest of a herd can be at most 10 times the size of the smallest")

    def packed(self) -> tuple[dict[str, Array], dict[str, Any]]:
        return {name: each for name, each in vars(self).items() if name != "orders"}, asdict(self.orders)

    def placed(self, member: Any, points: Array) -> Array:
        """From these members' own creature space."""
        return self.origins[member] + np.exp(1j * self.facings[member]) * self.sizes[member] * points


def herd_from(arrays: Mapping[str, Array], orders: dict[str, Any]) -> Herd:
    return Herd(orders=HerdOrders(**orders), **arrays)


def varied_sizes(count: int, variety: float, seed: int) -> Array:
    """Evenly spread and shuffled, so that no two are alike."""
    return 1 + variety * np.random.default_rng(seed).permutation(np.linspace(-1, 1, count) * (count > 1))


def touches(herd: Herd, takes: Sequence[Take]) -> Iterator[tuple[int, int, float]]:
    """The pairs whose colliders overlap, each with the first time at which they do."""
    colliders = Colliders.of(takes[0].creature)
    if not len(colliders.radii):
        return
    times = np.arange(0, herd.orders.seconds, 1 / LOOKS)
    ends = np.array([_collider_ends(herd, member, take, colliders, times) for member, take in enumerate(takes)])
    radii = herd.sizes[:, None] * colliders.radii
    reach = radii[:, None, None, :, None]
    low, high = (ends - reach).min((2, 3)), (ends + reach).max((2, 3))
    for first, second in zip(*np.triu_indices(len(takes), 1), strict=True):
        for row in np.flatnonzero(((low[first] < high[second]) & (low[second] < high[first])).all(1)):
            starts, stops = np.concatenate(ends[[first, second], row], 1)
            both = Colliders(colliders.bodies, starts, stops, radii[[first, second]].ravel())
            if both.gaps()[: len(colliders.radii), len(colliders.radii) :].min() < 0:
                yield int(first), int(second), float(times[row])
                break


def _collider_ends(herd: Herd, member: int, take: Take, colliders: Colliders, times: Array) -> Array:
    """(times, 2, colliders, 3)"""
    rows = np.minimum(np.searchsorted(take.time, times), len(take.time) - 1)
    pose = Pose.of(take.positions[rows], take.rotations[rows])
    ends = np.stack(
        [pose.place(take.creature, colliders.bodies, each) for each in (colliders.starts, colliders.ends)], 1
    )
    flat = herd.placed(member, ends[..., 0] + 1j * ends[..., 1])
    return np.stack([flat.real, flat.imag, herd.sizes[member] * ends[..., 2]], -1)
