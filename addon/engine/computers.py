"""Which computers the pinned Numba and PyTorch have wheels for. tools/run.py runs this file too, by itself."""

import platform
import sys
import sysconfig
from typing import NamedTuple

_INTEL, _ARM = ("x86_64", "amd64"), ("arm64", "aarch64")


class Computer(NamedTuple):
    system: str  # as sys.platform names it
    processor: str  # that this Python was built for, which under emulation is not the real one
    version: tuple[int, ...]  # of macOS, or of glibc
    python: tuple[int, ...] = sys.version_info[:2]


def this_computer() -> Computer:
    if sys.platform == "win32":
        return Computer("win32", sysconfig.get_platform().removeprefix("win-"), ())
    version = platform.mac_ver()[0] or platform.libc_ver()[1]
    return Computer(sys.platform, platform.machine(), tuple(int(part) for part in version.split(".")[:2] if part))


def lack_of_wheels(computer: Computer, trains: bool) -> str:
    """Why the packages cannot be installed there, or nothing if they can."""
    system, processor, version, python = computer
    needs = "training needs" if trains else "the engine needs"
    if system not in ("linux", "darwin", "win32") or processor not in _INTEL + _ARM:
        return f"{needs} 64-bit Windows, macOS or Linux on an x86 or Arm processor, and this is {system} on {processor}"
    if system == "darwin" and processor in _INTEL:
        return (
            "Numba and PyTorch are no longer built for Intel Macs; "
            "if this Mac has Apple silicon, use the Blender and the Python that are made for it"
        )
    if system == "darwin" and version < (least := 14 if trains else 12,):
        return f"{needs} macOS {least} or later, and this is macOS {version[0]}"
    if system == "win32" and processor in _ARM and (trains or python < (3, 13)):
        return f"{needs} packages that are not built for Windows on Arm; use the x64 Blender, which Windows emulates"
    if system == "linux" and version < (2, 28):
        return f"{needs} a Linux with glibc 2.28 or later"
    return ""
