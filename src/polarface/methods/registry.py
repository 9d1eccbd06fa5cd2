"""The methods that can be asked for by name."""

import os
from typing import Any

from polarface import models
from polarface.errors import Message, ModelError, UsageError
from polarface.methods import papers
from polarface.methods.elastic import ElasticMatcher
from polarface.methods.fused import FusedMatcher
from polarface.methods.matcher import Matcher
lazy from polarface.methods.own.files import method_in

type Method = str | os.PathLike[str] | Matcher[Any] | None
"""A method's name, a file that `calibrate` wrote, a matcher, or None for the default."""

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


def find_matcher(method: Method = None) -> Matcher[Any]:
    """Return a method's matcher, whether or not it can run here. The default is `fused`."""
    method = "fused" if method is None else method
    matcher = METHODS.get(method) if isinstance(method, str) else method
    if not isinstance(matcher, Matcher):
        if isinstance(method, str | os.PathLike) and os.path.isfile(method):  # noqa: PTH113
            return method_in(method)
        raise UsageError(
            f"There is no method {method!r}. Choose from: {', '.join(METHODS)}, or a file that "
            "`calibrate` wrote."
        )
    if not isinstance(getattr(matcher, "id", None), str):
        raise UsageError(f"{type(matcher).__name__} has no `id`. Set it to the method's name.")
    return matcher


def get_matcher(method: Method = None) -> Matcher[Any]:
    """Return a matcher that can run. The default is `fused`, or `elastic` without the models."""
    matcher = find_matcher("elastic" if method is None and not models.load() else method)
    if matcher.needs_models and models.load() is None:
        raise ModelError(
            Message(
                "The method {0} needs the pretrained models. Run `polarface models`, set "
                "POLARFACE_MODELS to their folder, or leave out {method}.",
                matcher.id,
            )
        )
    return matcher
