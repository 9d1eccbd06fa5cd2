import av
import numpy as np
import pytest

from polarface import Recognizer


@pytest.fixture(params=["fused", "elastic"])
def method(request):
    if request.param == "fused":
        request.getfixturevalue("pretrained")
    return request.param


@pytest.fixture
def door(staff):
    with Recognizer(staff, method="elastic") as recognizer:
        yield recognizer


@pytest.fixture
def film(tmp_path):
    """Write frames to a video, by default five a second, and return its path."""

    def write(name, frames, times=None, codec="mpeg4", prepare=None, **options):
        with av.open(tmp_path / name, "w", container_options=options) as video:
            height, width = frames[0].shape
            stream = video.add_stream(codec, 5, width=width, height=height, bit_rate=4_000_000)
            stream.codec_context.pix_fmt = "gray" if codec == "gif" else "yuv420p"
            if prepare:
                prepare(stream)
            for number, pixels in enumerate(frames):
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "gray")
                frame.pts = round(5 * times[number]) if times else number
                video.mux(stream.encode(frame))
            video.mux(stream.encode())
        return tmp_path / name

    return write
