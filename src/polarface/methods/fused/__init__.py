"""The default method: SFace's embedding and the elastic correlation, weighed together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats
from polarface.detection.aligner import align
from polarface.detection.face import SURE, Face
from polarface.imaging.aligned import FRAME, AlignedFace, Framing
from polarface.imaging.pose import Pose
from polarface.methods import sface
from polarface.methods.calibration import evidence_of
from polarface.methods.elastic import ElasticMatcher
from polarface.methods.elastic.features import Features
from polarface.methods.embedding import EmbeddingMatcher
from polarface.methods.fused.calibration import STRANGERS, FusedCalibration, fitted_weights
from polarface.methods.fused.population import Population, fitted_population
from polarface.methods.fused.vectors import FusedVectors, fitted_vector_weights
from polarface.methods.matcher import Details, Templates, VectorMatcher

_QUALITIES = "distinctiveness", "greyness", "turn"
_SHAPE_BYTES = 64  # the start of the elastic code, which covers the middle of the face
_FULL_COLOUR = 0.04  # the spread of chroma over brightness; everyday faces have more
_MILD_LIGHT, _HARD_LIGHT = 0.3, 0.6  # the spread of `Features.light`
_CLOSER = Pose(0, -0.02, 0.937)  # the framing of a second view
_MOST_YOUTH, _MOST_YAW, _MOST_GREYNESS = 0.5, 35, 0.9  # of a clear face


class FusedFeatures(NamedTuple):
    elastic: Features
    embedding: Floats
    """Whitened, and of length 1."""
    distinctiveness: float
    chance: float
    """Its elastic similarity with the nearest made-up people."""
    greyness: float = 0.0
    """From 0, for a face in colour, to 1, for one without any."""
    turn: float = 0.0
    """Degrees from the front, to either side."""


@dataclass
class FusedMatcher(VectorMatcher[FusedFeatures]):
    """Wraps an embedding matcher and an elastic one."""

    embedding: EmbeddingMatcher = field(default_factory=sface.matcher)
    elastic: ElasticMatcher = field(default_factory=ElasticMatcher)
    population: Population = field(default_factory=fitted_population)
    weights: dict[str, float] = field(default_factory=fitted_weights)
    shape_weight: float = 2.0
    """What the similarity in shape counts for in screening, beside the cosine."""
    vector_weights: dict[str, float] = field(default_factory=fitted_vector_weights)
    strangers: NormalDist = STRANGERS
    id: str = "fused"
    calibration: FusedCalibration = field(init=False)
    vectors: FusedVectors = field(init=False)

    suits_yunet = knows_other_days = True
    cohort_below = 0  # `FusedFeatures.chance` stands for the cohort
    leaders = 1
    chance_lead, reach = 0.07, 0.125

    def __post_init__(self) -> None:
        self.calibration = FusedCalibration(self.weights, self.strangers)
        self.vectors = FusedVectors(self.embedding, self.population, self.vector_weights)
        self.needs_models = self.embedding.needs_models
        self.code_bytes = self.embedding.code_bytes + _SHAPE_BYTES
        qualities = [(name, "<f2") for name in _QUALITIES]
        elastic, embedding = self.elastic.template_type, self.embedding.template_type["embedding"]
        self.template_type = np.dtype([("elastic", elastic), ("embedding", embedding), *qualities])

    @cached_property
    def version(self) -> str:  # type: ignore[override]
        return f"9-{self.embedding.version}-{self.population.version}-{self.elastic.version}"

    def preload(self) -> None:
        self.embedding.preload()

    def describe(self, face: AlignedFace) -> FusedFeatures:
        return self._described(face, self.embedding.embed(face))

    def describe_again(self, face: AlignedFace, start: Floats) -> FusedFeatures:
        """Spare the network, if `start` is the whole embedding."""
        is_whole = len(start) == self.embedding.size
        known = self.embedding.along(start @ self._unwhitening) if is_whole else None
        return self.describe(face) if known is None else self._described(face, known)

    def template(self, description: FusedFeatures) -> Templates:
        template = np.zeros(1, self.template_type)
        template["elastic"] = self.elastic.template(description.elastic)
        template["embedding"] = description.embedding
        for name in _QUALITIES:
            template[name] = getattr(description, name)
        return template

    def code(self, description: FusedFeatures) -> NDArray[np.uint8]:
        shape = self.elastic.code(description.elastic)[:_SHAPE_BYTES]
        return np.concatenate([self.embedding.code(description.embedding), shape])

    def screen_codes(self, probe: FusedFeatures, codes: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        cosines, _ = self.embedding.screen_codes(probe.embedding, codes)
        own = self.elastic.code(probe.elastic)[:_SHAPE_BYTES].view(np.uint64)
        differing = np.bitwise_count(codes[:, -_SHAPE_BYTES:].view(np.uint64) ^ own)
        shape = 1 - differing.sum(axis=1, dtype=np.float32) / (8 * _SHAPE_BYTES)
        return cosines, cosines + self.shape_weight * shape

    def is_well_lit(self, description: FusedFeatures) -> bool:
        return bool(description.elastic.light.std() < _HARD_LIGHT)

    def is_clear(self, face: AlignedFace, template: Templates) -> bool:
        """Return whether it is an adult's: in colour, whole, frontal and not in hard light."""
        pose, odds = align(face.grey, FRAME.pose, steps=1)
        return bool(
            odds >= SURE
            and abs(pose.yaw) < _MOST_YAW
            and template["elastic"]["light"].std() < _HARD_LIGHT
            and template["greyness"][0] < _MOST_GREYNESS
            and self.population.youth(template["embedding"][0]) < _MOST_YOUTH
        )

    def compact(self, description: FusedFeatures) -> FusedFeatures:
        return description._replace(elastic=self.elastic.compact(description.elastic))

    def vector(self, description: FusedFeatures) -> Floats:
        return np.concatenate(
            [description.embedding, 0.7 * self.elastic.vector(description.elastic)]
        )

    def screen(self, probe: FusedFeatures, templates: Templates) -> Floats:
        shape = self.elastic.screen(probe.elastic, templates["elastic"])
        return self.cosines(probe, templates) + self.shape_weight * shape

    def cosines(self, probe: FusedFeatures, templates: Templates) -> Floats:
        return self.embedding.cosines(probe.embedding, templates)

    def compare(self, probes: Sequence[FusedFeatures], templates: Templates) -> NDArray[np.void]:
        return np.stack([self._evidence(probe, templates) for probe in probes])

    def pose_fits(self, evidence: NDArray[np.void]) -> Floats:
        return self.elastic.pose_fits(evidence)

    def details(self, probe: FusedFeatures, template: Templates) -> Details:
        blocks = self.elastic.details(probe.elastic, template["elastic"])
        return blocks._replace(cosine=self.cosines(probe, template).item())

    def variants(
        self, face: Face, probe: FusedFeatures, leaders: Templates, like: Framing | None
    ) -> list[FusedFeatures]:
        poses = self.elastic.variants(face, probe.elastic, leaders["elastic"], like)
        return [probe._replace(elastic=features) for features in poses]

    def look_again(self, face: Face, variants: list[FusedFeatures]) -> list[FusedFeatures]:
        """In side light, add the embedding of a second view, with lighter shadows."""
        elastic, embedding = variants[0].elastic, variants[0].embedding
        if elastic.light.std() <= _MILD_LIGHT:
            return variants
        view = face.aligned.moved(elastic.pose.then(_CLOSER).seen_from(FRAME.pose)).mirrored()
        second = self.embedding.embed(replace(view, grey=np.sqrt(view.grey)))
        both = embedding + self.population.whitened(second)[0]
        both /= np.linalg.norm(both)
        return [each._replace(embedding=both) for each in variants]

    @cached_property
    def _unwhitening(self) -> Floats:
        return np.linalg.inv(self.population.whitening)

    def _described(self, face: AlignedFace, embedding: Floats) -> FusedFeatures:
        features = self.elastic.describe(face)
        chance = float(self.elastic.nearest_in_cohort(features)["similarity"].mean())
        whitened, turn = self.population.whitened(embedding), abs(features.pose.yaw)
        return FusedFeatures(features, *whitened, chance, _greyness(face), turn)

    def _evidence(self, probe: FusedFeatures, templates: Templates) -> NDArray[np.void]:
        elastic = self.elastic.evidence(probe.elastic, templates["elastic"])
        light_spreads = templates["elastic"]["light"].std(axis=1)
        return evidence_of(
            cosine=self.cosines(probe, templates),
            distinctiveness=(probe.distinctiveness + templates["distinctiveness"]) / 2,
            similarity=elastic["similarity"],
            correlation=(elastic["similarity"] - probe.chance) * elastic["light_weight"],
            shape_similarity=elastic["shape_similarity"],
            hard_light=np.minimum(probe.elastic.light.std(), light_spreads),
            greyness=np.minimum(probe.greyness, templates["greyness"]),
            turn_gap=abs(probe.turn - templates["turn"].astype(np.float32)),
        )


def _greyness(face: AlignedFace) -> float:
    """Go by how colour varies, so that a tinted print or an infrared frame counts as grey too."""
    if face.chroma is None:
        return 1.0
    colour = face.chroma[::4, ::4].std(axis=(0, 1)).sum() / (face.grey[::8, ::8].mean() + 0.02)
    return float(max(1 - colour / _FULL_COLOUR, 0))
