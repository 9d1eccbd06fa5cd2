"""Groups faces by average linkage, in about linear time. See docs/method.md."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import ExitStack
from math import sqrt

import numpy as np
lazy import faiss

from polarface.arrays import Floats, Numbers
from polarface.methods.calibration import CERTAIN, DEFAULT_FALSE_ACCEPT
from polarface.methods.matcher import StagedMatcher
from polarface.search.pairs import Comparable

_RATE, _CROWD = DEFAULT_FALSE_ACCEPT / 10, 2000
"""The share of pairs of strangers that may be joined, and the crowd beyond which it falls."""
_NEIGHBOURS = 12
_SAMPLE = 4
"""Two groups' mean score is taken over this many faces of each."""
_EXACT_UP_TO = 3000


def link(faces: Sequence[Comparable], photos: Sequence[Hashable]) -> list[list[int]]:
    """Return the faces' places, in a list for each person. `photos` says where each is from.

    Each face proposes its nearest neighbours. From the most alike pair down, a pair joins its two
    groups if their faces are alike on average, so one look-alike never bridges two people. Then
    each group is searched for among the others, which serve as rivals.
    """
    if not faces:
        return []
    rate = _RATE * min(1, sqrt(_CROWD / len(faces)))
    neighbours = [
        sorted(set(row) - {place, -1}) for place, row in enumerate(_neighbours(faces).tolist())
    ]
    group_of = [_Group(place, photo) for place, photo in enumerate(photos)]

    def join(small: _Group, large: _Group) -> None:
        large.faces += small.faces
        large.photos |= small.photos
        for place in small.faces:
            group_of[place] = large

    for pair in _alike_pairs(faces, neighbours, faces[0].threshold(rate)):
        small, large = sorted((group_of[place] for place in pair), key=lambda g: len(g.faces))
        if small is not large and large.accepts(small, faces, rate):
            join(small, large)
    unlike = faces[0].matcher.calibration.unlike_below()
    for pair in _identified(list(dict.fromkeys(group_of)), faces, neighbours):
        small, large = sorted((group_of[place] for place in pair), key=lambda g: len(g.faces))
        if small.photos.isdisjoint(large.photos) and large.scores(small, faces).mean() > unlike:
            join(small, large)
    return [sorted(group.faces) for group in dict.fromkeys(group_of)]


class _Group:
    def __init__(self, face: int, photo: Hashable) -> None:
        self.faces, self.photos = [face], {photo}
        self._refused: dict[_Group, int] = {}  # with the faces that the two had between them

    def accepts(self, other: _Group, faces: Sequence[Comparable], rate: float) -> bool:
        size = len(self.faces) + len(other.faces)
        if size < 1.5 * self._refused.get(other, 0):  # too little has changed to ask again
            return False
        scores = self.scores(other, faces)
        rate *= scores.size  # the mean of more pairs has less luck in it
        if scores.mean() > faces[0].threshold(
            rate if self.photos.isdisjoint(other.photos) else CERTAIN / 10
        ):
            return True
        self._refused[other] = size
        return False

    def scores(self, other: _Group, faces: Sequence[Comparable]) -> Floats:
        sample = [faces[place] for place in self.sample]
        return np.array([faces[place].scores(sample) for place in other.sample])

    @property
    def sample(self) -> list[int]:
        return self.faces[:: -(-len(self.faces) // _SAMPLE)]


def _alike_pairs(
    faces: Sequence[Comparable], neighbours: list[list[int]], threshold: float
) -> Iterable[tuple[int, int]]:
    """Return the pairs of neighbours whose score is above the threshold, the highest first."""
    pairs = []
    for place, (face, others) in enumerate(zip(faces, neighbours, strict=True)):
        if others:
            scores = face.scores([faces[other] for other in others]).tolist()
            scored = zip(scores, others, strict=True)
            pairs += [(-score, place, other) for score, other in scored if score > threshold]
    return [pair[1:] for pair in sorted(pairs)]


def _identified(
    groups: list[_Group], faces: Sequence[Comparable], neighbours: list[list[int]]
) -> list[tuple[int, int]]:
    """Return a face of each two groups such that most of one's sample is named as the other."""
    owners = np.empty(len(faces), np.intp)
    for number, group in enumerate(groups):
        owners[group.faces] = number
    pairs = []
    for number, group in enumerate(groups):
        names: Counter[int | None] = Counter()
        for place in group.sample:
            if others := [each for each in neighbours[place] if owners[each] != number]:
                nearest = [faces[each] for each in others]
                names[
                    faces[place].search(nearest, owners[others], len(groups), DEFAULT_FALSE_ACCEPT)
                ] += 1
        agreed = (name for name, count in names.items() if 2 * count > len(group.sample))
        pairs += [(group.faces[0], groups[name].faces[0]) for name in agreed if name is not None]
    return pairs


def _neighbours(faces: Sequence[Comparable]) -> Numbers:
    """Return the places of the faces with the nearest vectors, and -1 where there are too few.

    A face is sought among all faces, and among those before it. The second search links a burst of
    near copies, which are all of each other's nearest, to the person's other photos.
    """
    if len(faces) <= _NEIGHBOURS:  # which spares importing faiss
        return np.tile(np.arange(len(faces)), (len(faces), 1))
    if not isinstance(matcher := faces[0].matcher, StagedMatcher):
        return _neighbours_by_score(faces)
    keys = np.stack([matcher.vector(face.description) for face in faces])
    size = keys.shape[1]
    index: faiss.Index = faiss.IndexFlatIP(size)
    if len(faces) > _EXACT_UP_TO:
        index = faiss.IndexHNSWFlat(size, 16, faiss.METRIC_INNER_PRODUCT)
        index.hnsw.efSearch = 48
    earlier = []
    with ExitStack() as restore:
        restore.callback(faiss.omp_set_num_threads, faiss.omp_get_max_threads())
        faiss.omp_set_num_threads(1)  # OpenMP's threads would spin, and hang a later fork
        for key in keys[:, None]:  # one by one, which also makes the graph the same in every run
            earlier.append(index.search(key, _NEIGHBOURS // 3)[1][0])
            index.add(key)
        return np.hstack([earlier, index.search(keys, _NEIGHBOURS + 1)[1]])


def _neighbours_by_score(faces: Sequence[Comparable]) -> Numbers:
    """Return the same for a matcher without vectors, by comparing every pair."""
    templates, rows = np.concatenate([face.template for face in faces]), []
    for place, face in enumerate(faces):
        order = np.argsort(-face.against(templates), kind="stable")
        earlier = np.r_[order[order < place], [-1] * _NEIGHBOURS][: _NEIGHBOURS // 3]
        rows.append(np.r_[earlier, order[: _NEIGHBOURS + 1]])
    return np.array(rows)
