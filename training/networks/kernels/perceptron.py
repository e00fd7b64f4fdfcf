"""A perceptron's forward and backward passes over a chunk of samples. `compiled_mlp` lays out what they read.

`units` holds a tile of samples for each unit, level after level from the senses to the outputs, and `slopes` likewise
the loss's derivatives. A level is an even half and an odd half, and no weight joins one kind to the other.
"""

from ....solver.kernels.algebra import splat
from ....solver.kernels.compiling import flush_denormals, inlined, kernel, restore_float_mode, stage
from ....solver.kernels.lanes import Lanes
from ....solver.kernels.target import WIDTH
from ....solver.mechanics.posing import Array
from .tiles import (
    PAIR,
    TILE,
    VECTORS,
    Pair,
    Pairs,
    Tile,
    filled,
    loader,
    pair,
    pairs,
    plus_products,
    store,
    store_sums,
    where_positive,
)

ROWS = 4  # of a product, that are worked out together. Every half level is padded to a multiple of it
# The columns of `blocks`, which has a row for each layer and half.
SOURCE, SOURCES, TARGET, TARGETS, WEIGHTS, TRANSPOSED, GRADIENT = range(7)

_lanes, _tile, _pair, _pairs, _weight = loader(Lanes), loader(Tile), loader(Pair), loader(Pairs), loader(Pair, True)
_PAIRS = PAIR * TILE


@stage
def _mix(given: Array, start: int, stride: int, terms: Array, made: Array, made_start: int, made_stride: int) -> None:
    """Each row that is made is a sum of two that are given: `terms` has their numbers, then their factors."""
    for row in range(len(terms)):
        first, second = (
            _tile(given, start + int(terms[row, 0]) * stride),
            _tile(given, start + int(terms[row, 1]) * stride),
        )
        store(made, made_start + row * made_stride, first * terms[row, 2] + second * terms[row, 3])


