"""Figures beside the previewed creature: the clip that it imitates, and the rest of its generation. NumPy only."""

from dataclasses import dataclass

import numpy as np

from ....solver.body.creature import Creature
from ....solver.body.links import Colliders
from ....solver.mechanics.bellies import tube_triangles
from ....solver.mechanics.posing import Array, perpendicular, pose_bodies, unit
from ....solver.motion.ghost import lane_width
from ..overlay.colours import Colour

CLIP: Colour = (0.45, 0.95, 0.6, 0.25)
BEST: Colour = (0.45, 0.75, 1.0, 0.3)
WORST: Colour = (0.75, 0.55, 0.6, 0.25)
_SIDES, _RINGS = 8, 3  # round a capsule, and on each of its caps


@dataclass(frozen=True)
class Ghost:
    label: str
    colour: Colour
    root: Array
    turns: Array


def ghosts_in(frame: dict[str, Array], creature: Creature, clip: str, scores: list[float]) -> list[Ghost]:
    """On level ground a generation lines up on both sides of its champion, the best nearest."""
    ghosts = [Ghost(clip, CLIP, frame["clip_root"], frame["clip_turns"])] if "clip_root" in frame else []
    width, first = lane_width(creature) * ("floor" not in frame), len(ghosts) + 1
    members = zip(scores, frame.get("member_roots", ()), frame.get("member_turns", ()), strict=False)
    for rank, (score, root, turns) in enumerate(members):
        lanes = (rank + first) // 2 + (rank + first) % 2
        aside = (0, width * lanes * (1 if (rank + first) % 2 else -1), 0)
        colour = tuple(np.add(BEST, np.subtract(WORST, BEST) * rank / len(scores)))
        ghosts.append(Ghost(f"{score:.2f}", colour, root + aside, turns))
    return ghosts


class Figure:
    """A creature's colliders as one mesh."""

    def __init__(self, creature: Creature) -> None:
        self.creature, colliders = creature, Colliders.of(creature)
        along = unit(colliders.ends - colliders.starts + (0, 0, 1e-9))[:, None, None]
        aside = perpendicular(along)
        turn = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)[:, None]
        climb = np.r_[np.linspace(-np.pi / 2, 0, _RINGS), np.linspace(0, np.pi / 2, _RINGS)][:, None, None]
        normals = np.cos(climb) * (np.cos(turn) * aside + np.sin(turn) * np.cross(along, aside)) + np.sin(climb) * along
        centres = np.stack([colliders.starts, colliders.ends], 1).repeat(_RINGS, 1)[:, :, None]
        self.bodies, self._normals = colliders.bodies, normals.reshape(len(normals), -1, 3)
        self._points = (centres + normals * colliders.radii[:, None, None, None]).reshape(self._normals.shape)
        self.triangles = tube_triangles(np.arange(normals[..., 0].size).reshape(normals.shape[:3]))

    def posed(self, root: Array, turns: Array) -> tuple[Array, Array]:
        """Its vertices and their normals."""
        pose = pose_bodies(self.creature, root, turns)
        normals = self._normals @ pose.rotations[self.bodies].swapaxes(1, 2)
        return pose.place(self.creature, self.bodies[:, None], self._points).reshape(-1, 3), normals.reshape(-1, 3)
