"""The one timer that looks after the engine's processes. It runs only while one of them needs it."""

import atexit
import time
import traceback
from collections.abc import Callable

import bpy

INTERVAL = 0.02  # s

closers: list[Callable[[], None]] = []  # each ends some processes, when Blender quits
_pollers: dict[Callable[[], bool], Callable[[], bool]] = {}  # each, and whether it has work pending


def start(poller: Callable[[], bool], pending: Callable[[], bool] = lambda: True) -> None:
    """Call it again and again, until it returns False. One that goes on while idle says when it is not `pending`."""
    _pollers[poller] = pending
    if not bpy.app.background and not bpy.app.timers.is_registered(beat):
        bpy.app.timers.register(beat, first_interval=INTERVAL, persistent=True)


def busy() -> bool:
    beat()
    return bool(_pollers)


def wait(seconds: float) -> bool:
    """Beat until no work is pending, and return whether that came in time."""
    deadline = time.monotonic() + seconds
    while beat() and any(pending() for pending in _pollers.values()):
        if time.monotonic() >= deadline:
            return False
        time.sleep(INTERVAL / 4)
    return True


def beat() -> float | None:
    """The timer. Without a window no timer fires, and a script calls `bpy.ops.thew.wait`."""
    for poller in list(_pollers):
        try:
            going_on = poller()
        except Exception:  # one fault must not leave the other processes unattended
            traceback.print_exc()
            going_on = False
        if not going_on:
            _pollers.pop(poller, None)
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
