"""A study's folder: which of its runs are still to do, and the table of those that are done."""

import csv
import io
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...solver.errors import ThewError
from ...solver.files.atomic import FileInUseError, read_text, write_text
from ..evaluation.statistics import interquartile_mean
from ..runs.run import Run
from ..runs.version_1 import task_to_resume
from .job import Ended, Job, Result, Tell, is_finished, read_result

TABLE_NAME = "results.csv"
HEADINGS = "creature", "settings", "seed", "samples", "score", "fall_rate"

Runner = Callable[[Sequence[Job], Path, Tell], Generator[Ended, None, None]]


def run_study(jobs: Sequence[Job], folder: Path, runner: Runner, tell: Tell) -> dict[str, Result]:
    """Do whatever the folder lacks, and return every run's result by its name."""
    if folder.exists() and not (_is_empty(folder) or _holds_study(folder)):
        raise ThewError(f"{folder} exists and holds no study; choose another folder")
    with Run(folder).locked():
        for job in jobs:
            _require_same(job, folder / job.name)
        results = {job.name: _result(folder / job.name) for job in jobs if is_finished(job, folder / job.name)}
        _update_table(jobs, results, folder)
        waiting, failures = [job for job in jobs if job.name not in results], []
        tell(f"{len(results)} of {len(jobs)} runs are done")
        with closing(runner(waiting, folder, tell)) if waiting else nullcontext(()) as endings:
            for job, failure in endings:
                if failure:
                    failures.append(f"{job.name}: {failure}")
                    tell(f"failed {failures[-1]}")
                    continue
                results[job.name] = result = _result(folder / job.name)
                _update_table(jobs, results, folder)
                outcome = f"score {result.score:.3f}, falls {result.fall_rate:.0%}"
                tell(f"{len(results)} of {len(jobs)}: {job.name}, {outcome}")
        _write_table(jobs, results, folder)
    if failures:
        raise ThewError(f"{len(failures)} of {len(jobs)} runs failed, and the others are kept. {failures[0]}")
    return results


def listing(jobs: Sequence[Job], folder: Path) -> list[str]:
    """A line for each group of seeds, under one that tells the test."""
    groups: dict[str, list[Job]] = {}
    for job in jobs:
        groups.setdefault(job.group, []).append(job)
    lines, width = [f"Each run is tested on {jobs[0].test.describe()}."], max(map(len, groups))
    for name, group in groups.items():
        results = [_result(folder / job.name) for job in group if is_finished(job, folder / job.name)]
        job, done = group[0], f"{len(results)} of {len(group)} seeds done"
        line = f"{name:{width}}  {job.settings.task.name}, {job.settings.learner}, {job.samples:,} samples; {done}"
        if results:
            score = interquartile_mean(np.array([each.score for each in results]))
            line += f"; score {score:.3f}, falls {np.mean([each.fall_rate for each in results]):.1%}"
        lines.append(line)
    return lines


def _holds_study(folder: Path) -> bool:
    """Anyone's table may have this name. A spreadsheet may have saved ours with other marks between its headings."""
    table = folder / TABLE_NAME
    return table.is_file() and all(heading in read_text(table).partition("\n")[0] for heading in HEADINGS)


def _is_empty(folder: Path) -> bool:
    return folder.is_dir() and all(each.name.startswith(".") for each in folder.iterdir())


def _result(folder: Path) -> Result:
    if result := read_result(folder):
        return result
    raise ThewError(f"the result in {folder} has gone; run the study again")


def _require_same(job: Job, folder: Path) -> None:
    run, result = Run(folder), read_result(folder)
    if not run.exists:
        return
    if run.creature() not in (None, job.creature):
        changed = "another creature"
    elif run.settings() != replace(job.settings, task=task_to_resume(run.settings().task, job.settings.task)):
        changed = "other settings"
    elif result and result.samples > job.samples:
        changed = "more samples"
    else:
        return
    raise ThewError(f"{folder} was trained with {changed} than the study now has; rename the entry or use a new folder")


def _update_table(jobs: Sequence[Job], results: dict[str, Result], folder: Path) -> None:
    with suppress(FileInUseError):  # a spreadsheet that shows the table must not end the study
        _write_table(jobs, results, folder)


def _write_table(jobs: Sequence[Job], results: dict[str, Result], folder: Path) -> None:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(HEADINGS)
    for job in sorted(jobs, key=lambda job: job.group):
        if result := results.get(job.name):
            table.writerow((*job.group.split("/"), job.settings.seed, result.samples, result.score, result.fall_rate))
    write_text(folder / TABLE_NAME, text.getvalue())
