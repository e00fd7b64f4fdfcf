"""Named records in flat memory, so that a kernel says `batch.joints[d].angle` and not a row number.

A `Record` holds a vector for each number: one creature to a lane. A `Constant` holds each number
once, for all creatures. A `Directory` names the tables of one group of WIDTH creatures; a kernel
gets it as a row of addresses and lengths, which `runtime.Storage` keeps valid. Nothing checks bounds
unless `CHECKS_BOUNDS` is set.
"""

import functools
import operator
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, overload

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global, signature
from numba.extending import intrinsic, models, register_model

from .bridge import WideType, pack, unpack
from .lanes import VECTOR, Lanes, Wide, emitting_to
from .target import CHECKS_BOUNDS, HAS_GATHER, WIDTH

R = TypeVar("R")
D = TypeVar("D", bound="Directory")

_BYTES = ir.IntType(8).as_pointer()
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_OFFSETS = ir.VectorType(_INT32, WIDTH)


@dataclass(frozen=True)
class Field:
    kind: Any  # int, float or a wide class
    start: int  # in numbers from the record's start
    size: int


class Record:
    """Fields are annotations: wide classes, or `int` for one number that the lanes share."""

    @classmethod
    @functools.cache
    def fields(cls) -> dict[str, Field]:
        fields, start = {}, 0
        for name, kind in typing.get_type_hints(cls).items():
            fields[name] = Field(kind, start, kind.size() if issubclass(kind, Wide) else 1)
            start += fields[name].size
        return fields

    @classmethod
    def size(cls) -> int:
        return sum(field.size for field in cls.fields().values())

    @classmethod
    def bytes_per_number(cls) -> int:
        return 4 if issubclass(cls, Constant) else 4 * WIDTH


class Scratch(Record):
    """Working space that belongs to a thread and holds nothing between calls."""


class Constant(Record):
    """Read-only in kernels. Wide fields are copied to every lane as they load; `float` ones stay scalar."""


class Table(Generic[R]):
    if typing.TYPE_CHECKING:  # so that `Batch.axes.angle` is checked against the record's fields

        @overload
        def __get__(self, directory: None, owner: type) -> R: ...
        @overload
        def __get__(self, directory: "Directory", owner: type) -> "Table[R]": ...
        def __get__(self, directory: Any, owner: type) -> Any: ...

    def __getitem__(self, index: int | Lanes | tuple[Lanes, Lanes]) -> R:
        """Of constants, each lane may read a row of its own. A pair is added up beyond what float32 can count."""
        raise NotImplementedError("tables exist only inside kernels")

    def __len__(self) -> int:
        raise NotImplementedError("tables exist only inside kernels")


class Name(str):
    """What `Batch.axes` and `Batch.axes.angle` are outside kernels. The text is the key in a saved state."""


class Directory:
    """Fields are annotations: `Table[SomeRecord]`, or a record class for a table of one."""

    def __init_subclass__(cls) -> None:
        for table, (record, _) in cls.entries().items():
            setattr(cls, table, Name(table))
            vars(getattr(cls, table)).update({field: Name(f"{table}.{field}") for field in record.fields()})

    @classmethod
    @functools.cache
    def entries(cls) -> dict[str, tuple[type[Record], bool]]:
        """For each table, its record class and whether it has many rows."""
        hints = typing.get_type_hints(cls).items()
        return {
            name: (typing.get_args(hint)[0], True) if typing.get_args(hint) else (hint, False) for name, hint in hints
        }


class _Pointer(types.Type):
    def __init__(self, kind: Any) -> None:
        self.kind = kind
        super().__init__(name=f"{type(self).__name__}_{kind.__name__}")


class _RecordType(_Pointer):
    pass


class _TableType(_Pointer):
    """Points at its entry in the directory."""


class _DirectoryType(_Pointer):
    pass


class _RowsType(_Pointer):
    """A row of constants for each lane."""


for _pointer in (_RecordType, _TableType, _DirectoryType):
    register_model(_pointer)(models.OpaqueModel)


@register_model(_RowsType)
class _RowsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, rows_type: _RowsType) -> None:
        super().__init__(manager, rows_type, ir.LiteralStructType([_BYTES, _OFFSETS]))


