"""How the parts hang together: from the artist's hierarchy where the skin agrees, and from the skin where not."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...solver.mechanics.posing import Array
from .geometry import length, nearest, segment_distance, thinned
from .survey import Survey

TOUCHING = 0.02  # of the rig's size


@dataclass(frozen=True, eq=False)
class Tree:
    parents: dict[int, int]  # -1 for the root
    pivots: dict[int, Array]  # where each part meets its parent
    jointless: frozenset[int]  # parts that meet their parent far from any bone's head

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

    def path(self, top: int, part: int) -> list[int]:
        found = [part]
        while found[-1] != top:
            found.append(self.parents[found[-1]])
        return found[::-1]


def link_parts(survey: Survey) -> list[tuple[int, int]]:
    """The strongest links that join all parts with no loop."""
    parts = survey.parts
    scores = _link_scores(survey)
    place = {part: index for index, part in enumerate(parts)}
    images = [place[survey.twins.get(part, part)] for part in parts]
    paired = np.array([part in survey.twins for part in parts])
    scores = np.where(np.outer(paired, paired), np.maximum(scores, scores[np.ix_(images, images)]), scores)
    sides = np.array([0 if survey.twins.get(p, p) == p else np.sign(survey.centres[p, 1]) for p in parts])
    scores[np.outer(sides, sides) < 0] -= 10  # the two sides meet only through the middle
    start = int(np.argmax(survey.volumes[parts] + (sides == 0)))
    joined = np.arange(len(parts)) == start
    best, via, links = scores[start].copy(), np.full(len(parts), start), []
    while not joined.all():
        new = int(np.where(joined, -np.inf, best).argmax())
        links.append((parts[via[new]], parts[new]))
        joined[new] = True
        # The midline never hangs from one side.
        offer = scores[new] - 10 * (sides[new] != 0) * np.array([survey.is_central(part) for part in parts])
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
        if survey.forebears[parent] == part:
            pivots[part] = survey.heads[parent]
        elif _points_back(survey, part, parent):
            pivots[part] = survey.tails[part]
        elif survey.forebears[part] != parent or _gap(survey.heads[part], survey, part) > 2 * TOUCHING * survey.size:
            seam, width = _seam(survey, part, parent)
            near, far = length(survey.heads[part] - seam), length(survey.heads[parent] - seam)
            if survey.is_central(part):
                pivots[part] = survey.heads[parent if far < near else part]
                if min(near, far) > width:
                    jointless.add(part)
    return Tree(parents, pivots, frozenset(jointless))


def middle_part(survey: Survey, links: list[tuple[int, int]]) -> int:
    """The part about which the mass is best balanced."""
    tree = rooted(survey, links, links[0][0] if links else survey.parts[0])
    part = tree.root
    while heavy := [c for c in tree.children[part] if survey.volumes[tree.below(c)].sum() > 0.5]:
        part = heavy[0]
    return part


def _link_scores(survey: Survey) -> Array:
    parts, near = survey.parts, TOUCHING * survey.size
    place = {part: index for index, part in enumerate(parts)}
    shared = survey.measure.joins[np.ix_(parts, parts)].astype(float)
    strongest = shared.max(1) + 1e-12
    scores = shared / np.sqrt(np.outer(strongest, strongest))
    samples = [thinned(survey.skin[part], 24) for part in parts]
    cloud, firsts = np.concatenate(samples), np.cumsum([0, *map(len, samples[:-1])])
    gaps = np.array([np.minimum.reduceat(nearest(cloud, own)[1], firsts) for own in samples])
    scores -= 0.3 * gaps / survey.size
    meets = np.linalg.norm(survey.tails[parts, None] - survey.heads[parts], axis=2) < near
    central = np.array([survey.is_central(part) for part in parts])
    # Limbs side by side share skin with each other as well as with the trunk, but hang from the trunk.
    tops = [above < 0 and part in survey.forebears.values() for part, above in survey.forebears.items()]
    on_trunk = ~central & (((shared > 0) | (gaps < 2 * near))[:, central].any(1) | np.array(tops))
    scores[np.outer(on_trunk, on_trunk)] -= 1
    for spine in np.flatnonzero(central):
        away = segment_distance(survey.heads[parts], survey.heads[parts[spine]], survey.tails[parts[spine]])
        scores[on_trunk, spine] += 0.8 * np.exp(-away[on_trunk] / (0.1 * survey.size))
    scores += (1.0 + np.outer(on_trunk, on_trunk)) * (meets | meets.T) * ((shared > 0) | (gaps < 2 * near))
    for reach in survey.rig.reaches:
        if reach.bone in place and reach.target in place and meets[place[reach.bone], place[reach.target]]:
            scores[place[reach.bone], place[reach.target]] += 2
    for part, above in survey.forebears.items():
        if above < 0:
            continue
        child, parent = place[part], place[above]
        touches = shared[child, parent] > 0 or gaps[child, parent] < 2 * near
        if meets[parent, child] and (touches or list(survey.forebears.values()).count(above) == 1):
            scores[child, parent] += 4
        elif _starts_in(survey, part, above) or (touches and not central[parent]):
            scores[child, parent] += 3
        else:
            scores[child, parent] += 0.4 if touches else 0.1
    return np.maximum(scores, scores.T)


def _points_back(survey: Survey, part: int, parent: int) -> bool:
    """Whether a bone's tail, and not its head, is where it meets its parent: some tails are drawn from the tip."""
    ends = np.array([survey.heads[parent], survey.tails[parent]])
    head, tail = (np.linalg.norm(ends - end[part], axis=1).min() for end in (survey.heads, survey.tails))
    return tail < 0.3 * head and _gap(survey.tails[part], survey, parent) < 0.5 * _gap(
        survey.heads[part], survey, parent
    )


def _starts_in(survey: Survey, part: int, parent: int) -> bool:
    """Whether a bone starts in its parent's flesh, and not in that of another part of the trunk."""
    gap = _gap(survey.heads[part], survey, parent)
    if gap > TOUCHING * survey.size or not survey.is_central(parent):
        return gap <= TOUCHING * survey.size
    rivals = (other for other in survey.parts if survey.is_central(other) and other not in (part, parent))
    return all(gap <= _gap(survey.heads[part], survey, other) + 0.005 * survey.size for other in rivals)


def _gap(point: Array, survey: Survey, part: int) -> float:
    return float(np.linalg.norm(np.r_[survey.inside[part], survey.skin[part]] - point, axis=1).min())


def _seam(survey: Survey, part: int, other: int) -> tuple[Array, float]:
    """The middle of where two parts meet, and how far that place spreads."""
    own, theirs = (thinned(np.r_[survey.inside[each], survey.skin[each]], 500) for each in (part, other))
    distances = nearest(own, theirs)[1]
    close = own[distances <= distances.min() + 2 * TOUCHING * survey.size]
    return close.mean(0), float(np.linalg.norm(close - close.mean(0), axis=1).max() + TOUCHING * survey.size)
