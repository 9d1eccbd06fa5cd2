import multiprocessing
import os
import threading

import pytest
from stores import add, snapshot_of

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


def test_a_child_forked_while_a_thread_reads_can_read_and_write(store, first, record):
    add(store, [("parent", record(0))])
    stop = threading.Event()

    def read():
        while not stop.is_set():
            with store.reading():
                stop.wait(0.005)
            stop.wait(0.001)

    def enrol(seed):
        add(store, [(f"child {seed}", record(seed))])
        assert snapshot_of(store, first).entries([seed])[0].name == f"child {seed}"

    reader = threading.Thread(target=read)
    reader.start()
    try:
        for seed in range(1, 6):
            child = multiprocessing.get_context("fork").Process(target=enrol, args=[seed])
            child.start()
            child.join(30)
            child.kill()
            assert child.exitcode == 0
    finally:
        stop.set()
        reader.join()

    store.check()
    assert len(snapshot_of(store, first)) == 6
