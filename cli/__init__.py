"""The `thew` command: arguments to calls."""

import os

# Before NumPy loads. Thew's matrices are small, and idle BLAS threads spin on the cores that the solver needs.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
