"""Visits in the store of sightings."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import polarface
from polarface import Recognizer, Visit
from polarface.methods.registry import get_matcher
from polarface.service.door.upkeep import Upkeep
from polarface.sightings.history.expiry import Retention, expire
from polarface.sightings.history.recording import record
from polarface.sightings.names import resolve
from polarface.sightings.store.schema import Kind
from polarface.video.tracking import Observation
from polarface.video.visits import Event

ANN, BOB, STRANGER, OTHER = 1, 2, 7, 8


@pytest.fixture(scope="module")
def event(picture):
    @cache
    def seen(person, seed):
        (face,) = polarface.detect(picture(person, seed), method="elastic")
        return Observation.of(face, get_matcher("elastic"), np.asarray(picture(person, seed)))

    def make(person, name=None, *, seed=0, days_ago=0, type="arrived"):
        then = datetime.now().astimezone() - timedelta(days=days_ago)
        visit = Visit("match" if name else "unknown", name, None, 0, 1, then, then, camera="front")
        return Event(type, visit, seen(person, seed))

    return make


@pytest.fixture
def door(staff):
    with Recognizer(staff, method="elastic", workers=1) as recognizer:
        recognizer.create_sightings()
        recognizer.find()
        yield recognizer


def add(door, event):
    return record(door.guesser(), event, None)


def names(door):
    return {each.id: each.name for each in door.find()}


def snapshots(door):
    with door.sightings.reading() as contents:
        return [contents.snapshots[number] for number in contents.snapshots.numbers()]


def test_a_visit_is_one_sighting_that_ends_with_its_best_face(door, event):
    entry = add(door, event(ANN, "ann"))
    (arrived,), (first,) = door.find(camera="front"), snapshots(door)
    left = event(ANN, "ann", seed=2, type="left")

    assert record(door.guesser(), left, entry).id == entry.id == arrived.id

    (ended,) = door.find(camera="front")
    assert (ended.name, ended.confirmed, ended.box) == ("ann", False, left.best.face.box)
    assert arrived.box != ended.box
    assert snapshots(door) != [first]
    door.check()


def test_the_history_names_nobody_whom_the_door_called_a_stranger(door, event):
    add(door, event(ANN, None))
    assert names(door) == {1: None}


def test_naming_one_visit_teaches_the_gallery_and_the_earlier_ones_follow(door, event):
    for person, seed in (STRANGER, 0), (OTHER, 0), (STRANGER, 1), (STRANGER, 2):
        add(door, event(person, seed=seed))
    assert {x.id: x.group for x in door.find(unknown=True)} == {1: 1, 3: 1, 4: 1, 2: 2}

    door.tag(4, "cat")

    assert names(door) == {1: "cat", 2: None, 3: "cat", 4: "cat"}
    assert door.people()["cat"] == 1


@pytest.mark.usefixtures("pretrained")
def test_upkeep_follows_the_gallery_but_leaves_the_store_to_a_command_with_another_method(
    door, event, picture, staff
):
    def stored():
        with door.sightings.reading() as contents:
            return contents.header.method, contents.header.people[resolve(contents).person[1]]

    upkeep = Upkeep(door, Retention())
    add(door, event(STRANGER))
    door.enroll(picture(STRANGER, 1), "cat")
    upkeep.step()
    ours, name = stored()
    assert name == "cat"

    with Recognizer(staff, method="fused") as command:
        command.find()
    upkeep.step()
    assert stored()[0] != ours

    upkeep.note_visit()
    add(door, event(OTHER))
    upkeep.step()
    assert stored() == (ours, "cat")


def test_a_face_that_was_named_during_its_visit_is_not_replaced(door, event):
    entry = add(door, arrived := event(STRANGER))
    door.tag(entry.id, "cat")

    record(door.guesser(), event(STRANGER, "cat", seed=2, type="left"), entry)

    assert [(x.box, x.confirmed) for x in door.find()] == [(arrived.best.face.box, True)]


def test_the_visit_of_someone_who_is_removed_meanwhile_stays_erased(door, event):
    entry = add(door, event(ANN, "ann"))
    door.remove("ann")

    record(door.guesser(), event(ANN, None, type="left"), entry)

    assert (names(door), snapshots(door)) == ({}, [])


def test_a_visit_never_overwrites_another_face_that_has_its_id(door, event):
    entry, left = add(door, event(BOB, "bob")), event(ANN, "ann", type="left")
    of_another_store = entry._replace(source=entry.source._replace(place="back"))

    record(
        door.guesser(), left._replace(visit=replace(left.visit, camera="back")), of_another_store
    )

    assert [(each.name, each.camera) for each in door.find()] == [("bob", "front")]


def test_expiry_spares_photos_and_the_faces_that_teach(door, event, put, tmp_path):
    for person, days in (STRANGER, 40), (OTHER, 31), (OTHER, 29):
        add(door, event(person, days_ago=days))
    door.tag(1, "cat")
    door.scan(put(tmp_path / "album/old.png", BOB))
    with door.sightings.editing() as changes:
        changes.faces["time"][changes.faces["kind"] == Kind.PHOTO] = 0

    expire(door.sightings, Retention())
    assert (names(door), len(snapshots(door))) == ({4: "bob", 1: "cat", 3: None}, 1)

    expire(door.sightings, Retention(days=1e-9, megabytes=1e-9))
    assert (names(door), snapshots(door)) == ({4: "bob", 1: "cat"}, [])
    assert door.people() == {"ann": 1, "bob": 1, "cat": 1}
    door.check()


@settings(max_examples=8)
@given(st.lists(st.sampled_from([ANN, BOB, OTHER]), max_size=5), st.integers(1, 150))
def test_past_the_size_the_oldest_go_first_and_no_more_than_must(event, people, kilobytes):
    with Recognizer(method="elastic", workers=1) as door:
        door.create_sightings()
        ids = [add(door, event(person)).id for person in people]
        with door.sightings.reading() as contents:
            rows = {id: (contents.pictures[id], contents.snapshots[id]) for id in ids}
        sizes = {id: sum(4096 + len(each) + 4 for each in rows[id]) for id in ids}

        expire(door.sightings, Retention(megabytes=kilobytes / 1000))

        fitting = [id for id in ids if sum(map(sizes.get, ids[id - 1 :])) <= 1000 * kilobytes]
        assert sorted(names(door)) == fitting
