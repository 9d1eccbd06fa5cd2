"""The polar paper's preprocessing. Stacks come out as stacks, and flat rows as flat rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from polarface.arrays import Floats, Point
from polarface.estimators.base import ImageEstimator, Shape, is_stack
from polarface.imaging.equalise import equalise_histogram
from polarface.imaging.polar import inscribed_radius, to_polar
from polarface.imaging.symmetry import compensate_symmetry
from polarface.locating.rotation import estimate_rotation, undo_rotation

_CORRECTIONS: dict[str, Callable[[Floats], Floats]] = {
    "upright": lambda polar: undo_rotation(polar, estimate_rotation(polar)),
    "symmetry": compensate_symmetry,
    "equalise": equalise_histogram,
}


class _ImageTransformer(TransformerMixin, ImageEstimator, ABC):  # type: ignore[misc]
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the pictures' shape, and try the parameters on one of them."""
        images, _ = self._fit_images(X)
        self.output_shape_ = self._apply(images[:1]).shape[1:]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the transformed pictures, each of `output_shape_` or flattened from it."""
        images = self._apply(self._images(X))
        return images if is_stack(X) else images.reshape(len(images), -1)

    @abstractmethod
    def _apply(self, images: Floats) -> Floats: ...

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class HistogramEqualiser(_ImageTransformer):
    """Equalises each picture's histogram on its own."""

    def _apply(self, images: Floats) -> Floats:
        return equalise_histogram(images)


class PolarTransformer(_ImageTransformer):
    """The polar transform, and then any of the paper's corrections in the order given.

    Parameters
    ----------
    pole : (x, y) in pixels, by default the centre
    radius : pixels, by default the largest inside the picture
    rings, rays : the sampling, as in `to_polar`
    corrections : any of "upright" (Algorithm 1), "symmetry" (equation 1) and "equalise"
    image_shape : (height, width) of flat rows
    """

    def __init__(
        self,
        pole: Point | None = None,
        radius: float | None = None,
        rings: int | None = None,
        rays: int = 360,
        corrections: Sequence[str] = (),
        image_shape: Shape | None = None,
    ) -> None:
        self.pole = pole
        self.radius = radius
        self.rings = rings
        self.rays = rays
        self.corrections = corrections
        self.image_shape = image_shape

    def _apply(self, images: Floats) -> Floats:
        if not set(self.corrections) <= _CORRECTIONS.keys():
            raise ValueError(
                f"corrections must be a sequence out of {list(_CORRECTIONS)}, "
                f"not {self.corrections!r}."
            )
        height, width = self.image_shape_
        pole = ((width - 1) / 2, (height - 1) / 2) if self.pole is None else self.pole
        radius = inscribed_radius(self.image_shape_, pole) if self.radius is None else self.radius
        polar = to_polar(images, pole, radius, rings=self.rings, rays=self.rays)
        for name in self.corrections:
            polar = _CORRECTIONS[name](polar)
        return polar
