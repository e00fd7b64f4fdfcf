"""The creature that performs some keys, and how far its skin is from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...solver.body.creature import Collider, Creature
from ...solver.body.scaling import muscles_of
from ...solver.errors import ThewError, matching
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import UP, Array, ancestry, rotation_about, unit
from ...solver.motion.sketch import Sketch
from ...training.following.groups import bodies_in, usual_groups
from ..anatomy.measure import Measure
from ..anatomy.plan import Plan
from ..anatomy.rig_data import RigData
from ..anatomy.sketching import sketched
from ..bake.body_map import BodyMap
from .padding import padding

SKIN_POINTS, FEWEST_POINTS = 400, 12


@dataclass(frozen=True)
class Keys:
    name: str  # empty for all that the rig plays
    frames: range
    frame_seconds: float
    lead: int  # rows before the first frame
    poses: Array  # (rows, bones, 4, 4), in the armature's space
    place: Array  # (4, 4): that space in the world, where a bake will hold the armature
    action: str = ""  # its whole name, with any importer's prefix

    @property
    def rows(self) -> range:
        """The frame of each."""
        return range(self.frames.start - self.lead, self.frames.stop)


@dataclass(frozen=True, eq=False)
class Cast:
    rig: RigData
    plan: Plan
    measure: Measure
    creature: Creature
    scaled_groups: tuple[str, ...] = ()  # of muscles whose strength a command has set; "" is all

    @property
    def set_by_hand(self) -> tuple[str, ...]:
        return tuple(name for name, bone in self.plan.bones.items() if {"joint", "axes", "axis_count"} & {*bone.edited})

    @property
    def sized_by_hand(self) -> tuple[str, ...]:
        if self.plan.stronger != 1 or "" in self.scaled_groups:
            return tuple(muscle.name for muscle in self.creature.muscles)
        edited = (muscle.name for muscle in self.plan.muscles if {"strength", "max_force"} & {*muscle.edited})
        return (*edited, *(name for group in self.scaled_groups for name in muscles_of(self.creature, group)))

    @cached_property
    def bound_rows(self) -> Array:
        """Each bound bone's place among the rig's."""
        return np.array([self.rig.bone_index[name] for name in self.map.names])

    @cached_property
    def padding(self) -> tuple[tuple[int, Collider], ...]:
        corners, bodies = self.measure.corners, self.map
        bound, to_stance = (
            self.bound_bones[corners.bones],
            bodies.stance @ np.linalg.inv(self.rig.rest[self.bound_rows]),
        )
        points = (bodies.to_creature @ to_stance)[bound, :3] @ np.c_[corners.points, np.ones(len(bound))][..., None]
        return padding(self.creature, points[..., 0], bodies.bodies[bound])

    def from_world(self, keys: Keys) -> Array:
        return np.asarray(self.map.to_creature @ np.linalg.inv(keys.place))

    def facing(self, keys: Keys, frame: int) -> Array:
        """(3, 3): how the keys have turned it about the vertical by then."""
        row = keys.lead + int(np.clip(frame - keys.frames[0], 0, len(keys.frames) - 1))
        turn = self.sketch(replace(keys, poses=keys.poses[[row, row]])).turns[0, 0]
        return rotation_about(UP, float(np.angle(rotations.headings(turn))))

    def body_of(self, bone: str) -> int:
        """The body that any bone of the rig moves with. A control stands for the body that lies along it."""
        index = self.rig.bone_index[matching("bone", bone, self.rig.bone_names)]
        if self.measure.weighted[index] or index in self.bound_rows:
            return int(self.map.bodies[self.bound_bones[index]])
        mains = self.bound_rows[[list(self.map.bodies).index(body) for body in range(len(self.creature.bodies))]]
        along = unit(self.rig.tails - self.rig.heads)
        misses = np.linalg.norm(self.rig.heads[mains] - self.rig.heads[index], axis=1) / self.map.height
        return int(np.argmin(misses + 0.01 * np.linalg.norm(along[mains] - along[index], axis=1)))

    def group(self, name: str) -> Array:
        """As `bodies_in`, for any bone of the rig too."""
        try:
            return bodies_in(self.creature, name)
        except ThewError:
            if name not in self.rig.bone_index:
                raise
            return ancestry(self.creature)[:, self.body_of(name)]

    def has_group(self, name: str) -> bool:
        return name in self.rig.bone_index or name in usual_groups(self.creature)

    @cached_property
    def map(self) -> BodyMap:
        return BodyMap(self.creature)

    def sketch(self, keys: Keys) -> Sketch:
        nothing, seconds = np.zeros(0), (len(keys.poses) - 1) * keys.frame_seconds
        blank = Sketch(keys.name, seconds, nothing, nothing, keys.frame_seconds)
        sketch = sketched(self.rig, self.creature, lambda bones: keys.poses[:, bones], blank, with_riders=False)
        return self._with_trunk_fitted(keys, sketch)

    def _with_trunk_fitted(self, keys: Keys, sketch: Sketch) -> Sketch:
        """A body of the trunk goes with all of its skin, since the bone that it is named after may carry little."""
        (bound, on_bones), positions, turns = self._skin_points, sketch.positions.copy(), sketch.turns.copy()
        for index, body in enumerate(self.creature.bodies):
            own = self.map.bodies[bound] == index
            if body.role == "trunk" and len(set(bound[own])) > 1 and own.sum() >= FEWEST_POINTS:
                stance, keyed = (
                    np.einsum(
                        "...pij,pj->...pi", (self.map.to_creature[:3] @ each)[..., bound[own], :, :], on_bones[own]
                    )
                    for each in (self.map.stance, keys.poses[:, self.bound_rows])
                )
                turn = rotations.nearest(keyed.swapaxes(1, 2) @ (stance - stance.mean(0)))
                positions[:, index] = keyed.mean(1) + turn @ (body.pivot - stance.mean(0))
                turns[:, index] = rotations.continuous(rotations.from_matrix(turn))
        return replace(sketch, positions=positions, turns=turns)

    def departures(self, keys: Keys, shown: Array) -> Array:
        """(frames,), in heights: the mean distance of the skin from where the keys put it, for these bound bones."""
        bound, on_bones = self._skin_points
        gaps = shown - keys.poses[keys.lead :, self.bound_rows]
        gaps = np.einsum("fpij,pj->fpi", (self.map.to_creature[:3] @ gaps).astype(np.float32)[:, bound], on_bones)
        return np.asarray(np.linalg.norm(gaps, axis=2).mean(1) / self.creature.height)

    @cached_property
    def bound_bones(self) -> Array:
        """For each of the rig's bones, the bound one that it moves with, by its place in the binding."""
        places = {self.rig.bone_index[name]: place for place, name in enumerate(self.map.names)}
        mains = {self.creature.bodies[body].name: place for place, body in reversed(list(enumerate(self.map.bodies)))}

        def bound(bone: int) -> int:
            settings = self.plan.bones.get(self.rig.bone_names[bone])
            above = (places[each] for each in reversed(self.rig.lineage(bone)) if each in places)
            return next(above, mains.get(settings.parent, 0) if settings else 0)

        return np.array([bound(bone) for bone in range(len(self.rig.bone_names))])

    @cached_property
    def _skin_points(self) -> tuple[Array, Array]:
        surface = self.measure.surface
        chosen = np.linspace(0, len(surface.bones) - 1, SKIN_POINTS).astype(int)
        bound = self.bound_bones[surface.bones[chosen]]
        rests = self.rig.rest[self.bound_rows[bound]]
        points = np.c_[surface.points[chosen], np.ones(len(chosen))]
        return bound, np.linalg.solve(rests, points[..., None])[..., 0].astype(np.float32)
