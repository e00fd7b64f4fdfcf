"""The rig at rest in creature space, one unit tall, divided into *parts*: the bones that move some skin most.

The guesses of the tree, the limbs and the bodies all start from this.
"""

from functools import cached_property

import numpy as np

from ...solver.body.creature import Vector
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array, unit
from .geometry import LEFT, length, nearest, transformed
from .measure import Measure
from .placement import real_space
from .rig_data import RigData
from .symmetry import refined_offset, twins_of

FAR_END = 0.93  # of the greatest distance: skin beyond it is averaged, so that one spike is not the tip
FEWEST_INSIDE = 20  # points: with fewer, a part's skin gives a steadier centre than its inside
LEAST_VOLUME = 0.1  # points, added to every part, so that a sheet still has a volume
SAME_HEAD = 1e-3  # heights: a constraint's target this near the bone is that bone, in another layer of a control rig
COPY_GAP, COPY_COSINE = 1e-4, 0.9999  # heights, and cosine: a bone this like a part is its control or mechanism
SAME_SPAN = 0.1  # of a bone's distance from its parent: one on the other side this alike is its twin

# A root control is a bone at the top of the hierarchy that animators grab, and that has only stray weights.
CONTROL_SKIN = 0.1  # of all the skin: a bone with more is really weighted
CONTROL_LEVEL, HIP_LEVEL = 0.04, 0.2  # heights: a bone below the first, with a child above the second, is on the floor
CONTROL_GAP, FAR_CHILDREN = 0.08, 0.6  # sizes, and a share: one this far from so many children is not their flesh


