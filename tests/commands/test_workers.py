import itertools
import os
import signal
import socket
import sys
import threading

import pytest

from polarface import ClusterError, Recognizer, UsageError
from polarface.workers.cluster import cluster, private_address
from polarface.workers.threads import Threads


def test_threads_work_at_once_and_results_keep_their_order():
    second_is_done = threading.Event()

    def work(item):
        if item == 0:
            assert second_is_done.wait(60)
        second_is_done.set()
        return item

    with Threads(2, items=50) as workers:
        assert list(workers.map(work, range(50))) == list(range(50))


def test_threads_run_only_a_little_ahead_of_their_reader():
    items = iter(range(1000))

    with Threads(2, items=1000) as workers:
        next(workers.map(abs, items))

    assert next(items) <= 10


@pytest.mark.parametrize("live", [False, True])
def test_an_endless_source_works_and_a_live_one_is_never_drawn_on_ahead(live):
    items = itertools.count()

    with Threads(2, items=None) as workers:
        results = list(itertools.islice(workers.map(str, items, live=live), 3))

    assert results == ["0", "1", "2"]
    assert (next(items) == 3) == live


@pytest.mark.parametrize("count", [0, 1.5, "2"])
def test_a_wrong_number_of_workers_is_a_usage_error(count):
    with pytest.raises(UsageError, match="`workers`"):
        Threads(count)


def test_several_threads_give_what_one_gives(enrolled, gallery, folder):
    with Recognizer(gallery, workers=3) as threaded:
        assert threaded.identify([folder] * 3) == enrolled.identify([folder] * 3)


@pytest.mark.parametrize(
    ("address", "used"),
    [
        ("127.0.0.1:8786", "tcp://127.0.0.1:8786"),
        ("tcp://localhost:8786", "tcp://localhost:8786"),
        ("tcp://[::1]:8786", "tcp://[::1]:8786"),
        ("tls://head.example:8786", "tls://head.example:8786"),
    ],
)
def test_loopback_and_tls_are_private(address, used):
    assert private_address(address) == used


@pytest.mark.parametrize(
    "address",
    [
        "head.example:8786",
        "tcp://192.0.2.1:8786",
        "tcp://0.0.0.0:8786",
        "ws://head.example:8786",
        "tcp://localhost.example:8786",
        "tcp://127.0.0.1.example:8786",
        "tls://tcp://head.example:8786",
        "tcp://127.0.0.1:1@head.example:8786",
    ],
)
def test_any_other_address_is_refused(address):
    with pytest.raises(ClusterError, match="tls://"):
        private_address(address)


def test_a_cluster_gives_what_this_machine_gives(
    command, dask_cluster, folder, tmp_path, monkeypatch
):
    (folder / "bob/empty.jpg").touch()
    (folder / "bob/gone.jpg").symlink_to("nowhere")
    monkeypatch.chdir(tmp_path)  # the workers cannot see these paths from where they are
    remotely = ("--scheduler", dask_cluster.scheduler_address)

    for name in ("enroll", "identify"):
        here = command(name, "here.gallery", "photos", json=True)
        there = command(name, "there.gallery", "photos", *remotely, json=True)
        assert (there.status, there.rows) == (here.status, here.rows)
        assert len(there.rows) == 6


def test_a_worker_with_another_method_is_refused(dask_cluster):
    with pytest.raises(ClusterError, match="same version and models"):
        cluster(dask_cluster.scheduler_address, os.getpid).__enter__()


def test_a_worker_killed_in_mid_run_loses_nothing(dask_cluster, gallery, put, tmp_path):
    for person in range(8):
        for seed in range(4):
            put(tmp_path / f"photos/{person}/{seed}.png", person, seed)
    victim = next(iter(dask_cluster.workers.values())).pid

    def kill_on_the_way(results, total):
        for done, result in enumerate(results):
            if done == 3:
                os.kill(victim, signal.SIGKILL)
            yield result

    with (
        Recognizer(gallery, scheduler=dask_cluster.scheduler_address) as remote,
        Recognizer() as local,
    ):
        results = remote.enroll(tmp_path / "photos", progress=kill_on_the_way)
        assert results == local.enroll(tmp_path / "photos")
        assert remote.photos() == local.photos()
        assert remote.people() == dict.fromkeys("01234567", 4)


def test_a_cluster_that_cannot_be_used_says_why(command, gallery, folder, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("polarface.workers.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))

        def enroll(scheme):
            address = f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}"
            return command("enroll", gallery, folder, "--scheduler", address)

        enroll("tcp").assert_stopped("Timed out", "are running")
        enroll("tls").assert_stopped("no certificates")
        monkeypatch.setitem(sys.modules, "distributed", None)
        enroll("tcp").assert_stopped("polarface[dask]")

    assert not gallery.exists()


def test_a_slow_live_item_does_not_keep_the_next_from_starting():
    meeting = threading.Barrier(2, timeout=30)

    with Threads(2) as threads:
        results = threads.map_paced(lambda item: (meeting.wait(), item)[1], range(4), 0.01)
        assert list(results) == [0, 1, 2, 3]


def test_a_quick_live_item_is_yielded_before_the_next_is_drawn():
    items = iter(range(3))

    with Threads(2) as threads:
        assert next(threads.map_paced(str, items, 30)) == "0"

    assert list(items) == [1, 2]
