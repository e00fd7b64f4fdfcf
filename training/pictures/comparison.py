"""A comparison on one page: how each run learned, what it scored, and why its episodes ended."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from ...solver.files.atomic import PathLike
from .filmstrip import DPI, save_figure

if TYPE_CHECKING:
    from ..evaluation.comparison import Comparison, Side

_COLOURS = ("#0072b2", "#d55e00")
_SIZE = (1300, 440)  # pixels


def write_comparison(path: PathLike, comparison: "Comparison") -> None:
    figure = Figure(figsize=(_SIZE[0] / DPI, _SIZE[1] / DPI), layout="constrained")
    figure.suptitle(comparison.verdict, size=13, weight="bold")
    learning, scores, falls = figure.subplots(1, 3, width_ratios=(4, 3, 3))
    sides = comparison.a, comparison.b
    for index, (side, colour) in enumerate(zip(sides, _COLOURS, strict=True)):
        for curve in filter(None, side.curves):
            learning.plot(*zip(*curve, strict=True), "-" if len(curve) > 1 else "o", color=colour, lw=0.9, alpha=0.6)
        _draw_scores(scores, index, side, colour)
    learning.set(xlabel="samples", ylim=(-0.02, 1.02))
    learning.xaxis.set_major_formatter(EngFormatter(sep=""))
    learning.set_title("Score in training, for each run", loc="left")
    scores.set_xticks((0, 1), ("A", "B"))
    scores.set(xlim=(-0.6, 1.6), xlabel=comparison.test.describe())
    scores.set_title("Held-out score, IQM and 95% interval", loc="left")
    _draw_falls(falls, sides)
    for axes in (learning, scores):
        axes.grid(color="0.9")
        axes.set_axisbelow(True)
    for text in figure.legend(loc="outside lower center", ncols=2, frameon=False).get_texts():
        text.set_parse_math(False)
    save_figure(figure, path)


def _draw_scores(axes: Axes, index: int, side: "Side", colour: str) -> None:
    spread = index - 0.15 + np.linspace(-0.1, 0.1, len(side.scores) + 2)[1:-1]
    name = side.name if len(side.name) <= 50 else "…" + side.name[-49:]
    label = f"{'AB'[index]}: {name} ({len(side.scores)} run{'s' * (len(side.scores) > 1)})"
    axes.plot(spread, side.scores, "o", color=colour, ms=5, alpha=0.7, label=label)
    if side.score.interval:
        low, high = side.score.interval
        axes.fill_between((index + 0.05, index + 0.3), low, high, color=colour, alpha=0.3, lw=0)
    axes.hlines(side.score.value, index + 0.05, index + 0.3, color=colour, lw=2)


def _draw_falls(axes: Axes, sides: tuple["Side", "Side"]) -> None:
    rules = list(dict.fromkeys(rule for side in sides for rule in side.falls))
    axes.set_title("Falls, by cause", loc="left")
    if not rules:
        axes.text(0.5, 0.5, "No episode ended in a fall", ha="center", color="0.4", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        return
    for side, colour, offset in zip(sides, _COLOURS, (-0.2, 0.2), strict=True):
        shares = [side.falls.get(rule, 0.0) for rule in rules]
        bars = axes.barh(np.arange(len(rules)) + offset, shares, 0.38, color=colour)
        axes.bar_label(bars, [f"{share:.1%}" for share in shares], padding=3)
    axes.set_yticks(range(len(rules)), rules)
    axes.set(xlabel="of all episodes", ylim=(max(len(rules), 3) - 0.4, -0.6))
    axes.margins(x=0.25)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
