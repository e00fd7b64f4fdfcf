"""The pieces of a matrix product, with a sample to a lane.

Products take their factors two at a time. Where the processor can, a pair is two bfloat16 numbers in one lane, and
one instruction multiplies both and adds them in float32.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from ....solver.kernels.bridge import WideType, pack, unpack, wide
from ....solver.kernels.lanes import INTEGERS, VECTOR, Lanes, Mask, Real, Wide, code, emitting_to, lanes, select
from ....solver.kernels.target import HAS_BFLOAT16, WIDTH
from ....solver.mechanics.posing import Array

VECTORS = WIDTH // 4  # in a tile: four tiles of sums, and their factors, fill the registers
TILE = VECTORS * WIDTH  # samples
PAIR = 1 if HAS_BFLOAT16 else 2  # numbers of memory


class _Vectors(Wide):
    count: ClassVar[int]

    def __init__(self, parts: list[Lanes]) -> None:
        self.parts = parts

    @classmethod
    def size(cls) -> int:
        return cls.count

    @classmethod
    def assemble(cls, vectors: Iterator[ir.Value]) -> Self:
        return cls([Lanes(next(vectors)) for _ in range(cls.count)])

    def vectors(self) -> list[ir.Value]:
        return [part.vector for part in self.parts]


class Tile(_Vectors):
    count = VECTORS

    def __add__(self, other: Tile) -> Tile:
        return Tile([a + b for a, b in zip(self.parts, other.parts, strict=True)])

    def __sub__(self, other: Tile) -> Tile:
        return Tile([a - b for a, b in zip(self.parts, other.parts, strict=True)])

    def __mul__(self, factor: Real) -> Tile:
        return Tile([part * factor for part in self.parts])


class Pair(_Vectors):
    count = PAIR


class Pairs(_Vectors):
    """One for each vector of a tile."""

    count = VECTORS * PAIR


@wide
def filled(value: Real) -> Tile:
    return Tile([lanes(value)] * VECTORS)


@wide
def where_positive(test: Tile, values: Tile) -> Tile:
    masks: list[Mask] = [part > 0.0 for part in test.parts]
    return Tile([select(mask, part, 0.0) for mask, part in zip(masks, values.parts, strict=True)])


@wide
def pair(first: Lanes, second: Lanes) -> Pair:
    if not HAS_BFLOAT16:
        return Pair([first, second])
    low, high = (code().add(code().bitcast(each.vector, INTEGERS), _bits(0x8000)) for each in (first, second))
    both = code().or_(code().lshr(low, _bits(16)), code().and_(high, _bits(-0x10000)))
    return Pair([Lanes(code().bitcast(both, VECTOR))])


def _bits(number: int) -> ir.Value:
    return INTEGERS([number] * WIDTH)


@wide
def pairs(first: Tile, second: Tile) -> Pairs:
    return Pairs([part for a, b in zip(first.parts, second.parts, strict=True) for part in pair(a, b).parts])


@wide
def plus_products(sums: Tile, factor: Pair, factors: Pairs) -> Tile:
    if not HAS_BFLOAT16:
        (a, b), each = factor.parts, zip(sums.parts, factors.parts[::2], factors.parts[1::2], strict=True)
        return Tile([total + a * x + b * y for total, x, y in each])
    kind, name = ir.FunctionType(VECTOR, [VECTOR, INTEGERS, INTEGERS]), "llvm.x86.avx512bf16.dpbf16ps.512"
    function = cgutils.get_or_insert_function(code().module, kind, name)
    shared, *own = (code().bitcast(each, INTEGERS) for each in (*factor.vectors(), *factors.vectors()))
    return Tile([Lanes(code().call(function, [a, b, shared])) for a, b in zip(sums.vectors(), own, strict=True)])


def _place(context: Any, builder: ir.IRBuilder, kind: Any, array: ir.Value, index: ir.Value) -> ir.Value:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


def loader(kind: type[Wide], broadcast: bool = False) -> Callable[[Array, int], Any]:
    """For kernels: a function that reads this kind from a float32 array, at an index into its memory."""

    @intrinsic
    def load(typing_context: Any, array: Any, index: Any) -> Any:
        def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
            first = _place(context, builder, array, *values)
            first = first if broadcast else builder.bitcast(first, VECTOR.as_pointer())
            found = [builder.load(builder.gep(first, [cgutils.int32_t(i)]), align=4) for i in range(kind.size())]
            with emitting_to(builder):
                vectors = (Lanes.broadcast(each).vector if broadcast else each for each in found)
                return pack(context, builder, kind.assemble(vectors))

        return WideType(kind)(array, types.int64), lower

    return cast(Callable[[Array, int], Any], load)


def _store(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
        first = builder.bitcast(_place(context, builder, array, *values[:2]), VECTOR.as_pointer())
        for i, vector in enumerate(unpack(context, builder, value, values[2]).vectors()):
            builder.store(vector, builder.gep(first, [cgutils.int32_t(i)]), align=4)
        return context.get_dummy_value()

    return types.none(array, types.int64, value), lower


def _store_sums(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    """Stores one number for each vector: the sum of its lanes."""

    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
        first, kind = _place(context, builder, array, *values[:2]), ir.FloatType()
        signature, name = ir.FunctionType(kind, [kind, VECTOR]), f"llvm.vector.reduce.fadd.v{WIDTH}f32"
        function = cgutils.get_or_insert_function(builder.module, signature, name)
        for i, vector in enumerate(unpack(context, builder, value, values[2]).vectors()):
            total = builder.call(function, [kind(-0.0), vector], fastmath=("reassoc",))
            builder.store(total, builder.gep(first, [cgutils.int32_t(i)]))
        return context.get_dummy_value()

    return types.none(array, types.int64, value), lower


store = cast(Callable[[Array, int, Wide], None], intrinsic(_store))
store_sums = cast(Callable[[Array, int, Wide], None], intrinsic(_store_sums))
