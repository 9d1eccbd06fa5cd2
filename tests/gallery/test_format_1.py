"""A gallery of rendered faces, written when format 1 was fixed. Never regenerate it."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from polarface import Recognizer
from polarface.gallery.records import Derivation
from polarface.gallery.store import Store

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def copy(path):
    return shutil.copy(FIXTURES / "format-1.gallery", path)


def test_it_opens_whole_with_the_templates_that_it_was_written_with(copy):
    with closing(Store(copy, Derivation("as first released", 128, derive=None))) as store:
        store.check()
        entries = store.snapshot().entries(range(4))

    assert [entry.name for entry in entries] == ["Ann", "Ann", "O'Brien", "Zoë"]
    assert [entry.framing is None for entry in entries] == [True, True, True, False]


def test_todays_method_identifies_the_same_people(copy):
    with Recognizer(copy) as recognizer:
        names = [face.name for face in recognizer.identify(FIXTURES / "format-1-probes")]
        recognizer.check()

        assert names == ["Ann", "O'Brien", "Zoë", None]
        assert recognizer.people() == {"Ann": 2, "O'Brien": 1, "Zoë": 1}
        assert recognizer.photos("O'Brien")[0].paths == ["/photos/O'Brien/0.png"]
