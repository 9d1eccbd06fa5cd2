"""Which photos are enrolled, and which are searched for among them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Numbers
from polarface.errors import Message, UsageError
from polarface.evaluation.labels import Labelled

Split = Literal["one-photo", "k-fold", "leave-one-out", "given"]
SPLITS: tuple[Split, ...] = get_args(Split)

ALWAYS_ENROLLED = -1
_GROUPS = 10  # people are left out a tenth at a time, which bounds the number of galleries to fit


class Round(NamedTuple):
    """One gallery, and the photos that are searched for in it."""

    enrolled: Numbers
    known: list[int]
    """Probes whose person the split puts in this gallery."""
    strangers: list[int]


def choose_split(
    split: Split | None, folds: int | None, seed: int, has_probes: bool, has_column: bool
) -> Split:
    """Return the split that the options ask for, or raise a UsageError if they disagree."""
    if split is None:
        split = "k-fold" if folds is not None else "given" if has_column else "one-photo"
    if split not in SPLITS:
        raise UsageError(f"There is no split {split!r}. Choose from: {', '.join(SPLITS)}.")
    if has_probes and split != "given":
        raise UsageError(
            Message("{probes} gives the split, so it cannot be {0}. Leave out one.", split)
        )
    if folds is not None and split != "k-fold":
        raise UsageError(
            Message("{folds} is for the split k-fold, not for {0}. Leave out one.", split)
        )
    for name, value, least in ("folds", 2 if folds is None else folds, 2), ("seed", seed, 0):
        if not isinstance(value, Integral) or value < least:
            problem = f"must be a whole number of at least {least}, not {value!r}."
            raise UsageError(Message("{" + name + "} {0}", problem))
    return split


def assign_folds(photos: Sequence[Labelled], split: Split, folds: int, seed: int) -> Numbers:
    """Return the fold in which each photo is a probe. It is enrolled in all the others."""
    if split == "given":
        return np.array([0 if is_probe(photo) else ALWAYS_ENROLLED for photo in photos])
    if split == "leave-one-out":
        return np.arange(len(photos))
    people = _people(photos)
    assigned = np.zeros(len(photos), np.intp)
    if split == "one-photo":
        assigned[np.unique(people, return_index=True)[1]] = ALWAYS_ENROLLED
    else:  # dealt out person by person, so that each is spread evenly over the folds
        shuffled = np.random.default_rng(seed).permutation(len(photos))
        assigned[np.lexsort((shuffled, people))] = np.arange(len(photos)) % min(folds, len(photos))
    return assigned


def is_probe(photo: Labelled) -> bool:
    """Read a photo's part in a given split."""
    part = photo.columns.get("split")
    if part is None:
        raise UsageError(
            Message("A given split needs {probes}, or a CSV with a column named split.")
        )
    if part.casefold() not in ("gallery", "probe", "train", "test"):
        raise UsageError(
            Message(
                "{0}: its split is {1!r}. Write gallery or probe, or choose another {split}.",
                photo.photo.label,
                part,
            )
        )
    return part.casefold() in ("probe", "test")


class Rounds:
    """The galleries that search for each probe twice: with its person, and without.

    A score is a margin over rivals, so what a stranger would score cannot be read off a search
    that had the person in it. Rounds are made as they are needed, as there may be one a photo.
    """

    def __init__(self, photos: Sequence[Labelled], assigned: Numbers) -> None:
        self._photos = len(photos)
        self._probes: dict[bytes, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        people = _people(photos)
        groups = people % _GROUPS
        for fold in np.unique(assigned[assigned != ALWAYS_ENROLLED]):
            enrolled = assigned != fold
            is_known = ~enrolled & np.isin(people, people[enrolled])
            self._add(enrolled, known=is_known, strangers=~enrolled & ~is_known)
            for group in np.unique(groups[is_known]):
                left_out = groups == group
                self._add(enrolled & ~left_out, np.zeros_like(is_known), is_known & left_out)
        self.known = sum(len(known) for known, _ in self._probes.values())
        self.searches = self.known + sum(len(others) for _, others in self._probes.values())

    def __iter__(self) -> Iterator[Round]:
        for packed, probes in self._probes.items():
            enrolled = np.unpackbits(np.frombuffer(packed, np.uint8), count=self._photos)
            yield Round(np.flatnonzero(enrolled), *probes)

    def _add(
        self, enrolled: NDArray[np.bool_], known: NDArray[np.bool_], strangers: NDArray[np.bool_]
    ) -> None:
        if enrolled.any():
            probes = self._probes[np.packbits(enrolled).tobytes()]
            for rows, added in zip(probes, (known, strangers), strict=True):
                rows += np.flatnonzero(added).tolist()


def _people(photos: Sequence[Labelled]) -> Numbers:
    return np.unique([photo.name for photo in photos], return_inverse=True)[1]
