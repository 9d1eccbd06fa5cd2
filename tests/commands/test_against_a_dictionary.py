"""Random runs of enrol, rename, remove, sync and reopen, against a plain dictionary."""

import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from polarface import Recognizer, UsageError

names = st.sampled_from(["ann", "bob", "Zoë"])
loose_photos = st.integers(0, 1)  # enrolled by name, from outside the synced folder
folder_photos = st.integers(2, 5)


class GalleryMachine(RuleBasedStateMachine):
    def __init__(self, put, template_of):
        super().__init__()
        self.put, self.template_of = put, template_of
        self.scratch = tempfile.TemporaryDirectory()
        self.root = Path(self.scratch.name)
        self.recognizer = Recognizer(self.root / "gallery", workers=1)
        self.recognizer.store.create()
        self.enrolled = {}  # photo: name
        self.in_folder = {}  # photo: its file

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

    @rule(
        places=st.dictionaries(st.tuples(names, st.integers(0, 1)), folder_photos, min_size=1),
        dry_run=st.booleans(),
    )
    def rearrange_the_folder_and_sync(self, places, dry_run):
        folder = self.root / "photos"
        wanted = {photo: folder / name / f"{slot}.png" for (name, slot), photo in places.items()}
        for _, path in self.in_folder.items() - wanted.items():
            path.unlink()
        for photo, path in wanted.items() - self.in_folder.items():
            self.put(path, photo)
        self.in_folder = wanted

        results = self.recognizer.enroll(folder, sync=True, dry_run=dry_run)

        assert not any(result.refused for result in results)
        if not dry_run:
            self.enrolled = {photo: name for photo, name in self.enrolled.items() if photo < 2}
            self.enrolled |= {photo: path.parent.name for photo, path in wanted.items()}

    @rule()
    def reopen(self):
        self.recognizer.close()
        self.recognizer = Recognizer(self.root / "gallery", workers=1)
        self.recognizer.check()

    @invariant()
    def the_gallery_is_the_dictionary(self):
        assert self.recognizer.people() == Counter(self.enrolled.values())
        assert stored(self.recognizer) == {
            self.template_of(photo): name for photo, name in self.enrolled.items()
        }


def stored(recognizer):
    snapshot = recognizer.store.snapshot(recognizer.searcher().derivation)
    rows = zip(snapshot.entries(range(len(snapshot))), snapshot.codes, strict=True)
    return {(entry.template, code.tobytes()): entry.name for entry, code in rows}


def test_a_gallery_behaves_as_a_dictionary(put, picture):
    @cache
    def template_of(photo):
        with Recognizer() as alone:
            alone.enroll(picture(photo), "anyone")
            return next(iter(stored(alone)))

    run_state_machine_as_test(
        lambda: GalleryMachine(put, template_of), settings=settings(stateful_step_count=20)
    )
