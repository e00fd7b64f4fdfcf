"""The part of guide_pictures.py that runs inside Blender."""

import math
import os
from collections.abc import Iterator
from typing import Any

import bpy
from ui_driver import EXTENSION, Window, arguments, checked, install, play, settle, thew, wait_for  # type: ignore[import-not-found]

CLOSED_AT_FIRST = (
    "stance meshes notes overlay muscles muscle_path muscle_torque muscle_physical bodies body_collider body_physical"
    " beats direct world"
)

window = Window()
shown: set[str] = set()


def show_only_chosen_panels() -> None:
    """Scrolling and folding would differ from screen to screen, so the other panels are hidden instead."""

    def limit(panel: Any) -> None:
        usual = panel.poll if hasattr(panel, "poll") else lambda context: True
        panel.poll = classmethod(lambda cls, context: cls.__name__.removeprefix("THEW_PT_") in shown and usual(context))

    panels = [getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith("THEW_PT_")]
    thew("").unregister()
    for panel in panels:
        if panel.__name__ != "THEW_PT_jobs":
            limit(panel)
    thew("").register()


def take(name: str, panels: str) -> Iterator[None]:
    shown.clear()
    shown.update(panels.split())
    window.area.tag_redraw()
    yield from checked()
    picture = yield from window.picture()
    sidebar = window.region("UI")
    top = picture.height - sidebar.y - sidebar.height
    picture = picture.convert("RGB").crop((16, top, picture.width - 2, top + sidebar.height - 4))
    picture.save(f"guide-{name}.png", optimize=True)


def sample(name: str) -> Iterator[None]:
    for each in list(bpy.data.objects):
        bpy.data.objects.remove(each)
    with window.inside():
        bpy.ops.thew.add_sample(sample=name)
    yield from settle()


def draft() -> Any:
    return thew("addon.ui.workbench").current_draft(bpy.context.object)


def frame(bone: str = "", distance: float = 1.4, turn: float = 0.9) -> Iterator[None]:
    """On the whole creature, or on one joint, in the part of the viewport that the sidebar leaves."""
    height = draft().creature.height
    x, y, z = bpy.context.object.pose.bones[bone].head if bone else (0, 0, 0.48 * height)
    aside = 0.2 * distance * height
    at = (x + aside * math.cos(turn), y + aside * math.sin(turn), z)
    yield from window.look(at, distance * height, (1.35, 0, turn), "PERSP")


def knee() -> str:
    legs = draft().creature.legs
    bodies = next(leg.bodies for leg in legs if leg.name.endswith(".L"))
    return next(name for name in bodies if len(draft().body(name).joint.axes) == 1)


def choose_body(name: str, handles: str) -> None:
    bpy.context.scene.thew.bone_index = bpy.context.object.pose.bones.find(name)
    bpy.context.scene.thew.handles = handles


def session() -> Iterator[None]:
    install(arguments()[0], [f"THEW_PT_{name}" for name in CLOSED_AT_FIRST.split()])
    show_only_chosen_panels()
    shown.add("creature")
    yield from window.open_tab("Thew")
    space, settings = window.area.spaces.active, bpy.context.scene.thew
    space.overlay.show_text = space.overlay.show_cursor = space.overlay.show_outline_selected = False
    space.overlay.show_axis_x = space.overlay.show_axis_y = space.show_gizmo_navigate = False
    space.overlay.show_floor = space.overlay.show_bones = False
    space.shading.color_type, space.shading.single_color = "SINGLE", (0.3, 0.3, 0.32)

    yield from sample("quadruped")
    settings.handles = "NONE"
    yield from frame(distance=2.1)
    yield from take("creature", "creature stance meshes check")

    yield from sample("biped")
    muscles = draft().plan.muscles
    bender = [i for i, muscle in enumerate(muscles) if muscle.path[-1].bone == knee()]
    settings.muscle_index = max(
        bender, key=lambda i: abs(draft().body(knee()).joint.axes[0].range[muscles[i].drives > 0])
    )
    yield from frame(knee(), 0.85, 1.2)
    yield from take("muscles", "muscles muscle_path")
    settings.flex = 0.6
    yield from take("flex", "muscles muscle_torque muscle_physical")

    choose_body(knee(), "JOINT")
    settings.show_muscles = settings.show_balance = False
    yield from take("joint", "bodies body_joint body_collider")
    choose_body(knee(), "MASS")
    settings.show_mass = True
    yield from frame()
    yield from take("mass", "bodies body_mass body_physical")

    settings.show_mass, settings.show_muscles, settings.show_balance = False, True, True
    with window.inside():
        bpy.ops.thew.remove_muscle()
        choose_body(knee(), "JOINT")
    yield from take("check", "check notes")

    yield from sample("monster")
    settings.handles, settings.show_colliders = "NONE", True
    efforts = {muscle.name: max(math.sin(2.1 * i), 0) for i, muscle in enumerate(draft().plan.muscles)}
    thew("addon.ui.overlay.drawing").show_activations(bpy.context.object, efforts)
    yield from frame(distance=2.1)
    yield from take("overlay", "overlay")
    settings.show_colliders = settings.show_balance = False
    yield from with_the_engine()


def press(name: str, **options: object) -> Iterator[None]:
    with window.inside():
        getattr(bpy.ops.thew, name)("INVOKE_DEFAULT", **options)
    yield from settle()


def pause_at(frame: int) -> None:
    thew("addon.ui.preview.timeline").set_playing(False)
    bpy.context.scene.frame_set(frame)


def with_the_engine() -> Iterator[None]:
    scene, manager = bpy.context.scene, bpy.context.window_manager
    preferences = bpy.context.preferences.addons[EXTENSION].preferences
    preferences.python, preferences.work, scene.frame_end = os.environ["ENGINE_PYTHON"], os.getcwd(), 120
    yield from sample("biped")
    armature, manager.thew_job = bpy.context.object, "TEACH"
    mark = bpy.data.objects.new("Mark", None)
    scene.collection.objects.link(mark)
    mark.location = 0.5, -3, 0
    for do in ("STAND", "WALK"):
        yield from press("edit_beats", edit="ADD")
        armature.thew_shot.beats[-1].do = do
    armature.thew_shot.beats[-1].goal = mark
    yield from press("preview")
    stage = thew("addon.ui.preview.session").current_stage()
    yield from wait_for(lambda: stage.client.frames)
    pause_at(62)
    yield from wait_for(lambda: stage.settled)
    yield from window.look((0.6, -0.4, 0.9), 3.8, (1.35, 0, 1.0), "PERSP")
    yield from take("teach", "preview beats")
    yield from take("direct", "direct world")
    yield from press("record_take", bake=True)
    yield from wait_for(lambda: thew("addon.ui.in_steps").status.report)
    pause_at(62)
    yield from take("bake", "bake bake_more gameset herd takes")

    manager.thew_job = "PHYSICS"
    pause_at(52)
    with window.inside():
        bpy.ops.thew.add_hit()
    scene.thew_physics[0].protect, scene.thew_physics[0].hits[0].strength = True, 3
    yield from press("follow")
    following = thew("addon.ui.follow.session").current_following()
    yield from wait_for(lambda: following.client.frames and not following.pending)
    pause_at(62)
    yield from take("physics", "physics physics_parts physics_pins physics_set")


play(session())
