"""Random runs of scan, tag, export, rename and remove, against plain dictionaries."""

import tempfile
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from polarface import Recognizer
from polarface.sightings.archive.xmp import Packet

names = st.sampled_from(["ann", "Zoë"])
photos = st.integers(1, 3)  # each of another person, so that no guess names any
IGNORED = "ignored"


class ArchiveMachine(RuleBasedStateMachine):
    def __init__(self, put):
        super().__init__()
        self.put, self.scratch = put, tempfile.TemporaryDirectory()
        self.root = Path(self.scratch.name).resolve()
        self.places = {}  # photo: its path
        self.tags = {photo: [] for photo in (1, 2, 3)}  # (act, name), the last at the end
        self.erased = set()
        put(self.root / "album/empty.png", None)
        self.recognizer = Recognizer(self.root / "gallery", method="elastic", workers=1)
        self.rearrange_and_scan([1, 2, 3])

    def teardown(self):
        self.recognizer.close()
        self.scratch.cleanup()

    def said(self, photo):
        refused = set()
        for act, name in reversed(self.tags[photo]):
            if act != "not_name":
                return IGNORED if act == "ignore" else None if name in refused else name
            refused.add(name)
        return None

    def is_known(self, name):
        return any(name == own for tags in self.tags.values() for _, own in tags)

    def found(self):
        photo_at = {str(path): photo for photo, path in self.places.items()}
        found = self.recognizer.find() + self.recognizer.find(ignored=True)
        return {photo_at[each.path]: each for each in found}

    @rule(order=st.lists(photos, unique=True, min_size=1))
    def rearrange_and_scan(self, order):
        """Photos swap places, leave and come back. Their sidecars are left behind, and deleted."""
        for path in (self.root / "album").glob("?.png*"):
            path.unlink()
        self.places = {x: self.put(self.root / f"album/{at}.png", x) for at, x in enumerate(order)}
        assert self.recognizer.scan(self.root / "album", force=True).problems == []
        self.erased &= set(order)

    @rule(photo=photos, name=names, act=st.sampled_from(["name", "name", "not_name", "ignore"]))
    def tag(self, photo, name, act):
        if (face := self.found().get(photo)) and (act != "not_name" or self.is_known(name)):
            self.recognizer.tag(face.id, **{act: act == "ignore" or name})
            if self.tags[photo][-1:] != [tag := (act, None if act == "ignore" else name)]:
                self.tags[photo].append(tag)

    @rule(photo=photos)
    def undo(self, photo):
        if face := self.found().get(photo):
            assert self.recognizer.tag(face.id, undo=True) == [face.id] * bool(self.tags[photo])
            del self.tags[photo][-1:]

    @rule(name=names, new_name=names)
    def rename(self, name, new_name):
        if self.is_known(name):
            self.recognizer.rename(name, new_name, merge=True)
            for tags in self.tags.values():
                tags[:] = [(act, new_name if own == name else own) for act, own in tags]

    @rule(name=names)
    def remove(self, name):
        if self.is_known(name):
            theirs = {photo for photo in self.tags if self.said(photo) == name}
            assert self.recognizer.remove(name).sightings == len(theirs)
            self.erased |= theirs & self.places.keys()
            for photo, tags in self.tags.items():
                tags[:] = [] if photo in theirs else [tag for tag in tags if tag[1] != name]

    @rule()
    def export_and_rescan(self):
        self.recognizer.export()
        for photo, path in self.places.items():
            sidecar, name = Path(f"{path}.xmp"), self.said(photo)
            assert sidecar.exists() == (name not in (None, IGNORED))
            if sidecar.exists():
                packet = Packet(sidecar.read_bytes())
                assert [each.name for each in packet.regions()] == packet.keywords() == [name]
        assert {each.status for each in self.recognizer.export()} <= {"unchanged"}
        assert self.recognizer.scan(self.root / "album").read == 0

    @rule()
    def reopen(self):
        self.recognizer.close()
        self.recognizer = Recognizer(self.root / "gallery", method="elastic", workers=1)
        self.recognizer.check()

    @invariant()
    def the_archive_is_the_dictionary(self):
        ignored = {each.id for each in self.recognizer.find(ignored=True)}
        assert {
            photo: IGNORED if face.id in ignored else face.name
            for photo, face in self.found().items()
        } == {photo: self.said(photo) for photo in self.places.keys() - self.erased}
        said = [name for name in map(self.said, self.tags) if name not in (None, IGNORED)]
        taught = {name: count for name, count in self.recognizer.people().items() if count}
        assert taught == {name: said.count(name) for name in said}


def test_an_archive_behaves_as_a_dictionary(put):
    run_state_machine_as_test(
        lambda: ArchiveMachine(put),
        settings=settings(max_examples=8, stateful_step_count=20, phases=[Phase.generate]),
    )
