"""When an unnamed face is a stranger's, and not just too poor to be named so far."""

from polarface.video.tracking import Track


def is_stranger(track: Track) -> bool:
    return len(track.best) >= 3 and not any(each.name for each in track.best)
