"""Train every creature of a study file with every setting and seed; run it again to go on."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...solver.files.typed_numbers import COUNT
from ..parsing import Number
from ..streams import warn
from ..training_progress import warn_of_idle_style

if TYPE_CHECKING:
    from ...training.studies.job import Job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY", help="a .toml study file")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER", help="for its runs")
    parser.add_argument(
        "--workers", type=Number(COUNT, 1, 1024), metavar="N", help="runs at once; default: one for each core"
    )
    parser.add_argument("--cluster", metavar="HOST:PORT", help="train on this Ray cluster")
    parser.add_argument("--list", action="store_true", help="check the file and list its runs, but train nothing")


def run(args: argparse.Namespace) -> None:
    from ...addon.samples.catalogue import sample_creature
    from ...training.studies.cluster import run_on_cluster
    from ...training.studies.processes import run_here
    from ...training.studies.study import listing, run_study
    from ...training.studies.study_file import load_study

    jobs = load_study(args.study, sample_creature)
    _warn_of_unused(jobs)
    if not args.list:
        runner = partial(run_here, workers=args.workers)
        if args.cluster is not None:
            runner = partial(run_on_cluster, address=args.cluster, workers=args.workers)
        try:
            run_study(jobs, args.output, runner, partial(print, file=sys.stderr, flush=True))
        except KeyboardInterrupt:
            print("Run the same command again to go on.", file=sys.stderr)
            raise
    print("\n".join(listing(jobs, args.output)))


def _warn_of_unused(jobs: "list[Job]") -> None:
    for table, evolves in (("ppo", False), ("evolution", True)):
        tables = [getattr(job.settings, table) for job in jobs]
        if any(each != type(each)() for each in tables) and all(job.settings.evolves != evolves for job in jobs):
            warn(f"the settings under {table} are ignored, as no run of this study has a learner that reads them")
    for job in {job.group: job for job in jobs}.values():
        warn_of_idle_style(job.creature, job.settings.task)
