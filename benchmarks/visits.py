"""How often `watch` names a stranger's visit or joins two people, and how fast it is.

python benchmarks/visits.py [strangers] [dark] [speed] [--method M]
"""

import argparse
import os
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count, pairwise, permutations, takewhile
from pathlib import Path

import av
import cv2
import numpy as np
from harness import print_table
from peers import SFace
from sets import DATA, WORK, Sets
from timing import median_runs, timed

from polarface import Recognizer, detect
from polarface.methods.registry import get_matcher
from polarface.search.identification import Identifier
from polarface.search.index import open_index
from polarface.search.memory import Member, MemoryGallery
from polarface.search.pooling import Vote, pool
from polarface.sources.frames import Frame
from polarface.video.tracking import LONGEST_GAP, Observation, Track, Tracker
from polarface.video.watching import INTERVAL

SETS = "webcam-all", "caltech", "yale-distinct", "orl", "muct", "crops"
RATES = 0.01, 0.1
LONGEST_VISIT = 20
CUTS = 500


def sightings_by_person(name: str, method: str | None) -> dict[str, list[Observation]]:
    """Return each person's photos as the frames of one visit, the enrolled one first."""
    trial, matcher, rng = Sets()[name], get_matcher(method), random.Random(0)
    paths, people = defaultdict(list), {}
    for person, path in trial.gallery + trial.probes:
        paths[person].append(path)
    for person, (first, *rest) in paths.items():
        chosen = first, *sorted(rng.sample(rest, min(len(rest), LONGEST_VISIT - 1)))
        found = (detect(path, cropped=trial.cropped, method=method) for path in chosen)
        faces = [max(each, key=lambda face: face.pose.unit) for each in found if each]
        people[person] = [Observation.of(face, matcher) for face in faces]
    return people


def strangers_named(
    people: dict[str, list[Observation]], method: str | None, rate: float
) -> Counter:
    """Show each person to a gallery of all the others."""
    matcher, counts = get_matcher(method), Counter()
    members = [
        Member.of(person, first.face.aligned, matcher, first.description)
        for person, (first, *_) in people.items()
    ]
    for person, sightings in people.items():
        index = open_index(MemoryGallery([m for m in members if m.name != person]), matcher)
        for each in sightings:
            verdict = index.search(each.face, description=each.description, false_accept=rate)
            each.vote = Vote.of(verdict)
        track, names = Track(sightings[0], Frame(0, None)), []
        for each in sightings[1:]:
            track.add(each, Frame(0, None))
            names.append(pool([best.vote for best in track.best]).name)
        share = sum(each.vote.name is not None for each in sightings) / len(sightings)
        counts.update(photo=share, any=share > 0, row=any(names[-1:]), announced=any(names))
    return counts


def cuts_joined(people: dict[str, list[Observation]]) -> tuple[int, int]:
    """Cut from one unknown person to another in the same place. Count the cuts that go unseen."""
    pairs = list(permutations(people.values(), 2))
    pairs, joined = random.Random(0).sample(pairs, min(len(pairs), CUTS)), 0
    nobody = Identifier(Recognizer().searcher(pairs[0][0][0].matcher))
    for before, after in pairs:
        tracker, shown = Tracker(nobody), []
        for number, each in enumerate(before[:5] + after[:5]):
            moved = Observation(
                replace(each.face, pose=before[0].face.pose), each.matcher, each.description
            )
            moved.comparable = each.comparable
            shown += tracker.update(Frame(number / 5, None), [moved])
        joined += not set(shown[: len(before[:5])]).isdisjoint(shown[len(before[:5]) :])
    return joined, len(pairs)


def strangers(method: str | None) -> Iterator[list[object]]:
    for name in SETS:
        people = sightings_by_person(name, method)
        cells = []
        for rate in RATES:
            counts = strangers_named(people, method, rate)
            named = (counts[kind] for kind in ("any", "announced", "row"))
            cells.append(" / ".join([f"{counts['photo']:.1f}", *(f"{each:d}" for each in named)]))
        yield [name, len(people), *cells, "{} of {}".format(*cuts_joined(people))]


def dark_pairs(method: str | None, lamp: str) -> list[object]:
    """Show each of Extended Yale B and then the next, in one place for 1.2 s each, under one lamp.

    The first is enrolled from the front. The frames have a sensor's noise.
    """
    trial, rng = Sets()["crops"], np.random.default_rng(0)
    lit, dark = dict(trial.gallery), {p: path for p, path in trial.probes if lamp in path.name}
    two = wrong = 0
    for pair in pairwise(dark):
        recognizer = Recognizer(method=method)
        recognizer.enroll(lit[pair[0]], "first", cropped=True)
        scenes = (np.pad(cv2.imread(str(dark[person]), 0), 60) for person in pair for _ in range(6))
        frames = [np.uint8(rng.normal(each, 1).round().clip(0, 255)) for each in scenes]
        visits = list(recognizer.watch(frames, fps=5))
        two += sorted((visit.start < 1.1, visit.end < 1.1) for visit in visits) == [(0, 0), (1, 1)]
        wrong += any(visit.name and visit.end > 1.1 for visit in visits)
    return [f"`{lamp}`", len(dark) - 1, two, wrong]


