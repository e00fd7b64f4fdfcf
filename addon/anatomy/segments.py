"""Groups the tree's parts into a few bodies: the trunk, the head, the tail and the limbs."""

from dataclasses import dataclass, replace

import numpy as np

from ...solver.body.creature import Role
from .geometry import REFLECT, length
from .humanoid import mapped_limbs
from .limbs import Limb, find_arms, find_legs, main_path
from .small_parts import find_ears, find_girdles, find_toes, find_trunk, spaced
from .survey import Survey
from .tree import Tree, link_parts, middle_part, rooted

# Lengths in h are in leg lengths.
SAME_HIPS = 0.05  # heights: hips this near the hindmost one are of the same pair
NOMINAL_LEG = 0.3  # sizes: stands for the leg length of a creature without legs
JOINT_SPACING = 0.35  # of an even piece of a chain: joints nearer together would make a sliver of a body

# The trunk
RIGID_TRUNK = 0.35  # h from hips to shoulders: a shorter trunk is one body
USUAL_TRUNK_BODIES, MOST_TRUNK_BODIES = 3, 8  # pelvis, waist and chest; a centipede gets one for each h

# Heads, tails and other ends of the midline
SHORTEST_END, LIGHTEST_END = 0.15, 0.001  # h, and of the volume: anything less is a stub, and merges
HEAD_OUT, HEAD_BEHIND = 0.02, 0.1  # heights: a head reaches this far beyond the trunk, and ends no further behind it
LOW_HEAD_START, LOW_HEAD_TIP = 0.6, 0.8  # of the trunk, from its rear: where any other head starts and ends, at least
HEAVY_END = 0.04  # of the volume: an end that is neither head nor tail moves if it is heavier, as an abdomen is
LIGHTEST_TIP = 0.03  # of the end's volume: a joint that turns less is not worth its cost
TAIL_BODY, MOST_TAIL_BODIES = 0.35, 3  # h of tail for each body, and enough of them to curve
MOST_NOSE_BODIES = 3  # of an elephant's trunk
LEGLESS_BODIES, MOST_LEGLESS_BODIES = 8, 5  # to a whole length, and each way from the middle: enough for a wave
SKULL_VOLUME, SKULL_LENGTH = 0.2, 0.2  # of the head and neck, and h: smaller parts are the face
SKULL_WIDTH, SLICE = 0.8, 0.1  # of its greatest, and of its length: a joint where it is this wide is inside the skull
SHORT_NECK, LONG_NECK = 0.05, 0.5  # h: a shorter neck is one body with the skull, and a longer one gets two bodies


@dataclass(frozen=True, eq=False)
class Segments:
    tree: Tree
    bodies: set[int]  # the parts that start one; the others merge towards the root
    roles: dict[int, Role]  # of every part
    feet: set[int]  # the last joint of each leg
    hands: set[int]
    toes: set[int]
    floppy: set[int]  # the bodies of long ears and trunks


def find_segments(survey: Survey) -> Segments:
    """The skin decides where a limb hangs, unless the vertebra that the artist chose then comes out as head or tail."""
    found, limbs = _segments(survey, link_parts(survey, trusting=bool(survey.rig.humanoid)))
    chosen = {_vertebra_above(survey, limb.joints[0]) for limb in limbs if found.feet}
    if any(found.roles.get(part, "trunk") != "trunk" for part in chosen) or any(limb.dangles for limb in limbs):
        found = _segments(survey, link_parts(survey, trusting=True))[0]
    return found


def _vertebra_above(survey: Survey, part: int) -> int:
    while part >= 0 and not survey.is_central(part):
        part = survey.part_parents[part]
    return part


