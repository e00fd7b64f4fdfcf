"""A multilayer perceptron that learns on the CPU, in kernels of our own. `mlp.Perceptron` plays the same weights.

Given mirrors, it answers a mirrored input with the mirrored output, so each sample teaches both sides. The sums of
twin units then depend only on sums, and their differences on differences, which halves the arithmetic.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from ...solver.mechanics.posing import Array
from ...solver.runtime import aligned_zeros
from ...solver.runtime.threads import ThreadPool
from ..tasks.symmetry import Mirror
from .kernels.perceptron import ROWS, backward, forward
from .kernels.tiles import PAIR, TILE
from .mlp import Perceptron
from .network import Network
from .trainable import Mirrors, Weights, first_layers

CHUNK = 512  # samples. Each has a gradient of its own, so that their sum is the same on any number of threads


class CompiledMlp:
    state_size = 0  # it remembers nothing between steps

    def __init__(
        self, sizes: Sequence[int], mirrors: Mirrors | None, output_gain: float, rng: np.random.Generator, threads: int
    ) -> None:
        self.weights, self._sizes = Weights(*first_layers(sizes, mirrors, output_gain, rng)), sizes
        if mirrors and not any(size % 2 for size in sizes[1:-1]):
            hidden = (Mirror(np.arange(size)[::-1], np.ones(size)) for size in sizes[1:-1])
            levels = [_halves(each) for each in (mirrors[0], *hidden, mirrors[1])]
        else:
            levels = [_halves(Mirror(np.arange(size), np.ones(size))) for size in sizes]
        first, last = np.vstack(levels[0]), np.vstack(levels[-1])
        self._terms, self._slope_terms = (_two_terms(first), _two_terms(last.T)), _two_terms(last)
        self._blocks, self._to_kernel, self._from_kernel, self._units = _layout(levels, self.weights.starts)
        self.threads, self._pools = threads, dict[tuple[int, int], ThreadPool]()
        self._packed, self._slopes = (aligned_zeros((threads, CHUNK * self._units)) for _ in range(2))
        self._kept = aligned_zeros((0, CHUNK * self._units))
        self.refresh()

    def refresh(self) -> None:
        values = self._to_kernel @ self.weights.vector
        self._biases, self._factors = values[: self._units], values[self._units :]
        if PAIR == 1:
            self._factors = ((self._factors.view(np.uint32) + 0x8000) >> 16).astype(np.uint16).view(np.float32)

    def forward(self, senses: Array, state: Array, fresh: Array, learning: bool = False) -> tuple[Array, Array]:
        given = _whole_tiles(senses)
        count, outputs = given.shape[1], np.empty((self._sizes[-1], given.shape[1]), np.float32)
        if learning and len(self._kept) * CHUNK < count:
            self._kept = aligned_zeros((-(-count // CHUNK), CHUNK * self._units))

        def run(thread: int, first: int, end: int) -> None:
            for chunk in range(first, end):
                units, span = self._kept[chunk] if learning else self._slopes[thread], _span(chunk, count)
                network = self._terms, self._blocks, self._factors, self._biases
                forward(given, span[0], span[1], *network, units, self._packed[thread], outputs)

        self._pool(count, learning).run(run)
        return outputs[:, : senses[0].size].reshape(-1, *senses.shape[1:]), state

    def backward(self, slopes: Array) -> Array:
        given = _whole_tiles(slopes)
        count = given.shape[1]
        gradients = np.zeros((-(-count // CHUNK), self._from_kernel.shape[1]), np.float32)

        def run(thread: int, first: int, end: int) -> None:
            for chunk in range(first, end):
                network = self._slope_terms, self._blocks, self._factors, self._units
                space = self._kept[chunk], self._slopes[thread], self._packed[thread]
                begin, stop = _span(chunk, count)
                backward(given, begin, stop, *network, *space, gradients[chunk])

        self._pool(count, True).run(run)
        return np.asarray(self._from_kernel @ gradients.sum(0))

    def played(self) -> Network:
        arrays = self.weights.split(self.weights.vector.copy())
        return Perceptron.from_arrays(arrays, self._sizes[0], self._sizes[-1])

    def _pool(self, samples: int, learning: bool) -> ThreadPool:
        """The actor and the critic learn at the same time, so each takes half the threads."""
        chunks = -(-samples // CHUNK)
        key = chunks, min(max(self.threads // (1 + learning), 1), chunks)
        if key not in self._pools:
            self._pools[key] = ThreadPool(*key)
        return self._pools[key]


def _span(chunk: int, count: int) -> tuple[int, int]:
    return chunk * CHUNK, min(chunk * CHUNK + CHUNK, count)


def _whole_tiles(values: Array) -> Array:
    flat = values.reshape(len(values), -1)
    spare = -flat.shape[1] % TILE
    return np.ascontiguousarray(np.pad(flat, ((0, 0), (0, spare))) if spare else flat, np.float32)


def _halves(mirror: Mirror) -> list[Array]:
    """Orthonormal rows that make a level's even units, which a mirror leaves alone, and its odd ones."""
    same = np.eye(len(mirror.order))
    image, firsts = same[mirror.order] * mirror.signs[:, None], np.arange(len(same)) <= mirror.order
    halves = [rows[firsts & rows.any(1)] for rows in (same + image, same - image)]
    return [np.pad(rows / np.linalg.norm(rows, axis=1)[:, None], ((0, -len(rows) % ROWS), (0, 0))) for rows in halves]


