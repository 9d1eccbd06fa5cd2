import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from polarface import Recognizer, UsageError
from polarface.evaluation.samples import SampleGallery, take_samples
from polarface.matching import subspace
from polarface.search import paper_methods
from polarface.search.search import METHODS, search
from polarface.sources.folders import find_photos

PAPERS = [method for method in METHODS if method != "elastic"]


@pytest.fixture
def recognizer(album):
    with Recognizer(workers=1) as recognizer:
        recognizer.enroll(album)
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
    with Recognizer(workers=1) as alone:
        alone.enroll(album / "ann/0.png", "ann")

        results = alone.identify([album / "ann/0.png", album / "bob"], method="local-correlation")

        assert [each.name for each in results] == ["ann", None, None, None]
        with pytest.raises(UsageError, match="at least 3 people, and this one has 1"):
            alone.identify(album / "ann/0.png", method="polar-lda")


def test_a_gallery_past_the_limit_is_refused_unread(recognizer, album, monkeypatch):
    monkeypatch.setattr(paper_methods, "MOST_PHOTOS", 11)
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
        recognizer = polarface.Recognizer(workers=1)
        recognizer.enroll(sys.argv[1])
        for method in {PAPERS}:
            recognizer.identify(sys.argv[1] + "/ann/0.png", method=method)
        print(*sys.modules)"""

    loaded = subprocess.check_output([sys.executable, "-c", script, album], text=True).split()

    assert paper_methods.__name__ in loaded
    assert not {"matplotlib", "scipy", "sklearn"} & set(loaded)


@pytest.fixture(scope="module")
def real(shared):
    """ORL's people, of whom the first ten can be enrolled, and strangers from elsewhere."""
    photos = find_photos(shared / "data/orl") + find_photos(shared / "data/strangers")[:300]
    settings = {"cropped": True, "workers": 1, "scheduler": None, "progress": lambda each, _: each}
    samples = take_samples(photos, [row < 100 for row in range(len(photos))], **settings)
    return [(photo.person, sample) for photo, sample in zip(photos, samples, strict=True)]


@pytest.mark.parametrize(
    ("method", "people"),
    [("local-correlation", 1), *((method, people) for method in PAPERS for people in (3, 10))],
)
def test_real_strangers_are_named_no_more_often_than_asked(real, method, people):
    gallery = SampleGallery(real[: 10 * people : 2])

    def share_named(probes, rate):
        verdicts = [
            search(gallery, each.face, method=method, false_accept=rate) for _, each in probes
        ]
        return np.mean([verdict.status == "match" for verdict in verdicts])

    for others in real[100:400], real[400:]:
        assert share_named(others, 0.01) <= 0.01
    assert share_named(real[100::3], 0.1) <= 0.1
    if people == 10:
        assert share_named(real[1:100:2], 0.1) > share_named(real[1:100:2], 0.01) > 0.1
