import io
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from polarface import Explanation, Recognizer, explain, read_grey
from polarface.cli import main


@pytest.fixture
def gallery(album):
    with Recognizer(album.parent / "people.gallery", method="elastic", workers=1) as recognizer:
        recognizer.enroll(album, force=True)
        yield recognizer


def test_each_face_is_explained_as_identify_names_it(gallery, album):
    pair = np.hstack([read_grey(album / "ann/1.png"), read_grey(album / "cat/2.png")])

    explained = [explain(gallery, pair, face=number) for number in (1, 2)]

    assert [each.result for each in explained] == gallery.identify(pair, top=2)
    assert {each.result.name for each in explained} == {"ann", "cat"}
    for each in explained:
        best, runner_up = each.comparisons
        assert best.blocks.mean() > runner_up.blocks.mean()


def test_the_blocks_show_where_the_face_differs_from_its_most_alike_photo(gallery, album):
    photo = read_grey(album / "bob/2.png")
    whole = explain(gallery, photo)
    x, y = map(round, whole.face.pose.point(0, 0.4))
    photo[y:, x:] = photo[y:, x:].mean()

    loss = whole.comparisons[0].blocks - explain(gallery, photo).comparisons[0].blocks

    # On average, since OpenCV 4 rounds where it samples to 1/32 of a pixel.
    assert np.abs(whole.comparisons[0].enrolled.grey - whole.face.aligned.grey).mean() < 1e-4
    assert loss[-2:, -2:].mean() > max(loss[:2].mean(), loss[-2:, :2].mean()) + 0.1


def test_the_default_method_shows_both_kinds_of_evidence(gallery, album, pretrained):
    with (
        Recognizer(album.parent / "people.gallery") as default,
        (album / "bob/2.png").open("rb") as file,
    ):
        why = explain(default, file)
        (result,) = default.identify(album / "bob/2.png", top=2)

    best, runner_up = why.comparisons
    assert (why.result, why.result.method, why.threshold) == (result, "fused", result.threshold)
    assert best.cosine == pytest.approx(1, abs=0.01)  # this very photo is enrolled
    assert best.cosine > runner_up.cosine
    assert best.correlation > runner_up.correlation + 0.2
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(Explanation.png, [why, why])
    assert first == second


@pytest.mark.parametrize("method", ["fused", "elastic", "pca"])
def test_a_piped_photo_is_drawn_in_colour_with_what_the_method_has(
    gallery, picture, tmp_path, capsys, monkeypatch, request, method
):
    if method == "fused":
        request.getfixturevalue("pretrained")
    monkeypatch.chdir(tmp_path)
    png = io.BytesIO()
    Image.fromarray(np.multiply.outer(picture(1, 1), (1, 0.7, 1)).astype("u1")).save(png, "PNG")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(png.getvalue())))

    assert main(["explain", "people.gallery", "-", "--method", method, "--format", "json"]) == 0

    row = json.loads(capsys.readouterr().out)
    assert (row["score"] > row["threshold"]) == (row["status"] == "match")
    assert (row["cosine"] is None, row["correlation"] is None) == (
        method != "fused",
        method == "pca",
    )
    with Image.open("stdin.explained.png") as sheet:
        red, green, blue = np.asarray(sheet.convert("RGB"), int)[: sheet.height // 2].T
    assert (np.minimum(red, blue) - green > 20).mean() > 0.1


@pytest.mark.parametrize(("person", "status"), [(1, "match"), (None, "no_face")])
def test_the_command_draws_a_private_picture(tmp_path, put, capsys, monkeypatch, person, status):
    monkeypatch.chdir(tmp_path)
    with Recognizer("one.gallery", method="elastic") as alone:
        alone.enroll(put(tmp_path / "badge.png", 1), "$\\nosuch$ 李")
    put(tmp_path / "door.png", person, seed=1)

    assert (
        main(["explain", "one.gallery", "door.png", "--format", "json", "--method", "elastic"]) == 0
    )

    row = json.loads(capsys.readouterr().out)
    assert (row["status"], row["picture"]) == (status, "door.explained.png")
    with Image.open(row["picture"]) as picture:
        red, _, blue = np.asarray(picture.convert("RGB"), int).T
    assert (red - blue > 200).any() == (status == "match")  # the marks on a face are orange
    if os.name == "posix":
        assert (tmp_path / row["picture"]).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("none.gallery album/ann/0.png", "none.gallery"),
        ("people.gallery album", "this is a folder"),
        ("people.gallery people.gallery", "people.gallery"),
        ("people.gallery album/ann/0.png --face 2", "no face 2"),
        ("people.gallery album/ann/0.png -o album/ann/0.png", "overwrite the input"),
    ],
)
def test_a_bad_request_writes_nothing(gallery, tmp_path, capsys, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)

    assert main(["explain", *arguments.split(), "--method", "elastic"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert sorted(path.name for path in tmp_path.iterdir()) == ["album", "people.gallery"]