def _two_terms(matrix: Array) -> Array:
    """For a matrix with at most two numbers in a row: (rows, 4), their columns and then themselves."""
    matrix = np.pad(matrix, ((0, 0), (0, 1)))
    columns = np.argsort(-abs(matrix), 1)[:, :2]
    factors = np.take_along_axis(matrix, columns, 1)
    return np.c_[np.where(factors, columns, columns[:, :1] * (factors[:, :1] != 0)), factors].astype(np.float32)


def _layout(levels: list[list[Array]], starts: Array) -> tuple[Array, sparse.csr_array, sparse.csr_array, int]:
    """The kernels' table of blocks, the maps from the weights to theirs and from their gradient, and the units."""

    def placed(part: sparse.sparray, array: int) -> sparse.csr_array:
        return sparse.csr_array(part @ sparse.eye_array(part.shape[1], starts[-1], k=starts[array]))

    firsts = np.cumsum([0, *(len(half) for level in levels for half in level)])
    biases = [placed(sparse.csr_array(np.vstack(level)), 2 * number + 1) for number, level in enumerate(levels[1:])]
    biases.insert(0, sparse.csr_array((firsts[2], starts[-1])))
    blocks, factors, plain, at, gradient = [], [], [], 0, firsts[-1]
    for number, (before, after) in enumerate(pairwise(levels)):
        for half, (sources, targets) in enumerate(zip(before, after, strict=True)):
            plain.append(placed(sparse.kron(sparse.csr_array(targets), sparse.csr_array(sources)), 2 * number))
            places = np.arange(len(targets) * len(sources)).reshape(len(targets), len(sources))
            ways = (places, places.T) if number else (places,)
            factors += [plain[-1][_in_kernel_order(each)] for each in ways]
            size, unit = places.size * PAIR // 2, 2 * number + half
            blocks.append((firsts[unit], len(sources), firsts[unit + 2], len(targets), at, at + size, gradient))
            at, gradient = at + size * len(ways), gradient + places.size
    there, back = sparse.vstack(biases + factors), sparse.vstack(biases + plain).T
    return np.reshape(blocks, (-1, 2, 7)), *(sparse.csr_array(m, dtype="f") for m in (there, back)), int(firsts[-1])  # type: ignore[return-value]


def _in_kernel_order(places: Array) -> Array:
    rows, columns = places.shape
    return places.reshape(rows // ROWS, ROWS, columns // 2, 2).swapaxes(1, 2).ravel()
