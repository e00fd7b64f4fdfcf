"""What a test does differently on Windows."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

WINDOWS = sys.platform == "win32"
INTERRUPTIBLE = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP} if WINDOWS else {"start_new_session": True}


def interrupt(process):
    """As a terminal does: the whole group of a process that was started with INTERRUPTIBLE."""
    if WINDOWS:
        process.send_signal(signal.CTRL_BREAK_EVENT)
    else:
        os.killpg(process.pid, signal.SIGINT)


@contextmanager
def held_open(path):
    """Meanwhile the file cannot be replaced. On Windows that is real; elsewhere the refusal is imitated."""
    replace = Path.replace

    def refusing(source, target):
        if Path(target) == path:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    with path.open("rb"), pytest.MonkeyPatch.context() as patch:
        if not WINDOWS:
            patch.setattr(Path, "replace", refusing)
        yield
