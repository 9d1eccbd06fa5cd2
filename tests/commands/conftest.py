import json
import multiprocessing
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

from polarface import Recognizer
from polarface.cli import main
from polarface.methods.registry import get_matcher
from polarface.recognizer import manager

NOBODY = 65534


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def column(self, name):
        return [row[name] for row in self.rows]

    def assert_stopped(self, *words, status=2):
        """The command ended in one line, which holds the words."""
        assert (self.status, len(self.err.splitlines())) == (status, 1), self.err
        assert all(str(word) in self.err for word in words), self.err


@pytest.fixture
def command(capsys):
    def run(*arguments, json=False):
        status = main([*map(str, arguments), *["--format", "json"] * json])
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture
def folder(tmp_path, put):
    """Ann (person 1) has two photos; Bob (2) and Cat (3) have one each."""
    for name, person, seed in (("ann", 1, 0), ("ann", 1, 1), ("bob", 2, 0), ("cat", 3, 0)):
        put(tmp_path / "photos" / name / f"{seed}.png", person, seed)
    return tmp_path / "photos"


@pytest.fixture
def gallery(tmp_path):
    """Where the gallery goes, in a folder of its own."""
    (tmp_path / "safe").mkdir()
    return tmp_path / "safe/people.gallery"


@pytest.fixture
def built_in_method(monkeypatch):
    """Make the elastic method the default, for tests that are not about the networks."""
    monkeypatch.setattr(manager, "get_matcher", lambda method: get_matcher(method or "elastic"))


@pytest.fixture
def recognizer(gallery):
    with Recognizer(gallery, workers=1) as recognizer:
        yield recognizer


@pytest.fixture
def enrolled(recognizer, folder):
    recognizer.enroll(folder)
    return recognizer


@pytest.fixture(scope="session")
def processes():
    """Real processes that start in milliseconds, forked from one that has done the imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pytest", "polarface.cli", "polarface.recognizer"])
    return context


@pytest.fixture
def open_folder():
    """A folder that `unprivileged` can reach, which pytest's own are not."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        yield Path(name)


@pytest.fixture
def unprivileged():
    """A block in which file permissions apply, even if the tests run as root."""

    @contextmanager
    def block():
        user = os.geteuid()
        os.seteuid(user or NOBODY)
        try:
            yield
        finally:
            os.seteuid(user)

    return block


@pytest.fixture(scope="module")
def dask_cluster():
    """A real scheduler and two worker processes, on loopback."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        n_workers=2,
        threads_per_worker=1,
    ) as running:
        yield running
