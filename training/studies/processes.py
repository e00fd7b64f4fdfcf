"""A study's runs on this machine, in worker processes that each do one after another."""

import multiprocessing
import os
import signal
import time
from collections import Counter, deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from ..machine import STOP_SIGNALS, total_bytes, usable_cores
from .job import ATTEMPTS, ONE_THREAD, WORKER_DIED, Ended, Job, Tell, attempt

SECONDS_TO_SAVE = 1.5
SECONDS_BETWEEN_LOOKS = 0.1  # Windows can wait on only 63 pipes at once, and Ctrl-Break does not end that wait
WORKER_BYTES = 1.5e9


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end,), daemon=True)
        self.process.start()
        far_end.close()


def run_here(jobs: Sequence[Job], folder: Path, tell: Tell, workers: int | None = None) -> Generator[Ended, None, None]:
    """A worker that dies is replaced, and its run goes on from its checkpoint."""
    waiting, deaths = deque(jobs), Counter[str]()
    workers = workers or _usual_workers()
    idle: list[_Worker] = []
    busy: dict[_Worker, Job] = {}
    before = dict(os.environ)
    os.environ.update(ONE_THREAD)  # a worker reads these as it starts
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                worker, job = idle.pop() if idle else _Worker(), waiting.popleft()
                busy[worker] = job
                with suppress(OSError):  # it is dead, which is found below
                    worker.pipe.send((job, folder / job.name))
            time.sleep(SECONDS_BETWEEN_LOOKS)
            for worker in [each for each in busy if _has_news(each.pipe)]:
                job = busy.pop(worker)
                try:
                    failure = worker.pipe.recv()
                    idle.append(worker)
                except (EOFError, OSError):
                    deaths[job.name] += 1
                    if deaths[job.name] < ATTEMPTS:
                        tell(WORKER_DIED.format(job.name))
                        waiting.appendleft(job)
                        continue
                    failure = f"its process died {ATTEMPTS} times; if memory ran out, use fewer --workers"
                yield job, failure
    finally:
        _dismiss([*idle, *busy])
        for name in ONE_THREAD:
            del os.environ[name]
        os.environ.update(before)


def _usual_workers() -> int:
    """One for each core, as far as memory allows."""
    return max(min(usable_cores(), int(total_bytes() / WORKER_BYTES)), 1)


def _has_news(pipe: Connection) -> bool:
    """Whether a message is waiting or the far end has closed, which on Windows is an error."""
    with suppress(OSError):
        return pipe.poll()
    return True


def _dismiss(workers: list[_Worker]) -> None:
    for worker in workers:
        worker.pipe.close()
    deadline = time.monotonic() + SECONDS_TO_SAVE
    for worker in workers:
        worker.process.join(max(deadline - time.monotonic(), 0))
        worker.process.kill()  # safe at any moment, since files are replaced whole


def _serve(pipe: Connection) -> None:
    """It saves and leaves when the pipe closes, as it also does if the study's own process is killed."""
    for number in set(STOP_SIGNALS) - {signal.SIGTERM}:  # the study gets these too, and closes the pipe
        signal.signal(number, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        while True:
            job, folder = pipe.recv()
            pipe.send(attempt(job, folder, interrupted=lambda: _has_news(pipe)))
