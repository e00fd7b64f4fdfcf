"""Finds the small parts that make motion look alive: toes, shoulder girdles, and long ears and trunks."""

from collections.abc import Callable

import numpy as np

from ...solver.mechanics.posing import unit
from .geometry import length, path_length
from .limbs import SOLE, Limb, flatness, main_path
from .survey import Survey
from .tree import Tree

MOST_LEGS = 4  # a creature with more gains little from toes and girdles, and pays for them on every leg

# Toes. Lengths are shares of the leg's.
HIGHEST_BALL, SHORTEST_TOE = 0.09, 0.04  # a higher joint is a fetlock, and a shorter toe is a claw
FLAT_TOE = 1.5  # its length over its joint's height: a steeper one is a hoof
WHOLE_FOREFOOT = 0.7  # of the sole ahead of its joint: a bone with less is one toe of several
SHORTEST_INSTEP = 0.4  # of a biped's sole, behind the ball: with less, nothing rigid is left to stand on

# Girdles. Lengths are shares of the limb's.
SHORTEST_BLADE, SHORTEST_COLLARBONE = 0.15, 0.08  # down to the shoulder, and out to it: less would not move it
APART = 0.004  # heights: a pair of bones that start at one point stands for the width of the chest
FRONT_LEG = 0.2  # heights ahead of the hindmost hip

# Ears and trunks. Lengths are in leg lengths.
SHORTEST_EAR, FLAT_EAR, MOVED_EAR = 0.25, 1.8, 0.2  # width over thickness, and rad: a horn is round, and never moves
SHORTEST_TRUNK, TRUNK_BONES, SLENDER_TRUNK = 0.4, 3, 4.0  # a jaw has fewer bones, and less length for its width
MOST_EAR_BODIES = 2


def find_toes(survey: Survey, tree: Tree, legs: list[Limb]) -> set[int]:
    standing = [leg for leg in legs if len(legs) <= MOST_LEGS and len(leg.joints) > 2 and not leg.dangles]
    return _on_both_sides(survey, standing, lambda leg: _toe(survey, tree, leg, len(legs) <= 2))


def find_girdles(survey: Survey, tree: Tree, legs: list[Limb], arms: list[Limb]) -> set[int]:
    """The shoulder blades of front legs, and the collarbones of arms."""
    if not 0 < len(legs) <= MOST_LEGS:
        return set()
    hindmost = min(tree.pivots[leg.joints[0]][0] for leg in legs)
    front = [leg for leg in legs if tree.pivots[leg.joints[0]][0] > hindmost + FRONT_LEG]
    tops = {limb.joints[0] for limb in legs + arms}
    found = _on_both_sides(survey, front + [a for a in arms if a.role == "arm"], lambda limb: _girdle(tree, limb))
    apart = {p for p in found if length(survey.heads[p] - survey.heads[survey.twins.get(p, tree.root)]) > APART}
    return {part for part in apart if len(tops & set(tree.below(part))) == 1 and not survey.is_central(part)}


def find_trunk(survey: Survey, tree: Tree, path: list[int], leg_length: float) -> int | None:
    """Where a trunk starts, as an index into the way from the neck to the tip of the nose."""
    tip = survey.furthest(tree.below(path[-1]), tree.pivots[path[-1]])
    for index in range(1, len(path) - TRUNK_BONES + 1):
        reach = path_length([*(tree.pivots[part] for part in path[index:]), tip])
        width, skull = (
            max(np.ptp(survey.skin[part][:, 1]) for part in parts) for parts in (path[index:], path[index - 1 : index])
        )
        if reach > max(SHORTEST_TRUNK * leg_length, SLENDER_TRUNK * width) and skull > 2 * width:
            return index if tip[2] < tree.pivots[path[index]][2] else None  # a swan's neck rises
    return None


def find_ears(survey: Survey, tree: Tree, head: list[int], leg_length: float) -> list[list[int]]:
    """The joints of each long ear that grows from these parts."""
    ears = []
    for top in (part for part in head if survey.is_central(tree.parents[part]) and part in survey.twins):
        if survey.is_central(top) or survey.centres[top][1] < 0 or top in tree.jointless:
            continue
        reach = length(survey.furthest(tree.below(top), tree.pivots[top]) - tree.pivots[top])
        turns = np.linalg.norm(survey.action_rotations(tree.parents[top], top), axis=1)
        is_soft = turns.max() > MOVED_EAR if len(turns) else flatness(survey, tree, top) > FLAT_EAR
        if reach > SHORTEST_EAR * leg_length and is_soft:
            path = [part for part in main_path(survey, tree, top) if survey.twins.get(part, part) != part]
            joints = spaced(tree, path, MOST_EAR_BODIES)
            ears += [joints, [survey.twins[part] for part in joints]]
    return ears


def spaced(tree: Tree, path: list[int], most: int) -> list[int]:
    jointed = [part for part in path if part not in tree.jointless]
    return jointed[:: max(-(-len(jointed) // most), 1)]


def _on_both_sides(survey: Survey, limbs: list[Limb], find: Callable[[Limb], int | None]) -> set[int]:
    """The left limb decides for a pair, so that no close call falls differently on the two sides."""
    found, tops = set(), {limb.joints[0] for limb in limbs}
    for limb in limbs:
        paired = survey.twins.get(limb.joints[0], -1) in tops - {limb.joints[0]}
        if (paired and limb.tip[1] < 0) or (part := find(limb)) is None:
            continue
        if not paired:
            found.add(part)
        elif survey.twins.get(part, part) != part:
            found |= {part, survey.twins[part]}
    return found


def _length(tree: Tree, limb: Limb) -> float:
    return path_length([*(tree.pivots[part] for part in limb.joints), limb.tip])


def _toe(survey: Survey, tree: Tree, leg: Limb, is_biped: bool) -> int | None:
    foot, whole = tree.below(leg.joints[-1]), _length(tree, leg)
    soles = {part: survey.skin[part][survey.skin[part][:, 2] < leg.tip[2] + SOLE] for part in foot}
    sole = np.concatenate(list(soles.values()))
    if not len(sole):
        return None
    heel, tip = sole[:, 0].min(), sole[:, 0].max()
    for part in foot[1:]:
        above = tree.parents[part]
        if part in tree.jointless or (above != foot[0] and tree.pivots[above][2] - leg.tip[2] < HIGHEST_BALL * whole):
            continue  # beyond the first low joint, as the tip of a hoof is
        ball = tree.pivots[part]
        level, reach = ball[2] - leg.tip[2], tip - ball[0]
        own = sum((soles[each][:, 0] > ball[0] + reach / 2).sum() for each in tree.below(part))
        is_flat = level < HIGHEST_BALL * whole and reach > max(SHORTEST_TOE * whole, FLAT_TOE * level)
        is_whole = own > WHOLE_FOREFOOT * (sole[:, 0] > ball[0] + reach / 2).sum()
        leads_ahead = abs(unit(survey.centres[part] - tree.pivots[foot[0]])[1]) < 1 / 2
        if is_flat and is_whole and leads_ahead and (not is_biped or ball[0] - heel > SHORTEST_INSTEP * (tip - heel)):
            return part
    return None


def _girdle(tree: Tree, limb: Limb) -> int | None:
    part = tree.parents[limb.joints[0]]
    if part == tree.root or part in tree.jointless:
        return None
    span = (tree.pivots[limb.joints[0]] - tree.pivots[part]) / _length(tree, limb)
    swings = -span[2] > SHORTEST_BLADE if limb.role == "leg" else abs(span[1]) > SHORTEST_COLLARBONE
    return part if swings else None
