import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[2] / "docs/vectors.md"


@pytest.fixture
def postgres(monkeypatch):
    """A real server with pgvector, which listens only on a socket in its own folder."""
    if not (programs := os.environ.get("POLARFACE_POSTGRES")):
        pytest.skip("set POLARFACE_POSTGRES to the bin folder of a PostgreSQL with pgvector")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(programs, program), "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--username=postgres", "--auth=trust", "--no-sync", "--encoding=UTF8")
        run("pg_ctl", "start", "--log=log", f"--options=-c listen_addresses= -k {folder}")
        monkeypatch.setenv("PGHOST", folder)
        monkeypatch.setenv("PGUSER", "postgres")
        yield
        run("pg_ctl", "stop", "--mode=immediate")


def test_the_manuals_example_names_people_and_no_stranger(
    postgres, pretrained, data, tmp_path, monkeypatch
):
    albums = [sorted(folder.glob("*.jpg")) for folder in sorted(data.glob("caltech/*/"))[:4]]
    monkeypatch.chdir(tmp_path)
    Path("people").mkdir()
    for name, album in zip(("ann", "bob", "O'Brien"), albums, strict=False):
        Path(f"people/{name}.jpg").symlink_to(album[0])
    Path("door.jpg").symlink_to(albums[2][1])
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    names = {}

    exec(next(each for each in examples if "pgvector" in each), names)

    with names["db"]:
        assert names["who"]("door.jpg") == ["O'Brien"]
        assert names["who"](albums[3][0]) == [None]
        names["db"].execute("UPDATE faces SET version = 'stale'")
        assert names["who"]("door.jpg") == [None]
