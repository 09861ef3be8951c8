"""The node and the programs around it."""

import os

# The matrices are tiny, so a BLAS thread pool would only spin. This must run before NumPy is imported.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
