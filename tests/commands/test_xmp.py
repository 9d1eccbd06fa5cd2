"""Names from other programs, and for them."""

import json
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from PIL import ExifTags, Image

from polarface.sightings.archive.metadata import upright_photo
from polarface.sightings.archive.xmp import NAMESPACES, Packet, Region
from polarface.sightings.store.schema import Kind
from polarface.sources.areas import Area, inverse
from polarface.sources.pixels import TO_UPRIGHT

pytestmark = pytest.mark.usefixtures("built_in_method")

SPACES = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in NAMESPACES.items())
FACE = 0.25, 0.25  # its centre in `off_centre`
WRAPPER = (
    f'<x:xmpmeta {SPACES}><rdf:RDF><rdf:Description rdf:about="" {{}}>{{}}'
    "</rdf:Description></rdf:RDF></x:xmpmeta>"
)


def xmp(*regions, attributes="", more=""):
    """A sidecar as Exiv2 writes them, with fields as attributes. A region is (name, type, x, y)."""
    items = "".join(
        f'<rdf:li><rdf:Description mwg-rs:Name="{name}" mwg-rs:Type="{kind}"><mwg-rs:Area '
        f'stArea:x="{x}" stArea:y="{y}" stArea:w="0.18" stArea:h="0.25"/>'
        "</rdf:Description></rdf:li>"
        for name, kind, x, y in regions
    )
    listing = f"<mwg-rs:RegionList><rdf:Bag>{items}</rdf:Bag></mwg-rs:RegionList>"
    holder = f'<mwg-rs:Regions rdf:parseType="Resource">{listing}</mwg-rs:Regions>'
    return WRAPPER.format(attributes, more + holder * bool(regions))


@pytest.fixture
def exiftool():
    if not shutil.which("exiftool"):
        pytest.skip("exiftool is not installed")
    return lambda *arguments: subprocess.check_output(["exiftool", "-q", *map(str, arguments)])


@pytest.fixture(scope="module")
def off_centre(picture):
    photo = Image.new("L", (640, 480), 100)
    photo.paste(picture(1))
    return photo


@pytest.fixture
def photo(off_centre, tmp_path):
    (tmp_path / "album").mkdir()
    off_centre.save(path := tmp_path / "album/photo.jpg", quality=95)
    return path


def stored_as(image, orientation):
    return image.transpose(TO_UPRIGHT[inverse(orientation)]) if orientation > 1 else image


