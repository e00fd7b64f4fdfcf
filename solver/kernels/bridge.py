"""Makes wide values, their operators and `@wide` functions usable inside Numba kernels."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin, lower_cast, lower_getattr_generic
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global, signature
from numba.extending import intrinsic, models, register_model

from .lanes import VECTOR, Lanes, Mask, Wide, emitting_to
from .target import WIDTH

F = TypeVar("F", bound=Callable[..., Any])


class WideType(types.Type):
    def __init__(self, kind: type[Wide]) -> None:
        self.kind = kind
        super().__init__(name=kind.__name__)

    def can_convert_from(self, typing_context: Any, other: types.Type) -> Any:
        return Conversion.safe if self.kind is Lanes and isinstance(other, types.Number) else None


@register_model(WideType)
class _WideModel(models.PrimitiveModel):
    def __init__(self, manager: Any, wide_type: WideType) -> None:
        super().__init__(manager, wide_type, ir.ArrayType(VECTOR, wide_type.kind.size()))


def unpack(context: Any, builder: ir.IRBuilder, kind: types.Type, value: ir.Value) -> Any:
    """Numba's value as a wide one; a plain number goes to every lane."""
    if isinstance(kind, WideType):
        return kind.kind.assemble(builder.extract_value(value, i) for i in range(kind.kind.size()))
    return Lanes.broadcast(context.cast(builder, value, kind, types.float32))


def pack(context: Any, builder: ir.IRBuilder, value: Any) -> ir.Value:
    if isinstance(value, tuple):
        return context.make_tuple(builder, _type_of(value), [pack(context, builder, each) for each in value])
    return cgutils.pack_array(builder, value.vectors())


def _type_of(value: Any) -> types.Type:
    return types.Tuple([_type_of(each) for each in value]) if isinstance(value, tuple) else WideType(type(value))


@functools.cache
def _result_type(function: Callable[..., Any], arguments: tuple[types.Type, ...]) -> types.Type:
    """Found by running the function into code that is thrown away."""
    scratch = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), []), "dry_run")
    with emitting_to(ir.IRBuilder(scratch.append_basic_block())):
        kinds = (each.kind if isinstance(each, WideType) else Lanes for each in arguments)
        return _type_of(function(*(kind.assemble(iter([VECTOR(None)] * kind.size())) for kind in kinds)))


def _expose(key: Any, function: Callable[..., Any], patterns: Sequence[tuple[Any, ...]], is_operator: bool) -> None:
    def generic(template: Any, arguments: tuple[types.Type, ...], keywords: Any) -> Any:
        arguments = tuple(types.unliteral(each) for each in arguments)
        if not all(isinstance(each, WideType | types.Number) for each in arguments):
            return None
        if is_operator and not any(isinstance(each, WideType) for each in arguments):
            return None
        return signature(_result_type(function, arguments), *arguments)

    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Sequence[ir.Value]) -> ir.Value:
        with emitting_to(builder):
            arguments = [unpack(context, builder, *each) for each in zip(call.args, values, strict=True)]
            return pack(context, builder, function(*arguments))

    template = type(f"Wide_{key.__name__}", (AbstractTemplate,), {"key": key, "generic": generic})
    infer_global(key, types.Function(template))
    for pattern in patterns:
        lower_builtin(key, *pattern)(lower)


def wide(function: F) -> F:
    """Let kernels call this function, or class, of wide values. It is always written out in place."""
    _expose(function, function, [(types.VarArg(types.Any),)], is_operator=False)
    return function


_BINARY = [(WideType, WideType), (WideType, types.Number), (types.Number, WideType)]
for _name in ("add", "sub", "mul", "truediv", "matmul", "and_", "or_", "lt", "gt"):
    _operator = getattr(operator, _name)
    _expose(_operator, _operator, _BINARY, is_operator=True)
    if _in_place := getattr(operator, "i" + _name.rstrip("_"), None):
        _expose(_in_place, _operator, _BINARY, is_operator=True)
for _operator in (operator.neg, operator.invert, abs):
    _expose(_operator, _operator, [(WideType,)], is_operator=True)


@infer_getattr
class _Members(AttributeTemplate):
    key = WideType

    def generic_resolve(self, owner: WideType, name: str) -> WideType | None:
        member = owner.kind.members().get(name)
        return WideType(member) if member else None


@lower_getattr_generic(WideType)
def _get_member(context: Any, builder: ir.IRBuilder, owner: WideType, value: ir.Value, name: str) -> ir.Value:
    with emitting_to(builder):
        return pack(context, builder, getattr(unpack(context, builder, owner, value), name))


@lower_cast(types.Number, WideType)
def _broadcast(context: Any, builder: ir.IRBuilder, source: types.Type, target: WideType, value: ir.Value) -> ir.Value:
    with emitting_to(builder):
        return pack(context, builder, unpack(context, builder, source, value))


if TYPE_CHECKING:

    def lane_bits(mask: Mask) -> int: ...
    def any_lane(mask: Mask) -> bool: ...
    def only_lane(lane: int) -> Mask: ...
    def get_lane(value: Lanes, lane: int) -> float: ...

else:

    def _bits(context: Any, builder: ir.IRBuilder, call: Any, values: Sequence[ir.Value]) -> ir.Value:
        with emitting_to(builder):
            return builder.bitcast(unpack(context, builder, WideType(Mask), values[0]).flags, ir.IntType(WIDTH))

    @intrinsic
    def lane_bits(typing_context: Any, mask: Any) -> Any:
        """The mask as an integer, lane 0 in its lowest bit."""
        return types.int64(mask), lambda context, builder, *rest: builder.zext(
            _bits(context, builder, *rest), ir.IntType(64)
        )

    @intrinsic
    def any_lane(typing_context: Any, mask: Any) -> Any:
        """For skipping work. What is skipped must change nothing in the lanes where the mask is false."""
        return types.boolean(mask), lambda context, builder, *rest: builder.icmp_unsigned(
            "!=", _bits(context, builder, *rest), ir.IntType(WIDTH)(0)
        )

    @intrinsic
    def only_lane(typing_context: Any, lane: Any) -> Any:
        def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Sequence[ir.Value]) -> ir.Value:
            bit = builder.trunc(builder.shl(values[0].type(1), values[0]), ir.IntType(WIDTH))
            with emitting_to(builder):
                return pack(context, builder, Mask(builder.bitcast(bit, ir.VectorType(ir.IntType(1), WIDTH))))

        return WideType(Mask)(types.int64), lower

    @intrinsic
    def get_lane(typing_context: Any, value: Any, lane: Any) -> Any:
        def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Sequence[ir.Value]) -> ir.Value:
            number = builder.extract_element(builder.extract_value(values[0], 0), values[1])
            return builder.fpext(number, ir.DoubleType())

        return types.float64(value, types.int64), lower
