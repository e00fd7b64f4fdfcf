"""The one timer that looks after the engine's processes. It runs only while one of them needs it."""

import atexit
import traceback
from collections.abc import Callable

import bpy

INTERVAL = 0.02  # s

closers: list[Callable[[], None]] = []  # each ends some processes, when Blender quits
_pollers: list[Callable[[], bool]] = []


def start(poller: Callable[[], bool]) -> None:
    """Call it again and again, until it returns False."""
    if poller not in _pollers:
        _pollers.append(poller)
    if not bpy.app.background and not bpy.app.timers.is_registered(beat):
        bpy.app.timers.register(beat, first_interval=INTERVAL, persistent=True)


def busy() -> bool:
    beat()
    return bool(_pollers)


def beat() -> float | None:
    """The timer. Without a window no timer fires, and a script calls this itself."""
    for poller in list(_pollers):
        try:
            going_on = poller()
        except Exception:  # one fault must not leave the other processes unattended
            traceback.print_exc()
            going_on = False
        if not going_on:
            _pollers.remove(poller)
    return INTERVAL if _pollers else None


def redraw_sidebars() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if (area.type, region.type) in (("VIEW_3D", "UI"), ("PREFERENCES", "WINDOW")):
                    region.tag_redraw()


def _quit() -> None:
    for close in closers:
        close()


def attach() -> None:
    atexit.register(_quit)


def detach() -> None:
    atexit.unregister(_quit)
    _pollers.clear()
    if bpy.app.timers.is_registered(beat):
        bpy.app.timers.unregister(beat)
