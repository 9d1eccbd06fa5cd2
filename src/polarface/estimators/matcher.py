"""Any scikit-learn classifier as a method of comparing faces."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from polarface.arrays import Floats, Grey, Numbers
from polarface.errors import UsageError
from polarface.estimators.aligner import FaceAligner
from polarface.estimators.base import Scores
from polarface.imaging.aligned import AlignedFace
from polarface.methods.matcher import Matcher

_SCORERS = "decision_function", "class_scores", "predict_proba"


class EstimatorMatcher(Matcher[Grey]):
    """Fits a clone of a classifier or pipeline to each gallery's aligned grey faces.

    The faces are those of the pipeline's first step if that is a `FaceAligner`, or else of the
    default one. They come as a stack if every step takes stacks, and otherwise as flat rows.
    """

    _people: Numbers

    def __init__(self, estimator: BaseEstimator) -> None:
        self._aligner = FaceAligner()
        chained = isinstance(estimator, Pipeline) and len(estimator) > 1
        if chained and isinstance(estimator[0], FaceAligner):
            self._aligner, estimator = estimator[0], estimator[1:]
        steps = _steps(estimator)
        self.id = type(steps[-1]).__name__
        scorers = [name for name in _SCORERS if hasattr(estimator, name)]
        if not scorers or not all(isinstance(step, BaseEstimator) for step in steps):
            raise UsageError(
                f"{self.id} cannot score people. Give a scikit-learn classifier that has one of: "
                f"{', '.join(_SCORERS)}."
            )
        if any(isinstance(step, FaceAligner) for step in steps):
            raise UsageError(
                f"{self.id} is given faces, not photos. Make its FaceAligner the first step of the "
                "outermost pipeline, or leave that out."
            )
        self._estimator, self._scorer = estimator, scorers[0]
        self._stacks = all(get_tags(step).input_tags.three_d_array for step in steps)

    def describe(self, face: AlignedFace) -> Grey:
        picture = self._aligner.crop(face)
        return picture if self._stacks else picture.ravel()

    def fit(self, templates: Floats, people: Numbers) -> Self:
        fitted = copy(self)
        fitted._people = people
        try:
            fitted._estimator = clone(self._estimator).fit(templates.copy(), people)
        except ValueError as error:
            raise UsageError(
                f"{self.id} cannot be fitted to {len(people)} photos of {people.max() + 1} people: "
                + " ".join(str(error).split())
            ) from error
        return fitted

    def compare(self, probes: Sequence[Grey], templates: Floats) -> Scores:
        scores = np.asarray(getattr(self._estimator, self._scorer)(np.stack(probes)))
        if scores.shape[1:] != (self._people.max() + 1,):
            raise UsageError(f"{self.id}: its {self._scorer} must give one score for each person.")
        if self._scorer == "predict_proba":  # rivals' probabilities differ by factors
            scores = np.log(np.maximum(scores, np.finfo(np.float32).tiny))
        return scores[:, self._people]


def _steps(estimator: BaseEstimator) -> list[BaseEstimator]:
    """Return the estimators that the faces pass through, also within a parameter search."""
    if isinstance(estimator, Pipeline):
        used = (step for _, step in estimator.steps if step not in (None, "passthrough"))
        return [inner for step in used for inner in _steps(step)]
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):
        return _steps(estimator.estimator)
    return [estimator]
