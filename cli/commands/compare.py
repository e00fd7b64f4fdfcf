"""Say which of two groups of runs is better, how sure that is, and what differs between them."""

import argparse
import json
import sys
import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from ..held_out_options import add_held_out_arguments, held_out
from ..outputs import output_file
from ..progress import progress_line

if TYPE_CHECKING:
    from ...training.evaluation.comparison import Comparison
    from ...training.evaluation.statistics import Estimate

_LABEL_WIDTH = 44


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="RUNS_A", help="a folder of runs, one for each seed, or a pattern in quotes")
    parser.add_argument("b", metavar="RUNS_B")
    parser.add_argument("-o", "--plot", type=output_file, metavar="FILE", help="draw it, as .png, .svg or .pdf")
    parser.add_argument("--json", action="store_true")
    add_held_out_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from ...solver.errors import ThewError
    from ...solver.files.schema import to_data
    from ...training.evaluation.comparison import compare, find_runs
    from ...training.studies.job import usual_test

    if args.plot and args.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ThewError(f"cannot write {args.plot}: end its name in .png, .svg or .pdf")
    runs = find_runs(args.a), find_runs(args.b)
    test = held_out(args, usual_test([*runs[0], *runs[1]]))
    with progress_line("Testing the runs") as progress:
        comparison = compare((args.a, args.b), runs, test, lambda done, total: progress(done / total))
    if args.json:
        data = to_data(comparison)
        del data["a"]["curves"], data["b"]["curves"]
        print(json.dumps(data))
    else:
        print("\n".join(_lines(comparison)))
    if args.plot:
        from ...training.pictures.comparison import write_comparison

        write_comparison(args.plot, comparison)
        print(f"Wrote {args.plot}", file=sys.stderr)


def _lines(comparison: "Comparison") -> list[str]:
    from ...training.evaluation.differences import summarised

    a, b, contrast = comparison.a, comparison.b, comparison.contrast
    scores: list[tuple[str, ...]] = [
        ("", "A", "B"),
        ("runs", str(len(a.runs)), str(len(b.runs))),
        ("score, interquartile mean [95% interval]", _estimate(a.score), _estimate(b.score)),
        ("falls", f"{a.fall_rate:.1%}", f"{b.fall_rate:.1%}"),
    ]
    scores += [(f"  {rule}", *(f"{side.falls.get(rule, 0):.1%}" for side in (a, b))) for rule in a.falls | b.falls]
    for name in a.figures | b.figures:
        scores.append((name, *(f"{side.figures[name]:.3g}" if name in side.figures else "-" for side in (a, b))))
    gaps = [
        ("score of A less score of B", _estimate(contrast.difference, "+.3f"), ""),
        ("probability that a run of A beats one of B", _estimate(contrast.a_beats_b, ".2f"), ""),
        ("Mann-Whitney p", f"{contrast.p_value:.2g}", ""),
    ]
    differing = [(f"{topic}, {subject}", *sides) for topic, subject, *sides in summarised(comparison.differences)]
    return [
        *(f"A: {a.name}", f"B: {b.name}", f"Each run was tested on {comparison.test.describe()}.", ""),
        *(*_table(scores), "", *_table(gaps), ""),
        *(_table([("What differs", "A", "B"), *differing]) if differing else ["Nothing differs but the seeds."]),
        "",
        *(f"Warning: {warning}" for warning in comparison.warnings),
        comparison.verdict,
    ]


def _estimate(estimate: "Estimate", form: str = ".3f") -> str:
    interval = f" [{estimate.interval[0]:{form}}, {estimate.interval[1]:{form}}]" if estimate.interval else ""
    return f"{estimate.value:{form}}{interval}"


def _table(rows: Sequence[tuple[str, ...]]) -> list[str]:
    """Long cells wrap."""
    widths, lines = (_LABEL_WIDTH, 26, 26), []
    for row in rows:
        cells = (textwrap.wrap(cell, width, subsequent_indent="  ") for cell, width in zip(row, widths, strict=True))
        for parts in zip_longest(*cells, fillvalue=""):
            lines.append("  ".join(map(str.ljust, parts, widths)).rstrip())
    return lines
