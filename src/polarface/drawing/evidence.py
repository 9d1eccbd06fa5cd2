"""What one face's answer rests on."""

from dataclasses import dataclass, field
from typing import NamedTuple

from polarface.arrays import Floats, Grey
from polarface.detection.face import Face
from polarface.imaging.aligned import AlignedFace
from polarface.search.results import Candidate, Identification


class Comparison(NamedTuple):
    """The face against the most alike photo of one person. What a method does not use is None."""

    candidate: Candidate
    enrolled: AlignedFace
    cosine: float | None = None
    """Of the two faces' embeddings."""
    blocks: Floats | None = None
    """Each block's correlation at its best shift, in the shape of the grid."""
    view: Grey | None = None
    """The face as it was divided into blocks."""

    @property
    def correlation(self) -> float | None:
        """The mean of `blocks`."""
        return None if self.blocks is None else float(self.blocks.mean())


@dataclass(frozen=True)
class Evidence:
    """What `identify` says of one face, and what led to it."""

    result: Identification
    faces: int
    """How many faces the photo has."""
    overview: Floats = field(repr=False)
    shrink: int
    """How many times smaller than the photo `overview` is."""
    face: Face | None = field(default=None, repr=False)
    comparisons: list[Comparison] = field(default_factory=list, repr=False)
    """With the best match, and then the runner-up."""

    @property
    def threshold(self) -> float | None:
        """What the best match's score had to exceed."""
        return self.result.threshold
