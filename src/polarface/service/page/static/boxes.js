// Boxes and names over a picture. No label covers another face, and none is cut short.

import { fill, h } from "./dom.js";

const REACH = 24; // pixels around a box within which a tap still means it
const GAP = 2;

export const nameOf = (face) => face.name ?? "Unknown";
export const styleOf = (face) => (face.name ? "known" : "unknown");

/** Returns a photo under its overlay, once its size is known: it must not move under a tap. */
export async function pictureWith(overlay, src, alt) {
  const image = h("img", { src, alt });
  await image.decode();
  const picture = h("div.picture", {}, image, overlay);
  picture.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
  return picture;
}

/**
 * Returns the overlay, whose `show(faces)` takes {box, name, place?}, the box in shares of the
 * picture. Where a name has no room, `place` stands for it. `open(face)` gets a tap's face.
 */
export function boxOverlay(open) {
  const element = h("div.boxes", { "aria-hidden": "true", onclick });
  let marks = [];

  function show(faces) {
    marks = faces.map((face) => {
      const [box, label] = ["box", "label"].map((part) => h(`div.${part}.${styleOf(face)}`));
      const [left, top, width, height] = face.box.map((share) => `${100 * share}%`);
      Object.assign(box.style, { left, top, width, height });
      return { face, box, label };
    });
    fill(
      element,
      marks.map(({ box }) => box),
      marks.map(({ label }) => label),
    );
    placeLabels(marks, element);
  }

  function onclick({ target, clientX: x, clientY: y }) {
    const distance = ({ box, label }) => {
      const { left, top, width, height } = box.getBoundingClientRect();
      const [across, down] = [Math.abs(x - left - width / 2), Math.abs(y - top - height / 2)];
      const isNear = across < width / 2 + REACH && down < height / 2 + REACH;
      const shares = Math.max(across / width, down / height); // under a half inside the box
      return label === target ? 0 : isNear ? shares : Infinity;
    };
    const near = marks.filter((mark) => distance(mark) < Infinity);
    if (near.length) open(near.sort((one, other) => distance(one) - distance(other))[0].face);
  }

  new ResizeObserver(() => placeLabels(marks, element)).observe(element);
  return Object.assign(element, { show });
}

function placeLabels(marks, frame) {
  const taken = new Map(marks.map(({ box }) => [box, rectangleOf(box)]));

  function place({ box, label }, text) {
    Object.assign(label, { textContent: text, hidden: false }).style.left = 0;
    const [own, { width, height }] = [taken.get(box), rectangleOf(label)];
    const centred = own.x + (own.width - width) / 2;
    const x = Math.max(0, Math.min(centred, frame.clientWidth - width));
    const others = [...taken.values()].filter((each) => each !== own);
    const isFree = (y) =>
      y >= 0 &&
      y + height <= frame.clientHeight &&
      !others.some((each) => overlap(each, { x, y, width, height }));
    const overChin = own.height > 4 * height ? [own.y + own.height - height - GAP] : [];
    const y = [own.y + own.height + GAP, own.y - height - GAP, ...overChin].find(isFree);
    label.hidden = y === undefined;
    if (label.hidden) return false;
    Object.assign(label.style, { left: `${x}px`, top: `${y}px` });
    return taken.set(label, { x, y, width, height });
  }

  const namedFirst = marks.toSorted((one, other) => !one.face.name - !other.face.name);
  for (const mark of namedFirst) {
    const { name, place: number } = mark.face;
    const isSmall = taken.get(mark.box).width < 2 * REACH; // "Unknown" would only be in the way
    [(name || !isSmall) && nameOf(mark.face), number].some((text) => text && place(mark, text));
  }
}

function rectangleOf({ offsetLeft: x, offsetTop: y, offsetWidth: width, offsetHeight: height }) {
  return { x, y, width, height };
}

function overlap(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}
