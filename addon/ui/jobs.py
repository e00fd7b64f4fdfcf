"""Long NumPy work, done beside Blender's own loop so that the window stays alive and shows how far it is."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar, cast

import bpy

T = TypeVar("T")
Progress = Callable[[float, str], None]


class _CancelledError(Exception):
    pass


class Job(Generic[T]):
    """Runs `work` on a thread that ends with it. The work must not touch Blender's data."""

    def __init__(self, what: str, work: Callable[[Progress], T]) -> None:
        self.share, self.what = 0.0, what
        self._cancelled = False
        self._outcome: T | Exception | None = None
        self._thread = threading.Thread(target=self._run, args=(work,), name="thew", daemon=True)
        _jobs[:] = [*running_jobs(), self]
        self._thread.start()

    @property
    def finished(self) -> bool:
        return not self._thread.is_alive()

    def result(self) -> T:
        """Wait for the work, and raise whatever it raised."""
        self._thread.join()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return cast(T, self._outcome)

    def cancel(self) -> None:
        """The work stops when it next reports its progress."""
        self._cancelled = True

    def _run(self, work: Callable[[Progress], T]) -> None:
        try:
            self._outcome = work(self._report)
        except Exception as error:
            self._outcome = error

    def _report(self, share: float, what: str) -> None:
        if self._cancelled:
            raise _CancelledError
        self.share, self.what = share, what


_jobs: list[Job] = []


def running_jobs() -> list[Job]:
    return [job for job in _jobs if not job.finished and not job._cancelled]


def cancel_jobs() -> None:
    while _jobs:
        _jobs.pop().cancel()


@contextmanager
def progress_cursor() -> Iterator[Progress]:
    """For work that cannot wait: the mouse pointer counts up while Blender stands still."""
    manager = bpy.context.window_manager
    manager.progress_begin(0, 1)
    try:
        yield lambda share, what: manager.progress_update(share)
    finally:
        manager.progress_end()
