import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from io import BytesIO
from types import SimpleNamespace

import cameras
import httpx
import pytest
from PIL import Image

KEY = "0f8fad5b-d9cb-469f-a165-70867728950e"
PAGE_KEY = "7c9e6679-7425-40de-944b-e07fc1f90ae7"


class Served:
    """`polarface serve` in a process of its own, on a free loopback port."""

    def __init__(self, gallery, *options, key=KEY):
        self.gallery, self.said, self.page_key, self.session = gallery, "", PAGE_KEY, None
        self.process = subprocess.Popen(
            [sys.executable, "-m", "polarface", "serve", gallery, "--port", "0", *options],
            env={**os.environ, "POLARFACE_API_KEY": key or "", "POLARFACE_PAGE_KEY": PAGE_KEY},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for line in self.process.stdout:
            self.said += line
            if "#sign-in=" in line:
                break
        else:
            pytest.fail(f"the server did not start: {self.said}")
        self.link = line.strip()
        self.url = self.link.partition("/#")[0]
        self.port = int(self.url.rpartition(":")[2])
        self.key = key or gallery.with_name(f"{gallery.name}.key").read_text().strip()
        self.api = self.client("/api/v1", {"x-api-key": self.key})

    def client(self, path="", headers=None, **more):
        return httpx.Client(
            base_url=self.url + path, headers=headers, timeout=120, trust_env=False, **more
        )

    def archive(self, route, body=None):
        """Return the answer of a route that needs a session of the page key."""
        with self.client("/api/page") as page:
            self.session = self.session or page.post("/session", headers={"x-api-key": PAGE_KEY})
            page.headers["x-api-key"] = self.session.json()["session"]
            answer = page.request("POST" if body else "GET", f"/archive/{route}", json=body)
            return answer.raise_for_status().json()

    def post_photo(self, route, photo, **query):
        return self.api.post(route, files={"file": ("photo.png", photo)}, params=query)

    def add(self, subject, photo, **query):
        response = self.post_photo("/recognition/faces", photo, subject=subject, **query)
        assert response.status_code == 201, response.text
        return response.json()["image_id"]

    def subjects(self):
        return self.api.get("/recognition/subjects").json()["subjects"]

    def stop(self):
        """Send SIGTERM, and return the exit status."""
        self.api.close()
        if not self.process.stdout.closed:
            self.process.terminate()
            self.said += self.process.communicate(timeout=60)[0]
        return self.process.returncode


@pytest.fixture
def serve():
    """Start a server that only this test uses."""
    with ExitStack() as stack:

        def start(*arguments, **options):
            served = Served(*arguments, **options)
            stack.callback(served.stop)
            return served

        yield start


@pytest.fixture
def serve_door(serve, staff, tmp_path):
    """Serve the gallery of Ann and Bob with this text as its `--config`."""

    def start(config, gallery=staff):
        (tmp_path / "door.toml").write_text(config, encoding="utf-8")
        return serve(gallery, "--method", "elastic", "--config", tmp_path / "door.toml")

    return start


@pytest.fixture
def front(scene):
    """An RTSP camera's view, which is empty at first, with its `url`."""
    view = cameras.View(scene())
    with cameras.serving(cameras.rtsp(view.shots)) as host:
        view.url = f"rtsp://door:hunter2@{host}/stream"
        yield view


@pytest.fixture(scope="session")
def _shared_server(tmp_path_factory):
    served = Served(tmp_path_factory.mktemp("served") / "people.gallery", "--method", "elastic")
    yield served
    assert served.stop() == 0
    assert "Traceback" not in served.said, served.said
    assert served.key not in served.said


@pytest.fixture
def server(_shared_server):
    """The shared server, with an empty gallery. Its tests are in the xdist group "service"."""
    _shared_server.api.delete("/recognition/subjects").raise_for_status()
    return _shared_server


@pytest.fixture
def certificate(tmp_path):
    """A self-signed certificate for 127.0.0.1: its file, and the options that serve with it."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is needed to make a certificate")
    file, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=faces.example"
    names = "subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*making.split(), "-addext", names, "-out", file, "-keyout", key],
        check=True,
        capture_output=True,
    )
    return SimpleNamespace(file=file, options=("--tls-cert", file, "--tls-key", key))


@pytest.fixture(scope="session")
def png(picture):
    """A photo's bytes: of one made-up person, or of several side by side."""

    @cache
    def content(*people, seed=0):
        photo = Image.new("L", (320 * len(people), 240))
        for place, person in enumerate(people):
            photo.paste(picture(person, seed), (320 * place, 0))
        file = BytesIO()
        photo.save(file, "PNG", compress_level=1)
        return file.getvalue()

    return content
