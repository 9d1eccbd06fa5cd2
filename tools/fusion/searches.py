"""The fitting sets as trials, each with a population that its people are new to."""

from collections.abc import Iterator
from pathlib import Path

from samples import Sample
from sets import family_of

from fusion.population import fit_population
from fusion.sources import FittingSet
from polarface.calibrating.trials import LabelledFace, Pairs, Trial
from polarface.methods.fused import FusedMatcher

_CROWD = 50
"""Strangers also meet one of their own set among this many of `lfw`."""


def unseen_pairs(sets: list[FittingSet]) -> Iterator[tuple[Pairs, FusedMatcher]]:
    """Users' people will be new to the population too."""
    crowd = [each for each in _labelled(sets[0].enrolled[:_CROWD], sets[0]) if each.enrols]
    for source in dict.fromkeys(each.source for each in sets if each.is_searched):
        population = fit_population([each for each in sets if each.source != source])
        for own in sets:
            if own.source == source and own.is_searched:
                yield Pairs(_trial(own, crowd)), FusedMatcher(population=population)


def _trial(own: FittingSet, crowd: list[LabelledFace]) -> Trial:
    among_all, at_home = (0.1, 1) if own.source in ("ages", "families") else (1, 0.5)
    return Trial(
        own.source,
        # The altered sets of `caltech` are too small to be judged one by one.
        own.source if own.source == "caltech" else own.name,
        _labelled(own.enrolled, own),
        _labelled(own.probes, own),
        {"known": own.importance * among_all, "known at home": own.importance * at_home},
        crowd,
        meets_crowd=own.source != "lfw",
    )


def _labelled(samples: list[Sample], own: FittingSet) -> list[LabelledFace]:
    return [
        LabelledFace(
            each.person,
            each.face,
            enrols=each.member is not None,
            family=family_of(each.person) if own.name == "families" else "",
            lamp=Path(each.face.path).name if own.same_light else "",
        )
        for each in samples
    ]
