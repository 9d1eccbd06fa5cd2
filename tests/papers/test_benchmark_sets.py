"""The sets on which the figures are measured, and the pictures derived from them."""

from pathlib import Path

import numpy as np
import pytest
from alterations import ALTERATIONS, Portrait
from hard_light import hard_light_pictures
from hypothesis import given
from hypothesis import strategies as st
from peers import choose
from PIL import Image
from sets import Sets, Shot, Trial

LEFT, RIGHT = 136 + 100j, 184 + 100j


def trial_of(people):
    return Trial([Shot(person, Path(person)) for person in people], [])


@pytest.fixture
def data(tmp_path, picture):
    """A data folder of made-up people: two in `caltech`, and one in Extended Yale B."""
    rows = ["file,left_x,left_y,right_x,right_y,nose_base_x,nose_base_y"]
    for person, photo in np.ndindex(2, 2):
        path = tmp_path / "data" / "caltech" / str(person) / f"{photo}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        picture(person, photo).save(path)
        rows.append(f"{person}/{photo}.jpg,136,100,184,100,160,135")
    (tmp_path / "data" / "eyes").mkdir()
    (tmp_path / "data" / "eyes" / "caltech.csv").write_text("\n".join(rows))
    folder = tmp_path / "data" / "extended-yale-b" / "yaleB01"
    folder.mkdir(parents=True)
    for light in "_Ambient", "A+000E+00", "A+005E+10", "A-020E+10", "A+050E+00", "A-110E+40":
        picture(0).resize((168, 192)).save(folder / f"yaleB01_P00{light}.pgm")
    return tmp_path / "data"


@given(st.lists(st.integers(0, 999).map(str), unique=True))
def test_people_are_halved_whatever_their_order(people):
    trial = trial_of(people)

    assert sorted([*trial.fitted, *trial.held_out]) == sorted(people)
    assert len(trial.held_out) == len(people) // 2
    assert trial.held_out == trial_of(people[::-1]).held_out


def test_the_people_of_orl_whom_the_networks_never_saw_are_held_out(monkeypatch, request):
    monkeypatch.syspath_prepend(request.config.rootpath / "tools")
    from fitting.population import HELD_OUT

    assert set(HELD_OUT) < trial_of(f"s{number}" for number in range(1, 41)).held_out


@pytest.mark.parametrize("kind", ALTERATIONS)
def test_an_alteration_changes_a_copy_and_always_alike(kind, picture):
    image = picture(0).convert("RGB")
    before = image.tobytes()

    first, second = (ALTERATIONS[kind](Portrait(image, LEFT, RIGHT)) for _ in range(2))

    assert first.tobytes() == second.tobytes() != before
    assert image.tobytes() == before


def test_a_mask_covers_the_mouth_and_not_the_eyes():
    masked = ALTERATIONS["mask"](Portrait(Image.new("RGB", (320, 240)), LEFT, RIGHT))

    assert min(masked.getpixel((160, 158))) > 100
    assert masked.getpixel((136, 100)) == masked.getpixel((184, 100)) == (0, 0, 0)


def test_only_a_both_trial_alters_the_enrolled_photos(data, tmp_path):
    sets = Sets(tmp_path / "work", data=data)
    plain, masked, both = sets["caltech"], sets["mask"], sets["mask-both"]

    assert masked.gallery == plain.gallery != both.gallery
    assert masked.probes == both.probes != plain.probes
    assert all(path.is_file() for _, path in both.gallery + both.probes)


def test_hard_light_probes_leave_out_frontal_light(data, tmp_path):
    trial = Sets(tmp_path / "work", data=data)["scenes"]

    assert [path.stem for _, path in trial.gallery] == ["s1_A+000E+00"]
    assert [path.stem[:2] for _, path in trial.probes] == ["s2", "s3", "s5"]


def test_the_seed_decides_the_hard_light_pictures(data):
    def pictures(seed):
        made = hard_light_pictures(data / "extended-yale-b", seed, share=1)
        return [picture.tobytes() for _, picture in made]

    assert pictures(0) == pictures(0) != pictures(1)


@pytest.mark.parametrize("name", ["lfw", "crops", "mask"])
def test_a_missing_set_names_the_setting(tmp_path, name):
    with pytest.raises(FileNotFoundError, match="POLARFACE_DATA"):
        Sets(tmp_path, data=tmp_path)[name]


def test_webcam_probes_come_from_other_days(shared, tmp_path):
    trial = Sets(tmp_path, data=shared / "data")["webcam"]
    enrolled = {(person, path.name[:4]) for person, path in trial.gallery}

    assert len(trial.probes) == 120
    assert not enrolled & {(person, path.name[:4]) for person, path in trial.probes}


def test_a_peer_takes_the_largest_face_or_the_middle_one():
    boxes = np.array([(0, 0, 90, 90), (105, 105, 40, 40)])

    assert [choose(boxes, (250, 250), middle) for middle in (False, True)] == [0, 1]
