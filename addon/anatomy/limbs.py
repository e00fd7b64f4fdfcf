"""Finds the branches of the tree that are legs and arms, and which of their bones are real joints."""

from dataclasses import dataclass, replace

import numpy as np

from ...solver.body.creature import Role
from ...solver.mechanics.posing import Array, unit
from .geometry import angle_between, length, path_length, sole_middle
from .survey import Survey
from .tree import Tree

# A limb's length is measured along its bones, and its span straight from the hip to the tip.
SOLE = 0.02  # heights: skin this near a limb's lowest point is its sole

# Legs
SHORTEST_LEG = 0.08  # heights: anything shorter is a claw or a spike
LEAST_RISE = 0.15  # of its length: a limb that rises less only lies on the ground
FIN_STEEPNESS = 0.75  # cosine with the vertical: a single bone that is flatter is a fin
MIDDLE_STEEPNESS = 0.85  # cosine with the vertical: a flatter limb on the midline is a tail
FIN_DROP, FIN_SPREAD = 0.08, 0.75  # of its length, and of the drop: a lone pair that is shorter or wider is fins
RAISED_FOOT, HIGHEST_FOOT = 0.15, 0.1  # of its span, and heights: a tip further off the floor is a hand
FANG_SPAN = 0.35  # of the longest leg's: a shorter limb is a fang or a palp
HIGHEST_FLOOR = 0.5  # of its span: if the lowest tip is higher, the creature lies on its belly
FOLDED_SPAN = 0.5  # of its length: a leg that spans less is folded, as a frog's is, and counts as spanning this
DANGLING_STEEPNESS, INSECT_LEGS = 0.6, 6  # cosine with the vertical, and how many such limbs can only be legs
LEAST_SPAN, MOST_SPAN = 0.8, 1.25  # of another leg's, for a limb on the midline to be a leg and not a tail
LEAST_VOLUME, MOST_VOLUME = 0.6, 1.6  # likewise
FORK_LEVEL = 0.1  # of its length: branches that end this near the lowest one stand on the floor too
TOE_FORK = 0.4  # of its length: a fork further down is toes, and one higher up is several legs
MOST_LEG_BODIES = 4  # thigh, shin, cannon and hoof

# Toes, which merge into the foot. All are shares of the leg's length.
ANKLE_LEVEL = 0.33  # a joint below it, whose skin reaches the floor, is the ankle of a flat foot
BALL_LEVEL = 0.12  # a joint below it is in the foot already, so what follows is a toe
TOE_LEVEL, TOE_WIDTH, TOE_LENGTH = 0.06, 0.2, 0.05  # one this low, and this narrow or short, is too small to matter
HEEL = 0.5  # of the way from ankle to toe: a sole that comes this near under the ankle has a heel

# Arms. Ears and fangs are shorter or lighter; a single bone needs more, since it is more often one of those.
ARM_REACH, ARM_VOLUME = 0.15, 0.003  # sizes, and of the whole volume
STUB_REACH, STUB_VOLUME = 0.25, 0.012  # the same for a single bone
WING_REACH = 0.35  # sizes: a limb this long counts however light it is
JAW_INWARDS, JAW_GAP = 0.5, 0.04  # of its root's offset, and sizes: a pair that ends this near the midline is a jaw
EAR_RATIO = 2  # times its volume: a limb behind it that is so much stouter is the real front limb
SNOUT = 0.25  # of a part's volume: with no more than this beyond it on the midline, the part is a skull
BLENDED = 0.2  # of its shared weights: a limb's outer half that shares more with other parts is face or cloth
FINGER_RATIO, FINGER_REACH = 0.5, 0.4  # of the longest branch, and of the limb: branches so alike and short are fingers
FLAT_WING, FLAT_FIN, SLICES = 3.0, 1.8, 6  # width over thickness, in so many slices; a fin has flesh at its root
MOST_ARM_BODIES, LONG_ARM = 3, 6  # upper arm, forearm and hand; one more for a tentacle with more bones than this

