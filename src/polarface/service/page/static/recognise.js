// The Recognise screen: photos, one at a time, or the camera.

import { button, fill, h, heading, icon } from "./dom.js";
import { acceptDrops, chooser, dropZone } from "./files.js";
import { cameraViewer, photoViewer } from "./viewers.js";
import { welcome } from "./welcome.js";

export function recogniseScreen() {
  const [controls, body] = [h("div.actions"), h("div.stack")];
  const summary = "See who is in a photo, or in front of the camera. The photo is not kept.";
  const element = h("section.stack", {}, heading("Recognise", summary, controls), body);
  const greeting = welcome(); // never above a photo, which would move when it goes
  const startCamera = () => button("", [icon("camera"), "Use the camera"], showCamera);

  function reset() {
    fill(controls);
    const hint = "JPEG, PNG and most other formats. Dark or tilted faces are fine.";
    fill(body, greeting, dropZone("photo", hint, chooser("primary", showPhotos), startCamera()));
  }

  function showPhotos(photos) {
    const [viewer, position] = [h("div"), h("span", { role: "status" })];
    let at = 0;
    function step(by) {
      at = (at + by + photos.length) % photos.length;
      fill(position, `Photo ${at + 1} of ${photos.length}`);
      fill(viewer, photoViewer(photos[at]));
    }
    const previous = button("round", icon("previous"), () => step(-1), {
      "aria-label": "Previous",
    });
    const next = button("round", icon("next"), () => step(1), { "aria-label": "Next" });
    step(0);
    fill(controls, chooser("", showPhotos), startCamera());
    fill(body, photos.length > 1 && h("div.pager", {}, previous, position, next), viewer);
  }

  function showCamera() {
    fill(controls, chooser("", showPhotos));
    fill(body, cameraViewer({ take: (photo) => showPhotos([photo]), stop: reset }));
  }

  reset();
  acceptDrops(element, showPhotos);
  return { element, leave: () => body.querySelector("camera-view") && reset() };
}
