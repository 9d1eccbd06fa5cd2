"""The screens can be read and used by anyone, on a phone too."""

import pytest
from PIL import Image
from playwright.sync_api import expect
from tabs import MARKUP, Tab, pattern_of

pytestmark = pytest.mark.xdist_group("service")

LONG_NAME = "Maximiliane Wolfeschlegelsteinhausen"


def test_the_link_signs_in_once_a_wrong_key_never_and_sign_out_is_final(browser, server):
    with browser.new_context() as context:
        tab = Tab(context.new_page(), server)
        tab.page.goto(server.link)
        expect(tab.page.get_by_text("Nobody is in this gallery yet")).to_be_visible()
        assert "sign-in" not in tab.page.url
        assert context.cookies() == []

        session = {"x-api-key": tab.page.evaluate("localStorage['polarface-session']")}
        tab.press("Sign out")
        tab.page.get_by_label("API key").fill("a guess")
        tab.press("Sign in")
        expect(tab.page.get_by_role("alert")).to_contain_text("not the server's API key")
        tab.page.goto(server.link)
        expect(tab.page.get_by_text("That link has been used")).to_be_visible()
    assert server.api.get("/recognition/subjects", headers=session).json()["code"] == 10


def test_in_a_group_no_label_covers_a_face_and_a_tap_opens_its_own(
    tab, server, png, picture, tmp_path
):
    crowd = Image.new("L", (720, 340))
    for place in range(12):
        face = picture(place + 1, 1).crop((100, 35, 220, 205))
        crowd.paste(face, (120 * (place % 6), 170 * (place // 6)))
    crowd.save(tmp_path / "crowd.png")
    for name, person in (LONG_NAME, 2), ("Ann", 3), ("Bartholomew", 9):
        server.add(name, png(person))
    tab.page.reload()  # or the page would learn of them, and redraw, while it is measured
    tab.choose((tmp_path / "crowd.png").read_bytes())
    expect(tab.names.get_by_text(LONG_NAME)).to_be_visible()

    def rectangles(selector):
        measure = "all => all.map((each) => each.getBoundingClientRect().toJSON())"
        return tab.page.locator(selector).evaluate_all(measure)

    def overlap(a, b):
        sides = ("left", "right"), ("top", "bottom")
        return all(min(a[end], b[end]) - max(a[start], b[start]) > 1 for start, end in sides)

    labels, boxes = tab.page.locator(".label:visible"), rectangles(".box")
    expect(labels.get_by_text("Ann")).to_be_visible()
    assert len(boxes) > 8
    assert not any(overlap(a, b) for a in rectangles(".label:visible") for b in boxes)
    assert labels.evaluate_all("all => all.every((each) => each.scrollWidth <= each.clientWidth)")

    at = tab.names.all_inner_texts().index("Ann")
    tab.page.mouse.click(boxes[at]["left"] + 2, boxes[at]["bottom"] - 2)
    expect(tab.dialog.get_by_role("heading", level=3)).to_have_text("Ann")


def test_several_photos_are_all_shown_and_bad_ones_get_plain_advice(tab, server, png):
    server.add("Ann", png(1))
    tab.drop(png(1, seed=1), png(2), b"\0\0\0\x18ftypmp42" + bytes(40), b"notes")
    expect(tab.main).to_contain_text("Photo 1 of 4")
    for text in "Ann", "Unknown", "This is a video. Choose a photo", "Save it as JPEG or PNG.":
        expect(tab.page.locator("aside")).to_contain_text(text)
        tab.press("Next")


@pytest.mark.parametrize("reads_heic", [False, True])
def test_the_chooser_offers_heic_only_if_the_server_reads_it(tab, reads_heic):
    state = {"revision": "1", "people": 0, "reads_heic": reads_heic}
    tab.page.route(pattern_of("state"), lambda route: route.fulfill(json=state))
    tab.page.reload()
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Choose photos").click()
    types = chooser.value.element.get_attribute("accept").split(",")
    assert "image/jpeg" in types
    assert ("image/heic" in types or "image/*" in types) == reads_heic


def test_why_never_shows_a_score_as_equal_to_its_threshold(tab, png):
    candidates = [{"name": "Ann", "score": -1.4104, "share": 0.501}]
    answer = {"name": "Ann", "threshold": -1.4121, "candidates": candidates}
    tab.page.route(pattern_of("why"), lambda route: route.fulfill(json=answer))
    tab.choose(png(1))
    tab.names.click()
    tab.dialog.get_by_text("Why?").click()
    expect(tab.dialog.locator(".scores")).to_have_text("Ann-1.410Needed for a name: -1.412")


@pytest.mark.parametrize(("scheme", "text_size"), [("light", 16), ("dark", 32)])
def test_every_screen_fits_a_phone_and_passes_axe(tab, server, png, scheme, text_size):
    page = tab.page
    page.emulate_media(color_scheme=scheme)
    settings = page.context.new_cdp_session(page)
    settings.send("Page.setFontSizes", {"fontSizes": {"standard": text_size}})
    expect(page.locator("body")).to_have_css("font-size", f"{text_size}px")

    def check(sign):
        expect(page.get_by_text(sign).last).to_be_visible()
        assert tab.flaws() == [], sign

    check("Nobody is in this gallery yet")
    for name, person in (LONG_NAME, 1), (MARKUP, 2):
        server.add(name, png(person))
    expect(page.get_by_text("Nobody is in this gallery yet")).to_be_hidden()
    tab.choose(png(1, 3, seed=1), png(2))
    check("2 faces")
    tab.names.first.click()
    for summary in "Why?", "What was compared":
        tab.dialog.get_by_text(summary).click()
    check(f"the closest photos of {LONG_NAME} and {MARKUP}")
    tab.press("Close")
    tab.press("Use the camera")
    check("In view")

    tab.go_to("People")
    check("2 people")
    tab.press("Add a person")
    tab.pick_new("Cy")
    tab.choose(png(3), png(4, 5), png(None), png(2, seed=1), within=tab.dialog)
    check("This looks like")
    tab.press("Done")
    tab.open_person(LONG_NAME)
    check("Added 1 photo of Cy")
    tab.press("Merge")
    tab.pick("Cy")
    check("Are these one person?")
    tab.press("Cancel")
    tab.press("Remove", tab.main)
    check("will be erased")
    tab.press("Cancel")

    tab.go_to("Review")
    check("does not open your photos")
    tab.press("Sign out")
    check("API key")
