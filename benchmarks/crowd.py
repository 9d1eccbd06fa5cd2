"""Galleries of up to a million faces: about 2,000 real ones, filled up with made-up templates.

A filler's embedding is drawn from a Gaussian fitted to those of `strangers`. Its elastic template
is four horizontal strips of four of theirs. It has no picture, so it can only be searched.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from samples import Sample, samples
from sets import WORK, Sets

from polarface.gallery.records import Derived, Record, record_of
from polarface.gallery.snapshot import Entry
from polarface.gallery.store import Store
from polarface.methods.elastic.templates import CODE_ORDER
from polarface.methods.matcher import StagedMatcher, Templates
from polarface.search.derivation import derivation_of

BATCH = 10_000
STRIPS = {"shape": (0, 24, 40, 56, 80), "texture": (0, 14, 28, 42, 56)}
"""The blocks at which the strips start and end."""


def real_faces(sets: Sets, matcher: StagedMatcher) -> tuple[list[Sample], list[Sample]]:
    """Return the people of `crops` and `caltech`, and the strangers."""
    crops, caltech = sets["crops"], sets["caltech"]
    known = samples(crops.gallery, crops, matcher) + samples(caltech.gallery, caltech, matcher)
    strangers = samples(sets.strangers(), crops, matcher)
    return [each for each in known if each.member], [each for each in strangers if each.member]


class Crowd:
    """A gallery to search, which makes its fillers' templates as they are read."""

    def __init__(
        self, known: list[Sample], strangers: list[Sample], matcher: StagedMatcher, size: int
    ) -> None:
        self.matcher, self.people, self.real = matcher, size, (known + strangers)[:size]
        stored = b"".join(each.member.template for each in self.real)
        self._real_templates = np.frombuffer(stored, matcher.template_type)
        self._real_rows = np.arange(len(self.real))
        self._donors = np.random.default_rng(0).integers(len(self.real), size=(size, 4))
        self._donors[self._real_rows] = self._real_rows[:, None]
        # No filler borrows from someone who is searched for.
        fillers = self._donors[len(self.real) :]
        fillers[:] = len(known) + fillers % len(strangers)
        self._strangers = strangers
        self._prefixes: dict[int, np.ndarray] = {}

    def __len__(self) -> int:
        return self.people

    def name(self, row: int) -> str:
        return self.real[row].person if row < len(self.real) else f"filler-{row}"

    def templates(self, rows: Sequence[int]) -> Templates:
        donors = self._donors[rows]
        templates = self._real_templates.take(donors[:, 0])
        mixed, real = templates, self._real_templates
        if self.matcher.needs_models:
            templates["embedding"] = self.embeddings[rows]
            mixed, real = mixed["elastic"], real["elastic"]
        for band, edges in STRIPS.items():
            for donor, (start, end) in zip(donors.T, pairwise(edges), strict=True):
                mixed[band][:, start:end] = real[band][donor, start:end]
        return templates

    def entries(self, rows: Iterable[int]) -> list[Entry]:
        rows = list(rows)
        framings = (self.real[row].face.aligned.framing for row in self._donors[rows, 0])
        return [
            Entry("", self.name(row), template.tobytes(), framing)
            for row, template, framing in zip(rows, self.templates(rows), framings, strict=True)
        ]

    @cached_property
    def codes(self) -> np.ndarray:
        matcher, described = self.matcher, [each.description for each in self.real]
        if matcher.needs_models:
            matcher, described = matcher.elastic, [each.elastic for each in described]
        real = np.array([matcher.code(each) for each in described])
        strip_of_block = np.repeat(range(4), np.diff(STRIPS["shape"]))
        strips = np.repeat(strip_of_block[CODE_ORDER], 2)  # a block has two bytes
        parts = []
        for rows in self.batches():
            codes = real[self._donors[rows][:, strips], np.arange(len(strips))]
            if self.matcher.needs_models:
                codes = np.hstack([self.matcher.embedding.codes(self.embeddings[rows]), codes])
            parts.append(codes[:, : self.matcher.code_bytes])
        return np.ascontiguousarray(np.concatenate(parts))

    def code_prefixes(self, width: int) -> np.ndarray:
        if width not in self._prefixes:
            self._prefixes[width] = np.ascontiguousarray(self.codes[:, :width])
        return self._prefixes[width]

    def batches(self, start: int = 0, size: int = BATCH) -> Iterator[range]:
        return (range(at, min(at + size, len(self))) for at in range(start, len(self), size))

    @cached_property
    def embeddings(self) -> np.ndarray:
        fitted = np.array([each.description.embedding for each in self._strangers])
        spread = np.linalg.cholesky(np.cov(fitted.T)).astype(np.float32)
        normals = np.random.default_rng(1).standard_normal((len(self), len(spread)), np.float32)
        embeddings = normals @ spread.T
        embeddings += fitted.mean(axis=0)
        embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
        embeddings[self._real_rows] = self._real_templates["embedding"]
        return embeddings


def on_disk(crowd: Crowd) -> Path:
    """Write the crowd as a gallery, which is kept for the next run. A face takes 35 KB."""
    derivation = derivation_of(crowd.matcher)
    version = hashlib.sha256(derivation.id.encode()).hexdigest()[:12]
    path = WORK / f"crowd-{version}-{len(crowd)}.gallery"
    store = Store(path)
    store.create()
    for rows in crowd.batches(len(store.snapshot(None))):
        with store.editing() as editor:
            for name, record in _records(crowd, rows, derivation.id):
                editor.add(name, record)
    store.close()
    return path


def _records(crowd: Crowd, rows: range, by: str) -> Iterator[tuple[str, Record]]:
    for row, entry in zip(rows, crowd.entries(rows), strict=True):
        derived = Derived(by, entry.template, crowd.codes[row].tobytes())
        if row < len(crowd.real):
            record = record_of(crowd.real[row].face.aligned, derived)
        else:
            record = Record(b"", b"", None, entry.framing, derived)
        yield entry.name, record._replace(digest=hashlib.sha256(str(row).encode()).digest())
