"""A video's frames, as a player shows them."""

import numpy as np
import pytest

from polarface import VideoError
from polarface.sources.video import open_video

LOPSIDED = np.kron(np.uint8(range(20, 240, 40)).reshape(2, 3), np.ones((32, 32), np.uint8))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_the_display_matrix_is_obeyed(film, turns, mirrored):
    def display(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)  # first turned, then mirrored

    stored = np.rot90(np.fliplr(LOPSIDED) if mirrored else LOPSIDED, -turns)
    for frame in open_video(film("a.mp4", [stored] * 2, prepare=display)).frames:
        np.testing.assert_allclose(frame.pixels()[..., 1], LOPSIDED, atol=8)


@pytest.mark.parametrize(
    ("number", "name"), [(8, "YCgCo"), (10, "BT.2020 constant"), (14, "ICtCp")]
)
def test_a_colour_space_that_cannot_be_converted_is_named(door, film, number, name):
    def tag(stream):
        stream.codec_context.colorspace = number

    with pytest.raises(VideoError, match=rf"a\.mkv: .*{name}"):
        list(door.watch(film("a.mkv", [LOPSIDED] * 3, codec="h264", prepare=tag)))
