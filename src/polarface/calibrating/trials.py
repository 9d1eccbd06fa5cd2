"""Labelled faces, the pairs among them that are compared, and what the searches found."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats, Numbers
from polarface.detection.face import Face
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT, search_rate

MOST_PEOPLE = 260
"""A trial enrols no more."""
_KEPT = 0.08
"""The share of the pairs of strangers that could come near any threshold."""


class LabelledFace(NamedTuple):
    person: str
    face: Face
    enrols: bool = True
    """Whether `enroll` would take its photo."""
    family: str = ""
    """People of one family are not each other's strangers."""
    lamp: str = ""
    """Strangers are compared only under the same lamp."""


class Trial(NamedTuple):
    """One enrolled face a person, and their other faces."""

    source: str
    """Trials of one source show the same people."""
    label: str
    """Trials with one label keep the promise together."""
    enrolled: list[LabelledFace]
    probes: list[LabelledFace]
    importances: Mapping[str, float] = {"known": 1}
    """What missing all the probes counts for: ``known`` among everyone, and ``known at home``."""
    crowd: Sequence[LabelledFace] = ()
    """People of another source. Two of them share the home."""
    meets_crowd: bool = False
    """Whether strangers also meet one of their own trial among the crowd."""


class Searches(NamedTuple):
    """The leaders of one trial's searches in one kind of gallery."""

    source: str
    kind: tuple[str, str]
    cosines: Floats
    terms: dict[str, Floats]
    total: int
    """With the searches whose leaders are too low to be listed."""
    allowed: float = 0
    """For strangers, how many may be named."""
    importance: float = 0
    """For enrolled people, what missing all counts for."""


class Pairs:
    """Every face of a trial, as a row, with some of them, as columns."""

    def __init__(self, trial: Trial) -> None:
        first = trial.enrolled[:MOST_PEOPLE]
        known = {each.person for each in first}
        self.trial = trial
        self.faces = faces = first + [x for x in trial.probes if x.person in known or not first]
        self.is_first = is_first = np.arange(len(faces)) < len(first)
        self.names = names = np.array([each.person for each in faces])
        families = np.array([each.family or each.person for each in faces])
        lamps = np.array([each.lamp for each in faces])

        enrols = np.flatnonzero([each.enrols for each in faces])
        later = enrols[~is_first[enrols]]
        step = 1 if any(lamps) else len(later) // max(MOST_PEOPLE // 2 - len(first), 1) + 1
        self.columns: Numbers = np.r_[enrols[is_first[enrols]], later[::step]]
        columns = self.columns
        self.true = (names[:, None] == names[columns]) & is_first[columns] & ~is_first[:, None]
        self.strange = (families[:, None] != families[columns]) & (lamps[:, None] == lamps[columns])
        self.strange &= np.array([[each.face.sure] for each in faces])

    def nearest_strangers(self, scores: Floats) -> NDArray[np.bool_]:
        return self.strange & (scores >= np.quantile(scores[self.strange], 1 - _KEPT))

    def searches(
        self, kind: str, cosines: Floats, terms: dict[str, Floats], sizes: Sequence[int] = ()
    ) -> Searches:
        """Return the leaders of searches of one kind, in galleries of `sizes` people."""
        trial, pairs = self.trial, int(self.strange.sum())
        found = Searches(trial.source, (trial.label, kind), cosines, terms, len(cosines))
        if kind.startswith("known"):
            return found._replace(importance=trial.importances.get(kind, 0))
        if kind.startswith("one"):
            return found._replace(total=pairs, allowed=pairs * search_rate(DEFAULT_FALSE_ACCEPT, 1))
        return found._replace(allowed=sum(search_rate(DEFAULT_FALSE_ACCEPT, n) for n in sizes))

    def alone(self, cosines: Floats, terms: dict[str, Floats]) -> list[Searches]:
        """Return the searches for a score that needs no rivals, from its parts for every pair."""
        kinds = {"one": self.nearest_strangers(cosines), "known": self.true}
        return [
            self.searches(kind, cosines[chosen], {name: x[chosen] for name, x in terms.items()})
            for kind, chosen in kinds.items()
            if chosen.any()
        ]
