"""Samples of the sets in docs/accuracy.md. Each bound leaves room for sampling error."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from accuracy import run_polarface
from decisions import Case, strangers_named
from harness import most_by_chance
from samples import samples
from sets import Sets

from polarface import Recognizer
from polarface.grouping.linkage import link
from polarface.methods.calibration import search_rate
from polarface.methods.registry import get_matcher
from polarface.search.pairs import Comparable
from polarface.sightings.store.sketches import sketch, start_of

pytestmark = pytest.mark.xdist_group("real faces")  # they share the sets and the faces found


@pytest.fixture(scope="module")
def sets(data, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("samples.WORK", tmp_path_factory.mktemp("samples"))
        yield Sets(tmp_path_factory.mktemp("sets"), share=0.05)


@pytest.fixture
def matcher(request, method):
    if method == "fused":
        request.getfixturevalue("pretrained")
    return get_matcher(method)


def sampled(trial, people=100, probes=110):
    """The held-out people, or everyone if they are few."""
    trial = trial.among((trial.people[1::2] if len(trial.people) > 50 else trial.people)[:people])
    return trial._replace(probes=trial.probes[:: -(-len(trial.probes) // probes)])


def installed_command(*arguments):
    program = shutil.which("polarface", path=Path(sys.executable).parent)
    output = subprocess.check_output([program, *arguments, "--format", "json"], text=True)
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("name", ["caltech", "crops"])
def test_the_command_names_people_from_one_photo(sets, tmp_path, name):
    trial = sampled(sets[name], probes=50)
    (tmp_path / "people").mkdir()
    for person, path in trial.gallery:
        shutil.copy(path, tmp_path / "people" / f"{person}.img")
    gallery, options = tmp_path / "people.gallery", ["--cropped"] * trial.cropped

    installed_command("enroll", gallery, tmp_path / "people", *options)
    lines = installed_command("identify", gallery, *(path for _, path in trial.probes), *options)

    names = [line["name"] for line in lines if line["face"] in (1, None)]
    assert np.equal(names, [shot.person for shot in trial.probes]).mean() >= 0.9


@pytest.mark.parametrize(
    ("method", "name", "first", "named"),
    [
        ("fused", "lfw", 0.96, 0.88),
        ("fused", "webcam", 0.97, 0.95),
        ("fused", "muct", 0.97, 0.95),
        ("fused", "tilted", 0.96, 0.92),
        ("fused", "scenes", 0.96, 0.92),
        ("fused", "orl", 0.96, 0.9),
        ("fused", "muct-mask", 0.95, 0.8),
        ("fused", "profiles", 0.9, 0.75),
        ("fused", "masks", 0.85, 0.72),
        ("elastic", "crops", 0.97, 0.93),
        ("elastic", "tilted", 0.95, 0.86),
        ("elastic", "scenes", 0.94, 0.85),
        ("elastic", "orl", 0.92, 0.75),
        ("elastic", "crops-32", 0.95, 0.8),
    ],
)
def test_people_are_named_from_one_photo(sets, matcher, name, first, named):
    outcome = run_polarface(sampled(sets[name]), matcher, strangers=False)

    assert outcome.first.mean() >= first
    assert outcome.named.mean() >= named


@pytest.mark.parametrize("method", ["fused", "elastic"])
@pytest.mark.parametrize(
    ("name", "people", "searches"),
    [
        ("lfw", 1, 350),
        ("lfw", 50, 130),
        ("crops", 10, 200),
        ("webcam-all", 1, 350),
        ("muct-mask", 1, 350),
        ("muct-id-card", 10, 200),
        ("caltech-sensor", 12, 130),
    ],
)
def test_strangers_stay_unknown(sets, matcher, name, people, searches):
    if matcher.id == "elastic" and people == 50:
        people = 10  # few of these photos can be enrolled without the models
    named = strangers_named(Case(name, sampled(sets[name]), people), matcher, searches)

    assert named.sum() <= most_by_chance(searches, search_rate(0.01, people))


@pytest.mark.parametrize("method", ["fused", "elastic"])
@pytest.mark.parametrize("kind", ["glasses", "wired-glass", "id-card", "watermark"])
def test_a_pattern_that_two_photos_share_is_no_evidence(sets, matcher, kind):
    trial = sampled(sets[f"{kind}-both"], probes=15)
    named = strangers_named(Case(kind, trial, people=1), matcher, searches=80)

    assert named.sum() <= most_by_chance(80, 0.001)


@pytest.mark.parametrize("method", ["fused"])
@pytest.mark.parametrize("folder", ["utkface/babies", "utkface/children", "india/women"])
def test_one_threshold_means_one_rate_for_people_of_any_age(sets, matcher, folder):
    trial = sets.portraits(folder)
    trial = trial.among(sorted(trial.held_out)[:70])
    found = [each for each in samples(trial.gallery, trial, matcher) if each.member]
    faces = [Comparable.of(matcher, each.description) for each in found]

    scores = np.concatenate([face.scores(faces[:at]) for at, face in enumerate(faces) if at])

    assert len(scores) > 2000
    for rate in 0.01, 0.001:
        assert np.sum(scores > faces[0].threshold(rate)) <= most_by_chance(len(scores), rate)
    assert max(map(len, link(faces, range(len(faces))))) <= 3


@pytest.mark.parametrize("method", ["fused"])
def test_a_higher_false_accept_rate_lets_more_strangers_in(sets, matcher):
    case = Case("lfw", sampled(sets["lfw"]), people=50, rate=0.5)

    assert 0.02 <= strangers_named(case, matcher, searches=150).mean() <= 0.5


def test_a_badge_photo_verifies_against_another_days_frame(data, pretrained):
    def verified(first, second):
        return bool(Recognizer.verify(data / "webcam" / first, data / "webcam" / second))

    assert verified("01/day1_00.jpg", "01/day2_00.jpg")
    assert not verified("01/day2_00.jpg", "04/day2_00.jpg")


def test_a_sketch_stands_in_for_the_network(sets, pretrained, monkeypatch):
    matcher, trial = get_matcher("fused"), sets["caltech"]
    described = samples(trial.gallery, trial, matcher)
    monkeypatch.setattr(matcher.embedding, "embed", None)

    for _, face, first, _ in described:
        again = matcher.describe_again(face.aligned, start_of(sketch(matcher.vector(first))))
        assert again.embedding @ first.embedding > 0.999
        assert again.distinctiveness == pytest.approx(first.distinctiveness, abs=0.01)
