import csv
import io
import json
import os
import shutil
import sys
from collections import Counter
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from polarface import Matcher, ModelsWarning, Recognizer, UsageError, evaluate, models
from polarface.cli import main
from polarface.evaluation import samples
from polarface.methods.elastic import ElasticMatcher
from polarface.methods.registry import METHODS


class Thumbnails(Matcher):
    id = "thumbnails"

    def describe(self, face):
        small = face.crop[::8, ::8].ravel()
        return (small - small.mean()) / np.linalg.norm(small - small.mean())

    def compare(self, probes, templates):
        return np.stack(probes) @ templates.T


@pytest.mark.parametrize("method", [*METHODS, Thumbnails()], ids=[*METHODS, "own"])
def test_each_search_is_what_identify_gives_on_that_gallery(album, method, request):
    if method == "fused":
        request.getfixturevalue("pretrained")
    evaluation = evaluate(album, methods=method, workers=1)
    (attempts,) = evaluation.attempts.values()
    paths = [each.photo.label for each in evaluation.photos]

    for attempt in attempts[0], attempts[-1]:
        with Recognizer(method=method, workers=1) as real:
            for row in attempt.enrolled:
                real.enroll(paths[row], evaluation.photos[row].name, force=True)
            (result,) = real.identify(paths[attempt.photo], top=9)
            assert (attempt.name in real.people()) == attempt.known == (attempt is attempts[0])
        assert (attempt.status, attempt.leader) == (result.status, result.candidates[0].name)
        assert attempt.scores == pytest.approx([each.score for each in result.candidates], abs=1e-5)


def test_each_photo_is_detected_once_and_described_once_a_method(album, monkeypatch):
    calls = Counter()

    def count(owner, name):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: calls.update([owner]) or function(*given))

    count(samples, "detect_photo")
    count(Thumbnails, "describe")
    count(ElasticMatcher, "describe")

    methods = ["elastic", Thumbnails()]
    evaluation = evaluate(album, split="leave-one-out", methods=methods, workers=1)

    assert calls == {samples: 12, Thumbnails: 12, ElasticMatcher: 12}
    assert [(each.probes, each.strangers) for each in evaluation.figures.values()] == [(12, 12)] * 2


def test_the_default_method_is_shown_beside_the_built_in_one(album, pretrained):
    figures = evaluate(album, workers=1).figures

    assert list(figures) == ["fused", "elastic"]
    assert figures["fused"].rank1 > 0.8


def test_without_the_models_the_built_in_method_is_evaluated_alone(album, without_models):
    models.reset_warning()
    with pytest.warns(ModelsWarning):
        assert list(evaluate(album, workers=1).figures) == ["elastic"]


def test_a_group_photo_is_refused_as_enroll_refuses_it_but_may_be_a_probe(album, picture):
    for name, person, seed in ("ann/0.png", 1, 0), ("bob/1.png", 2, 1):
        Image.fromarray(np.hstack([picture(person, seed), picture(9)])).save(album / name)
    with Recognizer(method="elastic") as real:
        (refusal,) = real.enroll(album / "ann/0.png")

    evaluation = evaluate(album, methods="elastic", workers=1)

    (failure,) = evaluation.failures
    assert (failure.path, failure.status) == (refusal.path, "several_faces")
    assert failure.status == refusal.status
    by_name = evaluation.breakdown("Name")
    assert (by_name["ann"]["elastic"].rank1, by_name["bob"]["elastic"].failed) == (0, 0)


def test_the_suggested_rate_is_the_highest_that_names_one_stranger_in_a_hundred(tmp_path, put):
    class Random(Thumbnails):
        def describe(self, face):
            return np.random.default_rng(int(1e4 * face.grey.sum())).normal(size=8)

    rng = np.random.default_rng(0)
    with Image.open(put(tmp_path / "face.png", 1)) as whole:
        face = np.asarray(whole.convert("L").resize((80, 60)))[5:55, 18:62]
    for row in range(112):
        (tmp_path / f"all/{row % 12}").mkdir(parents=True, exist_ok=True)
        noisy = (face + rng.integers(3, size=face.shape)).clip(0, 255).astype("u1")
        Image.fromarray(noisy).save(tmp_path / f"all/{row % 12}/{row}.png")

    def figures(rate):
        found = evaluate(tmp_path / "all", methods=Random(), cropped=True, false_accept=rate)
        return found.figures["thumbnails"]

    first = figures(0.5)
    rate = first.false_accept_for_1_percent

    assert first.strangers == 100
    assert figures(rate).strangers_named <= 0.01 < figures(1.11 * rate).strangers_named


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": [Thumbnails(), Thumbnails()]}, "Two methods are called thumbnails"),
        ({"methods": []}, "`methods` is empty"),
        ({"folds": 2.5}, "`folds` must be a whole number"),
        ({"probes": ["door"]}, "a path, not list"),
        ({"by": 5}, "no column '5'"),
    ],
)
def test_a_wrong_argument_is_named_as_python_has_it(album, options, cause):
    with pytest.raises(UsageError, match=cause):
        evaluate(album, **{"methods": "pca"} | options)


def test_a_dict_gives_the_methods_their_names(album):
    evaluation = evaluate(album, methods={"<b>$x^$": Thumbnails(), "b": Thumbnails()}, workers=1)
    evaluation.save_html(album / "report.html")

    assert list(evaluation.figures) == ["<b>$x^$", "b"]
    assert "mistakes of <b>$x^$" in Page(album / "report.html").text


