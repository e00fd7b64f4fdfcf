"""An animated GIF of a take, from a camera that follows the creature."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ...solver.files.atomic import PathLike, replacing
from ...solver.mechanics.posing import Array
from ...solver.take import Take
from .camera import Camera, extent, framed
from .drawing import draw_frame
from .motion import TakeView

FRAME_RATE = 20  # a GIF counts time in hundredths of a second
SIZE = (480, 320)
MOST_SECONDS = 60
KINDS = {".gif": "GIF", ".png": "PNG", ".webp": "WEBP"}  # all three can be animated


def write_gif(take: Take, path: PathLike, progress: Callable[[float], None] = lambda share: None) -> None:
    """Film the take, or the first minute of a longer one."""
    motion = TakeView(take)
    times = take.time[0] + np.arange(0, min(np.ptp(take.time), MOST_SECONDS), 1 / FRAME_RATE)
    frames = np.array([motion.frame_at(time) for time in times])
    azimuth = motion.heading(frames[:1]) - math.radians(55)
    if (downhill := motion.downhill) is not None:  # from the front, a wall would hide it
        azimuth = downhill + math.radians(60)
    track = steadied(motion.track[frames], FRAME_RATE // 2)
    cameras = [Camera(target, azimuth, math.radians(20)) for target in track]
    low, high = extent(motion, frames, cameras)
    scale = 0.86 * min(SIZE / (high - low))
    cameras = [framed(camera, low, high, scale, SIZE) for camera in cameras]
    images = []
    for frame, camera in zip(frames, cameras, strict=True):
        images.append(draw_frame(motion, frame, camera))
        progress(len(images) / len(frames))
    save_gif(images, path, FRAME_RATE)


def steadied(track: Array, reach: int) -> Array:
    """A camera's path: (frames, 3), averaged over `reach` frames each way, so that it does not sway with each step."""
    padded = np.pad(track, ((reach, reach), (0, 0)), mode="reflect", reflect_type="odd")
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0).mean(-1)


def save_gif(images: Sequence[Image.Image], path: PathLike, frame_rate: float, colours: int = 64) -> None:
    # One palette and no dithering: nothing flickers, and the file packs well.
    sampled = np.concatenate([np.asarray(image) for image in images[:: math.ceil(len(images) / 6)]])
    palette = Image.fromarray(sampled).quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    with replacing(path) as partial:
        kind = KINDS.get(Path(path).suffix.lower(), "GIF")
        first.save(partial, kind, save_all=True, append_images=rest, duration=1000 / frame_rate, loop=0, optimize=False)
