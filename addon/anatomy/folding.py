"""Folds spread wings as the rig's own idle or walk does. No rule could, since every feather has its own way to go."""

import numpy as np

from ...solver.mechanics.posing import Array
from .geometry import MIRROR, transformed, translation
from .limbs import side_branches
from .segments import Segments
from .survey import Survey
from .tree import Tree

FOLDED = 0.7  # of the spread at rest: an action that never opens a wing further holds it folded


def folded_wings(survey: Survey, found: Segments) -> dict[int, Array]:
    """The pose matrices of their bones and shoulders, on the trunk at rest; none if no action folds them."""
    rig, tree = survey.rig, found.tree
    poses: dict[int, Array] = {}
    for top in side_branches(survey, tree) if found.feet and rig.action_poses else ():
        parts, trunk = tree.below(top), tree.parents[top]
        if top in poses or all(found.roles[part] != "wing" for part in parts):
            continue
        unposed = np.linalg.inv(rig.rest[parts])
        actions = [rig.rest[trunk] @ np.linalg.pinv(a[:, [trunk]]) @ a[:, parts] @ unposed for a in rig.action_poses]
        spreads = [_spreads(survey, parts, moves) for moves in actions]
        best = int(np.argmin([each.max() for each in spreads]))
        if spreads[best].max() > FOLDED * np.average(abs(survey.centres[parts, 1]), weights=survey.volumes[parts]):
            continue
        moves = dict(zip(parts, actions[best][np.argsort(spreads[best])[len(spreads[best]) // 2]], strict=True))
        poses |= {part: move @ rig.rest[part] for part, move in (moves | _twins_moves(survey, tree, moves)).items()}
    return poses


def _twins_moves(survey: Survey, tree: Tree, moves: dict[int, Array]) -> dict[int, Array]:
    """Each twin turns about its own head, since a plain reflection would pull apart a wing that is not an exact one."""
    heads, mirror = survey.rig.heads, np.linalg.inv(survey.space) @ MIRROR @ survey.space
    images: dict[int, Array] = {}
    for part, move in moves.items():
        twin, parent = survey.twins.get(part, part), tree.parents[part]
        slide = transformed(move, heads[part]) - transformed(moves.get(parent, np.eye(4)), heads[part])
        head = transformed(images.get(parent, np.eye(4)), heads[twin]) + mirror[:3, :3] @ slide
        image = mirror @ move @ mirror
        images[part] = translation(head - transformed(image, heads[twin])) @ image if twin != part else image
    return {twin: image for part, image in images.items() if (twin := survey.twins.get(part, part)) != part}


def _spreads(survey: Survey, parts: list[int], moves: Array) -> Array:
    """For moves (poses, parts, 4, 4): how far the wing's flesh is from the mirror plane, on average."""
    centres = np.c_[transformed(np.linalg.inv(survey.space), survey.centres[parts]), np.ones(len(parts))]
    offsets = np.einsum("i,fpij,pj->fp", survey.space[1], moves, centres)
    return np.asarray(np.average(abs(offsets), axis=1, weights=survey.volumes[parts]))
