// Each camera's state and latest picture, asked for again while they are in view.

import { get, sleep } from "./api.js";
import { fill, fillList, h, icon } from "./dom.js";
import { momentOf } from "./times.js";

const POLL_MILLISECONDS = 1500;
const STATES = { up: "Up", down: "Down", connecting: "Connecting", unknown: "Unknown" };
const NONE = "This server watches no camera. Start it with “--config door.toml” to name some.";

export function cameraList() {
  const [list, notices] = [h("ul.cameras", { "aria-label": "Cameras" }), h("ul.problems")];
  const element = h("div.stack", {}, notices, list);
  let cameras = [];

  async function refresh() {
    try {
      let problems;
      ({ cameras, problems } = await get("archive/cameras"));
      const texts = cameras.length ? problems : [NONE, ...problems];
      fillList(notices, texts, (text) => h(text === NONE ? "p.notice" : "p.notice.bad", {}, text));
    } catch {
      // The page's own notice says why. An old picture must not pass for a live one.
      cameras = cameras.map((camera) => ({ ...camera, state: "unknown", failure: null }));
    }
    fill(list, cameras.map(tile));
  }

  async function keepRefreshing() {
    for (;;) {
      const isSeen = element.isConnected && !document.hidden;
      if (isSeen) await refresh();
      await sleep(isSeen ? POLL_MILLISECONDS : POLL_MILLISECONDS / 10);
    }
  }

  keepRefreshing();
  return element;
}

function tile({ name, state, failure, picture, time }) {
  const image = picture ? h("img", { src: picture, alt: `The view of ${name}` }) : icon("camera");
  return h(
    `li.card.camera.${state}`,
    {},
    h("div.view", {}, image),
    h("div.actions", {}, h("strong", {}, name), h("span.badge", {}, STATES[state])),
    state !== "up" && time && h("small", {}, `Last picture: ${momentOf(time)}`),
    failure && h("small", {}, failure[0].toUpperCase() + failure.slice(1)),
  );
}
