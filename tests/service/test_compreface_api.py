import base64
import uuid
from io import BytesIO
from urllib.parse import quote

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from polarface import Recognizer, detect
from polarface.service.compreface.similarity import similarity

pytestmark = pytest.mark.xdist_group("service")

FACES, SUBJECTS, RECOGNIZE = "/recognition/faces", "/recognition/subjects", "/recognition/recognize"


def failure(response):
    assert response.json()["message"]
    return response.status_code, response.json()["code"]


def as_base64(photo):
    return base64.b64encode(photo).decode()


scores = st.floats(-1e4, 1e4)


@given(scores, scores, scores)
def test_similarity_keeps_the_decision_and_the_order_on_any_scale(one, other, threshold):
    low, high = sorted([one, other])
    for is_match, least, most in (True, 0.9, 1), (False, 0, 0.399):
        pair = [similarity(is_match, score, threshold) for score in (low, high)]
        assert least <= pair[0] <= pair[1] <= most


def test_recognition_says_what_the_library_says(server, png):
    for person, name in enumerate(["ann", "bob", "cat"], start=1):
        server.add(name, png(person))
    photo = png(2, 9, seed=1)

    faces = server.post_photo(RECOGNIZE, photo, prediction_count=-1).json()["result"]

    with Recognizer(server.gallery, method="elastic") as recognizer:
        rows = {row.face: row for row in recognizer.identify(photo)}
    assert sorted(row.name or "" for row in rows.values()) == ["", "bob"]
    assert len(faces) == 2
    for face in faces:
        row, box, subjects = rows[face["face"]], face["box"], face["subjects"]
        assert (face["status"], face["score"]) == (row.status, pytest.approx(row.score, abs=1e-3))
        x, y, width, height = row.box
        assert box["x_min"] < x < x + width < box["x_max"] < x + 1.5 * width
        assert box["y_min"] < y < y + height < box["y_max"] < y + 1.5 * height
        assert [each["subject"] for each in subjects] == [each.name for each in row.candidates]
        first, second, third = (each["similarity"] for each in subjects)
        assert first > second > third
        assert first >= 0.9 if row.name else first < 0.4
        assert second < 0.4


def test_base64_and_multipart_agree(server, png):
    added = server.api.post(FACES, params={"subject": "ann"}, json={"file": as_base64(png(1))})
    assert added.json()["image_id"] == server.add("ann", png(1))
    uuid.UUID(added.json()["image_id"])

    as_json = server.api.post(RECOGNIZE, json={"file": as_base64(png(1, seed=1))}).json()

    assert as_json == server.post_photo(RECOGNIZE, png(1, seed=1)).json()
    assert as_json["result"][0]["subjects"][0]["subject"] == "ann"


def test_parameters_limit_the_faces_and_add_times(server, png):
    def detected(**query):
        return server.post_photo("/detection/detect", png(1, 2), **query).json()

    everything = detected(limit="", status="", face_plugins="age,gender")
    assert [set(face) for face in everything["result"]] == [{"box", "face"}] * 2
    assert "plugins_versions" not in everything

    one = detected(limit=1, status=True)
    (face,) = one["result"]
    assert face["box"] == everything["result"][0]["box"]
    assert set(face["execution_time"]) == set(one["plugins_versions"]) == {"detector", "calculator"}


