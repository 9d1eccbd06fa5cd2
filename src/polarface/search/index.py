"""One gallery, ready to be searched by one matcher."""

import random
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import islice
from math import inf
from statistics import fmean
from typing import Any

import numpy as np

from polarface.detection.face import Face
from polarface.errors import UsageError
from polarface.gallery.snapshot import Entry
from polarface.methods.calibration import CERTAIN, DEFAULT_FALSE_ACCEPT, RIVALS
from polarface.methods.matcher import Matcher, StagedMatcher, Templates
from polarface.search.memory import Gallery
from polarface.search.pairs import Comparable
from polarface.search.ranking import Comparisons, Shortlist, StagedShortlist
from polarface.search.results import Match, Verdict
from polarface.search.shortlist import SearchSizes, Shortlists, WholeGallery, shortlists_for

_DOUBTFUL_RATE_FACTOR = 0.1
"""A detection that may be no face is held to this share of the false-accept rate."""
_BATCH = 256


def open_index(gallery: Gallery, matcher: Matcher[Any], sizes: SearchSizes | None = None) -> Index:
    """Return the index that suits the matcher."""
    if isinstance(matcher, StagedMatcher):
        return StagedIndex(gallery, matcher, sizes or SearchSizes())
    return ExhaustiveIndex(gallery, matcher)


def check_size(matcher: Matcher[Any], people: int, photos: int) -> None:
    """Raise a UsageError if the matcher cannot work on a gallery of this size."""
    if matcher.most_photos is not None and photos > matcher.most_photos:
        raise UsageError(
            f"{matcher.id} takes a gallery of at most {matcher.most_photos:,} photos, and this one "
            f"has {photos:,}. Use the default method, which has no such limit."
        )
    if 0 < people < (fewest := matcher.calibration.fewest_people):
        raise UsageError(
            f"{matcher.id} measures a face against its rivals, so it needs a gallery of at least "
            f"{fewest} people, and this one has {people}. Enrol more, use the default method, or "
            "calibrate a matcher of your own."
        )


class Index(ABC):
    """Any number of threads may search it."""

    names_doubtful_faces = False

    def __init__(self, gallery: Gallery, matcher: Matcher[Any]) -> None:
        check_size(matcher, gallery.people, len(gallery))
        self.gallery, self.matcher = gallery, matcher

    def search(
        self,
        face: Face,
        *,
        top: int = 3,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        description: object = None,
        rerank: bool = True,
    ) -> Verdict:
        """Return who the face is, with the `top` most alike people.

        `description` is the matcher's of this face, if that is at hand. Without `rerank`, an
        unclear face keeps its first score, which is quicker and seldom higher.
        """
        if not len(self.gallery) or not (face.sure or self.names_doubtful_faces):
            return Verdict("unknown" if face.sure else "no_face", [])
        rate = false_accept if face.sure else false_accept * _DOUBTFUL_RATE_FACTOR
        calibration, people = self.matcher.calibration, self.gallery.people
        threshold = calibration.threshold(rate, people)
        probe = self.matcher.describe(face.aligned) if description is None else description
        ranked = self._rank(face, probe, threshold if rerank else None)
        matches = list(islice(ranked, min(max(top, 2), people)))

        first, *others = (match.candidate for match in matches)
        if first.score <= threshold:
            return Verdict("unknown" if face.sure else "no_face", matches[:top], threshold)
        if others and (excess := others[0].score - threshold) > 0:
            tenfold = calibration.threshold(rate / 10, people) - threshold
            lead = first.score - others[0].score
            if lead < max(excess, tenfold) and lead <= self._gap_to_copy(probe, matches[0]):
                message = (
                    f'{face.path}: this face matches both "{first.name}" and "{others[0].name}". '
                    "If they are one person, merge them; `list --check` finds a misfiled photo."
                )
                return Verdict("unknown", matches[:top], threshold, message)
        certain = first.score > calibration.threshold(CERTAIN, people)
        return Verdict("match", matches[:top], threshold, certain=certain)

    def _gap_to_copy(self, probe: object, match: Match) -> float:
        """Return how much higher a copy of the probe would score than this enrolled face."""
        return inf

    @abstractmethod
    def _rank(self, face: Face, probe: object, threshold: float | None) -> Iterator[Match]:
        """Yield every person, best first. Rerank if there is a threshold and it is not clear."""


