"""Fit the score of `polarface.compare`, on the faces that tools/fit_fusion.py uses.

    PYTHONPATH=benchmarks python tools/fit_vectors.py

It writes vectors.json in polarface/fitted.
"""

import json

from fusion import weights
from fusion.searches import unseen_pairs
from fusion.sources import fitting_sets
from sets import Sets

from polarface.calibrating.searches import vector_terms
from polarface.networks import FITTED


def main() -> None:
    found = [
        each
        for pairs, matcher in unseen_pairs(fitting_sets(Sets()))
        for each in pairs.alone(*vector_terms(pairs, matcher))
    ]
    (FITTED / "vectors.json").write_text(json.dumps(weights.fit(found), indent=2) + "\n")


if __name__ == "__main__":
    main()
