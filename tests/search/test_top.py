import pytest

from polarface.search.index import open_index
from polarface.search.shortlist import SearchSizes


@pytest.mark.parametrize("people", [5, 60, 600])
@pytest.mark.parametrize("person", [3, 9000], ids=["enrolled", "stranger"])
def test_top_gives_that_many_people_and_changes_no_score(population, people, person):
    more = [population.member(3, photo) for photo in range(1, 50)]
    gallery = population.gallery(people, more)
    index = open_index(gallery, population.matcher, SearchSizes(rescored=300))
    everyone = population.search(index, person, top=people + 1)
    names, scores = zip(*everyone.candidates, strict=True)
    assert sorted(map(int, names)) == list(range(people))
    assert list(scores) == sorted(scores, reverse=True)
    for top in 1, 3, 13, 50, 300:
        verdict = population.search(index, person, top=top)
        assert verdict.candidates == everyone.candidates[:top]
        assert verdict.status == everyone.status


def test_a_large_top_reads_little_of_a_large_gallery(population):
    others = [population.member(row % 100)._replace(name=f"x{row}") for row in range(5000)]
    gallery = population.gallery(0, others)
    verdict = population.search(open_index(gallery, population.matcher), 3, top=200)
    assert len(verdict.candidates) == 200
    assert gallery.templates_read < 1000
