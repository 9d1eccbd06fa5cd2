"""What the page's routes guarantee, whatever a browser sends and whenever it arrives."""

import pytest
from fastapi.testclient import TestClient

from polarface import Recognizer
from polarface.enrolment.results import Enrolment
from polarface.service.app import create_app
from polarface.service.context import Service
from polarface.service.keys import Access
from polarface.service.sessions import Sessions


@pytest.fixture
def recognizer(tmp_path, png):
    with Recognizer(tmp_path / "g", method="elastic") as recognizer:
        recognizer.enroll(png(1), "Zoë_Li")
        yield recognizer


@pytest.fixture
def client(recognizer, tmp_path):
    access = Access("key", Sessions(tmp_path / "g.sessions"))
    app = create_app(Service(recognizer, method_chosen=True), access, None, ())
    return TestClient(app, base_url="http://localhost/api/page", headers={"x-api-key": "key"})


@pytest.fixture
def post(client):
    return lambda route, **values: client.post(route, json=values).json()


@pytest.fixture
def face(client, png):
    def sealed(person, seed=0):
        answer = client.post("/detect", files={"file": png(person, seed=seed)}).json()
        return answer["faces"][0]["sealed"]

    return sealed


@pytest.mark.parametrize("name", ["Zoë_Li", "zoe li", " ZOE\u0308  Li "])
def test_a_new_name_that_resembles_another_is_refused(recognizer, post, face, png, name):
    (bob,) = recognizer.enroll(png(2), "Bob")
    person = {"name": name, "new": True}

    assert post("/enroll", face=face(3), person=person, force=True)["code"] == 43
    assert post("/rename", name="Bob", person=person)["code"] == 43
    assert post("/move-photo", id=bob.id, person=person)["code"] == 43
    assert recognizer.people() == {"Bob": 1, "Zoë_Li": 1}


def test_a_person_can_be_respelt_and_a_mark_on_kana_makes_another_name(recognizer, post):
    recognizer.add_person("カン")

    post("/rename", name="Zoë_Li", person={"name": "Zoe Li", "new": True})

    assert "Zoe Li" in recognizer.people()
    assert post("/suggest", search="ガン")["taken"] is None


def test_a_face_from_the_page_can_be_removed_by_its_photo(recognizer, post, face, png):
    post("/enroll", face=face(2), person={"name": "Bob", "new": True})

    assert recognizer.remove("Bob", png(2)).photos == 1


def test_nobody_is_made_unasked(recognizer, post, face):
    (photo,), nobody = recognizer.photos(), {"name": "Bob"}

    assert post("/enroll", face=face(2), person=nobody)["code"] == 42
    assert post("/rename", name=photo.name, person=nobody)["code"] == 42
    assert post("/move-photo", id=photo.id, person=nobody)["code"] == 42
    assert recognizer.people() == {"Zoë_Li": 1}


def test_a_removal_during_an_enrolment_stands(recognizer, post, face, monkeypatch):
    enroll_face = recognizer.enroll_face

    def overtaken(face, name, force):
        recognizer.remove(name)
        return enroll_face(face, name, force=force)

    monkeypatch.setattr(recognizer, "enroll_face", overtaken)

    assert post("/enroll", face=face(1, seed=1), person={"name": "Zoë_Li"})["code"] == 42
    assert recognizer.people() == {}


def test_a_mismatch_is_a_doubt_with_the_named_persons_picture(recognizer, post, face, monkeypatch):
    refused = Enrolment("", "Zoë_Li", "mismatch", "It is someone else.", forcible=True)
    monkeypatch.setattr(recognizer, "enroll_face", lambda *_, **__: refused)

    doubt = post("/enroll", face=face(2), person={"name": "Zoë_Li"})["doubt"]

    assert (doubt["kind"], doubt["name"]) == ("unlike", "Zoë_Li")
    assert doubt["thumbnail"].startswith("data:image/jpeg")


def test_undo_restores_people_without_photos_and_names_that_resemble(recognizer, post, face):
    recognizer.add_person("zoe li")
    before = recognizer.people(), recognizer.photos()
    first, second = ({"name": name} for name in before[0])
    for route, values in [
        ("/enroll", {"face": face(2), "person": second}),
        ("/rename", {"name": first["name"], "person": second}),
        ("/rename", {"name": second["name"], "person": first}),
        ("/rename", {"name": second["name"], "person": {"name": "Bob", "new": True}}),
        ("/move-photo", {"id": before[1][0].id, "person": second}),
    ]:
        done = post(route, **values)
        assert (recognizer.people(), recognizer.photos()) != before
        post("/undo", revision=done["revision"], steps=[done["undo"]])
        assert (recognizer.people(), recognizer.photos()) == before, values


def test_undo_is_refused_after_another_change(recognizer, post):
    recognizer.add_person("Bob")
    merged = post("/rename", name="Bob", person={"name": "Zoë_Li"})
    recognizer.remove("Zoë_Li")

    assert post("/undo", revision=merged["revision"], steps=[merged["undo"]])["code"] == 36
    assert recognizer.people() == {}


def test_a_bar_grows_with_the_score_and_is_never_full(post, face):
    same, similar, stranger = (
        post("/why", face=each)["candidates"][0]["share"] for each in (face(1), face(1, 1), face(2))
    )

    assert 0 < stranger < 0.5 < similar < same < 1


def test_heic_without_its_decoder_gets_advice_that_a_phone_can_follow(client, monkeypatch):
    for module in "sources.decoder", "service.page.faces":
        monkeypatch.setattr(f"polarface.{module}.reads_heic", lambda: False)

    answer = client.post("/detect", files={"file": b"\0\0\0\x18ftypheic" + bytes(40)}).json()

    assert answer["message"] == "This server cannot read HEIC photos. Save it as JPEG."