def _segments(survey: Survey, links: list[tuple[int, int]]) -> tuple[Segments, list[Limb]]:
    tree = rooted(survey, links, middle_part(survey, links))
    if legs := mapped_limbs(survey, tree)[:2] or find_legs(survey, tree):
        # The root is where the hindmost legs meet.
        hindmost = min(tree.pivots[leg.joints[0]][0] for leg in legs)
        hips = [leg.joints[0] for leg in legs if tree.pivots[leg.joints[0]][0] < hindmost + SAME_HIPS]
        ways = [tree.path(tree.root, hip)[:-1] for hip in hips]
        shared = [part for part in ways[0] if all(part in way for way in ways)]
        tree = rooted(survey, links, next((p for p in reversed(shared) if survey.is_central(p)), shared[-1]))
    legs, arms = _limbs(survey, tree)
    roles: dict[int, Role] = dict.fromkeys(tree.parents, "trunk")
    bodies = {tree.root}
    for limb in legs + arms:
        roles |= dict.fromkeys(tree.below(limb.joints[0]), limb.role)
        bodies |= set(limb.joints)
    spans = [length(tree.pivots[leg.joints[0]] - leg.tip) for leg in legs]
    leg_length = float(np.mean(spans or [NOMINAL_LEG * survey.size]))
    anchors = [limb.joints[0] for limb in legs + arms] if legs else []
    core = {tree.root} | {part for anchor in anchors for part in tree.path(tree.root, anchor)[:-1]}
    bodies |= _trunk_joints(survey, tree, anchors, leg_length)
    floppy: set[int] = set()
    for top, role in _ends(survey, tree, core, roles, leg_length).items():
        roles |= {part: role for part in tree.below(top) if roles[part] == "trunk"}
        path = main_path(survey, tree, top)
        if role == "head" and legs:
            chains = find_ears(survey, tree, [part for part in tree.below(top) if roles[part] == "head"], leg_length)
            if start := find_trunk(survey, tree, path, leg_length):
                path, chains = path[:start], [*chains, spaced(tree, path[start:], MOST_NOSE_BODIES)]
            floppy |= {part for chain in chains for part in chain}
        bodies |= _end_joints(survey, tree, path, role, leg_length if legs else 0.0)
    toes, girdles = find_toes(survey, tree, legs), find_girdles(survey, tree, legs, arms)
    roles |= {part: "other" for top in floppy for part in tree.below(top)}
    roles |= dict.fromkeys(girdles, "girdle")
    bodies |= toes | girdles | floppy
    hands = {arm.joints[-1] for arm in arms if len(arm.joints) > 1 and arm.role == "arm"}
    return Segments(tree, bodies, roles, {leg.joints[-1] for leg in legs}, hands, toes, floppy), legs + arms


def _limbs(survey: Survey, tree: Tree) -> tuple[list[Limb], list[Limb]]:
    """The legs, and the others."""
    if mapped := mapped_limbs(survey, tree):
        return mapped[:2], mapped[2:]
    legs = _matched(survey, tree, find_legs(survey, tree))
    return legs, _matched(survey, tree, find_arms(survey, tree, legs))


def _matched(survey: Survey, tree: Tree, limbs: list[Limb]) -> list[Limb]:
    """With each limb's twin a limb too, jointed like the left, so that no close call falls differently on two sides."""
    matched = list(limbs)
    taken = {part for limb in limbs for part in tree.below(limb.joints[0])}
    for limb in limbs:
        image = [survey.twins.get(part, part) for part in limb.joints]
        if not taken & set(tree.below(image[0])) and set(image) <= set(tree.below(image[0])):
            matched.append(replace(limb, joints=image, tip=limb.tip * REFLECT))
    for left in (limb for limb in limbs if limb.tip[1] > 0):
        image = [survey.twins.get(part, part) for part in left.joints]
        for index, right in enumerate(limbs):
            if right is not left and set(image) & set(right.joints) and not set(image) & set(left.joints):
                matched[index] = replace(left, joints=image, tip=right.tip)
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
        if joints & set(way) or span < RIGID_TRUNK * leg_length:
            continue
        places = {p: float((tree.pivots[p] - start) @ (end - start)) / span**2 for p in way if p not in tree.jointless}
        joints |= _evenly(places, max(USUAL_TRUNK_BODIES, min(round(span / leg_length), MOST_TRUNK_BODIES)))
    return joints


