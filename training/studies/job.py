"""One run of a study, and the result that marks it as finished."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.files.json_file import read_json, write_json
from ..evaluation.held_out import HeldOut
from ..runs.policy import load_policy
from ..runs.run import RunSettings

FORMAT = "thew-result"
VERSION = 1
RESULT_NAME = "result.json"
ATTEMPTS = 4  # at a run whose worker keeps dying
# A run has one thread, so that its result is the same however many run at once.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Job:
    group: str  # "CREATURE/SETTINGS": the runs that differ only in their seed
    creature: Creature
    settings: RunSettings
    samples: int
    test: HeldOut

    @property
    def name(self) -> str:
        """Its folder inside the study's."""
        return f"{self.group}/seed-{self.settings.seed}"


Ended = tuple[Job, str | None]  # with why it failed, if it did
Tell = Callable[[str], None]
WORKER_DIED = "{}: its worker died, and another takes it on from its checkpoint"


@dataclass(frozen=True)
class Result:
    samples: int  # that were asked for
    test: HeldOut
    score: float
    fall_rate: float
    endings: dict[str, int]


def read_result(folder: Path) -> Result | None:
    path = folder / RESULT_NAME
    return read_json(path, Result, FORMAT, VERSION) if path.exists() else None


def usual_test(runs: Sequence[Path]) -> HeldOut:
    """The test of the study that these runs are from; failing that, the plain one."""
    tests = {result.test for run in runs if run.is_dir() and (result := read_result(run))}
    return tests.pop() if len(tests) == 1 else HeldOut()


def is_finished(job: Job, folder: Path) -> bool:
    result = read_result(folder)
    return result is not None and (result.samples, result.test) == (job.samples, job.test)


def attempt(
    job: Job, folder: Path, interrupted: Callable[[], bool] = lambda: False, seconds: float = math.inf
) -> str | None:
    """Take the run on from wherever it is, for one update at least and about `seconds` at most.

    Returns why it failed, if it did, so that the others can go on.
    """
    try:
        _work(job, folder, interrupted, time.monotonic() + seconds)
    except ThewError as error:
        return str(error)
    except Exception as error:
        return f"internal error, {type(error).__name__}: {error}"
    return None


def _work(job: Job, folder: Path, interrupted: Callable[[], bool], deadline: float) -> None:
    from ..trainer import Progress, train

    is_late = False

    def watch(progress: Progress) -> None:
        nonlocal is_late
        is_late = time.monotonic() > deadline and progress.samples < job.samples

    earlier = read_result(folder)
    if earlier is None or earlier.samples != job.samples:
        summary = train(
            job.creature,
            job.settings,
            folder,
            samples=job.samples,
            resume=True,
            threads=1,
            watch=watch,
            interrupted=lambda: is_late or interrupted(),
        )
        if summary.evaluation is None:
            return
    found = job.test.evaluate(load_policy(folder))
    result = Result(job.samples, job.test, found.score, found.fall_rate, found.endings)
    write_json(folder / RESULT_NAME, result, FORMAT, VERSION)
