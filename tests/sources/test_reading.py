import subprocess
import sys
from io import BytesIO

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from polarface import PhotoError, UsageError, read_grey
from polarface.sources.pixels import from_image
from polarface.sources.reading import Photo


def lopsided(width=96, height=64):
    """A smooth colour picture that no flip or turn leaves alone."""
    coarse = np.random.default_rng(0).integers(0, 256, (5, 7, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)


def encoded(image, form, orientation=None, **options):
    if orientation:
        options["exif"] = Image.Exif()
        options["exif"][ExifTags.Base.Orientation] = orientation
    buffer = BytesIO()
    image.save(buffer, form, **options)
    return buffer.getvalue()


def block_means(grey, shrink):
    rows, columns = (range(0, side, shrink) for side in grey.shape)
    return np.array([[grey[y : y + shrink, x : x + shrink].mean() for x in columns] for y in rows])


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_photo_is_read_as_a_viewer_shows_it(form, orientation, tmp_path):
    path = tmp_path / "photo"
    path.write_bytes(encoded(lopsided().convert("L"), form, orientation))
    shown = ImageOps.exif_transpose(Image.open(BytesIO(path.read_bytes()))).convert("L")

    photo = Photo(path)

    assert photo.size == shown.size == ((96, 64) if orientation < 5 else (64, 96))
    np.testing.assert_allclose(photo.grey(), np.asarray(shown) / 255, atol=1e-6)


@pytest.mark.parametrize("shrink", [2, 8, 16])
@pytest.mark.parametrize("size", [(192, 128), (193, 130)])
@pytest.mark.parametrize(
    ("form", "orientation"), [("JPEG", 1), ("JPEG", 3), ("JPEG", 6), ("PNG", 8)]
)
def test_each_reduced_pixel_covers_its_block_of_the_upright_photo(form, orientation, size, shrink):
    photo = Photo(encoded(lopsided(*size), form, orientation, quality=95))

    reduced = photo.grey(shrink)

    assert reduced.dtype == np.float32
    np.testing.assert_allclose(reduced, block_means(photo.grey(), shrink), atol=0.012)


@pytest.mark.parametrize("form", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_keep_their_depth(form):
    levels = np.arange(65536, dtype=np.uint16).reshape(256, 256)

    grey = read_grey(encoded(Image.fromarray(levels), form))

    np.testing.assert_array_equal(np.rint(grey * 65535), levels)


def test_a_twelve_bit_pgm_keeps_its_depth():
    levels = np.arange(4096).reshape(64, 64)

    grey = read_grey(b"P5\n64 64\n4095\n" + levels.astype(">u2").tobytes())

    np.testing.assert_array_equal(np.rint(grey * 4095), levels)


def read_only(array):
    array.flags.writeable = False
    return array


ARRAY_FORMS = {
    "uint8": lambda rgb: rgb,
    "uint16": lambda rgb: rgb.astype(np.uint16) * 257,
    "big-endian": lambda rgb: (rgb.astype(np.uint16) * 257).astype(">u2"),
    "float64": lambda rgb: rgb / 255,
    "float16": lambda rgb: (rgb / 255).astype(np.float16),
    "rgba": lambda rgb: np.dstack([rgb, np.full_like(rgb[..., 0], 255)]),
    "one channel": lambda rgb: np.asarray(Image.fromarray(rgb).convert("L"))[..., None],
    "read-only": lambda rgb: read_only((rgb / 255).astype(np.float32)),
    "column-major": np.asfortranarray,
    "strided": lambda rgb: np.repeat(rgb / 255, 2, axis=1)[:, ::2],
    "pillow": Image.fromarray,
}


@pytest.mark.parametrize("form", ARRAY_FORMS)
def test_every_kind_of_array_reads_as_the_file_does(form):
    image = lopsided()

    grey = read_grey(ARRAY_FORMS[form](np.array(image)))

    assert grey.dtype == np.float32
    np.testing.assert_allclose(grey, read_grey(encoded(image, "PNG")), atol=0.003)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.full((8, 8), 255.0), "255, not from 0 to 1"),
        (np.full((8, 8), -1.0), "not from 0 to 1"),
        (np.full((8, 8), np.nan), "NaN"),
        (np.ones((8, 8), np.int64), "int64"),
        (np.zeros((3, 8, 8), np.uint8), r"\(3, 8, 8\)"),
        (np.zeros((0, 8), np.uint8), "shape"),
    ],
)
def test_a_bad_array_is_an_error_that_names_the_cause(array, cause):
    with pytest.raises(PhotoError, match=cause):
        read_grey(array)


