"""What renaming, moving and removing in the gallery do to the sightings."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from polarface.gallery.catalogue import Catalogue
from polarface.gallery.records import StoredFace
from polarface.sightings.guesses.staleness import forget_examples
from polarface.sightings.names import key_of, resolve
from polarface.sightings.store.contents import Changes
from polarface.sightings.store.schema import Act, Kind, Source


def rename(changes: Changes, name: str, new_name: str) -> None:
    """Rename a person, or merge them into one who has the new name."""
    old, new = changes.person(name), changes.person(new_name)
    changes.header.gallery = None
    if old and not new:
        changes.header.people[old] = new_name
    elif old and old != new:
        for people in changes.tags["person"], changes.faces["imported"]:
            people[people == old] = new
        changes.examples["person"][changes.examples["person"] == old] = 0


def move(changes: Changes, moved: Sequence[StoredFace], name: str) -> None:
    """Giving an example to another person corrects the sighting that it came from."""
    keys, faces = [key_of(face.id) for face in moved], changes.faces
    taught = np.flatnonzero(faces["teaches"] & np.isin(faces["example"], keys))
    changes.add_tags(taught, Act.NAME, changes.add_person(name))
    changes.examples["person"][np.isin(changes.examples["key"], keys)] = 0
    changes.header.gallery = None


def retire(changes: Changes, dropped: Sequence[StoredFace]) -> None:
    """An example that is removed is not taught again. Its tag stays."""
    keys = [key_of(face.id) for face in dropped]
    changes.faces["teaches"] &= ~np.isin(changes.faces["example"], keys)
    forget_examples(changes, np.array(keys, np.uint64))
    changes.header.gallery = None


def erase(changes: Changes, name: str) -> tuple[int, list[Source]]:
    """Erase a person's sightings, guessed ones too, and every mention of them.

    Return how many sightings that was, and the photos whose XMP may name the person.
    """
    if not (person := changes.person(name)):
        return 0, []
    faces, is_theirs = changes.faces, resolve(changes).person == person
    is_imported = faces["imported"] == person
    is_mentioned = is_theirs | is_imported
    is_mentioned[changes.tags["face"][changes.tags["person"] == person]] = True
    mentioned = faces[is_mentioned & (faces["kind"] == Kind.PHOTO)]
    photos = [changes.sources[number] for number in np.unique(mentioned["source"]).tolist()]
    faces["imported"][is_imported] = 0
    changes.tags = changes.tags[changes.tags["person"] != person]
    changes.erase(np.flatnonzero(is_theirs))
    forget_examples(changes, changes.examples["key"][changes.examples["person"] == person])
    changes.header.gallery = None
    return int(is_theirs.sum()), [each for each in photos if each.exported or each.regions]


def follow_renames(changes: Changes, catalogue: Catalogue) -> None:
    """Rename each person whose enrolled faces have all gone to one name that is new here.

    That is what a sync of a renamed subfolder does, or a gallery from a backup.
    """
    now = {key_of(face.id): face.name for face in catalogue.faces()}
    taught = set(changes.faces["example"].tolist())
    enrolled, all_faces = defaultdict(set), defaultdict(set)
    for key, person in changes.examples[["key", "person"]].tolist():
        if person and key in now:
            all_faces[person].add(now[key])
            if key not in taught:
                enrolled[person].add(now[key])
    for person, names in (all_faces | enrolled).items():
        if len(names) == 1 and not changes.person(name := names.pop()):
            changes.header.people[person] = name
