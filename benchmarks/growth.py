"""Each command, public function and kind of route, at a usual size and at ten times that."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
import serving
from PIL import Image
from sets import DATA, Sets
from timing import POLARFACE, Cost, call_cost, command_cost, seconds_of

import polarface
from polarface import estimators

Costs = Iterator[tuple[str, Cost]]


class Inputs:
    """The files of one size."""

    def __init__(self, sets: Sets, folder: Path, times: int) -> None:
        self.folder, self.times = folder, times
        self.people, self.labelled = folder / "people", folder / "labelled"
        self.photo, self.video = folder / "photo.jpg", folder / "video.mp4"
        self.gallery = folder / "people.gallery"

        self.people.mkdir(parents=True)
        for shot in sets.strangers()[: 100 * times]:
            shutil.copy(shot.path, self.people)
        self.crops = sorted(self.people.iterdir())
        for person, path in sets["orl"].probes[: 36 * times]:
            (self.labelled / person).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, self.labelled / person)
        with Image.open(sets["caltech"].probes[0].path) as image:
            size = [round(side * (2.26 * times) ** 0.5) for side in image.size]
            image.resize(size).save(self.photo)
        self._write_video(frames=90 * times)

    def _write_video(self, frames: int) -> None:
        with av.open(min(DATA.glob("videos/*/*.mkv"))) as clip:
            pictures = [frame.to_image() for frame in clip.decode(video=0)]
        with av.open(self.video, "w") as video:
            stream = video.add_stream("h264", 30, {"preset": "ultrafast"}, width=640, height=480)
            for picture in islice(cycle(pictures), frames):
                video.mux(stream.encode(av.VideoFrame.from_image(picture)))
            video.mux(stream.encode())


def growth_rows(sets: Sets, scratch: Path) -> Iterator[list[object]]:
    usual, tenfold = (_costs(Inputs(sets, scratch / f"times-{n}", n)) for n in (1, 10))
    for (work, cost), (_, tenfold_cost) in zip(usual, tenfold, strict=True):
        yield [work, cost, tenfold_cost]
    for command in ("demo", "--out", scratch / "demo"), ("models",):  # these have no size
        yield [f"`{command[0]}`", command_cost(POLARFACE, *command, repeats=1), ""]


def _costs(inputs: Inputs) -> Costs:
    for part in _commands, _photo_calls, _gallery_calls, _routes, _array_calls:
        yield from part(inputs)


def _commands(inputs: Inputs) -> Costs:
    gallery, people, photo, folder = inputs.gallery, inputs.people, inputs.photo, inputs.folder
    once, run = partial(command_cost, POLARFACE, repeats=1), partial(command_cost, POLARFACE)
    enroll = "enroll", gallery, people, "--cropped"
    yield "`enroll`, 100 crops", once(*enroll)
    yield "`enroll --sync`, nothing changed", once(*enroll, "--sync")
    yield "`identify`, those 100 crops", once("identify", gallery, people, "--cropped")
    yield "`identify`, one photo of 1.2 MP", run("identify", gallery, photo)
    yield "`identify --annotate`", once("identify", gallery, photo, "--annotate", folder / "drawn")
    yield "`verify`, two photos of 1.2 MP", run("verify", photo, photo)
    yield "`explain`, 1.2 MP", once("explain", gallery, photo, "--output", folder / "why.png")
    yield "`watch`, 3 s of 480p", once("watch", gallery, inputs.video)
    yield "`watch --annotate`", once("watch", gallery, inputs.video, "--annotate", folder / "a.mp4")
    group = "group", inputs.labelled, "--cropped", "--out", folder / "groups"
    yield "`group --out`, 36 crops", once(*group)
    yield "`evaluate`, 36 crops", once("evaluate", inputs.labelled, "--cropped")
    yield "`list`, 100 people", run("list", gallery)
    yield "`list --check`", once("list", gallery, "--check")
    first = inputs.crops[0]
    yield "`rename`", once("rename", gallery, first.stem, "someone")
    yield "`move`", once("move", gallery, "someone", first, "someone else")
    yield "`remove`", once("remove", gallery, "someone else")


def _photo_calls(inputs: Inputs) -> Costs:
    photo, thrice = inputs.photo, partial(call_cost, repeats=3)
    yield "`read_grey`, 1.2 MP", thrice(partial(polarface.read_grey, photo))
    yield "`detect`, 1.2 MP", thrice(partial(polarface.detect, photo))
    with polarface.Recognizer(inputs.gallery) as recognizer:
        yield "`Recognizer.identify`, 1.2 MP", thrice(partial(recognizer.identify, photo))
        yield "`Recognizer.verify`, 1.2 MP", thrice(partial(recognizer.verify, photo, photo))
        yield "`explain`, 1.2 MP, not drawn", thrice(partial(polarface.explain, recognizer, photo))
        crops = inputs.crops[: 10 * inputs.times]
        faces = [face for crop in crops for face in recognizer.detect(crop, cropped=True)]
        for method in recognizer.identify_faces, recognizer.group_faces:
            yield f"`Recognizer.{method.__name__}`, 10 faces", _once(method, faces)
    align = estimators.FaceAligner(cropped=True, missing="nan").fit_transform
    yield "`FaceAligner`, 10 crops", _once(align, crops)


def _gallery_calls(inputs: Inputs) -> Costs:
    with polarface.Recognizer(inputs.gallery) as recognizer:
        face = recognizer.detect(inputs.photo)[0]
        recognizer.identify_faces(face)
        ids = [photo.id for photo in recognizer.photos(limit=2)]
        for method, *arguments in (
            (recognizer.people,),
            (recognizer.photos,),
            (recognizer.photo, ids[0]),
            (recognizer.picture, ids[0]),
            (recognizer.add_person, "newcomer"),
            (recognizer.enroll_face, face, "newcomer"),
            (recognizer.remove_photos, ids),
            (recognizer.remove_people, ["newcomer"]),
        ):
            yield f"`Recognizer.{method.__name__}`, 100 people", _once(method, *arguments)


def _routes(inputs: Inputs) -> Costs:
    boundary = f"--{serving.BOUNDARY}"
    headers = {
        "x-api-key": serving.KEY,
        "content-type": f"multipart/form-data; boundary={serving.BOUNDARY}",
    }

    def request(route: str, *fields: str) -> None:
        head = '{}\r\nContent-Disposition: form-data; name="{}"; filename="photo"\r\n\r\n'
        parts = [head.format(boundary, field).encode() + content + b"\r\n" for field in fields]
        body = b"".join(parts) + f"{boundary}--\r\n".encode() if fields else None
        connection.request("POST" if fields else "GET", route, body, headers)
        answer = connection.getresponse()
        if (text := answer.read()) and answer.status >= 300:
            raise RuntimeError(f"{route}: {text!r}")

    content = inputs.photo.read_bytes()
    with serving.served(inputs.gallery) as (at, _), closing(HTTPConnection(at)) as connection:
        for route, *fields in (
            ("/api/v1/detection/detect", "file"),
            ("/api/v1/recognition/recognize", "file"),
            ("/api/v1/verification/verify", "source_image", "target_image"),
            ("/api/v1/recognition/faces",),
            ("/api/v1/recognition/subjects",),
            ("/api/page/identify", "file"),
            ("/api/page/people",),
        ):
            work = "`POST {}`, 1.2 MP" if fields else "`GET {}`, 100 people"
            yield work.format(route), call_cost(partial(request, route, *fields), 3)
        route = "/api/v1/recognition/faces"  # once, because a second time finds it enrolled
        yield f"`POST {route}`, 1.2 MP", _once(request, f"{route}?subject=newcomer", "file")


def _array_calls(inputs: Inputs) -> Costs:
    pictures = np.random.default_rng(0).random((100 * inputs.times, 100, 80), np.float32)
    to_polar = partial(polarface.to_polar, pictures, (40, 65), 70)
    polar = to_polar()
    yield "`to_polar`, 100 pictures", call_cost(to_polar, 3)
    back = partial(polarface.from_polar, polar, (40, 65), (100, 80))
    yield "`from_polar`, 100", call_cost(back, 3)
    yield "`compensate_symmetry`, 100", call_cost(partial(polarface.compensate_symmetry, polar), 3)
    strip = pictures[: 10 * inputs.times].reshape(-1, 80)
    correlate = partial(polarface.local_correlation, strip, strip, blocks=(8, 8))
    yield "`local_correlation`, 80,000 pixels", call_cost(correlate)
    for transformer in estimators.HistogramEqualiser, estimators.PolarTransformer:
        yield f"`{transformer.__name__}`, 100", _once(transformer().fit_transform, pictures)
    enrolled, people = pictures[:30], np.arange(30) // 3
    for name in estimators.__all__:
        if name.endswith("Classifier"):
            fitted = getattr(estimators, name)().fit(enrolled, people)
            yield f"`{name}.predict`, 10", _once(fitted.predict, pictures[: 10 * inputs.times])


def _once(work: Callable[..., object], *arguments: object) -> Cost:
    return Cost(seconds_of(partial(work, *arguments)))
