"""Naming a face from a gallery, or comparing two faces."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

from polarface.arrays import Grey
from polarface.detection.aligner import align
from polarface.detection.faces import Face
from polarface.gallery.snapshot import Entry, Snapshot
from polarface.imaging.pose import CROP
from polarface.methods import calibration
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.looks import Look, look_at
from polarface.methods.templates import CODE_BYTES, code_of, make_template
from polarface.networks import fingerprint
from polarface.search.lineup import Lineup
from polarface.search.shortlist import lineups
from polarface.search.verdicts import Candidate, Verdict

__all__ = [
    "CODE_BYTES",
    "DEFAULT_FALSE_ACCEPT",
    "METHODS",
    "METHOD_VERSION",
    "Candidate",
    "Verdict",
    "compare",
    "derive",
    "search",
]

METHOD_VERSION = "elastic-1-" + fingerprint("aligner.onnx", "features.onnx", "patterns.npy")
"""Galleries rebuild their templates when this changes. Raise the number when `derive` does."""
METHODS = ("elastic", "local-correlation", "polar-lda", "polar-nlda")
CLEAR = 1.3
"""A first score of this many times the cut needs no second look."""
DOUBT = 100
"""Something that may be no face must pass the cut for a rate this many times lower."""


def derive(crop: Grey) -> tuple[bytes, bytes]:
    """Return the template and the code of a stored crop."""
    yaw = align(crop, CROP.pose)[0].yaw
    look = look_at(crop, replace(CROP.pose, yaw=yaw))
    return make_template(look).tobytes(), code_of(look).tobytes()


def search(
    snapshot: Snapshot,
    face: Face,
    *,
    top: int = 3,
    false_accept: float = DEFAULT_FALSE_ACCEPT,
    method: str = "elastic",
) -> Verdict:
    """Return who the face is, with the `top` likeliest people."""
    if not len(snapshot):
        return Verdict("unknown" if face.sure else "no_face", [])
    if method != "elastic":
        from polarface.search.paper_methods import search_by_paper

        return search_by_paper(snapshot, face, method, top, false_accept)
    look = look_at(face.crop, face.pose_in_crop)
    return _decide(lineups(snapshot, look), snapshot.people, face, look, top, false_accept)


def compare(a: Face, b: Face, *, false_accept: float = DEFAULT_FALSE_ACCEPT) -> Verdict:
    """Return whether two faces are one person's, as a gallery of the surer one would."""
    probe, enrolled = sorted([a, b], key=lambda face: face.confidence)
    if not enrolled.sure:
        return Verdict("no_face", [])
    lineup = Lineup([Entry("", "", derive(enrolled.crop)[0], enrolled.framing)])
    look = look_at(probe.crop, probe.pose_in_crop)
    return _decide(repeat(lineup), 1, probe, look, 1, false_accept)


def _decide(
    rounds: Iterator[Lineup], people: int, face: Face, look: Look, top: int, false_accept: float
) -> Verdict:
    cut = calibration.cut(false_accept if face.sure else false_accept / DOUBT, people)
    candidates = next(rounds).glance(look)
    if candidates[0].score < CLEAR * cut or len(candidates) < min(top, people):
        candidates = next(rounds).scrutinise(face, look, top)
    if candidates[0].score > cut:
        return Verdict("match", candidates[:top])
    return Verdict("unknown" if face.sure else "no_face", candidates[:top])
