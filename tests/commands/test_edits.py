"""Photos by id and by page, and people without a photo."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from polarface import UsageError

pytestmark = pytest.mark.usefixtures("built_in_method")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(name=st.sampled_from([None, "ann"]), offset=st.integers(0, 5), limit=st.integers(0, 5))
def test_a_page_is_a_slice_of_the_listing(enrolled, name, offset, limit):
    page = enrolled.photos(name, offset=offset, limit=limit)

    assert page == enrolled.photos(name)[offset : offset + limit]


def test_a_person_without_a_photo_can_be_added_renamed_and_removed(enrolled, picture):
    assert [enrolled.add_person(name) for name in ("dan", "dan", "ann")] == [True, False, False]
    with pytest.raises(UsageError, match="already enrolled"):
        enrolled.rename("bob", "dan")
    enrolled.rename("dan", "daniel")
    enrolled.remove("bob", keep_person=True)

    assert enrolled.people() == {"ann": 2, "bob": 0, "cat": 1, "daniel": 0}
    assert enrolled.photos("bob") == []
    assert {name for name, _ in enrolled.identify(picture(2))[0].candidates} == {"ann", "cat"}

    assert enrolled.remove_people(["bob", "daniel", "ann"]).photos == 2
    assert enrolled.people() == {"cat": 1}


def test_several_photos_are_removed_by_id(enrolled):
    ann, _, bob, _ = enrolled.photos()

    removed = enrolled.remove_photos([bob.id, "no such id", ann.id, bob.id], keep_people=True)

    assert removed == [bob, ann]
    assert enrolled.people() == {"ann": 1, "bob": 0, "cat": 1}
    assert enrolled.photo(bob.id) is None
    with pytest.raises(UsageError, match="no photo has the id"):
        enrolled.picture(bob.id)


def test_an_edit_with_a_wrong_name_or_photo_changes_nothing(enrolled):
    before = enrolled.photos()

    with pytest.raises(UsageError, match="nobody is enrolled"):
        enrolled.remove_people(["ann", "nobody"])
    with pytest.raises(UsageError, match="not among the photos"):
        enrolled.move("bob", before[0].id, "cat")

    assert enrolled.photos() == before
