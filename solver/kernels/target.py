"""What the processor can do."""

import os
import platform

import llvmlite.binding
from numba.core import config

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


def _width() -> int:
    asked = os.environ.get("THEW_LANES")
    if asked in ("8", "16"):
        return int(asked)
    compiles_for_host = config.CPU_NAME is None and config.CPU_FEATURES is None and config.ENABLE_AVX  # type: ignore[attr-defined]
    return 16 if IS_X86 and compiles_for_host and llvmlite.binding.get_host_cpu_features().get("avx512f") else 8


WIDTH = _width()
"""Creatures to a vector instruction: eight, or sixteen where the registers are that wide."""

CHECKS_BOUNDS = os.environ.get("THEW_CHECK_BOUNDS") == "1"
"""For testing: kernels abort the process at a row outside its table."""
