"""A set of solids as the constant tables of `kernels.layout`, in the solver's units."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..body.creature import Creature
from ..body.links import merge_fixed
from ..errors import ThewError
from ..kernels import layout
from ..kernels.layout import Batch
from ..mechanics import rotations
from ..mechanics.box_tree import BoxTree
from ..mechanics.posing import Array, unit
from ..solids import Solid
from ..units import DT, Units
from .probes import Probe, link_probes, prop_probes
from .storage import Tables, constants

MOST_POSES = 4_000_000  # one for each substep of each animated solid
FLAT = 1e-5  # one less the cosine between two faces: about a quarter of a degree
PADDING = 2e-6  # of a mesh's size, for each level of its tree: more than float32 can round away
LIGHTEST, HEAVIEST = 0.01, 1e6  # props, in creature masses; a lighter one would shoot out from under a foot


@dataclass(frozen=True)
class Shape:
    """A solid about its own centre, in SI units."""

    centre: Array
    faces: Array  # (faces, 3, 3), in the order of the solid's tree
    edges: Array  # (edges, 2, 3), in the order of `edge_tree`
    edge_tree: BoxTree | None
    inertia: Array  # (3, 3), for a unit of mass


@functools.lru_cache(256)
def shape_of(solid: Solid) -> Shape:
    faces = solid.faces[solid.tree.order]
    areas = np.linalg.norm(np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]), axis=1)
    areas /= areas.sum()
    centre = areas @ faces.mean(1) if solid.mass else (solid.tree.lows[1] + solid.tree.highs[1]) / 2
    faces = faces - centre
    middles = (faces + np.roll(faces, 1, axis=1)) / 2  # a triangle has the inertia of the middles of its sides
    spread = np.einsum("f,fci,fcj->ij", areas / 3, middles, middles)
    edges = _sharp_edges(faces)
    tree = BoxTree.of(edges) if len(edges) else None
    inertia = np.trace(spread) * (1 + 1e-3) * np.eye(3) - spread  # a needle has some too
    return Shape(centre, faces, edges[tree.order] if tree else edges, tree, inertia)


def _normals(faces: Array) -> Array:
    return unit(np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]))


def _sharp_edges(faces: Array) -> Array:
    """All but those across which a flat surface goes on. Vertices in one place count as one."""
    corners = np.ascontiguousarray(faces.reshape(-1, 3) + 0.0)
    _, firsts, numbers = np.unique(corners.view("V24").ravel(), return_index=True, return_inverse=True)
    starts, ends = numbers, np.roll(numbers.reshape(-1, 3), -1, axis=1).ravel()
    names, edge = np.unique(np.minimum(starts, ends) * len(firsts) + np.maximum(starts, ends), return_inverse=True)
    inwards = unit(np.cross(_normals(faces).repeat(3, 0), corners[firsts[ends]] - corners))
    bend = np.transpose([np.bincount(edge, part) for part in inwards.T])
    sharp = names[(bend**2).sum(1) > 2 * FLAT]
    return np.asarray(corners[firsts[np.transpose(np.divmod(sharp, len(firsts)))]])


def solid_tables(solids: Sequence[Solid], creature: Creature) -> Tables:
    units, shapes = Units.of(creature), [shape_of(each) for each in solids]
    faces = np.concatenate([np.zeros((0, 3, 3)), *(each.faces for each in shapes)]) / units.length
    edges = np.concatenate([np.zeros((0, 2, 3)), *(each.edges for each in shapes)]) / units.length
    spans = [_steps_of(each, units) for each in solids]
    if sum(map(len, spans)) > MOST_POSES:
        seconds = MOST_POSES * DT * units.time
        raise ThewError(
            f"the solids move for more than {seconds:,.0f} s between them, the limit at this creature's size"
        )
    trees, roots, first_face, first_edge = [constants(layout.Bounds, 0)], [], 0, 0
    for solid, shape in zip(solids, shapes, strict=True):
        for tree, offset, first in ((solid.tree, shape.centre, first_face), (shape.edge_tree, 0, first_edge)):
            roots.append(sum(map(len, trees)) if tree else -1)
            trees += [_bounds(tree, offset, units.length, roots[-1], first)] if tree else []
        first_face, first_edge = first_face + len(shape.faces), first_edge + len(shape.edges)

    props = [index for index, each in enumerate(solids) if each.mass]
    masses = np.clip([solids[index].mass / units.mass for index in props], LIGHTEST, HEAVIEST)
    inertias = np.reshape([shapes[index].inertia for index in props], (-1, 3, 3)) / units.length**2
    probes = link_probes(creature, merge_fixed(creature)) if solids else []
    probes += [prop_probes(shapes[index].faces, shapes[index].edges, units.length) for index in props]
    poses = [_poses(*each, units) for each in zip(solids, shapes, spans, strict=True)]
    return _probe_tables(probes, units.length) | {
        Batch.solids: constants(
            layout.SolidShape,
            len(solids),
            face_tree=roots[::2],
            edge_tree=roots[1::2],
            prop=[props.index(index) if each.mass else -1 for index, each in enumerate(solids)],
            first_pose=np.cumsum([0, *map(len, spans)])[:-1],
            first_step=[span[0] for span in spans],
            last_step=[span[-1] for span in spans],
            half_size=[abs(each.faces).max((0, 1)) / units.length for each in shapes],
            radius=[np.linalg.norm(each.faces, axis=2).max() / units.length for each in shapes],
            friction=[each.friction for each in solids],
        ),
        Batch.solid_poses: np.concatenate([constants(layout.SolidPose, 0), *poses]),
        Batch.bounds: np.concatenate(trees),
        Batch.faces: constants(
            layout.Face, len(faces), a=faces[:, 0], b=faces[:, 1], c=faces[:, 2], normal=_normals(faces)
        ),
        Batch.edges: constants(layout.Edge, len(edges), **_segments(edges[:, 0], edges[:, 1])),
        Batch.prop_models: constants(
            layout.PropModel,
            len(props),
            solid=props,
            mass=masses,
            inertia=masses[:, None] * inertias[:, [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]],
        ),
    }


def _steps_of(solid: Solid, units: Units) -> range:
    """From one in which it is held at its first pose. A prop's end before its keys do, so that it keeps its speed."""
    first, last = (float(each) / (DT * units.time) for each in solid.times[[0, -1]])
    if len(solid.times) == 1:
        return range(math.floor(first), math.floor(first) + 1)
    return range(math.floor(first) - 1, math.floor(last) if solid.mass else math.ceil(last) + 1)


