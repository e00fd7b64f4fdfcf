"""One stride from the side and from the front, over the footfalls of the whole take."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from ...solver.files import PathLike, replacing
from ...solver.posing import Array
from ...solver.take import Take
from .drawing import SIDE_COLOURS, Camera, draw_frame, extent, framed, ruling_step
from .motion import Footfalls, Motion, spells

DPI = 100
WIDTH = 1800  # pixels
MOMENTS = 8
_TALLEST_PANEL = 400  # pixels
_SKATING = 0.1  # of the creature's speed


def write_filmstrip(take: Take, path: PathLike) -> None:
    strip = Filmstrip(take)
    figure = Figure(figsize=(WIDTH / DPI, strip.height / DPI), layout="constrained")
    strip.draw(figure)
    save_figure(figure, path)


def save_figure(figure: Figure, path: PathLike) -> None:
    kind = Path(path).suffix[1:].lower()
    with replacing(path) as partial:
        figure.savefig(partial, format=kind if kind in {"jpeg", "jpg", "pdf", "svg"} else "png", dpi=DPI)


class Filmstrip:
    def __init__(self, take: Take) -> None:
        self.motion = motion = Motion(take)
        self.frames, self.subject = _telling_frames(motion)
        heading = motion.heading(self.frames)
        self.sheets = [self._sheet(heading - math.pi / 2, may_wrap=True), self._sheet(heading, may_wrap=False)]
        self.heights = [*(len(sheet) for sheet, _ in self.sheets), 28 * (len(motion.footfalls) + 1), 90]
        self.height = sum(self.heights) + 130  # pixels, with the titles and scales

    def draw(self, figure: Figure | SubFigure) -> None:
        above, below = self.heights[:2], self.heights[2:]
        pictures, charts = figure.subfigures(2, squeeze=False, height_ratios=[sum(above) + 40, sum(below) + 90])[:, 0]
        side, front = pictures.subplots(2, height_ratios=above)
        falls, curves = charts.subplots(2, height_ratios=below)
        time = self.motion.take.time
        for axes, (sheet, corners) in zip((side, front), self.sheets, strict=True):
            axes.imshow(sheet, interpolation="antialiased")
            axes.set_axis_off()
            for frame, (x, y) in zip(self.frames, corners, strict=True):
                axes.text(x + 6, y + 4, f"{time[frame]:.2f} s", va="top", size=11, color="0.3")
        key = f"left is blue, right is yellow, green is load, a floor block is {ruling_step(self.motion):g} m"
        side.set_title(f"{self._headline()}.  Shown: {self.subject} ({key})", loc="left", size=13)
        self._draw_footfalls(falls)
        self._draw_curves(curves)
        for axes in (falls, curves):
            axes.axvspan(time[self.frames[0]], time[self.frames[-1]], color="0.92", zorder=0)
            axes.set_xlim(time[0], time[-1])

    def _sheet(self, azimuth: float, may_wrap: bool) -> tuple[Array, list[tuple[int, int]]]:
        """The chosen frames side by side, and the corner of each. A long creature gets two rows."""
        motion = self.motion
        cameras = [Camera(motion.centres[frame] * (1, 1, 0), azimuth, 0.0) for frame in self.frames]
        low, high = extent(motion, self.frames, cameras)
        span = high - low
        low, high = low - span * (0.04, 0.1), high + span * (0.04, 0.09)
        columns = MOMENTS // 2 if may_wrap and span[0] > 0.8 * span[1] else MOMENTS
        width = WIDTH // columns
        scale = min(np.array([width, _TALLEST_PANEL if may_wrap else 0.7 * _TALLEST_PANEL]) / (high - low))
        height = max(round(scale * (high - low)[1]), 40)
        sheet = np.full((MOMENTS // columns * height, columns * width, 3), 255, np.uint8)
        corners = [(index % columns * width, index // columns * height) for index in range(MOMENTS)]
        for frame, camera, (x, y) in zip(self.frames, cameras, corners, strict=True):
            panel = draw_frame(motion, frame, framed(camera, low, high, scale, (width - 4, height)), pushes=True)
            sheet[y : y + height, x : x + width - 4] = panel
        return sheet, corners

    def _speed(self) -> float:
        centres, time = self.motion.centres, self.motion.take.time
        return float(np.linalg.norm((centres[-1] - centres[0])[:2]) / (time[-1] - time[0]))

    def _headline(self) -> str:
        take = self.motion.take
        name = ", ".join(filter(None, (take.creature.name, take.task))).replace("$", r"\$")
        airborne = np.mean(take.contacts.sum(1) <= 0)
        return f"{name}: {self._speed():.2f} m/s, {airborne:.0%} in the air"

    def _draw_footfalls(self, axes: Axes) -> None:
        motion, time = self.motion, self.motion.take.time
        limit = _SKATING * self._speed() + 0.01 * motion.take.creature.height

        def bars(flags: Array, row: float, thickness: float, colour: object) -> None:
            edges = np.append(time, time[-1])[spells(flags)]
            axes.broken_barh([(a, b - a) for a, b in edges], (row - thickness / 2, thickness), color=colour, lw=0)

        for row, foot in enumerate(motion.footfalls):
            bars(foot.down, row, 0.8, np.array(SIDE_COLOURS[foot.side]) / 290)
            bars(foot.down & (foot.slip > limit), row, 0.3, "crimson")
        bars(motion.stumbles, len(motion.footfalls), 0.8, "0.2")
        labels = [*(_describe(foot, np.ptp(time)) for foot in motion.footfalls), "any other body"]
        axes.set_yticks(range(len(labels)), labels, parse_math=False)
        axes.set_ylim(len(labels) - 0.5, -0.5)
        axes.tick_params(labelbottom=False)
        axes.set_title(f"Footfalls (red: sliding faster than {limit:.2g} m/s)", loc="left", size=11)

    def _draw_curves(self, axes: Axes) -> None:
        centres, time = self.motion.centres, self.motion.take.time
        axes.plot(time, np.linalg.norm(np.gradient(centres[:, :2], time, axis=0), axis=1), lw=1, label="speed, m/s")
        axes.plot(time, centres[:, 2], lw=1, label="height, m")
        axes.set_ylim(bottom=0)
        axes.set_xlabel("seconds")
        axes.legend(title="centre of mass", loc="center right", bbox_to_anchor=(-0.04, 0.5), frameon=False)


def _describe(foot: Footfalls, seconds: float) -> str:
    slip = foot.slip[foot.down].mean() if foot.down.any() else 0.0
    steps = np.count_nonzero(foot.down[1:] & ~foot.down[:-1]) / seconds
    return f"{foot.name[:24]}: {foot.down.mean():.0%} down, {steps:.1f} steps/s, slip {slip:.2f} m/s"


def _telling_frames(motion: Motion) -> tuple[Array, str]:
    """The frames that say most about the take, and what they are of."""
    time, creature = motion.take.time, motion.take.creature

    def between(start: float, end: float, closed: bool = True) -> Array:
        times = np.linspace(max(start, time[0]), min(end, time[-1]), MOMENTS, endpoint=closed)
        return np.array([motion.frame_at(seconds) for seconds in times])

    rise = motion.centres[:, 2] - motion.centres[0, 2]
    if rise.max() > 0.18 * creature.height:
        peak, reach = time[rise.argmax()], 2 * creature.time_scale
        return between(peak - reach, peak + reach), "the highest leap"
    if creature.legs and motion.stumbles[-1] and not motion.stumbles[0]:
        fall = time[motion.stumbles.argmax()]
        return between(fall - 5 * creature.time_scale, fall + creature.time_scale / 2), "the fall"
    for foot in motion.footfalls:
        swings = np.append(time, time[-1])[spells(~foot.down)]
        landings = swings[swings[:, 1] - swings[:, 0] > 0.3 * creature.time_scale, 1]  # a bounce is not a step
        if len(landings) >= 4:
            middle = len(landings) // 2
            start, end = landings[middle - 1 : middle + 1]
            return between(start, end, closed=False), f"one stride of {end - start:.2f} s"
    return between(time[0], time[-1]), "the whole take"