def test_none_is_not_a_photo():
    with pytest.raises(UsageError, match="NoneType"):
        read_grey(None)  # what cv2.imread returns for a wrong path


@pytest.mark.parametrize("form", ["JPEG", "PNG", "PPM", "GIF", "BMP", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_truncated_or_empty_file_is_an_error_that_names_it(form, share, tmp_path):
    content = encoded(lopsided(), form)
    path = tmp_path / "cut.jpg"
    path.write_bytes(content[: int(share * len(content))])

    with pytest.raises(PhotoError, match=r"^\S+cut\.jpg: cannot be read: .+$"):
        read_grey(path)


def test_postscript_is_not_opened():
    with pytest.raises(PhotoError, match="not a picture in a known format"):
        read_grey(encoded(lopsided(), "EPS"))


def test_reading_leaves_the_callers_image_and_pillows_limit_alone():
    image = Image.open(BytesIO(encoded(lopsided().quantize(), "PNG", 6, transparency=0)))
    limit = Image.MAX_IMAGE_PIXELS

    assert read_grey(image).shape == (96, 64)
    with pytest.raises(PhotoError):
        read_grey(b"P5 30000 30000 255 ")

    assert (image.size, image.info["transparency"]) == ((96, 64), 0)
    assert limit == Image.MAX_IMAGE_PIXELS


def run_python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    return done.stdout + done.stderr


def test_heic_is_read_with_its_extra_and_names_the_extra_without(tmp_path):
    pillow_heif = pytest.importorskip("pillow_heif")
    path = tmp_path / "phone.heic"
    pillow_heif.from_pillow(lopsided()).save(path, quality=95)

    assert np.abs(read_grey(path) - read_grey(lopsided())).mean() < 0.01
    assert "pip install 'polarface[heic]'" in run_python(
        "import sys, polarface; sys.modules['pillow_heif'] = None;"
        f"polarface.read_grey({str(path)!r})"
    )


def test_only_a_heic_file_is_told_of_the_extra():
    said = run_python(
        "import sys, polarface; sys.modules['pillow_heif'] = None; polarface.read_grey(b'notes')"
    )

    assert "not a picture in a known format" in said
    assert "pip install" not in said


def test_every_valid_png_reads(shared):
    paths = list((shared / "data/formats/pngsuite").glob("*.png"))

    greys = {path.stem: read_grey(path) for path in paths}

    assert len(greys) == 161
    assert all(0 <= grey.min() <= grey.max() <= 1 for grey in greys.values())
    assert len(np.unique(greys["basn0g16"])) > 256
    np.testing.assert_array_equal(greys["basi2c08"], greys["basn2c08"])  # interlaced or not


def test_a_cameras_eight_orientations_read_alike(shared):
    first, *others = map(read_grey, sorted((shared / "data/formats/exif").glob("*.jpg")))

    assert len(others) == 7
    assert max(np.abs(first - other).mean() for other in others) < 0.03


@pytest.mark.parametrize("form", ["JPEG", "PNG", "GIF"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_colour_is_kept_and_grey_stays_one_channel(form, mode):
    content = encoded(lopsided().convert(mode), form)

    pixels = Photo(content).pixels()

    assert pixels.dtype == np.uint8
    np.testing.assert_array_equal(pixels, Image.open(BytesIO(content)).convert(mode))


def test_a_jpeg_is_decoded_once_and_no_larger_than_asked(monkeypatch):
    decoded = []
    monkeypatch.setattr(
        "polarface.sources.reading.from_image",
        lambda image: decoded.append(image.size) or from_image(image),
    )
    photo = Photo(encoded(lopsided(), "JPEG"))

    shapes = [photo.pixels(4).shape, photo.grey(4).shape, photo.pixels(16).shape]

    assert shapes == [(16, 24, 3), (16, 24), (4, 6, 3)]
    assert decoded == [(24, 16)]


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([2, 4, 32]), st.booleans())
def test_any_size_reduces_to_whole_and_partial_blocks(width, height, shrink, deep):
    array = np.asarray(lopsided(width, height))
    photo = Photo(array / 255 if deep else array)

    reduced = photo.grey(shrink)

    expected = block_means(photo.grey(), shrink)
    whole = np.s_[: height // shrink, : width // shrink]
    assert reduced.shape == expected.shape
    np.testing.assert_allclose(reduced[whole], expected[whole], atol=0.01)


def test_the_callers_array_cannot_be_changed_through_the_photo():
    array = np.zeros((4, 4, 3), np.uint8)

    assert not Photo(array).pixels().flags.writeable
    assert array.flags.writeable


def cut_out():
    """Transparent on the left, half so in the middle, and opaque on the right."""
    alpha = np.tile(np.repeat(np.uint8([0, 128, 255]), 32), (64, 1))
    return Image.fromarray(np.dstack([lopsided(), alpha]))


def over_white(image):
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


@pytest.mark.parametrize(
    ("form", "mode"),
    [
        *(("PNG", mode) for mode in ("RGBA", "LA", "P")),
        *(("TIFF", mode) for mode in ("RGBA", "LA")),
        *((form, "RGBA") for form in ("WEBP", "AVIF", "GIF", "JPEG2000")),
    ],
)
def test_transparency_shows_white_and_not_what_it_hides(form, mode):
    content = encoded(cut_out().convert(mode), form)

    grey = read_grey(content)

    assert grey[:, :24].min() > 0.98
    shown = over_white(Image.open(BytesIO(content))).convert("L")
    np.testing.assert_allclose(grey, np.asarray(shown) / 255, atol=0.005)


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize("form", ["uint8", "uint16", "float64", "pillow"])
def test_an_arrays_alpha_is_obeyed_too(form, mode):
    image = cut_out().convert(mode)

    grey = read_grey(ARRAY_FORMS[form](np.array(image)))

    np.testing.assert_allclose(grey, np.asarray(over_white(image).convert("L")) / 255, atol=0.005)


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_a_level_that_a_png_calls_transparent_shows_white(kind):
    content = encoded(Image.fromarray(np.array([[0, 7]], kind)), "PNG", 3, transparency=7)

    assert read_grey(content).tolist() == [[1, 0]]


@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow's remarks on the block
@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP"])
@given(st.sampled_from([b"", b"MM\0*", b"II*\0\x08\0\0\0"]), st.binary(min_size=1, max_size=30))
def test_a_broken_exif_block_reads_as_upright(form, start, rest):
    options = {"dpi": (72, 72)}  # or Pillow meets the block first, and hides its failure
    broken = encoded(lopsided(), form, exif=b"Exif\0\0" + start + rest, **options)

    np.testing.assert_array_equal(read_grey(broken), read_grey(encoded(lopsided(), form)))


@pytest.mark.parametrize("container", ["mp4", "mov", "matroska", "avi", "mpegts", "mpeg", "asf"])
def test_a_video_points_to_watch(container):
    content = BytesIO()
    with av.open(content, "w", container) as video:
        stream = video.add_stream("mpeg2video", 25, width=96, height=64)
        video.mux([*stream.encode(av.VideoFrame.from_image(lopsided())), *stream.encode()])

    with pytest.raises(PhotoError, match=r"it is a video.*watch"):
        read_grey(content)
