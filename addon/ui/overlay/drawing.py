"""The viewport's draw handlers. They never ask for a redraw themselves, so a still scene costs nothing."""

from collections.abc import Mapping
from typing import Any

import blf
import bpy
import numpy as np
from mathutils import Matrix

from ..selection import active_body, active_muscle
from ..sidebar import active_armature, redraw_viewports, tab_is_open
from ..units import mass_text
from ..workbench import shown_draft
from . import colours, painting
from .frames import pose_matrices
from .picture import Layers, Picture, Wanted

LABEL_SIZE = 11

_handlers: list[Any] = []
_pictures: dict[int, Picture] = {}  # only the active armature's is kept
_unlabelled: list[tuple[Layers, Matrix]] = []  # handed from the 3D pass of a redraw to its 2D pass
_activations: dict[int, Mapping[str, float]] = {}


def show_activations(armature: bpy.types.Object, activations: Mapping[str, float] | None) -> None:
    """Colour this armature's muscles by how hard each works, from 0 to 1, by name. None goes back to rest."""
    if activations is None:
        _activations.pop(armature.session_uid, None)
    else:
        _activations[armature.session_uid] = dict(activations)
    redraw_viewports()


def is_shown(context: bpy.types.Context) -> bool:
    """Whether this viewport shows the active armature's creature."""
    armature = active_armature(context)
    return bool(
        armature
        and context.mode in ("OBJECT", "POSE")
        and context.space_data.overlay.show_overlays
        and context.scene.thew.show_overlay
    )


def current_layers(context: bpy.types.Context) -> tuple[Layers, Matrix] | None:
    """What there is to draw, and the matrix that takes it to the world."""
    armature = active_armature(context)
    draft = shown_draft(armature)
    if armature is None or draft is None or draft.creature is None:
        return None
    picture = _pictures.get(armature.session_uid)
    if picture is None or picture.draft is not draft:
        picture = Picture(draft, armature, picture)
        _pictures.clear()
        _pictures[armature.session_uid] = picture
    settings, muscle = context.scene.thew, active_muscle(context, draft.plan)
    editing = tab_is_open(context)
    wanted = Wanted(
        settings.show_muscles,
        settings.show_colliders,
        settings.show_limits,
        settings.show_mass,
        settings.show_balance,
        muscle.name if muscle else "",
        active_body(armature, draft),
        settings.handles if editing else "NONE",
        settings.flex if editing else 0.0,
    )
    given = _activations.get(armature.session_uid)
    activations = None if given is None else np.array([given.get(each.name, 0.0) for each in draft.creature.muscles])
    layers = picture.layers(pose_matrices(armature), wanted, activations)
    return layers, Matrix(picture.follower.world_from_creature(armature))


def draw_creature() -> None:
    context = bpy.context
    _unlabelled.clear()
    if not is_shown(context) or not (current := current_layers(context)):
        return
    layers, matrix = current
    if layers.labels:
        _unlabelled.append(current)
    draw_layers(layers, matrix, context.scene.thew.show_in_front)


def draw_layers(layers: Layers, matrix: Matrix, in_front: bool) -> None:
    with painting.placed(matrix, in_front):
        if layers.muscles:
            painting.draw_surface(layers.muscles)
        if layers.ghost:
            painting.draw_surface(layers.ghost, see_through=True)
        if layers.fans:
            painting.draw_flat(layers.fans)
        for lines in layers.lines:
            painting.draw_lines(lines, 1.3)
        if layers.chosen:
            with painting.placed(Matrix(), in_front=True):
                painting.draw_surface(layers.chosen)


def draw_labels() -> None:
    if not _unlabelled:
        return
    context, (layers, matrix) = bpy.context, _unlabelled.pop()
    labels = sorted(layers.labels, key=lambda label: (not label[2], -label[1]))
    clip = np.c_[[label[0] for label in labels], np.ones(len(labels))] @ np.array(
        (context.region_data.perspective_matrix @ matrix).transposed()
    )
    pixels = (clip[:, :2] / np.maximum(clip[:, 3:], 1e-9) + 1) / 2 * (context.region.width, context.region.height)
    size = LABEL_SIZE * painting.pixel_size()
    pixels[0, 1] += 1.4 * size * labels[0][2]  # the active body's keeps clear of its handle
    crowded = (np.abs(pixels[:, None] - pixels) < (4.2 * size, 1.3 * size)).all(2)
    covered = clip[:, 3] <= 0
    blf.size(0, size)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, 0, 0, 0, 0.9)
    for index, (_, kilograms, active) in enumerate(labels):
        if not covered[index]:  # where labels would overlap, the heaviest body's shows
            covered |= crowded[index]
            blf.color(0, *(colours.ACTIVE if active else colours.NEEDLE))
            blf.position(0, pixels[index, 0] - 1.5 * size, pixels[index, 1] - 0.3 * size, 0)
            blf.draw(0, mass_text(context.scene, kilograms))
    blf.disable(0, blf.SHADOW)


def attach() -> None:
    for draw, stage in ((draw_creature, "POST_VIEW"), (draw_labels, "POST_PIXEL")):
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def detach() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    _pictures.clear()
    _unlabelled.clear()
    _activations.clear()
    painting.release()
