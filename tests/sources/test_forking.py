import multiprocessing
import os

import pytest
from PIL import Image

from polarface import models, read_grey
from polarface.sources import decoder


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork", "ignore::polarface.errors.ModelsWarning")
def test_a_child_inherits_no_held_lock_and_no_raised_limit(without_models):
    limit = Image.MAX_IMAGE_PIXELS

    def work():
        assert read_grey(b"P5 1 1 255 \xff") == 1
        assert models.load() is None
        assert limit == Image.MAX_IMAGE_PIXELS

    child = multiprocessing.get_context("fork").Process(target=work)
    with decoder._raised_pixel_limit, decoder._raised_pixel_limit._lock, models._lock:
        child.start()
    child.join(60)
    child.kill()

    assert child.exitcode == 0
