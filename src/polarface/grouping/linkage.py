"""Groups faces by average linkage, in about linear time. See docs/group.md."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import ExitStack
from math import log2, log10

import numpy as np

from polarface.arrays import Numbers
from polarface.methods.appearance import Appearance

STRONG = 0.85
"""The likeness that joins two faces of one photo, as in a collage or a mirror."""

_NEIGHBOURS = 12
_SAMPLE = 4
"""Two groups' mean likeness is taken over this many faces of each."""
_EXACT_UP_TO = 3000


def link(faces: Sequence[Appearance], photos: Sequence[Hashable]) -> list[list[int]]:
    """Return the faces' places, in a list for each person. `photos` says where each is from.

    Each face proposes its nearest neighbours. From the most alike pair down, a pair joins its two
    groups if their faces are alike on average, so one look-alike never bridges two people.
    """
    if not faces:
        return []
    threshold = threshold_for(len(faces))
    group_of = [_Group(place, photo) for place, photo in enumerate(photos)]
    for first, second in _alike_pairs(faces, threshold):
        small, large = sorted((group_of[first], group_of[second]), key=lambda g: len(g.faces))
        if small is not large and large.accepts(small, faces, threshold):
            large.faces += small.faces
            large.photos |= small.photos
            for place in small.faces:
                group_of[place] = large
    return [sorted(group.faces) for group in dict.fromkeys(group_of)]


def threshold_for(faces: int) -> float:
    """Return the likeness that joins two groups. A larger crowd holds closer look-alikes."""
    return 0.42 + 0.04 * max(log10(faces / 2000), 0)


class _Group:
    def __init__(self, face: int, photo: Hashable) -> None:
        self.faces, self.photos = [face], {photo}
        self._refused: dict[_Group, int] = {}  # with the faces that the two had between them

    def accepts(self, other: "_Group", faces: Sequence[Appearance], threshold: float) -> bool:
        size = len(self.faces) + len(other.faces)
        if size < 1.5 * self._refused.get(other, 0):  # too little has changed to ask again
            return False
        sample = self._sample(faces)
        mean = np.mean([face.likeness(sample) for face in other._sample(faces)])
        # A mean over many faces is steadier for one person, and a wrong join costs more.
        threshold += 0.025 * log2(min(len(other.faces), 8))
        if mean > (threshold if self.photos.isdisjoint(other.photos) else STRONG):
            return True
        self._refused[other] = size
        return False

    def _sample(self, faces: Sequence[Appearance]) -> list[Appearance]:
        return [faces[place] for place in self.faces[:: -(-len(self.faces) // _SAMPLE)]]


def _alike_pairs(faces: Sequence[Appearance], threshold: float) -> Iterable[tuple[int, int]]:
    """Return the pairs of neighbours whose likeness is above the threshold, the highest first."""
    pairs = []
    for place, (face, row) in enumerate(zip(faces, _neighbours(faces).tolist(), strict=True)):
        if others := [other for other in row if other not in (place, -1)]:
            scores = face.likeness([faces[other] for other in others]).tolist()
            scored = zip(scores, others, strict=True)
            pairs += [(-score, place, other) for score, other in scored if score > threshold]
    return [pair[1:] for pair in sorted(pairs)]


def _neighbours(faces: Sequence[Appearance]) -> Numbers:
    """Return the places of the faces with the nearest keys, and -1 where there are too few.

    A face is sought among all faces, and among those before it. The second search links a burst of
    near copies, which are all of each other's nearest, to the person's other photos.
    """
    import faiss

    size = len(faces[0].key())
    index: faiss.Index = faiss.IndexFlatIP(size)
    if len(faces) > _EXACT_UP_TO:
        index = faiss.IndexHNSWFlat(size, 16, faiss.METRIC_INNER_PRODUCT)
        index.hnsw.efSearch = 48
    keys = np.stack([face.key() for face in faces])
    earlier = []
    with ExitStack() as restore:
        restore.callback(faiss.omp_set_num_threads, faiss.omp_get_max_threads())
        faiss.omp_set_num_threads(1)  # OpenMP's threads would spin, and hang a later fork
        for key in keys[:, None]:  # one by one, which also makes the graph the same in every run
            earlier.append(index.search(key, _NEIGHBOURS // 3)[1][0])
            index.add(key)
        return np.hstack([earlier, index.search(keys, _NEIGHBOURS + 1)[1]])
