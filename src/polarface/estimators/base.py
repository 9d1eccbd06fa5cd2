"""What the estimators share: taking pictures as stacks or flat rows, and naming the best class."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from polarface.arrays import Floats

type Shape = tuple[int, int]
type Scores = NDArray[np.floating]


class ImageEstimator(BaseEstimator):  # type: ignore[misc]
    """Validates `X` and shapes it as (n, height, width).

    Subclasses that care where a pixel lies have an `image_shape` parameter. To the others, and
    to those that are not given one, a flat row is a picture one pixel high.
    """

    image_shape_: Shape

    def _fit_images(self, X: ArrayLike, **target: ArrayLike | None) -> tuple[Floats, Any]:
        """Learn the pictures' shape. Return them, and `y` validated if it is given."""
        rows, stack_shape = _as_rows(X)
        checked = validate_data(self, rows, dtype=np.float32, **target)
        rows, y = checked if target else (checked, None)
        given = getattr(self, "image_shape", None)
        if hasattr(self, "image_shape") and given is None and stack_shape is None:
            warnings.warn(
                f"{type(self).__name__} takes each flat row as a picture one pixel high. "
                "Set image_shape=(height, width), or pass a stack of shape (n, height, width).",
                stacklevel=3,
            )
        height, width = (stack_shape or (1, rows.shape[1])) if given is None else given
        if height * width != rows.shape[1] or stack_shape not in (None, (height, width)):
            raise ValueError(
                f"image_shape={given} does not describe X, whose samples have shape "
                f"{stack_shape or rows.shape[1:]}. Give their (height, width)."
            )
        self.image_shape_ = (height, width)
        return rows.reshape(-1, height, width), y

    def _images(self, X: ArrayLike) -> Floats:
        """Return new pictures, which must be shaped like those given to `fit`."""
        check_is_fitted(self)
        rows, stack_shape = _as_rows(X)
        if stack_shape not in (None, self.image_shape_):
            raise ValueError(
                f"X holds pictures of shape {stack_shape}, but {type(self).__name__} was fitted "
                f"on shape {self.image_shape_}. Resize them to that."
            )
        rows = validate_data(self, rows, dtype=np.float32, reset=False)
        return rows.reshape(-1, *self.image_shape_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class ImageClassifier(ClassifierMixin, ImageEstimator, ABC):  # type: ignore[misc]
    """Names each picture after the class with the highest score."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from pictures and their labels."""
        images, y = self._fit_images(X, y=y)
        check_classification_targets(y)
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        self._learn(images)
        return self

    def class_scores(self, X: ArrayLike) -> Scores:
        """Return (n, classes) scores in the order of `classes_`. Higher is more alike."""
        return self._scores(self._images(X))

    def decision_function(self, X: ArrayLike) -> Scores:
        """Return `class_scores`; for two classes, the (n,) leads of the second over the first."""
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the label of each picture's best class."""
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def _best_of_each_class(self, scores: Scores) -> Scores:
        """Reduce scores against the training pictures to scores against their classes."""
        classes = range(len(self.classes_))
        return np.stack([scores[:, self.labels_ == label].max(axis=1) for label in classes], axis=1)

    @abstractmethod
    def _learn(self, images: Floats) -> None: ...

    @abstractmethod
    def _scores(self, images: Floats) -> Scores: ...


def is_stack(X: Any) -> bool:  # noqa: ANN401
    """Tell a stack of pictures from flat rows, without making an array of a table or matrix."""
    return len(X.shape if hasattr(X, "shape") else np.asarray(X).shape) == 3


def _as_rows(X: ArrayLike) -> tuple[Any, Shape | None]:
    """Flatten a stack, so that scikit-learn counts its pixels as the features."""
    if not is_stack(X):
        return X, None
    stack = np.asarray(X)
    count, height, width = stack.shape
    return stack.reshape(count, height * width), (height, width)
