"""The public functions for those who keep vectors in a database of their own."""

from collections.abc import Iterable
from numbers import Integral

from numpy.typing import ArrayLike

from polarface.arrays import Floats
from polarface.detection.face import Face
from polarface.errors import UsageError
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.registry import Method, find_matcher, get_matcher
from polarface.search.identification import check_options, listed_faces
from polarface.search.vectors import embed_faces, vectors_of


def embed(faces: Face | Iterable[Face], *, method: Method = None) -> Floats:
    """Return a vector of length 1 for each face that `detect` found, of shape (faces, size)."""
    return embed_faces(get_matcher(find_matcher(method)), listed_faces(faces, instead="detect"))


def compare(vectors: ArrayLike, stored: ArrayLike, *, method: Method = None) -> Floats:
    """Return the score of each vector with each stored one, of shape (vectors, stored).

    A higher score is more alike. It runs no network, so it needs no models.
    """
    space = vectors_of(find_matcher(method))
    return space.compare(space.checked(vectors, "`vectors`"), space.checked(stored, "`stored`"))


def threshold(
    false_accept: float = DEFAULT_FALSE_ACCEPT, people: int = 1, *, method: Method = None
) -> float:
    """Return the score of `compare` that at most this share of strangers pass with any of `people`.

    Where people have several stored vectors, count each vector.
    """
    check_options(false_accept)
    if not isinstance(people, Integral) or people < 0:
        raise UsageError(f"`people` is the number of stored vectors, not {people!r}.")
    return vectors_of(find_matcher(method)).calibration.threshold(false_accept, people)


def embedding_version(*, method: Method = None) -> str:
    """Return a text to store beside vectors. When it changes, they must be made again."""
    return vectors_of(find_matcher(method)).version
