"""CompreFace's parameters and response bodies. `status` and `score` are polarface's additions."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, Field, model_validator

MOST_PREDICTIONS = 100
Decision: TypeAlias = Literal["match", "unknown"]


class Parameters(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _empty_is_absent(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Clients fill in a template such as ``?limit=&status=``. A subject stays empty."""
        return {key: value for key, value in given.items() if value != "" or key == "subject"}


class DetectionParameters(Parameters):
    limit: Annotated[int, Field(ge=0, description="The most faces, largest first; 0 for all.")] = 0
    det_prob_threshold: Annotated[float, Field(ge=0, le=1)] = 0
    face_plugins: Annotated[str, Field(description="Ignored.")] = ""
    status: Annotated[bool, Field(description="Whether to report times and versions.")] = False


class RecognitionParameters(DetectionParameters):
    prediction_count: Annotated[
        int,
        Field(description=f"Subjects for each face, up to {MOST_PREDICTIONS}; -1 for that many."),
    ] = 1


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
