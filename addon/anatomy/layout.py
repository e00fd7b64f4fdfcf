"""A plan laid out in creature space: which bones are bodies, how they hang together, and where their skin is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...solver.body.creature import Leg, Role, Vector
from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array, unit
from ...solver.mechanics.transforms import as_columns, carried
from .geometry import REFLECT, as_vector, length, transformed, translation
from .hierarchy import bodies_of_bones, body_parents
from .measure import Cloud, Measure, measure_skin
from .placement import as_matrix, bone_frames, real_space, snapped, uprighting
from .plan import Plan
from .rig_data import RigData

EXACT = 1e-3  # heights: twins that differ by less are made to mirror exactly
ON_GROUND = 5e-4  # heights: a stance this near the ground is left there, so that importing it changes nothing
SAME_TURN = 2e-3  # rad: a merged bone that is turned less against its body has no pose of its own
SHORTEST_BODY, SHORTEST_SKIN = 0.01, 0.001  # heights: a child or skin that is nearer the pivot gives no direction
ROTATION_SIZE = 0.1  # rounding to a hundred-thousandth of this keeps a rotation's six decimals
FEWEST_INSIDE = 10  # points: with fewer, the skin gives a steadier direction than the inside

# Twins that are this alike share their skin, so that they get the same mass and colliders.
ALIKE_PIVOTS = 0.005  # heights: a modeller's slip, and not a pose
ALIKE_VOLUMES, VOLUME_NOISE = 0.2, 10  # of their sum, plus points: weights are painted unevenly, and sampling is coarse
ALIKE_BOXES, BOX_NOISE = 0.12, 0.02  # of the longest side of their bounding boxes, plus heights: likewise


@dataclass(frozen=True, eq=False)
class Flesh:
    """One body's share of the skin, in the stance. A mirrored body's is pooled with its twin's."""

    inside: Array  # (points, 3)
    skin: Array  # (points, 3)
    volume: float  # m^3


