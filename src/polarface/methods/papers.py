"""The papers' classifiers and their PCA baselines, as matchers.

The thresholds' constants cover the worst of ORL, Yale, Extended Yale B, Caltech and LFW.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from polarface.arrays import Floats, Numbers
from polarface.imaging.aligned import FRAME, AlignedFace
from polarface.imaging.equalise import equalise_histogram
from polarface.imaging.polar import to_polar
from polarface.imaging.pose import Window, sample
from polarface.imaging.symmetry import compensate_symmetry
from polarface.matching.local import Grid, local_correlations
from polarface.matching.modular import ModularBasis, fit_modular_pca, weight_distances
from polarface.matching.subspace import Doubles, Subspace, euclidean_distances, fit_lda, fit_nlda
from polarface.methods.calibration import Calibration, DistanceRatio
from polarface.methods.matcher import Matcher

_SMALL_WINDOW = Window(32, 32, 16)
# The widest disc that format 1 holds, 1.4 eye distances. Finer sampling named no more faces.
_RADIUS, _RAYS = 28, 120
_POLAR_WINDOW = Window(2 * _RADIUS + 3, 2 * _RADIUS + 3, 20)


class _PaperMatcher(Matcher[Floats]):
    # Fitting takes cubic time, and null-space LDA needs fewer photos than a face has pixels.
    most_photos = 2500

    def describe(self, face: AlignedFace) -> Floats:
        """Return the face at 32 × 32 pixels, as the local-correlation paper has it."""
        return sample(face.grey, FRAME.pose, _SMALL_WINDOW)


class LocalCorrelation(_PaperMatcher):
    """The mean correlation of 64 blocks."""

    id = "local-correlation"
    calibration = DistanceRatio(0.16, 1.35, fewest_people=1, fixed_rival=0.01)

    def compare(self, probes: Sequence[Floats], templates: Floats) -> Floats:
        return local_correlations(np.stack(probes), templates) - 1


@dataclass
class PolarDiscriminant(_PaperMatcher):
    """The distance between polar images in a subspace that is fitted to the gallery."""

    id: str
    fit_subspace: Callable[[Floats, Numbers], Subspace]
    calibration: Calibration = DistanceRatio(0.14, 2.8)  # noqa: RUF009 (it is immutable)
    fitted: tuple[Subspace, Doubles] | None = None

    def describe(self, face: AlignedFace) -> Floats:
        """Return the polar image, compensated by symmetry and equalised."""
        picture = sample(face.grey, FRAME.pose, _POLAR_WINDOW)
        polar = to_polar(picture, _POLAR_WINDOW.pose.pole, _RADIUS, rays=_RAYS)
        return equalise_histogram(compensate_symmetry(polar))

    def fit(self, templates: Floats, people: Numbers) -> Self:
        subspace = self.fit_subspace(templates, people)
        return replace(self, fitted=(subspace, subspace.project(templates)))

    def compare(self, probes: Sequence[Floats], templates: Floats) -> Doubles:
        assert self.fitted is not None, "call fit first"
        subspace, points = self.fitted
        return -euclidean_distances(subspace.project(probes), points)


@dataclass
class ModularPCA(_PaperMatcher):
    """The mean absolute difference of each block's PCA weights. One block is plain PCA."""

    id: str
    blocks: Grid
    fitted: tuple[ModularBasis, Floats] | None = None

    def fit(self, templates: Floats, people: Numbers) -> Self:
        basis = fit_modular_pca(templates, self.blocks)
        return replace(self, fitted=(basis, basis.weights(templates)))

    def compare(self, probes: Sequence[Floats], templates: Floats) -> Doubles:
        assert self.fitted is not None, "call fit first"
        basis, weights = self.fitted
        return -weight_distances(weights, basis.weights(probes).astype(np.float64)).T


LOCAL_CORRELATION = LocalCorrelation()
POLAR_LDA = PolarDiscriminant("polar-lda", fit_lda)
POLAR_NLDA = PolarDiscriminant("polar-nlda", fit_nlda, DistanceRatio(0.095, 2.25))
PCA = ModularPCA("pca", (1, 1))
MODULAR_PCA = ModularPCA("modular-pca", (4, 4))
