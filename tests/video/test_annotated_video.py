import shutil

import av
import numpy as np
import pytest

from polarface import AnnotatedVideo, UsageError

GREY = np.full((48, 64, 3), 110, np.uint8)


def times_in(path):
    with av.open(path) as video:
        return [frame.time for frame in video.decode(video=0)]


def record(path, frames, **options):
    with AnnotatedVideo(path, **options) as video:
        for number in range(frames):
            video.write(number / 5, GREY, [])


@pytest.mark.parametrize("endless", [False, True])
@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm", ".gif"])
def test_a_recording_plays_to_its_last_seconds_at_any_moment(tmp_path, suffix, endless):
    path, killed = tmp_path / f"door{suffix}", tmp_path / f"killed{suffix}"
    with AnnotatedVideo(path, endless=endless) as video:
        for number in range(30):
            video.write(number / 5, GREY, [])
            if number >= 10:
                shutil.copy(path, killed)  # what has reached the system outlasts a kill
                assert times_in(killed)[-1] >= number / 5 - 1.5
    assert times_in(path) == pytest.approx(np.arange(30) / 5, abs=0.01)


def test_a_video_is_replaced_only_when_told(tmp_path):
    path = tmp_path / "door.mp4"
    early = AnnotatedVideo(path)
    record(path, 3)
    with pytest.raises(UsageError, match=r"door\.mp4: this would overwrite"):
        AnnotatedVideo(path)
    with pytest.raises(UsageError, match=r"door\.mp4: this would overwrite"), early:
        early.write(0, GREY, [])
    assert len(times_in(path)) == 3
    record(path, 5, overwrite=True)
    assert len(times_in(path)) == 5


def test_each_restart_of_a_live_recording_makes_a_new_file(tmp_path, caplog):
    for frames in 3, 4, 5:
        record(tmp_path / "door.mp4", frames, endless=True)
    lengths = {path.name: len(times_in(path)) for path in tmp_path.iterdir()}
    assert lengths == {"door.mp4": 3, "door-2.mp4": 4, "door-3.mp4": 5}
    assert caplog.messages[-1].endswith("door-3.mp4.")
