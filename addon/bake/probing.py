"""What each bone of a control rig does, found by nudging it and watching the others."""

from dataclasses import dataclass

import numpy as np

from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array, unit
from .scheme import Rig, Scheme
from .skeleton import Basis
from .steps import Steps, within

TURN = 0.1  # radians
SHIFT = 0.02  # heights
ALIKE = 0.2  # a bone follows a nudge if it repeats it to within this share
_NUDGES = 4  # a turn about each axis, then a shift
_BATCH = 24  # rounds of nudges in one action; every curve costs time on every frame
_SLANT = unit(np.array([0.5, 0.6, 0.7]))  # along no axis, so that no mechanism is blind to it


@dataclass(frozen=True)
class Response:
    """To the nudges of one bone. The sets hold bones' names."""

    neutral: dict[str, Array]  # each bone's matrix with every control at rest, as the rig was switched then
    turns: bool  # it obeys its own rotation
    shifts: bool  # and its own location
    swung: frozenset[str]  # turn with it about two axes or more
    twisted: frozenset[str]  # turn with it about one axis or more
    carried: frozenset[str]  # go along when it is shifted
    aimed: dict[str, float]  # turn when it is shifted, by so many radians


def probe(rig: Rig, names: list[str], settings: dict[str, float]) -> Steps[dict[str, Response]]:
    everyone, reached, responses = rig.skeleton.names, rig.downstream, {}
    rounds = _rounds([name for name in names if not rig.wiring.is_overruled(name)], reached) or [[]]
    for start in range(0, len(rounds), _BATCH):
        batch = rounds[start : start + _BATCH]
        frames, bases = 1 + _NUDGES * len(batch), dict[str, Basis]()
        for index, together in enumerate(batch):
            bases |= dict.fromkeys(together, _nudges(1 + _NUDGES * index, frames, SHIFT * rig.bodies.height))
        curves = rig.posed_curves(bases) + Scheme(settings=settings).setting_curves()
        share = start / len(rounds)
        played = yield from within(share, share, rig.stand_in.play(curves, frames, everyone))
        still = played[0].astype(float)
        neutral = dict(zip(everyone, still, strict=True))
        for together, nudged in zip(batch, np.split(played[1:], len(batch)), strict=True):
            turns = rotations.to_vector(rotations.from_matrix(_axes(nudged) @ _axes(still).transpose(0, 2, 1)))
            shifts = nudged[3, :, :3, 3] - still[:, :3, 3]
            for name in together:
                rows = np.flatnonzero(reached[name])
                moved = [everyone[row] for row in rows]
                responses[name] = _response(rig, name, neutral, moved, turns[:, rows], shifts[rows])
    idle = Response(neutral, False, False, frozenset(), frozenset(), frozenset(), {})
    return {name: responses.get(name, idle) for name in names}


def _rounds(names: list[str], reached: dict[str, Array]) -> list[list[str]]:
    """Bones that cannot move the same bone, such as those of two legs, are nudged on the same frames."""
    rounds: list[list[str]] = [[] for _ in names]
    taken = np.zeros((len(names), len(reached)), bool)
    for name in names:
        free = int((taken & reached[name]).any(1).argmin())
        rounds[free].append(name)
        taken[free] |= reached[name]
    return [each for each in rounds if each]


def _response(
    rig: Rig, name: str, neutral: dict[str, Array], names: list[str], turns: Array, shifts: Array
) -> Response:
    """`turns` and `shifts` are those of the bones that it can move, which have these `names`."""
    everyone, own = np.array(names, object), names.index(name)
    obeyed = np.linalg.norm(turns[:3, own], axis=1) > TURN / 2
    alike = obeyed[:, None] & (np.linalg.norm(turns[:3] - turns[:3, [own]], axis=2) < ALIKE * TURN)
    distance = float(np.linalg.norm(shifts[own]))
    moves = distance > SHIFT * rig.bodies.height / 4
    angles = np.linalg.norm(turns[3], axis=1)
    return Response(
        neutral=neutral,
        turns=bool(obeyed.any()),
        shifts=moves,
        swung=frozenset(everyone[alike.sum(0) >= 2]),
        twisted=frozenset(everyone[alike.any(0)]),
        carried=frozenset(everyone[moves & (np.linalg.norm(shifts - shifts[own], axis=1) < ALIKE * distance)]),
        aimed={other: float(angle) for other, angle in zip(everyone, angles, strict=True) if angle > 1e-3},
    )


def _nudges(first: int, frames: int, distance: float) -> Basis:
    turns, shifts = np.zeros((2, frames, 3))
    turns[first : first + 3] = TURN * np.eye(3)
    shifts[first + 3] = distance * _SLANT
    return Basis(shifts, rotations.from_vector(turns), np.ones((1, 3)))


def _axes(matrices: Array) -> Array:
    return unit(matrices[..., :3, :3].swapaxes(-1, -2)).swapaxes(-1, -2)
