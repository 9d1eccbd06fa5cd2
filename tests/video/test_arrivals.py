"""When visits are announced, and which faces make none."""

import json
from collections import defaultdict
from itertools import pairwise

import cv2
import numpy as np
import pytest
from cameras import View, rtsp, serving
from hypothesis import given, settings
from hypothesis import strategies as st

from polarface import Recognizer, UsageError
from polarface.cli import main
from polarface.search.identification import Identifier
from polarface.sources.video import open_video
from polarface.video.visits import Announcer
from polarface.video.watching import Watcher
from polarface.workers.base import no_progress

ANN, BOB, STRANGER = 1, 2, 7


def watch(recognizer, frames, **options):
    """Return the visits, and the (callback, id, name, time) of each arrival."""
    told = []

    def callback(kind):
        return lambda visit: told.append((kind, visit.id, visit.name, visit.end))

    callbacks = {"on_arrival": callback("arrival"), "on_stranger": callback("stranger")}
    return list(recognizer.watch(frames, fps=5, **callbacks, **options)), told


def far(frame):
    return np.pad(cv2.resize(frame, None, None, 0.4, 0.4, cv2.INTER_AREA), [[72], [144]], "edge")


def test_a_stranger_is_announced_while_he_waits_by_a_callback_of_his_own(door, scene):
    frames = [scene((ANN, 0), (STRANGER, 280 + x)) for x in range(8)]

    visits, told = watch(door, frames, camera="front")

    ann, stranger = sorted(visits, key=lambda visit: visit.status)
    assert sorted(told) == [("arrival", ann.id, "ann", 0.2), ("stranger", stranger.id, None, 0.2)]
    assert {ann.id, stranger.id} == {1, 2}
    assert (ann.name, ann.camera, stranger.name, stranger.camera) == ("ann", "front", None, "front")
    assert ann.box[0] + ann.box[2] < 180 < 280 < stranger.box[0]


def test_a_far_face_is_no_strangers_until_it_is_near_or_has_waited(door, scene):
    near, distant = (
        [shrunk(scene((STRANGER, 150 + x))) for x in range(30)] for shrunk in (np.copy, far)
    )

    assert watch(door, distant)[1] == [("stranger", 1, None, 5.0)]
    assert watch(door, distant[:8] + near[:5])[1][0][3] == 1.8


def test_an_empty_gallery_knows_nobody(scene):
    (visit,), told = watch(Recognizer(method="elastic"), [scene((ANN, x)) for x in range(4)])
    assert (visit.status, visit.score, told) == ("unknown", None, [("stranger", 1, None, 0.2)])


@pytest.mark.parametrize(("area", "name"), [((0, 0, 0.5, 1), "ann"), ([0.7, 0.2, 0.3, 0.6], "bob")])
def test_only_faces_in_the_area_count_and_boxes_are_the_whole_frames(door, scene, area, name):
    frames = [scene((ANN, 0), (BOB, 300))] * 3
    whole = {visit.name: visit.box for visit in watch(door, frames)[0]}

    (visit,), _ = watch(door, frames, area=area)

    assert (visit.name, visit.box) == (name, pytest.approx(whole[name], abs=4))


@pytest.mark.parametrize("area", [(0, 0, 640, 480), (0.5, 0, 0.6, 1), (0, 0, 0, 1), "left", [0, 1]])
def test_an_area_must_lie_in_the_picture(door, area):
    with pytest.raises(UsageError, match="`area` is x, y"):
        door.watch([], area=area)


def test_a_poster_makes_one_visit_however_often_it_is_hidden_and_its_person_makes_another(
    door, scene
):
    poster, dark = scene((ANN, 0)), scene() // 20
    frames = [poster] * 55 + ([scene()] * 20 + [poster] * 5 + [dark] * 20 + [poster // 2] * 5) * 2
    in_person = [scene((ANN, 0), (ANN, 200 + 20 * x)) for x in range(4)]

    visits, told = watch(door, frames + in_person)

    assert [(visit.name, visit.start) for visit in visits] == [("ann", 0), ("ann", len(frames) / 5)]
    assert len(told) == 2


def test_someone_who_stood_still_and_comes_back_makes_a_new_visit(door, scene):
    frames = [scene((ANN, 0))] * 55 + [scene()] * 20 + [scene((ANN, 10 * x)) for x in range(5)]
    assert len(watch(door, frames)[0]) == 2


SHOTS = st.tuples(
    st.sampled_from([ANN, STRANGER, None]), st.sampled_from([0, 300]), st.integers(1, 4)
)


@settings(max_examples=8)
@given(st.lists(SHOTS, min_size=2, max_size=4))
def test_every_visit_arrives_under_each_new_name_and_leaves_once(scene, picture, shots):
    recognizer, events = Recognizer(method="elastic"), defaultdict(list)
    recognizer.enroll(picture(ANN, 1), "ann")
    frames = [
        frame
        for person, x, count in shots
        for frame in ([scene((person, x))] * count if person else [scene()] * 6 * count)
    ]
    announcer = Announcer(None, lambda x: events[x.visit.id].append((x.type, x.visit.name)))

    watcher = Watcher(Identifier(recognizer.searcher()), announcer)
    visits = list(watcher.visits(open_video(frames, 5), 1, no_progress))

    assert list(events) == list(range(1, len(events) + 1))
    assert bool(visits) >= any(person and count > 2 for person, _, count in shots)
    for *arrivals, left in events.values():
        assert {kind for kind, _ in arrivals} == {"arrived"}
        assert left == ("left", arrivals[-1][1])
        assert all(a != b for a, b in pairwise(arrivals))
    assert all(events[visit.id][-1] == ("left", visit.name) for visit in visits)


def test_the_command_takes_a_camera_and_its_area_from_the_servers_file(
    staff, scene, tmp_path, capsys, monkeypatch
):
    config, watch = tmp_path / "door.toml", Recognizer.watch

    def until_an_arrival(self, source, *, stop, on_arrival, **options):
        return watch(self, source, stop=stop, on_arrival=lambda _: stop.set(), **options)

    monkeypatch.setattr(Recognizer, "watch", until_an_arrival)
    with serving(rtsp(View(scene((ANN, 0), (BOB, 280))).shots)) as host:
        url = f"rtsp://door:hunter2@{host}"
        config.write_text(f'cameras.front = {{url = "{url}", area = [0.5, 0, 0.5, 1]}}')
        options = "--config", str(config), "--method=elastic", "--format=json"
        statuses = [main(["watch", str(staff), source, *options]) for source in ("front", url)]

    out, err = capsys.readouterr()
    row = json.loads(out)
    assert (statuses, row["name"], row["id"], row["camera"]) == ([130, 2], "bob", 1, "front")
    assert "must name one of its cameras. It has: front." in err
    assert "hunter2" not in out + err
