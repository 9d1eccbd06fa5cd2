"""Rank-1 from one photo a person: polarface beside dlib and OpenCV, on the same files."""

import argparse

import numpy as np
from harness import Peer, percent, print_table, run_polarface
from peer_embeddings import peer_flags
from sets import REPORTED_SEED, Sets, Trial

SETS = "crops", "tilted", "scenes", "caltech", "yale", "yale-distinct", "orl"
EXTRA_SETS = "crops-32", "caltech-30", "orl-turned", "rendered-turned"
PEERS = {"dlib": "dlib", "LBPH": "LBPHFace", "Fisherfaces": "FisherFace", "Eigenfaces": "EigenFace"}


def row(name: str, trial: Trial, peers: list[str]) -> list[object]:
    first, named = run_polarface(trial)
    unseen = np.array([shot.person in trial.held_out for shot in trial.probes])
    theirs = (Peer(peer, trial.gallery, *peer_flags(name, trial)) for peer in peers)
    return [
        f"`{name}`",
        len(trial.gallery),
        len(trial.probes),
        *map(percent, (first, first[unseen], named)),
        *(percent(peer.identify(trial.probes)[0]) for peer in theirs),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS + EXTRA_SETS)
    parser.add_argument("--seed", type=int, default=REPORTED_SEED)
    parser.add_argument("--share", type=float, default=1.0, help="of the hard-light probes")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    sets = Sets(seed=arguments.seed, share=arguments.share)
    peers = {} if arguments.no_peers else PEERS
    header = "Set", "People", "Probes", "polarface", "on held-out people", "named", *peers
    print_table(header, (row(name, sets[name], list(peers.values())) for name in arguments.sets))


if __name__ == "__main__":
    main()
