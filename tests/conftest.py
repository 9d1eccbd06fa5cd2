import os
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image
from sets import DATA

from polarface import Recognizer, models
from polarface.imaging.rendering import render_photo

SHARED = Path(__file__).resolve().parents[2] / "shared"
# For the workers of `pytest -n`, which share out the cores themselves.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
if (SHARED / "models").is_dir():
    os.environ.setdefault("POLARFACE_MODELS", str(SHARED / "models"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder beside the checkout that holds `data` (real faces) and `tools`."""
    if not (SHARED / "data").is_dir():
        pytest.skip("real faces are not part of the project: ../shared/data is absent")
    return SHARED


@pytest.fixture(scope="session")
def data():
    """The data sets of docs/data.md."""
    if not DATA.is_dir():
        pytest.skip("real faces are not part of the project: set POLARFACE_DATA")
    return DATA


@pytest.fixture(scope="session")
def pretrained():
    """For tests that need the pretrained models."""
    if models.load() is None:
        pytest.skip("the pretrained models cannot be had: set POLARFACE_MODELS")


@pytest.fixture
def without_models(monkeypatch, tmp_path):
    """No folder, an empty cache and no hub, for this process and its children."""
    from huggingface_hub import constants  # it reads the variables only when it is imported

    home = tmp_path / "no models"
    monkeypatch.delenv("POLARFACE_MODELS", raising=False)
    monkeypatch.setenv("HF_HOME", str(home))
    for name, value in {"HF_HUB_CACHE": str(home), "HF_HUB_OFFLINE": "1"}.items():
        monkeypatch.setenv(name, value)
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr(models, "_loaded", {})


@pytest.fixture(scope="session")
def picture():
    """A made-up person's photo, as a Pillow image. Each seed is another photo of them.

    The person None is an empty room.
    """

    @cache
    def render(person, seed=0, **look):
        empty = np.full((240, 320), 0.4 + seed / 50)
        grey = empty if person is None else render_photo(person, seed=seed, **look)
        return Image.fromarray(np.rint(255 * grey).astype("u1"))

    return render


@pytest.fixture(scope="session")
def put(picture):
    """Write a made-up person's photo to a path, and return the path."""

    @cache
    def content(person, seed):
        buffer = BytesIO()
        picture(person, seed).save(buffer, "PNG", compress_level=1)
        return buffer.getvalue()

    def write(path, person, seed=0):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content(person, seed))
        return path

    return write


@pytest.fixture(scope="session")
def scene(picture):
    """A 480×240 frame with made-up people, each as (person, x), the last one in front."""

    def compose(*people):
        frame = np.full((240, 480), 110, np.uint8)
        for person, x in people:
            frame[:, x : x + 180] = np.asarray(picture(person))[:, 70:250]
        return frame

    return compose


@pytest.fixture
def staff(tmp_path, picture):
    """A gallery of Ann (person 1) and Bob (2), from other photos than `scene` shows."""
    with Recognizer(tmp_path / "staff.gallery", method="elastic") as recognizer:
        recognizer.enroll(picture(1, 1), "ann")
        recognizer.enroll(picture(2, 1), "bob")
    return tmp_path / "staff.gallery"
