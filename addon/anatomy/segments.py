"""From a tree of parts to a few bodies: the trunk, the head, the tail and the limbs."""

from dataclasses import dataclass

import numpy as np

from ...solver.body.creature import Role
from . import recipe
from .geometry import length
from .limbs import Limb, find_arms, find_legs, main_path
from .survey import Survey
from .tree import Tree, link_parts, middle_part, rooted


@dataclass(frozen=True, eq=False)
class Segments:
    tree: Tree
    bodies: set[int]  # the parts that start one; the others merge towards the root
    roles: dict[int, Role]  # of every part
    feet: set[int]  # the last joint of each leg
    hands: set[int]


def find_segments(survey: Survey) -> Segments:
    links = link_parts(survey)
    tree = rooted(survey, links, middle_part(survey, links))
    if legs := find_legs(survey, tree):
        # The root is where the hindmost legs meet.
        hindmost = min(tree.pivots[leg.joints[0]][0] for leg in legs)
        hips = [leg.joints[0] for leg in legs if tree.pivots[leg.joints[0]][0] < hindmost + 0.05]
        ways = [tree.path(tree.root, hip)[:-1] for hip in hips]
        shared = [part for part in ways[0] if all(part in way for way in ways)]
        tree = rooted(survey, links, next((p for p in reversed(shared) if survey.is_central(p)), shared[-1]))
        legs = find_legs(survey, tree)
    arms = find_arms(survey, tree, legs)
    legs, arms = _matched(survey, legs), _matched(survey, arms)
    roles: dict[int, Role] = dict.fromkeys(tree.parents, "trunk")
    bodies = {tree.root}
    kinds: tuple[tuple[list[Limb], Role], ...] = ((legs, "leg"), (arms, "arm"))
    for limbs, role in kinds:
        for limb in limbs:
            roles |= dict.fromkeys(tree.below(limb.joints[0]), role)
            bodies |= set(limb.joints)
    leg_length = float(np.mean([length(tree.pivots[leg.joints[0]] - leg.tip) for leg in legs] or [0.3 * survey.size]))
    anchors = [limb.joints[0] for limb in legs + arms] if legs else []
    core = {tree.root} | {part for anchor in anchors for part in tree.path(tree.root, anchor)[:-1]}
    bodies |= _trunk_joints(survey, tree, anchors, leg_length)
    for top, role in _ends(survey, tree, core, roles, leg_length).items():
        roles |= {part: role for part in tree.below(top) if roles[part] == "trunk"}
        bodies |= _end_joints(survey, tree, top, role, leg_length if legs else 0.0)
    hands = {arm.joints[-1] for arm in arms if len(arm.joints) > 1}
    return Segments(tree, bodies, roles, {leg.joints[-1] for leg in legs}, hands)


def _matched(survey: Survey, limbs: list[Limb]) -> list[Limb]:
    """With each right limb jointed like its twin, so that a close call never falls differently on the two sides."""
    matched = list(limbs)
    for left in (limb for limb in limbs if limb.tip[1] > 0):
        image = [survey.twins.get(part, part) for part in left.joints]
        for index, right in enumerate(limbs):
            if right is not left and set(image) & set(right.joints) and not set(image) & set(left.joints):
                matched[index] = Limb(image, right.tip)
    return matched


def _trunk_joints(survey: Survey, tree: Tree, anchors: list[int], leg_length: float) -> set[int]:
    joints: set[int] = set()
    start = min((tree.pivots[a] for a in anchors), key=lambda p: length(p - survey.centres[tree.root]), default=None)
    if start is None:
        return joints
    start = start * [1, 0, 1]
    # The longest way first; a second one matters only where the trunk forks.
    for anchor in sorted(anchors, key=lambda anchor: -length(tree.pivots[anchor] * [1, 0, 1] - start)):
        way = [part for part in tree.path(tree.root, anchor)[1:-1] if survey.is_central(part)]
        end = tree.pivots[anchor] * [1, 0, 1]
        span = length(end - start)
        if joints & set(way) or span < 0.35 * leg_length:
            continue
        count = recipe.MOST_TRUNK_BODIES if span > 0.7 * leg_length else 2
        places = {p: float((tree.pivots[p] - start) @ (end - start)) / span**2 for p in way if p not in tree.jointless}
        joints |= _evenly(places, max(count, min(round(span / leg_length), 8)))
    return joints


