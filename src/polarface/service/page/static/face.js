// The dialog about one face: who it is, why, and the way to name it.

import { nameFace } from "./adding.js";
import { post, upload } from "./api.js";
import { nameOf } from "./boxes.js";
import { openDialog } from "./dialogs.js";
import { fill, h, thumbnail } from "./dom.js";
import { live } from "./live.js";

const SQUARES =
  " Beside each is this face in squares: the yellower a square, the better that part agrees.";

export function showFace(photo, face) {
  const [verdict, reasons, sheet] = [h("div"), h("div.stack"), comparison(photo, face)];
  const why = h("details.why", {}, h("summary", {}, "Why?"), h("div.stack", {}, reasons, sheet));

  function show(answer) {
    fill(verdict, h("h3", {}, nameOf(answer)), h("p", {}, reason(answer)));
    why.hidden = !answer.candidates.length;
    if (!why.hidden) fill(reasons, scores(answer));
  }

  const top = h("div.verdict", {}, thumbnail(face.thumbnail, "This face"), verdict);
  const load = (signal) => post("why", { face: face.sealed }, signal);
  const content = live(h("div.stack", {}, top, why), load, show);
  if (face.sure) return nameFace(face, { title: "This face", content });
  const note = h("p.notice", {}, "This face is too unclear to add to anyone.");
  return openDialog("This face", content, note);
}

function reason({ name, candidates: [first, second], threshold }) {
  if (!first) return "The gallery has no face to compare this one with.";
  if (name) return `This face is close enough to the photos of ${name}.`;
  if (first.score <= threshold) return "Nobody in the gallery is close enough to this face.";
  return `This face is close to both ${first.name} and ${second.name}, and neither clearly leads.`;
}

/** A bar for each candidate. The threshold is at the middle of every bar. */
function scores({ name: named, candidates, threshold }) {
  const isDistinct = (digits) =>
    candidates.every(({ score }) => score.toFixed(digits) !== threshold.toFixed(digits));
  const digits = [2, 3, 4, 5].find(isDistinct) ?? 6;
  const rows = candidates.map(({ name, score, share, thumbnail: picture }) => {
    const bar = h(name === named ? "span.score.known" : "span.score");
    bar.style.setProperty("--score", `${100 * share}%`);
    const value = h("span", {}, score.toFixed(digits));
    return h("li", {}, thumbnail(picture), h("span", {}, name), value, bar);
  });
  return [
    h("p.muted.fine", {}, "The longer the bar, the more alike. A name needs to pass the line."),
    h(
      "div.scores",
      {},
      h("ul", { "aria-label": "The most alike people" }, rows),
      h("p.threshold", {}, `Needed for a name: ${threshold.toFixed(digits)}`),
    ),
  ];
}

/** The picture that `polarface explain` draws. It is slow, so it loads only while unfolded. */
function comparison(photo, face) {
  const [figure, place] = [h("figure"), h("div")];
  const load = (signal) => upload("explain", photo, { face: face.number }, signal);

  function show({ picture, names, has_squares: hasSquares }) {
    const people = new Intl.ListFormat("en").format(names);
    const caption =
      "Top row: the face is found in your photo, turned upright, and its light is evened out. " +
      `Bottom row: the closest photos of ${people}.` +
      (hasSquares ? SQUARES : "");
    const image = h("img", { src: picture, alt: `This face beside the photos of ${people}` });
    const sheet = h("div.sheet", { tabIndex: 0, role: "group", "aria-label": "Picture" }, image);
    fill(figure, h("figcaption.fine", {}, caption), sheet);
  }

  const view = live(figure, load, show, "Drawing the comparison");
  const ontoggle = ({ target }) => fill(place, target.open && view);
  return h("details.comparison", { ontoggle }, h("summary", {}, "What was compared"), place);
}
