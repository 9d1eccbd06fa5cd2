"""Random runs of enrol, rename, move, remove, sync and reopen, against a plain dictionary."""

import tempfile
from collections import Counter
from functools import cache, partial
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from stores import Hashing, snapshot_of

from polarface import Recognizer, UsageError

OTHER = Hashing("other", template_bytes=8, code_bytes=8)

names = st.sampled_from(["ann", "bob", "Zoë"])
loose_photos = st.integers(0, 1)  # enrolled by name, from outside the synced folder
folder_photos = st.integers(2, 5)


class GalleryMachine(RuleBasedStateMachine):
    def __init__(self, put, template_of):
        super().__init__()
        self.put, self.template_of = put, template_of
        self.scratch = tempfile.TemporaryDirectory()
        self.root = Path(self.scratch.name)
        self.recognizer = Recognizer(self.root / "gallery", method="elastic", workers=1)
        self.recognizer.store.create()
        self.enrolled = {}  # photo: name
        self.ids = {}  # photo: the id that it was first given
        self.folder = self.root / "photos"
        self.in_folder = {}  # place: the photo there, or None for a broken file
        self.synced = {}  # enrolled photo: its place, and earlier ones that hold a broken file

    def teardown(self):
        self.recognizer.close()
        self.scratch.cleanup()

    @rule(photo=loose_photos, name=names)
    def enrol(self, photo, name):
        (result,) = self.recognizer.enroll(self.put(self.root / f"{photo}.png", photo), name)
        assert result.refused == (self.enrolled.setdefault(photo, name) != name)

    @rule(name=names, new_name=names)
    def rename(self, name, new_name):
        if name not in self.enrolled.values():
            with pytest.raises(UsageError):
                self.recognizer.rename(name, new_name, merge=True)
            return
        self.recognizer.rename(name, new_name, merge=True)
        self.enrolled |= {photo: new_name for photo, own in self.enrolled.items() if own == name}

    @rule(name=names)
    def remove(self, name):
        if name in self.enrolled.values():
            self.recognizer.remove(name)
            self.enrolled = {photo: own for photo, own in self.enrolled.items() if own != name}

    @rule(photo=loose_photos | folder_photos)
    def remove_photo(self, photo):
        if photo in self.enrolled:
            self.recognizer.remove(self.enrolled.pop(photo), self.put(self.root / "copy", photo))

    @rule(photo=loose_photos | folder_photos, name=names)
    def move(self, photo, name):
        if photo in self.enrolled:
            self.recognizer.move(self.enrolled[photo], self.ids[photo], name)
            self.enrolled[photo] = name

    @rule(
        files=st.dictionaries(
            st.tuples(names, st.integers(0, 1)), st.none() | folder_photos, min_size=1
        ),
        dry_run=st.booleans(),
        force=st.booleans(),
    )
    def rearrange_the_folder_and_sync(self, files, dry_run, force):
        places = {photo: place for place, photo in files.items() if photo is not None}
        self.arrange(
            {place: photo for place, photo in files.items() if photo is None}
            | {place: photo for photo, place in places.items()}
        )
        before = {photo: name for photo, name in self.enrolled.items() if photo >= 2}
        filed = {name for name, _ in self.in_folder}
        after = {
            (name, places[photo][0] if photo in places else name)
            for photo, name in before.items()
            if photo in places or name in filed or self.synced[photo] & self.in_folder.keys()
        }
        staying = min(len({old for old, _ in after}), len({new for _, new in after}))
        broken = {place for place, photo in self.in_folder.items() if photo is None}
        gone = Counter(before[photo] for photo in self.leaving(places, broken))
        new = Counter(name for photo, (name, _) in places.items() if photo not in before)
        lost = (gone - new).total()
        is_slip = 2 * staying < len(set(before.values())) or 2 * lost > len(before)
        sync = partial(self.recognizer.enroll, self.folder, sync=True, dry_run=dry_run, force=force)

        if is_slip and not force:
            with pytest.raises(UsageError, match="nothing was changed"):
                sync()
            return
        refused = [each for each in sync() if each.refused]

        assert [each.status for each in refused] == ["unreadable"] * len(broken)
        if not dry_run:
            self.follow(places, broken)

    def arrange(self, files):
        for name, slot in self.in_folder.keys() - files.keys():
            (self.folder / name / f"{slot}.png").unlink()
        for (name, slot), photo in files.items() - self.in_folder.items():
            path = self.put(self.folder / name / f"{slot}.png", photo)
            if photo is None:
                path.write_bytes(b"half a download")
        self.in_folder = files

    def leaving(self, places, broken):
        """A photo that has left goes, unless a broken file has its place or replaces them all."""
        absent = self.enrolled.keys() - places.keys()
        left = {photo for photo in absent if photo >= 2 and not self.synced[photo] & broken}
        others = {self.enrolled[photo] for photo in absent - left}
        spared = {name for name, _ in broken} - others - {name for name, _ in places.values()}
        return {photo for photo in left if self.enrolled[photo] not in spared}

    def follow(self, places, broken):
        for photo in self.leaving(places, broken):
            del self.enrolled[photo]
        kept = {photo: self.synced[photo] & broken for photo in self.enrolled if photo >= 2}
        kept |= {photo: kept.get(photo, set()) | {place} for photo, place in places.items()}
        self.enrolled |= {photo: name for photo, (name, _) in places.items()}
        self.synced |= {photo: own for photo, own in kept.items() if own}

    @rule()
    def derive_for_another_matcher(self):
        snapshot = snapshot_of(self.recognizer.store, OTHER)
        faces = snapshot.faces(range(len(snapshot)))
        assert snapshot.codes.tobytes() == b"".join(OTHER.derive(face)[1] for face in faces)

    @rule()
    def reopen(self):
        self.recognizer.close()
        self.recognizer = Recognizer(self.root / "gallery", method="elastic", workers=1)
        self.recognizer.check()

    @invariant()
    def the_gallery_is_the_dictionary(self):
        assert self.recognizer.people() == Counter(self.enrolled.values())
        held = stored(self.recognizer)
        assert len(held) == len(self.enrolled)
        self.ids = {photo: self.ids[photo] for photo in self.ids.keys() & self.enrolled.keys()}
        for photo, name in self.enrolled.items():
            entry = held[self.template_of(photo)]
            assert (entry.name, entry.id) == (name, self.ids.setdefault(photo, entry.id))


def stored(recognizer):
    snapshot = recognizer.searcher().index().gallery
    rows = zip(snapshot.entries(range(len(snapshot))), snapshot.codes, strict=True)
    return {(entry.template, code.tobytes()): entry for entry, code in rows}


def test_a_gallery_behaves_as_a_dictionary(put, picture):
    @cache
    def template_of(photo):
        with Recognizer(method="elastic") as alone:
            alone.enroll(picture(photo), "anyone")
            return next(iter(stored(alone)))

    run_state_machine_as_test(
        lambda: GalleryMachine(put, template_of),
        settings=settings(stateful_step_count=20, phases=[Phase.generate]),
    )
