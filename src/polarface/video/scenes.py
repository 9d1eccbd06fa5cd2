"""Looking for faces in one frame, within the area that is watched."""

from dataclasses import dataclass, replace
from functools import cached_property

from polarface.detection.face import Face
from polarface.detection.finder import DetectionSettings, find_faces, find_near
from polarface.detection.pyramid import power_of_two
from polarface.imaging.pose import Pose
from polarface.sources.areas import Area
from polarface.sources.frames import Frame
from polarface.sources.pixels import Pixels
from polarface.sources.reading import Photo
from polarface.video.motion import Motion

_SNAPSHOT_SIDE = 400  # at least this long, and less than twice
_MARGIN = 0.04
"""Of the frame's longest side: so much around a change is searched too, for the rest of a face."""


@dataclass(eq=False)
class Scene:
    """A frame that has a picture. That is converted only if it has to be looked at."""

    frame: Frame
    motion: Motion
    area: Area
    settings: DetectionSettings

    @cached_property
    def photo(self) -> Photo:
        assert self.frame.pixels is not None
        return Photo(self.frame.pixels(), label=f"{self.frame.time:.1f} s")

    @cached_property
    def snapshot(self) -> Pixels:
        """The whole picture, small. It is a copy, since a caller may use one array for all."""
        return self.photo.pixels(power_of_two(max(self.photo.size) / _SNAPSHOT_SIDE)).copy()

    def faces(self) -> list[Face]:
        """Return the faces where the picture has changed."""
        if (region := self.motion.to_search) is None:
            return []
        faces, is_cut = self._faces_in(region)
        if is_cut and region != self.area:
            faces, _ = self._faces_in(self.area)
        return list(filter(self._is_watched, faces))

    def face_near(self, pose: Pose) -> Face | None:
        face = find_near(self.photo, pose, self.settings)
        return face if face and self._is_watched(face) else None

    def has_changed_at(self, face: Face) -> bool:
        changed = self.motion.changed
        return (
            changed is not None and changed.shared_with(Area.of_box(face.box, face.photo_size)) > 0
        )

    def _faces_in(self, region: Area) -> tuple[list[Face], bool]:
        """Return the faces, and whether the edge of the part that was searched cuts through one."""
        size = self.photo.size
        rows, columns = part = region.slices(size, round(_MARGIN * max(size)))
        cut_out = Photo(self.photo.pixels()[part], label=self.photo.label)
        if cut_out.size == size:
            return find_faces(self.photo, self.settings), False
        found = find_faces(cut_out, replace(self.settings, whole_side=max(size)))
        corner = Pose(columns.start, rows.start, 1)
        faces = [replace(each, pose=corner.then(each.pose), photo_size=size) for each in found]
        return faces, any(a.box[2:] != b.box[2:] for a, b in zip(found, faces, strict=True))

    def _is_watched(self, face: Face) -> bool:
        x, y, width, height = face.box
        across, down = face.photo_size
        return self.area.holds((x + width / 2) / across, (y + height / 2) / down)
