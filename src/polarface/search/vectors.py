"""Searching by a vector alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from polarface.arrays import Floats
from polarface.detection.face import Face
from polarface.errors import UsageError
from polarface.imaging.aligned import AlignedFace
from polarface.methods.calibration import best_faces
from polarface.methods.matcher import Matcher, StagedMatcher
from polarface.methods.vectors import Vectors
from polarface.search.index import Index
from polarface.search.ranking import templates_of
from polarface.search.results import Candidate
from polarface.search.shortlist import SearchSizes
from polarface.workers.threads import Threads, run_job


def vectors_of(matcher: Matcher[Any]) -> Vectors:
    """Return the matcher's vectors, or raise a UsageError if it has none."""
    if matcher.vectors is None:
        raise UsageError(
            f"The method {matcher.id} has no embeddings. Choose fused, which needs the pretrained "
            "models, or a network of your own."
        )
    return matcher.vectors


def vector_of(matcher: Matcher[Any], face: AlignedFace, description: object = None) -> Floats:
    """Return a face's vector. `description` is the matcher's of it, if that is at hand."""
    described = run_job(matcher.describe, face) if description is None else description
    return vectors_of(matcher).in_templates(matcher.template(described))[0]


def embed_faces(matcher: Matcher[Any], faces: Sequence[Face], workers: int | None = None) -> Floats:
    size = vectors_of(matcher).size
    with Threads[Face](workers, len(faces)) as threads:
        rows = list(threads.map(lambda face: vector_of(matcher, face.aligned), faces))
    return np.array(rows, np.float32).reshape(-1, size)


def nearest_people(index: Index, vector: Floats, top: int) -> list[Candidate]:
    """Return the people whose enrolled faces score highest against a vector, best first."""
    matcher, gallery, vectors = index.matcher, index.gallery, vectors_of(index.matcher)
    assert isinstance(matcher, StagedMatcher), "only those have vectors"
    if not len(gallery):
        return []
    rows = np.argsort(-vectors.screen(vector, gallery.codes))[: SearchSizes.exhaustive_up_to]
    entries = gallery.entries(rows.tolist())
    (scores,) = vectors.compare(vector[None], vectors.in_templates(templates_of(matcher, entries)))
    people = np.unique([entry.name for entry in entries], return_inverse=True)[1]
    best = best_faces(people, scores)[:top]
    return [Candidate(entries[face].name, float(scores[face])) for face in best]
