"""The methods that can be asked for by name."""

from typing import Any, TypeAlias

from polarface import models
from polarface.errors import Message, ModelError, UsageError
from polarface.methods import papers
from polarface.methods.elastic import ElasticMatcher
from polarface.methods.fused import FusedMatcher
from polarface.methods.matcher import Matcher

Method: TypeAlias = str | Matcher[Any] | None
"""A method's name, a matcher of one's own, or None for the default."""

METHODS: dict[str, Matcher[Any]] = {
    matcher.id: matcher
    for matcher in (
        FusedMatcher(),
        ElasticMatcher(),
        papers.LOCAL_CORRELATION,
        papers.POLAR_LDA,
        papers.POLAR_NLDA,
        papers.PCA,
        papers.MODULAR_PCA,
    )
}


def get_matcher(method: Method = None) -> Matcher[Any]:
    """Return a method's matcher. The default is `fused`, or `elastic` without the models."""
    if method is None:
        return METHODS["fused" if models.load() else "elastic"]
    matcher = METHODS.get(method) if isinstance(method, str) else method
    if not isinstance(matcher, Matcher):
        raise UsageError(f"There is no method {method!r}. Choose from: {', '.join(METHODS)}.")
    if not isinstance(getattr(matcher, "id", None), str):
        raise UsageError(f"{type(matcher).__name__} has no `id`. Set it to the method's name.")
    if matcher.needs_models and models.load() is None:
        raise ModelError(
            Message(
                "The method {0} needs the pretrained models. Run `polarface models`, set "
                "POLARFACE_MODELS to their folder, or leave out {method}.",
                matcher.id,
            )
        )
    return matcher
