import pytest

from polarface import UsageError
from polarface.evaluation.labels import read_labels


@pytest.fixture
def read(tmp_path):
    (tmp_path / "day").mkdir()
    for name in "1.jpg", "2.jpg":
        (tmp_path / "day" / name).touch()

    def read(content):
        table = tmp_path / "labels.csv"
        table.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labels(table)

    return read


@pytest.mark.parametrize(
    "content",
    [
        'path,name,door\nday/1.jpg,"Lee, Zoé",007\nday/2.jpg,NA,\n',
        "\ufeffPath;NAME;Door\r\nday/1.jpg;Lee, Zoé;007\r\nday/2.jpg;NA;\r\n",
        "Photos, by name;;\n;;\n\npath;name;door\n\nday/1.jpg;Lee, Zoé;007\n;;\nday/2.jpg;NA\n",
        "door\tperson\tfile_name\t\r007\tLee,\xa0Zoe\u0301\tday\\1.jpg\t\r\tNA\tday\\2.jpg\t\r",
        'path, name, door\nday/1.jpg, "Lee, Zoé", 007\npath, name, door\nday/2.jpg , NA ,\n',
    ],
    ids=["clean", "excel", "title and blanks", "other spellings", "typed and joined"],
)
def test_a_csv_reads_alike_however_it_was_saved(read, tmp_path, content):
    rows = [(each.photo.label, each.name, each.columns["door"]) for each in read(content)]

    assert rows == [
        (str(tmp_path / "day/1.jpg"), "Lee, Zoé", "007"),
        (str(tmp_path / "day/2.jpg"), "NA", ""),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no row names both"),
        ("day/1.jpg,ann\n", "no row names both"),
        ("path,name\n", "no rows"),
        ("path,name,Name\nday/1.jpg,a,b\n", "two columns"),
        ("path,name\n\nday/3.jpg,ann\n", "line 3: there is no file 'day/3.jpg'"),
        ("path,name\nday/1.jpg,O'Hara\nday/2.jpg,o\u2019hara\n", "line 3: .* is spelt"),
        ("path,name\nday/1.jpg,\n", "line 2: the name is blank"),
        ("path,name\nday/1.jpg,Lee, Zoé\n", "line 2: there are more values"),
        ('path,name\nday/1.jpg,"ann\nday/2.jpg,bob\n', "line 2: a quote"),
        ("path,name\nday/1.jpg,Zoé\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_csv_that_cannot_be_used_says_where_and_why(read, content, cause):
    with pytest.raises(UsageError, match=rf"labels\.csv.*{cause}"):
        read(content)
