import cv2
import numpy as np
import pytest
from sklearn.metrics import make_scorer, top_k_accuracy_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from polarface import estimators
from polarface.estimators import (
    CosineClassifier,
    HistogramEqualiser,
    LDAClassifier,
    LocalCorrelationClassifier,
    ModularPCAClassifier,
    NullSpaceLDAClassifier,
    PolarTransformer,
    ScaleSearchClassifier,
)
from polarface.imaging.equalise import equalise_histogram
from polarface.imaging.polar import to_polar
from polarface.imaging.symmetry import compensate_symmetry

SHAPE = (32, 24)
NAMES = np.repeat(["ann", "bo", "cy"], 6)


@pytest.fixture(scope="module")
def faces():
    rng = np.random.default_rng(0)
    people = [cv2.resize(rng.random((8, 6), np.float32), SHAPE[::-1]) for _ in range(3)]
    return np.repeat(people, 6, axis=0) + rng.random((18, *SHAPE), np.float32) / 5


@pytest.mark.filterwarnings("ignore:.*one pixel high")
@pytest.mark.parametrize(
    "name", sorted({*estimators.__all__} - {"EstimatorMatcher", "FaceAligner"})
)
def test_scikit_learn_runs_its_checks_and_they_pass(name):
    results = check_estimator(getattr(estimators, name)(), on_skip=None)

    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize(
    "steps",
    [
        [CosineClassifier()],
        [HistogramEqualiser(), LDAClassifier()],
        [LocalCorrelationClassifier()],
        [ModularPCAClassifier()],
        [ModularPCAClassifier((3, 5), rule="correlation")],
        [PolarTransformer(corrections=("symmetry", "equalise")), NullSpaceLDAClassifier()],
        [PolarTransformer(rays=90), ScaleSearchClassifier()],
    ],
    ids=str,
)
def test_pipelines_name_people_in_cross_validation(faces, steps):
    assert cross_val_score(make_pipeline(*steps), faces, NAMES, cv=3).mean() == 1


@pytest.mark.parametrize("photos", [12, 18], ids=["two people", "three"])
def test_decision_function_serves_scikit_learns_ranking_metrics(faces, photos):
    X, y = faces[:photos], NAMES[:photos]
    model = make_pipeline(HistogramEqualiser(), CosineClassifier())
    scoring = (
        "roc_auc"
        if photos == 12
        else make_scorer(top_k_accuracy_score, response_method="decision_function", k=1)
    )

    assert cross_val_score(model, X, y, cv=3, scoring=scoring).mean() == 1
    assert model.fit(X, y)[-1].class_scores(X).shape == (photos, photos // 6)


def test_grid_search_on_flat_rows_finds_that_patchy_light_needs_blocks(faces):
    gains = np.random.default_rng(1).lognormal(0, 2, (18, 4, 3)).repeat(8, 1).repeat(8, 2)
    search = GridSearchCV(
        LocalCorrelationClassifier(image_shape=SHAPE), {"blocks": [(1, 1), (4, 3)]}, cv=3
    )

    search.fit((faces * gains).reshape(18, -1), NAMES)

    assert search.best_params_ == {"blocks": (4, 3)}
    assert search.best_score_ == 1


def test_flat_rows_and_stacks_get_the_corrections_in_order(faces):
    polar = PolarTransformer((10, 15), 9, corrections=("symmetry", "equalise"), image_shape=SHAPE)
    expected = equalise_histogram(compensate_symmetry(to_polar(faces, (10, 15), 9)))

    np.testing.assert_array_equal(polar.fit_transform(faces), expected)
    np.testing.assert_array_equal(polar.transform(faces.reshape(18, -1)), expected.reshape(18, -1))


def test_rotation_and_scale_are_undone_in_a_pipeline(faces):
    people = np.stack([cv2.resize(face + face[:, ::-1], (81, 81)) for face in faces[::6]])
    move = cv2.getRotationMatrix2D((40, 40), 15, 1.2)
    probes = np.stack([cv2.warpAffine(face, move, (81, 81)) for face in people])
    polar = PolarTransformer(corrections=["upright"]).fit(people)

    search = ScaleSearchClassifier().fit(polar.transform(people), NAMES[::6])

    np.testing.assert_array_equal(search.predict(polar.transform(probes)), NAMES[::6])
    np.testing.assert_allclose(search.predict_scale(polar.transform(probes)), 1.2, atol=0.02)


def test_flat_rows_without_a_shape_get_a_warning(faces):
    with pytest.warns(UserWarning, match="Set image_shape"):
        LocalCorrelationClassifier().fit(faces.reshape(18, -1), NAMES)


def test_pictures_of_another_shape_are_refused(faces):
    fitted = LocalCorrelationClassifier().fit(faces, NAMES)

    with pytest.raises(ValueError, match=r"fitted on shape \(32, 24\)"):
        fitted.predict(faces.swapaxes(1, 2))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (LocalCorrelationClassifier(image_shape=(24, 32)), "does not describe X"),
        (LocalCorrelationClassifier(blocks=(40, 1)), "cannot be cut"),
        (ModularPCAClassifier(rule="nearest"), "rule must be"),
        (LDAClassifier(0), "components must be"),
        (PolarTransformer(corrections="symmetry"), "must be a sequence"),
    ],
    ids=str,
)
def test_bad_parameters_fail_in_fit(faces, estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(faces, NAMES)
