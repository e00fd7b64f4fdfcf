"""`Lanes`: one float32 for each of WIDTH creatures, and the arithmetic on it.

The objects here exist only while a kernel compiles. Each operator writes the vector
instruction that it stands for, so the algebra built on them is ordinary, typed Python and
leaves nothing behind but straight-line code. `bridge` makes it callable from Numba.
"""

from __future__ import annotations

import dataclasses
import functools
import typing
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from llvmlite import ir
from numba.core import cgutils

from .target import WIDTH

VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_FUSE = ("contract", "nsz")  # multiply-adds may fuse, and adding zero is free; nothing may be reordered

_builders: list[ir.IRBuilder] = []


@contextmanager
def emitting_to(builder: ir.IRBuilder) -> Iterator[None]:
    _builders.append(builder)
    try:
        yield
    finally:
        _builders.pop()


def code() -> ir.IRBuilder:
    """Where instructions are being written."""
    return _builders[-1]


class Wide:
    """A value made of vectors. Subclasses are dataclasses whose fields are wide too."""

    @classmethod
    @functools.cache
    def members(cls) -> dict[str, type[Wide]]:
        return typing.get_type_hints(cls) if dataclasses.is_dataclass(cls) else {}

    @classmethod
    def size(cls) -> int:
        return sum(kind.size() for kind in cls.members().values()) or 1

    @classmethod
    def assemble(cls, vectors: Iterator[ir.Value]) -> Self:
        return cls(*(kind.assemble(vectors) for kind in cls.members().values()))

    def vectors(self) -> list[ir.Value]:
        parts = (getattr(self, name) for name in self.members())
        return [vector for part in parts for vector in (part if isinstance(part, Wide) else lanes(part)).vectors()]


class Mask(Wide):
    """True or false in each lane. It stands in for a branch."""

    def __init__(self, flags: ir.Value) -> None:
        self.flags = flags

    @classmethod
    def assemble(cls, vectors: Iterator[ir.Value]) -> Self:
        return cls(code().icmp_signed("<", code().bitcast(next(vectors), INTEGERS), INTEGERS(None)))

    def vectors(self) -> list[ir.Value]:
        return [code().bitcast(code().sext(self.flags, INTEGERS), VECTOR)]

    def __and__(self, other: Mask) -> Mask:
        return Mask(code().and_(self.flags, other.flags))

    def __or__(self, other: Mask) -> Mask:
        return Mask(code().or_(self.flags, other.flags))

    def __invert__(self) -> Mask:
        return Mask(code().xor(self.flags, ir.Constant(self.flags.type, [1] * WIDTH)))


class Lanes(Wide):
    def __init__(self, vector: ir.Value) -> None:
        self.vector = vector

    @classmethod
    def assemble(cls, vectors: Iterator[ir.Value]) -> Self:
        return cls(next(vectors))

    @classmethod
    def broadcast(cls, scalar: ir.Value) -> Self:
        first = code().insert_element(VECTOR(None), scalar, ir.IntType(32)(0))
        return cls(code().shuffle_vector(first, first, INTEGERS(None)))

    def vectors(self) -> list[ir.Value]:
        return [self.vector]

    def call(self, intrinsic: str) -> Lanes:
        name = f"llvm.{intrinsic}.v{WIDTH}f32"
        function = cgutils.get_or_insert_function(code().module, ir.FunctionType(VECTOR, [VECTOR]), name)
        return Lanes(code().call(function, [self.vector]))

    def whole_numbers(self) -> ir.Value:
        return code().fptosi(self.vector, INTEGERS)

    def two_to_the(self) -> Lanes:
        """2 ** self, for whole numbers from -126 to 127."""
        exponent = (self + 127.0).whole_numbers()
        return Lanes(code().bitcast(code().shl(exponent, INTEGERS([23] * WIDTH)), VECTOR))

    def hashed(self, other: Lanes) -> Lanes:
        """A number from 0 to 1 that looks random, from two whole numbers below 2 ** 24."""
        builder = code()

        def constant(number: int) -> ir.Value:
            return INTEGERS([number] * WIDTH)

        bits = constant(0x2545F491)
        for each in (self, other):
            bits = builder.add(bits, each.whole_numbers())
            for shift, factor in ((16, 0x7FEB352D), (15, 0x45D9F3B), (16, 0x2C1B3C6D)):
                bits = builder.mul(builder.xor(bits, builder.lshr(bits, constant(shift))), constant(factor))
        return Lanes(builder.sitofp(builder.lshr(bits, constant(8)), VECTOR)) * 2.0**-24

    def _arithmetic(self, instruction: str, other: Real) -> Lanes:
        return Lanes(getattr(code(), instruction)(self.vector, lanes(other).vector, flags=_FUSE))

    def _compare(self, relation: str, other: Real) -> Mask:
        return Mask(code().fcmp_ordered(relation, self.vector, lanes(other).vector))

    def __add__(self, other: Real) -> Lanes:
        return self._arithmetic("fadd", other)

    def __sub__(self, other: Real) -> Lanes:
        return self._arithmetic("fsub", other)

    def __mul__(self, other: Real) -> Lanes:
        return self._arithmetic("fmul", other)

    def __truediv__(self, other: Real) -> Lanes:
        return self._arithmetic("fdiv", other)

    def __radd__(self, other: float) -> Lanes:
        return lanes(other) + self

    def __rsub__(self, other: float) -> Lanes:
        return lanes(other) - self

    def __rmul__(self, other: float) -> Lanes:
        return lanes(other) * self

    def __rtruediv__(self, other: float) -> Lanes:
        return lanes(other) / self

    def __neg__(self) -> Lanes:
        return Lanes(code().fneg(self.vector))

    def __abs__(self) -> Lanes:
        return self.call("fabs")

    def __lt__(self, other: Real) -> Mask:
        return self._compare("<", other)

    def __gt__(self, other: Real) -> Mask:
        return self._compare(">", other)


Real = Lanes | float


def lanes(value: Real) -> Lanes:
    return value if isinstance(value, Lanes) else Lanes(VECTOR([float(value)] * WIDTH))


def select(mask: Mask, chosen: Any, otherwise: Any) -> Any:
    chosen, otherwise = (each if isinstance(each, Wide) else lanes(each) for each in (chosen, otherwise))
    pairs = zip(chosen.vectors(), otherwise.vectors(), strict=True)
    return type(chosen).assemble(code().select(mask.flags, a, b) for a, b in pairs)
