"""A lane for each member of a herd, beside the herd's route. Places are complex numbers, in leg lengths."""

import numpy as np

from ...solver.mechanics.interpolation import smoothstep
from ...solver.mechanics.posing import Array
from .avoidance import ELBOW_ROOM, Walkers

SPACING = 0.25  # of a lane's points
WIDEST_SPREAD = 2.0  # times as far apart as they stood
FANNING = 10.0  # over which they spread sideways
MOST_POINTS = 20_000


def lanes_for(walkers: Walkers, route: Array, farthest: float) -> tuple[list[Array], Array]:
    """Each keeps its place in the herd, which turns with the route and loosens if it is packed.

    Also returns how far the front is to go before each sets off. With no route, each goes `farthest` ahead.
    """
    places, middle = walkers.places, walkers.places.mean()
    if not len(route):
        lanes = list(np.c_[places, places + farthest * np.exp(1j * walkers.headings)])
        offsets = (places - middle) * np.exp(-1j * np.angle(np.exp(1j * walkers.headings).sum()))
        return lanes, _head_starts(offsets, _spreads(walkers, offsets)[0])
    width = float(abs(places - middle).max())
    points = _joined(middle, route, width)
    ways = _headings(points, width)
    offsets, along = (places - middle) / ways[0], np.r_[0, np.cumsum(abs(np.diff(points)))]
    ahead, aside = _spreads(walkers, offsets)
    lanes = []
    for offset in offsets:
        first, last = offset.real, along[-1] + ahead * offset.real
        own = np.linspace(first, last, int(np.clip((last - first) / SPACING, 2, MOST_POINTS)))
        way = np.interp(own, along, ways)
        fanned = 1 + (aside - 1) * smoothstep(np.clip((own - first) / FANNING, 0, 1))
        lane = np.interp(own, along, points) + way * (own - own.clip(0, along[-1]) + 1j * offset.imag * fanned)
        # Inside a bend that is tighter than the herd is wide, a lane would double back.
        lanes.append(lane[np.r_[True, (np.diff(lane) / way[1:]).real > 0]])
    return lanes, _head_starts(offsets, ahead)


def _joined(middle: complex, route: Array, width: float) -> Array:
    """From where the herd stands onto the route, a little beyond its nearest point; of near ones, the earliest."""
    route = _even(route)
    along = np.r_[0, np.cumsum(abs(np.diff(route)))]
    nearest = (abs(route - middle) + 0.02 * along).argmin()
    return _even(np.r_[middle, route[min(np.searchsorted(along, along[nearest] + width), len(route) - 1) :]])


def _even(points: Array) -> Array:
    along = np.r_[0, np.cumsum(abs(np.diff(points)))]
    return np.interp(np.linspace(0, along[-1], min(int(along[-1] / SPACING) + 2, MOST_POINTS)), along, points)


def _headings(points: Array, width: float) -> Array:
    """The way that the herd faces at each point. A wide one cannot wheel at once."""
    reach = int(np.clip(width / max(abs(points[1] - points[0]), 1e-9), 1, len(points)))
    steps = np.pad(np.gradient(points), reach, "edge")
    return np.exp(1j * np.angle(np.convolve(steps, np.hanning(2 * reach + 1), "valid")))


def _spreads(walkers: Walkers, offsets: Array) -> tuple[float, float]:
    """By how much to stretch the herd, lengthwise and sideways, to give the usual member its elbow room."""
    size, gaps = np.median(walkers.sizes), offsets[:, None] - offsets
    length, width = walkers.footprint.length * size, 2 * walkers.footprint.radius * size
    spreads = []
    for along, across, needed, lane in ((gaps.real, gaps.imag, length, width), (gaps.imag, gaps.real, width, length)):
        nearest = np.where((abs(across) < lane / 2) & ~np.eye(len(gaps), dtype=bool), abs(along), np.inf).min(1)
        spreads.append(float(np.clip((needed + 2 * ELBOW_ROOM) / max(np.median(nearest), 1e-9), 1, WIDEST_SPREAD)))
    return spreads[0], spreads[1]


def _head_starts(offsets: Array, spread: float) -> Array:
    return (offsets.real.max() - offsets.real) * (spread - 1)
