"""The rig at rest in creature space, seen as *parts*: the bones that own some skin."""

from functools import cached_property

import numpy as np

from ...solver.body.creature import Vector
from ...solver.mechanics.posing import Array, unit
from .geometry import length, nearest, transformed
from .measure import Measure
from .placement import real_space
from .rig_data import RigData
from .symmetry import twins_of


class Survey:
    """Arrays have a row for every bone, part or not. Lengths are in heights."""

    def __init__(self, rig: RigData, measure: Measure, facing: Vector, forced: list[int]) -> None:
        self.rig, self.measure = rig, measure
        self.space = real_space(rig, measure, facing, 1.0)[0]
        owners = np.r_[measure.surface.bones, measure.corners.bones]
        self._centre_on_plane(np.unique(owners))
        self.heads, self.tails = transformed(self.space, rig.heads), transformed(self.space, rig.tails)
        skin = transformed(self.space, np.r_[measure.surface.points, measure.corners.points])
        inside, inside_owners = transformed(self.space, measure.inside.points), measure.inside.bones.copy()
        self.extent = float(np.ptp(skin, axis=0).max())
        self.size = float(np.sqrt(self.extent))  # between its height and its length

        handles = self._handles(skin, owners, forced)
        stray = np.isin(owners, handles)
        self.handles: dict[int, int] = {}  # each with the part that takes over most of its skin
        if handles and not stray.all():
            heirs = owners[~stray][nearest(skin[stray], skin[~stray])[0]]
            self.handles = {int(b): int(np.bincount(heirs[owners[stray] == b]).argmax()) for b in handles}
            owners[stray] = heirs
            adrift = np.isin(inside_owners, handles)
            inside_owners[adrift] = owners[nearest(inside[adrift], skin)[0]]
        self.parts: list[int] = sorted({*np.unique(owners).tolist(), *forced})
        self.skin = {part: skin[owners == part] for part in self.parts}
        self.inside = {part: inside[inside_owners == part] for part in self.parts}
        self.volumes, self.centres = np.zeros(len(self.heads)), self.heads.copy()
        for part in self.parts:
            if not len(self.skin[part]):
                self.skin[part] = np.array([self.heads[part], self.tails[part]])
            self.volumes[part] = (len(self.inside[part]) + 0.1) / (len(inside) + 0.1 * len(self.parts))
            self.centres[part] = (self.inside[part] if len(self.inside[part]) > 20 else self.skin[part]).mean(0)
        twins = twins_of(self.heads[self.parts], self.centres[self.parts], rig.depths[self.parts], self.size)
        self.twins = {part: self.parts[twin] for part, twin in zip(self.parts, twins, strict=True) if twin >= 0}
        self._inherit_sides()

    def is_central(self, part: int) -> bool:
        return self.twins.get(part) == part

    def lowest(self, part: int) -> float:
        return float(self.skin[part][:, 2].min())

    def furthest(self, parts: list[int], start: Array) -> Array:
        """The middle of the far end of these parts' skin."""
        skin = np.concatenate([self.skin[part] for part in parts])
        distances = np.linalg.norm(skin - start, axis=1)
        return skin[distances >= 0.93 * distances.max()].mean(0)

    def companion(self, bone: int) -> int:
        """The part that goes with a bone that has weights but is nowhere the strongest."""
        shared = self.measure.joins[bone, self.parts]
        if shared.any():
            return self.parts[shared.argmax()]
        return self.parts[np.linalg.norm(self.centres[self.parts] - self.heads[bone], axis=1).argmin()]

    @cached_property
    def forebears(self) -> dict[int, int]:
        """Each part's nearest ancestor among the parts, seen through a control rig's layers; -1 if it has none."""
        stands_for = {part: part for part in self.parts}
        for bone, leader in self.rig.follows:
            if bone in self.skin and length(self.heads[bone] - self.heads[leader]) < 1e-3:
                stands_for.setdefault(leader, bone)
        along = unit(self.tails - self.heads)
        for bone in set(range(len(self.heads))) - stands_for.keys() - self.handles.keys():
            alike = np.linalg.norm(self.heads[self.parts] - self.heads[bone], axis=1) < 1e-4
            alike &= along[self.parts] @ along[bone] > 0.9999
            if alike.any():
                stands_for[bone] = self.parts[alike.argmax()]
        found = {}
        for part in self.parts:
            above = self.rig.parents[part]
            while above >= 0 and stands_for.get(above, part) == part:
                above = self.rig.parents[above]
            found[part] = stands_for.get(above, -1)
        return found

    def swings(self, parent: int, child: int) -> Array:
        """(poses, 3): how the actions turn one bone against another, as rotation vectors of the rest pose."""
        if not self.rig.glimpses:
            return np.zeros((0, 3))
        turns = self._glimpsed_turns[:, parent].swapaxes(1, 2) @ self._glimpsed_turns[:, child]
        sines = (turns - turns.swapaxes(1, 2))[:, [2, 0, 1], [1, 2, 0]] / 2
        angles = np.arctan2(np.linalg.norm(sines, axis=1), (np.trace(turns, axis1=1, axis2=2) - 1) / 2)
        # Actions are played in the armature's own space, which a mirroring object turns over.
        left, _, right = np.linalg.svd(self.space[:3, :3])
        return unit(sines) * angles[:, None] @ (left @ right).T * np.linalg.det(left @ right)

    @cached_property
    def _glimpsed_turns(self) -> Array:
        poses = np.concatenate(self.rig.glimpses)[:, :, :3, :3]
        return unit(poses.swapaxes(2, 3)).swapaxes(2, 3) @ self.rig.rest[:, :3, :3].swapaxes(1, 2)

    def _inherit_sides(self) -> None:
        """Where the rest pose is lopsided, twins' children are twins, and a turned neck or tail is still midline."""
        for part in self.parts:
            children, twin = self._offspring(part), self.twins.get(part)
            if twin == part and len(children) == 1:
                self.twins.setdefault(children[0], children[0])
            if twin is None or twin == part:
                continue
            for child in (each for each in children if self.twins.get(each, each) == each):
                span = length(self.heads[child] - self.heads[part])
                free = [each for each in self._offspring(twin) if self.twins.get(each, each) == each]
                misses = {each: abs(length(self.heads[each] - self.heads[twin]) - span) for each in free}
                if free and misses[other := min(free, key=misses.__getitem__)] <= 0.1 * span:
                    self.twins |= {child: other, other: child}

    def _offspring(self, part: int) -> list[int]:
        return [child for child, above in self.forebears.items() if above == part]

    def _centre_on_plane(self, bones: Array) -> None:
        depths = self.rig.depths[bones]
        heads = transformed(self.space, self.rig.heads[bones[depths <= np.quantile(depths, 0.5)]])
        offset = transformed(self.space, self.measure.surface.points)[:, 1].mean()
        for _ in range(3):
            twins, misses = nearest(heads * [1, -1, 1] + [0, 2 * offset, 0], heads)
            offset = np.median((heads + heads[twins])[misses <= max(np.median(misses), 0.01), 1]) / 2
        self.space[1, 3] -= offset

    def _handles(self, skin: Array, owners: Array, forced: list[int]) -> list[int]:
        """Bones at the top of the hierarchy that are there to be grabbed, and have only picked up stray weight.

        One lies on the floor, or far from most of the bones that hang from it.
        """
        handles: list[int] = []
        for bone in np.unique(owners).tolist():
            above, children = self.rig.parents[bone], np.flatnonzero(self.rig.parents == bone)
            while above >= 0 and (above not in owners or above in handles):
                above = self.rig.parents[above]
            own = skin[owners == bone]
            if above >= 0 or bone in forced or not len(children) or len(own) > 0.1 * len(owners):
                continue
            gaps = nearest(self.heads[children], np.r_[own, self.tails[[bone]]])[1]
            on_floor = self.heads[bone, 2] < 0.04 and self.heads[children, 2].max() > 0.2
            if on_floor or (len(children) > 2 and (gaps > 0.08 * self.size).mean() > 0.6):
                handles.append(bone)
        return handles
