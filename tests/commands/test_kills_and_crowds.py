"""Real processes that are killed, or that use one gallery at the same time."""

import multiprocessing
import random
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from polarface import Recognizer
from polarface.enrolment import enroller

pytestmark = pytest.mark.usefixtures("built_in_method")


def enroll_eagerly(gallery, folder, started, sync=False):
    enroller.BATCH_SECONDS = 0  # a commit for each person, for kills and readers to fall between
    started.send(True)
    results = Recognizer(gallery, method="elastic", workers=1).enroll(folder, sync=sync)
    assert not any(result.refused for result in results)


def watch(gallery, photo, stop):
    recognizer = Recognizer(gallery, method="elastic")
    seen = {}
    while not stop.wait(0.01):
        before, seen = seen, recognizer.people()
        assert before.keys() <= seen.keys()
        assert set(seen.values()) == {2}
        assert recognizer.identify(photo)[0].name == "person 0"


@pytest.fixture
def fill(put, tmp_path):
    """Make a folder with two photos of each of these people."""

    def make(name, people):
        for person in people:
            for seed in (0, 1):
                put(tmp_path / name / f"person {person}/{seed}.png", person, seed)
        return tmp_path / name

    return make


@pytest.fixture
def start_enrolling(processes):
    def start(gallery, folder, sync=False):
        receiver, sender = processes.Pipe(duplex=False)
        process = processes.Process(target=enroll_eagerly, args=(gallery, folder, sender, sync))
        process.start()
        sender.close()
        receiver.recv()
        return process

    return start


def whole_people(gallery):
    if not gallery.exists():
        return set()
    with Recognizer(gallery) as recognizer:
        recognizer.check()
        people = recognizer.people()
    assert set(people.values()) <= {2}
    return {int(name.split()[1]) for name in people}


@pytest.mark.parametrize(("sync", "kills"), [(False, 30), (True, 15)])
def test_a_killed_enrolment_keeps_its_commits_and_can_be_finished(
    sync, kills, fill, gallery, start_enrolling, tmp_path
):
    wanted, earlier = {0, 1, 2}, tmp_path / "earlier.gallery"
    if sync:  # person 9 is enrolled, and has left the folder
        Recognizer(earlier).enroll(fill("photos", [0, 9]))
        shutil.rmtree(tmp_path / "photos/person 9")
    folder = fill("photos", wanted)

    def begin_again():
        gallery.unlink(missing_ok=True)
        if sync:
            shutil.copy(earlier, gallery)
        return whole_people(gallery)

    begin_again()
    process, began = start_enrolling(gallery, folder, sync), time.monotonic()
    process.join()
    duration = time.monotonic() - began
    rng, committed, stages = random.Random(0), begin_again(), set()

    while kills or process.exitcode != 0:
        process = start_enrolling(gallery, folder, sync)
        process.join(rng.uniform(0, duration) if kills else None)
        process.kill()
        process.join()
        before, committed = committed, whole_people(gallery)
        assert before & wanted <= committed
        assert committed >= wanted or not sync or 9 in committed
        if process.exitcode == -signal.SIGKILL:
            kills -= 1
            stages.add(len(committed))
            if len(stages) == 1:  # the machine may be busier than when the run was timed
                duration *= 1.15
        else:
            assert (process.exitcode, committed) == (0, wanted)
            assert b"person 9" not in gallery.read_bytes()
            committed = begin_again()

    assert len(stages) > 1  # the kills fell at different stages of the work


def test_two_writers_and_three_readers_lose_nothing(fill, gallery, processes, start_enrolling):
    Recognizer(gallery).enroll(fill("first", [0]))
    folders = fill("left", range(1, 8)), fill("right", range(4, 11))  # four people are in both
    stop, photo = processes.Event(), folders[0].with_name("first") / "person 0/0.png"
    readers = [processes.Process(target=watch, args=(gallery, photo, stop)) for _ in range(3)]
    for reader in readers:
        reader.start()

    writers = [start_enrolling(gallery, folder) for folder in folders]
    for writer in writers:
        writer.join()
    stop.set()
    for reader in readers:
        reader.join()

    assert [process.exitcode for process in writers + readers] == [0] * 5
    assert whole_people(gallery) == set(range(11))


def test_writers_may_race_to_make_the_gallery(fill, gallery, start_enrolling):
    folders = [fill(f"folder {person}", [person]) for person in range(4)]

    with ThreadPoolExecutor(4) as pool:
        for writer in pool.map(lambda folder: start_enrolling(gallery, folder), folders):
            writer.join()

    assert whole_people(gallery) == set(range(4))


def remove(gallery, name):
    Recognizer(gallery).remove(name)


def test_a_person_removed_by_another_process_stops_matching_at_once(
    enrolled, gallery, picture, processes
):
    assert enrolled.identify(picture(2))[0].name == "bob"

    process = processes.Process(target=remove, args=(gallery, "bob"))
    process.start()
    process.join()

    (face,) = enrolled.identify(picture(2))
    assert face.status == "unknown"
    assert "bob" not in {candidate.name for candidate in face.candidates}


def test_one_recognizer_serves_several_threads(enrolled, picture):
    def come_and_go(person):
        for _ in range(3):
            enrolled.enroll(picture(person), f"guest {person}")
            names = [face.name for face in enrolled.identify([picture(person), picture(1)])]
            assert names == [f"guest {person}", "ann"]
            enrolled.remove(f"guest {person}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(come_and_go, range(4, 8)))

    enrolled.check()
    assert enrolled.people() == {"ann": 2, "bob": 1, "cat": 1}


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("start_method", multiprocessing.get_all_start_methods()[:2])
def test_a_pool_can_identify_while_a_thread_does(start_method, gallery, folder):
    photos = sorted(folder.glob("*/0.png"))
    stop = threading.Event()

    def keep_identifying():
        while not stop.wait(0.001):
            recognizer.identify(photos[0])

    with Recognizer(gallery, method="elastic") as recognizer, ThreadPoolExecutor(1) as thread:
        recognizer.enroll(folder)
        busy = thread.submit(keep_identifying)
        try:
            with multiprocessing.get_context(start_method).Pool(2) as pool:
                stop.set()
                results = pool.map_async(recognizer.identify, photos).get(timeout=120)
        finally:
            stop.set()
        busy.result()

    assert [face.name for (face,) in results] == ["ann", "bob", "cat"]
