"""Fit the default method's population and weights, on the first half of each set's people.

    PYTHONPATH=benchmarks python tools/fit_fusion.py    # about half an hour on two cores

It writes population.npz and fusion.json in polarface/fitted, and prints each term's worth. To refit
on your own photos, give `Sets` a trial of them and name it in `fusion.sources`.
Run tools/fit_vectors.py after it.
"""

import json

import numpy as np
from fusion import weights
from fusion.population import fit_population
from fusion.searches import unseen_pairs
from fusion.sources import FOLDS, fitting_sets
from harness import print_table
from sets import Sets

from polarface.calibrating.searches import searches_in
from polarface.networks import FITTED


def main() -> None:
    sets = fitting_sets(Sets())
    np.savez(FITTED / "population.npz", **vars(fit_population(sets)))
    found = [each for trial in unseen_pairs(sets) for each in searches_in(*trial)]
    fitted = weights.fit(found)
    (FITTED / "fusion.json").write_text(json.dumps(fitted, indent=2) + "\n")
    missed = {
        term: weights.missed_on_unseen(found, FOLDS, term) for term in [None, *found[0].terms]
    }
    rows = ([term or "nothing", fitted.get(term, ""), f"{x:.1%}"] for term, x in missed.items())
    print_table(("Taken out", "Weight", "Missed on unseen sets"), rows)


if __name__ == "__main__":
    main()
