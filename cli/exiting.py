"""Ending a process that may have loaded Blender."""

import ctypes
import os
import shutil
import sys
from typing import NoReturn

from .streams import flush_all


def leave_process(status: int) -> NoReturn:
    """Exit. The bpy module can hang or crash while it shuts down, so it is not given the chance."""
    if not sys.modules.get("bpy"):
        sys.exit(status)
    scratch = os.path.normpath(sys.modules["bpy"].app.tempdir)
    if os.path.basename(scratch).startswith("blender_"):  # its own folder, which it would have removed
        shutil.rmtree(scratch, ignore_errors=True)
    flush_all()
    if sys.platform == "win32":  # where os._exit still lets bpy's DLL print among the output
        ctypes.windll.kernel32.TerminateProcess(ctypes.c_void_p(-1), status)
    os._exit(status)
