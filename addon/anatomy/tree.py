"""Joins the parts into a tree: by the artist's hierarchy where the skin agrees with it, and by the skin elsewhere."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...solver.mechanics.posing import Array
from .geometry import length, nearest, segment_distance, subsampled
from .survey import Survey

# Sizes are as `Survey.size`.
TOUCHING = 0.02  # sizes: bones' ends this near each other meet, and so does skin within twice this
REVERSED_ENDS = 0.3  # a bone is drawn backwards if its tail is within this share of its head's way to the parent's ends
REVERSED_SKIN = 0.5  # and within this share of its head's way to the parent's skin
RIVAL_MARGIN = 0.005  # sizes: another part of the trunk must be this much nearer to claim a bone
BESIDE = 0.15  # sizes, seen from the side: a shoulder or a hip is this near its vertebra, unlike a foot
HALF = 0.5  # of the volume: no branch from the middle part holds more

# Scores for a link between two parts. Sharing most of their skin weights scores 1.
CHAINED = 4  # the artist's parent, and its tail is at the child's head: the surest sign
EMBEDDED = 3  # the artist's parent, and the child starts in its flesh
IK_TARGET = 2  # a foot that is the IK target of a shin which ends at it
ENDS_MEET = 1.0  # a tail at a head, where the skin joins too
NEAR_SPINE, SPINE_RANGE = 0.8, 0.1  # for a limb, fading over this many sizes: it hangs from the nearest vertebra
TOUCHING_PARENT, DISTANT_PARENT = 0.4, 0.1  # the artist's parent and no more: feet are often parented to the root
GAP_COST = 0.3  # for each size between their skins, which decides between parts that share no weights
FORBIDDEN = 10  # taken off a link that no anatomy has; it outweighs all the rest


@dataclass(frozen=True, eq=False)
class Tree:
    parents: dict[int, int]  # -1 for the root
    pivots: dict[int, Array]  # where each part meets its parent
    jointless: frozenset[int]  # parts that meet their parent far from any bone's head
    volumes: Array  # as `Survey.volumes`

    @cached_property
    def root(self) -> int:
        return next(part for part, parent in self.parents.items() if parent < 0)

    @cached_property
    def children(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {part: [] for part in self.parents}
        for part, parent in sorted(self.parents.items()):
            found.get(parent, []).append(part)
        return found

    def below(self, part: int) -> list[int]:
        """The part and all that hang from it, parents first."""
        found = [part]
        for each in found:
            found += self.children[each]
        return found

    def volume_below(self, part: int) -> float:
        return float(self.volumes[self.below(part)].sum())

    def path(self, top: int, part: int) -> list[int]:
        found = [part]
        while found[-1] != top:
            found.append(self.parents[found[-1]])
        return found[::-1]


def link_parts(survey: Survey, trusting: bool = False) -> list[tuple[int, int]]:
    """The maximum spanning tree of the link scores, by Prim's algorithm.

    If it is `trusting`, a bone hangs from the vertebra that the artist chose, whichever has the skin round it.
    """
    parts = survey.parts
    scores = _link_scores(survey, trusting)
    place = {part: index for index, part in enumerate(parts)}
    images = [place[survey.twins.get(part, part)] for part in parts]
    paired = np.array([part in survey.twins for part in parts])
    scores = np.where(np.outer(paired, paired), np.maximum(scores, scores[np.ix_(images, images)]), scores)
    sides = np.array([0 if survey.twins.get(p, p) == p else np.sign(survey.centres[p, 1]) for p in parts])
    scores[np.outer(sides, sides) < 0] -= FORBIDDEN  # the two sides meet only through the middle
    start = int(np.argmax(survey.volumes[parts] + (sides == 0)))
    joined = np.arange(len(parts)) == start
    best, via, links = scores[start].copy(), np.full(len(parts), start), []
    while not joined.all():
        new = int(np.where(joined, -np.inf, best).argmax())
        links.append((parts[via[new]], parts[new]))
        joined[new] = True
        # The midline never hangs from one side.
        offer = scores[new] - FORBIDDEN * (sides[new] != 0) * np.array([survey.is_central(part) for part in parts])
        via, best = np.where(offer > best, new, via), np.maximum(offer, best)
    return links


def rooted(survey: Survey, links: list[tuple[int, int]], root: int) -> Tree:
    neighbours: dict[int, list[int]] = {part: [] for part in survey.parts}
    for one, other in links:
        neighbours[one].append(other)
        neighbours[other].append(one)
    parents, order = {root: -1}, [root]
    for part in order:
        fresh = [other for other in neighbours[part] if other not in parents]
        parents |= dict.fromkeys(fresh, part)
        order += fresh
    pivots, jointless = {root: survey.heads[root]}, set()
    for part in order[1:]:
        parent = parents[part]
        pivots[part] = survey.heads[part]
        if survey.part_parents[parent] == part:
            pivots[part] = survey.heads[parent]
        elif _points_back(survey, part, parent):
            pivots[part] = survey.tails[part]
        elif survey.part_parents[part] != parent or _gap(survey.heads[part], survey, part) > 2 * TOUCHING * survey.size:
            seam, width = _seam(survey, part, parent)
            near, far = length(survey.heads[part] - seam), length(survey.heads[parent] - seam)
            if survey.is_central(part):
                pivots[part] = survey.heads[parent if far < near else part]
                if min(near, far) > width:
                    jointless.add(part)
    return Tree(parents, pivots, frozenset(jointless), survey.volumes)


def middle_part(survey: Survey, links: list[tuple[int, int]]) -> int:
    """The part of the midline about which the mass is best balanced."""
    tree = rooted(survey, links, links[0][0] if links else survey.parts[0])
    part = tree.root
    while heavy := [c for c in tree.children[part] if tree.volume_below(c) > HALF]:
        part = heavy[0]
    return next((each for each in reversed(tree.path(tree.root, part)) if survey.is_central(each)), part)


def _link_scores(survey: Survey, trusting: bool) -> Array:
    parts, near = survey.parts, TOUCHING * survey.size
    place = {part: index for index, part in enumerate(parts)}
    shared = survey.measure.shared_weights[np.ix_(parts, parts)].astype(float)
    strongest = shared.max(1) + 1e-12
    scores = shared / np.sqrt(np.outer(strongest, strongest))
    samples = [subsampled(survey.skin[part], 24) for part in parts]
    cloud, firsts = np.concatenate(samples), np.cumsum([0, *map(len, samples[:-1])])
    gaps = np.array([np.minimum.reduceat(nearest(cloud, own)[1], firsts) for own in samples])
    scores -= GAP_COST * gaps / survey.size
    touch = (shared > 0) | (gaps < 2 * near)
    meets = np.linalg.norm(survey.tails[parts, None] - survey.heads[parts], axis=2) < near
    central = np.array([survey.is_central(part) for part in parts])
    # Limbs side by side share skin with each other as well as with the trunk, but hang from the trunk.
    tops = [above < 0 and part in survey.part_parents.values() for part, above in survey.part_parents.items()]
    on_trunk = ~central & (touch[:, central].any(1) | np.array(tops))
    scores[np.outer(on_trunk, on_trunk)] -= 1
    for spine in np.flatnonzero(central):
        away = segment_distance(survey.heads[parts], survey.heads[parts[spine]], survey.tails[parts[spine]])
        scores[on_trunk, spine] += NEAR_SPINE * np.exp(-away[on_trunk] / (SPINE_RANGE * survey.size))
    scores += (ENDS_MEET + np.outer(on_trunk, on_trunk)) * (meets | meets.T) * touch
    # A spine that is drawn both ways from the hips is two chains, and with no skin no weights join them.
    spines = central & np.array(tops) & (not survey.measure.meshes)
    scores += ENDS_MEET * np.outer(spines, spines) * touch
    for ik in survey.rig.ik_constraints:
        if ik.bone in place and ik.target in place and meets[place[ik.bone], place[ik.target]]:
            scores[place[ik.bone], place[ik.target]] += IK_TARGET
    for part, above in survey.part_parents.items():
        if above < 0:
            continue
        child, parent = place[part], place[above]
        touches = touch[child, parent]
        if trusting and central[parent] and _is_beside(survey, part, above):
            if not central[child]:
                scores[child, central] = scores[central, child] = -FORBIDDEN
            scores[child, parent] = CHAINED + EMBEDDED
        elif survey.rig.humanoid or (
            meets[parent, child] and (touches or list(survey.part_parents.values()).count(above) == 1)
        ):
            scores[child, parent] += CHAINED
        elif _starts_in(survey, part, above) or (touches and not central[parent]):
            scores[child, parent] += EMBEDDED
        else:
            scores[child, parent] += TOUCHING_PARENT if touches else DISTANT_PARENT
    return np.maximum(scores, scores.T)


def _points_back(survey: Survey, part: int, parent: int) -> bool:
    """Whether a bone's tail, and not its head, is where it meets its parent: some tails are drawn from the tip."""
    ends = np.array([survey.heads[parent], survey.tails[parent]])
    head, tail = (np.linalg.norm(ends - end[part], axis=1).min() for end in (survey.heads, survey.tails))
    head_gap, tail_gap = (_gap(end[part], survey, parent) for end in (survey.heads, survey.tails))
    spans_skin = (survey.centres[part] - survey.heads[part]) @ (survey.tails[part] - survey.heads[part]) > 0
    return spans_skin and tail < REVERSED_ENDS * head and tail_gap < REVERSED_SKIN * head_gap


