import base64

import pytest
from playwright.sync_api import expect
from tabs import PHONE, Tab

pytestmark = pytest.mark.xdist_group("service")

# A phone with two cameras, each of which shows one photo. Tests can stall or end them.
PHONE_CAMERAS = """(photos) => {
    window.camera = {stalled: false, tracks: []};
    const devices = navigator.mediaDevices;
    devices.enumerateDevices = async () => [{kind: "videoinput"}, {kind: "videoinput"}];
    devices.getUserMedia = async ({video: {facingMode}}) => {
        const image = Object.assign(new Image(), {src: photos[facingMode]});
        await image.decode();
        const canvas = document.createElement("canvas");
        Object.assign(canvas, {width: image.width, height: image.height});
        const context = canvas.getContext("2d");
        setInterval(() => camera.stalled || context.drawImage(image, 0, 0), 100);
        const stream = canvas.captureStream();
        const [track] = stream.getTracks();
        track.getSettings = () => ({facingMode});
        camera.tracks.push(track);
        return stream;
    };
}"""


@pytest.fixture
def labels(tab, server, png):
    """The names over a running camera, with Ann in front of the phone and Bob behind it."""
    photos = {}
    for side, name, person in ("user", "Ann", 1), ("environment", "Bob", 2):
        server.add(name, png(person))
        photos[side] = f"data:image/png;base64,{base64.b64encode(png(person, seed=1)).decode()}"
    tab.page.evaluate(PHONE_CAMERAS, photos)
    tab.press("Use the camera")
    labels = tab.page.locator(".label")
    expect(labels).to_have_text(["Ann"])
    return labels


def test_a_name_goes_when_the_server_stalls(tab, labels):
    stalled = tab.hold("identify")
    stalled.wait()
    # This timer starts after the name's own, so it cannot fire first on a busy machine.
    tab.page.evaluate("new Promise((resume) => setTimeout(resume, 2000))")
    assert labels.count() == 0
    assert "Ann" not in tab.main.inner_text()
    stalled.release()
    expect(labels).to_have_text(["Ann"])


def test_a_name_goes_when_the_camera_stalls_or_ends(tab, labels):
    tab.page.evaluate("camera.stalled = true")
    expect(tab.main.get_by_role("alert")).to_have_text("The camera sends no picture.")
    expect(labels).to_have_count(0)
    expect(tab.button("Take photo")).to_be_disabled()
    tab.page.evaluate("camera.stalled = false")
    expect(labels).to_have_text(["Ann"])

    tab.page.evaluate("camera.tracks[0].dispatchEvent(new Event('ended'))")
    expect(tab.main.get_by_role("alert")).to_have_text("The camera has stopped.")
    expect(labels).to_have_count(0)
    tab.press("Try again")
    expect(labels).to_have_text(["Ann"])


def test_the_rear_camera_is_offered_and_faces_are_chosen_from_a_still(tab, labels):
    tab.press("Switch camera")
    expect(labels).to_have_text(["Bob"])
    expect(tab.page.locator("aside button")).to_have_count(0)

    tab.press("Take photo")
    expect(tab.names).to_have_text(["Bob"])
    assert tab.page.evaluate("camera.tracks.map((track) => track.readyState)") == 2 * ["ended"]


def test_over_tls_the_link_signs_in_and_the_camera_enrols_and_recognises(
    browser, serve, certificate, tmp_path
):
    server = serve(tmp_path / "g", *certificate.options, "--method", "elastic")
    assert server.url.startswith("https://")
    with browser.new_context(viewport=PHONE, ignore_https_errors=True) as context:
        tab = Tab(context.new_page(), server)
        tab.page.goto(server.link)
        tab.press("Add the first person")
        tab.pick_new("Ann")
        tab.press("Use the camera", tab.dialog)
        tab.press("Take photo")
        expect(tab.rows).to_contain_text(["Added to Ann"])
        tab.press("Done")
        expect(tab.page.get_by_text("Nobody is in this gallery yet")).to_be_hidden()

        tab.press("Use the camera", tab.main)
        expect(tab.page.locator(".label")).to_have_text(["Ann"])
        stream = tab.page.locator("video").evaluate_handle("video => video.srcObject")
        tab.go_to("People")
        assert not stream.evaluate("stream => stream.active")
        assert tab.faults == []
