"""Threads that share the groups of a batch among them."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

Span = tuple[int, int]  # the first group, and one past the last
Work = Callable[[int, int, int], None]  # is given its thread's number and a span

SMALLEST_SPAN = 2  # a smaller one would cost more in Python than it could gain


class ThreadPool:
    """Each thread starts on most of a share of its own. The rest goes, in ever smaller spans, to whichever is free.

    Equal shares would leave every thread waiting for the slowest core, and for the creatures with the most contacts.
    """

    def __init__(self, groups: int, threads: int) -> None:
        self._executor = ThreadPoolExecutor(max(threads - 1, 1))  # it starts a thread only when given work
        self._own: list[Span] = []
        self._shared: list[Span] = []
        for first, end in pairwise(groups * thread // threads for thread in range(threads + 1)):
            own, *rest = pairwise(_ever_smaller(first, end)) if threads > 1 else [(first, end)]
            self._own.append(own)
            self._shared += rest
        self._shared.sort(key=lambda span: span[0] - span[1])

    def run(self, work: Work) -> None:
        """Returns when `work` has been called once for every group."""
        shared = iter(self._shared)  # the interpreter's lock makes sure that no span is taken twice

        def take_part(thread: int) -> None:
            work(thread, *self._own[thread])
            for span in shared:
                work(thread, *span)

        waiting = [self._executor.submit(take_part, each) for each in range(1, len(self._own))]
        try:
            take_part(0)
        finally:
            for each in waiting:
                each.result()


def _ever_smaller(first: int, end: int) -> Iterator[int]:
    """Bounds of spans that each take about two thirds of what is left."""
    yield first
    while (left := (end - first) // 3) >= SMALLEST_SPAN:
        yield (first := end - left)
    yield end
