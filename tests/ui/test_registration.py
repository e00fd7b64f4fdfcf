import re
from pathlib import Path

import bpy

import thew
from support.ui_rigs import authored_arms
from thew.addon import registration
from thew.addon.ui import job_tabs, workbench
from thew.addon.ui.overlay import drawing


def traces():
    """All that an add-on can leave behind in Blender and Python can list."""
    lists = {name: getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)}
    found = [f"{name}: {each}" for name, handlers in lists.items() if isinstance(handlers, list) for each in handlers]
    found += [name for name in dir(bpy.types) if "thew" in name.casefold()]
    for name in dir(bpy.types):
        kind = getattr(bpy.types, name)
        found += [f"{name}: {each}" for each in getattr(getattr(kind, "draw", None), "_draw_funcs", [])[1:]]
    for kind in (bpy.types.Object, bpy.types.Scene, bpy.types.WindowManager):
        found += [f"{kind}: {name}" for name in kind.bl_rna.properties.keys()]  # noqa: SIM118
    return set(found)


def test_disabling_leaves_nothing_behind_and_enabling_again_finds_the_settings():
    thew.register()
    thew.unregister()
    before = traces()
    thew.register()
    armature = authored_arms()
    bpy.app.timers.register(workbench.refresh)
    assert traces() > before
    assert drawing._handlers
    thew.unregister()
    assert traces() == before
    assert not drawing._handlers
    assert not bpy.app.timers.is_registered(workbench.refresh)
    thew.register()
    try:
        assert workbench.current_draft(armature).muscle("biceps.L")
    finally:
        thew.unregister()


def test_every_operator_and_setting_has_a_tooltip(addon):
    for name in dir(bpy.ops.thew):
        kind = getattr(bpy.types, f"THEW_OT_{name}", None)
        assert getattr(bpy.ops.thew, name).get_rna_type().description or "description" in vars(kind), name
    settings = bpy.context.scene.thew
    for group in (settings.creature, settings.muscle, settings.body):
        for each in group.bl_rna.properties:
            assert each.description or each.identifier in ("name", "rna_type"), each.identifier


def test_every_icon_exists_in_this_blender():
    known = bpy.types.UILayout.bl_rna.functions["label"].parameters["icon"].enum_items.keys()
    sources = "".join(path.read_text() for path in Path(registration.__file__).parent.glob("ui/**/*.py"))
    used = set(re.findall(r'icon ?= ?"(\w+)"', sources))
    assert len(used) > 20
    assert used <= set(known)


def test_each_job_shows_its_own_panels_and_every_panel_has_a_job(biped):
    panels = [getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith("THEW_PT_")]
    on_top = [each for each in panels if not getattr(each, "bl_parent_id", "") and each.__name__ != "THEW_PT_jobs"]
    for job, some in {"BODY": {"creature", "skin"}, "TEACH": {"train"}, "BAKE": {"bake"}}.items():
        bpy.context.window_manager.thew_job = job
        shown = {each.__name__.removeprefix("THEW_PT_") for each in on_top if each.poll(bpy.context)}
        assert some <= shown <= set(job_tabs.PANELS[job])
    assert all(hasattr(each, "job") for each in on_top)
    bpy.context.window_manager.thew_job = "BODY"
