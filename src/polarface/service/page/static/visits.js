// The Visits screen: the cameras, and who came, the newest first.

import { get } from "./api.js";
import { archiveScreen } from "./archive.js";
import { cameraList } from "./cameras.js";
import { answers, card, loadFaces, ticks } from "./cards.js";
import { counted, fill, h, heading, icon, thumbnail } from "./dom.js";
import { pagedGrid } from "./paging.js";
import { clockOf, dateOf } from "./times.js";

const SUMMARY = "Who came to your cameras. Name a visit, and the earlier ones follow.";
const STRANGERS = "?"; // as a choice of person. A name's choice starts with "=".

export function visitsScreen() {
  const [day, person, camera] = [h("input", { type: "date" }), h("select"), h("select")];

  function loadPage(offset, signal) {
    const who = { name: person.value.slice(1), unknown: person.value === STRANGERS };
    return get("archive/visits", { day: day.value, camera: camera.value, ...who, offset }, signal);
  }

  function describe({ visits, people, cameras }) {
    const names = people.map((name) => [name, `=${name}`]);
    offer(person, [["Everyone", ""], ["Strangers", STRANGERS], ...names]);
    offer(camera, [["All", ""], ...cameras.map((name) => [name, name])]);
    return h("p.muted", { role: "status" }, counted(visits, "visit"));
  }

  const options = { loadPage, card: visitCard, describe, list: "ul.visits", ofArchive: true };
  const grid = pagedGrid(options);
  const field = (label, control) => h("label.field", {}, h("span", {}, label), control);
  const fields = [field("Day", day), field("Person", person), field("Camera", camera)];
  const filters = h("div.filters", { onchange: grid.restart }, fields);
  const content = h("section.stack");
  const { status, ...screen } = archiveScreen("Visits", content);
  fill(content, heading("Visits", SUMMARY), cameraList(), filters, status, grid);
  return screen;
}

/** Give a select its [label, value] choices. The chosen one stays, even if it has no visit left. */
function offer(select, choices) {
  const [{ value }, [chosen]] = [select, select.selectedOptions];
  if (chosen && !choices.some((each) => each[1] === value)) choices.push([chosen.text, value]);
  if (select.offered === (select.offered = JSON.stringify(choices))) return; // it may be open
  fill(
    select,
    choices.map((each) => new Option(...each)),
  ).value = value;
}

function visitCard(item) {
  const { ids, name, unknown, confirmed, last } = item;
  const [view, face] = [h("div.view"), h("div", {}, thumbnail(null))];
  let picture;
  get("archive/snapshot", { id: ids[0] })
    .catch(() => ({}))
    .then(({ picture: src }) => fill(view, src ? h("img", { src, alt: "" }) : icon("photo")));
  loadFaces([ids[0]]).then(
    ([found]) => fill(face, thumbnail((picture = found?.thumbnail))),
    () => {}, // the placeholder stays, and the page's own notice says why
  );

  const faces = ids.length > 1 && ticks(ids, { captioned: true });
  const { state, yes, no, who, ignore } = faces
    ? answers(item, faces.chosen, faces.picture, faces.notUnticked)
    : answers(item, () => ids, () => picture);
  const buttons = unknown
    ? [who("primary", "Name"), ignore("")]
    : [!confirmed && yes("Confirm"), no("Not them"), who("", "Someone else")];
  const title = unknown ? "Stranger" : name;
  const badges = [
    last.is_open && "Here now",
    confirmed && "Confirmed",
    unknown && name && `Looks like ${name}`,
    faces && counted(ids.length, "visit"),
  ].filter(Boolean);
  const clocks = new Set([last.started, last.ended].filter(Boolean).map(clockOf));
  const when = `${dateOf(last.started)}, ${[...clocks].join(" – ")} · ${last.camera}`;
  return card(
    "visit",
    `${title}, ${when}`,
    view,
    h("div.chosen", {}, face, h("p", {}, title, h("small", {}, when))),
    h(
      "div.actions",
      {},
      badges.map((text) => h("span.badge", {}, text)),
    ),
    faces && faces.elements,
    state,
    h("div.actions.answers", {}, buttons),
  );
}
