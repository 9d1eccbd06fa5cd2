"""Rank-1 and names from one photo a person, beside YuNet with SFace and dlib, on the same files.

python benchmarks/accuracy.py [SET...] [--no-peers]
"""

import argparse
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from harness import percent, print_table
from numpy.typing import NDArray
from peer_embeddings import PEERS, embeddings
from samples import index_of, samples, verdicts
from sets import REPORTED_SEED, UNFITTED, Sets, Trial

from polarface import AlignedFace, Matcher
from polarface.methods.registry import get_matcher
from polarface.search.memory import Member

GALLERY_PEOPLE = 100


class Outcome(NamedTuple):
    """What became of each probe. A face that was not found is wrong."""

    first: NDArray[np.bool_]
    scores: NDArray[np.floating]
    named: NDArray[np.bool_]
    """Whether it got the right name at the default threshold."""
    held_out: NDArray[np.bool_]
    strangers: NDArray[np.floating]
    """The leader's score for each held-out probe when its person is not enrolled."""
    strangers_named: NDArray[np.bool_]

    @classmethod
    def joined(cls, several: Iterator[Outcome]) -> Outcome:
        return cls(*map(np.concatenate, zip(*several, strict=True)))

    @property
    def named_at_1_percent(self) -> NDArray[np.bool_]:
        """Which held-out probes are named at the threshold that names 1% of these strangers."""
        threshold = np.sort([-np.inf, *self.strangers])[-(len(self.strangers) // 100) - 1]
        return (self.first & (self.scores > threshold))[self.held_out]


def galleries(trial: Trial) -> Iterator[Trial]:
    """Yield the trial, or if it has several hundred people, galleries of 100 with their probes."""
    if len(trial.people) < 2 * GALLERY_PEOPLE:
        yield trial
        return
    for start in range(0, len(trial.people) - GALLERY_PEOPLE + 1, GALLERY_PEOPLE):
        yield trial.among(trial.people[start : start + GALLERY_PEOPLE])


def run_polarface(trial: Trial, matcher: Matcher, *, strangers: bool = True) -> Outcome:
    return Outcome.joined(_polarface(each, matcher, strangers) for each in galleries(trial))


def _polarface(trial: Trial, matcher: Matcher, strangers: bool) -> Outcome:
    enrolled, probes = (samples(shots, trial, matcher) for shots in trial[:2])
    index, held_out = index_of(enrolled, matcher), trial.held_out
    known = list(zip(probes, verdicts([(index, probe) for probe in probes]), strict=True))
    without = {
        person: index_of((each for each in enrolled if each.person != person), matcher)
        for person in (held_out if strangers else ())
    }
    unknown = verdicts([(without[p.person], p) for p in probes if p.person in without and p.face])
    return Outcome(
        np.array([[c.name for c in found.candidates] == [p.person] for p, found in known]),
        np.array([-np.inf if v.score is None else v.score - v.threshold for _, v in known]),
        np.array([found.name == probe.person for probe, found in known]),
        np.array([probe.person in held_out for probe in probes]),
        np.array([found.score - found.threshold for found in unknown if found.matches]),
        np.array([found.status == "match" for found in unknown], bool),
    )


def named_from_format_1(trial: Trial) -> NDArray[np.bool_]:
    """Enrol what format 1 kept: the built-in detector's grey crop. Judge the held-out probes."""
    fused, named = get_matcher("fused"), []
    for each in galleries(trial):
        found = samples(each.gallery, each._replace(middle=False), get_matcher("elastic"))
        crops = [(s, AlignedFace.from_crop(s.face.aligned.crop)) for s in found if s.member]
        index = index_of((s._replace(member=Member.of("", x, fused)) for s, x in crops), fused)
        probes = samples(each.among(each.held_out).probes, each, fused)
        answers = verdicts([(index, probe) for probe in probes])
        named += [answer.name == s.person for answer, s in zip(answers, probes, strict=True)]
    return np.array(named)


def run_peer(peer: str, name: str, trial: Trial) -> Outcome:
    return Outcome.joined(_peer(peer, name, each) for each in galleries(trial))


def _peer(peer: str, name: str, trial: Trial) -> Outcome:
    enrolled, probes = (embeddings(peer, name, shots) for shots in trial[:2])
    scores = np.nan_to_num(-np.linalg.norm(probes[:, None] - enrolled, axis=-1), nan=-np.inf)
    same = np.equal.outer(
        *([shot.person for shot in shots] for shots in (trial.probes, trial.gallery))
    )
    held_out = np.isin([shot.person for shot in trial.probes], list(trial.held_out))
    best, rival = scores.max(axis=1), np.where(same, -np.inf, scores).max(axis=1)
    nothing = np.zeros(0, bool)
    return Outcome(
        best > rival, best, nothing, held_out, rival[held_out & np.isfinite(rival)], nothing
    )


def row(name: str, trial: Trial, peers: tuple[str, ...]) -> list[object]:
    cells: list[object] = [f"`{name}`"]
    for method in "fused", "elastic":
        ours = run_polarface(trial, get_matcher(method))
        named = ours.named if name in UNFITTED else ours.named[ours.held_out]
        figures = map(percent, (ours.first, ours.named_at_1_percent))
        cells += [" / ".join(figures), percent(named), percent(ours.strangers_named)]
    cells.insert(1, f"{len(ours.first):,}")
    for theirs in (run_peer(peer, name, trial) for peer in peers):
        cells.append(" / ".join(map(percent, (theirs.first, theirs.named_at_1_percent))))
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", default=Sets.NAMES)
    parser.add_argument("--seed", type=int, default=REPORTED_SEED)
    parser.add_argument("--share", type=float, default=1.0, help="of the hard-light probes")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    sets = Sets(seed=arguments.seed, share=arguments.share)
    peers = () if arguments.no_peers else PEERS
    ours = "named", "strangers"
    header = "Set", "Probes", "polarface", *ours, "Without the models", *ours, *peers
    print_table(header, (row(name, sets[name], peers) for name in arguments.sets))
    if "lfw" in arguments.sets:
        print(
            f"`lfw` from a gallery of format 1: {percent(named_from_format_1(sets['lfw']))} named"
        )


if __name__ == "__main__":
    main()