class ExhaustiveIndex(Index):
    """Describes the gallery's faces in memory on first use, and compares them all."""

    def __init__(self, gallery: Gallery, matcher: Matcher[Any]) -> None:
        super().__init__(gallery, matcher)
        self._templates: dict[int, Templates] = {}
        self._lock = threading.Lock()
        self._everyone: Shortlist | None = None

    def _rank(self, face: Face, probe: object, threshold: float | None) -> Iterator[Match]:
        everyone = self._everyone or self._fit()
        return everyone.rank(everyone.compare(probe))

    def _fit(self) -> Shortlist:
        # All reading comes before the lock: a thread may wait for it while holding the gallery.
        rows = range(len(self.gallery))
        for row in random.Random().sample(rows, len(rows)):  # so that threads share the rows out
            if row not in self._templates:
                (face,) = self.gallery.faces([row])
                self._templates[row] = self.matcher.template(self.matcher.describe(face))
        entries = self.gallery.entries(rows)
        with self._lock:
            if self._everyone is None:
                templates = np.concatenate([self._templates[row] for row in rows])
                self._everyone = Shortlist(
                    self.matcher, rows, entries, templates, self.gallery.people
                )
            return self._everyone


class StagedIndex(Index):
    """Compares a few finalists, and for an unclear face more of them, at several poses."""

    matcher: StagedMatcher[Any]
    names_doubtful_faces = True

    def __init__(self, gallery: Gallery, matcher: StagedMatcher[Any], sizes: SearchSizes) -> None:
        super().__init__(gallery, matcher)
        self._sizes, self._is_vast = sizes, len(gallery) > sizes.rerank_all_up_to
        self._everyone: Shortlists | None = None
        if len(gallery) <= sizes.exhaustive_up_to:
            self._everyone = WholeGallery(gallery, matcher)

    def _rank(self, face: Face, probe: object, threshold: float | None) -> Iterator[Match]:
        sizes = self._sizes
        shortlists = self._everyone or shortlists_for(probe, self.gallery, self.matcher, sizes)
        shortlist = shortlists.first()
        finalists = list(shortlist.rank(shortlist.compare_finalists(probe, sizes.finalists)))
        if threshold is not None and self._is_open(probe, finalists, threshold):
            framing = shortlist.entry(finalists[0].row).framing
            leaders = np.concatenate(
                [match.template for match in finalists[: self.matcher.leaders]]
            )
            variants = self.matcher.variants(face, probe, leaders, framing)
            if self._is_within_reach(variants[0], shortlist, finalists[0], threshold):
                probe, *others = self.matcher.look_again(face, variants)
                shortlist = shortlists.wide()
                comparisons = [
                    shortlist.compare_finalists(probe, sizes.rerank_finalists),
                    *(shortlist.compare_finalists(x, sizes.finalists) for x in others),
                ]
                finalists = list(shortlist.rank(Comparisons.best_of(comparisons, self.matcher)))
        yield from finalists
        known = {match.row: shortlist.entry(match.row) for match in finalists}
        ceiling = finalists[-1].candidate.score
        for match in self._others(probe, known, shortlists.all_rows()):
            ceiling = min(ceiling, match.candidate.score)
            yield match._replace(candidate=match.candidate._replace(score=ceiling))

    def _gap_to_copy(self, probe: object, match: Match) -> float:
        face = Comparable.of(self.matcher, probe)
        copy, enrolled = face.against(np.concatenate([face.template, match.template]))
        return float(copy - enrolled)

    def _is_open(self, probe: object, finalists: list[Match], threshold: float) -> bool:
        """Return whether reranking may change the answer that the first scores give."""
        score, *rivals = (match.candidate.score for match in finalists[: RIVALS + 1])
        by_chance = rivals and score - fmean(rivals) < self.matcher.chance_lead
        if self._is_vast and by_chance and score < threshold and self.matcher.is_well_lit(probe):
            return False
        return self.matcher.calibration.needs_reranking(score, threshold)

    def _is_within_reach(
        self, variant: object, shortlist: StagedShortlist, leader: Match, threshold: float
    ) -> bool:
        """Return whether the rest of reranking may name a face, going by its best variant."""
        least = threshold - self.matcher.reach
        if not self._is_vast or leader.candidate.score > least:
            return True
        comparisons = shortlist.compare_finalists(variant, self._sizes.finalists)
        return next(shortlist.rank(comparisons)).candidate.score > least

    def _others(
        self, probe: object, finalists: dict[int, Entry], rows: Iterator[int]
    ) -> Iterator[Match]:
        """Yield everyone but the finalists.

        They are scored beside the finalists in batches of a fixed size, so that no score depends
        on how many people are asked for.
        """
        seen = {entry.name for entry in finalists.values()}
        while batch := list(islice(rows, _BATCH)):
            entries = zip(batch, self.gallery.entries(batch), strict=True)
            if new := {row: entry for row, entry in entries if entry.name not in seen}:
                faces = finalists | new
                beside = StagedShortlist(
                    self.matcher, list(faces), list(faces.values()), self.gallery.people
                )
                ranked = beside.rank(beside.compare_finalists(probe, len(faces)))
                yield from (match for match in ranked if match.row in new)
                seen.update(entry.name for entry in new.values())
