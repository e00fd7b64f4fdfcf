"""Child processes that never make Blender wait, on Linux, macOS and Windows."""

import ctypes
import mmap
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ...solver.errors import ThewError
from ...training.machine import BLENDER_RUNTIME, runtime_advice

PIPE_BYTES = 1 << 20
SECONDS_TO_DIE = 5.0
PYTHON_OPTIONS = ("-I", "-X", "utf8")  # nothing of Blender's Python, and a log that reads the same on every system


class Child:
    """A process whose output goes to a temporary log. Ending it also ends whatever it has started."""

    def __init__(
        self,
        command: Sequence[str | Path],
        stdin: int = subprocess.DEVNULL,
        stdout: int | None = None,
        settings: Mapping[str, str] | None = None,
    ) -> None:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (it lives as long as the child)
        # A launcher of Blender's may have set these for Blender's own Python.
        inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "PYTHONPATH")}
        if BLENDER_RUNTIME.is_dir():  # Blender's python.exe cannot start without it, if Windows has none
            inherited["PATH"] = f"{inherited.get('PATH', '')};{BLENDER_RUNTIME}"
        try:
            self.process = subprocess.Popen(
                [str(part) for part in command],
                stdin=stdin,
                stdout=self._log if stdout is None else stdout,
                stderr=self._log,
                env=inherited | dict(settings or {}),
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            self._log.close()
            raise ThewError(f"cannot start {command[0]}: {error.strerror or error}") from None
        if sys.platform == "win32":  # a job is Windows' process group
            self._job = ctypes.c_void_p(ctypes.windll.kernel32.CreateJobObjectW(None, None))
            handle = ctypes.c_void_p(self.process._handle)  # type: ignore[attr-defined]
            ctypes.windll.kernel32.AssignProcessToJobObject(self._job, handle)

    def output(self) -> str:
        """The end of its log. Seeking would move the place where the child writes, on Windows."""
        if not os.fstat(self._log.fileno()).st_size:
            return ""
        with mmap.mmap(self._log.fileno(), 0, access=mmap.ACCESS_READ) as log:
            return log[-8000:].decode(errors="replace")

    def last_line(self) -> str:
        return next((line.strip() for line in reversed(self.output().splitlines()) if line.strip()), "")

    def how_it_ended(self) -> str:
        status = self.process.returncode
        if status < 0:
            hint = ", perhaps for want of memory" if status == -9 else ""
            return f"it was ended from outside by signal {-status}{hint}"
        if status >= 0xC0000000:  # how Windows reports a crash, or a program that could not be loaded
            crash = f"it crashed with Windows status 0x{status:X}"
            return runtime_advice(crash) or crash
        return self.last_line() or f"it left with status {status}"

    def end(self, patience: float = 0.0) -> None:
        if self._log.closed:
            return
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(patience)
        if sys.platform == "win32":
            ctypes.windll.kernel32.TerminateJobObject(self._job, 1)
            ctypes.windll.kernel32.CloseHandle(self._job)
        elif self.process.poll() is None:
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        with suppress(OSError, subprocess.TimeoutExpired):  # one that is stuck in a driver must not hold Blender
            self.process.kill()
            self.process.wait(SECONDS_TO_DIE)
        self._log.close()


def make_pipe() -> tuple[int, int]:
    """Its reading and writing ends. It is large, so that one look a frame can carry a lot."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        reading, writing = _winapi.CreatePipe(None, PIPE_BYTES)
        return msvcrt.open_osfhandle(reading, os.O_RDONLY), msvcrt.open_osfhandle(writing, os.O_WRONLY)
    ends = os.pipe()
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(ends[0], fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return ends


def stop_waiting_on(end: int) -> None:
    """Reading an empty pipe, or writing a full one, then raises OSError at once."""
    if sys.platform == "win32":  # where os.set_blocking needs Python 3.12
        import _winapi
        import msvcrt

        no_wait = 1
        _winapi.SetNamedPipeHandleState(msvcrt.get_osfhandle(end), no_wait, None, None)
    else:
        os.set_blocking(end, False)