def test_options_are_read_from_multipart_fields_too(server, png):
    example = server.add("ann", png(1))
    server.add("bob", png(2))
    photo, pair = {"file": png(1, 2)}, {"source_image": png(1), "target_image": png(1, 2)}

    def post(route, files, query=None, **fields):
        return server.api.post(route, files=files, params=query, data=fields)

    for route in RECOGNIZE, "/detection/detect", f"{FACES}/{example}/verify":
        answer = post(route, photo, limit=1, status=True, det_prob_threshold="").json()
        assert (len(answer["result"]), "plugins_versions" in answer) == (1, True)
    (verified,) = post("/verification/verify", pair, limit=1).json()["result"]
    assert len(verified["face_matches"]) == 1

    faces = post(RECOGNIZE, photo, {"limit": 0}, limit=1, prediction_count=2).json()["result"]
    assert [len(face["subjects"]) for face in faces] == [2, 2]
    assert failure(post(RECOGNIZE, photo, limit="many")) == (400, 26)
    assert failure(post(RECOGNIZE, photo, prediction_count=0)) == (400, 12)
    assert post(FACES, {"file": png(3, 4)}, subject="cat", face=2).json()["subject"] == "cat"


def test_a_subject_in_a_form_limits_a_deletion(server, png):
    for person, name in enumerate(["ann", "bob", "cat"], start=1):
        server.add(name, png(person))

    for form in {"files": {"subject": (None, "ann")}}, {"data": {"subject": "bob"}}:
        assert server.api.request("DELETE", FACES, **form).json() == {"deleted": 1}

    bodiless = server.api.get(FACES, headers={"content-type": "multipart/form-data"})
    assert [each["subject"] for each in bodiless.json()["faces"]] == ["cat"]


def test_every_route_takes_a_trailing_slash(server, png):
    example = server.post_photo(f"{FACES}/", png(1), subject="ann").json()["image_id"]
    photo, pair = {"file": png(1)}, {"source_image": png(1), "target_image": png(1)}
    requests = [
        ("POST", RECOGNIZE, {"files": photo}),
        ("POST", "/detection/detect", {"files": photo}),
        ("POST", "/verification/verify", {"files": pair}),
        ("POST", f"{FACES}/{example}/verify", {"files": photo}),
        ("GET", FACES, {}),
        ("GET", f"{FACES}/{example}/img", {}),
        ("GET", f"/static/{server.key}/images/{example}", {}),
        ("POST", f"{FACES}/delete", {"json": []}),
        ("DELETE", f"{FACES}/{example}", {}),
        ("DELETE", FACES, {"params": {"subject": "ann"}}),
        ("POST", SUBJECTS, {"json": {"subject": "bob"}}),
        ("GET", SUBJECTS, {}),
        ("PUT", f"{SUBJECTS}/bob", {"json": {"subject": "cat"}}),
        ("DELETE", f"{SUBJECTS}/cat", {}),
    ]

    for method, route, more in requests:
        response = server.api.request(method, f"{route}/", **more)
        assert (response.is_success, bool(response.content)) == (True, True), (method, route)
    assert server.subjects() == ["ann"]


@pytest.mark.parametrize("turns", range(4))
def test_a_box_has_the_size_of_comprefaces_and_turns_with_the_face(server, picture, turns):
    upright, file = np.asarray(picture(1)), BytesIO()
    (face,) = detect(upright, method="elastic")
    Image.fromarray(np.rot90(upright, turns)).save(file, "PNG")

    (found,) = server.post_photo("/detection/detect", file.getvalue()).json()["result"]

    inside = np.zeros(np.rot90(upright, turns).shape, bool)
    box = found["box"]
    inside[box["y_min"] : box["y_max"], box["x_min"] : box["x_max"]] = True
    rows, columns = np.nonzero(np.rot90(inside, -turns))
    edges = np.array([[columns.min(), rows.min()], [columns.max(), rows.max()]]) - face.pose.pole
    expected = np.array([[-1.55, -2.0], [1.55, 1.45]])  # CompreFace's, in eye distances
    assert edges / face.pose.unit == pytest.approx(expected, abs=0.15)


def test_an_empty_gallery_gives_faces_without_subjects(server, png):
    (face,) = server.post_photo(RECOGNIZE, png(1)).json()["result"]
    assert (face["subjects"], face["status"]) == ([], "unknown")


