// Photos on their way into the gallery, a row each: find the face, add it, and settle any doubt.
//
// Finding a face changes nothing, so Stop aborts it. Adding is a small request that is left to
// finish, so that a row always says what really happened.

import { NAME_TAKEN, NO_SUCH_PERSON, upload } from "./api.js";
import { button, fill, h, pair, thumbnail } from "./dom.js";
import { edit, undo } from "./gallery.js";
import { askWho } from "./who.js";

/**
 * A row is {file?, face?, state}. The states: "working"; "unnamed", until there is a person;
 * "group" and "doubted", until the user answers; "failed"; and at last "added", "held" (it was
 * there already) or "skipped". `whenLost(message)` is called if the person cannot be added to.
 */
export function additions({ whenChanged, whenLost }) {
  const [element, rows] = [h("ul.additions"), []];
  let person = null;
  let queue = Promise.resolve();
  let stopper = new AbortController();

  function show(row, state, text, ...buttons) {
    row.state = row.element.className = state;
    const name = row.file && !row.face && h("small", {}, row.file.name);
    const picture = thumbnail(row.face?.thumbnail, row.face ? "The face" : "");
    const actions = h("div.actions", {}, buttons);
    fill(row.element, picture, h("p", {}, text, name), actions);
    whenChanged();
  }

  function showQuestion(row, state, text, pictures, ...buttons) {
    row.state = row.element.className = state;
    const cancel = button("", "Cancel", () => show(row, "skipped", "Not added."));
    const question = h("p", {}, h("strong", {}, text), row.file && h("small", {}, row.file.name));
    fill(row.element, question, pictures, h("div.actions", {}, buttons, cancel));
    if (row.element === element.firstChild) row.element.scrollIntoView({ block: "nearest" });
    whenChanged();
  }

  /** Do a row's next step, after those of the other rows. */
  function enqueue(row, step = advance) {
    const [{ signal }, then] = [stopper, person];
    show(row, "working", "Waiting…");
    queue = queue.then(async () => {
      try {
        signal.throwIfAborted();
        await step(row, signal);
      } catch (error) {
        // An answer to a doubt holds only for the person whom it was about.
        const again = button("", "Try again", () => enqueue(row, person === then ? step : advance));
        show(row, "failed", signal.aborted ? "Stopped." : error.message, again);
      }
    });
  }

  async function advance(row, signal) {
    if (!row.face) {
      show(row, "working", "Looking for the face…");
      const { faces, message } = await upload("detect", row.file, {}, signal);
      row.faces = faces.filter((face) => face.sure);
      if (!row.faces.length) return show(row, "skipped", message);
      if (row.faces.length > 1) return askWhichFace(row);
      [row.face] = row.faces;
    }
    const to = person;
    if (!to) return showUnnamed(row);
    await add(row, to);
    if (row.state === "doubted" && to !== person) await advance(row, signal);
  }

  const showUnnamed = (row) => show(row, "unnamed", "Choose who this is, above.");

  function askWhichFace(row) {
    const faces = row.faces.toSorted((one, other) => one.box[0] - other.box[0]);
    const choices = faces.map((face, at) =>
      button("face", thumbnail(face.thumbnail, `Face ${at + 1} from the left`), () =>
        enqueue(Object.assign(row, { face })),
      ),
    );
    showQuestion(row, "group", "Which face do you mean?", h("div.faces", {}, choices));
  }

  /** Only the first face makes a new person, so that later ones cannot undo a removal. */
  const target = (to) => ({
    name: to.name,
    new: to.isNew && !rows.some((row) => row.to === to && ["added", "held"].includes(row.state)),
  });

  async function add(row, to, force = false) {
    show(row, "working", `Adding to ${to.name}…`);
    const values = { face: row.face.sealed, person: target(to), force };
    const answer = await editFor(row, to, "enroll", values);
    if (answer?.doubt) askAboutDoubt(row, to, answer.doubt);
    else if (answer) showAdded(row, to, answer);
  }

  async function move(row, to, id) {
    const answer = await editFor(row, to, "move-photo", { id, person: target(to) });
    if (answer) showAdded(row, to, answer);
  }

  /** Resolves to nothing if the person was removed or renamed meanwhile, or their name taken. */
  async function editFor(row, to, route, values) {
    try {
      return await edit(route, values);
    } catch (error) {
      if (![NO_SUCH_PERSON, NAME_TAKEN].includes(error.code)) throw error;
      if (to !== person) return void show(row, "failed", error.message, someoneElse(row));
      showUnnamed(row);
      whenLost(error.message);
    }
  }

  function showAdded(row, to, answer) {
    Object.assign(row, { to, name: answer.name, edit: answer, order: performance.now() });
    if (!answer.undo) return show(row, "held", `${row.name} has this photo already.`);
    show(row, "added", `Added to ${row.name}.`, undoButton(row));
  }

  /** Stop does not call an undo off, and the row stays added if it fails. */
  function undoButton(row) {
    async function takeBack() {
      try {
        await undo([row.edit.undo]);
        if (row.faces?.length > 1) askWhichFace(row);
        else show(row, "skipped", "Not added.", someoneElse(row));
      } catch (error) {
        show(row, "added", `Not undone. ${error.message}`, undoButton(row));
      }
    }
    return button("", "Undo", () => {
      show(row, "working", "Undoing…");
      queue = queue.then(takeBack);
    });
  }

  function someoneElse(row) {
    return button("", "Someone else…", async () => {
      const like = () => ({ face: row.face.sealed });
      const other = await askWho("Someone else", row.face.thumbnail, { like });
      if (other) enqueue(row, () => add(row, other));
    });
  }

  function askAboutDoubt(row, to, doubt) {
    const { kind, name, id } = doubt;
    const act = (style, label, step) => button(style, label, () => enqueue(row, step));
    const insist = (label) => act("", label, () => add(row, to, true));
    const [text, ...buttons] = {
      alike: [
        `This looks like ${name}, not ${to.name}.`,
        act("primary", `Add to ${name}`, () => add(row, { name, isNew: false })),
        insist(`No, this is ${to.name}`),
      ],
      unlike: [
        `This does not look like ${name}.`,
        someoneElse(row),
        insist(`Add to ${name} anyway`),
      ],
      held: [
        `This very photo is already one of ${name}.`,
        act("", `Move it to ${to.name}`, () => move(row, to, id)),
      ],
    }[kind];
    const faces = pair({ thumbnail: row.face.thumbnail, name: "This photo" }, doubt);
    showQuestion(row, "doubted", text, faces, buttons);
  }

  return {
    element,
    rows,
    /** Take sources, each {file} or {face}. The newest are shown first. */
    take(sources) {
      const batch = sources.map((source) => ({ ...source, element: h("li") }));
      rows.push(...batch);
      element.prepend(...batch.map((row) => row.element));
      for (const row of batch) enqueue(row);
    },
    /** Set or clear whose photos these are. A question about the former person is withdrawn. */
    setPerson(chosen) {
      person = chosen;
      for (const row of rows.filter(({ state }) => ["unnamed", "doubted"].includes(state))) {
        if (person) enqueue(row);
        else showUnnamed(row);
      }
    },
    /** Resolves when nothing is under way any more. */
    stop() {
      stopper.abort();
      stopper = new AbortController();
      return queue;
    },
  };
}
