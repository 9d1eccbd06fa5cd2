// The dialog about one face: why it has its name or has none, and a field to name it.

import { upload } from "./api.js";
import { form, nameField, openDialog } from "./dialogs.js";
import { fill, h, progress, thumbnail, toast } from "./dom.js";
import { enrol } from "./enrolment.js";

/** Resolves, when the dialog closes, to whether the gallery may have changed. */
export async function showFace(photo, face) {
  const field = nameField(face.name ? "Add this photo to" : "Who is this?", face.name ?? "");
  const report = h("div");
  let submitted = false;

  async function submit() {
    submitted = true;
    const accepted = await enrol(field.name, [{ photo, number: face.number }], report);
    if (!accepted.length) return;
    toast(report.textContent);
    dialog.close();
  }

  const add = h("button.primary", {}, "Add to the gallery");
  const dialog = openDialog(
    face.name ?? "Unknown face",
    h("div.verdict", {}, thumbnail(face.thumbnail), h("div.stack", {}, h("p", {}, reason(face)), scores(face))),
    form(submit, h("div.inline", {}, field.element, add)),
    report,
    face.candidates.length > 0 && comparison(photo, face),
  );
  dialog.classList.add("wide");
  await dialog.closed;
  return submitted;
}

function reason({ name, candidates: [first, second], threshold }) {
  if (!first) return "The gallery has no face to compare this one with.";
  const needed = `the ${threshold.toFixed(1)} that a name needs`;
  const score = first.score.toFixed(1);
  if (name) return `This face scores ${score} against ${name}, above ${needed}.`;
  if (first.score <= threshold) return `The most alike is ${first.name}, at ${score}: below ${needed}.`;
  return `This face matches both ${first.name} and ${second.name}. If they are one person, merge them.`;
}

/** A bar for each candidate, with a mark at the threshold. */
function scores({ name: named, candidates, threshold }) {
  const values = [threshold, ...candidates.map(({ score }) => score)];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const share = (value) => `${5 + (90 * (value - low)) / (high - low || 1)}%`;
  const rows = candidates.map(({ name, score }) => {
    const bar = h(name === named ? "span.score.known" : "span.score");
    bar.style.setProperty("--score", share(score));
    bar.style.setProperty("--threshold", share(threshold));
    return h("li", {}, h("span", {}, name), bar, h("span", {}, score.toFixed(1)));
  });
  return h("ul.scores", { "aria-label": "The most alike people" }, rows);
}

function comparison(photo, face) {
  const sheet = h("div.sheet", { tabIndex: 0 }, progress("Drawing the comparison"));
  const alt = "The face beside the most alike enrolled ones, with the parts that agree";
  upload("explain", photo, { face: face.number }).then(
    ({ picture }) => fill(sheet, h("img", { src: picture, alt })),
    (error) => fill(sheet, h("p.notice.bad", {}, error.message)),
  );
  return h("section.stack", {}, h("h3", {}, "What was compared"), sheet);
}