def test_verification_compares_every_face_of_the_target(server, png):
    example, target = server.add("ann", png(1)), png(2, 1, seed=1)

    pair = {"source_image": as_base64(png(1)), "target_image": as_base64(target)}
    (result,) = server.api.post("/verification/verify", json=pair).json()["result"]
    stored = server.post_photo(f"{FACES}/{example}/verify", target).json()["result"]

    assert result["source_image_face"]["box"]["x_max"] < 320
    assert {face["subject"] for face in stored} == {"ann"}
    for faces in result["face_matches"], stored:
        left, right = sorted(faces, key=lambda face: face["box"]["x_min"])
        assert left["similarity"] < 0.4 < 0.9 <= right["similarity"]
        assert (left["status"], right["status"]) == ("unknown", "match")


def test_examples_are_paged_shown_and_deleted(server, png):
    anns = [server.add("ann", png(1, seed=seed)) for seed in range(3)]
    bobs = server.add("bob", png(2))

    assert server.api.get(FACES, params={"page": 1, "size": 2}).json() == {
        "faces": [{"image_id": anns[2], "subject": "ann"}, {"image_id": bobs, "subject": "bob"}],
        "page_number": 1,
        "page_size": 2,
        "total_pages": 2,
        "total_elements": 4,
    }
    for subject, total in ("bob", 1), ("nobody", 0):
        listed = server.api.get(FACES, params={"subject": subject}).json()
        assert len(listed["faces"]) == listed["total_elements"] == total

    picture = server.api.get(f"{FACES}/{bobs}/img").content
    assert Image.open(BytesIO(picture)).size == (184, 208)
    assert server.client().get(f"/api/v1/static/{server.key}/images/{bobs}").content == picture

    assert server.api.delete(f"{FACES}/{bobs}").json() == {"image_id": bobs, "subject": "bob"}
    assert server.api.get(f"{FACES}/{bobs}/img").content == b""
    several = server.api.post(f"{FACES}/delete", json=[anns[0], bobs]).json()
    assert several == [{"image_id": anns[0], "subject": "ann"}]
    assert server.api.delete(FACES).json() == {"deleted": 2}
    assert server.subjects() == ["ann", "bob"]


def test_renaming_to_a_taken_name_merges_and_case_is_ignored(server, png):
    first, second = server.add("Ann", png(1)), server.add("Bob", png(2))

    def rename(old, new):
        return server.api.put(f"{SUBJECTS}/{old}", json={"subject": new}).json()["updated"]

    assert rename("ann", "ANN")
    assert not rename("ANN", "ANN")
    assert rename("Bob", "ann")

    listed = server.api.get(FACES).json()["faces"]
    assert listed == [{"image_id": each, "subject": "ANN"} for each in (first, second)]


@pytest.mark.parametrize(
    "name", ["a/b", "../../etc", "a\r\nb: c", "ann\n", "<b>&?#%2F", "Zoë 李", "/", "ann/"]
)
def test_any_name_stays_itself(server, name):
    for subject in "ann", name:
        assert server.api.post(SUBJECTS, json={"subject": subject}).status_code == 201
    assert set(server.subjects()) == {"ann", name}

    assert server.api.delete(f"{SUBJECTS}/{quote(name, safe='')}").json() == {"subject": name}
    assert server.subjects() == ["ann"]


def test_a_blank_name_never_means_everyone(server, png):
    server.add("ann", png(1))

    assert failure(server.api.delete(f"{SUBJECTS}/")) == (400, 26)
    assert server.api.delete(f"{FACES}/").is_client_error
    assert server.api.delete(f"{SUBJECTS}//").is_client_error
    assert failure(server.api.delete(f"{FACES}/?subject=")) == (400, 26)
    assert failure(server.api.delete(f"{FACES}?subject=")) == (400, 26)
    assert server.api.get(FACES).json()["total_elements"] == 1


