import csv
import io
import json
import sys
from functools import partial
from importlib.metadata import version
from itertools import count, islice

import pytest

from polarface.cli import main
from polarface.cli.output import progress, write_rows


def test_a_table_lines_up_wide_and_accented_names(capsys):
    rows = [{"name": name, "photos": 1} for name in ("写真", "Zoe\u0308", "Bobby")]

    write_rows(rows, ("name", "photos"), "table")

    assert capsys.readouterr().out == "name   photos\n写真   1\nZoe\u0308    1\nBobby  1\n"


def test_an_interrupted_table_shows_the_rows_that_were_done(capsys):
    def rows():
        yield from ({"n": n} for n in range(600))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_rows(rows(), ("n",), "table")

    assert [int(word) for word in capsys.readouterr().out.split() if word != "n"] == list(
        range(600)
    )


def test_a_negative_number_stays_a_number_in_csv(capsys):
    write_rows([{"name": "-1", "score": -1.5}], ("name", "score"), "csv")

    assert capsys.readouterr().out == "name,score\n'-1,-1.5\n"


@pytest.mark.parametrize("terminal", [False, True])
def test_a_bar_is_drawn_only_on_a_terminal(terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)

    write_rows(progress(({"n": n} for n in range(3)), 3), ("n",), "json")

    out, err = capsys.readouterr()
    assert out == '{"n": 0}\n{"n": 1}\n{"n": 2}\n'
    assert ("/3" in err) == terminal


def test_a_bar_without_a_total_counts(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)

    assert list(islice(progress(count(), None), 3)) == [0, 1, 2]
    assert "0photo" in capsys.readouterr().err


@pytest.mark.parametrize("code_page", ["cp1252", "ascii", "utf-16"])
@pytest.mark.parametrize(
    ("form", "parse"), [("csv", csv.DictReader), ("json", partial(map, json.loads))]
)
def test_csv_and_json_are_utf8_on_any_console(form, parse, code_page, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), code_page))
    rows = [{"name": "Zoë 写真"}]

    write_rows(rows, ("name",), form)

    assert list(parse(sys.stdout.buffer.getvalue().decode("utf-8").splitlines())) == rows


def test_the_version_is_the_installed_one(capsys):
    with pytest.raises(SystemExit) as stop:
        main(["--version"])

    assert (stop.value.code, capsys.readouterr().out) == (0, f"polarface {version('polarface')}\n")
