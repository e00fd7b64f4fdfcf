"""From body poses to the matrices that the simulated bones should have, and how far they are from them."""

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array, perpendicular, unit
from ..anatomy.placement import as_matrix


class BodyMap:
    """A creature's binding as arrays. Matrices are in the armature's space; distances are in body heights."""

    def __init__(self, creature: Creature) -> None:
        if creature.binding is None or not creature.binding.bones:
            raise ThewError(f'the take\'s creature, "{creature.name}", was not made from a rig, so it names no bones')
        bound = creature.binding.bones
        self.creature = creature
        self.names = [bone.name for bone in bound]
        self.bodies = np.array([creature.body_index[bone.body] for bone in bound])
        self.trunk = self.names[int(self.bodies.argmin())]
        self.stance = np.array([as_matrix(bone.stance) for bone in bound])
        if not np.linalg.det(self.stance).all():
            raise ThewError("the take's creature has a bone whose stance is scaled to nothing")
        self.from_creature = as_matrix(creature.binding.armature_from_creature)
        self.to_creature = np.linalg.inv(self.from_creature)
        stretches = np.linalg.svd(self.from_creature[:3, :3], compute_uv=False)
        self.height = creature.height * float(stretches.mean())  # in the armature's units
        self.unevenly_scaled = bool(stretches[0] > 1.001 * stretches[2])
        self.rest_heads = np.array([bone.rest_head for bone in bound])
        self.landmarks = np.array([self._landmarks(index) for index in range(len(bound))])  # (bones, 4, points)
        self._local_landmarks = np.linalg.inv(self.stance) @ self.landmarks

    def watch(self, points: Array) -> None:
        """Count these in the errors too: (bones, 4, points), each in its bone's own space."""
        self._local_landmarks = np.concatenate([self._local_landmarks, points], axis=2)

    def in_armature(self, moves: Array) -> Array:
        """Motions of creature space, (..., 4, 4), as motions of the armature's."""
        return self.from_creature @ moves @ self.to_creature

    def wanted(self, moves: Array, riding: Array | None = None) -> Array:
        """(..., bones, 4, 4) for the bodies' moves, (..., bodies, 4, 4), and any moves of the bones on their bodies."""
        stance = self.to_creature @ self.stance
        return self.from_creature @ moves[..., self.bodies, :, :] @ (stance if riding is None else riding @ stance)

    def errors(self, actual: Array, wanted: Array) -> Array:
        """(..., bones): the farthest that any landmark of each bone is from its place."""
        gaps = self.to_creature[:3] @ (actual - wanted) @ self._local_landmarks
        return np.sqrt(np.einsum("...ip,...ip->...p", gaps, gaps).max(-1)) / self.creature.height

    def _landmarks(self, index: int) -> Array:
        """The bone's head, and the ends and the girth of its body. A bone's own tail cannot be trusted."""
        body = self.creature.bodies[self.bodies[index]]
        head = (self.to_creature @ self.stance[index])[:3, 3]
        ends = [np.array(end) for collider in body.colliders for end in (collider.start, collider.end)]
        pairs = zip(self.creature.bodies, self.creature.parents, strict=True)
        ends += [np.array(child.pivot) for child, parent in pairs if parent == self.bodies[index]]
        far = max([np.array(body.centre), *ends], key=lambda end: float(np.linalg.norm(end - head)))
        girth = max([0.03 * self.creature.height, *(collider.radius for collider in body.colliders)])
        along = unit(far - head) if np.any(far != head) else np.eye(3)[0]
        aside = perpendicular(along)
        middle = (head + far) / 2
        points = np.array([head, far, middle + girth * aside, middle + girth * np.cross(along, aside)])
        return self.from_creature @ np.c_[points, np.ones(4)].T
