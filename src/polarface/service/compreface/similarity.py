"""A decision and its score, on the scale on which CompreFace's clients set their thresholds."""

from math import atan, pi

from polarface.search.results import Candidate
from polarface.service.compreface import schemas


def similarity(is_match: bool, score: float, threshold: float) -> float:
    """Return 0.9 to 1 for a match, and 0 to 0.39 for anyone else. Both rise with the score.

    Clients show a name from about 0.4 and accept it from 0.6 to 0.9, so whatever they set in
    between, they decide as polarface did. The value is not a probability.
    """
    excess = atan((score - threshold) / max(abs(threshold), 1)) / (pi / 2)  # from -1 to 1
    return round(0.9 + 0.1 * max(excess, 0) if is_match else 0.195 * (1 + excess), 5)


def decision(is_match: bool) -> schemas.Decision:
    return "match" if is_match else "unknown"


def prediction(candidate: Candidate, is_match: bool, threshold: float) -> schemas.Prediction:
    return schemas.Prediction(
        subject=candidate.name,
        similarity=similarity(is_match, candidate.score, threshold),
        status=decision(is_match),
        score=candidate.score,
    )
