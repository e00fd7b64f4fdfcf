"""Child processes that never make Blender wait, on Linux, macOS and Windows."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ...solver.errors import ThewError

PIPE_BYTES = 1 << 20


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

    def output(self) -> str:
        """The end of its log."""
        self._log.seek(max(os.fstat(self._log.fileno()).st_size - 8000, 0))
        return self._log.read().decode(errors="replace")

    def last_line(self) -> str:
        return next((line.strip() for line in reversed(self.output().splitlines()) if line.strip()), "")

    def how_it_ended(self) -> str:
        status = self.process.returncode
        if status < 0:
            hint = ", perhaps for want of memory" if status == -9 else ""
            return f"it was ended from outside by signal {-status}{hint}"
        return self.last_line() or f"it left with status {status}"

    def end(self, patience: float = 0.0) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(patience)
        if self.process.poll() is None:
            if sys.platform == "win32":  # a virtual environment's python.exe only launches the real one
                tree = ["taskkill", "/F", "/T", "/PID", str(self.process.pid)]
                subprocess.run(tree, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
            else:
                with suppress(OSError):
                    os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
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
