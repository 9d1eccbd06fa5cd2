"""How alike two unnamed faces are, where no gallery supplies rivals. See docs/group.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats
from polarface.errors import Message, UsageError
from polarface.methods.calibration import RIVALS
from polarface.methods.elastic import ElasticMatcher
from polarface.methods.elastic.features import Features
from polarface.methods.fused import FusedMatcher
from polarface.methods.matcher import Matcher, Templates

_CHANCE_MARGIN = 0.05
"""An elastic margin adds to the cosine only beyond this, which a tenth of strangers reach."""
_MOST_ADDED = 0.3
"""A mask or a watermark can give strangers any margin, so the cosine has to agree."""
_MILD_DEGRADATION, _DEGRADATION_WEIGHT = 0.1, 2.0
"""Poor pictures of any two people have a higher cosine."""


@dataclass(frozen=True, eq=False)
class Appearance:
    """What is compared of an unnamed face, in half the memory of its description."""

    elastic: ElasticMatcher
    embedding: Floats | None
    code: NDArray[np.uint8]
    template: Templates
    features: Features
    chance: float
    """Its elastic similarity with the nearest made-up people."""
    degradation: float

    @classmethod
    def of(cls, matcher: Any, description: Any) -> Self:  # noqa: ANN401
        """Take the description of a matcher that `check_matcher` accepts."""
        is_fused = isinstance(matcher, FusedMatcher)
        elastic, features = (
            (matcher.elastic, description.elastic) if is_fused else (matcher, description)
        )
        cohort = elastic.cohort()
        rivals = cohort[np.argsort(-elastic.screen(features, cohort))[:RIVALS]]
        return cls(
            elastic,
            description.embedding if is_fused else None,
            elastic.code(features),
            elastic.template(features),
            _as_type(features, np.float16),
            float(elastic.compare([features], rivals)[0]["similarity"].mean()),
            description.degradation if is_fused else 0.0,
        )

    def likeness(self, others: Sequence["Appearance"]) -> Floats:
        """Return a score for each other face. Strangers seldom reach 0.42, and a copy exceeds 1."""
        probe = _as_type(self.features, np.float32)
        raw = self.elastic.compare([probe], np.concatenate([other.template for other in others]))[0]
        margins = (raw["similarity"] - self.chance) * raw["light_weight"]
        if self.embedding is None:
            return 0.19 + 2 * margins  # the scale on which strangers score as they do below
        cosines = np.array([other.embedding for other in others]) @ self.embedding
        shared = np.sqrt([self.degradation * other.degradation for other in others])
        cosines -= _DEGRADATION_WEIGHT * np.maximum(shared - _MILD_DEGRADATION, 0)
        return cosines + np.clip(margins - _CHANCE_MARGIN, 0, _MOST_ADDED)

    def key(self) -> Floats:
        """Return a vector whose inner product with another's is a rough likeness."""
        signs = np.unpackbits(self.code).astype(np.float32) - 0.5
        shape = signs / np.linalg.norm(signs)
        return shape if self.embedding is None else np.concatenate([self.embedding, 0.7 * shape])


def _as_type(features: Features, kind: type[np.floating]) -> Features:
    """Return the parts that are compared, in that precision."""
    parts = features.shape, features.texture, features.light, features.occlusion
    shape, texture, light, occlusion = (part.astype(kind) for part in parts)
    return Features(shape, texture, light, occlusion, np.empty(0, np.float32), features.pose)


def check_matcher(matcher: Matcher[Any]) -> None:
    if not isinstance(matcher, FusedMatcher | ElasticMatcher):
        raise UsageError(
            Message(
                "The method {0} cannot tell unnamed faces apart. Choose fused or elastic as "
                "{method}, or leave it out.",
                matcher.id,
            )
        )
