"""Reading and writing files so that a failure names its cause and damages nothing."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import ThewError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that takes the place of `path` only if all goes well."""
    target = Path(path)
    if target.is_dir():
        raise ThewError(f"cannot write {target}: it is a folder")
    partial = target.with_name(f".{target.stem}.{os.getpid()}.partial{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    except OSError as error:
        raise ThewError(f"cannot write {target}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(text.encode("utf-8"))


def read_bytes(path: PathLike, most_megabytes: int) -> bytes:
    source = Path(path)
    if source.is_dir():
        raise ThewError(f"cannot read {source}: it is a folder")
    try:
        if source.stat().st_size > most_megabytes * 1e6:
            raise ThewError(f"{source} is larger than the limit of {most_megabytes} MB")
        return source.read_bytes()
    except FileNotFoundError:
        raise ThewError(f"{source} does not exist") from None
    except OSError as error:
        raise ThewError(f"cannot read {source}: {error.strerror or error}") from error


def read_text(path: PathLike, most_megabytes: int = 20) -> str:
    """Text in UTF-8, -16 or -32, with or without a byte-order mark."""
    data = read_bytes(path, most_megabytes)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ThewError(f"{path} is not UTF-8 text (line {line}); if it is text, save it as UTF-8") from None