def _address(builder: ir.IRBuilder, base: ir.Value, offset: int, kind: ir.Type) -> ir.Value:
    return builder.bitcast(builder.gep(base, [_INT64(offset)], inbounds=True), kind.as_pointer())


def _load(builder: ir.IRBuilder, base: ir.Value, offset: int, kind: ir.Type, constant: bool) -> ir.Value:
    value = builder.load(_address(builder, base, offset, kind), align=4)
    if constant:
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def _first_row(builder: ir.IRBuilder, entry: ir.Value) -> ir.Value:
    return builder.inttoptr(_load(builder, entry, 0, _INT64, constant=True), _BYTES)


def _field_type(field: Field) -> types.Type:
    return {int: types.int64, float: types.float64}.get(field.kind) or WideType(field.kind)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _RecordType

    def generic_resolve(self, record: _RecordType, name: str) -> types.Type | None:
        field = record.kind.fields().get(name)
        return _field_type(field) if field else None


@lower_getattr_generic(_RecordType)
def _get_field(context: Any, builder: ir.IRBuilder, record: _RecordType, base: ir.Value, name: str) -> ir.Value:
    field, constant = record.kind.fields()[name], issubclass(record.kind, Constant)
    offsets = [(field.start + i) * record.kind.bytes_per_number() for i in range(field.size)]
    if field.kind is int:
        return builder.sext(_load(builder, base, offsets[0], _INT32, constant), _INT64)
    if field.kind is float:
        return builder.fpext(_load(builder, base, offsets[0], ir.FloatType(), constant), ir.DoubleType())
    with emitting_to(builder):
        if constant:
            vectors = [Lanes.broadcast(_load(builder, base, at, ir.FloatType(), True)).vector for at in offsets]
        else:
            vectors = [_load(builder, base, at, VECTOR, False) for at in offsets]
        return pack(context, builder, field.kind.assemble(iter(vectors)))


@lower_setattr_generic(_RecordType)
def _set_field(context: Any, builder: ir.IRBuilder, call: Any, values: Sequence[ir.Value], name: str) -> None:
    record, given = call.args
    if issubclass(record.kind, Constant):
        raise TypeError(f"{record.kind.__name__}.{name} is read-only in kernels")
    field = record.kind.fields()[name]
    value = context.cast(builder, values[1], given, _field_type(field))
    with emitting_to(builder):
        numbers = (
            [builder.trunc(value, _INT32)]
            if field.kind is int
            else unpack(context, builder, _field_type(field), value).vectors()
        )
    for index, number in enumerate(numbers, field.start):
        builder.store(number, _address(builder, values[0], index * 4 * WIDTH, number.type), align=4)


@infer_getattr
class _GatheredFields(AttributeTemplate):
    key = _RowsType

    def generic_resolve(self, rows: _RowsType, name: str) -> types.Type | None:
        field = rows.kind.fields().get(name)
        return WideType(field.kind) if field and issubclass(field.kind, Wide) else None


@lower_getattr_generic(_RowsType)
def _gather_field(context: Any, builder: ir.IRBuilder, rows: _RowsType, value: ir.Value, name: str) -> ir.Value:
    field, (base, offsets) = rows.kind.fields()[name], (builder.extract_value(value, i) for i in (0, 1))
    with emitting_to(builder):
        numbers = range(field.start, field.start + field.size)
        vectors = (_gather(builder, builder.gep(base, [_INT64(4 * number)]), offsets) for number in numbers)
        return pack(context, builder, field.kind.assemble(vectors))


def _gather(builder: ir.IRBuilder, base: ir.Value, offsets: ir.Value) -> ir.Value:
    """The floats at these offsets, which count in numbers."""
    if HAS_GATHER:
        mask = ir.VectorType(ir.IntType(1), WIDTH)([1] * WIDTH) if WIDTH == 16 else VECTOR([-1.0] * WIDTH)
        name = "avx512.mask.gather.dps.512" if WIDTH == 16 else "avx2.gather.d.ps.256"
        arguments = [VECTOR(None), base, offsets, mask, ir.IntType(32 if WIDTH == 16 else 8)(4)]
        kind = ir.FunctionType(VECTOR, [each.type for each in arguments])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}"), arguments)
    floats, found = builder.bitcast(base, ir.FloatType().as_pointer()), VECTOR(None)
    for lane in map(_INT32, range(WIDTH)):
        number = builder.load(builder.gep(floats, [builder.extract_element(offsets, lane)]))
        found = builder.insert_element(found, number, lane)
    return found


