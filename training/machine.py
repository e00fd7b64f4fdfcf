"""What differs between systems: cores, memory, signals and the C++ runtime."""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

# On Windows, Blender keeps a C++ runtime of its own in this folder, where a separate Python does not look.
BLENDER_RUNTIME = Path(sys.base_prefix).parent.parent / "blender.crt"
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)]
# How Python, Numba and PyTorch fail when Windows has no C++ runtime, or an old one.
_RUNTIME_FAULTS = ("0xC0000135", "DLL load failed", "llvmlite.dll", "WinError 126", "WinError 1114")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def total_bytes() -> int:
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX, which starts with its own size
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return status[1]
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def borrow_blenders_runtime() -> None:
    """Only where Windows has none, because Blender's may be too old for PyTorch."""
    if sys.platform == "win32" and BLENDER_RUNTIME.is_dir():
        try:
            ctypes.WinDLL("msvcp140.dll")
        except OSError:
            os.add_dll_directory(str(BLENDER_RUNTIME))


def runtime_advice(error: BaseException | str) -> str | None:
    if any(sign in str(error) for sign in _RUNTIME_FAULTS):
        return (
            "Windows lacks a current C++ runtime; install Microsoft's Visual C++ Redistributable "
            f"(https://aka.ms/vc14/vc_redist.x64.exe) and try again. The error was: {error}"
        )
    return None


def resident_megabytes() -> float:
    """On systems that tell only the most that it has held so far, that; it shows growth just as well."""
    if sys.platform == "win32":
        counters = (ctypes.c_size_t * 9)()  # PROCESS_MEMORY_COUNTERS, whose third word is the working set
        ctypes.windll.kernel32.K32GetProcessMemoryInfo(ctypes.c_void_p(-1), counters, ctypes.sizeof(counters))
        return counters[2] / 1e6
    with suppress(OSError):
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
