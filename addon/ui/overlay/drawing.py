"""The viewport's draw handlers. They never ask for a redraw themselves, so a still scene costs nothing."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..selection import active_body, active_muscle
from ..sidebar import active_armature, redraw_viewports, tab_is_open
from ..workbench import shown_draft
from . import labels, painting
from .frames import pose_matrices
from .picture import Layers, Picture, Wanted

SMALL = 450  # pixels to the creature's height, before the interface's scale, below which it is drawn more coarsely

_handlers: list[Any] = []
_pictures: dict[int, Picture] = {}  # only the active armature's is kept
_unlabelled: list[tuple[labels.Labels, Matrix]] = []  # handed from the 3D pass of a redraw to its 2D pass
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
        and context.window_manager.thew_job in ("BODY", "TEACH")  # it would hide a ghost, or the baked skin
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
    editing, matrix = tab_is_open(context, "BODY"), Matrix(picture.follower.world_from_creature(armature))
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
        _is_small(context, matrix, draft.creature.height),
        context.scene.unit_settings.system,
    )
    given = _activations.get(armature.session_uid)
    activations = None if given is None else np.array([given.get(each.name, 0.0) for each in draft.creature.muscles])
    layers = picture.layers(pose_matrices(armature), wanted, activations)
    return layers, matrix


def _is_small(context: bpy.types.Context, world_from_creature: Matrix, height: float) -> bool:
    """Judged at the point that the view turns about, since that is near whatever is being looked at."""
    view = context.region_data
    depth = view.view_distance if view.is_perspective else 1.0
    pixels = height * world_from_creature.median_scale * view.window_matrix[1][1] * context.region.height / 2
    return view.view_perspective != "CAMERA" and pixels < SMALL * painting.pixel_size() * depth


def draw_creature() -> None:
    context = bpy.context
    _unlabelled.clear()
    if not is_shown(context) or not (current := current_layers(context)):
        return
    layers, matrix = current
    if layers.labels:
        _unlabelled.append((layers.labels, matrix))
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
            if layers.coarse and painting.pixel_size() < 1.5:  # plain lines are one pixel wide on every screen
                painting.draw_flat(lines)
            else:
                painting.draw_lines(lines, 1.3)
        if layers.chosen:
            with painting.placed(Matrix(), in_front=True):
                painting.draw_surface(layers.chosen)


def draw_labels() -> None:
    if _unlabelled:
        context, (masses, matrix) = bpy.context, _unlabelled.pop()
        to_clip = context.region_data.perspective_matrix @ matrix
        labels.draw_masses(masses, to_clip, (context.region.width, context.region.height))


def attach() -> None:
    for draw, stage in ((draw_creature, "POST_VIEW"), (draw_labels, "POST_PIXEL")):
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def detach() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    _pictures.clear()
    _unlabelled.clear()
    _activations.clear()
    labels.release()
    painting.release()
