"""An .npz archive from anywhere. Sizes are known before anything is unpacked, and nothing in it can run."""

import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from ..errors import ThewError
from ..mechanics.posing import Array
from .atomic import PathLike, require_readable
from .limits import JSON_MEGABYTES

_LONGEST_READ = 4_000_000  # bytes; only a table of contents is read in one piece, and this holds 50,000 names
_DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, LookupError, EOFError, OSError, RuntimeError, OverflowError)


class _ShortReads(io.FileIO):
    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _LONGEST_READ:
            raise ValueError("too much at once")
        return super().read(size)


class ArrayFile:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.names = [name.removesuffix(".npy") for name in archive.namelist()]

    def shape(self, name: str) -> tuple[int, ...]:
        with self._archive.open(f"{name}.npy") as member:
            return _header(member)[0]

    def array(self, name: str) -> Array:
        entry = self._archive.getinfo(f"{name}.npy")
        with self._archive.open(entry) as member:
            shape, kind = _header(member)
            promised = math.prod(shape) * kind.itemsize
            if not kind.itemsize or promised != entry.file_size - member.tell():
                raise ValueError("its header does not fit its data")
            member.seek(0)
            return np.asarray(np.lib.format.read_array(member, allow_pickle=False))

    def text(self, name: str) -> str:
        if self._archive.getinfo(f"{name}.npy").file_size > JSON_MEGABYTES * 1e6:
            raise ThewError(f'its "{name}" is larger than the limit of {JSON_MEGABYTES} MB')
        return self.array(name).tobytes().decode()


@contextmanager
def open_arrays(path: PathLike, what: str, most_megabytes: float) -> Iterator[ArrayFile]:
    """Whatever goes wrong inside becomes a ThewError that names the file."""
    require_readable(path, most_megabytes)
    try:
        with _ShortReads(path) as file, zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            # The other methods unpack a whole block before its size can be checked.
            if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
                raise ValueError("not packed by NumPy")
            if sum(entry.file_size for entry in entries) > most_megabytes * 1e6:
                raise ThewError(f"it unpacks to more than the limit of {most_megabytes:g} MB")
            yield ArrayFile(archive)
    except ThewError as error:
        raise ThewError(f"{path}: {error}") from None
    except PermissionError as error:
        raise ThewError(f"cannot read {path}: {error.strerror}") from None
    except _DAMAGE:
        raise ThewError(f"{path} is not a {what}, or is damaged") from None


def _header(member: IO[bytes]) -> tuple[tuple[int, ...], Any]:
    """The array's shape and dtype."""
    if np.lib.format.read_magic(member) != (1, 0):  # later versions may announce a header of gigabytes
        raise ValueError("not the usual header")
    try:
        shape, _, kind = np.lib.format.read_array_header_1_0(member)
    except (SyntaxError, TypeError, TokenError, MemoryError) as error:  # it is parsed as a Python literal
        raise ValueError("not a header") from error
    return shape, kind
