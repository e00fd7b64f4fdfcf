"""Long work as generators that yield how far they are, so that a caller can show progress or stop them."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

Result = TypeVar("Result")
Steps = Generator[float, None, Result]  # yields the share that is done, from 0 to 1
Progress = Callable[[float], None] | None


def within(start: float, end: float, steps: Steps[Result]) -> Steps[Result]:
    """Run `steps` as the part of a larger job from `start` to `end`."""
    with closing(steps):
        while True:
            try:
                share = next(steps)
            except StopIteration as stop:
                return stop.value
            yield start + (end - start) * share


def finish(steps: Steps[Result], progress: Progress = None) -> Result:
    with closing(steps):
        while True:
            try:
                share = next(steps)
            except StopIteration as stop:
                return stop.value
            if progress:
                progress(share)
