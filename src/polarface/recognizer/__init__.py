"""The public object: a photo's whole way, put together once."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from threading import Event
from typing import Any

from polarface.detection.face import Face
from polarface.errors import UsageError
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.registry import Method, get_matcher
from polarface.recognizer.detection import (
    Progress,
    detect,
    detect_photo,
    no_progress,
    one_photo,
    photo_workers,
    settings_for,
)
from polarface.recognizer.grouping import GroupedFace, Grouper, Item, group_items, group_photos
from polarface.recognizer.identification import (
    check_options,
    describe_photo,
    identification,
    identify_photos,
    verify_pair,
)
from polarface.recognizer.manager import GalleryManager
from polarface.recognizer.results import Identification, Verification
from polarface.recognizer.watching import INTERVAL, FrameHandler, Visit, Watcher
from polarface.search.appearance import check_matcher
from polarface.sources.folders import Sources, photos_and_count
from polarface.sources.reading import Source
from polarface.sources.video import VideoSource, open_video
from polarface.workers.threads import Threads

_MOST_VIDEO_THREADS = 4  # more would wait for the decoder, and each holds frames in memory


class Recognizer(GalleryManager):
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
        self, photo: Source, *, cropped: bool = False, min_face: float | None = None
    ) -> list[Face]:
        """Return `polarface.detect` of one photo, by this Recognizer's method."""
        return detect(photo, cropped=cropped, min_face=min_face, method=self.searcher().matcher)

    def identify(
        self,
        photos: Sources,
        *,
        cropped: bool = False,
        min_face: float | None = None,
        top: int = 3,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        method: Method = None,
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
        """
        options = {"top": top, "false_accept": false_accept}
        return list(self._identify(photos, method, cropped, min_face, options, no_progress, False))

    def iter_identify(
        self,
        photos: Sources,
        *,
        cropped: bool = False,
        min_face: float | None = None,
        top: int = 3,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        method: Method = None,
        progress: Progress = no_progress,
    ) -> Iterator[Identification]:
        """Yield what `identify` returns, as each photo is done. A generator may be endless."""
        options = {"top": top, "false_accept": false_accept}
        return self._identify(photos, method, cropped, min_face, options, progress, True)

    def identify_faces(
        self,
        faces: Face | Iterable[Face],
        *,
        top: int = 3,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        method: Method = None,
    ) -> list[Identification]:
        """Return a result for each face that `detect` found, in order."""
        check_options(false_accept, top)
        listed = _listed(faces, instead="identify")
        searcher = self.searcher(method)
        search = partial(searcher.search, top=top, false_accept=false_accept)
        return [identification(face, search(face), searcher.matcher.id) for face in listed]

    def watch(
        self,
        source: VideoSource,
        *,
        fps: float | None = None,
        min_face: float | None = None,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        on_arrival: Callable[[Visit], object] | None = None,
        on_frame: FrameHandler | None = None,
        stop: Event | None = None,
        progress: Progress = no_progress,
    ) -> Generator[Visit, None, None]:
        """Yield each person's visit when it ends. An error or Ctrl-C comes after the open ones.

        Parameters
        ----------
        source : path, address, int or iterable
            A video file or animated GIF, an RTSP or MJPEG address, a camera's number, or frames.
        fps : float, optional
            The rate of frames in an iterable. Without it each is searched, and counts 1/30 s.
        false_accept : float
            The share of strangers' visits that may be given a name, however long they last.
        on_arrival : callable, optional
            Is given the visit so far, as soon as it has a name.
        on_frame : callable, optional
            Is given each frame's time, its picture, and a (box, name) for each face.
        stop : threading.Event, optional
            Ends the watch when it is set.
        """
        check_options(false_accept)
        searcher = self.searcher()
        check_matcher(searcher.matcher)
        settings = replace(settings_for(searcher.matcher, False, min_face), any_way_up=False)
        searcher.consult(bool)
        threads = Threads[Any](self._workers, _MOST_VIDEO_THREADS)
        video = open_video(source, fps)
        interval = INTERVAL if video.is_timed else 0
        watcher = Watcher(searcher, settings, false_accept, interval, on_arrival, on_frame, stop)
        return watcher.visits(video, progress(video.frames, video.count), threads)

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
        grouper, matcher = self._grouper(false_accept, pictures), self.searcher().matcher
        settings = settings_for(matcher, cropped, min_face)
        found, count = photos_and_count(photos)
        describe = partial(describe_photo, settings=settings, matcher=matcher)
        with (
            photo_workers(count, self._workers, self._scheduler, matcher) as workers,
            Threads[Any](self._workers, count) as threads,
        ):
            items = threads.map(grouper.items, enumerate(workers.map(describe, found)))
            return group_photos(progress(items, count))

    def group_faces(
        self, faces: Iterable[Face], *, false_accept: float = DEFAULT_FALSE_ACCEPT
    ) -> list[GroupedFace]:
        """Group faces that `detect` found. A row's `index` is its face's place among them.

        Faces with the same `path` count as one photo's.
        """
        listed = _listed(faces, instead="group")
        grouper, searcher = self._grouper(false_accept), self.searcher()
        photos = {path: n for n, path in enumerate(dict.fromkeys(face.path for face in listed))}

        def item(index: int) -> Item:
            face = listed[index]
            return grouper.item(face, searcher.describe(face), photos[face.path], index)

        with Threads[int](self._workers, len(listed)) as threads:
            return group_items(list(threads.map(item, range(len(listed)))))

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
        """Say whether the largest face in each of two photos is one person. Needs no gallery."""
        check_options(false_accept)
        photos = one_photo(first), one_photo(second)
        matcher = get_matcher(method)
        matcher.preload()
        settings = settings_for(matcher, cropped, min_face)
        one, other = (detect_photo(photo, settings) for photo in photos)
        return verify_pair(one, other, matcher, false_accept)

    def _identify(
        self,
        sources: Sources,
        method: Method,
        cropped: bool,
        min_face: float | None,
        options: dict[str, Any],
        progress: Progress,
        live: bool,
    ) -> Iterator[Identification]:
        check_options(**options)
        searcher = self.searcher(method)
        settings = settings_for(searcher.matcher, cropped, min_face)
        searcher.matcher.preload()
        searcher.consult(bool)  # a missing or damaged gallery fails now, face or no face
        photos, count = photos_and_count(sources)
        rows = identify_photos(
            photos,
            partial(describe_photo, settings=settings, matcher=searcher.matcher),
            partial(searcher.search, **options),
            searcher.matcher,
            count=count,
            live=live and count is None,
            workers=self._workers,
            scheduler=self._scheduler,
        )
        return chain.from_iterable(progress(rows, count))

    def _grouper(self, false_accept: float, pictures: bool = False) -> Grouper:
        check_options(false_accept)
        searcher = self.searcher()
        check_matcher(searcher.matcher)
        has_people = self.store.exists() and searcher.consult(lambda index: len(index.gallery))
        search = partial(searcher.search, false_accept=false_accept)
        return Grouper(search if has_people else None, pictures)


def _listed(faces: Face | Iterable[Face], instead: str) -> list[Face]:
    listed = list(faces) if isinstance(faces, Iterable) else [faces]
    if not all(isinstance(face, Face) for face in listed):
        raise UsageError(f"`faces` takes what `detect` returns. For photos, call `{instead}`.")
    return listed
