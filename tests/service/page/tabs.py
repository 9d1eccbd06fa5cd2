"""What a user does in a browser's tab, and what a network does to it."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from polarface import Recognizer

PHONE = {"width": 360, "height": 740}
MARKUP = '<img src=x> a/b & "c"'

_OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll("dialog")]
    .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.tagName)"""
_DROP = """(zone, photos) => {
    const [dataTransfer, byte] = [new DataTransfer(), (letter) => letter.charCodeAt()];
    for (const [at, text] of photos.entries())
        dataTransfer.items.add(new File([Uint8Array.from(text, byte)], `${at}.png`));
    zone.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def pattern_of(route):
    return re.compile(rf"/api/page/{route}(\?|$)")


class Tab:
    def __init__(self, page, server):
        self.page, self.server, self.faults = page, server, []
        self.cards = page.locator(".card.keyed:visible")
        self.main, self.toast = page.get_by_role("main"), page.locator("#toast")
        self.dialog = page.get_by_role("dialog").last
        self.title = page.get_by_role("heading", level=1)
        self.rows = page.locator(".additions > li")
        self.names = page.locator("aside .choice strong")
        self.suggestions = self.dialog.locator(".who .choice:visible strong")
        page.on("pageerror", lambda error: self.faults.append(error))
        own = server.url, "data:"
        page.on("request", lambda sent: sent.url.startswith(own) or self.faults.append(sent.url))
        page.goto(server.url)

    def sign_in(self, key=None):
        expect(self.page.get_by_label("API key")).to_be_focused()
        self.page.keyboard.type((key or self.server.key) + "\n")
        expect(self.page.get_by_role("heading", name="Recognise")).to_be_focused()

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def press(self, name, within=None):
        button = self.button(name, within)
        expect(button).to_be_visible()
        expect(button).to_be_enabled()
        button.press("Enter")

    def go_to(self, screen):
        self.page.get_by_role("navigation").get_by_role("link", name=screen).press("Enter")
        expect(self.title).to_have_text(screen)

    def open_person(self, name):
        self.go_to("People")
        self.page.locator("a.tile", has_text=name).press("Enter")
        expect(self.title).to_have_text(name)
        self.settle()

    def choose(self, *photos, within=None):
        files = [
            {"name": f"{number}.png", "mimeType": "image/png", "buffer": photo}
            for number, photo in enumerate(photos)
        ]
        (within or self.main).locator("input[type=file]").set_input_files(files)

    def drop(self, *photos, within=None):
        (within or self.main).locator(".drop").evaluate(
            _DROP, [x.decode("latin-1") for x in photos]
        )

    def pick(self, choice, typed=None):
        """Answer "who is this?"."""
        if typed is not None:
            self.dialog.get_by_role("textbox").fill(typed)
        self.suggestions.get_by_text(choice, exact=True).click()

    def pick_new(self, name):
        self.pick(f"New person “{name}”", typed=name)

    def settle(self):
        expect(self.page.locator("live-view.stale")).to_have_count(0)

    def flaws(self):
        """What axe finds serious, and whatever is wider than the screen."""
        self.settle()
        found = Axe().run(self.page).response["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        flaws = [(each["id"], each["nodes"][0]["html"][:200]) for each in serious]
        return flaws + self.page.evaluate(_OVERFLOWING)

    def people(self):
        with Recognizer(self.server.gallery) as recognizer:
            return recognizer.people()

    def hold(self, route):
        """Keep requests to one of the page's routes waiting."""
        return Held(self.page, pattern_of(route))

    def fail(self, route):
        """Drop requests to one of the page's routes. Returns the function that ends that."""
        pattern = pattern_of(route)
        self.page.route(pattern, lambda request: request.abort())
        return lambda: self.page.unroute(pattern)


class Held:
    def __init__(self, page, pattern):
        self._page, self.requests, self._holding = page, [], True
        page.route(pattern, self._take)

    def _take(self, request):
        if self._holding:
            self.requests.append(request)
        else:
            request.continue_()

    def wait(self):
        for _ in range(3000):
            if self.requests:
                return
            self._page.wait_for_timeout(20)
        raise TimeoutError("the page sent no such request")

    def release(self):
        self._holding = False
        for request in self.requests:
            request.continue_()
