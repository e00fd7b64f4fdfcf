"""Legs and arms: which branches of the tree they are, and which of their bones are real joints."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...solver.mechanics.posing import Array, unit
from . import recipe
from .geometry import angle_between, length
from .survey import Survey
from .tree import Tree

SOLE = 0.02  # heights


@dataclass(frozen=True, eq=False)
class Limb:
    joints: list[int]  # the parts that start a body, from the trunk outwards
    tip: Array


def find_legs(survey: Survey, tree: Tree) -> list[Limb]:
    """Limbs that reach down to the floor, wherever the lowest of them puts it."""
    sides = [limb for top in side_branches(survey, tree) for limb in _downward_paths(survey, tree, top)]
    legs = _standing(survey, [leg for path in sides if (leg := _as_leg(survey, tree, path))])
    # The chains of a long skirt or coat nearly reach the floor too, but are all one sheet.
    floor = min((leg.tip[2] for leg in legs), default=0)
    legs = [leg for leg in legs if leg.tip[2] < floor + SOLE or _stands_free(survey, tree, leg.joints)]
    middles = [
        leg
        for top in tree.parents
        if top != tree.root and _starts_central_branch(survey, tree, top)
        for path in _downward_paths(survey, tree, top)[:1]
        if (leg := _as_leg(survey, tree, path)) and _steepness(tree, leg) > 0.85 and leg.tip[2] < 2 * SOLE
    ]
    # A tail that rests on the ground is no leg; a third limb as tall and as stout as the others is.
    for leg in middles:
        if len(leg.joints) > 1 and (not legs or any(_are_alike(survey, tree, leg, other) for other in legs)):
            legs.append(leg)
    # One pair that is short or sticks out sideways is a pair of fins.
    spans = [abs(tree.pivots[leg.joints[0]] - leg.tip) for leg in legs]
    upright = any(span[2] > 0.08 * survey.extent and span[1] < 0.75 * span[2] for span in spans)
    return legs if len(legs) > 2 or upright else []


def find_arms(survey: Survey, tree: Tree, legs: list[Limb]) -> list[Limb]:
    """The other side branches that are big enough to matter: arms, wings, fins and tentacles."""
    hips = {leg.joints[0] for leg in legs}
    tops, arms = side_branches(survey, tree), []
    for top in tops:
        if hips & set(tree.below(top)):
            continue
        path = main_path(survey, tree, top)
        tip = survey.furthest(tree.below(path[-1]), tree.pivots[path[-1]])
        reach, volume = length(tip - tree.pivots[top]) / survey.size, survey.volumes[tree.below(top)].sum()
        # Ears and fangs are short or light.
        large = reach > (0.15 if len(path) > 1 else 0.25) and volume > (0.003 if len(path) > 1 else 0.012)
        meets_its_twin = top in survey.twins and abs(tip[1]) < max(0.5 * abs(tree.pivots[top][1]), 0.04 * survey.size)
        if (large or reach > 0.35) and not meets_its_twin and _stands_free(survey, tree, path):
            path = _without_twists(survey, tree, _without_girdle(survey, tree, path, tip))
            most = recipe.MOST_ARM_BODIES + (len(path) > 6)
            arms.append(Limb(_strongest_joints(survey, tree, path, tip, most, keep_last=False), tip))
    return [arm for arm in arms if not _is_ear(survey, tree, arm, arms + legs)]


def _is_ear(survey: Survey, tree: Tree, limb: Limb, limbs: list[Limb]) -> bool:
    """Long ears, horns and pigtails grow where the midline ends, beyond a much stouter pair of front limbs."""

    def base(each: Limb) -> int:
        way = tree.path(tree.root, each.joints[0])[:-1]
        return next((part for part in reversed(way) if survey.is_central(part)), tree.root)

    def volume(each: Limb) -> float:
        return float(survey.volumes[tree.below(each.joints[0])].sum())

    skull = base(limb)
    beyond = sum(survey.volumes[part] for part in tree.below(skull)[1:] if survey.is_central(part))
    behind = tree.path(tree.root, skull)[1:-1]
    stouter = any(base(other) in behind and volume(other) > 2 * volume(limb) for other in limbs)
    return stouter and beyond < 0.25 * survey.volumes[skull]


def _stands_free(survey: Survey, tree: Tree, path: list[int]) -> bool:
    """A limb's outer half shares skin only with the limb, whereas the bones of a face all blend into the head."""
    if len(path) < 2:
        return True
    joins = survey.measure.joins[tree.below(path[len(path) // 2])]
    others = sorted(set(survey.parts) - set(tree.below(path[0])))
    return bool(joins[:, others].sum() <= 0.2 * joins.sum())


def side_branches(survey: Survey, tree: Tree) -> list[int]:
    """The first part off the midline on each way out from the root."""
    tops, waiting = [], list(tree.children[tree.root])
    for part in waiting:
        if survey.is_central(part) or _forks_to_both_sides(survey, tree, part):
            waiting += tree.children[part]
        else:
            tops.append(part)
    return tops


def main_path(survey: Survey, tree: Tree, top: int) -> list[int]:
    """From `top` along the longest branch, as far as the hand or the skull where it frays."""

    def reach(part: int) -> float:
        return length(survey.furthest(tree.below(part), tree.pivots[part]) - tree.pivots[part])

    path, whole = [top], reach(top)
    while children := tree.children[path[-1]]:
        if survey.is_central(top):
            children = [child for child in children if survey.is_central(child)]
        lengths = {child: reach(child) for child in children}
        ranked = sorted(children, key=lambda child: -lengths[child] - length(tree.pivots[child] - tree.pivots[top]))
        frays = len(ranked) > 1 and 0.5 * lengths[ranked[0]] < lengths[ranked[1]] and lengths[ranked[0]] < 0.4 * whole
        if not ranked or frays:
            break
        path.append(ranked[0])
    return path


def _forks_to_both_sides(survey: Survey, tree: Tree, part: int) -> bool:
    below = tree.below(part)
    return any(survey.twins.get(each, each) != each and survey.twins[each] in below for each in below)


def _starts_central_branch(survey: Survey, tree: Tree, top: int) -> bool:
    def all_central(part: int) -> bool:
        return part != tree.root and all(survey.is_central(each) for each in tree.below(part))

    return all_central(top) and not all_central(tree.parents[top])


def _downward_paths(survey: Survey, tree: Tree, top: int) -> list[list[int]]:
    """The way to the lowest skin: one way for each leg if several share a girdle, but not one for each toe."""
    lowest = min(tree.below(top), key=survey.lowest)
    floor, path = survey.lowest(lowest), tree.path(top, lowest)
    whole = _path_length(tree, path, survey.furthest([lowest], tree.pivots[lowest]))
    for index, part in enumerate(path):
        down = [c for c in tree.children[part] if min(map(survey.lowest, tree.below(c))) < floor + 0.1 * whole]
        if len(down) > 1:
            if _path_length(tree, path[: index + 1], tree.pivots[down[0]]) > 0.4 * whole:
                return [path[: index + 1]]
            return [each for child in down for each in _downward_paths(survey, tree, child)]
    # The toes may be no lower than the heel.
    while onward := [c for c in tree.children[path[-1]] if survey.lowest(c) < floor + 2 * SOLE]:
        if len(onward) > 1:
            break
        path.append(onward[0])
    return [path]


def _as_leg(survey: Survey, tree: Tree, path: list[int]) -> Limb | None:
    skin = np.concatenate([survey.skin[part] for part in tree.below(path[-1]) + path[-2:-1]])
    floor = skin[:, 2].min()
    sole = skin[skin[:, 2] < floor + SOLE]
    tip = np.r_[(sole.min(0) + sole.max(0))[:2] / 2, floor]
    path = _without_twists(survey, tree, _without_girdle(survey, tree, path, tip))
    whole = _path_length(tree, path, tip)
    while len(path) > 2 and _is_toe(survey, tree, path, tip, whole):
        path = path[:-1]
    leg = Limb(_strongest_joints(survey, tree, path, tip, recipe.MOST_LEG_BODIES, keep_last=True), tip)
    rise = max(tree.pivots[part][2] for part in path) - floor
    is_fin = len(path) == 1 and _steepness(tree, leg) < 0.75
    return None if is_fin or rise < 0.15 * whole or whole < 0.08 else leg


def _is_toe(survey: Survey, tree: Tree, path: list[int], tip: Array, whole: float) -> bool:
    """Whether the last part is better as the end of the one before."""
    before, last = tree.pivots[path[-2]], tree.pivots[path[-1]]
    sole = survey.skin[path[-2]][survey.skin[path[-2]][:, 2] < tip[2] + SOLE]
    flat_foot = before[2] - tip[2] < 0.33 * whole and len(sole) > 0
    if len(path) == 3:
        return bool(before[2] - tip[2] < 0.12 * whole and flat_foot)
    width = np.ptp(np.concatenate([survey.skin[part] for part in tree.below(path[-1])]), axis=0).max()
    under_ankle = flat_foot and np.linalg.norm((sole - before)[:, :2], axis=1).min() < 0.5 * length((last - before)[:2])
    tiny = last[2] - tip[2] < 0.06 * whole and (width < 0.2 * whole or length(last - tip) < 0.05 * whole)
    return bool(under_ankle or tiny or before[2] - tip[2] < 0.12 * whole)


def _standing(survey: Survey, legs: list[Limb]) -> list[Limb]:
    floor = min((leg.tip[2] for leg in legs), default=0)
    spans = [length(survey.heads[leg.joints[0]] - leg.tip) for leg in legs]
    down = [(leg, span) for leg, span in zip(legs, spans, strict=True) if leg.tip[2] - floor < min(0.15 * span, 0.1)]
    longest = max((span for _, span in down), default=0)
    # Fangs are short, and the limbs of something that lies on its belly do not get near the ground.
    return [leg for leg, span in down if span > 0.35 * longest and floor < 0.5 * span]


def _are_alike(survey: Survey, tree: Tree, leg: Limb, other: Limb) -> bool:
    volumes = [survey.volumes[tree.below(each.joints[0])].sum() for each in (leg, other)]
    return 0.8 < _span(tree, leg) / _span(tree, other) < 1.25 and 0.6 < volumes[0] / volumes[1] < 1.6


def _span(tree: Tree, limb: Limb) -> float:
    return length(tree.pivots[limb.joints[0]] - limb.tip)


def _steepness(tree: Tree, limb: Limb) -> float:
    return float(unit(tree.pivots[limb.joints[0]] - limb.tip)[2])


def _path_length(tree: Tree, path: list[int], tip: Array) -> float:
    return sum(length(b - a) for a, b in pairwise([*(tree.pivots[part] for part in path), tip]))


def _without_girdle(survey: Survey, tree: Tree, path: list[int], tip: Array) -> list[int]:
    """Clavicles, shoulder blades and hip bones lead from the midline out to the limb, and belong to the trunk."""
    while len(path) > 2:
        start, end = tree.pivots[path[0]], tree.pivots[path[1]]
        share = length(end - start) / _path_length(tree, path, tip)
        outwards = abs(start[1]) < 0.6 * abs(end[1]) and (len(path) > 3 or abs(unit(end - start)[1]) > 0.85)
        climbs = tip[2] < 0.1 and unit(end - start)[2] > 0.3  # as a spider's thigh does
        if not (share < 0.1 or (outwards and share < 0.3 and not climbs)):
            break
        path = path[1:]
    return path


def _without_twists(survey: Survey, tree: Tree, path: list[int]) -> list[int]:
    """A limb bone that is split so that its skin can twist has no joint at the split."""
    kept = path[:1]
    for index, part in enumerate(path[1:], 1):
        start, split = tree.pivots[kept[-1]], tree.pivots[part]
        end = tree.pivots[path[index + 1]] if index + 1 < len(path) else survey.tails[part]
        straight = angle_between(split - start, end - split) < 0.005
        ends = np.linalg.norm(survey.heads - start, axis=1) + np.linalg.norm(survey.tails - end, axis=1)
        even = abs(length(split - tree.pivots[path[index - 1]]) / max(length(end - split), 1e-9) - 1) < 0.01
        swings = np.cross(survey.swings(kept[-1], part), unit(end - start))
        bends = np.linalg.norm(swings, axis=1).max(initial=0) > 0.3
        if not (straight and not bends and len(path) > 4 and (even or ends.min() < 1e-3)):
            kept.append(part)
    return kept if len(kept) > 1 else path


def _strongest_joints(survey: Survey, tree: Tree, path: list[int], tip: Array, most: int, keep_last: bool) -> list[int]:
    path, whole = list(path), _path_length(tree, path, tip)
    while len(path) > 1:
        spans = np.diff([*(tree.pivots[part] for part in path), tip], axis=0)
        lengths = np.linalg.norm(spans, axis=1) / whole
        worth = []
        for index in range(1, len(path)):
            swing = np.linalg.norm(survey.swings(path[index - 1], path[index]), axis=1).max(initial=0)
            bend = angle_between(spans[index - 1], spans[index])
            shorter = (
                lengths[index - 1] if keep_last and index == len(path) - 1 else lengths[index - 1 : index + 1].min()
            )
            worth.append(shorter * (1 + min(bend + swing, 1)) if shorter > 0.06 else 0.0)
        if len(path) <= most and min(worth) > 0:
            break
        del path[len(worth) - int(np.argmin(worth[::-1]))]
    return path
