"""A batch's tables, threads, scenery and recording. Code that is not a kernel reaches `kernels` only through here."""

from ..kernels.compiling import announcing_compilation
from ..kernels.layout import Batch
from ..kernels.step import advance
from ..kernels.target import WIDTH
from .storage import Storage, aligned_zeros, constants

__all__ = ["WIDTH", "Batch", "Storage", "advance", "aligned_zeros", "announcing_compilation", "constants"]