# Girdles, which merge into the trunk
SHORT_GIRDLE, LONG_GIRDLE = 0.1, 0.3  # of the limb's length: a first bone this short is one, or this short if sideways
GIRDLE_START, GIRDLE_SIDEWAYS = 0.6, 0.85  # of its end's offset, and cosine with the left: it leads outwards
WING_GIRDLE = 0.12  # of its end's offset: where the girdle of a wing or a fin starts, at most
SPIDER_REACH = 1.3  # times the knee's offset: a spider's foot is further out, and a hip is over its foot
FOOT_LEVEL, THIGH_CLIMB = 0.1, 0.3  # heights, and sine: a bone that climbs in a limb to the floor is a spider's thigh

# Twist bones, and the joints worth keeping
STRAIGHT, TWIST_BEND = 0.005, 0.3  # rad: a split this straight at rest, which no action bends this far, is no joint
EVEN_SPLIT, SAME_ENDS = 0.01, 1e-3  # relative, and heights: generators split evenly, or leave the whole bone in place
SHORTEST_BODY = 0.06  # of the limb's length: a shorter one adds a joint and no reach


@dataclass(frozen=True, eq=False)
class Limb:
    joints: list[int]  # the parts that start a body, from the trunk outwards
    tip: Array
    role: Role = "leg"
    dangles: bool = False  # a leg that is modelled in flight


def find_legs(survey: Survey, tree: Tree) -> list[Limb]:
    """Limbs that reach down to the floor, which is the level of the lowest of their tips."""
    sides = [limb for top in side_branches(survey, tree) for limb in _downward_paths(survey, tree, top)]
    candidates = [leg for path in sides if (leg := _as_leg(survey, tree, path))]
    legs = _standing(survey, tree, candidates)
    # The chains of a long skirt or coat nearly reach the floor too, but are all one sheet.
    floor = min((leg.tip[2] for leg in legs), default=0)
    legs = [leg for leg in legs if leg.tip[2] < floor + SOLE or _stands_free(survey, tree, leg.joints)]
    if not legs and (dangling := _dangling(survey, tree, candidates)):
        return [replace(leg, dangles=True) for leg in dangling]
    middles = [
        leg
        for top in tree.parents
        if top != tree.root and _starts_central_branch(survey, tree, top)
        for path in _downward_paths(survey, tree, top)[:1]
        if (leg := _as_leg(survey, tree, path)) and _steepness(tree, leg) > MIDDLE_STEEPNESS and leg.tip[2] < 2 * SOLE
    ]
    # A tail that rests on the ground is no leg; a third limb as tall and as stout as the others is.
    for leg in middles:
        if len(leg.joints) > 1 and (not legs or any(_are_alike(tree, leg, other) for other in legs)):
            legs.append(leg)
    spans = [abs(tree.pivots[leg.joints[0]] - leg.tip) for leg in legs]
    long = max(np.ptp(np.concatenate(list(survey.skin.values()))[:, 0]), 1)  # spread wings make it no longer
    upright = any(span[2] > FIN_DROP * long and span[1] < FIN_SPREAD * span[2] for span in spans)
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
        reach, volume = length(tip - tree.pivots[top]) / survey.size, tree.volume_below(top)
        least_reach, least_volume = (ARM_REACH, ARM_VOLUME) if len(path) > 1 else (STUB_REACH, STUB_VOLUME)
        large = reach > least_reach and volume > least_volume
        near_midline = max(JAW_INWARDS * abs(tree.pivots[top][1]), JAW_GAP * survey.size)
        is_jaw = top in survey.twins and abs(tip[1]) < near_midline
        if (large or reach > WING_REACH) and not is_jaw and _stands_free(survey, tree, path):
            role = _arm_role(survey, tree, top, tip, bool(legs))
            path = _without_girdle(tree, path, tip) if role == "arm" else _from_the_flank(tree, path)
            path = _without_twists(survey, tree, path)
            most = MOST_ARM_BODIES + (len(path) > LONG_ARM and role == "arm")
            arms.append(Limb(_strongest_joints(survey, tree, path, tip, most, keep_last=False), tip, role))
    return [arm for arm in arms if not _is_ear(survey, tree, arm, arms + legs)]


