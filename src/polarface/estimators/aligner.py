"""From whole photos to the aligned grey faces that the other estimators take."""

from collections.abc import Iterable
from functools import partial
from numbers import Integral, Real
from os import PathLike
from typing import Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from polarface.arrays import Floats, Grey
from polarface.detection.finder import DetectionSettings
from polarface.detection.photos import Refusal, detect_photo, main_face, one_photo
from polarface.errors import PhotoError, UsageError
from polarface.estimators.base import Shape
from polarface.imaging.aligned import FRAME, AlignedFace
from polarface.imaging.pose import Window, sample
from polarface.methods.registry import get_matcher
from polarface.search.describer import Describer
from polarface.sources.folders import PhotoSource
from polarface.sources.reading import Source
from polarface.workers.threads import Threads

_EYE_DISTANCES_ACROSS = 2.8


class FaceAligner(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Finds each photo's face as `enroll` does, and gives it upright with the pole in the centre.

    Parameters
    ----------
    shape : (height, width) of the faces
    eye_distance : pixels between their eyes, by default the width over 2.8
    missing : for a photo without one main face, "raise" a PhotoError or give a face of "nan"
    cropped, min_face, method, workers : as for `Recognizer`
    """

    def __init__(
        self,
        shape: Shape = (64, 64),
        eye_distance: float | None = None,
        missing: Literal["raise", "nan"] = "raise",
        cropped: bool = False,
        min_face: float | None = None,
        method: str | None = None,
        workers: int | None = None,
    ) -> None:
        self.shape = shape
        self.eye_distance = eye_distance
        self.missing = missing
        self.cropped = cropped
        self.min_face = min_face
        self.method = method
        self.workers = workers

    def fit(self, X: Iterable[Source], y: object = None) -> Self:
        """Check the parameters. Nothing is learned."""
        self._window()
        self._settings()
        return self

    def transform(self, X: Iterable[Source]) -> Floats:
        """Return (n, height, width) faces, from 0 to 1, for n photos or paths of photos."""
        if isinstance(X, str | bytes | PathLike) or not isinstance(X, Iterable):
            raise UsageError("`X` is a list of photos or of their paths, one for each label.")
        align = partial(self._align, self._settings())
        with Threads[PhotoSource](self.workers) as threads:
            faces = list(threads.map(align, map(one_photo, X)))
        return np.array(faces, np.float32).reshape(-1, *self._window().shape)

    def crop(self, face: AlignedFace) -> Grey:
        """Return what `transform` gives for a face that has been found already."""
        return sample(face.grey, FRAME.pose, self._window())

    def _align(self, settings: DetectionSettings, photo: PhotoSource) -> Grey:
        face = main_face(detect_photo(photo, settings))
        if not isinstance(face, Refusal):
            return self.crop(face.aligned)
        if self.missing == "nan":
            return np.full(self.shape, np.nan, np.float32)
        cause = face.cause if face.status == "several_faces" else face.message
        raise PhotoError(f"{cause} With missing='nan', such a photo gives a face of NaN.")

    def _settings(self) -> DetectionSettings:
        if self.missing not in ("raise", "nan"):
            raise UsageError(f"`missing` must be 'raise' or 'nan', not {self.missing!r}.")
        return Describer.of(get_matcher(self.method), self.cropped, self.min_face).settings

    def _window(self) -> Window:
        match self.shape:
            case Integral() as height, Integral() as width if min(self.shape) > 0:
                unit = self.eye_distance or int(width) / _EYE_DISTANCES_ACROSS
            case _:
                raise UsageError(f"`shape` must be (height, width) in pixels, not {self.shape!r}.")
        if not isinstance(unit, Real) or not 1 <= float(unit) < np.inf:
            raise UsageError(f"`eye_distance` must be at least 1 pixel, not {unit!r}.")
        return Window(int(width), int(height), float(unit))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags
