"""The memory behind a `Directory`, and access to it by creature from NumPy."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..mechanics.posing import Array
from .tables import Constant, Directory, Record, Scratch
from .target import WIDTH


def constants(record: type[Constant], rows: int, /, **columns: ArrayLike) -> Array:
    """A table of constants from its columns; those left out are zero."""
    fields = record.fields()
    kinds = [(name, "i4" if f.kind is int else "f4", (f.size,) * (f.size > 1)) for name, f in fields.items()]
    table = np.zeros(rows, np.dtype(kinds))
    for name, values in columns.items():
        if rows:
            table[name] = values
    return table


def _aligned_zeros(shape: tuple[int, ...]) -> Array:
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
        self.arrays: dict[str, Array] = {}
        self.addresses_by_thread = np.zeros((self.threads, self.groups, len(directory.entries()), 2), np.int64)
        self.addresses = self.addresses_by_thread[0]
        self._records = {name: record for name, (record, _) in directory.entries().items()}

    def share(self, name: str, table: Array) -> None:
        """Give every group this table of `constants`."""
        self._enter(name, table, table.ctypes.data, len(table))

    def allocate(self, name: str, rows: int) -> None:
        """Make a zeroed table for each group, or for each thread if it is scratch."""
        record = self._records[name]
        owners = np.arange(self.threads)[:, None] if issubclass(record, Scratch) else np.arange(self.groups)
        table = _aligned_zeros((len(owners), rows, record.size(), WIDTH))
        self._enter(name, table, table.ctypes.data + owners * table[0].nbytes, rows)

    def borrow(self, other: "Storage") -> None:
        """See another storage's tables, for a directory that extends the other's."""
        self.arrays |= other.arrays
        self.addresses_by_thread[:, :, : other.addresses.shape[1]] = other.addresses_by_thread

    def read(self, table: str, field: str) -> Array:
        """A copy, as (creatures, rows) or (creatures, rows, numbers)."""
        view = self.view(table, field)
        values = np.array(view.transpose(0, 3, 1, 2), order="C").reshape(self.groups * WIDTH, *view.shape[1:3])
        return values[: self.count, :, 0] if view.shape[2] == 1 else values[: self.count]

    def write(self, table: str, field: str, values: ArrayLike, creatures: Array | None = None) -> None:
        """`values` broadcasts to the shape that `read` gives, for all creatures or for the indices given."""
        view = self.view(table, field)
        given = np.asarray(values)[..., None] if view.shape[2] == 1 else np.asarray(values)
        if creatures is None and self.count == self.groups * WIDTH:
            given = np.broadcast_to(given, (self.count, *view.shape[1:3]))
            view[...] = given.reshape(self.groups, WIDTH, *view.shape[1:3]).transpose(0, 2, 3, 1)
        else:
            view[self._places(creatures)] = given

    def write_groups(self, table: str, field: str, values: Array, first: int, end: int) -> None:
        """Write only these groups' part of `values` (creatures, rows), so that each thread can write its own."""
        own, view = values[first * WIDTH : end * WIDTH], self.view(table, field)[first:end, :, 0]
        if spare := -len(own) % WIDTH:
            own = np.concatenate([own, own[[spare - WIDTH] * spare]])  # as `fill_spare_lanes` would have it
        view[...] = own.reshape(end - first, WIDTH, view.shape[1]).transpose(0, 2, 1)

    def view(self, table: str, field: str) -> Array:
        """The memory itself, as (groups, rows, numbers, WIDTH)."""
        place = self._records[table].fields()[field]
        return self.arrays[table][:, :, place.start : place.start + place.size]

    def save(self, creatures: Array | None = None) -> dict[str, Array]:
        """Every number that belongs to these creatures, whatever the width of a group."""
        return {
            f"{table}.{field}": self.view(table, field)[self._places(creatures)]
            for table, record in self._creature_tables().items()
            for field in record.fields()
        }

    def restore(self, saved: dict[str, Array], creatures: Array | None = None) -> None:
        for key, values in saved.items():
            self.view(*key.split("."))[self._places(creatures)] = values

    def fill_spare_lanes(self) -> None:
        """The last group's unused lanes copy its first creature, so that they cause no work of their own."""
        if used := self.count % WIDTH:
            for name in self._creature_tables():
                self.arrays[name][-1, ..., used:] = self.arrays[name][-1, ..., :1]

    def _creature_tables(self) -> dict[str, type[Record]]:
        return {name: kind for name, kind in self._records.items() if not issubclass(kind, Constant | Scratch)}

    def _places(self, creatures: Array | None) -> tuple[Any, ...]:
        group, lane = np.divmod(np.arange(self.count) if creatures is None else creatures, WIDTH)
        return group, slice(None), slice(None), lane

    def _enter(self, name: str, table: Array, addresses: ArrayLike, rows: int) -> None:
        self.arrays[name] = table
        column = list(self._records).index(name)
        self.addresses_by_thread[..., column, 0], self.addresses_by_thread[..., column, 1] = addresses, rows
