import json
import os
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pytest

from polarface import detect

pytestmark = pytest.mark.xdist_group("service")


def test_the_unchanged_compreface_sdk(server, put, tmp_path):
    python = os.environ.get("POLARFACE_SDK_PYTHON")
    if not python:
        pytest.skip("set POLARFACE_SDK_PYTHON to a Python that has compreface-sdk and urllib3<2")
    photos = [put(tmp_path / f"{n}.png", *who) for n, who in enumerate([(1, 0), (1, 1), (2, 0)])]

    script = Path(__file__).with_name("sdk_session.py")
    environment = {"POLARFACE_API_KEY": server.key, "NO_PROXY": "*"}
    command = [python, script, str(server.port), *photos]
    answers = json.loads(subprocess.check_output(command, env=os.environ | environment))

    def first(step):
        return answers[step]["result"][0]

    assert answers["add subject"] == answers["delete subject"] == {"subject": "Cat"}
    assert answers["list"]["faces"] == [answers["add"], answers["add other"]]
    (best,) = first("recognize")["subjects"]
    assert best["subject"] == first("verify example")["subject"] == "Ann Lee"
    assert min(best["similarity"], first("verify example")["similarity"]) >= 0.9
    assert first("verify")["face_matches"][0]["similarity"] < 0.4
    assert first("detect")["box"]["probability"] >= 0.8
    assert answers["rename"] == {"updated": True}
    assert answers["delete example"] == answers["add other"]
    assert answers["delete examples"] == {"deleted": 1}
    assert answers["list subjects"] == {"subjects": ["Ann", "Bob"]}
    assert answers["delete subjects"] == {"deleted": 2}


def test_requests_shaped_as_double_takes(server, png):
    def post(address, photo):
        """Its client streams the form, so the request is chunked and states no length."""
        part = b'Content-Disposition: form-data; name="file"; filename="snapshot.jpg"'
        body = [b"--cut\r\n", part, b"\r\n\r\n", photo, b"\r\n--cut--\r\n"]
        headers = {"content-type": "multipart/form-data; boundary=cut"}
        return server.api.post(address, content=iter(body), headers=headers).json()

    def names(photo):
        answer = post("/recognition/recognize?face_plugins=undefined&det_prob_threshold=0.8", photo)
        if answer.get("code") == 28:
            return []
        best = [next(iter(face["subjects"]), {"similarity": 0}) for face in answer["result"]]
        assert not any(0.4 <= each["similarity"] < 0.6 for each in best)
        return [each["subject"] if each["similarity"] >= 0.6 else "unknown" for each in best]

    def untrain():
        return server.api.delete("/recognition/faces", params={"subject": "ann"}).json()

    assert untrain() == {"deleted": 0}
    assert post("/recognition/faces?subject=ann", png(1))["subject"] == "ann"
    assert [names(png(person, seed=1)) for person in (1, 2, None)] == [["ann"], ["unknown"], []]
    assert untrain() == {"deleted": 1}
    assert names(png(1, seed=1)) == ["unknown"]


def test_a_small_face_has_the_area_that_double_take_asks_for(server, picture):
    """With 33 pixels between the eyes, CompreFace's box is above Double Take's 10,000."""
    (face,) = detect(picture(1), method="elastic")
    small, file = [round(side * 33 / face.pose.unit) for side in picture(1).size], BytesIO()
    picture(1).resize(small).save(file, "PNG")

    (found,) = server.post_photo("/recognition/recognize", file.getvalue()).json()["result"]

    box = found["box"]
    assert 10_000 < (box["x_max"] - box["x_min"]) * (box["y_max"] - box["y_min"]) < 13_000


def test_schemathesis_finds_no_server_error(server, png, tmp_path):
    server.add("ann", png(1))
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance"
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"),
        *("--header", f"x-api-key: {server.key}", "--checks", checks),
        *("--phases", "coverage,fuzzing", "--max-examples", "10", "--seed", "0"),
    ]

    run = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"NO_PROXY": "*"}, capture_output=True, text=True
    )

    assert run.returncode == 0, run.stdout + run.stderr
