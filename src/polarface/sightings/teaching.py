"""Confirmed faces as the gallery's examples.

The store says which faces teach, and the gallery is made to agree. So a kill between the two
commits, or a gallery from a backup, is mended at the next use.
"""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from polarface.arrays import Numbers
from polarface.detection.face import SURE
from polarface.enrolment.preparation import Prepared, prepare_face
from polarface.enrolment.screening import Newcomer, Screener
from polarface.gallery.catalogue import Catalogue
from polarface.gallery.editor import Editor
from polarface.gallery.records import Origin, StoredFace, new_id
from polarface.sightings.guesses.guesser import Guesser
from polarface.sightings.names import Mask, key_of, stated
from polarface.sightings.people import follow_renames
from polarface.sightings.store.contents import Changes, Contents
from polarface.sightings.store.schema import Stage
from polarface.sightings.store.sketches import products
from polarface.workers.threads import run_job

MOST_EXAMPLES = 20
"""Of one person, from sightings. The photos that were enrolled are not counted or touched."""
_MOST_AT_ONCE = 6  # for one person, after a tag: each costs a description and a search
_GOOD_QUALITY = 4.0


class Teacher:
    def __init__(self, guesser: Guesser) -> None:
        self._store, self._searcher = guesser.store, guesser.searcher
        self._guesser, self._matcher = guesser, guesser.matcher
        self._prepared: dict[int, Prepared] = {}

    def choose(self, *, trusted: Collection[int] = (), most: int = _MOST_AT_ONCE) -> None:
        """Decide which of the newly confirmed faces teach.

        A face that is not `trusted` passes the checks on enrolment first: a choice for variety
        would otherwise favour the one stranger among many faces.
        """
        with self._store.reading() as contents:
            person = stated(contents)[0]
            offered = _candidates(contents, person)
            names = {id: contents.header.people[person[id]] for id in offered.tolist()}
            wanted = [
                id
                for each in np.unique(person[offered])
                for id in _varied(contents, offered[person[offered] == each], person == each, most)
            ]
        if not len(offered):
            return
        self._prepare(wanted)
        accepted = [id for id in wanted if id in trusted]
        accepted += run_job(self._screened, {id: names[id] for id in wanted if id not in trusted})
        with self._store.editing() as changes:
            now = stated(changes)[0]
            changes.faces["offered"][offered[now[offered] == person[offered]]] = True
            changes.faces["teaches"][[id for id in accepted if now[id] == person[id]]] = True
            for each in np.unique(now[accepted]):
                _thin_out(changes, np.flatnonzero(changes.faces["teaches"] & (now == each)))
            changes.header.gallery = None

    def align(self) -> None:
        """Make the gallery hold the faces that teach, under their names, and no other sightings."""
        gallery = self._searcher.store
        with gallery.reading() as catalogue, self._store.reading() as contents:
            held = [key_of(face.id) for face in catalogue.faces()]
            faces = contents.faces
            lacking = np.flatnonzero(faces["teaches"] & ~np.isin(faces["example"], held))
        self._prepare(lacking.tolist())
        with gallery.editing() as editor, self._store.editing() as changes:
            follow_renames(changes, editor)
            self._write(changes, editor)

    def _write(self, changes: Changes, editor: Editor) -> None:
        faces, person = changes.faces, stated(changes)[0]
        faces["teaches"] &= person > 0
        held = {key_of(face.id): face for face in editor.faces()}
        for id in np.flatnonzero(faces["teaches"]).tolist():
            name = changes.header.people[person[id]]
            if face := held.get(int(faces["example"][id])):
                if face.name != name:
                    editor.move(face, name)
            elif id in self._prepared:
                record = self._prepared[id].record
                faces["example"][id] = key_of(new_id(record.digest))
                if not editor.face_with(record.digest):
                    editor.add(name, record, [Origin("", b"", named=True)])
        for face in _retired(changes, editor):
            editor.drop(face, keep_person=changes.person(face.name) in person[person > 0])

    def _prepare(self, ids: list[int]) -> None:
        new = [id for id in ids if id not in self._prepared]
        prepared = self._guesser.map_stored(lambda x, _: prepare_face(x, "", self._matcher), new)
        self._prepared.update(prepared)

    def _screened(self, names: dict[int, str]) -> list[int]:
        by_name = defaultdict(list)
        for id in sorted(names.keys() & self._prepared.keys()):
            probe = self._prepared[id].probe
            named = probe._replace(member=probe.member._replace(name=names[id]))
            by_name[names[id]].append(Newcomer(id, "", named))
        with self._searcher.store.reading() as catalogue, self._store.reading() as contents:
            leaving = {face.id for face in _retired(contents, catalogue)}
        screener, passed = Screener(self._searcher, self._matcher, leaving), []
        for newcomers in by_name.values():
            screener.names_to_defer(newcomers)
            refused = screener.refusals(newcomers)
            passed += [each.position for each in newcomers if each.position not in refused]
        return passed


def _retired(contents: Contents, catalogue: Catalogue) -> list[StoredFace]:
    """Return the gallery's faces that come from sightings which no longer teach."""
    keys = contents.faces["example"]
    retired = set(np.setdiff1d(keys, keys[contents.faces["teaches"]]).tolist())
    return [face for face in catalogue.faces() if key_of(face.id) in retired]


def _candidates(contents: Contents, person: Numbers) -> Numbers:
    faces = contents.faces
    is_fit = (faces["confidence"] >= SURE) & (contents.guesses["stage"] > Stage.UNDESCRIBED)
    return np.flatnonzero(is_fit & (person > 0) & ~(faces["pet"] | faces["offered"]))


def _varied(contents: Contents, offered: Numbers, is_theirs: Mask, most: int) -> list[int]:
    """Return good faces, each the least like the person's examples and those chosen before it."""
    quality = contents.faces["quality"]
    teaching = np.flatnonzero(contents.faces["teaches"] & is_theirs)
    best = int(offered[quality[offered].argmax()])
    chosen = [] if len(teaching) else [best]  # however poor: it is all that there is
    good = offered[quality[offered] >= _GOOD_QUALITY]
    good = np.setdiff1d(good, [*teaching, *chosen]).astype(np.intp)
    vectors = contents.vectors[good]
    known = contents.vectors[teaching if len(teaching) else np.array(chosen)]
    likeness = products(vectors, known).max(axis=1)
    for _ in range(min(most - len(chosen), len(good))):
        place = int(likeness.argmin())
        chosen.append(int(good[place]))
        likeness = np.maximum(likeness, products(vectors, vectors[place]))
        likeness[place] = np.inf
    return chosen


def _thin_out(changes: Changes, ids: Numbers) -> None:
    """While a person has too many examples, retire the poorer of the two that are most alike."""
    vectors = changes.vectors[ids]
    likeness = products(vectors, vectors)
    np.fill_diagonal(likeness, -np.inf)
    for _ in range(len(ids) - MOST_EXAMPLES):
        pair = np.unravel_index(likeness.argmax(), likeness.shape)
        poorer = min(pair, key=lambda place: changes.faces["quality"][ids[place]])
        changes.faces["teaches"][ids[poorer]] = False
        likeness[poorer] = likeness[:, poorer] = -np.inf
