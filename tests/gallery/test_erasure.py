import os
import random
import stat
from pathlib import Path
from string import ascii_letters

import numpy as np
from stores import Hashing, add, snapshot_of

from polarface.gallery import lookup
from polarface.gallery.catalogue import face_keys
from polarface.gallery.records import Derived, Origin
from polarface.gallery.schema import pack

B_TREE_PAGE_TYPES = {2, 5, 10, 13}


def words(content, shifts=(0,)):
    """Cut into 8-byte words. Any remnant of 15 bytes holds one whole."""
    cuts = [np.frombuffer(content, np.uint64, (len(content) - at) // 8, at) for at in shifts]
    return np.concatenate(cuts)


def test_no_piece_of_a_removed_person_is_left(store, path, record):
    """Rows that come, change and go in random order make SQLite shuffle its pages.

    That leaves stale copies only now and then, and only in b-tree pages, so those must never hold
    anything of anyone.
    """
    rng = random.Random(0)
    first, second = Hashing(template_bytes=99), Hashing("second", template_bytes=48)
    secrets, kept = {}, []

    def text():
        return "".join(rng.choices(ascii_letters, k=rng.randrange(16, 160)))

    def add(editor, seed):
        name, origin, each = text(), Origin(text(), rng.randbytes(32)), record(seed, (8, 8), first)
        face = editor.add(name, each, [origin])
        other = Derived(second.id, *second.derive(editor.picture(face)))
        editor.put_derived(face, other)
        hashes = (lookup._hash(key).to_bytes(8, "little") for key in face_keys(face))
        texts = (name, origin.path, origin.digest.hex()[:32], face.id[:8])
        pixels = each.picture[64:-24]  # without what every PNG shares
        secrets[name] = [*map(str.encode, texts), *hashes, pixels, *each.derived[1:], *other[1:]]
        kept.append(name)

    def take():
        return kept.pop(rng.randrange(len(kept)))

    store.create()
    for seeds in np.arange(3000).reshape(30, -1).tolist():
        with store.editing() as editor:
            for seed in seeds:
                add(editor, seed)
                if rng.random() < 0.4:
                    editor.drop(*editor.faces_of(take()))
                elif rng.random() < 0.3:
                    old, new = take(), text()
                    editor.move(*editor.faces_of(old), new)
                    secrets[old], secrets[new] = secrets[old][:1], [new.encode(), *secrets[old][1:]]
                    kept.append(new)

    with store.editing() as editor:
        for _ in range(len(kept) // 2):
            editor.drop(*editor.faces_of(take()))

    def traced_in(pages):
        left = np.sort(words(b"".join(page.strip(b"\0") for page in pages), shifts=range(8)))
        return {
            name
            for name, parts in secrets.items()
            for sought in [np.concatenate([words(part) for part in parts])]
            if (np.searchsorted(left, sought) != np.searchsorted(left, sought, "right")).any()
        }

    pages = np.frombuffer(b"".join(map(Path.read_bytes, path.parent.iterdir())), "V4096").tolist()
    assert traced_in(pages) == set(kept)
    assert traced_in(page for page in pages if page[0] in B_TREE_PAGE_TYPES) == set()
    assert len(snapshot_of(store, first)) == len(kept)


def test_a_removal_empties_the_search_index(store, path, record):
    add(store, [("ann", record(0))])
    with store.editing() as editor:
        editor._execute("INSERT INTO search_index VALUES (1, 0, ?)", [pack(b"centroids", 1, 0)])
    assert b"centroids" in path.read_bytes()

    with store.editing() as editor:
        editor.drop(*editor.faces_of("ann"))

    assert b"centroids" not in path.read_bytes()


def test_a_removal_changes_as_few_pages_at_any_size(store, path, record):
    def pages_changed_by_removing(name):
        before = np.frombuffer(path.read_bytes(), "V4096")
        with store.editing() as editor:
            editor.drop(*editor.faces_of(name))
        return (np.frombuffer(path.read_bytes(), "V4096")[: len(before)] != before).sum()

    add(store, ((f"person {seed}", record(seed)) for seed in range(20)))
    small = pages_changed_by_removing("person 3")
    add(store, ((f"person {seed}", record(seed)) for seed in range(20, 600)))

    assert pages_changed_by_removing("person 4") < 2 * small


def test_the_gallery_and_its_journal_are_for_their_owner_alone(store, path, record):
    def modes():
        return {file.name: stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()}

    umask = os.umask(0)
    try:
        add(store, [("ann", record(0))])
        with store.editing() as editor:
            editor.drop(*editor.faces_of("ann"))
            assert modes() == {path.name: 0o600, f"{path.name}-journal": 0o600}
    finally:
        os.umask(umask)

    assert modes() == {path.name: 0o600}
