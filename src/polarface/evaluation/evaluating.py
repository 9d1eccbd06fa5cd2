"""How well each method does on a user's own labelled photos."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from operator import call

from polarface.errors import PhotoError, UsageError
from polarface.evaluation.attempts import Search, Searcher
from polarface.evaluation.labels import Labelled, Place, heading, read_labels
from polarface.evaluation.results import Evaluation
from polarface.evaluation.samples import take_samples
from polarface.evaluation.splits import SPLITS, Rounds, Split, assign_folds, is_probe
from polarface.recognizer.examining import Progress
from polarface.recognizer.identifying import check_options
from polarface.search.paper_methods import check_gallery_size
from polarface.search.search import DEFAULT_FALSE_ACCEPT
from polarface.sources.origins import digest_of
from polarface.workers.threads import Threads

DEFAULT_FOLDS = 5


def evaluate(
    photos: Place,
    *,
    probes: Place | None = None,
    split: Split | None = None,
    folds: int | None = None,
    seed: int = 0,
    methods: str | Sequence[str] = "elastic",
    by: str | Sequence[str] = (),
    cropped: bool = False,
    false_accept: float = DEFAULT_FALSE_ACCEPT,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda results, total: results,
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
    by : str or sequence of str
        Columns to break the figures down by. A folder has only ``name``.
    """
    methods, by = _each_once(methods), _each_once(map(heading, _each_once(by)))
    for method in methods or [""]:
        check_options(false_accept, method=method)
    listed = read_labels(photos)
    if probes is not None:
        listed = _marked(listed, "gallery") + _marked(read_labels(probes), "probe")
    split = _choose_split(split, folds, seed, probes is not None, "split" in listed[0].columns)
    _check_columns(by, listed[-1], probes or photos)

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
    _check_sizes(methods, rounds, names)

    to_enrol = (assigned != assigned.max()) | (split in ("k-fold", "leave-one-out"))
    samples = take_samples(
        [each.photo for each in labelled],
        to_enrol.tolist(),
        cropped=cropped,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    searches = Searcher(names, samples, methods, false_accept).searches(rounds)
    with Threads[Search](workers, rounds.searches) as searchers:
        done = list(progress(searchers.map(call, searches), rounds.searches))
    return Evaluation(
        split=split,
        false_accept=false_accept,
        by=by,
        photos=labelled,
        copies=copies,
        samples=samples,
        attempts=dict(zip(methods, zip(*done, strict=True), strict=True)),
    )


def _each_once(words: str | Iterable[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(dict.fromkeys(words))


def _marked(photos: list[Labelled], part: str) -> list[Labelled]:
    return [photo._replace(columns=photo.columns | {"split": part}) for photo in photos]


def _choose_split(
    split: Split | None, folds: int | None, seed: int, has_probes: bool, has_column: bool
) -> Split:
    if split is None:
        split = "k-fold" if folds is not None else "given" if has_column else "one-photo"
    if split not in SPLITS:
        raise UsageError(f"There is no split {split!r}. Choose from: {', '.join(SPLITS)}.")
    if has_probes and split != "given":
        raise UsageError(f"--probes gives the split, so it cannot be {split}. Leave out one.")
    if folds is not None and split != "k-fold":
        raise UsageError(f"--folds is for the split k-fold, not for {split}. Leave out one.")
    if folds is not None and folds < 2:
        raise UsageError(f"The number of folds must be at least 2, not {folds}.")
    if seed < 0:
        raise UsageError(f"The seed must be 0 or more, not {seed}.")
    return split


def _check_columns(by: list[str], probe: Labelled, place: Place) -> None:
    if missing := [column for column in by if column not in probe.columns]:
        raise UsageError(
            f"{place}: there is no column {missing[0]!r}. Choose from: {', '.join(probe.columns)}."
        )


def _without_copies(photos: list[Labelled]) -> tuple[list[Labelled], list[tuple[str, str]]]:
    """Return each file's content once, and the paths (copy, original) of the rest.

    A probe that finds its own copy in the gallery shows nothing.
    """
    first: dict[bytes | int, Labelled] = {}
    copies = []
    for row, each in enumerate(photos):
        content: bytes | int = row
        with suppress(PhotoError):  # like an empty file, it is reported when it is examined
            if (digest := digest_of(each.photo.source)) != digest_of(b""):
                content = digest
        if first.setdefault(content, each) is not each:
            copies.append((each.photo.label, first[content].photo.label))
    return list(first.values()), copies


def _check_sizes(methods: list[str], rounds: Rounds, names: list[str]) -> None:
    """Refuse now what a paper's method would refuse after every photo had been examined."""
    if papers := [method for method in methods if method != "elastic"]:
        for enrolled, known, _ in rounds:
            people = len({names[row] for row in enrolled})
            for method in papers:
                try:
                    check_gallery_size(method, people, len(enrolled))
                except UsageError as error:
                    if known:
                        raise
                    raise UsageError(f"With some left out to be strangers: {error}") from error
