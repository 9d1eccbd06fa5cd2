"""Review and Photos, in a browser."""

import pytest
from playwright.sync_api import expect
from tabs import MARKUP, PHONE, Tab

from polarface import Recognizer
from polarface.sightings.store.schema import Level

pytestmark = pytest.mark.xdist_group("service")


@pytest.fixture
def recognizer(tmp_path):
    with Recognizer(tmp_path / "family.gallery", method="elastic") as recognizer:
        yield recognizer


@pytest.fixture
def tab(browser, serve, recognizer):
    """Signed in with the page key, to a server of its own."""
    server = serve(recognizer.store.path, "--method", "elastic")
    with browser.new_context(viewport=PHONE) as context:
        context.set_default_timeout(60_000)
        tab = Tab(context.new_page(), server)
        tab.sign_in(server.page_key)
        yield tab
        assert tab.faults == []


def test_dropped_photos_are_reviewed_by_keyboard_and_outlast_a_reload(tab, png):
    tab.go_to("Review")
    mend = tab.fail("archive/drop")
    tab.drop(png(2), png(1, 2, seed=1), png(2, seed=2), png(None))
    expect(tab.main).to_contain_text("3.png: The server does not answer")
    mend()
    tab.press("Try again")
    expect(tab.main).to_contain_text("Added 4 new faces from 4 files")
    expect(tab.main).to_contain_text("1 photo gave no face")

    tab.page.reload()
    expect(tab.main).to_contain_text("1 face unlike any other")
    expect(tab.cards).to_have_count(1)
    tab.cards.get_by_role("checkbox", name="2.png").press("Space")
    assert tab.flaws() == []
    tab.page.keyboard.press("w")
    tab.pick_new(MARKUP)
    expect(tab.toast).to_contain_text(f"Named 2 faces {MARKUP}.")
    assert tab.people() == {MARKUP: 2}
    expect(tab.cards).to_contain_text(["1 guess"])

    tab.button("Undo", tab.main).press("u")
    expect(tab.toast).to_contain_text("Undone.")
    assert tab.people() == {}
    tab.button("Name these faces").press("i")
    expect(tab.toast).to_contain_text("Ignored 2 faces.")
    tab.press("Discard")
    tab.press("Discard", tab.dialog)
    expect(tab.main).to_contain_text("Nothing to review")


def test_a_near_miss_is_answered_with_one_key(tab, recognizer, png, put, tmp_path):
    recognizer.enroll(png(1), "Ann")
    recognizer.scan([put(tmp_path / f"{seed}.png", 1, seed) for seed in (1, 2)])
    with recognizer.sightings.editing() as changes:
        changes.guesses["level"][1:] = Level.NEAR
    tab.page.reload()  # or the next check of the gallery would fade the screen under axe
    tab.go_to("Review")
    questions = tab.page.get_by_role("group", name="Is this Ann?")
    expect(questions).to_have_count(2)
    assert tab.flaws() == []

    tab.button("Yes", questions.first).press("n")
    expect(questions).to_have_count(1)
    expect(tab.button("Yes", questions)).to_be_focused()
    tab.page.keyboard.press("y")

    expect(tab.toast).to_contain_text("Named 1 face Ann.")
    assert sorted((x.confirmed, x.name) for x in recognizer.find()) == [
        (False, None),
        (True, "Ann"),
    ]


def test_photos_of_people_are_found_opened_and_corrected(tab, recognizer, png, tmp_path):
    for name, photo in ("a", png(1, seed=1)), ("b", png(2, seed=1)), ("both", png(1, 2, seed=2)):
        (tmp_path / f"{name}.png").write_bytes(photo)
    recognizer.scan(tmp_path)
    for name, person in ("Ann", 1), (MARKUP, 2):
        recognizer.enroll(png(person), name)
    tab.open_person("Ann")
    tab.page.get_by_role("link", name="Find their photos").click()
    expect(tab.main).to_contain_text("2 photos of Ann")
    tab.press(MARKUP)
    expect(tab.main).to_contain_text(f"1 photo of Ann and {MARKUP} together")
    expect(tab.page.locator(".photo img")).to_have_count(1)
    assert tab.flaws() == []

    tab.page.locator("button.photo").click()
    expect(tab.names).to_have_text(["Ann", MARKUP])
    expect(tab.dialog.locator(".box")).to_have_count(2)
    assert tab.flaws() == []
    tab.names.first.click()
    tab.press("Not Ann")
    expect(tab.names).to_have_text(["Unknown", MARKUP])
    tab.button("Undo", tab.toast).click()
    expect(tab.names).to_have_text(["Ann", MARKUP])
