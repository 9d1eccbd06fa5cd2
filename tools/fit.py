"""Refit what ships in `polarface/fitted`, from ORL, London and rendered faces alone.

    pip install -e ".[fit]"
    python tools/fit.py DATA            # everything: about an hour on one core
    python tools/fit.py DATA detector   # one part

DATA is the folder that docs/data.md describes.

The whitening needs the pretrained models. The cohort is made with the features, the occlusion
and the patterns, so refit it after any of them. Then run tools/fit_fusion.py, and check the
false-accept rates again, as docs/accuracy.md shows.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from fitting import aligner, cohort, detector, features, occlusion
from fitting.augmenter import Augmenter
from fitting.population import Population
from fitting.training import export, train
from fitting.whitening import whitening

from polarface.methods.elastic.templates import make_template
from polarface.networks import FITTED

NETWORKS = {
    "detector": (detector, 8000),
    "aligner": (aligner, 16000),
    "features": (features, 5000),
    "occlusion": (occlusion, 20000),
}
PARTS = [*NETWORKS, "patterns", "cohort", "whitening"]


def fit(part: str, augmenter: Augmenter) -> None:
    rng = np.random.default_rng(0)
    if part == "patterns":
        np.save(FITTED / "patterns.npy", cohort.common_patterns(augmenter, rng).astype(np.float16))
    elif part == "cohort":
        faces = cohort.cohort_features(augmenter, np.random.default_rng(1))
        np.save(FITTED / "cohort.npy", np.concatenate([make_template(face) for face in faces]))
    elif part == "whitening":
        np.save(FITTED / "whitening.npy", whitening(augmenter, rng))
    else:
        module, steps = NETWORKS[part]
        torch.manual_seed(0)
        network = module.network()
        train(network, module.Loss(network, augmenter, rng), steps, rate=4e-3)
        export(network, module.INPUT.shape, FITTED / f"{part}.onnx", any_size=part == "detector")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that holds orl/, london/ and eyes/")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")

    cv2.setNumThreads(1)
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(0)
    augmenter = Augmenter(Population(arguments.data, rng), rng)
    for part in PARTS:
        if part in (arguments.parts or PARTS):
            print(f"fitting the {part}", flush=True)
            fit(part, augmenter)


if __name__ == "__main__":
    main()
