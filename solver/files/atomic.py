"""Reading and writing files so that a failure names its cause and damages nothing."""

import filecmp
import json
import os
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TypeVar

from ..arguments import wrong
from ..errors import ThewError
from .limits import JSON_MEGABYTES

PathLike = str | os.PathLike[str]
T = TypeVar("T")


class FileInUseError(ThewError):
    """The file was left as it was, and a later attempt may succeed."""


def _patiently(access: Callable[[], T]) -> T:
    """Windows denies access while another program, such as a virus scanner, holds the file for a moment."""
    for pause in (0.01, 0.03, 0.1, 0.3, 0.6):
        with suppress(PermissionError):
            return access()
        time.sleep(pause)
    return access()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that takes the place of `path` only if all goes well."""
    _require_path(path)
    target = Path(path)
    if os.path.exists(target) and not os.path.isfile(target):
        raise ThewError(f"cannot write {target}: it is {'a folder' if target.is_dir() else 'not a file'}")
    partial = target.with_name(f".{target.stem[:50]}.{os.getpid()}.partial{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)  # a link of this name would lead the writing out of the folder
        yield partial
        with _patiently(lambda: partial.open("rb+")) as written:
            os.fsync(written.fileno())
        try:
            _patiently(lambda: partial.replace(target))
        except PermissionError:
            raise FileInUseError(f"cannot replace {target}: another program has it open, or it is protected") from None
    except OSError as error:
        raise ThewError(f"cannot write {target}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def free_name(path: Path) -> Path:
    """The first of fox.glb, fox2.glb and so on that nothing has."""
    names = (path.with_stem(f"{path.stem}{number if number > 1 else ''}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def backed_up(path: Path) -> Iterator[Path]:
    """Yield a copy of the file, which stays only if the file is then changed. Beside it, its relative paths hold."""
    backup = free_name(path.with_stem(f"{path.stem}.backup"))
    with replacing(backup) as partial:
        shutil.copyfile(path, partial)
    try:
        yield backup
    finally:
        if filecmp.cmp(path, backup, shallow=False):
            backup.unlink()


def is_same(first: PathLike, second: PathLike) -> bool:
    return os.path.exists(first) and os.path.exists(second) and os.path.samefile(first, second)


def holds_something(path: PathLike) -> bool:
    """A script may have reserved a name with an empty file."""
    return os.path.isfile(path) and os.path.getsize(path) > 0


def require_same_kind(path: PathLike, load: Callable[[PathLike], object], kind: str) -> None:
    """Exporting again replaces the last export, as anywhere in Blender, but no file that `load` cannot read."""
    if holds_something(path):
        try:
            load(path)
        except ThewError:
            raise ThewError(f"{path} already exists and is not a {kind}; choose another name") from None


def _require_path(path: PathLike) -> None:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise wrong("a file's path", "text or a Path", path)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(text.encode("utf-8"))


def require_readable(path: PathLike, most_megabytes: float) -> None:
    """Refuse, without reading it, a file that is too large, or a pipe or a device, which may never end."""
    _require_path(path)
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        raise ThewError(f"{path} does not exist") from None
    except (OSError, ValueError) as error:
        raise ThewError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    if not stat.S_ISREG(status.st_mode):
        raise ThewError(f"cannot read {path}: it is {'a folder' if stat.S_ISDIR(status.st_mode) else 'not a file'}")
    if status.st_size > most_megabytes * 1e6:
        raise ThewError(f"{path} is larger than the limit of {most_megabytes:g} MB")


def read_bytes(path: PathLike, most_megabytes: float, first: int = -1) -> bytes:
    """The whole file, or only its `first` bytes."""
    require_readable(path, most_megabytes)
    try:
        with _patiently(lambda: open(path, "rb")) as file:
            return file.read(first)
    except OSError as error:
        raise ThewError(f"cannot read {path}: {error.strerror or error}") from error


def read_text(path: PathLike, most_megabytes: float = JSON_MEGABYTES) -> str:
    """Text in UTF-8, -16 or -32, with or without a byte-order mark. Every line end becomes a line feed."""
    data = read_bytes(path, most_megabytes)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        # An older encoding cannot be told from the bytes, and a wrong guess would silently rename bones.
        line = data.count(b"\n", 0, error.start) + 1
        raise ThewError(f"{path} is not UTF-8 text (line {line}); if it is text, save it as UTF-8") from None
    return text.lstrip("\ufeff").rstrip("\x00\x1a").replace("\r\n", "\n").replace("\r", "\n")
