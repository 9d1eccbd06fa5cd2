import json
import sys

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from polarface import PhotoError, Recognizer, UsageError, evaluate
from polarface.cli import main
from polarface.estimators import (
    EstimatorMatcher,
    FaceAligner,
    LocalCorrelationClassifier,
    NullSpaceLDAClassifier,
    PolarTransformer,
)


def polar_pipeline(**aligner):
    polar = PolarTransformer(rays=120, corrections=("symmetry", "equalise"))
    return make_pipeline(FaceAligner(**aligner), polar, NullSpaceLDAClassifier())


def test_a_pipeline_names_people_in_whole_photos_however_they_lie(picture):
    poses = [{"rotation": -20, "scale": 0.8}, {}, {"rotation": 20, "scale": 1.2}]
    photos = [picture(person, **pose) for person in (1, 2, 3) for pose in poses]
    model, names = polar_pipeline(method="elastic"), np.repeat(["ann", "bob", "cat"], 3)

    assert cross_val_score(model, photos, names, cv=3).mean() == 1


def test_paths_files_and_arrays_give_the_same_face(album, picture):
    path = album / "ann/0.png"
    aligner = FaceAligner((48, 40), method="elastic")

    faces = aligner.transform([path, str(path), path.read_bytes(), picture(1)])

    assert faces.shape == (4, 48, 40)
    np.testing.assert_array_equal(faces, aligner.transform(np.stack([picture(1)] * 4)))
    assert np.corrcoef(faces[0].ravel(), faces[0, :, ::-1].ravel())[0, 1] > 0.5  # it is centred


def test_a_photo_without_one_main_face_does_not_pass_silently(put, picture, tmp_path):
    photos = [picture(1), put(tmp_path / "room.png", None), np.hstack([picture(1), picture(2)])]

    for photo, cause in (photos[1], r"room\.png: no face"), (photos[2], "2 faces"):
        with pytest.raises(PhotoError, match=cause):
            FaceAligner(method="elastic").transform([photo])
    faces = FaceAligner(missing="nan", method="elastic").transform(photos)

    assert np.isnan(faces).mean(axis=(1, 2)).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "parameter", [{"shape": 64}, {"shape": (0, 4)}, {"eye_distance": -3}, {"missing": "skip"}]
)
def test_a_bad_parameter_fails_in_fit(parameter):
    with pytest.raises(UsageError, match=f"`{next(iter(parameter))}` must be"):
        FaceAligner(**parameter).fit([])


def test_evaluate_fits_a_clone_of_any_classifier_to_each_gallery(album):
    search = GridSearchCV(LocalCorrelationClassifier(), {"blocks": [(4, 4)]}, cv=2)
    models = [polar_pipeline(), make_pipeline(PCA(5), SVC()), KNeighborsClassifier(1), search]

    figures = evaluate(album, folds=3, methods=models, workers=1).figures

    assert list(figures) == [
        "NullSpaceLDAClassifier", "SVC", "KNeighborsClassifier", "LocalCorrelationClassifier"
    ]  # fmt: skip
    assert min(each.rank1 for each in figures.values()) > 0.6  # chance is a quarter
    assert figures["KNeighborsClassifier"].strangers_named == 0  # though it always has a vote
    assert not any(hasattr(model, "classes_") for model in models)


def test_identify_ranks_people_as_the_classifier_does(album, picture):
    model = polar_pipeline(method="elastic")
    paths = sorted(album.glob("*/*"), key=lambda path: (path.name, path), reverse=True)
    with Recognizer(method=EstimatorMatcher(model), workers=1) as recognizer:
        for path in paths:
            recognizer.enroll(path, path.parent.name, force=True)
        (result,) = recognizer.identify(picture(2, 5), top=4)

    model.fit(paths, [path.parent.name for path in paths])

    (scores,) = model.decision_function([picture(2, 5)])
    assert [each.name for each in result.candidates] == model.classes_[np.argsort(-scores)].tolist()


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (PCA(), "PCA cannot score people"),
        (GridSearchCV(polar_pipeline(), {}), "first step of the outermost pipeline"),
        (LinearDiscriminantAnalysis(), "cannot be fitted to 4 photos of 4 people"),
        (SVC(decision_function_shape="ovo"), "one score for each person"),
    ],
)
def test_an_unfit_estimator_is_refused_with_the_cause(album, model, cause):
    with pytest.raises(UsageError, match=cause):
        evaluate(album, methods=model, workers=1)


def test_the_command_imports_a_method_from_the_current_folder(album, monkeypatch, capsys):
    monkeypatch.chdir(album.parent)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (album.parent / "my_svms.py").write_text("from sklearn.svm import SVC\nmodel = SVC(C=10)\n")
    methods = ["my_svms:model", "polarface.estimators:CosineClassifier"]

    assert main(["evaluate", "album", "--method", *methods, "--format", "json"]) == 0

    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(row["method"], row["probes"]) for row in rows] == [(each, 8) for each in methods]
