"""What one face's answer rests on."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from polarface.arrays import Floats, Grey
from polarface.detection.face import Face
from polarface.imaging.aligned import AlignedFace
from polarface.methods.elastic import ElasticMatcher
from polarface.methods.fused import FusedMatcher
from polarface.methods.matcher import Matcher
from polarface.recognizer.results import Identification
from polarface.search.results import Candidate, Match


class Comparison(NamedTuple):
    """The face against the most alike photo of one person. What a method does not use is None."""

    candidate: Candidate
    enrolled: AlignedFace
    cosine: float | None = None
    """Of the two faces' embeddings."""
    blocks: Floats | None = None
    """Each block's correlation at its best shift, in the shape of the grid."""
    view: Grey | None = None
    """The face as it was divided into blocks, with the margin in which they may shift."""

    @property
    def correlation(self) -> float | None:
        """The mean of `blocks`."""
        return None if self.blocks is None else float(self.blocks.mean())

    @classmethod
    def of(cls, match: Match, enrolled: AlignedFace, matcher: Matcher[Any]) -> Self:
        """Return the evidence that a search gave for a match."""
        features, template, cosine = match.probe, match.template, None
        if isinstance(matcher, FusedMatcher):
            features, template, matcher = features.elastic, template["elastic"], matcher.elastic
            cosine = float(match.raw[-1])
        if not isinstance(matcher, ElasticMatcher):
            return cls(match.candidate, enrolled)
        blocks = matcher.block_fits(features, template)
        return cls(match.candidate, enrolled, cosine, blocks, features.view)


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
