import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from polarface import Recognizer

pytestmark = pytest.mark.xdist_group("service")
expect.set_options(timeout=60_000)

MARKUP = '<img src=x> a/b & "c"'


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
def page(browser, server):
    """A page as wide as a phone, signed in by keyboard. It may ask only its own server."""
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        own = server.url, "data:"
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(server.url)
        expect(page.get_by_label("API key")).to_be_focused()
        page.keyboard.type(server.key + "\n")
        expect(page.get_by_role("heading", name="Recognise")).to_be_focused()
        yield page
        assert faults == []


def press(place, name):
    place.get_by_role("button", name=name, exact=True).press("Enter")


def choose(place, *photos):
    files = [
        {"name": f"{number}.png", "mimeType": "image/png", "buffer": photo}
        for number, photo in enumerate(photos)
    ]
    place.locator("input[type=file]").set_input_files(files)


def go_to(page, screen):
    page.get_by_role("navigation").get_by_role("link", name=screen).press("Enter")
    expect(page.get_by_role("heading", name=screen, exact=True)).to_be_visible()


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def people_in(server):
    with Recognizer(server.gallery) as recognizer:
        return recognizer.people()


def test_the_link_signs_in_once_and_a_wrong_key_never(browser, server):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(server.link)
        expect(page.get_by_text("Nobody is in this gallery yet")).to_be_visible()
        assert "sign-in" not in page.url
        assert context.cookies() == []

        press(page, "Sign out")
        page.get_by_label("API key").fill("a guess")
        press(page, "Sign in")
        expect(page.get_by_role("alert")).to_contain_text("not the server's API key")
        page.goto(server.link)
        expect(page.get_by_text("That link has been used")).to_be_visible()


def test_a_dropped_photo_is_recognised_explained_and_named(page, server, png):
    server.add("Ann", png(1))
    drop = """(zone, bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "two.png"));
        zone.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.locator(".drop").evaluate(drop, list(png(1, 2, seed=1)))

    boxes, dialog = page.locator(".boxes button"), page.get_by_role("dialog")
    expect(boxes).to_have_text(["Ann", "Unknown"])
    left, right = (box.bounding_box() for box in boxes.all())
    assert left["x"] + left["width"] < 180 < right["x"]

    boxes.first.click()
    expect(dialog).to_contain_text("against Ann, above")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("img", name="beside the most alike")).to_be_visible()
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Name this face").press("Enter")
    page.keyboard.type(MARKUP + "\n")
    expect(boxes).to_have_text(["Ann", MARKUP])
    assert people_in(server) == {"Ann": 1, MARKUP: 1}
    assert_fits(page)

    choose(page, b"not a photo")
    expect(page.get_by_text("0.png: cannot be read")).to_be_visible()


def test_the_camera_enrols_and_recognises(page, server):
    press(page, "Add the first person")
    dialog = page.get_by_role("dialog")
    page.keyboard.type("Ann")
    press(dialog, "Use the camera")
    press(dialog, "Take photo")
    expect(dialog).to_contain_text("Added 1 photo of Ann")
    press(dialog, "Done")
    expect(page.get_by_text("Nobody is in this gallery yet")).to_be_hidden()

    press(page, "Use the camera")
    expect(page.locator(".boxes button")).to_have_text(["Ann"])
    stream = page.locator("video").evaluate_handle("video => video.srcObject")
    go_to(page, "People")
    assert not stream.evaluate("stream => stream.active")


def test_people_are_added_renamed_merged_moved_and_removed(page, server, png):
    server.add("Bob", png(2))
    dialog, title = page.get_by_role("dialog").last, page.get_by_role("heading", level=1)

    def answer(action, name):
        press(page.get_by_role("main"), action)
        dialog.get_by_role("combobox").fill(name)
        page.keyboard.press("Enter")

    go_to(page, "People")
    answer("Add a person", "Ann")
    choose(dialog, png(1), png(1, seed=1), png(None), png(2, seed=1))
    expect(dialog).to_contain_text("Added 2 photos of Ann")
    expect(dialog.get_by_role("listitem")).to_contain_text(["no face was found. Use", 'is "Bob"'])
    press(dialog, "Add anyway")
    expect(dialog).to_contain_text("Added 3 photos of Ann")
    press(dialog, "Done")

    page.get_by_role("link", name="Ann 3 photos").press("Enter")
    answer("Move photo 3", "Bob")
    expect(page.get_by_text("2 photos", exact=True)).to_be_visible()
    answer("Rename", MARKUP)
    expect(title).to_have_text(MARKUP)
    assert people_in(server) == {MARKUP: 2, "Bob": 2}
    assert_fits(page)

    answer("Merge", "Bob")
    expect(dialog).to_contain_text("cannot be undone")
    assert len(people_in(server)) == 2
    press(dialog, "Merge")
    expect(title).to_have_text("Bob")

    press(page, "Remove photo 4")
    press(dialog, "Remove")
    expect(page.get_by_text("3 photos", exact=True)).to_be_visible()
    for choice, left in ("Cancel", {"Bob": 3}), ("Remove", {}):
        press(page.get_by_role("main"), "Remove")
        press(dialog, choice)
        expect(dialog).to_be_hidden()
        assert people_in(server) == left
    expect(page.get_by_text("Nobody is in this gallery yet")).to_be_visible()


def test_a_large_gallery_is_loaded_a_page_at_a_time_and_searched(page, server):
    with Recognizer(server.gallery) as recognizer, recognizer.store.editing() as editor:
        for name in ["Zoë", *(f"person {number:03}" for number in range(200))]:
            editor.add_person(name)

    go_to(page, "People")
    tiles = page.locator(".tile")
    expect(tiles).to_have_count(48)
    tiles.last.scroll_into_view_if_needed()
    expect(tiles).to_have_count(96)
    page.get_by_label("Search").fill("ZOE")
    expect(tiles).to_contain_text(["Zoë"])
    expect(page.get_by_text("1 of 201 people")).to_be_visible()


def test_a_batch_is_sorted_and_its_groups_named(page, server, png):
    server.add("Ann", png(1))
    go_to(page, "Sort")
    choose(page, png(2), png(1, 2, seed=1), png(2, seed=2), png(None))

    expect(page.get_by_text("4 faces from 3 photos, in 2 groups")).to_be_visible()
    expect(page.get_by_text("1 photo was left out")).to_be_visible()
    expect(page.get_by_role("region", name="Group 2").get_by_label("Name")).to_have_value("Ann")
    assert people_in(server) == {"Ann": 1}
    assert_fits(page)

    group = page.get_by_role("region", name="Group 1")
    group.get_by_role("checkbox", name="2.png").press("Space")
    group.get_by_label("Name").fill("Bob")
    press(group, "Add")
    expect(group).to_contain_text("Added 2 photos of Bob")
    assert people_in(server) == {"Ann": 1, "Bob": 2}
    (face,) = server.post_photo("/recognition/recognize", png(1, seed=1)).json()["result"]
    assert (face["status"], face["subjects"][0]["subject"]) == ("match", "Ann")