@infer_global(operator.getitem)
class _Row(AbstractTemplate):
    def generic(self, arguments: Sequence[types.Type], keywords: Any) -> Any:
        table, index = arguments
        if not isinstance(table, _TableType):
            return None
        if isinstance(index, WideType | types.UniTuple):
            return signature(_RowsType(table.kind), table, index) if issubclass(table.kind, Constant) else None
        return signature(_RecordType(table.kind), table, types.int64)


def _check_bounds(builder: ir.IRBuilder, entry: ir.Value, index: ir.Value) -> None:
    with builder.if_then(builder.icmp_unsigned(">=", index, _load(builder, entry, 8, _INT64, True)), likely=False):
        builder.call(cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.VoidType(), []), "abort"), [])


@lower_builtin(operator.getitem, _TableType, types.Integer)
def _get_row(context: Any, builder: ir.IRBuilder, call: Any, values: Sequence[ir.Value]) -> ir.Value:
    record = call.args[0].kind
    if CHECKS_BOUNDS:
        _check_bounds(builder, *values)
    offset = builder.mul(values[1], _INT64(record.size() * record.bytes_per_number()))
    return builder.gep(_first_row(builder, values[0]), [offset], inbounds=True)


@lower_builtin(operator.getitem, _TableType, WideType)
@lower_builtin(operator.getitem, _TableType, types.UniTuple)
def _get_rows(context: Any, builder: ir.IRBuilder, call: Any, values: Sequence[ir.Value]) -> ir.Value:
    parts = cgutils.unpack_tuple(builder, values[1]) if isinstance(call.args[1], types.UniTuple) else values[1:]
    with emitting_to(builder):
        numbers = [unpack(context, builder, WideType(Lanes), part).whole_numbers() for part in parts]
    indices = functools.reduce(builder.add, numbers)
    for lane in range(WIDTH * CHECKS_BOUNDS):
        _check_bounds(builder, values[0], builder.sext(builder.extract_element(indices, _INT32(lane)), _INT64))
    offsets = builder.mul(indices, _OFFSETS([call.args[0].kind.size()] * WIDTH))
    return cgutils.make_anonymous_struct(builder, [_first_row(builder, values[0]), offsets])


@infer_global(len)
class _Length(AbstractTemplate):
    def generic(self, arguments: Sequence[types.Type], keywords: Any) -> Any:
        return signature(types.int64, *arguments) if isinstance(arguments[0], _TableType) else None


@lower_builtin(len, _TableType)
def _get_length(context: Any, builder: ir.IRBuilder, call: Any, values: Sequence[ir.Value]) -> ir.Value:
    return _load(builder, values[0], 8, _INT64, constant=True)


@infer_getattr
class _Entries(AttributeTemplate):
    key = _DirectoryType

    def generic_resolve(self, directory: _DirectoryType, name: str) -> types.Type | None:
        if name not in directory.kind.entries():
            return None
        record, many = directory.kind.entries()[name]
        return _TableType(record) if many else _RecordType(record)


@lower_getattr_generic(_DirectoryType)
def _get_entry(context: Any, builder: ir.IRBuilder, directory: _DirectoryType, base: ir.Value, name: str) -> ir.Value:
    entries = directory.kind.entries()
    entry = builder.gep(base, [_INT64(16 * list(entries).index(name))], inbounds=True)
    return entry if entries[name][1] else _first_row(builder, entry)


def opener(directory: type[D]) -> Callable[[Any, int], D]:
    """A function for kernels: given `Storage.addresses` and a group's number, that group's directory."""

    @intrinsic
    def open_group(typing_context: Any, addresses: Any, group: Any) -> Any:
        def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Sequence[ir.Value]) -> ir.Value:
            array = context.make_array(addresses)(context, builder, values[0])
            start = [values[1], _INT64(0), _INT64(0)]
            return builder.bitcast(cgutils.get_item_pointer(context, builder, addresses, array, start), _BYTES)

        return _DirectoryType(directory)(addresses, types.int64), lower

    return typing.cast(Callable[[Any, int], D], open_group)
