"""Keeps the skin in step with the panel: its shapes with their settings, and one muscle with Flex."""

from dataclasses import dataclass, field

import bpy
import numpy as np

from ....solver.errors import ThewError
from ....solver.mechanics.posing import pose_creature
from ....solver.mechanics.transforms import body_moves
from ...bake.installing import Changes
from ...bake.muscles import property_name
from ...rig.meshes import bound_meshes
from ...settings.scene import flex_watchers
from ...settings.skin import stored_looks
from ...skin.channels import set_values, widening_name
from ...skin.fleshing import add_shapes, has_shapes, musculature_of
from ...skin.musculature import Musculature
from ...skin.reading import Meshes
from ..drafts import Draft
from ..leverage import flexed_angles
from ..preview.session import current_stage
from ..reporting import sentence
from ..selection import active_muscle
from ..sidebar import active_armature, armature_with
from ..workbench import current_draft

MOST_LIVE = 60_000  # vertices: a denser skin would make the sliders stick, and waits for Update


@dataclass
class State:
    """Of the rig that was last worked on."""

    uid: int = 0
    draft: Draft | None = None
    muscles: Musculature | None = None
    meshes: tuple[object, Meshes] | None = None  # with what they were read for
    faults: list[str] = field(default_factory=list)
    unflexed: dict[str, float] = field(default_factory=dict)  # the properties that Flex has changed, as they were


state = State()


def muscles_of(armature: bpy.types.Object, draft: Draft) -> Musculature:
    if state.uid != armature.session_uid:
        _unflex()
        state.uid, state.faults, state.draft = armature.session_uid, [], None
    if state.draft is not draft or state.muscles is None:
        state.muscles, state.draft, state.meshes = musculature_of(armature, draft.finished_creature), draft, None
    return state.muscles


def make_shapes(armature: bpy.types.Object, draft: Draft, afresh: bool = True) -> int:
    """Returns how many. Unless `afresh`, the meshes' weights are those that were last read."""
    muscles, looks = muscles_of(armature, draft), stored_looks(armature)
    key = looks.meshes, [(obj.name, len(obj.data.vertices)) for obj in bound_meshes(armature)]
    if afresh or state.meshes is None or state.meshes[0] != key:
        state.meshes = key, Meshes(armature, muscles, looks, draft.plan)
    with Changes() as changes:
        count, state.faults = add_shapes(changes, armature, muscles, state.meshes[1])
        changes.pop_all()
    return count


def settings_changed(armature: bpy.types.Object) -> None:
    """A property cannot report, so the panel shows what went wrong."""
    if not has_shapes(armature):
        return
    try:
        if sum(len(obj.data.vertices) for obj in bound_meshes(armature)) > MOST_LIVE:
            muscles_of(armature, current_draft(armature))
            raise ThewError("press Update Shapes to see the change")
        make_shapes(armature, current_draft(armature), afresh=False)
    except ThewError as error:
        state.faults = [sentence(str(error))]


def show_flex() -> None:
    """The skin bulges as it would with the limb where its ghost is."""
    _unflex()
    context = bpy.context
    armature, amount = active_armature(context), context.scene.thew.flex
    if not (amount and armature and armature.thew_settings and has_shapes(armature)) or current_stage():
        return
    draft = current_draft(armature)
    if not (chosen := active_muscle(context, draft.plan)) or not draft.muscle(chosen.name):
        return
    muscles = muscles_of(armature, draft)
    creature, index = muscles.creature, [each.name for each in muscles.creature.muscles].index(chosen.name)
    angles = np.outer((0, 1), flexed_angles(creature, chosen.name, amount))
    before, after = muscles.widening(body_moves(creature, pose_creature(creature, angles)))[:, index]
    widening = widening_name(chosen.name)
    values = {property_name(chosen.name): amount, widening: armature.get(widening, 0) + after - before}
    state.unflexed = {name: armature[name] for name in values if name in armature}
    set_values(armature, values)


@bpy.app.handlers.persistent
def _unflex(*_: object) -> None:
    if state.unflexed and (armature := armature_with(state.uid)):
        set_values(armature, state.unflexed)
    state.unflexed = {}


@bpy.app.handlers.persistent
def _forget(*_: object) -> None:
    vars(state).update(vars(State()))


_HANDLERS = {"save_pre": _unflex, "frame_change_pre": _unflex, "load_pre": _forget}


def attach() -> None:
    flex_watchers.append(show_flex)
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def detach() -> None:
    _unflex()
    _forget()
    flex_watchers.remove(show_flex)
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