def _arm_role(survey: Survey, tree: Tree, top: int, tip: Array, has_legs: bool) -> Role:
    """A flat limb is a wing on a creature with legs, or if the pair spans more than the body is long."""
    long = np.ptp(np.concatenate(list(survey.skin.values()))[:, 0])
    swims = not has_legs and long > max(2 * abs(tip[1]), 1)
    if flatness(survey, tree, top) < (FLAT_FIN if swims else FLAT_WING):
        return "arm"
    return "fin" if swims else "wing"


def _from_the_flank(tree: Tree, path: list[int]) -> list[int]:
    """All of a wing's bones lead outwards, so only one that starts at the spine is a girdle."""
    is_girdle = len(path) > 1 and abs(tree.pivots[path[0]][1]) < WING_GIRDLE * abs(tree.pivots[path[1]][1])
    return path[1:] if is_girdle else path


def _is_ear(survey: Survey, tree: Tree, limb: Limb, limbs: list[Limb]) -> bool:
    """Long ears, horns and pigtails grow where the midline ends, beyond a much stouter pair of front limbs."""

    def base(each: Limb) -> int:
        way = tree.path(tree.root, each.joints[0])[:-1]
        return next((part for part in reversed(way) if survey.is_central(part)), tree.root)

    skull = base(limb)
    beyond = sum(survey.volumes[part] for part in tree.below(skull)[1:] if survey.is_central(part))
    behind = tree.path(tree.root, skull)[1:-1]
    stout = EAR_RATIO * tree.volume_below(limb.joints[0])
    stouter = any(base(other) in behind and tree.volume_below(other.joints[0]) > stout for other in limbs)
    return stouter and beyond < SNOUT * survey.volumes[skull]


