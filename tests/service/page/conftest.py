import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from tabs import PHONE, Tab

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(picture, tmp_path_factory):
    """Chromium, whose camera plays a video of person 1."""
    chromium = shutil.which(os.environ.get("POLARFACE_CHROMIUM", "chromium"))
    if not chromium:
        pytest.skip("no chromium on PATH or in POLARFACE_CHROMIUM")
    video = tmp_path_factory.mktemp("camera") / "person.y4m"
    frame = b"FRAME\n" + picture(1, 2).tobytes() + b"\x80" * (320 * 240 // 2)
    video.write_bytes(b"YUV4MPEG2 W320 H240 F5:1 Ip A1:1 C420jpeg\n" + 2 * frame)
    camera = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    arguments = [*camera, f"--use-file-for-fake-video-capture={video}", "--disable-gpu"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def tab(browser, server):
    """A tab as wide as a phone, signed in by keyboard. It may ask only its own server."""
    with browser.new_context(viewport=PHONE) as context:
        context.set_default_timeout(60_000)
        tab = Tab(context.new_page(), server)
        tab.sign_in()
        yield tab
        assert tab.faults == []
