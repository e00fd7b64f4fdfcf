"""The memory behind a `Directory`, and access to it by creature from NumPy.

A table is named by its directory's class, as `Batch.axes`, and a column of it as `Batch.axes.angle`.
The type checker checks both. Text is refused.
"""

from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.lanes import Wide
from ..kernels.tables import Constant, Directory, Name, Record, Scratch
from ..kernels.target import WIDTH
from ..mechanics.posing import Array

Column = Wide | float  # how the type checker sees `Batch.axes.angle`
Tables = dict[Record, Array]  # rows of `constants`, by their table


def constants(record: type[Constant], rows: int, /, **columns: ArrayLike) -> Array:
    """A table of constants from its columns; those left out are zero."""
    fields = record.fields()
    kinds = [(name, "i4" if f.kind is int else "f4", (f.size,) * (f.size > 1)) for name, f in fields.items()]
    table = np.zeros(rows, np.dtype(kinds))
    for name, values in columns.items():
        if rows:
            table[name] = values
    return table


def _text(name: Record | Column) -> str:
    if not isinstance(name, Name):
        raise TypeError(f"name it through its directory, as Batch.axes.angle, and not as {name!r}")
    return name


def aligned_zeros(shape: tuple[int, ...]) -> Array:
    """A vector that straddles two cache lines takes twice as long to load."""
    size = int(np.prod(shape))
    memory = np.zeros(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)


class Storage:
    """Kernels take `addresses`; on several threads, each its own row of `addresses_by_thread`."""

    def __init__(self, directory: type[Directory], count: int, threads: int) -> None:
        self.count = count
        self.groups = -(-count // WIDTH)
        self.threads = min(threads, self.groups)
        self._arrays: dict[str, Array] = {}
        self._views: dict[object, Array] = {}  # making one takes longer than most reads
        self._borrowers: WeakSet[Storage] = WeakSet()
        self.addresses_by_thread = np.zeros((self.threads, self.groups, len(directory.entries()), 2), np.int64)
        self.addresses = self.addresses_by_thread[0]
        self._records = {name: record for name, (record, _) in directory.entries().items()}
        own = {name: record for name, record in self._records.items() if not issubclass(record, Constant | Scratch)}
        self.state_tables: list[Record] = [getattr(directory, name) for name in own]
        self.state_columns: dict[str, Column] = {
            f"{name}.{field}": getattr(getattr(directory, name), field) for name in own for field in own[name].fields()
        }

    def share(self, table: Record, rows: Array) -> None:
        """Give every group these rows of `constants`."""
        self._enter(_text(table), rows, rows.ctypes.data, len(rows))

    def allocate(self, table: Record, rows: int) -> None:
        """Make a zeroed table for each group, or for each thread if it is scratch."""
        record = self._records[_text(table)]
        owners = np.arange(self.threads)[:, None] if issubclass(record, Scratch) else np.arange(self.groups)
        array = aligned_zeros((len(owners), rows, record.size(), WIDTH))
        self._enter(_text(table), array, array.ctypes.data + owners * array[0].nbytes, rows)

    def resize(self, table: Record, rows: int, kept: int) -> None:
        """Allocate it anew, with its first `kept` rows as they were."""
        before = self.array(table)[:, :kept]
        self.allocate(table, rows)
        self.array(table)[:, :kept] = before

    def array(self, table: Record) -> Array:
        """A whole table's memory, as (groups, rows, numbers, WIDTH), or the rows that were shared."""
        return self._arrays[_text(table)]

    def borrow(self, other: "Storage") -> None:
        """See another storage's tables, for a directory that extends the other's, wherever they are moved."""
        other._borrowers.add(self)
        self._arrays |= other._arrays
        self._views.clear()
        self.addresses_by_thread[:, :, : other.addresses.shape[1]] = other.addresses_by_thread

    def read(self, column: Column) -> Array:
        """A copy, as (creatures, rows) or (creatures, rows, numbers)."""
        view = self.view(column)
        values = np.array(view.transpose(0, 3, 1, 2), order="C").reshape(self.groups * WIDTH, *view.shape[1:3])
        return values[: self.count, :, 0] if view.shape[2] == 1 else values[: self.count]

    def write(self, column: Column, values: ArrayLike, creatures: Array | None = None) -> None:
        """`values` broadcasts to the shape that `read` gives, for all creatures or for the indices given."""
        view = self.view(column)
        given = np.asarray(values)[..., None] if view.shape[2] == 1 else np.asarray(values)
        if creatures is not None or self.count < self.groups * WIDTH:
            view[self._places(creatures)] = given
        elif given.ndim < 3 or len(given) == 1:
            view[...] = given[..., None]
        else:
            view[...] = given.reshape(self.groups, WIDTH, *given.shape[1:]).transpose(0, 2, 3, 1)

    def write_groups(self, column: Column, values: Array, first: int, end: int) -> None:
        """Write only these groups' part of `values` (creatures, rows), so that each thread can write its own."""
        own, view = values[first * WIDTH : end * WIDTH], self.view(column)[first:end, :, 0]
        if spare := -len(own) % WIDTH:
            own = np.concatenate([own, own[[spare - WIDTH] * spare]])  # as `fill_spare_lanes` would have it
        view[...] = own.reshape(end - first, WIDTH, view.shape[1]).transpose(0, 2, 1)

    def view(self, column: Column) -> Array:
        """The memory itself, as (groups, rows, numbers, WIDTH); of constants, as (rows,) or (rows, numbers)."""
        if (view := self._views.get(column)) is None or not isinstance(column, Name):
            view = self._views[column] = self._new_view(column)
        return view

    def _new_view(self, column: Column) -> Array:
        table, field = _text(column).split(".")
        if issubclass(self._records[table], Constant):
            return self._arrays[table][field]
        place = self._records[table].fields()[field]
        return self._arrays[table][:, :, place.start : place.start + place.size]

    def save(self, creatures: Array | None = None) -> dict[str, Array]:
        """Every number that belongs to these creatures, whatever the width of a group."""
        places = self._places(creatures)
        return {key: self.view(column)[places] for key, column in self.state_columns.items()}

    def restore(self, saved: dict[str, Array], creatures: Array | None = None) -> None:
        for key, values in saved.items():
            self.view(self.state_columns[key])[self._places(creatures)] = values

    def fill_spare_lanes(self) -> None:
        """The last group's unused lanes copy its first creature, so that they cause no work of their own."""
        if used := self.count % WIDTH:
            for array in map(self.array, self.state_tables):
                array[-1, ..., used:] = array[-1, ..., :1]

    def _places(self, creatures: Array | None) -> tuple[Any, ...]:
        group, lane = np.divmod(np.arange(self.count) if creatures is None else creatures, WIDTH)
        return group, slice(None), slice(None), lane

    def _enter(self, name: str, table: Array, addresses: ArrayLike, rows: int) -> None:
        self._arrays[name] = table
        self._views.clear()
        column = list(self._records).index(name)
        self.addresses_by_thread[..., column, 0], self.addresses_by_thread[..., column, 1] = addresses, rows
        for borrower in list(self._borrowers):
            borrower._enter(name, table, addresses, rows)
