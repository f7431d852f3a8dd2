"""The command line, the graph definitions and the tools that run and record them."""

import os

import eyehand_core.compatibility  # noqa: F401

# Read when NumPy is imported. Our matrices are small, and a pool of threads only takes the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
