"""The figures of docs/accuracy.md, on the whole of the small sets and a sample of the large."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from decisions import Case, strangers_verdicts
from harness import run_polarface
from searching import gallery_of, records, verdicts
from sets import Sets

from polarface.search import shortlist

pytestmark = pytest.mark.xdist_group("real faces")  # they share the sets and the faces found


@pytest.fixture(scope="module")
def sets(shared, tmp_path_factory):
    return Sets(tmp_path_factory.mktemp("sets"), share=0.15)


def installed_command(*arguments):
    program = shutil.which("polarface", path=Path(sys.executable).parent)
    output = subprocess.check_output([program, *arguments, "--format", "json"], text=True)
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize(
    ("name", "first", "named"),
    [("caltech", 0.994, 0.95), ("yale", 0.993, 0.95), ("crops", 0.995, 0.95)],
)
def test_the_command_names_people_from_one_photo(shared, tmp_path, name, first, named):
    trial = Sets(tmp_path, share=0.5)[name]
    (tmp_path / "people").mkdir()
    for person, path in trial.gallery:
        shutil.copy(path, tmp_path / "people" / f"{person}.img")
    gallery, options = tmp_path / "people.gallery", ["--cropped"] * trial.cropped

    installed_command("enroll", gallery, tmp_path / "people", *options)
    lines = installed_command("identify", gallery, *(path for _, path in trial.probes), *options)

    surest = {line["path"]: line for line in reversed(lines)}
    answers = [(person, surest[str(path)]) for person, path in trial.probes]
    leaders = [[best["name"] for best in line["candidates"][:1]] == [who] for who, line in answers]
    assert np.mean(leaders) >= first
    assert np.mean([line["name"] == who for who, line in answers]) >= named


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("tilted", 0.97),
        ("scenes", 0.97),
        ("orl", 0.95),
        ("crops-32", 0.99),
        ("caltech-30", 0.98),
        ("orl-turned", 0.9),
        ("rendered-turned", 0.93),
    ],
)
def test_rank_1_holds(sets, name, least):
    assert run_polarface(sets[name]).first.mean() >= least


def strangers_named(case, searches):
    return sum(verdict.status == "match" for verdict in strangers_verdicts(case, searches))


@pytest.mark.parametrize(("people", "most"), [(1, 0), (10, 3), (100, 3)])
def test_strangers_stay_unknown(sets, people, most):
    strangers = sets.strangers()[:400]

    assert strangers_named(Case("", strangers, strangers, True, people), 300) <= most


@pytest.mark.parametrize(("name", "photos"), [("crops", 1), ("orl", 5), ("caltech", 1)])
def test_people_left_out_of_the_same_set_stay_unknown(sets, name, photos):
    gallery, probes, cropped, _ = sets[name]
    enrolled = gallery if photos == 1 else gallery + probes

    assert strangers_named(Case("", enrolled, probes, cropped, 10, photos), 300) <= 3


def test_a_higher_false_accept_rate_lets_more_strangers_in(sets):
    strangers = sets.strangers()[:400]

    assert 3 <= strangers_named(Case("", strangers, strangers, True, 100, rate=0.2), 300) <= 60


def test_the_shortlist_names_whom_an_exhaustive_search_names(sets, monkeypatch):
    trial = sets["crops"]
    store, probes = gallery_of(trial.gallery, True), trial.probes[::3]
    store.add(records(sets.strangers()[:400], True))

    monkeypatch.setattr(shortlist, "WHOLE", 60)  # as small a share as 256 is of 2,000
    monkeypatch.setattr(shortlist, "ONE_IN", 3)  # so that shape has codes to choose among
    quick = verdicts(store, probes, True)
    monkeypatch.setattr(shortlist, "WHOLE", 1000)
    exhaustive = verdicts(store, probes, True)

    same = [a.name == b.name for a, b in zip(quick, exhaustive, strict=True) if b.name]
    assert len(same) > 0.9 * len(probes)
    assert np.mean(same) >= 0.98