def _evenly(places: dict[int, float], pieces: int) -> set[int]:
    """The joints, at these shares of a chain's length, that best cut it into so many pieces."""
    chosen: dict[int, float] = {}
    for wanted in np.arange(1, pieces) / pieces:
        taken, spacing = [0, 1, *chosen.values()], JOINT_SPACING / pieces
        free = {p: at for p, at in places.items() if 0 < at < 1 and min(abs(at - t) for t in taken) > spacing}
        if free:
            part = min(free, key=lambda part: abs(free[part] - wanted))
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
            if length(tip - tree.pivots[top]) > SHORTEST_END * leg_length and tree.volume_below(top) > LIGHTEST_END:
                tips[top] = tip
    trunk = np.concatenate([survey.skin[part] for part in core])
    rear = trunk[:, 0].min()
    middle, front = rear + np.ptp(trunk[:, 0]) * np.array([LOW_HEAD_START, LOW_HEAD_TIP])
    ends: dict[int, Role] = {}
    volumes = {top: tree.volume_below(top) for top in tips}
    beyond = {top: max((tip - trunk.max(0))[[0, 2]]) for top, tip in tips.items() if tip[0] > rear - HEAD_BEHIND}
    if beyond and max(beyond.values()) > HEAD_OUT:
        ends[max(beyond, key=lambda top: beyond[top] * volumes[top] ** (1 / 3))] = "head"
    elif low := [top for top in tips if tips[top][0] > front and tree.pivots[top][0] > middle]:
        ends[max(low, key=volumes.__getitem__)] = "head"  # it hangs under a hump
    behind = {top: tip for top, tip in tips.items() if top not in ends and tip[0] < rear}
    if behind:
        ends[max(behind, key=lambda top: length(behind[top] - tree.pivots[top]))] = "tail"
    heavy = [top for top in tips if top not in ends and len(tree.below(top)) > 1 and volumes[top] > HEAVY_END]
    return ends | dict.fromkeys(heavy, "other")


def _end_joints(survey: Survey, tree: Tree, path: list[int], role: Role, leg_length: float) -> set[int]:
    """`leg_length` is zero for a creature without legs, which is all spine."""
    top, tip = path[0], survey.furthest(tree.below(path[-1]), tree.pivots[path[-1]])
    points = np.array([*(tree.pivots[part] for part in path), tip])
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
    shares = [tree.volume_below(part) / tree.volume_below(top) for part in path]
    usable = [i for i, part in enumerate(path) if i and part not in tree.jointless and shares[i] > LIGHTEST_TIP]
    places = {path[i]: along[i] / along[-1] for i in usable}
    if not leg_length:
        return {top} | _evenly(places, min(round(LEGLESS_BODIES * along[-1] / survey.extent), MOST_LEGLESS_BODIES))
    if role != "head":
        return {top} | _evenly(places, min(round(along[-1] / leg_length / TAIL_BODY), MOST_TAIL_BODIES))
    # The skull is the last large part; what hangs from it is face.
    large = [i for i in usable if shares[i] > SKULL_VOLUME]
    large = [i for i in large if along[-1] - along[i] > SKULL_LENGTH * leg_length]
    if len(large) > 1 and not tree.children[path[large[-1]]] and _is_in_skull(survey, tree, path, *large[-2:]):
        large.pop()
    skull = large[-1] if large else 0
    if along[skull] < SHORT_NECK * leg_length:
        return {top}
    pieces = 1 + (along[skull] > LONG_NECK * leg_length)
    return {top, path[skull]} | _evenly({path[i]: along[i] / along[skull] for i in usable}, pieces)


def _is_in_skull(survey: Survey, tree: Tree, path: list[int], before: int, last: int) -> bool:
    """Some rigs weight the skull to a bone that starts in its middle, beyond the joint on which it turns."""
    skin, start = np.concatenate([survey.skin[part] for part in tree.below(path[0])]), tree.pivots[path[before]]
    way = tree.pivots[path[last]] - start
    along = (skin - start) @ way / max(way @ way, 1e-30)
    slices = abs(along) < SLICE * along.max(), abs(along - 1) < SLICE * along.max(), along > 0
    neck, here, widest = (abs(skin[each, 1]).max(initial=0) for each in slices)
    return bool(here > SKULL_WIDTH * widest and here >= neck)