def _evenly(places: dict[int, float], pieces: int) -> set[int]:
    """The joints, at these shares of a chain's length, that best cut it into so many pieces."""
    chosen: dict[int, float] = {}
    for wish in np.arange(1, pieces) / pieces:
        taken = [0, 1, *chosen.values()]
        free = {p: at for p, at in places.items() if 0 < at < 1 and min(abs(at - t) for t in taken) > 0.35 / pieces}
        if free:
            part = min(free, key=lambda part: abs(free[part] - wish))
            chosen[part] = free[part]
    return set(chosen)


def _ends(survey: Survey, tree: Tree, core: set[int], roles: dict[int, Role], leg_length: float) -> dict[int, Role]:
    """The midline branches beyond the limbs that deserve joints: a head, a tail, and anything else heavy."""
    tips = {}
    tops = [c for part in core for c in tree.children[part] if c not in core and roles[c] == "trunk"]
    for top in tops:
        if top in tree.jointless:
            tops += [child for child in tree.children[top] if roles[child] == "trunk"]
        elif survey.is_central(top):
            tip = survey.furthest([part for part in tree.below(top) if roles[part] == "trunk"], tree.pivots[top])
            if length(tip - tree.pivots[top]) > 0.15 * leg_length and survey.volumes[tree.below(top)].sum() > 0.001:
                tips[top] = tip
    trunk = np.concatenate([survey.skin[part] for part in core])
    ends: dict[int, Role] = {}
    bulk = {top: survey.volumes[tree.below(top)].sum() for top in tips}
    beyond = {top: max((tip - trunk.max(0))[[0, 2]]) for top, tip in tips.items() if tip[0] > trunk[:, 0].min() - 0.1}
    if beyond and max(beyond.values()) > 0.02:
        ends[max(beyond, key=lambda top: beyond[top] * bulk[top] ** (1 / 3))] = "head"
    behind = {top: tip for top, tip in tips.items() if top not in ends and tip[0] < trunk[:, 0].min()}
    if behind:
        ends[max(behind, key=lambda top: length(behind[top] - tree.pivots[top]))] = "tail"
    return ends | {top: "other" for top in tips if top not in ends and len(tree.below(top)) > 1 and bulk[top] > 0.04}


def _end_joints(survey: Survey, tree: Tree, top: int, role: Role, leg_length: float) -> set[int]:
    """`leg_length` is zero for a creature without legs, which is all spine."""
    path = main_path(survey, tree, top)
    tip = survey.furthest(tree.below(path[-1]), tree.pivots[path[-1]])
    points = np.array([*(tree.pivots[part] for part in path), tip])
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
    bulk = np.array([survey.volumes[tree.below(part)].sum() for part in path])
    usable = [i for i, part in enumerate(path) if i and part not in tree.jointless and bulk[i] > 0.03 * bulk[0]]
    places = {path[i]: along[i] / along[-1] for i in usable}
    if not leg_length:
        return {top} | _evenly(
            places, int(np.clip(round(8 * along[-1] / survey.extent), 1, recipe.LEGLESS_CHAIN_BODIES))
        )
    if role != "head":
        return {top} | _evenly(places, int(np.clip(round(along[-1] / leg_length / 0.35), 1, recipe.MOST_TAIL_BODIES)))
    # The skull is the last large part; what hangs from it is face.
    large = [i for i in usable if bulk[i] > 0.2 * bulk[0] and along[-1] - along[i] > 0.2 * leg_length]
    skull = large[-1] if large else 0
    if along[skull] < 0.2 * leg_length:
        return {top}
    pieces = recipe.MOST_HEAD_BODIES - 1 + (along[skull] > 0.5 * leg_length)
    return {top, path[skull]} | _evenly({path[i]: along[i] / along[skull] for i in usable}, pieces)
