// The screen that asks for a key.

import { signIn } from "./api.js";
import { attempts, h } from "./dom.js";

const ADVICE = {
  any: "Open the link that the server printed when it started, or enter its API key or page key.",
  page:
    "The API key does not open your photos or cameras, since programs put it in addresses. " +
    "Open the link that the server printed when it started, or enter its page key.",
};

/** `locked` is the title of a screen that needs the page key. */
export function signInScreen(whenSignedIn, failure, locked) {
  const key = h("input", { type: "password", required: true, autocomplete: "current-password" });
  async function submit() {
    const credential = key.value.trim();
    if (!/^[ -~]+$/.test(credential)) throw new Error("This is not the server's API key.");
    const opensArchive = await signIn(credential);
    if (locked && !opensArchive) throw new Error("This is the API key. Enter the page key.");
    whenSignedIn();
  }
  const state = h("div", {}, failure && h("p.notice.bad", { role: "alert" }, failure));
  const attempt = attempts(state);
  function onsubmit(event) {
    event.preventDefault();
    attempt(submit);
  }
  const element = h(
    "section.card.sign-in.stack",
    {},
    h("h1", {}, locked ?? "Sign in"),
    h("p.muted", {}, locked ? ADVICE.page : ADVICE.any),
    h(
      "form",
      { onsubmit },
      h("label.field", {}, h("span", {}, locked ? "Page key" : "API key or page key"), key),
      h("button.primary", {}, "Sign in"),
      state,
    ),
    h(
      "p.muted.fine",
      {},
      locked
        ? "It is in the .page-key file beside the gallery, or in POLARFACE_PAGE_KEY."
        : "The keys are in the .key and .page-key files beside the gallery.",
    ),
  );
  return { element, start: key };
}