class Layout:
    """Bodies are known by their bones' indices. Whatever names a missing bone is left out."""

    def __init__(self, rig: RigData, plan: Plan, measure: Measure | None = None) -> None:
        measure = measure_skin(rig, plan.meshes, known=measure)
        self.rig, self.plan, self.measure = rig, plan, measure
        self.settings = {rig.bone_index[name]: bone for name, bone in plan.bones.items() if name in rig.bone_index}
        self.bodies = sorted(bone for bone, settings in self.settings.items() if settings.use == "body")
        if not self.bodies:
            raise ThewError(f'no bone of "{rig.name}" is a body yet; run Auto Setup, or include a bone')
        self.parents = body_parents(rig, self.settings, self.bodies)
        self.root = next(body for body in self.bodies if self.parents[body] < 0)
        self.body_of = bodies_of_bones(rig, self.settings, measure.shared_weights, self.root)
        self.twins = self._twins()
        self.space, self.height = real_space(rig, measure, plan.facing, plan.height, plan.up)
        self.upright = uprighting(rig, plan.up)
        self._centre_space()
        self.moves = self._stance_moves()  # (bones, 4, 4): the armature's space at rest, to the stance
        self.frames = self.moves @ bone_frames(rig)  # (bones, 4, 4): local to creature space
        self.pivots = self._pivots()
        self._images: dict[int, int | None] = {}
        self.known_directions: dict[int, list[Array]] = {}  # kept here for `build.joint_directions`

    def name(self, bone: int) -> str:
        return self.rig.bone_names[bone]

    def point(self, bone: int, local: Vector) -> Array:
        return transformed(self.frames[bone], local)

    def direction(self, bone: int, local: Vector) -> Array:
        return unit(self.frames[bone, :3, :3] @ local)

    def local_point(self, bone: int, point: Array) -> Vector:
        return as_vector(np.linalg.solve(self.frames[bone, :3, :3], point - self.frames[bone, :3, 3]))

    def local_direction(self, bone: int, direction: Array) -> Vector:
        return as_vector(unit(np.linalg.solve(self.frames[bone, :3, :3], direction)))

    @cached_property
    def rig_size(self) -> float:
        """The height in the armature's units, along the axis on which that is least."""
        return self.height / float(np.linalg.norm(self.space[:3, :3], 2))

    def as_stored(self, poses: Array) -> Array:
        """Pose matrices (bones, 4, 4) with no more digits than a creature's file keeps."""
        stored = poses.copy()
        stored[:, :3, :3] = snapped(poses[:, :3, :3], ROTATION_SIZE)
        stored[:, :3, 3] = snapped(poses[:, :3, 3], self.rig_size / 10)
        scale = 10.0 ** (5 - np.floor(np.log10(np.maximum(abs(stored), 1e-30))))
        return np.rint(stored * scale) / scale

    def children(self, body: int) -> list[int]:
        return [each for each in self.bodies if self.parents[each] == body]

    def subtree(self, body: int) -> list[int]:
        found = [body]
        for each in found:
            found += self.children(each)
        return found

    def mirror_image(self, body: int) -> int | None:
        """The body that this one reflects onto in the stance: its twin, itself on the midline, or none."""
        if body not in self._images:
            other = self.twins.get(body, body)
            self._images[body] = self._images[other] = None
            if self._mirrors(body, other):
                self._images |= {body: other, other: body}
        return self._images[body]

    @cached_property
    def point_volume(self) -> float:
        return self.measure.point_volume * abs(np.linalg.det(self.space))

    @cached_property
    def own_flesh(self) -> dict[int, Flesh]:
        inside, surface, corners = (
            self._by_body(cloud) for cloud in (self.measure.inside, self.measure.surface, self.measure.corners)
        )
        return {
            body: Flesh(inside[body], np.r_[surface[body], corners[body]], len(inside[body]) * self.point_volume)
            for body in self.bodies
        }

    @cached_property
    def flesh(self) -> dict[int, Flesh]:
        pooled = dict(self.own_flesh)
        for body, own in self.own_flesh.items():
            if (image := self.mirror_image(body)) is not None:
                other = self.own_flesh[image]
                inside, skin = np.r_[own.inside, other.inside * REFLECT], np.r_[own.skin, other.skin * REFLECT]
                pooled[body] = Flesh(inside, skin, (own.volume + other.volume) / 2)
        return pooled

    @cached_property
    def inside_and_rind(self) -> tuple[Cloud, Cloud]:
        """Those clouds of the `Measure`, in the stance."""
        inside, rind = (
            Cloud(carried(self.moves, cloud.bones, as_columns(cloud.points)).T.astype(float), cloud.bones)
            for cloud in (self.measure.inside, self.measure.rind)
        )
        return inside, rind

    def is_toe(self, body: int) -> bool:
        own, above = self.settings[body], self.settings.get(self.parents[body])
        return own.toe and own.foot and above is not None and above.foot

    @cached_property
    def whole_flesh(self) -> dict[int, Flesh]:
        """A foot's with its toes', and a chest's with its girdles'."""
        whole = dict(self.flesh)
        for body in self.bodies:
            if body != self.root and (self.is_toe(body) or self.settings[body].role == "girdle"):
                part, host = self.flesh[body], whole[self.parents[body]]
                inside, skin = np.r_[host.inside, part.inside], np.r_[host.skin, part.skin]
                whole[self.parents[body]] = Flesh(inside, skin, host.volume + part.volume)
        return whole

    def far_end(self, body: int) -> Array:
        """Where the body leads: its only child's pivot, or else the far side of its skin."""
        pivot, children, skin = self.pivots[body], self.children(body), self.flesh[body].skin
        if len(children) == 1 and length(self.pivots[children[0]] - pivot) > SHORTEST_BODY * self.height:
            return self.pivots[children[0]]
        if len(skin):
            inside = self.flesh[body].inside
            along = unit((inside if len(inside) > FEWEST_INSIDE else skin).mean(0) - pivot)
            if ((skin - pivot) @ along).max() > SHORTEST_SKIN * self.height:
                return pivot + along * ((skin - pivot) @ along).max()
        return self.point(body, (0.0, 1.0, 0.0))

    def onward(self, body: int) -> Array:
        """From its pivot to its far end; in the spine, to the next vertebra, whatever else hangs from it."""
        axial = [each for each in (body, *self.children(body)) if self.role(each) in ("trunk", "head")]
        span = self.pivots[axial[-1]] - self.pivots[body] if axial[:-1] == [body] else np.zeros(3)
        return span if length(span) > SHORTEST_BODY * self.height else self.far_end(body) - self.pivots[body]

    @cached_property
    def legs(self) -> tuple[Leg, ...]:
        """Each runs from a marked foot up to the body that it shares with the rest."""
        feet = [body for body in self.bodies if self.settings[body].foot]
        chains: dict[int, list[int]] = {}
        for foot in feet:
            top = foot
            while self._continues_leg(self.parents[top], top, feet):
                top = self.parents[top]
            chains.setdefault(top, []).append(foot)
        legs = []
        for top, soles in sorted(chains.items()):
            members = [body for body in self.subtree(top) if set(self.subtree(body)) & set(soles)]
            standing = tuple(self.name(body) for body in members if body in soles)
            legs.append(Leg(self.name(top), tuple(map(self.name, members)), standing))
        return tuple(legs)

    def role(self, body: int) -> Role:
        if role := self.settings[body].role:
            return role
        if any(self.name(body) in leg.bodies for leg in self.legs):
            return "leg"
        return "trunk" if body == self.root else "other"

    def _continues_leg(self, body: int, below: int, feet: list[int]) -> bool:
        if body < 0 or body == self.root:
            return False
        if body in feet or self.settings[body].role == "leg":
            return True
        return self.settings[body].role not in ("trunk", "girdle") and self.children(body) == [below]

    def _twins(self) -> dict[int, int]:
        twins: dict[int, int] = {}
        for body in self.bodies:
            other = self.rig.bone_index.get(self.settings[body].mirror, body)
            if other != body and other in self.parents and not {body, other} & twins.keys():
                twins |= {body: other, other: body}
        return twins

    def _centre_space(self) -> None:
        heads = transformed(self.space @ self.upright, self.rig.heads)
        middles = [(heads[body, 1] + heads[self.twins.get(body, body), 1]) / 2 for body in self.bodies]
        self.space[:2, 3] -= heads[self.root, 0], np.median(middles)

    def _stance_moves(self) -> Array:
        rig, frames = self.rig, bone_frames(self.rig)
        posed = {rig.bone_index[name]: m for name, m in self.plan.stance.items() if name in rig.bone_index}
        own = {bone: frames[bone] @ as_matrix(m) @ np.linalg.inv(frames[bone]) for bone, m in posed.items()}
        for bone, move in own.items():
            if not abs(np.linalg.det(move)) > 1e-9:
                raise ThewError(f'the stance scales "{self.name(bone)}" to nothing; clear its scale and take it again')
        for body in self.subtree(self.root):
            own.setdefault(body, own.get(self.parents[body], self.upright))
        moves, corners = self._spread(own), self.measure.corners
        heights = (moves[corners.bones, 2, :3] * corners.points).sum(1) + moves[corners.bones, 2, 3]
        on_feet = np.isin(self.body_of[corners.bones], [body for body in self.bodies if self.settings[body].foot])
        lowest = (heights[on_feet] if on_feet.any() else heights).min()
        if abs(lowest) < ON_GROUND * self.height:
            return moves
        drop = translation(np.linalg.solve(self.space[:3, :3], [0, 0, -lowest]))
        return self._spread({bone: drop @ move for bone, move in own.items()})

    def _spread(self, own: dict[int, Array]) -> Array:
        """Every bone's transform to the stance. One that is not in `own` moves with its parent or its body."""
        rig, bones = self.rig, list(own)
        # Working from the poses as a file keeps them makes importing that file change nothing.
        kept = self.as_stored(np.array(list(own.values())) @ rig.rest[bones]) @ np.linalg.inv(rig.rest[bones])
        asked = dict(zip(bones, self.space @ kept, strict=True))
        moves = {body: asked[body] for body in self.bodies}
        self.posed: set[int] = set()  # merged bones with a stance of their own
        for bone, (parent, body) in enumerate(zip(rig.parents, self.body_of, strict=True)):
            riding = parent >= 0 and self.body_of[parent] == body and self.measure.weighted[parent]
            if bone not in moves:
                moves[bone] = moves[parent if riding else body]
                if bone in asked and self._differs(bone, asked[bone], moves[bone]):
                    moves[bone] = asked[bone]
                    self.posed.add(bone)
        return np.array([moves[bone] for bone in range(len(rig.parents))])

    def _differs(self, bone: int, move: Array, other: Array) -> bool:
        gap = (move - other) @ self.rig.rest[bone]
        turned = abs(gap[:3, :3]).max() > SAME_TURN * abs(self.space[:3, :3]).max()
        return bool(turned or length(gap[:3, 3]) > EXACT * self.height)

    def _pivots(self) -> dict[int, Array]:
        pivots = {body: self.point(body, self.settings[body].pivot) for body in self.bodies}
        images = {body: pivots[self.twins.get(body, body)] * REFLECT for body in self.bodies}
        return {
            body: (pivot + images[body]) / 2 if length(pivot - images[body]) < EXACT * self.height else pivot
            for body, pivot in pivots.items()
        }

    def _mirrors(self, body: int, other: int) -> bool:
        one, two = self.own_flesh[body], self.own_flesh[other]
        if length(self.pivots[body] - self.pivots[other] * REFLECT) > ALIKE_PIVOTS * self.height:
            return False
        if not len(one.skin) or not len(two.skin):
            return False
        boxes = [np.r_[points.min(0), points.max(0)] for points in (one.skin, two.skin * REFLECT)]
        volume_slack = ALIKE_VOLUMES * (one.volume + two.volume) + VOLUME_NOISE * self.point_volume
        box_slack = ALIKE_BOXES * np.ptp(one.skin, axis=0).max() + BOX_NOISE * self.height
        return abs(one.volume - two.volume) <= volume_slack and abs(boxes[0] - boxes[1]).max() < box_slack

    def _by_body(self, cloud: Cloud) -> dict[int, Array]:
        order = np.argsort(cloud.bones, kind="stable")
        pieces = np.split(cloud.points[order], np.searchsorted(cloud.bones[order], range(1, len(self.moves))))
        shares: dict[int, list[Array]] = {body: [] for body in self.bodies}
        for bone, piece in enumerate(pieces):
            if len(piece) or bone in shares:
                shares[self.body_of[bone]].append(transformed(self.moves[bone], piece))
        return {body: np.concatenate(share) for body, share in shares.items()}
