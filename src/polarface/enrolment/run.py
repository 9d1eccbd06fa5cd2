"""The steps of one `enroll`."""

from contextlib import closing, nullcontext
from functools import partial
from numbers import Integral
from typing import NamedTuple

from polarface.enrolment.enroller import Enroller
from polarface.enrolment.names import checked_name
from polarface.enrolment.results import Enrolment
from polarface.enrolment.roots import follow_renamed_roots
from polarface.enrolment.submissions import submit
from polarface.enrolment.sync import Sync
from polarface.errors import Message, UsageError
from polarface.search.describer import Describer, Machines
from polarface.search.searcher import Searcher
from polarface.sources.folders import Sources, each_source, find_photos
from polarface.workers.base import Progress


class Request(NamedTuple):
    """The arguments of `Recognizer.enroll`."""

    name: str | None
    face: int | None
    sync: bool
    dry_run: bool
    force: bool


def enroll_photos(
    photos: Sources,
    request: Request,
    searcher: Searcher,
    describer: Describer,
    machines: Machines,
    progress: Progress,
) -> list[Enrolment]:
    name, face, sync, dry_run, force = request
    name = None if name is None else checked_name(name)
    _check_face_number(face, sync)
    sources = each_source(photos)
    with closing(searcher.store.copy()) if dry_run else nullcontext(searcher.store) as store:
        syncing = Sync(store, sources) if sync else None
        found = find_photos(sources)
        if name is None and not all(photo.path for photo in found):
            raise UsageError(Message("A photo in memory has no file name to go by. Pass {name}."))
        with machines.for_photos(len(found), describer.needs_models) as workers:
            store.create()
            offered = map(partial(submit, store=store, name=name, number=face), found)
            submissions, leaving = syncing.start(offered, force) if syncing else (offered, ())
            if dry_run:
                searcher = Searcher(store, searcher.matcher, machines.workers)
            enroller = Enroller(searcher, force=force, leaving=leaving)
            arrivals = enroller.prepare(submissions, describer.settings, workers)
            outcomes = enroller.enroll(progress(arrivals, len(found)))
        if syncing:
            return syncing.finish(outcomes)
        follow_renamed_roots([each.submission for each in outcomes], store)
        return [each.enrolment for each in outcomes]


def _check_face_number(face: int | None, sync: bool) -> None:
    if face is not None and (not isinstance(face, Integral) or face < 1):
        raise UsageError(Message("{face} counts from 1, as identify does, so {0!r} is none.", face))
    if face is not None and sync:
        raise UsageError(
            Message(
                "{face} chooses within a photo, and {sync} follows a folder. Enrol the chosen "
                "face first: a later sync keeps it."
            )
        )