def _starts_in(survey: Survey, part: int, parent: int) -> bool:
    """Whether a bone starts in its parent's flesh, and not in that of another part of the trunk."""
    gap = _gap(survey.heads[part], survey, parent)
    if gap > TOUCHING * survey.size or not survey.is_central(parent):
        return gap <= TOUCHING * survey.size
    rivals = (other for other in survey.parts if survey.is_central(other) and other not in (part, parent))
    return all(gap <= _gap(survey.heads[part], survey, other) + RIVAL_MARGIN * survey.size for other in rivals)


def _is_beside(survey: Survey, part: int, vertebra: int) -> bool:
    """Whether a bone starts so near its parent that the artist meant it."""
    onward = [child for child, above in survey.part_parents.items() if above == vertebra and survey.is_central(child)]
    start, ends = survey.heads[vertebra], survey.heads[[vertebra, *(child for child in onward if child != part)]]
    from_the_side = survey.heads[part] * [1, 0, 1]
    return bool(min(segment_distance(from_the_side, start, end) for end in ends) < BESIDE * survey.size)


def _gap(point: Array, survey: Survey, part: int) -> float:
    return float(np.linalg.norm(np.r_[survey.inside[part], survey.skin[part]] - point, axis=1).min())


def _seam(survey: Survey, part: int, other: int) -> tuple[Array, float]:
    """The middle of where two parts meet, and how far that place spreads."""
    own, theirs = (subsampled(np.r_[survey.inside[each], survey.skin[each]], 500) for each in (part, other))
    distances = nearest(own, theirs)[1]
    close = own[distances <= distances.min() + 2 * TOUCHING * survey.size]
    return close.mean(0), float(np.linalg.norm(close - close.mean(0), axis=1).max() + TOUCHING * survey.size)
