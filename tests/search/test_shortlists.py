import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polarface.methods.calibration import RIVALS
from polarface.methods.fused.calibration import FusedCalibration
from polarface.search.index import open_index
from polarface.search.shortlist import SearchSizes, nearest, shortlists_for

PEOPLE = 600
NARROW = SearchSizes(exhaustive_up_to=100, rescored=200, rerank_share=0.3)
"""Every stage leaves out most of the gallery."""
WHOLE = SearchSizes(exhaustive_up_to=PEOPLE)


@pytest.mark.parametrize("rows", [300, 25_000], ids=["numpy", "faiss"])
@given(seed=st.integers(0, 99), width=st.sampled_from([8, 64, 160]), count=st.integers(1, 400))
def test_the_nearest_codes_come_by_distance_and_then_by_row(rows, seed, width, count):
    codes = np.random.default_rng(seed).integers(256, size=(rows + 1, width), dtype=np.uint8)
    code, codes = codes[0], codes[1:]
    codes[seed] = codes[-1] = code
    distances = np.bitwise_count(codes ^ code).sum(axis=1)
    expected = np.argsort(distances, kind="stable")[:count]
    assert nearest(codes, code, count).tolist() == expected.tolist()


def test_shortlists_give_the_answers_of_the_whole_gallery(population):
    gallery = population.gallery(PEOPLE)
    indexes = [open_index(gallery, population.matcher, sizes) for sizes in (NARROW, WHOLE)]
    for person in [0, 257, PEOPLE - 1, 9000, 9001]:
        names = [population.search(index, person).name for index in indexes]
        assert names == [str(person) if person < PEOPLE else None] * 2


def test_a_face_is_found_through_faiss(population):
    others = [population.member(1 + row % 100)._replace(name=f"x{row}") for row in range(25_000)]
    others[20_001] = population.member(0)
    index = open_index(population.gallery(0, others), population.matcher)
    assert population.search(index, 0).name == "0"
    assert population.search(index, 9000).status == "unknown"


def test_a_stranger_reads_few_templates(fused):
    gallery = fused.gallery(PEOPLE)
    assert fused.search(open_index(gallery, fused.matcher), 9000).status == "unknown"
    assert gallery.templates_read < 100


@pytest.mark.parametrize("photos", [0, 100])
def test_the_nearest_rivals_by_cosine_are_compared(fused, photos):
    """Without them a score would be too high, however many photos the leader has."""
    gallery = fused.gallery(PEOPLE, [fused.member(7, photo) for photo in range(1, photos + 1)])
    probe = fused.description(7, 999)
    cosines = [fused.description(person).embedding @ probe.embedding for person in range(PEOPLE)]
    shortlist = shortlists_for(probe, gallery, fused.matcher, SearchSizes()).first()
    evidence = shortlist.evidence(shortlist.compare_finalists(probe, 1))
    rivals = evidence.nearest_rivals(evidence.raw["cosine"], np.empty(0))
    assert rivals == pytest.approx(np.sort(cosines)[-RIVALS - 1 : -1], abs=0.005)


def test_a_vast_gallery_reranks_only_a_face_that_stands_out_or_is_in_hard_light(fused, monkeypatch):
    reranked = []
    monkeypatch.setattr(fused.matcher, "calibration", FusedCalibration(reranked=(-np.inf, 0.1)))
    monkeypatch.setattr(
        fused.matcher, "variants", lambda face, probe, *_: reranked.append(probe) or [probe]
    )

    def count(sizes, people, **options):
        reranked.clear()
        index = open_index(fused.gallery(PEOPLE), fused.matcher, sizes)
        assert not any(fused.search(index, person, **options).name for person in people)
        return len(reranked)

    vast, strangers = SearchSizes(rerank_all_up_to=PEOPLE - 1), range(9000, 9020)
    assert count(SearchSizes(), strangers) == len(strangers)
    assert count(vast, strangers) < len(strangers)
    assert count(vast, range(5), false_accept=1e-99) == 5
    monkeypatch.setattr(fused.matcher, "is_well_lit", lambda probe: False)
    assert count(vast, strangers) == len(strangers)


def test_in_a_vast_gallery_only_a_face_near_the_threshold_is_looked_at_again(fused, monkeypatch):
    looked = []
    monkeypatch.setattr(fused.matcher, "is_well_lit", lambda probe: False)
    monkeypatch.setattr(fused.matcher, "variants", lambda face, probe, *_: [probe])
    monkeypatch.setattr(fused.matcher, "look_again", lambda _, x: looked.append(x) or x)

    def looks_again(person, sizes):
        looked.clear()
        verdict = fused.search(open_index(fused.gallery(PEOPLE), fused.matcher, sizes), person)
        return bool(looked), verdict.threshold - verdict.score < fused.matcher.reach

    vast, strangers = SearchSizes(rerank_all_up_to=PEOPLE - 1), range(9000, 9020)
    assert all(looks_again(person, SearchSizes())[0] for person in strangers)
    assert {looks_again(person, vast) for person in strangers} == {(True, True), (False, False)}
