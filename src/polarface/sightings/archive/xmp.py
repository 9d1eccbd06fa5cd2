"""Face regions in XMP: reading anyone's, and replacing our own.

A field may be an attribute or an element, and a structure may lie inside an `rdf:Description`.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import isfinite
from typing import Literal, NamedTuple

lazy from lxml import etree

from polarface.enrolment.names import canonical, fault_in
from polarface.sources.areas import Area

type Element = etree._Element
type Mark = Literal["confirmed", "guess"]

NAMESPACES = {
    "x": "adobe:ns:meta/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "polarface": "urn:polarface:xmp:1.0/",
}
_BLANK = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="{NAMESPACES["x"]}" x:xmptk="polarface">
 <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}"/>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()


class XmpError(ValueError):
    """The text is not XMP. The message is the cause."""


class Region(NamedTuple):
    name: str
    area: Area  # of the picture as it is stored
    pet: bool = False
    mark: Mark | None = None  # None for another program's


class Packet:
    """An XMP document."""

    def __init__(self, content: bytes = _BLANK) -> None:
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        try:
            self._tree = etree.fromstring(content.rstrip(b"\0"), parser).getroottree()
        except etree.XMLSyntaxError as error:
            raise XmpError(f"it is not well-formed XML (line {error.lineno})") from error
        rdf = next(self._tree.iter(_tag("rdf:RDF")), None)
        if rdf is None or self._tree.docinfo.doctype:
            raise XmpError("it is XML, but not XMP")
        self._rdf = rdf

    def __bytes__(self) -> bytes:
        return etree.tostring(self._tree, encoding="UTF-8", xml_declaration=False) + b"\n"

    @property
    def is_blank(self) -> bool:
        """Whether we made it, and nothing is left in it."""
        return not len(self._rdf) and self._tree.getroot().get(_tag("x:xmptk")) == "polarface"

    def value(self, name: str) -> str:
        """Return a property that is text, such as ``tiff:Orientation``."""
        return _text(self._rdf, name)

    def regions(self) -> list[Region]:
        """Return the named faces and pets: `mwg-rs` first, and then Microsoft's."""
        microsoft = self._rdf.iterfind(".//{*}RegionInfo//{*}Regions/*/{*}li")
        regions = *map(self._region, self._items()), *map(_microsoft_region, microsoft)
        return [region for region in regions if region]

    def keywords(self) -> list[str]:
        return _texts(self._rdf, "dc:subject")

    def put_regions(self, regions: Sequence[Region], size: tuple[int, int]) -> bool:
        """Make these our regions, and return whether that changed anything."""
        ours = {item: own for item in self._items() if (own := self._region(item)) and own.mark}
        if sorted(map(_summary, ours.values())) == sorted(map(_summary, regions)):
            return False
        if regions:
            bag = self._region_list(size)
            for region in regions:
                _add_region(bag, region)
        for item in ours:
            _remove(item)
        holder = _child(self._rdf, "mwg-rs:Regions")
        if holder is not None and _child(holder, "mwg-rs:RegionList") is None:
            _remove(holder)
        return True

    def put_keywords(self, names: Sequence[str]) -> bool:
        """Make these our keywords, and return whether that changed anything.

        `polarface:Keywords` lists those that we added, so that no other is ever withdrawn.
        """
        present, ours = self.keywords(), _texts(self._rdf, "polarface:Keywords")
        new = [name for name in dict.fromkeys(names) if name not in present]
        outdated = [name for name in ours if name not in names]
        for field in "dc:subject", "polarface:Keywords":
            for name in (name for name in new if name not in _texts(self._rdf, field)):
                _add(_bag(self._property(field)), "rdf:li", name)
            for item in _list_items(self._rdf, field):
                if canonical(item.text or "") in outdated:
                    _remove(item)
        return bool(new or outdated)

    def tidy(self) -> None:
        """Indent the document. White space between elements means nothing in XMP."""
        etree.indent(self._tree, " ")

    def _items(self) -> list[Element]:
        holder = _child(self._rdf, "mwg-rs:Regions")
        return [] if holder is None else _list_items(holder, "mwg-rs:RegionList")

    def _region(self, item: Element) -> Region | None:
        name, kind = _name(_text(item, "mwg-rs:Name")), _text(item, "mwg-rs:Type").lower()
        area, marks = _child(item, "mwg-rs:Area"), _child(item, "mwg-rs:Extensions")
        if not name or area is None or kind not in ("face", "pet", ""):
            return None
        numbers = _numbers([_text(area, f"stArea:{field}") for field in "xywh"])
        if numbers and _text(area, "stArea:unit") == "pixel":
            frame = self._rdf.find(f".//{_tag('mwg-rs:AppliedToDimensions')}")
            size = [] if frame is None else _numbers([_text(frame, f"stDim:{x}") for x in "whwh"])
            numbers = size and [number / side for number, side in zip(numbers, size, strict=True)]
        if not numbers:
            return None
        x, y, width, height = numbers
        mark: Mark | None = None
        # A region that another program has renamed is that program's.
        if marks is not None and _name(_text(marks, "polarface:Name")) == name:
            mark = "confirmed" if _text(marks, "polarface:Status") == "confirmed" else "guess"
        corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        return Region(name, Area(*corners), kind == "pet", mark)

    def _region_list(self, size: tuple[int, int]) -> Element:
        holder = self._property("mwg-rs:Regions", ("mwg-rs", "stArea", "stDim", "polarface"))
        if (listing := _child(holder, "mwg-rs:RegionList")) is not None:
            return _bag(listing)
        if not len(holder):
            holder.set(_tag("rdf:parseType"), "Resource")
        holder = list(_holders(holder))[-1]
        if _child(holder, "mwg-rs:AppliedToDimensions") is None:
            fields = {"stDim:w": size[0], "stDim:h": size[1], "stDim:unit": "pixel"}
            _add_structure(holder, "mwg-rs:AppliedToDimensions", fields)
        return _bag(_add(holder, "mwg-rs:RegionList"))

    def _property(self, name: str, prefixes: Sequence[str] = ()) -> Element:
        """Return a property's element, which is added if there is none."""
        if (element := _child(self._rdf, name)) is not None:
            return element
        about = next((each.get(_tag("rdf:about"), "") for each in self._rdf), "")
        spaces = {prefix: NAMESPACES[prefix] for prefix in (name.partition(":")[0], *prefixes)}
        description = etree.SubElement(self._rdf, _tag("rdf:Description"), nsmap=spaces)
        description.set(_tag("rdf:about"), about)
        element = _add(description, name)
        if text := _text(self._rdf, name):  # a lone keyword, as an attribute
            for holder in _holders(self._rdf):
                holder.attrib.pop(_tag(name), "")
            element.text = text
        return element


