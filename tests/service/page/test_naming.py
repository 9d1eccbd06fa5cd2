"""A name is chosen, a doubt is asked about, and the last action can be undone."""

import pytest
from playwright.sync_api import expect
from tabs import MARKUP, pattern_of

pytestmark = pytest.mark.xdist_group("service")


def test_typing_only_searches_and_the_likeliest_person_comes_first(tab, server, png):
    for name, person in ("Ann", 1), ("Bob", 2), ("Zoë_Li", 3):
        server.add(name, png(person))
    tab.choose(png(3, 4, seed=1))
    tab.names.first.click()
    expect(tab.suggestions.first).to_have_text("Zoë_Li")
    expect(tab.dialog.locator(".who img")).to_have_count(3)
    tab.suggestions.first.dispatch_event("click", {"detail": 2})  # the end of a double tap
    expect(tab.suggestions).to_have_count(4)
    tab.press("Close")

    tab.names.last.click()
    expect(tab.dialog.get_by_role("textbox")).to_be_focused()
    tab.page.keyboard.type("ZOE li\n")
    expect(tab.dialog.get_by_role("button", name="Zoë_Li")).to_be_focused()
    expect(tab.suggestions).to_have_text(["Zoë_Li"])
    assert tab.people() == {"Ann": 1, "Bob": 1, "Zoë_Li": 1}

    tab.dialog.get_by_role("textbox").fill(MARKUP)
    tab.page.keyboard.press("Enter")
    expect(tab.button(f"New person “{MARKUP}”")).to_be_focused()
    tab.page.keyboard.press("Enter")
    expect(tab.names).to_have_text(["Zoë_Li", MARKUP])
    expect(tab.page.get_by_role("button", name=MARKUP)).to_be_focused()
    expect(tab.toast.locator("img")).to_be_visible()

    tab.press("Undo")
    expect(tab.names).to_have_text(["Zoë_Li", "Unknown"])
    assert tab.people() == {"Ann": 1, "Bob": 1, "Zoë_Li": 1}


def test_photos_wait_for_a_name_and_a_group_for_its_face(tab, server, png):
    tab.press("Add the first person")
    tab.drop(png(1), png(2, 1, seed=1), png(None), within=tab.dialog)
    expect(tab.rows).to_contain_text(["Choose who this is", "Which face", "No face was found"])
    tab.pick_new("Ann")
    expect(tab.rows.first).to_contain_text("Added to Ann")

    chosen = tab.button("Face 2 from the left").locator("img").get_attribute("src")
    tab.press("Face 2 from the left")
    expect(tab.rows.nth(1)).to_contain_text("Added to Ann")
    expect(tab.rows.nth(1).locator("img")).to_have_attribute("src", chosen)
    assert tab.people() == {"Ann": 2}
    (face,) = server.post_photo("/recognition/recognize", png(2)).json()["result"]
    assert face["status"] == "unknown"

    mend = tab.fail("undo")
    tab.press("Undo", tab.rows.nth(1))
    expect(tab.rows.nth(1)).to_contain_text("Not undone")
    mend()
    tab.press("Undo", tab.rows.nth(1))
    expect(tab.rows.nth(1)).to_contain_text("Which face")
    tab.press("Done")
    expect(tab.toast).to_contain_text("Added 1 photo of Ann. 2 photos were not added.")
    assert tab.people() == {"Ann": 1}


