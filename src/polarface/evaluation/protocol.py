"""An evaluation's steps: list the photos, split them, find their faces, and search."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from operator import call
from typing import Any

from polarface.errors import PhotoError, UsageError
from polarface.evaluation.attempts import Searches
from polarface.evaluation.labels import Labelled, Place, heading, read_labels
from polarface.evaluation.results import Evaluation
from polarface.evaluation.samples import take_samples
from polarface.evaluation.splits import Rounds, Split, assign_folds, choose_split, is_probe
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.matcher import Matcher
from polarface.methods.registry import get_matcher
from polarface.search.describer import Describer, Machines
from polarface.search.identification import check_options
from polarface.search.index import check_size
from polarface.sources.origins import digest_of
from polarface.workers.base import Progress, no_progress
from polarface.workers.threads import Threads
lazy from polarface.estimators import EstimatorMatcher

DEFAULT_FOLDS = 5


def evaluate(
    photos: Place,
    *,
    probes: Place | None = None,
    split: Split | None = None,
    folds: int | None = None,
    seed: int = 0,
    methods: object = None,
    by: str | Sequence[str] = (),
    cropped: bool = False,
    min_face: float | None = None,
    false_accept: float = DEFAULT_FALSE_ACCEPT,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Enrol some of the photos, search for the rest, and measure how well that went.

    Parameters
    ----------
    photos : path
        A folder as `enroll` takes it, or a CSV with the columns ``path`` and ``name``.
    probes : path, optional
        Another folder or CSV, to be searched for among all of `photos`.
    split : {"one-photo", "k-fold", "leave-one-out", "given"}, optional
        By default "k-fold" with `folds`, "given" with `probes` or a ``split`` column, and
        otherwise "one-photo", which enrols each person's first.
    seed : int
        Shuffles the photos into the folds of "k-fold".
    methods : optional
        Methods' names, `Matcher` objects or scikit-learn classifiers: one, a list, or a dict by
        the names that the results should give them. By default, the default method and "elastic".
    by : str or sequence of str
        Columns to break the figures down by. A folder has only ``name``.
    """
    check_options(false_accept)
    matchers = _matchers(methods)
    settings = [Describer.of(each, cropped, min_face) for each in matchers.values()]
    by = list(dict.fromkeys(heading(str(column)) for column in _listed(by)))
    listed = read_labels(photos)
    if probes is not None:
        listed = _marked(listed, "gallery") + _marked(read_labels(probes), "probe")
    split = choose_split(split, folds, seed, probes is not None, "split" in listed[0].columns)
    for column in by:
        listed[-1].value_in(column)  # a wrong column fails before the work

    # Of a photo and its copy, the one to keep is the gallery's.
    labelled, copies = _without_copies(sorted(listed, key=is_probe) if split == "given" else listed)
    assigned = assign_folds(labelled, split, folds or DEFAULT_FOLDS, seed)
    rounds = Rounds(labelled, assigned)
    names = [photo.name for photo in labelled]
    if not rounds.known:
        raise UsageError(
            f"{probes or photos}: no probe is of an enrolled person. Give someone two different "
            "photos under one name" + (", one on each side." if split == "given" else ".")
        )
    _check_sizes(matchers.values(), rounds, names)

    to_enrol = ((assigned != assigned.max()) | (split in ("k-fold", "leave-one-out"))).tolist()
    samples = take_samples(labelled, to_enrol, settings, Machines(workers, scheduler), progress)
    searches = chain.from_iterable(
        Searches(names, theirs, matcher, false_accept).over(rounds)
        for matcher, theirs in zip(matchers.values(), samples, strict=True)
    )
    total = len(matchers) * rounds.searches
    with Threads[Any](workers, total) as threads:
        attempts = list(progress(threads.map(call, searches), total))
    return Evaluation(
        split=split,
        false_accept=false_accept,
        by=by,
        photos=labelled,
        to_enrol=to_enrol,
        copies=copies,
        samples=dict(zip(matchers, samples, strict=True)),
        attempts={
            name: attempts[start : start + rounds.searches]
            for name, start in zip(matchers, range(0, total, rounds.searches), strict=True)
        },
    )


def _listed(one_or_many: object) -> list[object]:
    if isinstance(one_or_many, Iterable) and not isinstance(one_or_many, str | bytes):
        return [one_or_many] if _is_estimator(one_or_many) else list(one_or_many)
    return [one_or_many]


def _matchers(methods: object) -> dict[str, Matcher[Any]]:
    """Return the matchers by the names that the results give them."""
    if methods is None:
        methods = [None, "elastic"]
    named: dict[str, Matcher[Any]] = {}
    if isinstance(methods, Mapping):
        named = {str(name): _matcher(method) for name, method in methods.items()}
    else:
        for matcher in map(_matcher, _listed(methods)):
            if named.setdefault(matcher.id, matcher) is not matcher:
                raise UsageError(
                    f"Two methods are called {matcher.id}. Pass a dict that gives each a name."
                )
    if not named:
        raise UsageError("`methods` is empty. Name a method, or leave it out for the default.")
    return named


def _matcher(method: Any) -> Matcher[Any]:  # noqa: ANN401
    if not _is_estimator(method):
        return get_matcher(method)
    return EstimatorMatcher(method)


def _is_estimator(method: object) -> bool:
    return hasattr(method, "get_params") and not isinstance(method, Matcher)


def _marked(photos: list[Labelled], part: str) -> list[Labelled]:
    return [photo._replace(columns=photo.columns | {"split": part}) for photo in photos]


def _without_copies(photos: list[Labelled]) -> tuple[list[Labelled], list[tuple[str, str]]]:
    """Return each file's content once, and the paths (copy, original) of the rest.

    A probe that finds its own copy in the gallery shows nothing.
    """
    first: dict[bytes | int, Labelled] = {}
    copies = []
    for row, each in enumerate(photos):
        content: bytes | int = row
        with suppress(PhotoError):  # like an empty file, it is reported when it is read
            if (digest := digest_of(each.photo.source)) != digest_of(b""):
                content = digest
        if first.setdefault(content, each) is not each:
            copies.append((each.photo.label, first[content].photo.label))
    return list(first.values()), copies


def _check_sizes(matchers: Collection[Matcher[Any]], rounds: Rounds, names: list[str]) -> None:
    """Refuse now the galleries that a method would refuse after every photo had been read."""
    for enrolled, known, _ in rounds:
        people = len({names[row] for row in enrolled})
        for matcher in matchers:
            try:
                check_size(matcher, people, len(enrolled))
            except UsageError as error:
                if known:
                    raise
                raise UsageError(f"With some left out to be strangers: {error}") from error