def save_turned(image, path, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored_as(image, orientation).save(path, exif=exif, quality=95)


def stored_area(box, orientation):
    """Where an upright box lies in the stored picture, found by turning a picture of it."""
    x, y, width, height = box
    mask = Image.new("1", (640, 480))
    mask.paste(1, (x, y, x + width, y + height))
    mask = stored_as(mask, orientation)
    (left, top, right, bottom), (across, down) = mask.getbbox(), mask.size
    centre = {"X": (left + right) / 2 / across, "Y": (top + bottom) / 2 / down}
    return {**centre, "W": (right - left) / across, "H": (bottom - top) / down}, mask.size


def names(recognizer):
    return sorted((each.name or "", each.confirmed) for each in recognizer.find())


def test_exiftool_reads_our_regions_onto_the_face_in_every_orientation(
    recognizer, off_centre, tmp_path, exiftool
):
    for orientation in range(1, 9):
        save_turned(off_centre, tmp_path / f"{orientation}.jpg", orientation)
    for orientation, form in (6, "tif"), (7, "png"), (8, "webp"):
        save_turned(off_centre, tmp_path / f"{orientation}.{form}", orientation)
    recognizer.scan(tmp_path)
    found, name = recognizer.find(), "Zoë <O'Brien> & 李"
    recognizer.tag([each.id for each in found], name)

    recognizer.export()

    rows = json.loads(exiftool("-j", "-struct", "-n", *(f"{each.path}.xmp" for each in found)))
    assert len(rows) == 11
    for each, row in zip(found, rows, strict=True):
        x, y, width, height = each.box
        assert (x + width / 2, y + height / 2) == pytest.approx((160, 120), abs=25)
        area, size = stored_area(each.box, int(Path(each.path).stem))
        (region,) = row["RegionInfo"]["RegionList"]
        assert (region["Name"], region["Type"], row["Subject"]) == (name, "Face", [name])
        assert {key: region["Area"][key] for key in area} == pytest.approx(area, abs=1e-3)
        assert tuple(row["RegionInfo"]["AppliedToDimensions"][key] for key in "WH") == size

    exiftool("-overwrite_original", "-Rating=4", sidecar := f"{found[0].path}.xmp")
    recognizer.remove(name)
    recognizer.export()
    assert [path.name for path in tmp_path.glob("*.xmp")] == [Path(sidecar).name]
    assert "Brien" not in Path(sidecar).read_text()


@pytest.mark.parametrize("place", ["embedded", "sidecar", "microsoft"])
def test_we_read_exiftools_regions_onto_the_face_in_every_orientation(
    recognizer, off_centre, tmp_path, exiftool, place
):
    (face,), commands = recognizer.detect(off_centre), []
    for orientation in range(1, 9):
        path, (area, _) = tmp_path / f"{orientation}.jpg", stored_area(face.box, orientation)
        fields = ",".join(f"{key}={value}" for key, value in area.items())
        regions = f"-RegionInfo={{RegionList=[{{Name=Ann,Type=Face,Area={{{fields}}}}}]}}"
        if place == "microsoft":
            corner = area["X"] - area["W"] / 2, area["Y"] - area["H"] / 2, area["W"], area["H"]
            rectangle = "|, ".join(map(str, corner))
            regions = f"-RegionInfoMP={{Regions=[{{PersonDisplayName=Ann,Rectangle={rectangle}}}]}}"
        if place == "sidecar":  # which alone gives the orientation
            stored_as(off_centre, orientation).save(path, quality=95)
            target = f"-XMP-tiff:Orientation#={orientation}", path.with_suffix(".xmp")
        else:
            save_turned(off_centre, path, orientation)
            target = "-overwrite_original", path
        commands += ["-execute", "-q", regions, *target]
    exiftool(*commands[1:])

    assert recognizer.scan(tmp_path).names == 8

    assert names(recognizer) == [("Ann", True)] * 8
    assert all(each.box == pytest.approx(face.box, abs=8) for each in recognizer.find())
    with recognizer.sightings.reading() as contents:
        assert all(map(contents.has_picture, range(1, 9)))
        for source in contents.sources.of_kinds(Kind.PHOTO).values():
            opened, transposes = upright_photo(source)
            shown = Image.fromarray(opened.pixels())
            for transpose in transposes:
                shown = shown.transpose(transpose)
            assert shown.getpixel((160, 120)) == pytest.approx(
                off_centre.getpixel((160, 120)), abs=8
            )
            assert (shown.size, shown.getpixel((480, 360))) == ((640, 480), 100)


def test_the_samples_of_other_programs(recognizer, data):
    recognizer.scan(sorted((data / "formats/xmp").glob("p*.jpg")))

    for name, centre in ("Marie Curie", (310, 217)), ("Pierre Curie", (578, 168)):
        boxes = [each.box for each in recognizer.find(name) if each.confirmed]
        centres = [(x + width / 2, y + height / 2) for x, y, width, height in boxes]
        assert centres == [pytest.approx(centre, abs=25)] * 7


def test_regions_without_a_face_count_and_pets_teach_nothing(recognizer, photo):
    regions = ("Rex", "Pet", *FACE), ("Gran", "Face", 0.8, 0.7), ("Lens", "Focus", 0.5, 0.8)
    photo.with_suffix(".xmp").write_text(xmp(*regions, ("Bad", "Face", "nan", 0)))

    recognizer.scan(photo.parent)

    assert (names(recognizer), recognizer.people()) == ([("Gran", True), ("Rex", True)], {})
    recognizer.rename("Gran", "Granny")
    assert recognizer.remove("Granny").sightings == 1
    assert recognizer.remove("Rex").still_named == [str(photo)]


def test_a_tag_outranks_an_import_which_follows_its_sidecar(recognizer, photo):
    def rescanned(*regions):
        Path(f"{photo}.xmp").write_text(xmp(*regions))
        recognizer.scan(photo.parent)
        return names(recognizer), recognizer.people()

    assert rescanned(("Ann", "Face", *FACE)) == ([("Ann", True)], {"Ann": 1})
    assert rescanned(("Bea", "Face", *FACE)) == ([("Bea", True)], {"Bea": 1})
    Path(f"{photo}.xmp").unlink()  # as when a copy is half done
    recognizer.scan(photo.parent)
    assert names(recognizer) == [("Bea", True)]
    assert rescanned() == ([("", False)], {})
    recognizer.tag(1, "Cy")
    assert rescanned(("Dee", "Face", *FACE)) == ([("Cy", True)], {"Cy": 1})


def test_export_keeps_what_others_wrote_and_withdraws_only_its_own(recognizer, photo):
    keywords = "<dc:subject><rdf:Bag><rdf:li>beach</rdf:li></rdf:Bag></dc:subject><!-- note -->"
    sidecar, original = photo.with_suffix(".xmp"), photo.read_bytes()
    sidecar.write_text(xmp(("Gran", "Face", 0.8, 0.7), attributes='tiff:Make="Z"', more=keywords))
    sidecar.chmod(0o664)
    before = etree.canonicalize(sidecar.read_text(), with_comments=True, strip_text=True)
    recognizer.scan(photo.parent)
    recognizer.tag(1, "beach")
    recognizer.export()
    recognizer.tag(1, "Ann")

    assert [(each.status, each.names) for each in recognizer.export()] == [
        ("written", ["Ann", "Gran"])
    ]

    packet, written = Packet(sidecar.read_bytes()), sidecar.stat()
    assert sorted(packet.keywords()) == ["Ann", "Gran", "beach"]
    assert [(x.name, x.mark) for x in packet.regions()] == [("Gran", None), ("Ann", "confirmed")]
    assert [each.status for each in recognizer.export()] == ["unchanged"]
    assert (sidecar.stat().st_mtime_ns, stat.S_IMODE(written.st_mode)) == (
        written.st_mtime_ns,
        0o664,
    )

    recognizer.tag([1, 2], ignore=True)
    recognizer.export()
    assert etree.canonicalize(sidecar.read_text(), with_comments=True, strip_text=True) == before
    assert (sorted(photo.parent.iterdir()), photo.read_bytes()) == ([photo, sidecar], original)


def test_our_regions_are_read_back_only_by_a_new_store_and_guesses_never(
    recognizer, gallery, photo, picture
):
    recognizer.enroll(picture(1, 1), "Ann")
    recognizer.scan(photo.parent)
    assert recognizer.export() == []

    def start_again():
        Path(f"{gallery}.sightings").unlink()
        recognizer.scan(photo.parent)
        return names(recognizer)

    assert [each.names for each in recognizer.export(guesses=True)] == [["Ann"]]
    assert start_again() == [("Ann", False)]
    assert [each.status for each in recognizer.export()] == ["removed"]
    recognizer.tag(1, "Ann")
    recognizer.export()
    recognizer.tag(1, undo=True)
    recognizer.scan(photo.parent)
    assert names(recognizer) == [("Ann", False)]
    assert start_again() == [("Ann", True)]


BOMB = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))


