"""A library's global setting is changed while any thread needs it, and then put back."""

import os
import subprocess
import sys
from contextlib import contextmanager

from polarface.overrides import Override


def test_the_change_lasts_until_its_last_user_leaves():
    events = []

    @Override
    @contextmanager
    def override():
        events.append("changed")
        yield
        events.append("restored")

    for _ in range(2):
        events.clear()
        with override:
            with override:
                pass
            assert events == ["changed"]
        assert events == ["changed", "restored"]


def test_blas_gets_its_threads_back():
    script = """
from threadpoolctl import ThreadpoolController
from polarface.workers.blas import one_blas_thread

openblas = ThreadpoolController().select(threading_layer="pthreads")
openblas.limit(limits=3)
with one_blas_thread:
    assert all(each["num_threads"] == 1 for each in openblas.info())
assert all(each["num_threads"] == 3 for each in openblas.info())
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
