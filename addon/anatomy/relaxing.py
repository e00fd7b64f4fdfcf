"""Relaxes the tail, the fingers and the face: as the rig's own idle or walk has them, or else by rule."""

import numpy as np

from ...solver.mechanics.posing import Array, unit
from .geometry import LEFT, REFLECT, UP, angle_between, length, orthogonal, path_length, signed_angle, turn_about
from .limbs import main_path
from .segments import Segments
from .survey import Survey

LEAST_TURN = 0.03  # rad: a bone that its idle turns less is left as it was modelled
STRAIGHT_TAIL, LEVEL_TAIL = 0.97, 0.35  # of its length, and sine: a tail that is more bent or steep was posed already
DROOP = np.radians(60)  # of the tip of a tail that is no longer than it is high; a longer one droops less
FINGER_CURL = np.radians(18)  # at each knuckle of a hand that holds nothing
FEWEST_FINGERS, FINGER_AHEAD = 3, 0.9  # and the cosine with the hand's own direction, below which it is a thumb
CLOSED_FINGERS = 0.6  # of their spread, taken away


def relaxed_poses(survey: Survey, found: Segments) -> dict[int, Array]:
    """The pose matrices of the bones that move, with the rest of the body at rest."""
    rig, tree = survey.rig, found.tree
    if not found.feet:
        return {}
    tails = [part for part in tree.parents if found.roles[part] == "tail"]
    skulls = [part for part in found.bodies if found.roles[part] == "head"]
    skulls = [part for part in skulls if not set(tree.below(part)[1:]) & set(skulls)]
    # A control rig would need keys on every finger's controls, which are the animator's.
    small = [part for end in (*found.hands, *skulls) for part in tree.below(end)[1:] if part not in rig.constrained]
    turns = _as_in_idle(survey, found, tails + small)
    if not turns.keys() & set(tails) and len(found.feet) > 2:
        turns |= _drooped(survey, found, tails)
    for hand in (hand for hand in found.hands if not turns.keys() & set(tree.below(hand))):
        if survey.centres[hand][1] > 0 or hand not in survey.twins:
            curled = {part: turn for part, turn in _curled(survey, found, hand).items() if part in small}
            turns |= curled | {survey.twins[p]: turn * -REFLECT for p, turn in curled.items() if p in survey.twins}
    moves: dict[int, Array] = {}
    for part in tree.below(tree.root):
        if part in turns or tree.parents[part] in moves:
            turn = turns.get(part, np.zeros(3))
            moves[part] = moves.get(tree.parents[part], np.eye(4)) @ turn_about(tree.pivots[part], turn, length(turn))
    back = np.linalg.inv(survey.space)
    return {part: back @ move @ survey.space @ rig.rest[part] for part, move in moves.items()}


def _as_in_idle(survey: Survey, found: Segments, parts: list[int]) -> dict[int, Array]:
    """Each part's usual turn on its parent, as a rotation vector, averaged with its mirror image's."""
    if survey.rig.idle_poses is None:
        return {}
    usual = {p: np.median(survey.idle_rotations(found.tree.parents[p], p), axis=0) for p in parts}
    even = {
        part: (turn + usual.get(survey.twins.get(part, -1), turn * -REFLECT) * -REFLECT) / 2
        for part, turn in usual.items()
    }
    return {part: turn for part, turn in even.items() if length(turn) > LEAST_TURN and part not in found.tree.jointless}


def _drooped(survey: Survey, found: Segments, tails: list[int]) -> dict[int, Array]:
    tree = found.tree
    top = next((part for part in tails if tree.parents[part] not in tails), None)
    if top is None:
        return {}
    path = [part for part in main_path(survey, tree, top) if part not in tree.jointless]
    points = np.array([*(tree.pivots[part] for part in path), survey.furthest(tails, tree.pivots[top])])
    reach = points[-1] - points[0]
    if length(reach) < STRAIGHT_TAIL * path_length(points) or abs(unit(reach)[2]) > LEVEL_TAIL:
        return {}
    droop = DROOP * min(1, points[0, 2] / length(reach))
    # The root carries the most weight, and so bends most.
    shares = np.arange(len(path), 0, -1) / np.arange(len(path) + 1).sum()
    return {part: -LEFT * droop * share for part, share in zip(path, shares, strict=True)}


def _curled(survey: Survey, found: Segments, hand: int) -> dict[int, Array]:
    """The palm is on the flat side of the hand that faces down or inwards, as it is modelled with the arms out."""
    tree, turns = found.tree, {}
    palm = next((part for part in tree.below(hand) if len(tree.children[part]) != 1), hand)
    if len(tree.children[palm]) < FEWEST_FINGERS:
        return {}
    skin = np.concatenate([survey.skin[part] for part in tree.below(hand)])
    along = unit(survey.furthest(tree.below(hand), tree.pivots[hand]) - tree.pivots[hand])
    normal = orthogonal(along, np.linalg.eigh(np.cov(skin.T))[1][:, 0])
    normal *= -np.sign(normal @ (UP + LEFT * np.sign(tree.pivots[hand][1]))) or 1
    for top in tree.children[palm]:
        path = main_path(survey, tree, top)
        tip = survey.furthest(tree.below(path[-1]), tree.pivots[path[-1]])
        spans = np.diff([*(tree.pivots[part] for part in path), tip], axis=0)
        if unit(spans.sum(0)) @ along < FINGER_AHEAD:
            continue
        axis = unit(np.cross(spans.sum(0), normal))
        for part, before, span in list(zip(path, [along, *spans], spans, strict=False))[-3:]:
            turns[part] = axis * max(FINGER_CURL - angle_between(before, span), 0)
        knuckle = path[-3:][0]
        turns[knuckle] = turns[knuckle] + CLOSED_FINGERS * signed_angle(spans.sum(0), along, normal) * normal
    return turns
