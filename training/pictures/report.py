"""A run on one page: how it learned, why its episodes ended, and how it moves now."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import EngFormatter

from ...solver.files.atomic import PathLike
from ...solver.mechanics.posing import Array
from ...solver.take import Take
from ..evaluation.findings import ALL_CLEAR, Finding
from .filmstrip import DPI, WIDTH, Filmstrip, save_figure

TERM_PREFIX = "term/"
_CHARTS_HEIGHT, _LINE_HEIGHT = 400, 22  # pixels
_LINE_LETTERS = 150
Metrics = Sequence[Mapping[str, float | None]]


def write_report(
    path: PathLike,
    title: str,
    metrics: Metrics,
    take: Take | None,
    endings: Mapping[str, float],
    findings: Sequence[Finding] | None = None,
) -> None:
    """`metrics` has a row for each logged update, and `endings` counts episodes by why they ended.

    A row holds samples, seconds, score, episode_seconds, fall_rate and "term/NAME" for each reward term.
    What is missing from a row leaves a gap in its curve.
    """
    strip = Filmstrip(take) if take else None
    lines = _diagnosis_lines(findings)
    heights = [_CHARTS_HEIGHT, _LINE_HEIGHT * (len(lines) + 1), *([strip.height] if strip else [])]
    figure = Figure(figsize=(WIDTH / DPI, sum(heights) / DPI), layout="constrained")
    figure.suptitle(title + _effort(metrics), size=16, weight="bold", parse_math=False)
    parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    score, length, terms, reasons = parts[0].subplots(1, 4, width_ratios=(3, 2, 4, 2))

    _plot(score, "Learning", metrics, {"score": "score", "fall_rate": "share that fall"})
    score.set_ylim(-0.02, 1.02)
    score.legend(frameon=False)
    _plot(length, "Episode length, s", metrics, {"episode_seconds": "seconds"})
    length.set_ylim(bottom=0)
    names = {key: key.removeprefix(TERM_PREFIX) for row in metrics for key in row if key.startswith(TERM_PREFIX)}
    _plot(terms, "Reward terms", metrics, {key: f"{name}  {_last(metrics, key):.3g}" for key, name in names.items()})
    if names:
        terms.set_yscale("symlog", linthresh=0.1)  # costs are small beside the task's terms
        terms.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9, labelspacing=0.3)
    _draw_endings(reasons, endings)
    _draw_diagnosis(parts[1], lines)
    if strip:
        strip.draw(parts[2])
    save_figure(figure, path)


def _diagnosis_lines(findings: Sequence[Finding] | None) -> list[tuple[str, str]]:
    """Each has a title, or is the rest of the one before."""
    if not findings:
        return [] if findings is None else [("Diagnosis", ALL_CLEAR)]
    return [
        ("" if number else finding.title, line)
        for finding in findings
        for number, line in enumerate(textwrap.wrap(f"{finding.seen} {finding.advice}", _LINE_LETTERS))
    ]


def _draw_diagnosis(figure: SubFigure, lines: list[tuple[str, str]]) -> None:
    for number, (title, text) in enumerate(lines):
        height, colour = 1 - (number + 1) / (len(lines) + 1), "0.2" if text == ALL_CLEAR else "#b03000"
        figure.text(0.2, height, title, ha="right", va="center", size=11, weight="bold", color=colour)
        figure.text(0.21, height, text, va="center", size=11, parse_math=False)


def _column(metrics: Metrics, key: str) -> Array:
    return np.array([row.get(key) for row in metrics], float)


def _last(metrics: Metrics, key: str) -> float:
    values = _column(metrics, key)
    known = values[np.isfinite(values)]
    return float(known[-1]) if len(known) else 0.0


def _effort(metrics: Metrics) -> str:
    samples, seconds = _last(metrics, "samples"), _last(metrics, "seconds")
    return f"  ({samples:,.0f} samples in {seconds / 60:.1f} min)" if samples else ""


def _plot(axes: Axes, title: str, metrics: Metrics, labels: Mapping[str, str]) -> None:
    samples = _column(metrics, "samples")
    for index, (key, label) in enumerate(labels.items()):
        style = ("-", "--", ":")[index // 10 % 3] if len(samples) > 1 else "o"
        axes.plot(samples, _column(metrics, key), style, color=colormaps["tab10"](index % 10), lw=1.4, label=label)
    axes.set_title(title, loc="left")
    axes.set_xlabel("samples")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(color="0.9")


def _draw_endings(axes: Axes, endings: Mapping[str, float]) -> None:
    reasons = sorted(endings, key=lambda reason: endings[reason])
    shares = np.array([endings[reason] for reason in reasons]) / (sum(endings.values()) or 1)
    axes.bar_label(axes.barh(range(len(reasons)), shares, 0.6, color="0.45"), [f"{s:.0%}" for s in shares], padding=3)
    axes.set_yticks(range(len(reasons)), reasons)
    axes.set(xlim=(0, 1.25), xticks=[])
    axes.set_title("Why episodes ended", loc="left")
