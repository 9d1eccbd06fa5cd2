"""The embeddings of dlib and of YuNet with SFace, computed once for each photo and kept on disk.

python benchmarks/peer_embeddings.py [SET...]    # compute them ahead
"""

import argparse
import hashlib
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from harness import as_json, peers_python
from numpy.typing import NDArray
from sets import WORK, Sets, Shot, Trial

PEERS = "SFace", "dlib"
CACHE = WORK / "peer-embeddings"
"""Keyed by peer, flags and the photo's bytes. Delete it after changing how a peer works."""
BATCH = 200


def peer_flags(name: str, trial: Trial) -> list[str]:
    """Return a peer's help: hard light is corrected, and aligned crops need no landmarks."""
    flags = {
        "--cropped": trial.cropped,
        "--aligned": name.startswith("crops"),
        "--equalise": name.startswith(("crops", "tilted", "scenes")),
        "--middle": trial.middle,
    }
    return [flag for flag, given in flags.items() if given]


def embeddings(peer: str, trial_name: str, shots: list[Shot]) -> NDArray[np.float32]:
    """Return (n, 128) embeddings, NaN where the peer found no face.

    Faces are nearer in Euclidean distance the more alike they are. `trial_name` is a set's name
    or "strangers", and gives the peer its flags.
    """
    flags = peer_flags(trial_name, _trial(trial_name))
    folder = CACHE / "".join([peer, *flags])
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"{hashlib.sha256(path.read_bytes()).hexdigest()}.npy" for _, path in shots]
    missing = [pair for pair in zip(shots, files, strict=True) if not pair[1].exists()]
    for start in range(0, len(missing), BATCH):
        _describe(peer, flags, dict(missing[start : start + BATCH]))
    return np.array([np.load(file) for file in files])


@cache
def _trial(name: str) -> Trial:
    return Trial(Sets().strangers(), [], cropped=True) if name == "strangers" else Sets()[name]


def _describe(peer: str, flags: list[str], targets: dict[Shot, Path]) -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        output = Path(scratch, "rows.npy")
        command = peers_python(), Path(__file__).with_name("peers.py"), "describe", peer, output
        subprocess.run([*command, *flags], input=as_json(list(targets)), text=True, check=True)
        for row, target in zip(np.load(output), targets.values(), strict=True):
            np.save(output, row)
            output.replace(target)  # another run never reads half a file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", default=Sets.NAMES)
    parser.add_argument("--peer", choices=PEERS)
    arguments = parser.parse_args()
    for peer in [arguments.peer] if arguments.peer else PEERS:
        for name in arguments.sets:
            trial = _trial(name)
            faceless = np.isnan(embeddings(peer, name, trial.gallery + trial.probes)[:, 0])
            print(f"{peer}, {name}: no face in {faceless.sum()} of {len(faceless)}", flush=True)


if __name__ == "__main__":
    main()
