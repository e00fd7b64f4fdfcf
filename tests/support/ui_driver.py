"""Works a real Blender window as a person would. Runs inside that Blender, started with --enable-event-simulate.

A script is a generator: each `yield` hands control back to Blender, which handles its events and redraws.
"""

import importlib
import os
import sys
import time
import traceback

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler, Vector

EXTENSION = "bl_ext.user_default.thew"
ROW_STEP = 18  # pixels; less than a button's height, so that a scan misses none


def arguments():
    return sys.argv[sys.argv.index("--") + 1 :]


def play(script):
    """Run a generator to its end and leave Blender, with status 1 if it raised."""

    def advance():
        try:
            next(script)
            return 0.01
        except StopIteration:
            status = 0
        except BaseException:
            traceback.print_exc()
            status = 1
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)

    preferences = bpy.context.preferences
    preferences.view.show_splash = False
    preferences.view.show_tooltips = False
    preferences.view.smooth_view = 0
    preferences.system.viewport_aa = "OFF"
    bpy.app.timers.register(advance, first_interval=0.5, persistent=True)


def settle(turns=3):
    yield from [None] * turns


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        yield


def install(zip_path, open_panels=(), job="BODY"):
    """Install and enable the extension in an empty scene, with these panels open from the start."""
    for each in list(bpy.data.objects):
        bpy.data.objects.remove(each)
    bpy.ops.extensions.package_install_files(filepath=zip_path, repo="user_default", enable_on_install=True)
    panels = [getattr(bpy.types, name) for name in open_panels]
    thew("").unregister()
    for panel in panels:
        panel.bl_options = set()
    thew("").register()
    if job:
        bpy.context.window_manager.thew_job = job


def thew(module):
    """A module of the installed extension."""
    return importlib.import_module(f"{EXTENSION}.{module}".rstrip("."))


def checked():
    """Wait until the active creature has been scanned and checked."""
    workbench = thew("addon.ui.workbench")
    yield from settle()
    yield from wait_for(lambda: not bpy.app.timers.is_registered(workbench.refresh))
    yield from settle()


class Window:
    """Regions are looked up afresh on each use, because undo and opening a file replace them."""

    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        return next(area for area in self.window.screen.areas if area.type == "VIEW_3D")

    def region(self, kind="WINDOW"):
        return next(region for region in self.area.regions if region.type == kind)

    def inside(self, kind="WINDOW"):
        return bpy.context.temp_override(window=self.window, area=self.area, region=self.region(kind))

    @property
    def middle(self):
        region = self.region()
        return region.x + region.width // 3, region.y + region.height // 2

    def open_tab(self, name):
        """Fill the window with the viewport and show a tab of its sidebar."""
        with self.inside():
            bpy.ops.screen.screen_full_area()
        yield from settle()
        self.area.spaces.active.show_region_ui = True
        self.area.spaces.active.show_region_toolbar = False
        yield from self.move(self.middle)
        for _ in range(100):  # the tabs exist only once the sidebar has slid open and been drawn
            yield
            if not self.region("UI").is_property_readonly("active_panel_category"):
                break
        self.region("UI").active_panel_category = name
        self.area.tag_redraw()
        yield from settle()

    def look(self, at, distance, rotation, perspective="ORTHO"):
        view = self.area.spaces.active.region_3d
        view.view_perspective, view.view_location, view.view_distance = perspective, at, distance
        view.view_rotation = Euler(rotation).to_quaternion()
        yield from settle()

    def pixel(self, point):
        """Where a point of the scene is in the window."""
        region = self.region()
        x, y = location_3d_to_region_2d(region, self.area.spaces.active.region_3d, Vector(point))
        return round(region.x + x), round(region.y + y)

    def send(self, kind, value, **extras):
        self.window.event_simulate(kind, value, x=self.mouse[0], y=self.mouse[1], **extras)

    def move(self, to, **modifiers):
        self.mouse = to
        self.send("MOUSEMOVE", "NOTHING", **modifiers)
        yield from settle(2)

    def press(self, key, **modifiers):
        self.send(key, "PRESS", **modifiers)
        yield
        self.send(key, "RELEASE", **modifiers)
        yield from settle(2)

    def click(self, at, **modifiers):
        yield from self.move((at[0] + 1, at[1]))
        yield from self.move(at)
        yield from self.press("LEFTMOUSE", **modifiers)

    def drag(self, start, end, cancel=False):
        yield from self.move((start[0] + 1, start[1]))
        yield from self.move(start)
        self.send("LEFTMOUSE", "PRESS")
        yield
        for share in (0.3, 0.6, 1.0):
            yield from self.move(tuple(round(a + share * (b - a)) for a, b in zip(start, end, strict=True)))
        if cancel:
            yield from self.press("ESC")
        self.send("LEFTMOUSE", "RELEASE")
        yield from settle()

    def type_into(self, at, text):
        yield from self.click(at)
        for character in text:
            self.send("A", "PRESS", unicode=character)
            self.send("A", "RELEASE")
        yield from self.press("RET")

    def under_mouse(self):
        """The data path or the Python command of the sidebar's button under the mouse."""
        with self.inside("UI"):
            if hovered := bpy.context.property:
                return hovered[1]
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                return bpy.context.window_manager.clipboard
        return ""

    def find_button(self, wanted, across=0.6, below=None):
        """Run the mouse down the sidebar, `across` of the way from its left, to the button that says `wanted`."""
        sidebar, seen = self.region("UI"), []
        x = round(sidebar.x + across * sidebar.width)
        top = sidebar.y + sidebar.height
        for start in (below[1] if below else top, top, top, top):
            for y in range(start - ROW_STEP, sidebar.y, -ROW_STEP):
                yield from self.move((x, y))
                seen.append(self.under_mouse())
                if seen[-1] == wanted or seen[-1].startswith(f"bpy.ops.{wanted}("):
                    return x, y
            yield from self.move((sidebar.x + 4, sidebar.y + sidebar.height // 2))
            yield from self.press("PAGE_DOWN")
        raise AssertionError(f"no button for {wanted} among {list(dict.fromkeys(seen))}")

    def picture(self):
        """The screen as a Pillow image. Blender's own screenshots are black on a virtual display."""
        from PIL import ImageGrab

        self.area.tag_redraw()
        yield from settle(4)
        return ImageGrab.grab()