def test_a_photo_without_a_face_is_a_miss_and_proves_nothing_about_strangers(album, put):
    put(album / "ann/3.png", None)
    (album / "ann/4.png").touch()
    put(album / "bob/0.png", None, seed=1)  # so Bob is never enrolled

    evaluation = evaluate(album, methods="elastic", by="name", workers=1)

    figures = evaluation.figures["elastic"]
    assert (figures.probes, figures.failed, figures.strangers) == (10, 2, 8)
    assert figures.rank1 == figures.cmc[-1] == figures.open_set.true[-1] == 0.6
    assert figures.dir_at_fpir[0.01] is figures.false_accept_for_1_percent is None
    by_name = {name: each["elastic"].rank1 for name, each in evaluation.breakdown("name").items()}
    assert by_name == {"ann": 0.5, "bob": 0, "cat": 1, "dan": 1}
    assert [(each.name, each.status, each.to_enrol) for each in evaluation.failures] == [
        ("ann", "no_face", False),
        ("ann", "unreadable", False),
        ("bob", "no_face", True),
    ]


def test_given_probes_may_hold_strangers_and_copies_do_not_count(album, put, tmp_path):
    door = tmp_path / "door"
    put(door / "ann/new.png", 1, seed=3)
    put(door / "eve/new.png", 9)
    copy = shutil.copy(album / "ann/0.png", door / "ann/copy.png")

    evaluation = evaluate(album, probes=door, methods="elastic", workers=1)

    searched = Counter((each.name, each.known) for each in evaluation.attempts["elastic"])
    assert searched == {("ann", True): 1, ("ann", False): 1, ("eve", False): 1}
    assert evaluation.copies == [(str(copy), str(album / "ann/0.png"))]


def test_a_cluster_gives_the_figures_that_this_machine_gives(album):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        host="127.0.0.1", scheduler_port=0, dashboard_address=None, n_workers=1
    ) as cluster:
        remote = evaluate(album, scheduler=cluster.scheduler_address, workers=2)

    assert remote.as_dict() == evaluate(album, workers=1).as_dict()


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value.split(",")[0] for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_command_writes_private_reports_in_which_text_stays_text(album, capsys, monkeypatch):
    monkeypatch.chdir(album)
    names = {"ann": '"><script>', "bob": "=1+1", "cat": "O'Brien\x1b[2J", "dan": "$x^$"}
    rows = [(f"{key}/{n}.png", name, f"<i>{n}") for key, name in names.items() for n in range(3)]
    rows[1] = ("ann/1.png", names["bob"], "<i>1")  # a wrong label, for a mistake to show
    (album / "dan/2.png").write_bytes(b"")
    with (album / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("path", "name", "<u>"), *rows[:1], *rows[2:], rows[1]])
    (album / "out.json").touch(0o644)
    by = ["--by", "name", "<U>", "--method", "elastic"]

    status = main(["evaluate", "labels.csv", *by, "--html", "out.html", "--json", "out.json"])
    table, messages = capsys.readouterr()
    main(["evaluate", "labels.csv", *by, "--format", "csv"])
    sheet = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))

    assert (status, "2.png" in messages) == (1, True)
    assert "O'Brien\\x1b[2J" in table
    assert "'=1+1" in [row["group"] for row in sheet]
    saved = json.loads((album / "out.json").read_text())
    assert saved["methods"]["elastic"]["rank1"] == float(sheet[0]["rank1"]) == 6 / 8
    assert set(saved["by"]["name"]) == set(names.values())
    page = Page(album / "out.html")
    assert not page.tags & {"script", "i", "u", "link"}
    assert all(text in page.text for text in ('first: "><script>', "own: =1+1", "<i>1", "<u>"))
    assert set(page.sources) == {"data:image/svg+xml;base64", "data:image/jpeg;base64"}
    if os.name == "posix":
        assert {path.stat().st_mode & 0o777 for path in album.glob("out.*")} == {0o600}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere", "nowhere: No such file"),
        ("album/ann", "no probe is of an enrolled person"),
        ("album --probes album", "no probe is of an enrolled person"),
        ("album --probes album --split k-fold", "--probes gives the split"),
        ("album --split given", "needs --probes"),
        ("album --split halves", "Choose from: one-photo"),
        ("album --folds 1", "at least 2"),
        ("album --by camera", "no column 'camera'"),
        ("album --min-face 1", "--min-face is in pixels"),
        ("album --method no_such_module:model", "No module named"),
        ("album --method json:dumps", "There is no method"),
        ("album --method eigenfaces", "no method 'eigenfaces'"),
        ("album/ann --probes album/bob/0.png", "not UTF-8"),
        ("three --method polar-lda", "left out to be strangers: polar-lda"),
        ("album --html album/ann/0.png", "not the name of a .html file"),
        ("album --json nowhere/out.json", "cannot write here"),
    ],
)
def test_a_bad_request_ends_in_one_line_before_any_work(
    album, capsys, monkeypatch, arguments, cause
):
    monkeypatch.chdir(album.parent)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.delattr(samples, "detect_photo")
    shutil.copytree(album, "three", ignore=shutil.ignore_patterns("dan"))

    assert main(["evaluate", *arguments.split()]) == 2
    (line,) = (each for each in capsys.readouterr().err.splitlines() if "MODELS" not in each)
    assert cause in line
