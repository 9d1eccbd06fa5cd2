"""CompreFace's parameters and response bodies. `status` and `score` are polarface's additions."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, model_validator

from polarface.service.failures import Code, RequestError

MOST_PREDICTIONS = 100
MOST_EMBEDDINGS = 10_000
Decision = Literal["match", "unknown"]


class Parameters(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _empty_is_absent(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Clients fill in a template such as ``?limit=&status=``. A subject stays empty."""
        return {key: value for key, value in given.items() if value != "" or key == "subject"}


class DetectionParameters(Parameters):
    limit: Annotated[int, Field(ge=0, description="The most faces, largest first; 0 for all.")] = 0
    det_prob_threshold: Annotated[float, Field(ge=0, le=1)] = 0
    face_plugins: Annotated[str, Field(description="calculator, landmarks, or both.")] = ""
    status: Annotated[bool, Field(description="Whether to report times and versions.")] = False

    @property
    def plugins(self) -> set[str]:
        return {name.strip().lower() for name in self.face_plugins.split(",")}


class PredictionParameters(Parameters):
    prediction_count: Annotated[
        int,
        Field(description=f"Subjects for each face, up to {MOST_PREDICTIONS}; -1 for that many."),
    ] = 1

    @property
    def top(self) -> int:
        if self.prediction_count == -1:
            return MOST_PREDICTIONS
        if self.prediction_count < 1:
            message = "prediction_count must be -1, or 1 or more."
            raise RequestError(Code.BAD_PREDICTION_COUNT, message)
        return min(self.prediction_count, MOST_PREDICTIONS)


class RecognitionParameters(DetectionParameters, PredictionParameters):
    pass


class EnrolmentParameters(Parameters):
    subject: str | None = None
    face: Annotated[int | None, Field(ge=1, description="Which face to take, from 1.")] = None
    force: Annotated[bool, Field(description="Add a face that clearly is someone else.")] = False


class ListingParameters(Parameters):
    subject: str | None = None
    page: Annotated[int, Field(ge=0, lt=2**31)] = 0
    size: Annotated[int, Field(ge=1, lt=2**31)] = 20


class Subject(BaseModel):
    subject: str


class Subjects(BaseModel):
    subjects: list[str]


class Updated(BaseModel):
    updated: bool


class Deleted(BaseModel):
    deleted: int


class Example(BaseModel):
    image_id: str
    subject: str


class Examples(BaseModel):
    faces: list[Example]
    page_number: int
    page_size: int
    total_pages: int
    total_elements: int


class Box(BaseModel):
    probability: float
    x_min: int
    y_min: int
    x_max: int
    y_max: int


class DetectedFace(BaseModel):
    box: Box
    face: Annotated[int, Field(description="Its number, by which it can be added as an example.")]
    landmarks: list[list[int]] | None = None
    embedding: list[float] | None = None
    execution_time: dict[str, float] | None = None


class Prediction(BaseModel):
    subject: str
    similarity: float
    status: Decision
    score: float


class RecognizedFace(DetectedFace):
    subjects: list[Prediction]
    status: Decision
    score: float | None = None


class VerifiedFace(DetectedFace):
    subject: str | None = None
    similarity: float
    status: Decision
    score: float | None = None


class Versioned(BaseModel):
    plugins_versions: dict[str, str] | None = None


class Detection(Versioned):
    result: list[DetectedFace]


class Recognition(Versioned):
    result: list[RecognizedFace]


class ExampleVerification(Versioned):
    result: list[VerifiedFace]


class PairVerification(Versioned):
    source_image_face: DetectedFace
    face_matches: list[VerifiedFace]


class Verification(BaseModel):
    result: list[PairVerification]


Embeddings = Annotated[list[list[float]], Field(min_length=1, max_length=MOST_EMBEDDINGS)]


class EmbeddingsBody(BaseModel):
    embeddings: Embeddings


class EmbeddingPairBody(BaseModel):
    source: list[float]
    targets: Embeddings


class RecognizedEmbedding(BaseModel):
    embedding: list[float]
    similarities: list[Prediction]


class VerifiedEmbedding(BaseModel):
    embedding: list[float]
    similarity: float
    status: Decision
    score: float


class EmbeddingRecognition(BaseModel):
    result: list[RecognizedEmbedding]


class EmbeddingVerification(BaseModel):
    result: list[VerifiedEmbedding]
