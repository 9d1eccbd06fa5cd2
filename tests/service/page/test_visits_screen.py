"""Visits, in a browser."""

import json

import pytest
from playwright.sync_api import expect
from servers import eventually, free_port
from tabs import MARKUP, PHONE, Tab

pytestmark = pytest.mark.xdist_group("service")

ANN, STRANGER = 1, 7


def test_visits_show_as_they_happen_and_naming_one_names_the_strangers_others(
    browser, serve_door, front, scene
):
    down = f"rtsp://door:hunter2@127.0.0.1:{free_port()}"
    server = serve_door(f'[cameras]\nfront = "{front.url}"\n{json.dumps(MARKUP)} = "{down}"')
    with browser.new_context(viewport=PHONE) as context:
        context.set_default_timeout(60_000)
        tab = Tab(context.new_page(), server)
        tab.sign_in()
        tab.go_to("Visits")
        expect(tab.main).to_contain_text("The API key does not open")
        tab.page.get_by_label("Page key").fill(server.page_key)
        tab.press("Sign in")
        cameras = tab.page.get_by_role("list", name="Cameras").get_by_role("listitem")
        expect(cameras).to_contain_text(["frontUp", f"{MARKUP}DownCannot read a video"])
        expect(tab.page.get_by_alt_text("The view of front")).to_be_visible()

        front.picture = scene((STRANGER, 100))
        expect(tab.cards).to_contain_text(["Here now"])
        front.picture = scene((ANN, 100))
        expect(tab.cards).to_contain_text(["ann", "Stranger"])
        eventually(lambda: server.archive("visits")["items"][-1]["last"]["ended"])
        front.picture = scene((STRANGER, 200))
        expect(tab.cards).to_contain_text(["2 visits", "ann"])
        expect(tab.cards.locator(".view img")).to_have_count(2)
        assert tab.flaws() == []
        assert "hunter2" not in tab.page.content()

        tab.cards.first.get_by_role("checkbox").last.uncheck()
        tab.press("Name")
        tab.pick_new("Cat")
        expect(tab.cards).to_contain_text(["Cat", "ann", "Cat"])
        expect(tab.cards.first).to_contain_text("Confirmed")
        assert tab.people() == {"Cat": 1, "ann": 1, "bob": 1}

        tab.page.get_by_label("Person").select_option(label="ann")
        expect(tab.cards).to_have_count(1)
        tab.press("Not them")
        expect(tab.main).to_contain_text("0 visits")
        tab.page.get_by_label("Person").select_option(label="Strangers")
        expect(tab.cards).to_contain_text(["Stranger"])
        tab.page.get_by_label("Day").fill("2020-01-01")
        expect(tab.cards).to_have_count(0)
        assert tab.faults == []
