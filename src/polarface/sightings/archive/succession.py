"""Keeping what a person said when a photo is edited, copied or deleted."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from polarface.arrays import Numbers
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.matcher import StagedMatcher
from polarface.search.pairs import Comparable
from polarface.sightings.archive.pairing import pair_up
from polarface.sightings.names import Mask, stated
from polarface.sightings.store.contents import Changes, Contents
from polarface.sightings.store.file import SightingStore
from polarface.sightings.store.schema import Kind
from polarface.sightings.tagging import reconsider
from polarface.sources.areas import Area


def same_faces(
    store: SightingStore, matcher: StagedMatcher[Any], successors: Sequence[tuple[int, int]]
) -> list[tuple[int, int]]:
    """Given pairs of sources, return each named or tagged face of the first with its match."""
    with store.reading() as contents:
        is_said, order = _is_said(contents), np.argsort(contents.faces["source"], kind="stable")
        sources = contents.faces["source"][order]

    def faces_in(source: int) -> Numbers:
        return order[
            slice(*np.searchsorted(sources, np.array([source, source + 1], sources.dtype)))
        ]

    pairs = []
    for old, new in successors:
        ids = faces_in(old)
        if len(said := ids[is_said[ids]]):
            pairs += _matches(store, matcher, said.tolist(), faces_in(new).tolist())
    return pairs


def _matches(
    store: SightingStore, matcher: StagedMatcher[Any], said: list[int], found: list[int]
) -> list[tuple[int, int]]:
    """Go by place in the same picture. In another, which may be cropped or turned, by the score."""
    with store.reading() as contents:
        said, found = ([x for x in ids if contents.faces["source"][x]] for ids in (said, found))
        places = pair_up(*([_area(contents, id) for id in ids] for ids in (said, found)))
        placed = {said[old]: found[new] for old, new in places.items()}
        pictures = contents.pictures
        pairs = {old: new for old, new in placed.items() if pictures[old] in (b"", pictures[new])}
        left = (
            [id for id in said if id not in pairs and contents.has_picture(id)],
            [id for id in found if id not in pairs.values() and contents.has_picture(id)],
        )
        faces = {id: contents.face(id) for ids in left for id in ids} if all(left) else {}
    own = {id: Comparable.of(matcher, matcher.describe(x.aligned)) for id, x in faces.items()}
    scored = [
        (score, old, new)
        for old in (left[0] if own else [])
        for new, score in zip(left[1], own[old].scores([own[id] for id in left[1]]), strict=True)
        if score > own[old].threshold(DEFAULT_FALSE_ACCEPT / 100)
    ]
    for _, old, new in sorted(scored, reverse=True):
        if old not in pairs and new not in pairs.values():
            pairs[old] = new
    return list(pairs.items())


def hand_over(changes: Changes, pairs: Sequence[tuple[int, int]], gone: Sequence[int]) -> None:
    """Give each old face's tags to its match, and retire the sources that are gone.

    The face of a source that is gone takes its match's place, and so keeps its id. If it has no
    match, it is kept out of sight, in case the photo comes back.
    """
    faces, before, leaving = changes.faces, stated(changes)[0], set(gone)
    tagged, replaced, copies = set(changes.tags["face"].tolist()), [], {}
    for old, new in pairs:
        if not (faces["source"][old] and faces["source"][new]):
            continue
        if faces["source"][old] not in leaving:
            copies[new] = old
        elif new in tagged:
            if faces["teaches"][old] and not faces["teaches"][new] and before[old] == before[new]:
                faces["teaches"][new], faces["example"][new] = True, faces["example"][old]
            replaced.append(old)
        else:
            source = int(faces["source"][new])
            fields = ["box", "imported", "pet"] if changes.sources[source].regions else ["box"]
            for field in fields:
                faces[field][old] = faces[field][new]
            changes.put_in(old, source)
            replaced.append(new)
    _copy_tags(changes, {new: old for new, old in copies.items() if new not in tagged})
    reconsider(changes, before)

    is_gone, is_said = np.isin(faces["source"], gone), _is_said(changes)
    faces["kind"][is_gone] = Kind.MISSING
    holding = set(faces["source"][is_gone].tolist())
    for number in filter(changes.sources.get, gone):
        kept = changes.sources[number]._replace(kind=Kind.MISSING, stamp="")
        changes.sources[number] = kept if number in holding else None
    changes.erase(np.union1d(np.flatnonzero(is_gone & ~is_said), replaced).astype(np.intp))


def _copy_tags(changes: Changes, originals: Mapping[int, int]) -> None:
    places: dict[int, list[int]] = {}
    for place, face in enumerate(changes.tags["face"].tolist() if originals else []):
        places.setdefault(face, []).append(place)
    wanted = [(place, new) for new, old in originals.items() for place in places.get(old, [])]
    copies = changes.tags[[place for place, _ in wanted]]
    copies["face"] = [new for _, new in wanted]
    changes.tags = np.concatenate([changes.tags, copies])
    changes.faces["offered"][list(originals)] = True


def _is_said(contents: Contents) -> Mask:
    is_said = contents.faces["imported"] > 0
    is_said[contents.tags["face"]] = True
    return is_said


def _area(contents: Contents, id: int) -> Area:
    source = contents.sources[int(contents.faces["source"][id])]
    area = Area.of_box(contents.faces["box"][id].tolist(), (source.width, source.height))
    return area.stored(source.orientation)