def test_a_doubt_shows_both_faces_and_each_remedy_does_what_it_says(tab, server, png):
    server.add("Bob", png(2))
    tab.go_to("People")
    tab.press("Add a person")
    tab.pick_new("Anne")
    tab.choose(*(png(2, seed=seed) for seed in (1, 2, 3)), within=tab.dialog)
    expect(tab.rows).to_contain_text(3 * ["This looks like Bob, not Anne."])
    expect(tab.rows.first.locator("figure:has(img)")).to_have_text(["This photo", "Bob"])

    tab.press("Change the person")
    expect(tab.rows.get_by_role("button")).to_have_count(0)
    tab.pick_new("Ann")
    expect(tab.rows).to_contain_text(3 * ["This looks like Bob, not Ann."])
    for at, remedy in enumerate(["Cancel", "Add to Bob", "No, this is Ann"]):
        tab.press(remedy, tab.rows.nth(at))
    expect(tab.rows).to_contain_text(["Not added", "Added to Bob", "Added to Ann"])
    assert tab.people() == {"Ann": 1, "Bob": 2}

    tab.choose(png(2), within=tab.dialog)
    tab.press("Move it to Ann")
    expect(tab.rows).to_contain_text(["Added to Ann", "Not added", "Added to Bob", "Added to Ann"])
    assert tab.people() == {"Ann": 2, "Bob": 1}
    tab.press("Done")
    tab.press("Undo", tab.toast)
    expect(tab.toast).to_have_text("Undone.")
    assert tab.people() == {"Bob": 1}


def test_a_face_that_is_not_the_person_is_asked_about(tab, server, png):
    def mismatch(route):
        sent = route.request.post_data_json
        if sent["force"] or sent["person"]["name"] != "Ann":
            return route.continue_()
        state = server.api.get(f"{server.url}/api/page/state").json()
        return route.fulfill(json={**state, "doubt": {"kind": "unlike", "name": "Ann"}})

    server.add("Ann", png(1))
    tab.page.route(pattern_of("enroll"), mismatch)
    tab.open_person("Ann")
    tab.press("Add photos")
    tab.choose(png(2), png(3), within=tab.dialog)
    expect(tab.rows).to_contain_text(2 * ["This does not look like Ann."])

    tab.press("Someone else…", tab.rows.first)
    tab.pick_new("Bob")
    expect(tab.rows.first).to_contain_text("Added to Bob")
    tab.press("Add to Ann anyway")
    expect(tab.rows.last).to_contain_text("Added to Ann")
    assert tab.people() == {"Ann": 2, "Bob": 1}


def test_renaming_merging_and_moving_can_be_undone_and_erasure_cannot(tab, server, png):
    for name, person, seed in ("Ann", 1, 0), ("Ann", 1, 1), ("Bob", 2, 0):
        server.add(name, png(person, seed=seed))

    def undo_from(people):
        expect(tab.button("Undo")).to_be_visible()
        assert tab.people() == people
        tab.press("Undo")
        expect(tab.toast).to_have_text("Undone.")
        expect(tab.title).to_have_text("Ann")
        expect(tab.main.get_by_text("2 photos")).to_be_visible()
        assert tab.people() == {"Ann": 2, "Bob": 1}

    tab.open_person("Ann")
    tab.press("Rename")
    tab.pick(f"Rename to “{MARKUP}”", typed=MARKUP)
    expect(tab.title).to_have_text(MARKUP)
    undo_from({MARKUP: 2, "Bob": 1})

    tab.press("Merge")
    tab.pick("Bob", typed="bob")
    expect(tab.dialog.locator("figure:has(img)")).to_have_text(["Ann", "Bob"])
    tab.press("Merge into Bob")
    expect(tab.title).to_have_text("Bob")
    undo_from({"Bob": 3})

    tab.press("Move photo 2")
    tab.pick_new("Cy")
    undo_from({"Ann": 1, "Bob": 1, "Cy": 1})

    tab.press("Remove photo 2")
    tab.press("Remove", tab.dialog)
    expect(tab.toast).to_have_text("Removed the photo.")
    expect(tab.button("Remove photo 1")).to_be_focused()
    tab.press("Remove")
    tab.press("Cancel")
    assert tab.people() == {"Ann": 1, "Bob": 1}
    tab.press("Remove", tab.main)
    tab.press("Remove", tab.dialog)
    expect(tab.toast).to_have_text("Removed Ann.")
    expect(tab.page.locator("a.tile strong")).to_have_text(["Bob"])
