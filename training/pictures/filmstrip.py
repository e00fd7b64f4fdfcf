"""One stride or move from the side and from the front, over the footfalls of the whole take."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from ...solver.body.creature import EARTH_GRAVITY
from ...solver.errors import rounded
from ...solver.files.atomic import PathLike, replacing
from ...solver.mechanics.interpolation import runs
from ...solver.mechanics.posing import Array
from ...solver.take import Take
from .camera import Camera, extent, framed
from .drawing import SIDE_COLOURS, draw_frame
from .floor import ruling_step
from .motion import Footfalls, TakeView

KINDS = ("png", "jpeg", "jpg", "pdf", "svg")
DPI = 100
WIDTH = 1800  # pixels
MOMENTS = 8  # twice as many of a one-off move, from the side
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
        figure.savefig(partial, format=kind if kind in KINDS else "png", dpi=DPI)


class Filmstrip:
    def __init__(self, take: Take) -> None:
        self.motion = motion = TakeView(take)
        self.frames, self.subject = _telling_frames(motion)
        heading, elevation = motion.heading(self.frames), 0.0
        side, front = heading - math.pi / 2, heading
        if (downhill := motion.downhill) is not None:  # from the front, a wall would hide it
            side, front, elevation = downhill + math.pi / 2, downhill, math.asin(motion.up(0)[2])
        fewer = self.frames[:: len(self.frames) // MOMENTS]
        self.sheets = [self._sheet(self.frames, side, 0, may_wrap=True), self._sheet(fewer, front, elevation, False)]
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
            for frame, x, y in corners:
                axes.text(x + 6, y + 4, f"{time[frame]:.2f} s", va="top", size=11, color="0.3")
        key = f"left is blue, right is yellow, green is load, a floor block is {ruling_step(self.motion):g} m"
        key += ", the clip is pale green" * bool(self.motion.take.imitated)
        side.set_title(f"{self._headline()}.  Shown: {self.subject} ({key})", loc="left", size=13)
        self._draw_footfalls(falls)
        self._draw_curves(curves)
        for axes in (falls, curves):
            axes.axvspan(time[self.frames[0]], time[self.frames[-1]], color="0.92", zorder=0)
            axes.set_xlim(time[0], time[-1])

    def _sheet(
        self, frames: Array, azimuth: float, elevation: float, may_wrap: bool
    ) -> tuple[Array, list[tuple[int, int, int]]]:
        """The frames side by side, and each with its corner. A long creature gets more rows."""
        motion = self.motion
        cameras = [Camera(motion.track[frame], azimuth, elevation) for frame in frames]
        low, high = extent(motion, frames, cameras)
        span = high - low
        low, high = low - span * (0.04, 0.1), high + span * (0.04, 0.09)
        columns = MOMENTS // 2 if may_wrap and span[0] > 0.8 * span[1] * len(frames) / MOMENTS else MOMENTS
        width = WIDTH // columns
        scale = min(np.array([width, _TALLEST_PANEL if may_wrap else 0.7 * _TALLEST_PANEL]) / (high - low))
        height = max(round(scale * (high - low)[1]), 40)
        sheet = np.full((len(frames) // columns * height, columns * width, 3), 255, np.uint8)
        corners = [(int(frame), i % columns * width, i // columns * height) for i, frame in enumerate(frames)]
        for camera, (frame, x, y) in zip(cameras, corners, strict=True):
            panel = draw_frame(motion, frame, framed(camera, low, high, scale, (width - 4, height)), pushes=True)
            sheet[y : y + height, x : x + width - 4] = panel
        return sheet, corners

    def _speed(self) -> float:
        centres, time = self.motion.centres, self.motion.take.time
        return float(self.motion.along_ground(centres[-1] - centres[0]) / (time[-1] - time[0]))

    def _headline(self) -> str:
        take = self.motion.take
        name = ", ".join(filter(None, (take.creature.name, take.task))).replace("$", r"\$")
        airborne = np.mean(take.contacts.sum(1) <= 0)
        tilt = math.degrees(math.acos(self.motion.up(0)[2]))
        return f"{name}: {self._speed():.2f} m/s, {airborne:.0%} in the air" + f", on {tilt:.0f}°" * (tilt >= 0.5)

    def _draw_footfalls(self, axes: Axes) -> None:
        motion, time = self.motion, self.motion.take.time
        limit = _SKATING * self._speed() + 0.01 * motion.take.creature.height

        def bars(flags: Array, row: float, thickness: float, colour: object) -> None:
            axes.broken_barh(
                [(a, b - a) for a, b in _spans(time, flags)], (row - thickness / 2, thickness), color=colour, lw=0
            )

        for row, foot in enumerate(motion.footfalls):
            bars(foot.down, row, 0.8, np.array(SIDE_COLOURS[foot.side]) / 290)
            bars(foot.down & (foot.slip > limit), row, 0.3, "crimson")
        bars(motion.stumbles, len(motion.footfalls), 0.8, "0.2")
        labels = [*(_describe(foot, np.ptp(time)) for foot in motion.footfalls), "any other body"]
        axes.set_yticks(range(len(labels)), labels, parse_math=False)
        axes.set_ylim(len(labels) - 0.5, -0.5)
        axes.tick_params(labelbottom=False)
        axes.set_title(f"Footfalls (red: sliding faster than {rounded(limit)} m/s)", loc="left", size=11)

    def _draw_curves(self, axes: Axes) -> None:
        centres, time = self.motion.centres, self.motion.take.time
        axes.plot(time, self.motion.along_ground(np.gradient(centres, time, axis=0)), lw=1, label="speed, m/s")
        axes.plot(time, self.motion.clearances, lw=1, label="height, m")
        axes.set_ylim(bottom=0)
        axes.set_xlabel("seconds")
        axes.legend(title="centre of mass", loc="center right", bbox_to_anchor=(-0.04, 0.5), frameon=False)


def _describe(foot: Footfalls, seconds: float) -> str:
    slip = foot.slip[foot.down].mean() if foot.down.any() else 0.0
    steps = np.count_nonzero(foot.down[1:] & ~foot.down[:-1]) / seconds
    return f"{foot.name[:24]}: {foot.down.mean():.0%} down, {steps:.1f} steps/s, slip {slip:.2f} m/s"


def _telling_frames(motion: TakeView) -> tuple[Array, str]:
    """The frames that say most about the take, and what they are of."""
    time, creature = motion.take.time, motion.take.creature

    def between(start: float, end: float, closed: bool = True, count: int = MOMENTS) -> Array:
        times = np.linspace(max(start, time[0]), min(end, time[-1]), count, endpoint=closed)
        return np.array([motion.frame_at(seconds) for seconds in times])

    beat, standing = creature.time_scale, motion.clearances > 0.9 * motion.stance_height
    if (clip := motion.take.imitated) and clip.cycle:
        start = max(time[-1] // clip.seconds // 2, 0) * clip.seconds
        return between(start, start + clip.seconds, closed=False), "one cycle of the clip"
    if clip:
        return between(0, clip.seconds + beat, count=2 * MOMENTS), "the clip"
    if not standing[0] and motion.stumbles[time < time[0] + 2 * beat].any() and motion.downhill is None:
        risen = standing & ~motion.stumbles
        return between(0, time[risen.argmax() if risen.any() else -1] + beat, count=2 * MOMENTS), "getting up"
    rise = motion.clearances - max(motion.clearances[0], motion.stance_height)
    flying = (motion.loads.sum(1) <= 0)[rise.argmax()] and motion.take.is_one_off
    if (rise.max() > 0.18 * creature.height or flying) and motion.downhill is None:
        peak, reach = time[rise.argmax()], math.sqrt(2 * max(rise.max(), 0) / EARTH_GRAVITY) + 2.2 * beat
        return between(peak - reach, peak + reach, count=2 * MOMENTS), "the highest leap"
    down = motion.stumbles | (motion.loads.sum(1) <= 0) & (motion.downhill is not None)
    if creature.legs and down[-1] and not down[time < time[0] + beat].all():
        fall = time[runs(down)[-1][0] if motion.downhill is not None else down.argmax()]
        return between(fall - 5 * beat, fall + beat / 2), "the fall"
    for foot in motion.footfalls:
        swings = _spans(time, ~foot.down)
        landings = swings[swings[:, 1] - swings[:, 0] > 0.3 * beat, 1]  # a bounce is not a step
        if len(landings) >= 4:
            middle = len(landings) // 2
            start, end = landings[middle - 1 : middle + 1]
            return between(start, end, closed=False), f"one stride of {end - start:.2f} s"
    return between(time[0], time[-1]), "the whole take"


def _spans(time: Array, flags: Array) -> Array:
    """(runs, 2): when each unbroken run of true flags starts and ends."""
    return np.reshape([(time[run[0]], time[min(run[-1] + 1, len(time) - 1)]) for run in runs(flags)], (-1, 2))
