import csv
import io
import json
import os
import shutil
from collections import Counter
from html.parser import HTMLParser

import pytest

from polarface import Recognizer, evaluate
from polarface.cli import main
from polarface.evaluation import samples
from polarface.recognizer.preparing import DERIVATION
from polarface.search.search import METHODS


def test_each_search_is_what_identify_gives_on_that_gallery(album):
    evaluation = evaluate(album, methods=METHODS, folds=3, workers=1)
    photos = evaluation.photos

    for row in 0, -1:
        with Recognizer(workers=1) as real:
            enrolled = evaluation.attempts["elastic"][row].enrolled
            for each in enrolled:
                real.enroll(photos[each].photo.label, photos[each].name)
            in_memory = samples.SampleGallery(("", evaluation.samples[each]) for each in enrolled)
            assert in_memory.codes.tolist() == real.store.snapshot(DERIVATION).codes.tolist()
            for method, attempts in evaluation.attempts.items():
                attempt = attempts[row]
                (result,) = real.identify(photos[attempt.photo].photo.label, method=method, top=9)
                assert (attempt.name in real.people()) == attempt.known == (row == 0)
                assert (attempt.status, attempt.leader) == (
                    result.status,
                    result.candidates[0].name,
                )
                assert attempt.scores == pytest.approx([each.score for each in result.candidates])


def test_each_photo_is_examined_and_derived_once(album, monkeypatch):
    calls = Counter()

    def count(name, function):
        def counted(*arguments, **options):
            calls[name] += 1
            return function(*arguments, **options)

        monkeypatch.setattr(samples, name, counted)

    count("examine", samples.examine)
    count("make_record", samples.make_record)

    evaluation = evaluate(album, split="leave-one-out", methods=METHODS[:2], workers=1)

    assert calls == {"examine": 12, "make_record": 12}
    assert [(each.probes, each.strangers) for each in evaluation.figures.values()] == [(12, 12)] * 2


def test_a_photo_without_a_face_is_a_miss_and_proves_nothing_about_strangers(album, put):
    put(album / "ann/3.png", None)
    (album / "ann/4.png").touch()
    put(album / "bob/0.png", None, seed=1)  # so Bob is never enrolled

    evaluation = evaluate(album, by="name", workers=1)

    figures = evaluation.figures["elastic"]
    assert (figures.probes, figures.failed, figures.strangers) == (10, 2, 8)
    assert figures.rank1 == figures.cmc[-1] == figures.open_set.true[-1] == 0.6
    assert figures.dir_at_fpir[0.01] is None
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

    evaluation = evaluate(album, probes=door, workers=1)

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
    by = ["--by", "name", "<U>"]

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
    monkeypatch.delattr(samples, "examine")
    shutil.copytree(album, "three", ignore=shutil.ignore_patterns("dan"))

    assert main(["evaluate", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
