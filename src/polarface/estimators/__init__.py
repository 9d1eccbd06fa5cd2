"""Both papers' methods as scikit-learn estimators. Nothing else here imports scikit-learn.

`X` is a stack of grey pictures (n, height, width), or flat rows together with `image_shape`.
`FaceAligner` makes such a stack from whole photos.
"""

from polarface.estimators.aligner import FaceAligner
from polarface.estimators.correlation import (
    CosineClassifier,
    LocalCorrelationClassifier,
    ModularPCAClassifier,
    ScaleSearchClassifier,
)
from polarface.estimators.discriminant import LDAClassifier, NullSpaceLDAClassifier
from polarface.estimators.matcher import EstimatorMatcher
from polarface.estimators.transformers import HistogramEqualiser, PolarTransformer

__all__ = [
    "CosineClassifier",
    "EstimatorMatcher",
    "FaceAligner",
    "HistogramEqualiser",
    "LDAClassifier",
    "LocalCorrelationClassifier",
    "ModularPCAClassifier",
    "NullSpaceLDAClassifier",
    "PolarTransformer",
    "ScaleSearchClassifier",
]