@pytest.mark.parametrize(
    "content",
    [
        "",
        "<x:xmpmeta",
        "<notes/>",
        f'<!DOCTYPE x [<!ENTITY e0 "ha">{BOMB}]>{xmp(more="<dc:title>&e11;</dc:title>")}',
        f'<!DOCTYPE x [<!ENTITY e SYSTEM "photo.jpg">]>{xmp(more="<dc:title>&e;</dc:title>")}',
    ],
    ids=["empty", "cut", "other", "expanding", "external"],
)
def test_a_sidecar_that_is_not_xmp_is_reported_and_left_alone(command, gallery, photo, content):
    (sidecar := Path(f"{photo}.xmp")).write_text(content)

    runs = [command("scan", gallery, photo.parent) for _ in range(2)]
    command("tag", gallery, 1, "--name", "Ann")
    runs.append(command("export", gallery))

    assert [(run.status, f"{sidecar}: " in run.err) for run in runs] == [(1, True)] * 3
    assert sidecar.read_text() == content


def test_a_sidecar_that_two_photos_come_to_share_holds_no_name_of_ours(recognizer, photo, put):
    photo.with_suffix(".xmp").write_text(xmp(attributes='tiff:Make="Z"'))
    recognizer.scan(photo.parent)
    recognizer.tag(1, "Ann")
    recognizer.export()
    put(photo.with_suffix(".png"), 2)
    recognizer.scan(photo.parent)

    recognizer.export()

    assert names(recognizer) == [("", False), ("Ann", True)]
    assert [x.name for x in photo.parent.glob("*.xmp") if "Ann" in x.read_text()] == [
        "photo.jpg.xmp"
    ]


def test_no_name_is_exported_for_a_photo_that_has_changed(recognizer, photo, picture):
    recognizer.scan(photo.parent)
    recognizer.tag(1, "Ann")
    picture(2).save(photo)

    (result,) = recognizer.export()

    assert (result.status, "Scan it again" in result.message) == ("failed", True)
    assert list(photo.parent.iterdir()) == [photo]


texts = st.text(st.characters(categories=["L", "N", "P", "S"], max_codepoint=0x2FF), min_size=1)


@given(st.lists(st.lists(texts, max_size=3), min_size=1, max_size=3), st.integers(1, 8))
def test_a_packet_holds_the_last_names_that_were_put_and_nothing_of_earlier_ones(rounds, turn):
    area, content = Area(0.125, 0.25, 0.5, 0.375), bytes(Packet())
    assert area.stored(turn).upright(turn) == area
    for wanted in [*rounds, []]:
        packet, regions = Packet(content), [Region(name, area, mark="guess") for name in wanted]
        packet.put_regions(regions, (4, 3))
        packet.put_keywords(wanted)
        packet.tidy()
        packet = Packet(content := bytes(packet))

        assert sorted(packet.regions()) == sorted(regions)
        assert sorted(packet.keywords()) == sorted(set(wanted))
        assert not packet.put_regions(regions, (4, 3)) | packet.put_keywords(wanted)
    assert packet.is_blank
