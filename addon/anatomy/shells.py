"""The connected pieces of a mesh: which are inside out, and which have holes."""

import numpy as np

from ...solver.mechanics.posing import Array

WELD_CELLS = 500_000  # along the mesh's extent: exporters split vertices at seams, and those in one cell are joined
DISHED = 0.005  # area^1.5: a gently dished patch has this much negative volume without being inside out


def shell_faults(vertices: Array, triangles: Array) -> tuple[Array, Array]:
    """For each triangle: whether its shell is inside out, and the length of its edges that border a hole."""
    welded = welded_places(vertices)[triangles]
    starts, ends = welded.ravel(), welded[:, [1, 2, 0]].ravel()
    keys = np.minimum(starts, ends) * len(vertices) + np.maximum(starts, ends)
    _, edge, uses = np.unique(keys, return_inverse=True, return_counts=True)
    rim = np.flatnonzero((uses[edge] == 1) & (starts != ends))
    sides = vertices[triangles.ravel()[rim]] - vertices[triangles[:, [1, 2, 0]].ravel()[rim]]

    shell = _components(starts, ends, len(vertices))[welded[:, 0]]
    first = vertices[triangles[:, 0]]
    normals = np.cross(vertices[triangles[:, 1]] - first, vertices[triangles[:, 2]] - first) / 2
    areas = np.linalg.norm(normals, axis=1)
    area = np.maximum(np.bincount(shell, areas), 1e-300)
    centres = vertices[triangles].mean(1)
    middles = np.stack([np.bincount(shell, areas * column) for column in centres.T], axis=1) / area[:, None]
    volume = np.bincount(shell, ((centres - middles[shell]) * normals).sum(1)) / 3
    return (volume < -DISHED * area**1.5)[shell], np.bincount(rim // 3, np.linalg.norm(sides, axis=1), len(triangles))


def shell_labels(vertices: Array, triangles: Array) -> Array:
    """For each vertex, a number that all of its shell share."""
    places = welded_places(vertices)
    return _components(places[triangles].ravel(), places[triangles[:, [1, 2, 0]]].ravel(), len(vertices))[places]


def welded_places(vertices: Array) -> Array:
    cells = np.rint((vertices - vertices.min(0)) / max(np.ptp(vertices), 1e-30) * WELD_CELLS).astype(np.int64)
    return np.unique(cells @ [1, 1 << 20, 1 << 40], return_inverse=True)[1].ravel()


def _components(starts: Array, ends: Array, count: int) -> Array:
    """A label for each vertex, shared by all that edges join."""
    labels = np.arange(count)
    while len(starts):
        np.minimum.at(labels, np.maximum(starts, ends), np.minimum(starts, ends))
        while not np.array_equal(further := labels[labels], labels):
            labels = further
        starts, ends = labels[starts], labels[ends]
        starts, ends = starts[starts != ends], ends[starts != ends]
    return labels