def full_hd_video() -> Path:
    """Return the ten clips one after another at 1080p, with a sensor's noise, at 6 Mbit/s."""
    path, rng = WORK / "clips-1080p.mp4", np.random.default_rng(0)
    if path.exists():
        return path
    clips = sorted(DATA.glob("videos/*/*.mkv"), key=lambda clip: clip.name)
    noise = rng.integers(0, 6, (8, 1080, 1920, 3), np.uint8)
    with av.open(path.with_suffix(".part"), "w", "mp4") as video:
        stream = video.add_stream("h264", 30, {"preset": "veryfast"}, width=1920, height=1080)
        stream.codec_context.bit_rate = 6_000_000
        for frame in (frame for clip in clips for frame in av.open(clip).decode(video=0)):
            large = frame.to_ndarray(width=1440, height=1080, format="rgb24")
            wide = cv2.copyMakeBorder(large, 0, 0, 240, 240, cv2.BORDER_REPLICATE)
            noisy = cv2.add(wide, noise[rng.integers(len(noise))])
            video.mux(stream.encode(av.VideoFrame.from_ndarray(noisy)))
        video.mux(stream.encode())
    return path.with_suffix(".part").replace(path)


def opencv_names(video: Path, enrolled: dict[str, np.ndarray]) -> list[str]:
    """Run OpenCV's usual loop on as many frames as `watch` does. Return each visit's name."""
    peer = SFace(argparse.Namespace())
    peer.detector.setScoreThreshold(0.9)

    def embed(picture: np.ndarray) -> Iterator[np.ndarray]:
        peer.detector.setInputSize(picture.shape[1::-1])
        _, faces = peer.detector.detect(picture)
        for face in [] if faces is None else faces:
            crop = peer.aligner.alignCrop(picture, face)
            peer.network.setInput(cv2.dnn.blobFromImage(crop, swapRB=True), "data")
            yield cv2.normalize(peer.network.forward().ravel(), None).ravel()

    gallery = np.stack([next(embed(rgb[..., ::-1].copy())) for rgb in enrolled.values()])
    capture, names, last_seen = cv2.VideoCapture(os.fspath(video)), [], {}
    step = round(capture.get(cv2.CAP_PROP_FPS) * INTERVAL)
    for number in takewhile(lambda _: capture.grab(), count()):
        if number % step:
            continue  # it is decoded, but not converted
        now = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        for cosines in (gallery @ face for face in embed(capture.retrieve()[1])):
            name = list(enrolled)[cosines.argmax()] if cosines.max() > 0.363 else "unknown"
            if now - last_seen.get(name, -np.inf) > LONGEST_GAP:
                names.append(name)
            last_seen[name] = now
    return names


def speed(method: str | None) -> Iterator[list[object]]:
    video, recognizer = full_hd_video(), Recognizer(method=method)
    clips = {clip.parent.name: clip for clip in sorted(DATA.glob("videos/*/*.mkv"))}
    enrolled = {
        name: next(av.open(clip).decode(video=0)).to_ndarray(format="rgb24")
        for name, clip in clips.items()
    }
    for name, picture in enrolled.items():
        recognizer.enroll(picture, name)
    runs: dict[str, Callable[[], list[str]]] = {
        "polarface": lambda: [
            visit.name or "unknown"
            for visit in sorted(recognizer.watch(video), key=lambda visit: visit.start)
        ],
        "OpenCV's loop, at five frames a second": lambda: opencv_names(video, enrolled),
    }
    medians = median_runs([partial(timed, run) for run in runs.values()], repeats=5)
    for label, (wall, cpu, names) in zip(runs, medians, strict=True):
        yield [label, f"{wall:.1f}", f"{cpu:.1f}", " ".join(names)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["strangers", "dark", "speed"])
    parser.add_argument("--method")
    arguments = parser.parse_args()
    if "strangers" in arguments.parts:
        print("Strangers named: expected from one photo / in any frame / announced / in the row\n")
        header = "Set", "Visits", *(f"At {rate}" for rate in RATES), "Cuts missed"
        print_table(header, strangers(arguments.method))
    if "dark" in arguments.parts:
        rows = (dark_pairs(arguments.method, lamp) for lamp in ("A-110E+15", "A+110E+15"))
        print_table(("Lamp", "Pairs", "Two visits", "The stranger named"), rows)
    if "speed" in arguments.parts:
        print_table(("", "Seconds", "CPU seconds", "Visits"), speed(arguments.method))


if __name__ == "__main__":
    main()
