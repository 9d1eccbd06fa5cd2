"""A reader's home folder, with the files that the examples name. Its people are rendered."""

import shutil
import socket
import sys

import av
import numpy as np
import pytest
from PIL import Image

import polarface
from polarface import models

ANN, BOB, CAT, GUS, DAN, EVE, FAY, STRANGER = range(1, 9)
ENROLLED = {"Ann": ANN, "Bob": BOB, "Cat": CAT, "Gus": GUS}


def write_photos(folder, picture):
    def save(name, *people, seed=0):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pixels = np.hstack([picture(person, seed) for person in people])
        Image.fromarray(pixels).save(folder / name, quality=95)

    labels = ["path,name,camera"]
    for name, person in ENROLLED.items():
        save(f"people/{name}.jpg", person)
        save(f"badges/{name}.jpg", person)
        save(f"door/{name}/monday.jpg", person, seed=1)
        for seed, stem in enumerate(["beach", "blurred", "office", "party", "walk"]):
            save(f"photos/{name}/{stem}.jpg", person, seed=seed)
            labels.append(f"photos/{name}/{stem}.jpg,{name},{'door' if seed % 2 else 'office'}")
    (folder / "labels.csv").write_text("\n".join(labels))
    for seed, people in enumerate([(ANN, BOB), (ANN,), (DAN,), (DAN,), (DAN, EVE), (EVE,)], 1):
        save(f"Pictures/{seed}.jpg", *people, seed=seed)
    for seed, person in enumerate([DAN, DAN, DAN, EVE]):
        save(f"archive/{seed}.jpg", person, seed=seed)
    save("new/lake.jpg", ANN, DAN, seed=7)
    save("today/noon.jpg", BOB, seed=5)
    save("team.jpg", EVE, FAY)
    save("IMG_0412.jpg", DAN)
    save("badge.jpg", ANN)
    save("door.jpg", ANN, seed=5)
    picture(ANN).resize((80, 100), box=(100, 45, 220, 195)).save(folder / "crop.png")


def write_video(path, picture):
    with av.open(path, "w") as video:
        stream = video.add_stream("mpeg4", 5, width=320, height=240, bit_rate=2_000_000)
        for person in [ANN] * 13 + [None] * 8 + [STRANGER] * 9:
            video.mux(stream.encode(av.VideoFrame.from_image(picture(person, 5).convert("RGB"))))
        video.mux(stream.encode())


@pytest.fixture(scope="session")
def home(pretrained, picture, tmp_path_factory):
    """Both galleries know the people of `ENROLLED`."""
    folder = tmp_path_factory.mktemp("home")
    write_photos(folder, picture)
    write_video(folder / "door.mp4", picture)
    (folder / "my_models.py").write_text("from sklearn.svm import SVC\npipeline = SVC()\n")
    models.fetch(folder / ".models")
    with polarface.Recognizer(folder / "staff.gallery") as recognizer:
        recognizer.enroll(folder / "people")
    shutil.copy(folder / "staff.gallery", folder / "family.gallery")
    return folder


@pytest.fixture
def at_home(home, tmp_path, monkeypatch):
    """A copy of `home` as the current and the home folder, with Python's sockets blocked."""

    def refuse(*_, **__):
        pytest.fail("an example used the network")

    folder = shutil.copytree(home, tmp_path / "home")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("POLARFACE_MODELS", str(home / ".models"))
    monkeypatch.setattr(sys, "path", [*sys.path])  # `evaluate` adds the current folder
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    for method in "connect", "connect_ex", "sendto":
        monkeypatch.setattr(socket.socket, method, refuse)