@stage
def _multiply(
    weights: Array, at: int, values: Array, source: int, sources: int, target: int, targets: int, packed: Array
) -> None:
    """Add the weights times some rows of `values` to some others."""
    for k in range(sources // 2):
        start = source + 2 * k * TILE
        store(packed, k * _PAIRS, pairs(_tile(values, start), _tile(values, start + TILE)))
    for row in range(target, target + targets * TILE, ROWS * TILE):
        a, b = _tile(values, row), _tile(values, row + TILE)
        c, d = _tile(values, row + 2 * TILE), _tile(values, row + 3 * TILE)
        for k in range(sources // 2):
            given = _pairs(packed, k * _PAIRS)
            a = plus_products(a, _weight(weights, at), given)
            b = plus_products(b, _weight(weights, at + PAIR), given)
            c = plus_products(c, _weight(weights, at + 2 * PAIR), given)
            d = plus_products(d, _weight(weights, at + 3 * PAIR), given)
            at += ROWS * PAIR
        store(values, row, a)
        store(values, row + TILE, b)
        store(values, row + 2 * TILE, c)
        store(values, row + 3 * TILE, d)


@stage
def _gate(units: Array, values: Array, first: int, evens: int, odds: int) -> None:
    """Zero `values` where `units` are not positive. Twins are the sum and the difference of an even and an odd row."""
    for even in range(first, first + evens * TILE, TILE):
        if odds:
            odd = even + evens * TILE
            a, b, x, y = _tile(units, even), _tile(units, odd), _tile(values, even), _tile(values, odd)
            left, right = where_positive(a + b, x + y), where_positive(a - b, x - y)
            store(values, even, (left + right) * 0.5)
            store(values, odd, (left - right) * 0.5)
        else:
            store(values, even, where_positive(_tile(units, even), _tile(values, even)))


@kernel
def forward(
    senses: Array, first: int, end: int, terms: tuple[Array, Array], blocks: Array, weights: Array, biases: Array,
    units: Array, packed: Array, outputs: Array,
) -> None:  # fmt: skip
    """`senses` and `outputs` are (rows, samples), and this does the samples from `first` to `end`."""
    float_mode, layers = flush_denormals(), len(blocks)
    for sample in range(first, end, TILE):
        tile = (sample - first) * len(biases)
        _mix(senses, sample, senses.shape[1], terms[0], units, tile, TILE)
        for unit in range(blocks[0, 0, TARGET], len(biases)):
            store(units, tile + unit * TILE, filled(splat(biases[unit])))
        for layer in range(layers):
            for half in range(2):
                block = blocks[layer, half]
                source, target = tile + block[SOURCE] * TILE, tile + block[TARGET] * TILE
                _multiply(weights, block[WEIGHTS], units, source, block[SOURCES], target, block[TARGETS], packed)
            if layer < layers - 1:
                even, odd = blocks[layer, 0], blocks[layer, 1]
                _gate(units, units, tile + even[TARGET] * TILE, even[TARGETS], odd[TARGETS])
        _mix(units, tile + blocks[-1, 0, TARGET] * TILE, TILE, terms[1], outputs, sample, outputs.shape[1])
    restore_float_mode(float_mode)


@inlined
def _pack_samples(
    values: Array, first: int, rows: int, tiles: int, size: int, together: int, packed: Array, at: int
) -> None:
    """Pairs of samples, for `together` rows at a time."""
    for group in range(first, first + rows, together):
        for tile in range(tiles):
            for vector in range(0, TILE, 2 * WIDTH):
                for row in range(group, group + together):
                    start = (tile * size + row) * TILE + vector
                    store(packed, at, pair(_lanes(values, start), _lanes(values, start + WIDTH)))
                    at += PAIR * WIDTH


@stage
def _weight_gradient(
    units: Array, slopes: Array, block: Array, tiles: int, size: int, packed: Array, gradient: Array
) -> None:
    sources, targets, steps, one = block[SOURCES], block[TARGETS], tiles * VECTORS // 2, PAIR * WIDTH
    behind = sources * steps * one
    _pack_samples(units, block[SOURCE], sources, tiles, size, VECTORS, packed, 0)
    _pack_samples(slopes, block[TARGET], targets, tiles, size, ROWS, packed, behind)
    for row in range(0, targets, ROWS):
        for column in range(0, sources, VECTORS):
            a = b = c = d = filled(splat(0.0))
            for k in range(steps):
                given, at = (
                    _pairs(packed, (column * steps + k * VECTORS) * one),
                    behind + (row * steps + k * ROWS) * one,
                )
                a = plus_products(a, _pair(packed, at), given)
                b = plus_products(b, _pair(packed, at + one), given)
                c = plus_products(c, _pair(packed, at + 2 * one), given)
                d = plus_products(d, _pair(packed, at + 3 * one), given)
            at = block[GRADIENT] + row * sources + column
            store_sums(gradient, at, a)
            store_sums(gradient, at + sources, b)
            store_sums(gradient, at + 2 * sources, c)
            store_sums(gradient, at + 3 * sources, d)


@kernel
def backward(
    given: Array, first: int, end: int, terms: Array, blocks: Array, weights: Array, size: int,
    units: Array, slopes: Array, packed: Array, gradient: Array,
) -> None:  # fmt: skip
    """From the derivatives by the outputs, as `forward` made them, to those by the biases and then the weights."""
    float_mode, tiles = flush_denormals(), (end - first) // TILE
    for sample in range(first, end, TILE):
        tile = (sample - first) * size
        _mix(given, sample, given.shape[1], terms, slopes, tile + blocks[-1, 0, TARGET] * TILE, TILE)
        for unit in range(blocks[0, 0, TARGET], blocks[-1, 0, TARGET]):
            store(slopes, tile + unit * TILE, filled(splat(0.0)))
        for layer in range(len(blocks) - 1, 0, -1):
            for half in range(2):
                block = blocks[layer, half]
                source, target = tile + block[SOURCE] * TILE, tile + block[TARGET] * TILE
                _multiply(weights, block[TRANSPOSED], slopes, target, block[TARGETS], source, block[SOURCES], packed)
            even, odd = blocks[layer, 0], blocks[layer, 1]
            _gate(units, slopes, tile + even[SOURCE] * TILE, even[SOURCES], odd[SOURCES])
    for unit in range(blocks[0, 0, TARGET], size):
        total = splat(0.0)
        for tile in range(tiles):
            for vector in range(0, TILE, WIDTH):
                total += _lanes(slopes, (tile * size + unit) * TILE + vector)
        store_sums(gradient, unit, total)
    for layer in range(len(blocks)):
        for half in range(2):
            _weight_gradient(units, slopes, blocks[layer, half], tiles, size, packed, gradient)
    restore_float_mode(float_mode)
