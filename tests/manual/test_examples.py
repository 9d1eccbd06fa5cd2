"""Each page's examples run in order, as a reader would try them.

An example that names a new file fails until conftest.py makes that file. Before a block that cannot
run, write a line such as `<!-- not run: needs a camera -->`. It is then only checked.
"""

import re
from pathlib import Path

import pytest
from examples import check, examples, run
from pages import PAGES

pytestmark = pytest.mark.xdist_group("manual")

PRINTED = {
    "README.md": [r"^door\.jpg +match +Ann", r"^ +0\.00 .* match .* Ann$", r"^match Ann \("],
    "archive.md": [r"Pictures/6\.jpg$"],
    "python.md": [r"^match Ann \(", r"^the same person$"],
}
"""Lines that a page's examples must print."""


def pages_with(wanted):
    pages = [page for page in PAGES if any(map(wanted, examples(page)))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def page_of(block, before=""):
    page = Path("page.md")
    page.write_text(f"{before}```{block}\n```\n")
    return page


@pages_with(bool)
def test_every_example_fits_the_code(page):
    for example in examples(page):
        check(example)


@pages_with(lambda example: example.can_run)
def test_the_examples_run(page, at_home, capsys):
    run(page)

    output = capsys.readouterr().out
    for line in PRINTED.get(page.name, []):
        assert re.search(line, output, re.MULTILINE), output


@pytest.mark.parametrize(
    ("block", "error"),
    [
        ("sh\npolarface serve staff.gallery --prot 80", SystemExit),
        ("sh\nPYTHONPATH=benchmarks python tools/gone.py", AssertionError),
        ("python\nrecognizer.watch('rtsp://camera.invalid', speed=2)", TypeError),
        ("toml\n[cameras", ValueError),
    ],
)
def test_a_wrong_example_fails_its_check(block, error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = examples(page_of(block))

    assert not example.can_run
    with pytest.raises(error):
        check(example)


@pytest.mark.parametrize(
    ("block", "error"),
    [
        ("sh\ntrue && .venv/bin/polarface remove staff.gallery Nobody  # who?", AssertionError),
        ("python\nimport polarface\npolarface.detect('door.jpg')[0].corners", AttributeError),
    ],
)
def test_a_wrong_example_fails_to_run_unless_it_is_marked(block, error, at_home):
    run(page_of(block, "<!-- not run: it is wrong -->\n"))

    with pytest.raises(error):
        run(page_of(block))
