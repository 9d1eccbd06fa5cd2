// The camera, with its buttons. It runs for as long as its element is in the document.

import { button, failure, fill, h, icon } from "./dom.js";

const STALL_MILLISECONDS = 3000;
const FAILURES = {
  NotAllowedError: "The browser may not use the camera. Allow it in this site's settings.",
  NotFoundError: "No camera was found. Connect one, or choose a photo.",
};
const NO_HTTPS = "Browsers give the camera only to https:// pages. Choose a photo instead.";

let lens = { facingMode: "user" }; // the one that was last switched to

/** `take(file)` gets each photo that is taken, and `stop()` must remove the element. */
export function cameraView({ take, stop, overlay }) {
  const video = h("video", { muted: true, playsInline: true });
  const view = h("camera-view", { video, state: h("div") });
  video.onresize = () => view.style.setProperty("--ratio", video.videoWidth / video.videoHeight);

  view.shoot = async () => view.running && take(await view.snapshot());
  view.shutter = button("primary", [icon("camera"), "Take photo"], view.shoot, { disabled: true });
  view.swap = button("", [icon("swap"), "Switch camera"], () => view.switch(), { hidden: true });
  view.stage = h("div.stage", {}, h("div.picture", {}, video, overlay));
  const buttons = [view.shutter, view.swap, button("", "Stop the camera", stop)];
  return fill(view, view.state, view.stage, h("div.actions.centred", {}, buttons));
}

class CameraView extends HTMLElement {
  #stream = null;
  #attempt = 0;
  #stall;

  /** Whether fresh frames are coming. */
  get running() {
    return !this.shutter.disabled;
  }

  connectedCallback() {
    const tick = () => {
      if (this.#stream) this.#gotFrame();
      this.video.requestVideoFrameCallback(tick);
    };
    this.video.requestVideoFrameCallback(tick);
    this.#start();
  }

  disconnectedCallback() {
    this.#release();
  }

  async snapshot() {
    const canvas = h("canvas", { width: this.video.videoWidth, height: this.video.videoHeight });
    canvas.getContext("2d").drawImage(this.video, 0, 0);
    const jpeg = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92));
    return new File([jpeg], "Camera");
  }

  /** Go between a phone's front and back, or else to the next camera. */
  async switch() {
    const { facingMode, deviceId } = this.#stream?.getVideoTracks()[0].getSettings() ?? {};
    const ids = await cameraIds();
    lens = facingMode
      ? { facingMode: facingMode === "user" ? "environment" : "user" }
      : { deviceId: { exact: ids[(ids.indexOf(deviceId) + 1) % ids.length] } };
    this.#start();
  }

  async #start() {
    const attempt = this.#release(); // a phone opens one camera at a time
    fill(this.state);
    this.stage.hidden = false;
    if (!navigator.mediaDevices) return this.#fail(NO_HTTPS);
    try {
      const wanted = { video: { width: { ideal: 1280 }, ...lens } };
      const stream = await navigator.mediaDevices.getUserMedia(wanted);
      if (attempt !== this.#attempt) return stopTracks(stream);
      this.video.srcObject = this.#stream = stream;
      this.video.play().catch(() => {}); // then no frame comes, and that is reported
      stream.getVideoTracks()[0].onended = () => this.#fail("The camera has stopped.");
      this.#expectFrame();
      this.swap.hidden = (await cameraIds()).length < 2;
    } catch ({ name }) {
      if (attempt !== this.#attempt) return;
      lens = { facingMode: "user" };
      this.#fail(FAILURES[name] ?? "The camera did not start. Close what else uses it.");
    }
  }

  #gotFrame() {
    if (!this.running) {
      this.shutter.disabled = false;
      fill(this.state);
      if (document.activeElement.contains(this)) this.shutter.focus();
    }
    this.#expectFrame();
  }

  #expectFrame() {
    clearTimeout(this.#stall);
    this.#stall = setTimeout(() => this.#warn("The camera sends no picture."), STALL_MILLISECONDS);
  }

  #warn(message) {
    this.shutter.disabled = true;
    fill(
      this.state,
      failure(message, "Try again", () => this.#start()),
    );
  }

  #fail(message) {
    this.#release();
    this.stage.hidden = true;
    this.#warn(message);
  }

  /** Returns a number that no earlier start has. */
  #release() {
    clearTimeout(this.#stall);
    if (this.#stream) stopTracks(this.#stream);
    this.#stream = null;
    this.shutter.disabled = true;
    return ++this.#attempt;
  }
}

customElements.define("camera-view", CameraView);

const stopTracks = (stream) => stream.getTracks().forEach((track) => track.stop());

async function cameraIds() {
  const devices = await navigator.mediaDevices.enumerateDevices();
  return devices.filter(({ kind }) => kind === "videoinput").map(({ deviceId }) => deviceId);
}