def test_a_face_that_is_someone_else_is_added_only_by_force(server, png):
    server.add("ann", png(1))

    refused = server.post_photo(FACES, png(1, seed=1), subject="twin")

    assert failure(refused) == (400, 36)
    assert all(word in refused.json()["message"] for word in ('"ann"', "force=true"))
    server.add("twin", png(1, seed=1), force=True)


def test_failures_have_comprefaces_codes(server, png):
    api, post, nobody = server.api, server.post_photo, uuid.UUID(int=0)
    api.post(SUBJECTS, json={"subject": "ann"})
    two_sources = {"source_image": png(1, 2), "target_image": png(1)}
    broken = {"content-type": "multipart/form-data; boundary=x"}
    as_json = {"content-type": "application/json"}
    expected = [
        (post(f"{FACES}/{nobody}/verify", png(1)), 404, 11),
        (post(RECOGNIZE, png(1), prediction_count=0), 400, 12),
        (post(RECOGNIZE, b"not a photo"), 400, 21),
        (post(FACES, b"", subject="bob"), 400, 21),
        (api.post(RECOGNIZE, json={"file": "*"}), 400, 21),
        (post(RECOGNIZE, png(1), limit=-1), 400, 26),
        (api.post(RECOGNIZE, content=b"junk", headers=broken), 400, 26),
        (api.post(RECOGNIZE, content=b"[" * 10**5, headers=as_json), 400, 26),
        (api.post(SUBJECTS, content=rb'{"subject": "\ud800"}', headers=as_json), 400, 26),
        (post(RECOGNIZE, png(None)), 400, 28),
        (post(FACES, png(None), subject="bob"), 400, 28),
        (post(FACES, png(1, 2), subject="bob", face=3), 400, 28),
        (post(FACES, png(1, 2), subject="bob"), 400, 31),
        (api.post("/verification/verify", files=two_sources), 400, 31),
        (post(FACES, png(1)), 400, 33),
        (api.post(RECOGNIZE, files={"other": png(1)}), 400, 34),
        (api.delete(f"{SUBJECTS}/bob"), 404, 42),
        (api.post(SUBJECTS, json={"subject": "Ann"}), 400, 43),
        (api.delete(f"{FACES}/{nobody}"), 404, 44),
    ]

    assert [failure(response) for response, *_ in expected] == [each[1:] for each in expected]
    assert not any("--" in response.text for response, *_ in expected)
    assert server.subjects() == ["ann"]


def test_the_library_and_the_server_see_each_others_changes(server, png):
    def recognized():
        (face,) = server.post_photo(RECOGNIZE, png(1, seed=1)).json()["result"]
        return [each["subject"] for each in face["subjects"] if each["status"] == "match"]

    assert recognized() == []
    with Recognizer(server.gallery, method="elastic") as recognizer:
        recognizer.enroll(png(1), "ann")
        assert recognized() == ["ann"]
        server.api.post(FACES, files={"file": png(2)}, data={"subject": "bob"})
        recognizer.remove("ann")
        assert recognized() == []
        assert recognizer.people() == {"bob": 1}


def test_the_default_method_on_real_photos(serve, shared, pretrained, tmp_path):
    people = [sorted((shared / "data/orl" / f"s{n}").glob("*.*")) for n in (4, 8, 12)]
    (ann, ann_again), (bob, _), (stranger, _) = (
        [path.read_bytes() for path in paths[:2]] for paths in people
    )
    server = serve(tmp_path / "people.gallery")
    example = server.add("ann", ann)
    server.add("bob", bob)

    for photo, least, most in (ann_again, 0.9, 1), (stranger, 0, 0.399):
        answer = server.post_photo(RECOGNIZE, photo, status=True).json()
        (verified,) = server.post_photo(f"{FACES}/{example}/verify", photo).json()["result"]
        assert answer["plugins_versions"]["calculator"] == "polarface.fused"
        assert least <= answer["result"][0]["subjects"][0]["similarity"] <= most
        assert least <= verified["similarity"] <= most
