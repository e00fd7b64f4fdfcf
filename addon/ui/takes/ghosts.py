"""Takes as ghosts in the viewport. Each plays with the timeline, where a bake of it would."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix, Vector

from ....solver.errors import ThewError
from ....solver.mechanics.posing import Array
from ....solver.take import Take, load_take
from ...anatomy.placement import as_matrix
from ..overlay import painting
from ..overlay.colours import Colour
from ..preview.ghosts import Figure, Ghost
from ..preview.pens import draw_text
from ..preview.session import current_stage
from ..sidebar import armature_with
from . import listing

COLOURS: tuple[Colour, ...] = (
    (0.45, 0.75, 1.0, 0.35),
    (1.0, 0.65, 0.3, 0.35),
    (0.5, 0.95, 0.55, 0.35),
    (0.95, 0.5, 0.85, 0.35),
    (0.95, 0.9, 0.4, 0.35),
)
MOST_GHOSTS = 16

_handlers: list[Any] = []
_labels: list[tuple[str, Vector, Colour]] = []  # handed from the 3D pass of a redraw to its 2D pass


def shown_ghosts(scene: bpy.types.Scene) -> Iterator[tuple[Figure, Ghost, Array]]:
    """Each with the matrix from its creature's space to the world."""
    for index, (path, rig_uid) in enumerate(list(listing.ghosts.items())[:MOST_GHOSTS]):
        armature, each, stage = armature_with(rig_uid), listing.listed_at(path), current_stage()
        if not (armature and each and armature.name in scene.objects and (loaded := _loaded(path, each.glance))):
            continue
        take, figure = loaded
        seconds = (scene.frame_current_final - each.card.first_frame) * scene.render.fps_base / scene.render.fps
        row = min(int(np.searchsorted(take.time, seconds)), len(take.time) - 1)
        ghost = Ghost(each.card.name, COLOURS[index % len(COLOURS)], take.positions[row, 0], take.rotations[row])
        place = stage.placement.matrix if stage and stage.uid == rig_uid else np.array(armature.matrix_world)
        assert take.creature.binding
        yield figure, ghost, place @ as_matrix(take.creature.binding.armature_from_creature)


@lru_cache(MOST_GHOSTS)
def _loaded(path: Path, version: object) -> tuple[Take, Figure] | None:
    with suppress(ThewError):
        take = replace(load_take(path), replay={})
        return (take, Figure(take.creature)) if any(body.colliders for body in take.creature.bodies) else None
    return None


def draw_ghosts() -> None:
    _labels.clear()
    for figure, ghost, place in shown_ghosts(bpy.context.scene) if bpy.context.space_data.overlay.show_overlays else ():
        if np.linalg.det(place):
            matrix = Matrix(place.tolist())
            with painting.placed(matrix, in_front=False):
                vertices, normals = figure.posed(ghost.root, ghost.turns)
                tints, triangles = np.tile(ghost.colour, (len(vertices), 1)), painting.triangle_buffer(figure.triangles)
                painting.draw_surface(painting.surface_batch(vertices, normals, tints, triangles), see_through=True)
            # Ghosts often stand in one another, so each label has a height of its own.
            lift = (0.03 + 0.05 * len(_labels)) * figure.creature.height
            _labels.append(
                (ghost.label, matrix @ Vector((*vertices.mean(0)[:2], vertices[:, 2].max() + lift)), ghost.colour)
            )


def draw_labels() -> None:
    for text, place, colour in _labels:
        if pixel := location_3d_to_region_2d(bpy.context.region, bpy.context.region_data, place):
            draw_text(text, pixel.x, pixel.y, (*colour[:3], 1.0), 0.5)
    gpu.state.blend_set("NONE")


def attach() -> None:
    for draw, stage in ((draw_ghosts, "POST_VIEW"), (draw_labels, "POST_PIXEL")):
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def detach() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    _loaded.cache_clear()
    _labels.clear()
