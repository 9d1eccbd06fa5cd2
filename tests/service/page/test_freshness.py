"""Nothing out of date is shown or acted on, whatever the network and other programs do."""

import pytest
from playwright.sync_api import expect
from tabs import Tab, pattern_of

from polarface import Recognizer

pytestmark = pytest.mark.xdist_group("service")


def remove(server, name):
    server.api.delete(f"/recognition/subjects/{name}").raise_for_status()


def test_recognise_follows_edits_from_anywhere_and_hides_its_answer_meanwhile(tab, server, png):
    server.add("Ann", png(1))
    tab.choose(png(1, seed=1))
    expect(tab.names).to_have_text(["Ann"])
    tab.open_person("Ann")
    tab.press("Rename")
    tab.pick("Rename to “Anna”", typed="Anna")
    expect(tab.title).to_have_text("Anna")

    slow = tab.hold("identify-faces")
    tab.go_to("Recognise")
    slow.wait()
    for old in "live-view > .stack", ".boxes":
        expect(tab.main.locator(old)).to_have_css("opacity", "0")
    slow.release()
    expect(tab.page.locator(".label")).to_have_text(["Anna"])
    expect(tab.main.locator(".boxes")).to_have_css("opacity", "1")

    expect(tab.button("Undo")).to_be_visible()
    remove(server, "Anna")
    expect(tab.names).to_have_text(["Unknown"])
    expect(tab.button("Undo")).to_be_hidden()


def test_a_photo_stays_in_place_when_the_gallery_gains_its_first_person(tab, server, png):
    expect(tab.page.get_by_text("Nobody is in this gallery yet")).to_be_visible()
    tab.choose(png(1, seed=1))
    expect(tab.names).to_have_text(["Unknown"])
    picture = tab.main.locator(".picture")
    place = picture.bounding_box()
    server.add("Ann", png(1))
    expect(tab.names).to_have_text(["Ann"])
    assert picture.bounding_box() == place


def test_an_upload_can_be_stopped_keeps_its_refusals_and_ends_with_its_dialog(tab, server, png):
    server.add("Ann", png(1))
    tab.open_person("Ann")
    tab.press("Add photos")
    tab.choose(png(None), within=tab.dialog)
    expect(tab.rows).to_contain_text(["No face"])

    slow = tab.hold("detect")
    tab.choose(png(1, seed=1), png(1, seed=2), within=tab.dialog)
    slow.wait()
    tab.press("Stop")
    expect(tab.rows).to_contain_text(["Stopped", "Stopped", "No face"])
    slow.release()

    slow = tab.hold("enroll")
    tab.press("Try again", tab.rows.first)
    tab.press("Try again", tab.rows.nth(1))
    slow.wait()
    tab.press("Done")
    expect(tab.dialog).to_be_hidden()
    slow.release()
    expect(tab.toast).to_contain_text("Added 1 photo of Ann. 2 photos were not added.")
    assert tab.people() == {"Ann": 2}


def test_an_upload_does_not_undo_a_removal(tab, server, png):
    tab.press("Add the first person")
    tab.pick_new("Ann  Li")  # which is stored with one space
    tab.choose(png(1), within=tab.dialog)
    expect(tab.rows).to_contain_text(["Added to Ann"])
    slow = tab.hold("enroll")
    tab.choose(png(1, seed=1), png(1, seed=2), within=tab.dialog)
    slow.wait()
    remove(server, "Ann Li")
    slow.release()

    expect(tab.dialog.get_by_role("alert")).to_have_text("Ann Li is no longer in the gallery.")
    expect(tab.rows).to_contain_text(2 * ["Choose who this is"])
    assert tab.people() == {}


def test_a_removal_is_confirmed_with_this_persons_count(tab, server, png):
    for name, person, seed in ("Ann", 1, 0), ("Ann", 1, 1), ("Bob", 2, 0):
        server.add(name, png(person, seed=seed))
    tab.open_person("Ann")
    slow = tab.hold("photos")
    tab.page.goto(f"{server.url}/#/person?name=Bob")
    expect(tab.title).to_have_text("Bob")
    tab.press("Remove")
    expect(tab.dialog.get_by_role("progressbar")).to_be_visible()
    expect(tab.button("Remove", tab.dialog)).to_be_hidden()
    slow.release()
    expect(tab.dialog).to_contain_text("Bob and 1 photo will be erased")


def test_failed_requests_can_be_tried_again(tab, server, png):
    server.add("Ann", png(1))
    tab.open_person("Ann")
    mend = tab.fail("people")
    server.add("Bob", png(2))
    tab.go_to("People")
    expect(tab.main.get_by_role("alert")).to_contain_text("does not answer")
    expect(tab.page.locator("a.tile:visible")).to_have_count(0)
    mend()
    tab.press("Try again")
    expect(tab.page.locator("a.tile strong")).to_have_text(["Ann", "Bob"])

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    tab.page.route(pattern_of("enroll"), lose_the_answer, times=1)
    tab.press("Add a person")
    tab.pick_new("Cy")
    tab.choose(png(3), within=tab.dialog)
    tab.press("Try again", tab.rows)
    expect(tab.rows).to_contain_text(["Cy has this photo already"])
    assert tab.people() == {"Ann": 1, "Bob": 1, "Cy": 1}


def test_a_server_that_is_gone_or_lacks_its_models_is_announced(tab):
    warnings, health = tab.page.locator("#warnings"), {"status": "OK", "models": "missing"}
    tab.page.route("**/health*", lambda route: route.fulfill(json=health))
    expect(warnings).to_contain_text("recognises far fewer people")
    mend = tab.fail("state")
    expect(warnings).to_contain_text("may be out of date")
    health["models"] = "ready"
    mend()
    expect(warnings).to_be_empty()


def test_a_long_list_is_paged_and_searched_and_keeps_its_place(tab, server):
    with Recognizer(server.gallery) as recognizer, recognizer.store.editing() as editor:
        for name in ["Zoë", *(f"person {number:03}" for number in range(200))]:
            editor.add_person(name)
    tab.go_to("People")
    tiles = tab.page.locator("a.tile")
    expect(tiles).to_have_count(48)
    tab.settle()
    tiles.last.scroll_into_view_if_needed()
    expect(tiles).to_have_count(96)

    tiles.nth(70).focus()
    place = tab.page.evaluate("scrollY")
    tab.page.keyboard.press("Enter")
    tab.press("Rename")
    tab.pick("Rename to “person 070b”", typed="person 070b")
    expect(tab.title).to_have_text("person 070b")
    expect(tab.button("Rename")).to_be_focused()
    tab.page.go_back()
    expect(tab.page.get_by_role("link", name="person 070b")).to_be_focused()
    expect(tiles).to_have_count(96)
    assert tab.page.evaluate("scrollY") == place > 0

    tab.page.get_by_label("Search").fill("ZOE")
    expect(tiles).to_contain_text(["Zoë"])
    expect(tab.main).to_contain_text("1 of 201 people")


def test_signing_out_ends_the_session_and_clears_every_tab_without_waiting(tab, server, png):
    server.add("Ann", png(1))
    second = Tab(tab.page.context.new_page(), server)
    second.open_person("Ann")
    session = tab.page.evaluate("localStorage['polarface-session']")
    ending = tab.hold("session")

    tab.press("Sign out")

    for each in tab, second:
        expect(each.title).to_have_text("Sign in")
        assert "Ann" not in each.page.url + each.page.content()
    ending.wait()
    sent = ending.requests[0].request
    assert (sent.method, sent.headers["x-api-key"]) == ("DELETE", session)
