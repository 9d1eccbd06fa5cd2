"""Open files, and sources that are drawn on as they go."""

import gzip
import io
import itertools
import os
import tempfile

import numpy as np
import pytest
from PIL import Image

from polarface import PhotoError, UsageError, read_grey
from polarface.cli.stdin import with_stdin
from polarface.sources.folders import each_source, find_photos, iter_photos, photos_and_count
from polarface.sources.origins import digest_of

PGM = b"P5\n3 2\n255\n\x00\n\x40\x80\n\xff"


def pipe(content):
    reader, writer = os.pipe()
    os.write(writer, content)
    os.close(writer)
    return os.fdopen(reader, "rb")


def just_written(content):
    file = tempfile.SpooledTemporaryFile()  # noqa: SIM115
    file.write(content)
    return file


class OnlyReads:
    def __init__(self, content):
        self.read = io.BytesIO(content).read


FORMS = {
    "BytesIO": io.BytesIO,
    "bytearray": bytearray,
    "memoryview": memoryview,
    "pipe": pipe,
    "just written": just_written,
    "only reads": OnlyReads,
    "seeks forwards": lambda content: gzip.GzipFile(fileobj=pipe(gzip.compress(content))),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_files_content_in_any_form_is_one_photo(form):
    assert [photo.source for photo in find_photos(form(PGM))] == [PGM]
    assert [photo.source for photo in find_photos(form(PGM) for _ in range(2))] == [PGM, PGM]
    assert digest_of(form(PGM)) == digest_of(PGM)
    np.testing.assert_array_equal(read_grey(form(PGM)), read_grey(PGM))


def test_an_open_file_keeps_its_name_and_its_position(tmp_path):
    path = tmp_path / "a.pgm"
    path.write_bytes(PGM)
    upload = OnlyReads(PGM)
    upload.name, upload.filename = "field", "me.jpg"

    with path.open("rb") as file:
        file.seek(4)
        photos = find_photos(iter([file, upload, io.BytesIO(PGM)]))
        assert file.tell() == 4

    assert [photo.label for photo in photos] == [str(path), "me.jpg", "<file>"]
    assert {(photo.source, photo.path) for photo in photos} == {(PGM, "")}


def test_a_text_file_or_a_closed_one_is_an_error_that_says_so(tmp_path):
    path = tmp_path / "a.pgm"
    path.write_bytes(PGM)

    with path.open() as text, pytest.raises(UsageError, match=r"a\.pgm: .*binary mode"):
        find_photos(text)
    with path.open("rb") as closed:
        pass
    with pytest.raises(PhotoError, match=r"a\.pgm: .*closed file"):
        find_photos(closed)


def test_the_path_of_a_pipe_is_one_photo():
    with pipe(PGM) as file:
        assert [photo.source for photo in find_photos(f"/dev/fd/{file.fileno()}")] == [PGM]


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(pipe(PGM)))

    assert [photo.source for photo in find_photos(with_stdin(["a.jpg", "-"]))] == ["a.jpg", PGM]
    with pytest.raises(UsageError, match="once"):
        with_stdin(["-", "-"])
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    with pytest.raises(UsageError, match="nothing is piped"):
        with_stdin(["-"])


@pytest.mark.parametrize("wrong", [None, 3, [None], [[PGM]], object(), PGM.decode("latin-1")])
def test_what_is_no_photo_is_a_usage_error_at_the_call(wrong):
    with pytest.raises(UsageError):
        photos_and_count(wrong)


def test_a_generator_is_drawn_on_only_as_photos_are_asked_for():
    counter = itertools.count()

    photos, total = photos_and_count(f"{number}.jpg" for number in counter)

    assert total is None
    assert [photo.label for photo in itertools.islice(photos, 2)] == ["0.jpg", "1.jpg"]
    assert next(counter) == 2


def test_a_collection_is_counted_and_checked_at_the_call(tmp_path):
    assert photos_and_count([PGM, PGM])[1] == 2
    assert photos_and_count(io.BytesIO(PGM))[1] == 1
    with pytest.raises(UsageError, match="no photos"):
        photos_and_count({tmp_path})


@pytest.mark.parametrize("collect", [find_photos, iter_photos, each_source])
def test_a_generator_may_reuse_its_buffer(collect):
    array, image, content = (
        np.zeros((1, 1), "u1"),
        Image.new("L", (1, 1)),
        bytearray(b"P5 1 1 255 ."),
    )

    def camera():
        for level in (0, 255):
            array[:] = content[-1] = level
            image.putpixel((0, 0), level)
            yield from (array, image, content)

    sources = [getattr(each, "source", each) for each in collect(camera())]

    assert [read_grey(source).item() for source in sources] == [0, 0, 0, 1, 1, 1]
