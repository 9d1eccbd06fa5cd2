import threading

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polarface import Candidate, Recognizer, UsageError
from polarface.search.pooling import Vote, pool
from polarface.video import scenes

ANN, BOB, STRANGER = 1, 2, 7


def summary(visits):
    return [(visit.name, visit.start, visit.end) for visit in visits]


def test_a_cut_to_another_person_in_the_same_place_starts_a_visit(staff, scene, method):
    frames = [scene((person, 100)) for person in (ANN, STRANGER, BOB) for _ in range(4)]
    visits = list(Recognizer(staff, method=method).watch(frames, fps=5))
    assert summary(visits) == [("ann", 0, 0.6), (None, 0.8, 1.4), ("bob", 1.6, 2.2)]
    assert [visit.score > visit.threshold for visit in visits] == [True, False, True]
    assert [visit.status for visit in visits] == ["match", "unknown", "match"]


def test_people_who_cross_keep_their_names(staff, scene, method):
    frames = [scene((ANN, x), (BOB, 300 - x)) for x in range(0, 301, 30)]
    boxes = []
    visits = Recognizer(staff, method=method).watch(
        frames, fps=5, on_frame=lambda _, __, faces: boxes.append({n: b[0] for b, n in faces})
    )
    assert sorted(summary(visits), key=str) == [("ann", 0, 2), ("bob", 0, 2)]
    assert boxes[0]["ann"] < boxes[0]["bob"]
    assert boxes[-1]["ann"] > boxes[-1]["bob"]


@pytest.mark.usefixtures("pretrained")
def test_a_dissolve_does_not_carry_a_name_to_a_stranger(staff, scene):
    ann, stranger = scene((ANN, 100)), scene((STRANGER, 100))
    shares = [0] * 5 + [0.2, 0.4, 0.6, 0.8] + [1] * 5
    frames = [((1 - share) * ann + share * stranger) / 255 for share in shares]
    named, unknown = Recognizer(staff).watch(frames, fps=5)
    assert (named.name, unknown.name, unknown.end) == ("ann", None, 2.6)
    assert named.end < 1.8


@pytest.mark.parametrize(("hidden", "visits"), [(10, 1), (20, 2)])
@pytest.mark.parametrize("person", [ANN, STRANGER])
def test_only_a_long_absence_splits_a_visit(door, scene, person, hidden, visits):
    there = [scene((person, 100))] * 3
    assert len(list(door.watch(there + [scene()] * hidden + there, fps=5))) == visits


def test_a_visit_is_given_before_an_endless_source_ends_and_follows_the_gallery(door, scene):
    def camera():
        yield from [scene((STRANGER, 0))] * 3
        door.enroll(scene((STRANGER, 200)), "cat")
        yield scene((STRANGER, 0))
        while True:
            yield scene()

    arrivals = []
    visit = next(door.watch(camera(), fps=5, on_arrival=arrivals.append))
    assert summary([visit]) == summary(arrivals) == [("cat", 0, 0.6)]


def test_a_removed_person_is_no_longer_named(door, scene):
    def camera():
        yield from [scene((ANN, 0))] * 3
        door.remove("ann")
        yield scene()

    assert summary(door.watch(camera(), fps=5)) == [(None, 0, 0.4)]


def test_ctrl_c_comes_after_the_open_visits(door, scene):
    def camera():
        yield from [scene((ANN, 0))] * 2
        raise KeyboardInterrupt

    visits = door.watch(camera())
    assert next(visits).name == "ann"
    with pytest.raises(KeyboardInterrupt):
        next(visits)


def test_stop_ends_an_endless_source(door, scene):
    stop, camera = threading.Event(), iter(lambda: scene((BOB, 0)).data, None)
    visits = door.watch(map(np.asarray, camera), fps=5, stop=stop, on_arrival=lambda _: stop.set())
    assert summary(visits) == [("bob", 0, 0.2)]


def test_a_long_visit_is_searched_for_only_a_few_times(door, scene, monkeypatch):
    searcher, searches = door.searcher(), []
    search = searcher.search
    monkeypatch.setattr(searcher, "search", lambda *a, **k: searches.append(1) or search(*a, **k))
    assert summary(door.watch([scene((STRANGER, 0))] * 300, fps=30)) == [(None, 0, 9.967)]
    assert len(searches) == 5


@given(st.lists(st.tuples(st.sampled_from("ab"), st.floats(0, 1)), min_size=1, max_size=5))
def test_a_name_needs_most_of_the_faces(leaders):
    votes = [
        Vote(name if score > 0.5 else None, [Candidate(name, score), Candidate("z", 0)], 0.5)
        for name, score in leaders
    ]
    majority = [name for name in "ab" if 2 * [v.name for v in votes].count(name) > len(votes)]
    decision = pool(votes)
    assert [decision.name] == (majority or [None])
    assert (decision.score > decision.threshold) == bool(majority)


@pytest.mark.parametrize(
    ("source", "options"), [(b"x", {}), (None, {}), ([], {"fps": 0}), ("a.mp4", {"fps": 5})]
)
def test_senseless_arguments_are_refused_at_the_call(door, source, options):
    with pytest.raises(UsageError):
        door.watch(source, **options)


@pytest.mark.usefixtures("pretrained")
def test_real_clips_give_one_right_visit_and_the_printed_skull_none(shared):
    clips = sorted(shared.glob("data/videos/*/*.mkv"))
    enrolled = {clip.parent.name: clip for clip in clips if clip.parent.name != "b"}
    recognizer = Recognizer()
    for name, clip in enrolled.items():
        with av.open(clip) as video:
            recognizer.enroll(next(video.decode(video=0)).to_image(), name)
    for clip in set(clips) - set(enrolled.values()):
        expected = clip.parent.name if clip.parent.name in enrolled else None
        assert [visit.name for visit in recognizer.watch(clip)] == [expected], clip


@pytest.mark.usefixtures("pretrained")
@pytest.mark.parametrize(("gif", "people"), [("turning", 2), ("walking", 3)])
def test_a_gif_gives_as_many_visits_as_people(shared, gif, people):
    visits = list(Recognizer().watch(shared / f"data/videos/{gif}.gif"))
    assert [(visit.start < 0.6, visit.end > 3.2) for visit in visits] == [(True, True)] * people


def test_a_still_scene_is_seldom_searched_but_a_dark_face_is_noticed_at_once(
    door, scene, monkeypatch
):
    searched, find = [], scenes.find_faces
    monkeypatch.setattr(scenes, "find_faces", lambda *a: searched.append(1) or find(*a))
    frames = [frame // 12 for frame in [scene()] * 22 + [scene((ANN, 0))] * 3]
    assert summary(door.watch(frames, fps=5)) == [("ann", 4.4, 4.8)]
    assert len(searched) <= 7
