// The dialog about one face: why it has its name or has none, and a field to name it.

import { get, upload } from "./api.js";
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

  const verdict = h("div.verdict", {}, thumbnail(face.thumbnail), h("p", {}, reason(face)));
  const naming = form(submit, h("div.inline", {}, field.element, h("button.primary", {}, "Add")));
  const evidence = face.candidates.length ? [scores(face), comparison(photo, face)] : [];
  const dialog = openDialog(face.name ?? "Unknown face", verdict, evidence, naming, report);
  // A second Enter must not add a recognised face by accident.
  dialog.querySelector(face.name ? "summary" : "input").focus();
  await dialog.closed;
  return submitted;
}

const rounded = (score) => score.toFixed(2);

function reason({ name, candidates: [first, second], threshold }) {
  if (!first) return "The gallery has no face to compare this one with.";
  const [score, needed] = [rounded(first.score), `the ${rounded(threshold)} that a name needs`];
  if (name) return `This face scores ${score} against ${name}, above ${needed}.`;
  if (first.score <= threshold)
    return `The most alike is ${first.name}, at ${score}: below ${needed}.`;
  return `This face matches both ${first.name} and ${second.name}, and neither clearly leads.`;
}

/** A picture and a bar for each candidate, with a mark at the threshold. */
function scores({ name: named, candidates, threshold }) {
  const values = [0, threshold, ...candidates.map(({ score }) => score)];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const share = (value) => `${2 + (93 * (value - low)) / (high - low || 1)}%`;
  const rows = candidates.map(({ name, score }) => {
    const [picture, bar] = [thumbnail(null), h(name === named ? "span.score.known" : "span.score")];
    bar.style.setProperty("--score", share(score));
    bar.style.setProperty("--threshold", share(threshold));
    const showCover = (cover) => picture.replaceWith(thumbnail(cover.thumbnail));
    get("cover", { name }).then(showCover, () => {}); // the placeholder will do
    return h("li", {}, picture, h("span", {}, name), h("span", {}, rounded(score)), bar);
  });
  return h("ul.scores", { "aria-label": "The most alike people" }, rows);
}

/** The picture that `polarface explain` draws, fetched when it is first unfolded. */
function comparison(photo, face) {
  const sheet = h("div.sheet", { tabIndex: 0 }, progress("Drawing the comparison"));
  const alt = "The face beside the most alike enrolled ones, with the parts that agree";
  const details = h("details.comparison", {}, h("summary", {}, "What was compared"), sheet);
  details.addEventListener("toggle", load, { once: true });
  async function load() {
    const { picture, message } = await upload("explain", photo, { face: face.number }).catch(
      (error) => error,
    );
    fill(sheet, picture ? h("img", { src: picture, alt }) : h("p.notice.bad", {}, message));
  }
  return details;
}