def _poses(solid: Solid, shape: Shape, steps: range, units: Units) -> Array:
    origins, turns = solid.pose_at(np.arange(steps.start, steps.stop + 1) * (DT * units.time))
    places = (origins + rotations.rotate(turns, shape.centre)) / units.length
    spins = rotations.to_vector(rotations.product(turns[1:], rotations.inverse(turns[:-1])))
    motion = np.hstack([spins, np.diff(places, axis=0)]) / DT
    return constants(layout.SolidPose, len(steps), position=places[:-1], rotation=turns[:-1], motion=motion)


def _bounds(tree: BoxTree, offset: Array | float, length: float, root: int, first: int) -> Array:
    nodes = np.arange(1, 2 * tree.leaves)
    beside = (nodes + 1) // ((nodes + 1) & -(nodes + 1))  # past the last of a row of right-hand children
    beside = np.where(beside == 1, -1, root + beside - 1)
    is_leaf, leaf = nodes >= tree.leaves, (nodes - tree.leaves).clip(0)
    levels = np.log2(4 * tree.leaves) - np.floor(np.log2(nodes))
    padding = PADDING * (length + (tree.highs[1] - tree.lows[1]).max()) * levels[:, None]
    return constants(
        layout.Bounds,
        len(nodes),
        inside=np.where(is_leaf, beside, root + 2 * nodes - 1),
        beside=beside,
        first=(first + tree.starts[leaf]) * is_leaf,
        end=(first + tree.starts[leaf + 1]) * is_leaf,
        centre=((tree.lows + tree.highs)[1:] / 2 - offset) / length,
        half_size=((tree.highs - tree.lows)[1:] / 2 + padding) / length,
    )


def _segments(starts: Array, ends: Array) -> dict[str, Array]:
    half_lengths = np.linalg.norm(ends - starts, axis=1) / 2
    return {"middle": (starts + ends) / 2, "direction": unit(ends - starts), "half_length": half_lengths}


def _probe_tables(sets: list[list[Probe]], length: float) -> Tables:
    probes = [probe for own in sets for probe in own]
    ends = np.reshape([(each.start, each.end if each.is_shaft else each.start) for each in probes], (-1, 2, 3)) / length
    radii, edges = np.array([each.radius for each in probes]) / length, np.cumsum([0, *map(len, sets)])
    centres, reaches = np.zeros((len(sets), 3)), np.zeros(len(sets))
    for index in np.flatnonzero(np.diff(edges)):
        own, radius = ends[edges[index] : edges[index + 1]], radii[edges[index] : edges[index + 1], None]
        centres[index] = ((own - radius[..., None]).min((0, 1)) + (own + radius[..., None]).max((0, 1))) / 2
        reaches[index] = (np.linalg.norm(own - centres[index], axis=2) + radius).max()
    return {
        Batch.probes: constants(
            layout.Probe,
            len(probes),
            body=[each.body for each in probes],
            is_shaft=[each.is_shaft for each in probes],
            radius=radii,
            **_segments(ends[:, 0], ends[:, 1]),
        ),
        Batch.probe_sets: constants(
            layout.ProbeSet, len(sets), first_probe=edges[:-1], probe_end=edges[1:], centre=centres, reach=reaches
        ),
    }