def _stands_free(survey: Survey, tree: Tree, path: list[int]) -> bool:
    """A limb's outer half shares skin only with the limb, whereas the bones of a face all blend into the head."""
    if len(path) < 2:
        return True
    joins = survey.measure.shared_weights[tree.below(path[len(path) // 2])]
    others = sorted(set(survey.parts) - set(tree.below(path[0])))
    return bool(joins[:, others].sum() <= BLENDED * joins.sum())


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
    """From `top` along the longest branch, as far as the hand or the skull, where it splits into small ones."""

    def reach(part: int) -> float:
        return length(survey.furthest(tree.below(part), tree.pivots[part]) - tree.pivots[part])

    path, whole = [top], reach(top)
    while children := tree.children[path[-1]]:
        if survey.is_central(top):
            children = [child for child in children if survey.is_central(child)]
        lengths = {child: reach(child) for child in children}
        ranked = sorted(children, key=lambda child: -lengths[child] - length(tree.pivots[child] - tree.pivots[top]))
        alike = len(ranked) > 1 and lengths[ranked[1]] > FINGER_RATIO * lengths[ranked[0]]
        if not ranked or (alike and lengths[ranked[0]] < FINGER_REACH * whole):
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
        down = [c for c in tree.children[part] if min(map(survey.lowest, tree.below(c))) < floor + FORK_LEVEL * whole]
        if len(down) > 1:
            if _path_length(tree, path[: index + 1], tree.pivots[down[0]]) > TOE_FORK * whole:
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
    tip = sole_middle(skin, SOLE)
    path = _without_twists(survey, tree, _without_girdle(tree, path, tip))
    whole = _path_length(tree, path, tip)
    while len(path) > 2 and _is_toe(survey, tree, path, tip, whole):
        path = path[:-1]
    leg = Limb(_strongest_joints(survey, tree, path, tip, MOST_LEG_BODIES, keep_last=True), tip)
    rise = max(tree.pivots[part][2] for part in path) - tip[2]
    is_fin = len(path) == 1 and _steepness(tree, leg) < FIN_STEEPNESS
    is_folded = len(path) > 2 and length(tree.pivots[path[0]] - tip) < FOLDED_SPAN * whole
    lies = rise < LEAST_RISE * whole * (FOLDED_SPAN if is_folded else 1)
    return None if is_fin or lies or whole < SHORTEST_LEG else leg


def _is_toe(survey: Survey, tree: Tree, path: list[int], tip: Array, whole: float) -> bool:
    """Whether the last part is better as the end of the one before."""
    before, last = tree.pivots[path[-2]], tree.pivots[path[-1]]
    sole = survey.skin[path[-2]][survey.skin[path[-2]][:, 2] < tip[2] + SOLE]
    level = (before[2] - tip[2]) / whole
    if len(path) == 3:
        return bool(level < BALL_LEVEL and len(sole))
    heel = np.linalg.norm((sole - before)[:, :2], axis=1).min(initial=np.inf)
    flat_foot = level < ANKLE_LEVEL and heel < HEEL * length((last - before)[:2])
    width = np.ptp(np.concatenate([survey.skin[part] for part in tree.below(path[-1])]), axis=0).max()
    small = width < TOE_WIDTH * whole or length(last - tip) < TOE_LENGTH * whole
    return bool(flat_foot or level < BALL_LEVEL or (small and last[2] - tip[2] < TOE_LEVEL * whole))


def _dangling(survey: Survey, tree: Tree, limbs: list[Limb]) -> list[Limb]:
    """The legs of a creature that is modelled in flight, tail down. Without wings, one pair would be arms."""
    hanging = [limb for limb in limbs if len(limb.joints) > 1 and _steepness(tree, limb) > DANGLING_STEEPNESS]
    hanging = [limb for limb in hanging if flatness(survey, tree, limb.joints[0]) < FLAT_WING]
    has_wings = any(flatness(survey, tree, top) > FLAT_WING for top in _long_branches(survey, tree))
    return hanging if len(hanging) >= (2 if has_wings else INSECT_LEGS) else []


def _long_branches(survey: Survey, tree: Tree) -> list[int]:
    tips = {top: survey.furthest(tree.below(top), tree.pivots[top]) for top in side_branches(survey, tree)}
    return [top for top, tip in tips.items() if length(tip - tree.pivots[top]) > WING_REACH * survey.size]


def flatness(survey: Survey, tree: Tree, top: int) -> float:
    """Width over thickness, of the usual slice across a limb."""
    start, skin = tree.pivots[top], np.concatenate([survey.skin[part] for part in tree.below(top)])
    reach = survey.furthest(tree.below(top), start) - start
    slices = ((skin - start) @ reach / max(reach @ reach, 1e-30) * SLICES).astype(int)
    across = skin - np.outer(skin @ unit(reach), unit(reach))
    cuts = [across[slices == index] for index in range(1, SLICES) if (slices == index).sum() > SLICES]
    spreads = np.array([np.linalg.eigvalsh(np.cov(cut.T)) for cut in cuts] or [np.ones(3)])
    return float(np.median(np.sqrt(spreads[:, 2] / np.maximum(spreads[:, 1], 1e-12))))


def _standing(survey: Survey, tree: Tree, legs: list[Limb]) -> list[Limb]:
    floor = min((leg.tip[2] for leg in legs), default=0)
    folded = {leg: FOLDED_SPAN * _path_length(tree, leg.joints, leg.tip) for leg in legs}
    spans = {leg: max(length(survey.heads[leg.joints[0]] - leg.tip), folded[leg]) for leg in legs}
    down = [leg for leg in legs if leg.tip[2] - floor < min(RAISED_FOOT * spans[leg], HIGHEST_FOOT)]
    longest = max((spans[leg] for leg in down), default=0)
    return [leg for leg in down if spans[leg] > FANG_SPAN * longest and floor < HIGHEST_FLOOR * spans[leg]]


def _are_alike(tree: Tree, leg: Limb, other: Limb) -> bool:
    span = length(tree.pivots[leg.joints[0]] - leg.tip) / length(tree.pivots[other.joints[0]] - other.tip)
    volume = tree.volume_below(leg.joints[0]) / tree.volume_below(other.joints[0])
    return LEAST_SPAN < span < MOST_SPAN and LEAST_VOLUME < volume < MOST_VOLUME


def _steepness(tree: Tree, limb: Limb) -> float:
    return float(unit(tree.pivots[limb.joints[0]] - limb.tip)[2])


def _path_length(tree: Tree, path: list[int], tip: Array) -> float:
    return path_length([*(tree.pivots[part] for part in path), tip])


def _without_girdle(tree: Tree, path: list[int], tip: Array) -> list[int]:
    """Clavicles, shoulder blades and hip bones lead from the midline out to the limb, and belong to the trunk."""
    while len(path) > 2:
        start, end = tree.pivots[path[0]], tree.pivots[path[1]]
        share = length(end - start) / _path_length(tree, path, tip)
        sideways = len(path) > 3 or abs(unit(end - start)[1]) > GIRDLE_SIDEWAYS
        outwards = sideways and abs(start[1]) < GIRDLE_START * abs(end[1])
        climbs = tip[2] < FOOT_LEVEL and unit(end - start)[2] > THIGH_CLIMB and abs(tip[1]) > SPIDER_REACH * abs(end[1])
        if not (share < SHORT_GIRDLE or (outwards and share < LONG_GIRDLE and not climbs)):
            break
        path = path[1:]
    return path


def _without_twists(survey: Survey, tree: Tree, path: list[int]) -> list[int]:
    """A limb bone that is split so that its skin can twist has no joint at the split."""
    kept = path[:1]
    for index, part in enumerate(path[1:], 1):
        start, split = tree.pivots[kept[-1]], tree.pivots[part]
        end = tree.pivots[path[index + 1]] if index + 1 < len(path) else survey.tails[part]
        straight = angle_between(split - start, end - split) < STRAIGHT
        ends = np.linalg.norm(survey.heads - start, axis=1) + np.linalg.norm(survey.tails - end, axis=1)
        even = abs(length(split - tree.pivots[path[index - 1]]) / max(length(end - split), 1e-9) - 1) < EVEN_SPLIT
        swings = np.cross(survey.action_rotations(kept[-1], part), unit(end - start))
        bends = np.linalg.norm(swings, axis=1).max(initial=0) > TWIST_BEND
        if not (straight and not bends and len(path) > 4 and (even or ends.min() < SAME_ENDS)):
            kept.append(part)
    return kept if len(kept) > 1 else path


def _strongest_joints(survey: Survey, tree: Tree, path: list[int], tip: Array, most: int, keep_last: bool) -> list[int]:
    """Drops the joints that bend least between the shortest bones, until no more than `most` bodies are left."""
    path, whole = list(path), _path_length(tree, path, tip)
    while len(path) > 1:
        spans = np.diff([*(tree.pivots[part] for part in path), tip], axis=0)
        lengths = np.linalg.norm(spans, axis=1) / whole
        worth = []
        for index in range(1, len(path)):
            swing = np.linalg.norm(survey.action_rotations(path[index - 1], path[index]), axis=1).max(initial=0)
            bend = angle_between(spans[index - 1], spans[index])
            is_foot = keep_last and index == len(path) - 1
            shorter = lengths[index - 1] if is_foot else lengths[index - 1 : index + 1].min()
            worth.append(shorter * (1 + min(bend + swing, 1)) if shorter > SHORTEST_BODY else 0.0)
        if len(path) <= most and min(worth) > 0:
            break
        del path[len(worth) - int(np.argmin(worth[::-1]))]
    return path
