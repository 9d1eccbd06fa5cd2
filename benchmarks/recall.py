"""Whether a search with shortlists gives the answer of one that compares every face in full.

That takes 3 s a pose among 100,000 faces, so the sample of probes shrinks as the gallery grows.
A second reference is quick enough for a large sample at any size: it compares in full all the real
faces, the right one among them, and the 20,000 that are nearest by the exact embedding or code.
In a million, the others' cosines are too low for any correlation to give them the fused lead.
"""

import argparse
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
from crowd import Crowd, real_faces
from harness import percent, print_table
from samples import Sample, samples, verdicts
from sets import Sets

from polarface import Face
from polarface.gallery.snapshot import Entry
from polarface.methods.matcher import StagedMatcher
from polarface.methods.registry import get_matcher
from polarface.search.index import Index, open_index
from polarface.search.ranking import Comparisons, Shortlist
from polarface.search.results import Match
from polarface.search.shortlist import nearest

NEAREST = 20_000
FEWEST_PROBES = 20
AT_ONCE = 128
"""Templates that are compared in one call, so that its arrays stay in the processor's cache."""


class Reference(Index):
    """Compares faces in full, at every pose of an unclear probe, with no screening."""

    gallery: Crowd
    matcher: StagedMatcher
    names_doubtful_faces = True

    def __init__(self, crowd: Crowd, exhaustive: bool) -> None:
        super().__init__(crowd, crowd.matcher)
        self._exhaustive = exhaustive

    def _rank(self, face: Face, probe: object, threshold: float | None) -> Iterator[Match]:
        crowd, rows = self.gallery, self._rows(probe)
        entries = [Entry("", crowd.name(row), b"", None) for row in rows]
        everyone = Shortlist(self.matcher, rows, entries, np.empty(0), crowd.people)
        comparisons = self._compare([probe], rows)
        best = list(islice(everyone.rank(*comparisons), self.matcher.leaders))
        if self.matcher.calibration.needs_reranking(best[0].candidate.score, threshold):
            framing = crowd.entries([best[0].row])[0].framing
            leaders = crowd.templates([match.row for match in best])
            variants = self.matcher.variants(face, probe, leaders, framing)
            comparisons = self._compare(self.matcher.look_again(face, variants), rows)
        return everyone.rank(Comparisons.best_of(comparisons, self.matcher))

    def _rows(self, probe: object) -> Sequence[int]:
        crowd = self.gallery
        if self._exhaustive:
            return range(len(crowd))
        if self.matcher.needs_models:
            rows = np.argsort(crowd.embeddings @ probe.embedding)[-NEAREST:]
        else:
            rows = nearest(crowd.codes, self.matcher.code(probe), NEAREST)
        return np.union1d(rows, range(len(crowd.real))).tolist()

    def _compare(self, probes: list[object], rows: Sequence[int]) -> list[Comparisons]:
        parts = (rows[at : at + AT_ONCE] for at in range(0, len(rows), AT_ONCE))
        raw = [self.matcher.compare(probes, self.gallery.templates(part)) for part in parts]
        return [
            Comparisons(np.arange(len(rows)), each, [probe] * len(rows))
            for probe, each in zip(probes, np.concatenate(raw, axis=1), strict=True)
        ]


def names(index: Index, probes: list[Sample]) -> np.ndarray:
    return np.array([each.name or "" for each in verdicts([(index, probe) for probe in probes])])


def rows(crowd: Crowd, kinds: list[list[Sample]], most: int, budget: float) -> Iterator[list[str]]:
    """`kinds` holds the probes in hard light, those in everyday light, and the strangers."""
    probes = [probe for kind in kinds for probe in kind]
    found, truth = names(open_index(crowd, crowd.matcher), probes), [x.person for x in probes]
    ends = np.cumsum([len(kind) for kind in kinds])[:-1]
    dark, clear, _ = np.split(found == truth, ends)
    named = [percent(dark), percent(clear), percent(found[ends[-1] :] != "", 2)]
    order = np.random.default_rng(0).permutation(len(probes))[:most]
    quick = len(crowd.real) + NEAREST
    references = {"every face": len(crowd)}
    if len(crowd) > 2 * quick:
        references["the real and the nearest"] = quick
    for reference, faces in references.items():
        sample = order[: int(budget / faces)]
        if len(sample) >= FEWEST_PROBES:
            index = Reference(crowd, exhaustive=faces == len(crowd))
            expected, ours = names(index, [probes[each] for each in sample]), found[sample]
            gained = (ours != expected) & (ours == np.take(truth, sample))
            same = f"{percent(ours == expected)} of {len(sample)}"
            differences = [gained.sum(), np.sum(ours != expected) - gained.sum()]
            yield [f"{len(crowd):,}", *named, reference, same, *differences]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", help="the default one, or elastic")
    parser.add_argument("--sizes", type=int, nargs="+", default=[2000, 100_000, 1_000_000])
    parser.add_argument("--budget", type=float, default=5e6, help="faces times probes, a row")
    parser.add_argument("--probes", type=int, default=400, help="the most in a sample")
    arguments, sets = parser.parse_args(), Sets()
    matcher = get_matcher(arguments.method)
    trials = (sets["crops"], 3), (sets["caltech"], 1), (sets["orl"], 2)
    kinds = [samples(trial.probes[::step], trial, matcher) for trial, step in trials]
    crowds = map(partial(Crowd, *real_faces(sets, matcher), matcher), arguments.sizes)
    header = "Faces", "`crops` named, %", "`caltech` named, %", "`orl` strangers named, %"
    header += "Reference", "Same answer, %", "Only we name rightly", "Other differences"
    limits = arguments.probes, arguments.budget
    print_table(header, (row for crowd in crowds for row in rows(crowd, kinds, *limits)))


if __name__ == "__main__":
    main()
