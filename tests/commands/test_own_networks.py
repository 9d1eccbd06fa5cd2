import shutil
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import polarface
from polarface import ModelError, Recognizer, UsageError
from polarface.calibrating.networks import best_scaling
from polarface.calibrating.trials import LabelledFace
from polarface.cli import main
from polarface.imaging.light import normalise_light
from polarface.methods.own.onnx_file import OnnxFile
from polarface.methods.papers import LOCAL_CORRELATION
from polarface.search.describer import Describer

pytestmark = pytest.mark.xdist_group("own networks")


def save_network(path, nodes, constants, outputs, side=112):
    def floats(name, shape):
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    graph = helper.make_graph(
        nodes,
        "made up",
        [floats(name, value.shape) for name, value in constants.items()]  # as older files have them
        + [floats("input.1", ["batch", 3, side, side])],
        [floats(name, ["batch", size]) for name, size in outputs.items()],
        [numpy_helper.from_array(np.float32(value), name) for name, value in constants.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)
    return path


def made_up_network(path, side=112):
    """The signs of the face's edges, in 512 random mixtures, and as in AdaFace their length too."""
    fine, coarse = (cv2.getGaussianKernel(11, sigma) for sigma in (1, 2.5))
    edges = np.tile(fine @ fine.T - coarse @ coarse.T, (1, 3, 1, 1))
    cells = (side - 11) // 3 + 1
    middle = np.pad(np.ones((cells - 14, cells - 14)), ((10, 4), (7, 7))).reshape(-1, 1)
    mixtures = middle * np.random.default_rng(0).standard_normal((cells**2, 512))
    nodes = [
        helper.make_node(
            "Conv", ["input.1", "edges"], ["a"], strides=[3, 3], kernel_shape=[11, 11]
        ),
        helper.make_node("Tanh", ["a"], ["b"]),
        helper.make_node("Flatten", ["b"], ["c"]),
        helper.make_node("MatMul", ["c", "mixtures"], ["embedding"]),
        helper.make_node("ReduceL2", ["embedding"], ["norm"], axes=[1]),
    ]
    constants = {"edges": 20 * edges, "mixtures": mixtures}
    return save_network(path, nodes, constants, {"embedding": 512, "norm": 1}, side)


def edges_in(picture):
    return normalise_light(np.float32(picture[30:100, 24:88, 1] / 255))[::3, ::3].ravel() + 5


class Edges(polarface.Matcher):
    """Its scores are minus a distance, on a scale of their own."""

    id = "edges"

    def describe(self, face):
        return normalise_light(face.grey[60:170, 40:144])[::2, ::2].ravel()

    def compare(self, probes, templates):
        return -np.array([np.abs(templates - probe).sum(axis=1) for probe in probes])


@pytest.fixture(scope="module")
def people(tmp_path_factory, put):
    folder = tmp_path_factory.mktemp("people")
    for person in range(100, 214):
        for seed in range(1 + (person < 124)):
            put(folder / f"{person}/{seed}.png", person, seed)
    (folder / "100/broken.png").touch()
    return folder


@pytest.fixture(scope="module", autouse=True)
def _each_calibration_photo_is_searched_once(people):
    detect, found = Describer.detect, {}

    def cached(self, photo):
        if not photo.path.startswith(str(people)):
            return detect(self, photo)
        return found.get(photo.path) or found.setdefault(photo.path, detect(self, photo))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Describer, "detect", cached)
        yield


@pytest.fixture(scope="module")
def calibrated(people, tmp_path_factory):
    """The method's file, and what the command said."""
    folder = tmp_path_factory.mktemp("network")
    network, file = made_up_network(folder / "made up.onnx"), folder / "mine.method"
    with redirect_stdout(StringIO()) as said:
        assert main(["calibrate", str(network), str(people), str(file)]) == 0
    return file, said.getvalue()


def test_the_command_says_how_far_the_people_support_the_promise(calibrated):
    file, said = calibrated

    assert "138 photos of 114 people" in said
    assert "3,192 pairs support a false-accept rate of 1% for up to 10 enrolled people" in said
    assert file.stat().st_size < 1.1e6
    assert polarface.embedding_version(method=file) != polarface.embedding_version()


def test_every_command_takes_the_file_and_a_gallery_switches(
    calibrated, command, enrolled, gallery, folder, put, picture, tmp_path
):
    mine = "--method", calibrated[0]
    ann, stranger = put(tmp_path / "ann.png", 1, 2), put(tmp_path / "stranger.png", 9)
    before = enrolled.identify(ann)

    rows = command("identify", gallery, ann, stranger, "--embeddings", *mine, json=True).rows
    assert [(x["name"], x["method"]) for x in rows] == [("ann", "fused:mine"), (None, "fused:mine")]
    scores = polarface.compare(*([x["embedding"] for x in rows],) * 2, method=mine[1])
    assert len(rows[0]["embedding"]) == 514
    assert (scores > polarface.threshold(method=mine[1])).tolist() == np.eye(2).tolist()
    assert command("verify", ann, folder / "ann/0.png", *mine).status == 0
    assert command("verify", ann, stranger, *mine).status == 1
    assert command("group", folder, *mine, json=True).column("group") == [1, 1, 2, 3]
    frames = [picture(1, seed) for seed in (0, 1, 2)]
    frames[0].save(tmp_path / "ann.gif", save_all=True, append_images=frames[1:], duration=500)
    assert command("watch", gallery, tmp_path / "ann.gif", *mine, json=True).column("name") == [
        "ann"
    ]
    assert command("explain", gallery, ann, "--out", tmp_path / "why.png", *mine).status == 0
    assert command("evaluate", folder, *mine).status == 0
    assert enrolled.identify(ann) == before
    assert command("enroll", gallery, stranger, *mine).status == 0
    assert command("list", gallery, "--check", *mine).status == 0
    assert enrolled.identify(put(tmp_path / "again.png", 9, 1))[0].name == "stranger"
    command("identify", gallery, ann, "--embeddings").assert_stopped("--format json")


