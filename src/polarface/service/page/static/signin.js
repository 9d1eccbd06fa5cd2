// The screen that asks for the API key.

import { signIn } from "./api.js";
import { attempts, h } from "./dom.js";

export function signInScreen(whenSignedIn, failure) {
  const key = h("input", { type: "password", required: true, autocomplete: "current-password" });
  async function submit() {
    const credential = key.value.trim();
    if (!/^[ -~]+$/.test(credential)) throw new Error("This is not the server's API key.");
    await signIn(credential);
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
    h("h1", {}, "Sign in"),
    h("p.muted", {}, "Open the link that the server printed when it started, or enter its key."),
    h(
      "form",
      { onsubmit },
      h("label.field", {}, h("span", {}, "API key"), key),
      h("button.primary", {}, "Sign in"),
      state,
    ),
    h(
      "p.muted.fine",
      {},
      "The key is in the .key file beside the gallery, or in POLARFACE_API_KEY.",
    ),
  );
  return { element, start: key };
}
