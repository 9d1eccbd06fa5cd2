from functools import cache
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from polarface.imaging.rendering import render_photo


@pytest.fixture(scope="session")
def portrait():
    """Write a made-up person's photo to a path, and return the path. None is an empty room."""

    @cache
    def content(person, seed):
        grey = np.full((240, 320), 0.4 + seed / 50)
        if person is not None:
            grey = render_photo(person, seed=seed)
        png = BytesIO()
        Image.fromarray(np.rint(255 * grey).astype("u1")).save(png, "PNG", compress_level=1)
        return png.getvalue()

    def write(path, person, seed=0):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content(person, seed))
        return path

    return write


@pytest.fixture
def album(tmp_path, portrait):
    """Four people with three photos each."""
    for person, name in enumerate(("ann", "bob", "cat", "dan"), start=1):
        for seed in range(3):
            portrait(tmp_path / "album" / name / f"{seed}.png", person, seed)
    return tmp_path / "album"
