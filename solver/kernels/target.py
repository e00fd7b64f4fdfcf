"""What the processor can do."""

import os
import platform

import llvmlite.binding
from numba.core import config

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


def _has(feature: str) -> bool:
    compiles_for_host = config.CPU_NAME is None and config.CPU_FEATURES is None and config.ENABLE_AVX  # type: ignore[attr-defined]
    return bool(IS_X86 and compiles_for_host and llvmlite.binding.get_host_cpu_features().get(feature))


WIDTH = {"8": 8, "16": 16}.get(os.environ.get("THEW_LANES", ""), 16 if _has("avx512f") else 8)
"""Creatures to a vector instruction: eight, or sixteen where the registers are that wide."""

HAS_GATHER = _has("avx512f" if WIDTH == 16 else "avx2")
"""One instruction can load each lane from a place of its own."""

HAS_BFLOAT16 = WIDTH == 16 and _has("avx512bf16")
"""One instruction can multiply and add pairs of half-precision numbers."""

CHECKS_BOUNDS = os.environ.get("THEW_CHECK_BOUNDS") == "1"
"""For testing: kernels abort the process at a row outside its table."""
