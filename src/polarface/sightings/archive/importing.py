"""Other programs' regions as confirmed names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from polarface.arrays import Numbers
from polarface.sightings.archive.pairing import pair_up
from polarface.sightings.archive.xmp import Region
from polarface.sightings.names import stated
from polarface.sightings.store.contents import Changes
from polarface.sightings.store.crops import Crop
from polarface.sightings.store.schema import Act
from polarface.sightings.tagging import reconsider
from polarface.sources.areas import Area


class Import(NamedTuple):
    """A photo's regions, which take the place of those that it had."""

    source: int
    faces: Numbers
    regions: list[Region]


def import_regions(changes: Changes, photos: Sequence[Import]) -> int:
    """Name the faces under the regions, add one where none was found, and return their number."""
    if not photos:
        return 0
    before = stated(changes)[0]
    named: list[tuple[int, Region]] = []
    faceless: list[tuple[int, Crop, Region]] = []
    for number, ids, regions in photos:
        source = changes.sources[number]
        size = source.width, source.height
        areas = [region.area.upright(source.orientation) for region in regions]
        pairs = pair_up(
            areas, [Area.of_box(box, size) for box in changes.faces["box"][ids].tolist()]
        )
        changes.faces["imported"][ids] = changes.faces["pet"][ids] = 0
        for place, (region, area) in enumerate(zip(regions, areas, strict=True)):
            if place in pairs:
                named.append((int(ids[pairs[place]]), region))
            else:
                faceless.append((number, Crop(area.box(size), 0, 0, 0, b""), region))
    added = changes.add_faces([(number, crop) for number, crop, _ in faceless])
    named += zip(added.tolist(), (region for *_, region in faceless), strict=True)
    for id, region in named:
        if region.mark:  # ours, from a store that is lost
            changes.add_tags(np.array([id]), Act.NAME, changes.add_person(region.name))
        else:
            changes.faces["imported"][id] = changes.add_person(region.name)
            changes.faces["pet"][id] = region.pet
    reconsider(changes, before)
    ids, faces = np.concatenate([each.faces for each in photos]), changes.faces
    withdrawn = ids[(faces["confidence"][ids] == 0) & (faces["imported"][ids] == 0)]
    changes.erase(np.setdiff1d(withdrawn, changes.tags["face"]))
    return len(named)
