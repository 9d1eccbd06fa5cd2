import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest

from polarface import Recognizer, UsageError
from polarface.detection.finder import DetectionSettings
from polarface.detection.photos import detect_photo
from polarface.matching import subspace
from polarface.methods import papers
from polarface.methods.registry import METHODS
from polarface.search.index import open_index
from polarface.search.memory import Member, MemoryGallery
from polarface.sources.folders import find_photos

PAPERS = ["local-correlation", "polar-lda", "polar-nlda"]
BASELINES = ["pca", "modular-pca"]


@pytest.fixture
def recognizer(album):
    with Recognizer(method="elastic", workers=1) as recognizer:
        recognizer.enroll(album, force=True)
        yield recognizer


@pytest.mark.parametrize("method", PAPERS)
def test_a_method_names_the_enrolled_and_nobody_else(recognizer, album, put, method):
    others = put(album.parent / "stranger.png", 9), put(album.parent / "room.png", None)

    bob, stranger, room = recognizer.identify([album / "bob/1.png", *others], method=method, top=9)
    (cropped_room,) = recognizer.identify(others[1], method=method, cropped=True)

    assert (bob.name, stranger.status) == ("bob", "unknown")
    assert room.status == cropped_room.status == "no_face"
    assert sorted(each.name for each in bob.candidates) == ["ann", "bob", "cat", "dan"]
    assert np.all(np.diff([each.score for each in bob.candidates]) < 0)


def test_one_person_is_enough_for_correlation_and_lda_says_what_it_needs(album):
    with Recognizer(method="elastic", workers=1) as alone:
        alone.enroll(album / "ann/0.png", "ann")

        results = alone.identify([album / "ann/0.png", album / "bob"], method="local-correlation")

        assert [each.name for each in results] == ["ann", None, None, None]
        with pytest.raises(UsageError, match="at least 3 people, and this one has 1"):
            alone.identify(album / "ann/0.png", method="polar-lda")


def test_a_gallery_past_the_limit_is_refused_unread(recognizer, album, monkeypatch):
    monkeypatch.setattr(papers.POLAR_NLDA, "most_photos", 11)
    monkeypatch.delattr("polarface.gallery.snapshot.Snapshot.faces")

    with pytest.raises(UsageError, match="at most 11 photos, and this one has 12"):
        recognizer.identify(album / "ann/0.png", method="polar-nlda")


def test_threads_share_one_fit_until_the_gallery_changes(recognizer, album, monkeypatch):
    sizes, fit_pca = [], subspace.fit_pca
    monkeypatch.setattr(subspace, "fit_pca", lambda rows: sizes.append(len(rows)) or fit_pca(rows))

    def name(_=None):
        return recognizer.identify(album / "dan/0.png", method="polar-nlda")[0].name

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(name, range(8))) == {"dan"}
    recognizer.remove("dan")

    assert name() != "dan"
    assert sizes == [12, 9]


def test_the_methods_load_no_heavy_library(album):
    script = f"""if True:
        import sys, polarface
        recognizer = polarface.Recognizer(method="elastic", workers=1)
        recognizer.enroll(sys.argv[1])
        for method in {PAPERS + BASELINES}:
            recognizer.identify(sys.argv[1] + "/ann/0.png", method=method)
        print(*sys.modules)"""

    loaded = subprocess.check_output([sys.executable, "-c", script, album], text=True).split()

    assert papers.__name__ in loaded
    assert not {"matplotlib", "scipy", "sklearn"} & set(loaded)


@pytest.fixture(scope="module")
def real(shared):
    """ORL's people, of whom the first ten can be enrolled, and strangers from elsewhere."""
    photos = find_photos(shared / "data/orl") + find_photos(shared / "data/strangers")[:300]
    found = (detect_photo(photo, DetectionSettings(cropped=True)).largest for photo in photos)
    return [(photo.person, face) for photo, face in zip(photos, found, strict=True)]


@pytest.mark.parametrize(
    ("method", "people"),
    [("local-correlation", 1), *product(PAPERS + BASELINES, (3, 10))],
)
def test_real_strangers_are_named_no_more_often_than_asked(real, method, people):
    enrolled = [Member(name, face.aligned) for name, face in real[: 10 * people : 2]]
    index = open_index(MemoryGallery(enrolled), METHODS[method])

    def share_named(probes, rate):
        verdicts = [index.search(face, false_accept=rate) for _, face in probes if face]
        return np.mean([verdict.status == "match" for verdict in verdicts])

    for others in real[100:400], real[400:]:
        assert share_named(others, 0.01) <= 0.01
    assert share_named(real[100::3], 0.1) <= 0.1
    if people == 10 and method in PAPERS:
        assert share_named(real[1:100:2], 0.1) > share_named(real[1:100:2], 0.01) > 0.1
