"""Gaits, defined by their footfalls and chosen from the legs.

Speeds are in the solver's units, that is, square roots of Froude numbers; animals of any size change gait at about
the same ones. A gait's stride is `stride` x sqrt(speed) leg lengths long.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...solver.errors import unknown
from ...solver.mechanics.posing import Array

LEAP = "leap"  # a long, high stride of a run, which is taken once to clear something
ONLY_ON_ORDER = ("pace", "bound", "wave", LEAP)


@dataclass(frozen=True)
class Gait:
    name: str
    footfalls: tuple[float, ...]  # when each leg lands, in strides
    duty: float  # the share of a stride that a foot is down
    stride: float
    lift: float  # how high feet swing, in the pattern's lifts
    speeds: tuple[float, float, float]  # slowest, usual, fastest


def gaits_for(homes: Array, names: Iterable[str]) -> tuple[Gait, ...]:
    """`homes` is (legs, 2 or more): where each foot stands, x forwards and y to the left."""
    known = _repertoire(homes)
    chosen: dict[str, Gait] = {}
    for name in names:
        if name != "all" and name not in known:
            raise unknown(f"gait for {len(homes)} legs", name, known)
        chosen |= {gait.name: gait for gait in (known.values() if name == "all" else [known[name]])}
    return tuple(chosen.values())


def _repertoire(homes: Array) -> dict[str, Gait]:
    """By name, slowest first. "walk" and "run" are always there, if only as other names for a gait."""
    right = (homes[:, 1] < 0).astype(float)
    # 0 for the hindmost leg of each side. Feet that stand abreast count from the outside in.
    order = homes[:, 0] - 1e-3 * abs(homes[:, 1])
    row = np.array([((right == right[leg]) & (order < order[leg])).sum() for leg in range(len(homes))], float)

    def gait(name: str, footfalls: Array, duty: float, stride: float, lift: float, *speeds: float) -> Gait:
        return Gait(name, tuple((footfalls % 1).tolist()), duty, stride, lift, (speeds[0], speeds[1], speeds[2]))

    alternating = (right + row) / 2
    if len(homes) == 4 and right.sum() == 2:
        gaits = [
            gait("walk", right / 2 + row / 4, 0.68, 1.7, 0.8, 0.15, 0.35, 0.5),
            gait("trot", alternating, 0.48, 1.85, 0.9, 0.4, 0.65, 0.9),
            gait("pace", right / 2, 0.52, 1.75, 0.8, 0.4, 0.6, 0.8),
            gait("bound", row / 2, 0.4, 1.65, 1.0, 0.65, 0.8, 0.95),
            gait("gallop", right * 0.11 + row * 0.36, 0.27, 2.0, 1.1, 0.85, 1.05, 1.2),
        ]
        return {each.name: each for each in gaits} | {"run": gaits[-1]}
    if len(homes) > 4:
        wave = gait("wave", right / 2 + row / (row.max() + 1), 0.7, 1.5, 0.8, 0.1, 0.25, 0.35)
        tripod = gait("tripod", alternating, 0.58, 1.7, 0.8, 0.2, 0.4, 0.7)
        run = gait("run", alternating, 0.38, 1.9, 1.0, 0.7, 0.9, 1.1)
        return {"wave": wave, "tripod": tripod, "walk": tripod, "run": run}
    in_turn = np.argsort(np.argsort(right + row / 10)) / max(len(homes), 1)
    return {
        "walk": gait("walk", in_turn, 0.62, 1.9, 0.75, 0.15, 0.4, 0.55),
        "run": gait("run", in_turn, 0.36, 2.15, 1.3, 0.7, 0.95, 1.15),
    }
