"""Small solids, and creatures that are simple enough to drop on them."""

from dataclasses import replace

import numpy as np

from support.solver_creatures import rod
from thew.solver.body.creature import Creature
from thew.solver.body.validation import validated
from thew.solver.ground import BOX_FACES, Box
from thew.solver.solids import Solid


def fanned(quads):
    return np.array(quads)[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)


def box(centre, size, name="box", **settings):
    return Solid(name, Box((0, 0, 0), size).corners, fanned(BOX_FACES), **{"positions": [centre], **settings})


def sheet(corner, side, other_side, cells=1, name="sheet", **settings):
    """An open parallelogram with no thickness."""
    shares = np.moveaxis(np.indices((cells + 1, cells + 1)), 0, -1).reshape(-1, 2) / cells
    first = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).reshape(-1, 1)
    quads = first + np.array([0, cells + 1, cells + 2, 1])
    return Solid(name, corner + shares @ np.array([side, other_side], float), fanned(quads), **settings)


def ball(centre, radius, name="ball", cells=16, **settings):
    grid = sheet((0, 0, 0), (2 * np.pi, 0, 0), (0, np.pi, 0), cells)
    turn, tilt, _ = grid.vertices.T
    vertices = np.round(np.c_[np.cos(turn) * np.sin(tilt), np.sin(turn) * np.sin(tilt), np.cos(tilt)], 12)
    return Solid(name, radius * vertices, grid.triangles, **{"positions": [centre], **settings})


def moving(solid, times, positions):
    return replace(solid, times=times, positions=positions, rotations=[(1, 0, 0, 0)] * len(times))


def stick(length=1.0, radius=0.02, height=1.0):
    """One thin capsule, level."""
    return validated(
        Creature("stick", 1.0, (rod("stick", None, (-length / 2, 0, height), (length / 2, 0, height), radius),))
    )


def run(sim, seconds, substeps=8):
    for _ in range(round(seconds / sim.timestep / substeps)):
        sim.step(0, substeps)
    assert not sim.failures.any()
