import os
import random
import stat
from string import ascii_letters

import numpy as np

from polarface.gallery.store import Store
from polarface.sources.origins import Origin


def words(content, shifts=(0,)):
    """Cut into 8-byte words. Any remnant of 15 bytes holds one whole."""
    cuts = [np.frombuffer(content, np.uint64, (len(content) - at) // 8, at) for at in shifts]
    return np.concatenate(cuts)


def test_no_piece_of_a_removed_person_is_left(store, path, hashing, record):
    """Rows of uneven size, removed in random order, make SQLite shuffle its pages.

    At this size its `secure_delete` alone leaves a few names behind.
    """
    rng = random.Random(0)
    secrets = {}

    def text():
        return "".join(rng.choices(ascii_letters, k=rng.randrange(16, 160)))

    store.create()
    with store.editing() as editor:
        for seed in range(2000):
            name, file = text(), text()
            each, digest = record(seed)._replace(template=rng.randbytes(99)), rng.randbytes(32)
            editor.attach(editor.add(name, each), Origin(file, digest, "", ""))
            pixels = each.png[60:-12]  # past the header that every PNG shares
            parts = (name.encode(), file.encode(), digest, pixels, each.template, each.code)
            secrets[name] = np.concatenate([words(part) for part in parts])
    reader = Store(path, hashing())
    reader.snapshot()
    removed = rng.sample(sorted(secrets), 1000)

    with store.editing() as editor:
        for name in removed:
            editor.drop(*editor.faces_of(name))
    store.close()  # as if killed here: the erasure that is owed is recorded in the file
    store.erase_removed()

    content = b"".join(file.read_bytes() for file in path.parent.iterdir())
    left = np.sort(words(content, shifts=range(8)))
    traced = {
        name
        for name, sought in secrets.items()
        if (np.searchsorted(left, sought) != np.searchsorted(left, sought, "right")).any()
    }
    assert traced == secrets.keys() - removed
    assert len(reader.snapshot()) == 1000
    reader.close()


def test_the_gallery_and_its_journal_are_for_their_owner_alone(store, path, record):
    def modes():
        return {file.name: stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()}

    umask = os.umask(0)
    try:
        store.add([("ann", record(0))])
        with store.editing() as editor:
            editor.drop(*editor.faces_of("ann"))
            assert modes() == {path.name: 0o600, f"{path.name}-journal": 0o600}
        store.erase_removed()
    finally:
        os.umask(umask)

    assert modes() == {path.name: 0o600}
