"""What `polarface.compare` names from vectors alone, beside the full method. See docs/accuracy.md.

python benchmarks/vectors.py [SET...]
"""

import argparse

import numpy as np
from harness import most_by_chance, percent, print_table
from samples import index_of, samples, verdicts
from sets import AGE_BANDS, UNFITTED, Sets, family_of

import polarface
from polarface.methods.registry import get_matcher

SETS = (
    *(
        "caltech",
        "lfw",
        "webcam",
        "masks",
        "crops",
        "scenes",
        "blurred",
        "glasses-both",
        "families",
    ),
    *(*AGE_BANDS, "utkface/babies", "utkface/children", "india/women"),
)
MOST_PROBES, SHORTLIST, RATE = 200, 10, 0.01


def row(name: str, sets: Sets) -> list[object]:
    trial, matcher = sets.portraits(name) if "/" in name else sets[name], get_matcher("fused")
    if name not in (*UNFITTED, "caltech"):
        trial = trial.among(trial.held_out)
    gallery = [each for each in samples(trial.gallery, trial, matcher) if each.member]
    probes = samples(trial.probes[:: len(trial.probes) // MOST_PROBES + 1], trial, matcher)
    faces = [each for each in probes if each.face] + gallery
    vectors = polarface.embed(each.face for each in faces)
    stored, found = vectors[-len(gallery) :], len(faces) - len(gallery)
    scores, cosines = polarface.compare(vectors, stored), vectors @ stored.T

    own = np.equal.outer([x.person for x in faces], [x.person for x in gallery])
    kin = np.array([family_of(x.person) if trial.related else x.person for x in faces])
    strangers = np.where(kin[:, None] != kin[-len(gallery) :], scores, -np.inf)
    limit = polarface.threshold(RATE, len(gallery))
    best = scores.argmax(axis=1)[:found]
    named = own[range(found), best] & (scores[range(found), best] > limit)
    listed = (cosines[:found] > cosines[range(found), best][:, None]).sum(axis=1) < SHORTLIST
    index = index_of(gallery, matcher)
    full = verdicts([(index, each) for each in probes])
    pairs = np.isfinite(strangers).sum()
    return [
        f"`{name}`",
        len(gallery),
        percent([*named, *[False] * (len(probes) - found)]),
        percent(verdict.name == each.person for verdict, each in zip(full, probes, strict=True)),
        percent(listed[named]),
        f"{(strangers.max(axis=1) > limit).sum()} ({most_by_chance(len(faces), RATE)})",
        f"{(strangers > polarface.threshold(RATE)).sum()} ({most_by_chance(pairs, RATE / 10)})",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", default=SETS)
    header = (
        *("Set", "People", "Named by vectors, %", "By the full method, %"),
        *(
            f"Names in the cosine's first {SHORTLIST}, %",
            "Strangers named",
            "Pairs of strangers passed",
        ),
    )
    print_table(header, (row(name, Sets()) for name in parser.parse_args().sets))


if __name__ == "__main__":
    main()