def test_a_cluster_runs_the_network(calibrated, command, dask_cluster, folder, tmp_path):
    mine, remotely = ("--method", calibrated[0]), ("--scheduler", dask_cluster.scheduler_address)

    for name in "enroll", "identify":
        here = command(name, tmp_path / "here", folder, *mine, json=True)
        there = command(name, tmp_path / "there", folder, *mine, *remotely, json=True)
        assert (there.status, there.rows) == (0, here.rows)
    assert there.column("name") == ["ann", "ann", "bob", "cat"]


def test_the_files_move_together_and_a_wrong_one_is_refused(calibrated, command, folder, tmp_path):
    def verify(place):
        return command("verify", *folder.glob("ann/*"), "--method", place)

    moved, swapped = (shutil.copytree(calibrated[0].parent, tmp_path / name) for name in "ab")
    assert verify(moved / "mine.method").status == 0
    verify(moved / "made up.onnx").assert_stopped("made up.onnx", "calibrated first")
    (moved / "cut").write_bytes(calibrated[0].read_bytes()[:5000])
    verify(moved / "cut").assert_stopped("cut", "damaged")
    made_up_network(swapped / "made up.onnx", side=113)
    verify(swapped / "mine.method").assert_stopped("made up.onnx", "calibrate again")
    (swapped / "made up.onnx").unlink()
    verify(swapped / "mine.method").assert_stopped("made up.onnx", "No such file")


def test_a_method_file_runs_no_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    np.savez(tmp_path / "bad.npz", header=np.array([Touch()]))

    with pytest.raises(UsageError, match="no method's file"):
        polarface.load_method(tmp_path / "bad.npz")
    assert not (tmp_path / "ran").exists()


def test_calibration_refuses_what_it_cannot_use(command, folder, people, tmp_path):
    network, file = made_up_network(tmp_path / "net.onnx"), tmp_path / "new.method"
    photo = folder / "ann/0.png"

    command("calibrate", network, folder, file).assert_stopped("3 people", "needs 112 people")
    command("calibrate", network, people, photo).assert_stopped(photo, "nothing is overwritten")
    for unusable in photo, made_up_network(tmp_path / "large.onnx", side=160):
        command("calibrate", unusable, people, file).assert_stopped(unusable, "(1, 3, 112, 112)")
    for function in lambda _: [np.nan, 1], lambda picture: picture, lambda _: [1, 2]:
        with pytest.raises(ModelError, match="output"):
            polarface.calibrate(function, people, file)
    assert not file.exists()


@pytest.mark.parametrize(
    ("scaling", "channels", "expected"),
    [
        ("signed", "rgb", [1, -0.6, -1]),
        ("unit", "bgr", [0, 0.2, 1]),
        ("bytes", "rgb", [255, 51, 0]),
    ],
)
def test_a_file_gets_its_scaling_and_channel_order(scaling, channels, expected, tmp_path):
    nodes = [
        helper.make_node("GlobalAveragePool", ["input.1"], ["means"]),
        helper.make_node("Flatten", ["means"], ["colour"]),
    ]
    file = OnnxFile.at(
        save_network(tmp_path / "a.onnx", nodes, {}, {"colour": 3}), scaling, channels
    )

    colour = file(np.full((112, 112, 3), (255, 51, 0), np.uint8))

    assert colour.ravel() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("own", "other"),
    [(edges_in, np.ravel), (Edges(), LOCAL_CORRELATION)],
    ids=["function", "matcher"],
)
def test_python_code_verifies_watches_and_groups(own, other, people, picture, command, tmp_path):
    file = tmp_path / "own.method"
    result = polarface.calibrate(own, people, file)
    method = polarface.load_method(file, own)
    photos = [picture(person, seed) for person in range(1, 8) for seed in (0, 1)]

    assert len(result.skipped) == 1
    assert Recognizer.verify(*photos[:2], method=method) == Recognizer.verify(
        *photos[:2], method=result.method
    )
    assert Recognizer.verify(photos[0], photos[1], method=method)
    assert not Recognizer.verify(photos[0], photos[2], method=method)
    with Recognizer(method=method) as recognizer:
        members = {(row.group, row.photo // 2) for row in recognizer.group(photos)}
        assert len(members) == len(dict(members)) <= 9  # no group holds two people
        recognizer.enroll(photos[0], "ann")
        visits = recognizer.watch([photos[1]] * 3 + [photos[2]] * 3, fps=1)
        assert [visit.name for visit in visits] == ["ann", None]
    with pytest.raises(UsageError, match="calibrates another"):
        polarface.load_method(file, other)
    command("verify", file, file, "--method", file).assert_stopped("load_method")


def test_the_scaling_that_sface_takes_is_found(shared, pretrained):
    (path,) = shared.glob("models/*sface*.onnx")
    pairs = [
        [
            LabelledFace(folder.name, polarface.detect(x)[0])
            for x in sorted(folder.glob("*.jpg"))[:2]
        ]
        for folder in sorted(shared.glob("data/london/*/"))[:6]
    ]

    assert best_scaling(OnnxFile.at(path, "signed", "rgb"), pairs).scaling == "bytes"
