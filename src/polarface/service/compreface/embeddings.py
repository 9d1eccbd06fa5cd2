"""The routes that take the `calculator` plugin's embeddings in place of photos."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query

from polarface.arrays import Floats
from polarface.search.index import Index
from polarface.search.vectors import nearest_people, vector_of, vectors_of
from polarface.service.compreface import schemas
from polarface.service.compreface.examples import example_to_verify
from polarface.service.compreface.similarity import decision, prediction, similarity
from polarface.service.context import Service, Shared, turn

router = APIRouter(tags=["Embeddings"], dependencies=[turn("recognition")])


@router.post("/recognition/embeddings/recognize")
def recognize_embeddings(
    service: Shared,
    body: schemas.EmbeddingsBody,
    query: Annotated[schemas.PredictionParameters, Query()],
) -> schemas.EmbeddingRecognition:
    top, searcher = query.top, service.recognizer.searcher()
    vectors = vectors_of(searcher.matcher)

    def predictions(vector: Floats, index: Index) -> list[schemas.Prediction]:
        threshold = vectors.calibration.threshold(service.false_accept, len(index.gallery))
        people = nearest_people(index, vector, max(top, 2))
        passing = [each for each in people if each.score > threshold]
        # A vector that passes for two people is neither's.
        return [prediction(each, passing == [each], threshold) for each in people[:top]]

    rows = vectors.checked(body.embeddings, "embeddings")
    result = [
        schemas.RecognizedEmbedding(
            embedding=given, similarities=searcher.read(partial(predictions, vector))
        )
        for given, vector in zip(body.embeddings, rows, strict=True)
    ]
    return schemas.EmbeddingRecognition(result=result)


@router.post("/recognition/embeddings/faces/{image_id}/verify")
def verify_embeddings_against_example(
    service: Shared, image_id: str, body: schemas.EmbeddingsBody
) -> schemas.EmbeddingVerification:
    picture = service.recognizer.picture(example_to_verify(service, image_id).id)
    enrolled = vector_of(service.matcher, picture)
    return _verified(service, enrolled[None], body.embeddings, "embeddings")


@router.post("/verification/embeddings/verify")
def verify_embeddings(
    service: Shared, body: schemas.EmbeddingPairBody
) -> schemas.EmbeddingVerification:
    source = vectors_of(service.matcher).checked([body.source], "source")
    return _verified(service, source, body.targets, "targets")


def _verified(
    service: Service, source: Floats, targets: list[list[float]], field: str
) -> schemas.EmbeddingVerification:
    """Return the targets with their likeness to the source, the most alike first."""
    vectors = vectors_of(service.matcher)
    (scores,) = vectors.compare(source, vectors.checked(targets, field)).tolist()
    threshold = vectors.calibration.threshold(service.false_accept, 1)
    result = [
        schemas.VerifiedEmbedding(
            embedding=target,
            similarity=similarity(score > threshold, score, threshold),
            status=decision(score > threshold),
            score=score,
        )
        for target, score in zip(targets, scores, strict=True)
    ]
    return schemas.EmbeddingVerification(result=sorted(result, key=lambda each: -each.score))
