"""Train every creature of a study file with every setting and seed; run it again to go on."""

import argparse
import sys
from functools import partial
from pathlib import Path

from ..training_options import number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY", help="a .toml study file")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER", help="for its runs")
    parser.add_argument(
        "--workers", type=number(1, whole=True, most=1024), metavar="N", help="runs at once; default: one for each core"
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
