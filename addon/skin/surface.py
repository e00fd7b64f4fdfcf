"""All of a creature's meshes as one cloud of points, and which of them are flesh."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...solver.mechanics.interpolation import smoothstep
from ...solver.mechanics.posing import Array, unit
from ..anatomy.geometry import nearest, subsampled, transformed
from ..anatomy.rig_data import Skin
from ..anatomy.shells import shell_labels, welded_places
from .flips import Slivers, folding
from .musculature import Musculature

SOFT, LOOSE, HARD = range(3)  # flesh; hair, eyes and props, which are left alone; armour, which also holds the flesh in
_WORDS = {
    LOOSE: "hair hairs beard eye eyes eyeball eyeballs eyelash eyelashes lashes eyebrow eyebrows teeth tongue "
    "prop props weapon sword shield axe gun bag pouch backpack quiver",
    HARD: "armour armor helmet breastplate cuirass pauldron pauldrons gauntlet gauntlets greave greaves bracer "
    "bracers metal steel saddle",
}
MOSTLY = 0.5  # of the skin's area: a name that covers more, such as a coat called hair, is not believed
ONE_BONE = 0.99  # of every vertex's weight, for a shell to be rigid
NEARLY_ONE_BONE = 0.85  # of a shell's whole weight: automatic weights blend a plate's rim with the next bone
MOSTLY_BENDING = 2 / 3  # of the area; a figure with less is made of rigid parts, like a mannequin
TRINKET = 0.04  # heights: a smaller rigid shell, such as a button, rides on the skin
UNDERNEATH = 0.6  # of a rigid shell's area: if its body has less skin that bends, the shell is the limb itself
HELD, FREE = (
    0.006,
    0.04,
)  # heights from armour or a crease, within which flesh is still, and beyond which it moves in full
SOLE = 0.005, 0.025  # heights above the lowest point, likewise: a bulge there would go through the ground
MOST_HELD_POINTS = 800  # on one body


@dataclass(frozen=True, eq=False)
class Surface:
    """In the rest pose and in creature space. The vertices of one mesh follow those of another."""

    starts: Array  # (meshes + 1,)
    points: Array
    triangles: Array
    normals: Array
    areas: Array  # that each vertex stands for
    edges: Array  # the mean length of those that meet at it, whichever side of a seam they are on
    bodies: Array  # (points, influences)
    weights: Array  # (points, influences), summing to one
    soft: Array  # 0 to 1: how freely it moves
    uncreased: Array  # the part of that which keeps it out of the joints' creases, and off the soles
    slivers: Slivers

    def weight_on(self, bodies: Array, rows: Array | slice = slice(None)) -> Array:
        """`bodies` has a number for each body."""
        return np.asarray(np.einsum("pi,pi->p", bodies.astype(np.float32)[self.bodies[rows]], self.weights[rows]))


def kind_by_name(name: str) -> int:
    words = {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    return max((kind for kind, known in _WORDS.items() if words & set(known.split())), default=SOFT)


def surface_of(
    muscles: Musculature, skins: Sequence[Skin], body_of_bone: Array, named: Array, chosen: Sequence[int | None]
) -> Surface:
    """`named` is the kind that each vertex's names suggest, and `chosen` each whole mesh's, if that is known."""
    starts = np.cumsum([0, *(len(skin.vertices) for skin in skins)])
    points = transformed(muscles.to_creature, np.concatenate([skin.vertices for skin in skins])).astype(np.float32)
    triangles = np.concatenate([skin.triangles + start for skin, start in zip(skins, starts, strict=False)])
    bones, weights = (np.concatenate([getattr(skin, name) for skin in skins]) for name in ("bones", "weights"))
    weights /= np.maximum(weights.sum(1, keepdims=True), 1e-30)
    sides = points[triangles[:, [1, 2, 0]]] - points[triangles]
    faces = np.cross(sides[:, 0], sides[:, 1])
    sizes = np.linalg.norm(faces, axis=1) / 2
    areas = np.bincount(triangles.ravel(), sizes.repeat(3) / 3, len(points))
    places = welded_places(points)
    corners = places[triangles.ravel()]
    edges = np.bincount(corners, np.linalg.norm(sides, axis=2).ravel(), len(points))
    edges = (edges / np.maximum(np.bincount(corners, minlength=len(points)), 1))[places]
    bodies, height = body_of_bone[bones], muscles.creature.height

    kinds = named * (areas[named != SOFT].sum() < MOSTLY * areas.sum())
    shells = np.concatenate(
        [shell_labels(skin.vertices, skin.triangles) + start for skin, start in zip(skins, starts, strict=False)]
    )
    kinds[_plates(points / height, areas, shells, bones[:, 0], weights[:, 0], bodies[:, 0]) & (kinds != LOOSE)] = HARD
    for start, stop, kind in zip(starts, starts[1:], chosen, strict=False):
        kinds[start:stop] = kinds[start:stop] if kind is None else kind
    soft = (kinds == SOFT) * smoothstep(1 - (muscles.hard[bodies] * weights).sum(1))

    armour, creases = triangles[(kinds[triangles] == HARD).all(1)], folding(muscles, points, triangles, bodies, weights)
    uncovered, uncreased = (_clear_of(each, points / height, bodies, weights) for each in (armour, creases))
    uncreased *= smoothstep(np.interp((points[:, 2] - points[:, 2].min()) / height, SOLE, (0, 1)))
    soft = (soft * uncovered * uncreased).astype(np.float32)
    normals = np.stack([np.bincount(corners, column.repeat(3), len(points)) for column in faces.T], axis=1)[places]
    slivers = Slivers.of(points, triangles, places)
    return Surface(starts, points, triangles, unit(normals), areas, edges, bodies, weights, soft, uncreased, slivers)


def _clear_of(triangles: Array, points: Array, bodies: Array, weights: Array) -> Array:
    """(points,): from 0 on these triangles to 1 well away from them, or on another body."""
    corners, clear = np.unique(triangles), np.ones(len(points), np.float32)
    places, owners = np.r_[points[corners], points[triangles].mean(1)], bodies[np.r_[corners, triangles[:, 0]], 0]
    for body in np.unique(owners):
        near = np.flatnonzero(((bodies == body) & (weights > 0)).any(1))
        gaps = nearest(points[near], subsampled(places[owners == body], MOST_HELD_POINTS))[1]
        clear[near] = np.minimum(clear[near], smoothstep(np.interp(gaps, (HELD, FREE), (0, 1))))
    return clear


def _plates(points: Array, areas: Array, shells: Array, bones: Array, weights: Array, bodies: Array) -> Array:
    """(points,), boolean: those of large shells that move with one bone, on top of skin that bends. Also those that
    nearly do, where they take the place of such skin: artists delete what armour hides, and keep what is under straps.
    """
    _, first, shells = np.unique(shells, return_index=True, return_inverse=True)
    rigid = np.bincount(shells, (bones != bones[first][shells]) | (weights < ONE_BONE)) == 0
    _, examples, pairs = np.unique(shells * (bones.max() + 1) + bones, return_index=True, return_inverse=True)
    main = examples[
        np.bincount(pairs, areas * weights) > NEARLY_ONE_BONE * np.bincount(shells, areas)[shells[examples]]
    ]
    stiff, hosts, sizes = rigid.copy(), bodies[first], np.zeros(len(first))
    stiff[shells[main]], hosts[shells[main]] = True, bodies[main]
    np.maximum.at(sizes, shells, np.linalg.norm(points - points[first][shells], axis=1))

    def has_skin_beneath(chosen: Array) -> Array:
        own, bending = (np.bincount(bodies, areas * each[shells]) for each in (chosen, ~chosen))
        return np.asarray((bending > UNDERNEATH * own)[hosts])

    replacing = stiff & ~has_skin_beneath(stiff) & (areas @ ~stiff[shells] > MOSTLY_BENDING * areas.sum())
    return np.asarray((((rigid & has_skin_beneath(rigid)) | replacing) & (sizes > TRINKET))[shells])