class Survey:
    """Arrays have a row for every bone, part or not. Lengths are in heights; `size` also allows for a long body."""

    def __init__(self, rig: RigData, measure: Measure, facing: Vector, forced: list[int]) -> None:
        self.rig, self.measure = rig, measure
        self._rotations: dict[tuple[int, int], Array] = {}
        self.space = real_space(rig, measure, facing, 1.0)[0]
        owners = np.r_[measure.surface.bones, measure.corners.bones]
        self._centre_on_plane(np.unique(owners))
        self.heads, self.tails = transformed(self.space, rig.heads), transformed(self.space, rig.tails)
        skin = transformed(self.space, np.r_[measure.surface.points, measure.corners.points])
        inside, inside_owners = transformed(self.space, measure.inside.points), measure.inside.bones.copy()
        self.extent = float(np.ptp(skin, axis=0).max())
        self.size = float(np.sqrt(self.extent))  # the geometric mean of its height and its longest side

        root_controls = self._root_controls(skin, owners, forced)
        stray = np.isin(owners, root_controls)
        self.root_controls: dict[int, int] = {}  # each with the part that takes over most of its skin
        if root_controls and not stray.all():
            receivers = owners[~stray][nearest(skin[stray], skin[~stray])[0]]
            self.root_controls = {b: int(np.bincount(receivers[owners[stray] == b]).argmax()) for b in root_controls}
            owners[stray] = receivers
            adrift = np.isin(inside_owners, root_controls)
            inside_owners[adrift] = owners[nearest(inside[adrift], skin)[0]]
        parts = {*np.unique(owners).tolist(), *forced}
        self._divide(parts, (skin, owners), (inside, inside_owners))
        if lacking := self._twins_without_skin():
            self._divide(parts | lacking.keys(), (skin, owners), (inside, inside_owners))
            self.twins |= lacking | {part: bone for bone, part in lacking.items()}
        self._inherit_sides()

    def _divide(self, parts: set[int], surface: tuple[Array, Array], filling: tuple[Array, Array]) -> None:
        """Each of the two clouds is points, and the bone of each."""
        (skin, owners), (inside, inside_owners) = surface, filling
        self.parts: list[int] = sorted(parts)
        self.skin = {part: skin[owners == part] for part in self.parts}
        self.inside = {part: inside[inside_owners == part] for part in self.parts}
        self.volumes, self.centres = np.zeros(len(self.heads)), self.heads.copy()
        for part in self.parts:
            if not len(self.skin[part]):
                self.skin[part] = np.array([self.heads[part], self.tails[part]])
            own = self.inside[part]
            self.volumes[part] = (len(own) + LEAST_VOLUME) / (len(inside) + LEAST_VOLUME * len(self.parts))
            self.centres[part] = (own if len(own) > FEWEST_INSIDE else self.skin[part]).mean(0)
        twins = twins_of(self.heads[self.parts], self.centres[self.parts], self.rig.depths[self.parts], self.size)
        self.twins = {part: self.parts[twin] for part, twin in zip(self.parts, twins, strict=True) if twin >= 0}

    def _twins_without_skin(self) -> dict[int, int]:
        """Weights are painted unevenly: where twins hang from a lone part and from a bone that is none, that bone."""
        above = {int(self.rig.parents[twin]): int(self.rig.parents[part]) for part, twin in self.twins.items()}
        lone = set(self.parts) - self.twins.keys()
        return {bone: part for bone, part in above.items() if part in lone and bone >= 0 and bone not in self.parts}

    def is_central(self, part: int) -> bool:
        return self.twins.get(part) == part

    def lowest(self, part: int) -> float:
        return float(self.skin[part][:, 2].min())

    def furthest(self, parts: list[int], start: Array) -> Array:
        """The middle of the far end of these parts' skin."""
        skin = np.concatenate([self.skin[part] for part in parts])
        distances = np.linalg.norm(skin - start, axis=1)
        return skin[distances >= FAR_END * distances.max()].mean(0)

    def part_for(self, bone: int) -> int:
        """The part to merge a bone into, if it has weights but is nowhere the strongest."""
        shared = self.measure.shared_weights[bone, self.parts]
        if shared.any():
            return self.parts[shared.argmax()]
        return self.parts[np.linalg.norm(self.centres[self.parts] - self.heads[bone], axis=1).argmin()]

    @cached_property
    def part_parents(self) -> dict[int, int]:
        """Each part's nearest ancestor among the parts, seen through a control rig's layers; -1 if it has none."""
        stands_for = {part: part for part in self.parts}
        for bone, target in self.rig.constraint_targets:
            if bone in self.skin and length(self.heads[bone] - self.heads[target]) < SAME_HEAD:
                stands_for.setdefault(target, bone)
        along = unit(self.tails - self.heads)
        for bone in set(range(len(self.heads))) - stands_for.keys() - self.root_controls.keys():
            alike = np.linalg.norm(self.heads[self.parts] - self.heads[bone], axis=1) < COPY_GAP
            alike &= along[self.parts] @ along[bone] > COPY_COSINE
            if alike.any():
                stands_for[bone] = self.parts[alike.argmax()]
        found = {}
        for part in self.parts:
            above = self.rig.parents[part]
            while above >= 0 and stands_for.get(above, part) == part:
                above = self.rig.parents[above]
            found[part] = stands_for.get(above, -1)
        return found

    def action_rotations(self, parent: int, child: int) -> Array:
        """(poses, 3): how the actions turn one bone against another, as rotation vectors of the rest pose."""
        if not self.rig.action_poses:
            return np.zeros((0, 3))
        if (parent, child) not in self._rotations:
            poses = np.concatenate([poses[:, [parent, child]] for poses in self.rig.action_poses])
            self._rotations[parent, child] = self._turns(poses, parent, child)
        return self._rotations[parent, child]

    def idle_rotations(self, parent: int, child: int) -> Array:
        """Likewise, for `RigData.idle_poses`."""
        poses = self.rig.idle_poses
        return np.zeros((0, 3)) if poses is None else self._turns(poses[:, [parent, child]], parent, child)

    def _turns(self, poses: Array, parent: int, child: int) -> Array:
        moves = unit(poses[:, :, :3, :3].swapaxes(2, 3)).swapaxes(2, 3) @ self.rig.rest[
            [parent, child], :3, :3
        ].swapaxes(1, 2)
        turns = moves[:, 0].swapaxes(1, 2) @ moves[:, 1]
        # Actions are played in the armature's own space, which a mirroring object turns over.
        space = rotations.orthonormal(self.space[:3, :3])
        return rotations.to_vector(rotations.from_matrix(turns)) @ space.T * np.linalg.det(space)

    def _inherit_sides(self) -> None:
        """Where the rest pose is lopsided, twins' children are twins, and a turned neck or tail is still midline."""
        for part in self.parts:
            children, twin = self._children(part), self.twins.get(part)
            if twin == part and len(children) == 1:
                self.twins.setdefault(children[0], children[0])
            if twin is None or twin == part:
                continue
            for child in (each for each in children if self.twins.get(each, each) == each):
                span = length(self.heads[child] - self.heads[part])
                free = [each for each in self._children(twin) if self.twins.get(each, each) == each]
                misses = {each: abs(length(self.heads[each] - self.heads[twin]) - span) for each in free}
                if not free:
                    continue
                other, is_only = min(free, key=misses.__getitem__), len(children) == len(self._children(twin)) == 1
                if is_only or misses[other] <= SAME_SPAN * span:
                    self.twins |= {child: other, other: child}

    def _children(self, part: int) -> list[int]:
        return [child for child, above in self.part_parents.items() if above == part]

    def _centre_on_plane(self, bones: Array) -> None:
        depths = self.rig.depths[bones]
        heads = transformed(self.space, self.rig.heads[bones[depths <= np.median(depths)]])
        offset = transformed(self.space, self.measure.surface.points)[:, 1].mean()
        self.space[1, 3] -= refined_offset(heads, LEFT, offset, 1.0)[0]

    def _root_controls(self, skin: Array, owners: Array, forced: list[int]) -> list[int]:
        root_controls: list[int] = []
        for bone in np.unique(owners).tolist():
            above, children = self.rig.parents[bone], np.flatnonzero(self.rig.parents == bone)
            while above >= 0 and (above not in owners or above in root_controls):
                above = self.rig.parents[above]
            own = skin[owners == bone]
            if above >= 0 or bone in forced or not len(children) or len(own) > CONTROL_SKIN * len(owners):
                continue
            gaps = nearest(self.heads[children], np.r_[own, self.tails[[bone]]])[1]
            on_floor = self.heads[bone, 2] < CONTROL_LEVEL and self.heads[children, 2].max() > HIP_LEVEL
            if on_floor or (len(children) > 2 and (gaps > CONTROL_GAP * self.size).mean() > FAR_CHILDREN):
                root_controls.append(bone)
        return root_controls