def _microsoft_region(item: Element) -> Region | None:
    """Its namespaces are written in several ways, so only the local names count."""
    fields = {
        str(name).rpartition("}")[2]: str(text)
        for holder in _holders(item)
        for name, text in [*holder.items(), *((x.tag, x.text or "") for x in holder.iter("{*}*"))]
    }
    name = _name(fields.get("PersonDisplayName", ""))
    if not name or not (numbers := _numbers(fields.get("Rectangle", "").split(","))):
        return None
    x, y, width, height = numbers
    return Region(name, Area(x, y, x + width, y + height))


def _add_region(bag: Element, region: Region) -> None:
    item = _add_structure(bag, "rdf:li", {"mwg-rs:Name": region.name, "mwg-rs:Type": "Face"})
    fields = zip((f"stArea:{field}" for field in "xywh"), _summary(region)[2:], strict=True)
    _add_structure(item, "mwg-rs:Area", {**dict(fields), "stArea:unit": "normalized"})
    marks = {"polarface:Name": region.name, "polarface:Status": region.mark}
    _add_structure(item, "mwg-rs:Extensions", marks)


def _summary(region: Region) -> tuple[str, ...]:
    """Return the name and the mark, and then the centre and the size as they are written."""
    left, top, right, bottom = region.area
    numbers = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    return region.name.strip(), str(region.mark), *(f"{number:.6f}" for number in numbers)


def _name(text: str) -> str:
    return "" if fault_in(text) else canonical(text.strip())


def _numbers(texts: list[str]) -> list[float]:
    """Return a place and a size, or nothing if the texts are not that."""
    try:
        numbers = list(map(float, texts))
    except ValueError:
        return []
    is_area = len(numbers) == 4 and all(map(isfinite, numbers)) and min(numbers[2:]) > 0
    return numbers if is_area else []


def _tag(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def _holders(structure: Element) -> Iterator[Element]:
    yield structure
    yield from structure.iterchildren(_tag("rdf:Description"))


def _child(structure: Element, name: str) -> Element | None:
    return next((x for each in _holders(structure) for x in each.iterchildren(_tag(name))), None)


def _text(structure: Element, name: str) -> str:
    if (child := _child(structure, name)) is not None:
        return (child.text or "").strip()
    return next(filter(None, (each.get(_tag(name)) for each in _holders(structure))), "").strip()


def _list_items(structure: Element, name: str) -> list[Element]:
    listing = _child(structure, name)
    return [] if listing is None else listing.findall(f"*/{_tag('rdf:li')}")


def _texts(structure: Element, name: str) -> list[str]:
    items = [item.text or "" for item in _list_items(structure, name)] or [_text(structure, name)]
    return [canonical(text) for text in items if text]


def _bag(listing: Element) -> Element:
    if (bag := listing.find("*")) is None:
        bag = _add(listing, "rdf:Bag")
        if (listing.text or "").strip():  # a lone value, without its list
            _add(bag, "rdf:li", listing.text)
            listing.text = None
    return bag


def _add(parent: Element, name: str, text: object = None) -> Element:
    prefix = name.partition(":")[0]
    element = etree.SubElement(parent, _tag(name), nsmap={prefix: NAMESPACES[prefix]})
    try:
        element.text = None if text is None else str(text)
    except ValueError as error:
        raise XmpError(f"XML cannot hold the name {text!r}") from error
    return element


def _add_structure(parent: Element, name: str, fields: Mapping[str, object]) -> Element:
    structure = _add(parent, name)
    structure.set(_tag("rdf:parseType"), "Resource")
    for field, value in fields.items():
        _add(structure, field, value)
    return structure


def _remove(element: Element) -> None:
    """Remove an element, and the lists and descriptions around it that hold nothing else."""
    parent = element.getparent()
    assert parent is not None
    parent.remove(element)
    has_fields = any(etree.QName(name).namespace != NAMESPACES["rdf"] for name in parent.attrib)
    if not len(parent) and not has_fields and parent.tag != _tag("rdf:RDF"):
        _remove(parent)
