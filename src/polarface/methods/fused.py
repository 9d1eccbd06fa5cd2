"""The default method: SFace's embedding and the elastic correlation, weighed together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from math import log10
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polarface import models
from polarface.arrays import Floats
from polarface.detection.face import Face
from polarface.imaging.aligned import AlignedFace, Framing
from polarface.methods import sface
from polarface.methods.calibration import Calibration, Evidence, search_rate
from polarface.methods.elastic import ElasticMatcher
from polarface.methods.elastic.calibration import ElasticCalibration
from polarface.methods.elastic.features import Features
from polarface.methods.elastic.templates import CODE_BYTES, TEMPLATE
from polarface.methods.matcher import StagedMatcher, Templates

_EMBEDDING_BITS = 512


class FusedCalibration(Calibration):
    def scores(self, evidence: Evidence) -> Floats:
        cosines = evidence.raw[:, -1]
        return cosines + np.minimum(ElasticCalibration().scores(evidence), 0.3) - 0.1

    def threshold(self, false_accept: float, people: int) -> float:
        return 0.45 + 0.06 * log10(0.01 / search_rate(false_accept, people))

    def needs_reranking(self, score: float, threshold: float) -> bool:
        return score < threshold + 0.1


class FusedFeatures(NamedTuple):
    elastic: Features
    embedding: Floats


@dataclass
class FusedMatcher(StagedMatcher[FusedFeatures]):
    """Its evidence is the elastic matcher's, followed by the embeddings' cosine."""

    calibration: Calibration = field(default_factory=FusedCalibration)
    elastic: ElasticMatcher = field(default_factory=ElasticMatcher)
    shape_weight: float = 2.0
    """What the similarity in shape counts for in screening, beside the cosine."""

    id = "fused"
    pretrained = True
    template_type = np.dtype([("elastic", TEMPLATE), ("embedding", "<f4", sface.SIZE)])
    code_bytes = _EMBEDDING_BITS // 8 + CODE_BYTES

    @cached_property
    def version(self) -> str:  # type: ignore[override]
        hashes = "".join(digest[:8] for digest in models.SHA256.values())
        return f"2-{hashes}-{self.elastic.version}"

    def describe(self, face: AlignedFace) -> FusedFeatures:
        return FusedFeatures(self.elastic.describe(face), sface.embed(face))

    def template(self, description: FusedFeatures) -> Templates:
        template = np.zeros(1, self.template_type)
        template["elastic"] = self.elastic.template(description.elastic)
        template["embedding"] = description.embedding
        return template

    def code(self, description: FusedFeatures) -> NDArray[np.uint8]:
        signs = np.packbits(description.embedding @ _hyperplanes() > 0)
        return np.concatenate([signs, self.elastic.code(description.elastic)])

    def cohort(self) -> Templates:
        return self._cohort

    def screen(self, probe: FusedFeatures, templates: Templates) -> Floats:
        shape = self.elastic.screen(probe.elastic, templates["elastic"])
        return templates["embedding"] @ probe.embedding + self.shape_weight * shape

    def compare(self, probes: Sequence[FusedFeatures], templates: Templates) -> Floats:
        elastic = self.elastic.compare([probe.elastic for probe in probes], templates["elastic"])
        cosines = np.stack([probe.embedding for probe in probes]) @ templates["embedding"].T
        return np.dstack([elastic, cosines])

    def variants(
        self, face: Face, probe: FusedFeatures, like: Framing | None
    ) -> list[FusedFeatures]:
        poses = self.elastic.variants(face, probe.elastic, like)
        return [probe._replace(elastic=features) for features in poses]

    @cached_property
    def _cohort(self) -> Templates:
        """The elastic cohort. Made-up faces say nothing of real strangers' cosines."""
        templates = np.zeros(len(self.elastic.cohort()), self.template_type)
        templates["elastic"] = self.elastic.cohort()
        return templates


@cache
def _hyperplanes() -> Floats:
    # RandomState, because its stream is the same in every version of NumPy.
    normals = np.random.RandomState(0).standard_normal((_EMBEDDING_BITS, sface.SIZE))
    return np.linalg.qr(normals).Q.T.astype(np.float32)
