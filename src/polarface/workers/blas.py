"""Keeping NumPy's matrix products to the calling thread.

For products of a face's size OpenBLAS wakes threads that then spin, on the cores that other photos
need. That doubles the time of `identify`.
"""

import os
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import numpy as np  # noqa: F401  (its OpenBLAS must be loaded to be found)

from polarface.overrides import Override


def _one_thread() -> AbstractContextManager[None]:
    if os.environ.get("OPENBLAS_NUM_THREADS") == "1":  # as the command sets it
        return nullcontext()
    from threadpoolctl import ThreadpoolController

    # Only with pthreads is the limit the whole process's, so that any thread can lift it.
    openblas = ThreadpoolController().select(threading_layer="pthreads")
    return Override(partial(openblas.limit, limits=1))


one_blas_thread = _one_thread()
