import uuid

import numpy as np
import pytest

import polarface

pytestmark = pytest.mark.xdist_group("service")

RECOGNIZE, VERIFY = "/recognition/embeddings/recognize", "/verification/embeddings/verify"


def test_embeddings_from_the_plugin_stand_for_their_photos(serve, data, pretrained, tmp_path):
    (ann, ann_again), (bob, _), (stranger, _) = (
        [path.read_bytes() for path in sorted(folder.glob("*.jpg"))[:2]]
        for folder in sorted(data.glob("caltech/*/"))[:3]
    )
    server = serve(tmp_path / "people.gallery")
    first, known, unknown = (
        server.post_photo("/detection/detect", photo, face_plugins="age, Calculator").json()[
            "result"
        ][0]["embedding"]
        for photo in (ann, ann_again, stranger)
    )
    assert first == polarface.embed(polarface.detect(ann))[0].tolist()

    def post(route, body, **query):
        return server.api.post(route, json=body, params=query).json()

    assert post(RECOGNIZE, {"embeddings": [known]})["result"][0]["similarities"] == []
    example = server.add("ann", ann)
    server.add("bob", bob)

    named, unnamed = post(RECOGNIZE, {"embeddings": [known, unknown]}, prediction_count=5)["result"]
    assert named["embedding"] == known
    assert [(x["subject"], x["similarity"] >= 0.9) for x in named["similarities"]] == [
        ("ann", True),
        ("bob", False),
    ]
    assert max(each["similarity"] for each in unnamed["similarities"]) < 0.4
    for answer in (
        post(VERIFY, {"source": first, "targets": [unknown, known]}),
        post(f"/recognition/embeddings/faces/{example}/verify", {"embeddings": [unknown, known]}),
    ):
        same, other = answer["result"]
        assert (same["embedding"], other["embedding"]) == (known, unknown)
        assert other["similarity"] < 0.4 < 0.9 <= same["similarity"]

    missing = f"/recognition/embeddings/faces/{uuid.uuid4()}/verify"
    assert post(missing, {"embeddings": [known]})["code"] == 11
    assert post(RECOGNIZE, {"embeddings": [known]}, prediction_count=0)["code"] == 12
    assert post(RECOGNIZE, {"embeddings": []})["code"] == 26
    assert "130 numbers" in post(RECOGNIZE, {"embeddings": [[1.0] + [0.0] * 511]})["message"]


def test_a_method_without_embeddings_gives_landmarks_and_refuses_the_routes(server, png):
    answer = server.post_photo("/detection/detect", png(1), face_plugins="calculator,landmarks")

    (face,), (expected,) = answer.json()["result"], polarface.detect(png(1), method="elastic")
    assert "embedding" not in face
    assert np.array(face["landmarks"]) == pytest.approx(expected.landmarks, abs=0.5)
    refused = server.api.post(RECOGNIZE, json={"embeddings": [[1.0]]})
    assert (refused.status_code, "no embeddings" in refused.json()["message"]) == (400, True)
