"""The public object: a photo's whole way, put together once."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import chain
from threading import Event

from numpy.typing import ArrayLike

from polarface.detection.face import Face
from polarface.detection.photos import one_photo
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.registry import Method, get_matcher
from polarface.recognizer.archive import Archive
from polarface.search.describer import Describer
from polarface.search.identification import Identifier, listed_faces, verify_photos
from polarface.search.results import Identification, Verification
from polarface.sources.folders import Sources, photos_and_count
from polarface.sources.reading import Source
from polarface.workers.base import Progress, no_progress
from polarface.workers.threads import thread_count
lazy from polarface.grouping.groups import GroupedFace, Grouper, group_photos
lazy from polarface.sources.areas import checked_area
lazy from polarface.sources.video import VideoSource, open_video
lazy from polarface.video.visits import Announcer, Visit, calling
lazy from polarface.video.watching import FrameHandler, Watcher


def detect(
    photo: Source,
    *,
    boxes: ArrayLike | None = None,
    cropped: bool = False,
    min_face: float | None = None,
    method: Method = None,
) -> list[Face]:
    """Return the faces in one photo, as `identify` lists them. Raises PhotoError for a bad file.

    A photo without a sure face may give some that are not `Face.sure`. Those cannot be enrolled,
    but a gallery may know them. With `boxes`, rows of (x, y, width, height), the photo is not
    searched, and there is one face for each box.
    """
    describer = Describer.of(get_matcher(method), cropped, min_face)
    if boxes is not None:
        return describer.in_boxes(one_photo(photo), boxes)
    return describer.detect(one_photo(photo)).checked().faces


class Recognizer(Archive):
    """Enrols people in a gallery and names the faces in photos.

    A photo is a path, a file's bytes, an open file, a Pillow image, or a grey or RGB array. A bad
    file among many is reported in its result; a bad array raises PhotoError. One Recognizer may be
    called from several threads, and sees other processes' changes to its gallery at once.

    Parameters
    ----------
    gallery : path, optional
        The gallery's file, which the first `enroll` makes. Without one, nothing is kept.
    method : str or Matcher, optional
        How faces are found and compared. By default "fused", or "elastic" without the models.
    workers : int, optional
        Threads for a call with several photos. By default, one a core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then find and describe the faces.
    """

    def detect(
        self,
        photo: Source,
        *,
        boxes: ArrayLike | None = None,
        cropped: bool = False,
        min_face: float | None = None,
    ) -> list[Face]:
        """Return `polarface.detect` of one photo, by this Recognizer's method."""
        matcher = self.searcher().matcher
        return detect(photo, boxes=boxes, cropped=cropped, min_face=min_face, method=matcher)

    def identify(
        self,
        photos: Sources,
        *,
        cropped: bool = False,
        min_face: float | None = None,
        top: int = 3,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        method: Method = None,
        embeddings: bool = False,
    ) -> list[Identification]:
        """Return a result for each face, surest first, and one for each photo without any.

        Parameters
        ----------
        cropped : bool
            Each picture is the face, so nothing is detected.
        min_face : float, optional
            The fewest pixels between the eyes of a face that is sought.
        top : int
            How many candidates to list.
        false_accept : float
            The share of strangers' photos that may be given a name.
        embeddings : bool
            Give each result its face's vector, as `embed` does.
        """
        identifier = Identifier(self.searcher(method), top, false_accept, embeddings)
        return list(self._identify(photos, identifier, cropped, min_face, no_progress, live=False))

    def iter_identify(
        self,
        photos: Sources,
        *,
        cropped: bool = False,
        min_face: float | None = None,
        top: int = 3,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        method: Method = None,
        embeddings: bool = False,
        progress: Progress = no_progress,
    ) -> Iterator[Identification]:
        """Yield what `identify` returns, as each photo is done. A generator may be endless."""
        identifier = Identifier(self.searcher(method), top, false_accept, embeddings)
        return self._identify(photos, identifier, cropped, min_face, progress, live=True)

    def identify_faces(
        self,
        faces: Face | Iterable[Face],
        *,
        top: int = 3,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        method: Method = None,
    ) -> list[Identification]:
        """Return a result for each face that `detect` found, in order."""
        listed = listed_faces(faces, instead="identify")
        return Identifier(self.searcher(method), top, false_accept).faces(listed)

    def watch(
        self,
        source: VideoSource,
        *,
        fps: float | None = None,
        certificate: str | os.PathLike[str] | None = None,
        camera: str | None = None,
        area: Sequence[float] | None = None,
        min_face: float | None = None,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        on_arrival: Callable[[Visit], object] | None = None,
        on_stranger: Callable[[Visit], object] | None = None,
        on_frame: FrameHandler | None = None,
        stop: Event | None = None,
        progress: Progress = no_progress,
    ) -> Generator[Visit]:
        """Yield each person's visit when it ends. An error or Ctrl-C comes after the open ones.

        Parameters
        ----------
        source : path, address, int or iterable
            A video file or animated GIF, an RTSP or MJPEG address, a camera's number, or frames.
        fps : float, optional
            The rate of frames in an iterable. Without it each is searched, and counts 1/30 s.
        certificate : path, optional
            A PEM file with the one certificate to trust for an rtsps:// or https:// source.
        camera : str, optional
            A name for the source, in each visit and in messages.
        area : (x, y, width, height), optional
            The part of the picture to watch, as shares of it.
        false_accept : float
            The share of strangers' visits that may be given a name, however long they last.
        on_arrival : callable, optional
            Is given the visit so far, as soon as it has a name.
        on_stranger : callable, optional
            Is given the visit so far, once enough frames agree that it has none.
        on_frame : callable, optional
            Is given each frame's time, its picture, and a (box, name) for each face.
        stop : threading.Event, optional
            Ends the watch when it is set.
        """
        identifier = Identifier(self.searcher(), false_accept=false_accept)
        announcer = Announcer(camera, calling(on_arrival, on_stranger))
        watcher = Watcher(identifier, announcer, min_face, checked_area(area), on_frame, stop)
        video = open_video(source, fps, certificate, camera)
        return watcher.visits(video, thread_count(self._machines.workers), progress)

    def group(
        self,
        photos: Sources,
        *,
        cropped: bool = False,
        min_face: float | None = None,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        pictures: bool = False,
        progress: Progress = no_progress,
    ) -> list[GroupedFace]:
        """Group the faces in unlabelled photos by person, the largest group first.

        Groups whom the gallery knows get their names. Photos without a face come last. With
        `pictures`, each row holds its face as a JPEG that `enroll` takes.
        """
        searcher = self.searcher()
        grouper = Grouper(searcher, false_accept, pictures)
        describer = Describer.of(searcher.matcher, cropped, min_face)
        found, count = photos_and_count(photos)
        items = self._machines.map_described(grouper.items, describer, found, count)
        return group_photos(progress(items, count))

    def group_faces(
        self, faces: Iterable[Face], *, false_accept: float = DEFAULT_FALSE_ACCEPT
    ) -> list[GroupedFace]:
        """Group faces that `detect` found. A row's `index` is its face's place among them.

        Faces with the same `path` count as one photo's.
        """
        listed = listed_faces(faces, instead="group")
        with self._machines.threads(len(listed)) as threads:
            return Grouper(self.searcher(), false_accept).group_faces(listed, threads)

    @staticmethod
    def verify(
        first: Source,
        second: Source,
        *,
        cropped: bool = False,
        min_face: float | None = None,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        method: Method = None,
    ) -> Verification:
        """Say whether the largest face in each of two photos, or a `Face`, is one person."""
        describer = Describer.of(get_matcher(method), cropped, min_face)
        return verify_photos(first, second, describer, false_accept)

    def _identify(
        self,
        sources: Sources,
        identifier: Identifier,
        cropped: bool,
        min_face: float | None,
        progress: Progress,
        live: bool,
    ) -> Iterator[Identification]:
        describer = Describer.of(identifier.searcher.matcher, cropped, min_face)
        photos, count = photos_and_count(sources)
        live = live and count is None
        rows = self._machines.map_described(identifier.photo, describer, photos, count, live)
        return chain.from_iterable(progress(rows, count))
