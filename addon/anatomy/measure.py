"""Samples the skin as point clouds, each point with the bone that moves it most. This is Auto Setup's slow step.

A `Measure` depends on the meshes alone, so it stays valid through any edit to a plan but the choice of meshes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from ...solver.mechanics.posing import Array
from .geometry import nearest, segment_distance, subsampled, transformed
from .proxy_skin import proxy_skin
from .rig_data import RigData, Skin
from .shells import shell_faults
from .volume import fill

Progress = Callable[[float, str], None]

INSIDE_POINTS, SURFACE_POINTS = 24_000, 6000  # enough for a hand's mass, and few enough to build during a drag
CORNER_POINTS, SOLE_POINTS = 6000, 1500  # vertices kept of the whole skin, and of the soles, whose outline matters
SOLE_LEVEL = 0.03  # heights: deep enough to hold the soles of feet that are not quite level
LEAST_WEIGHT = 1e-3  # a bone with no larger weight moves nothing that can be seen
CONTROL_DISTANCE = 1.5  # times: a bone that moves no skin is probably a control, unless it is this much the nearest
OPEN_RIM = 0.5  # of the square root of a bone's area of skin: a shorter rim is a crack, and is not reported
MOSTLY_FLIPPED = 0.5  # of a bone's area of skin, to be reported as inside out
R2 = (0.7548776662, 0.5698402910)  # the steps of a low-discrepancy sequence, which spreads points over a triangle
SAME_SIGNATURE = 2e-5  # of the skin's extent: Blender's single precision differs by less


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Array  # (points, 3), in the armature's space
    bones: Array  # (points,): the one that moves each most


@dataclass(frozen=True, eq=False)
class Measure:
    meshes: tuple[str, ...]  # empty if the skin had to be estimated
    signature: str
    inside: Cloud  # evenly through the volume
    point_volume: float  # that each of those stands for, in the armature's units
    surface: Cloud  # evenly over the skin
    rind: Cloud  # on the skin, and just outside it: the nearest tells how deep a point lies
    corners: Cloud  # vertices, among them the highest and lowest of every bone
    vertex_counts: Array  # (bones,): how many each moves most
    weighted: Array  # (bones,), boolean: it moves some skin
    shared_weights: Array  # (bones, bones): how much skin each pair shares
    faults: dict[str, tuple[int, ...]]  # "open", "inside out" and "unweighted": the bones whose skin is so


_measured: WeakKeyDictionary[RigData, Measure] = WeakKeyDictionary()


def counted_skins(rig: RigData, meshes: tuple[str, ...] | None) -> tuple[Skin, ...]:
    usable = [skin for skin in rig.skins if len(skin.triangles) and np.ptp(skin.vertices, axis=0).max() > 0]
    if meshes is None:
        return tuple([skin for skin in usable if not skin.hidden] or usable)
    return tuple(skin for skin in usable if skin.name in meshes)


def skin_signature(rig: RigData, meshes: tuple[str, ...] | None = None) -> str:
    """A few numbers that change when the meshes or their weights do. Compare them with `same_skin`."""
    skins = counted_skins(rig, meshes)
    if not skins:
        return "0"
    points = np.concatenate([skin.vertices for skin in skins])
    size = np.ptp(points, axis=0).max()
    # Where each vertex's bones are stands for its weights, whatever the bones are called.
    pulls = np.concatenate([(rig.heads[s.bones] * s.weights[..., None]).sum(1) - s.vertices for s in skins])
    shape = [*(points - rig.heads.mean(0)).mean(0), *points.std(0), np.linalg.norm(pulls, axis=1).mean()]
    return " ".join([str(len(points)), *(f"{value / size:.6f}" for value in shape)])


def same_skin(signature: str, other: str) -> bool:
    first, second = (np.array(each.split(), float) for each in (signature, other))
    return len(first) == len(second) and bool(np.allclose(first, second, rtol=0, atol=SAME_SIGNATURE))


def measure_skin(
    rig: RigData, meshes: tuple[str, ...] | None = None, progress: Progress | None = None, known: Measure | None = None
) -> Measure:
    """Measure the named meshes, or all that are rendered. `known` serves if it is of those, or the rig has no skins."""
    skins = counted_skins(rig, meshes)
    names = tuple(skin.name for skin in skins)
    if known and (known.meshes == names or not rig.skins):
        return known
    if rig not in _measured or _measured[rig].meshes != names:
        _measured[rig] = _measure(rig, skins or (proxy_skin(rig),), names, progress or (lambda share, what: None))
    return _measured[rig]


def _measure(rig: RigData, skins: tuple[Skin, ...], names: tuple[str, ...], progress: Progress) -> Measure:
    progress(0.0, "Reading the skin")
    vertices, triangles, bones, weights = _joined(skins)
    # Distances only mean something in the world: the armature may be stretched.
    world = rig.world_from_armature
    vertices = transformed(world, vertices)
    used = np.bincount(triangles.ravel(), minlength=len(vertices)) > 0
    loose = (weights.sum(1) <= 0) & used
    if loose.any():
        bones[loose, 0], weights[loose, 0] = _nearest_bones(rig, vertices[loose], bones[weights > 0]), 1.0
    weights /= np.maximum(weights.sum(1, keepdims=True), 1e-30)
    owners = np.take_along_axis(bones, weights.argmax(1)[:, None], axis=1)[:, 0]

    progress(0.15, "Looking for holes")
    flipped, rims = shell_faults(vertices, triangles)
    corners = vertices[np.where(flipped[:, None], triangles[:, ::-1], triangles)]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2
    progress(0.4, "Measuring the volume")
    inside, point_volume, outside = fill(corners, INSIDE_POINTS)

    progress(0.8, "Sharing it among the bones")
    surface, surface_bones, joins = _sample_surface(vertices, triangles, areas, bones, weights, len(rig.parents))
    inside_bones, outside_bones = (surface_bones[nearest(points, surface)[0]] for points in (inside, outside))
    kept = _corner_indices(vertices, owners, np.flatnonzero(used))

    def by_bone(amounts: Array) -> Array:
        return np.bincount(owners[triangles].ravel(), np.repeat(amounts, 3) / 3, len(rig.parents))

    area = by_bone(areas)
    faulty = {
        "open": by_bone(rims) > OPEN_RIM * np.sqrt(area),
        "inside out": by_bone(areas * (flipped != (np.linalg.det(world) < 0))) > MOSTLY_FLIPPED * area,
        "unweighted": np.bincount(owners[loose], minlength=len(area)) > 0,
    }
    back = np.linalg.inv(world)
    progress(1.0, "Measured")
    return Measure(
        meshes=names,
        signature=skin_signature(rig, names),
        inside=Cloud(transformed(back, inside), inside_bones),
        point_volume=point_volume * abs(np.linalg.det(back)),
        surface=Cloud(transformed(back, surface), surface_bones),
        rind=Cloud(transformed(back, np.r_[surface, outside]), np.r_[surface_bones, outside_bones]),
        corners=Cloud(transformed(back, vertices[kept]), owners[kept]),
        vertex_counts=np.bincount(owners[used], minlength=len(area)),
        weighted=np.bincount(bones[weights > LEAST_WEIGHT], minlength=len(area)) > 0,
        shared_weights=joins,
        faults={fault: tuple(np.flatnonzero(found).tolist()) for fault, found in faulty.items()},
    )


def _joined(skins: tuple[Skin, ...]) -> tuple[Array, Array, Array, Array]:
    width = max(skin.bones.shape[1] for skin in skins)
    firsts = np.cumsum([0, *(len(skin.vertices) for skin in skins[:-1])])

    def padded(tables: list[Array]) -> Array:
        return np.concatenate([np.pad(table, ((0, 0), (0, width - table.shape[1]))) for table in tables])

    return (
        np.concatenate([skin.vertices for skin in skins]),
        np.concatenate([skin.triangles + first for skin, first in zip(skins, firsts, strict=True)]),
        padded([skin.bones for skin in skins]).astype(int),
        padded([skin.weights for skin in skins]).astype(float).clip(0),
    )


def _nearest_bones(rig: RigData, points: Array, in_use: Array) -> Array:
    heads, tails = (transformed(rig.world_from_armature, ends) for ends in (rig.heads, rig.tails))
    deforming = [bone for bone in range(len(heads)) if bone not in rig.controls] or list(range(len(heads)))
    found, least = np.zeros(len(points), int), np.full(len(points), np.inf)
    for bone in deforming:
        distance = segment_distance(points, heads[bone], tails[bone]) * (1 if bone in in_use else CONTROL_DISTANCE)
        found, least = np.where(distance < least, bone, found), np.minimum(distance, least)
    return found


def _sample_surface(
    vertices: Array, triangles: Array, areas: Array, bones: Array, weights: Array, bone_count: int
) -> tuple[Array, Array, Array]:
    """Points spread by area, the bone that moves each most, and the weight that each pair of bones shares."""
    order = np.arange(SURFACE_POINTS) + 0.5
    picks = np.searchsorted(np.cumsum(areas), order / SURFACE_POINTS * areas.sum()).clip(0, len(areas) - 1)
    chosen = np.sort(triangles[picks], axis=1)  # the same points whichever way the faces turn
    u, v = np.sqrt(order * R2[0] % 1), order * R2[1] % 1
    blend = np.stack([1 - u, u * (1 - v), u * v], axis=1)
    moved = np.zeros((SURFACE_POINTS, bone_count), np.float32)
    np.add.at(moved, (np.arange(SURFACE_POINTS)[:, None, None], bones[chosen]), weights[chosen] * blend[..., None])
    joins = moved.T @ moved
    np.fill_diagonal(joins, 0)
    return (vertices[chosen] * blend[..., None]).sum(1), moved.argmax(1), joins / SURFACE_POINTS


def _corner_indices(vertices: Array, owners: Array, used: Array) -> Array:
    upwards = used[np.argsort(vertices[used, 2], kind="stable")]
    lowest, highest = (order[np.unique(owners[order], return_index=True)[1]] for order in (upwards, upwards[::-1]))
    soles = upwards[vertices[upwards, 2] <= vertices[upwards[0], 2] + SOLE_LEVEL * np.ptp(vertices[used, 2])]
    return np.unique(np.r_[lowest, highest, subsampled(soles, SOLE_POINTS), subsampled(used, CORNER_POINTS)])
