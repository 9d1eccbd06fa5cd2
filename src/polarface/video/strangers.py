"""When an unnamed face is a stranger's, and not just too poor to be named so far."""

from polarface.video.tracking import Track

_AGREEING = 2
_LEAST_UNIT, _MOST_YAW = 28, 40
"""Smaller faces, in pixels between the eyes, and those turned further often miss their name."""
_PATIENCE = 5.0
"""Seconds in which someone who walks up from the smallest face comes near enough."""


def is_stranger(track: Track) -> bool:
    poses = [each.face.pose for each in track.best]
    if track.last.time - track.first.time < _PATIENCE:
        poses = [each for each in poses if each.unit >= _LEAST_UNIT and abs(each.yaw) < _MOST_YAW]
    return len(poses) >= _AGREEING and not any(each.name for each in track.best)
