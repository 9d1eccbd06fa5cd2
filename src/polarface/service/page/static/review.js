// The Review screen: unknown groups, near misses, guesses to confirm, and faces that stand alone.

import { get } from "./api.js";
import { archiveScreen, undoLastTag, withShortcuts } from "./archive.js";
import { groupCard, guessesCard, questionCard, singleCard } from "./cards.js";
import { button, counted, fill, h, heading } from "./dom.js";
import { dropQueue } from "./dropping.js";
import { acceptDrops, chooser, dropZone } from "./files.js";
import { pagedGrid } from "./paging.js";

const SUMMARY = "Name the faces in your photos. Your answers are saved as you go.";
const KEPT =
  "Only the faces of dropped photos are kept, until you name or discard them, or for 30 days.";

export function reviewScreen() {
  const drops = dropQueue();
  const found = new Map();
  const hint = `Nothing to review. Drop a folder, or run “polarface scan” on the server. ${KEPT}`;
  const empty = dropZone("photos", hint, chooser("primary", drops.take));
  empty.hidden = true;

  function part(name, card, describe, list) {
    const loadPage = (offset, signal) => get("archive/review", { part: name, offset }, signal);
    function whenShown(page) {
      found.set(name, page.found);
      section.hidden = !page.found;
      empty.hidden = found.size < 4 || [...found.values()].some(Boolean);
      return describe(page.found);
    }
    const grid = pagedGrid({
      loadPage,
      card,
      describe: whenShown,
      list,
      byHand: true,
      ofArchive: true,
    });
    const section = h(name === "singles" ? "details.singles" : "section", {}, grid);
    return section;
  }

  const title = (text, advice) => h("div", {}, h("h2", {}, text), h("p.muted.fine", {}, advice));
  const folded = h("summary");
  const singles = part("singles", singleCard, (count) => {
    fill(folded, `${counted(count, "face")} unlike any other`);
  });
  singles.prepend(folded);
  const parts = [
    part(
      "groups",
      groupCard,
      (count) => title(counted(count, "unknown group"), "Untick any face that does not belong."),
      "ul.groups",
    ),
    singles,
    part("questions", questionCard, (count) =>
      title(counted(count, "near miss", "near misses"), "Each yes finds more photos of them."),
    ),
    part(
      "guesses",
      guessesCard,
      () =>
        title("Guesses to confirm", "The least sure come first. Export writes confirmed names."),
      "ul.groups",
    ),
  ];

  const undo = button("", "Undo", undoLastTag, { "aria-keyshortcuts": "U" });
  const keys = "Keys: Y yes, N no, W who is it, I ignore, Space untick, U undo.";
  const content = h("section.stack.review");
  const { status, ...screen } = archiveScreen("Review", content, drops.showWaiting);
  fill(
    content,
    heading("Review", SUMMARY, undo, chooser("", drops.take)),
    h("p.muted.fine", {}, KEPT, " ", h("span.keys", {}, keys)),
    drops.element,
    status,
    empty,
    parts,
  );
  withShortcuts(acceptDrops(content, drops.take));
  return screen;
}
