// Shows the screen that the address names: #/recognise, #/people, #/person?name=… or #/sort.

import { isSignedIn, signIn, signOut } from "./api.js";
import { fill, reporting } from "./dom.js";
import { peopleScreen } from "./people.js";
import { personScreen } from "./person.js";
import { recogniseScreen } from "./recognise.js";
import { signInScreen } from "./signin.js";
import { sortScreen } from "./sort.js";

const LINK = "#sign-in=";
const [main, nav, exit] = ["main", "nav", "#sign-out"].map((each) => document.querySelector(each));

// A screen is {element, enter?(query), leave?()}. Each is made once, so it keeps its work.
const screens = new Map([
  ["#/recognise", recogniseScreen()],
  ["#/people", peopleScreen()],
  ["#/person", personScreen()],
  ["#/sort", sortScreen()],
]);
let current;

/** Sign in by the link that the server printed. Returns why that failed, if it did. */
async function followLink() {
  const token = location.hash.slice(LINK.length);
  history.replaceState(null, "", "#/recognise");
  try {
    await signIn(token);
  } catch (error) {
    return error.code ? "That link has been used, or has expired. Enter the key." : error.message;
  }
}

const show = reporting(async () => {
  const failure = location.hash.startsWith(LINK) ? await followLink() : null;
  const [path, query] = location.hash.split("?");
  const name = screens.has(path) ? path : "#/recognise";
  current?.leave?.();
  current = isSignedIn() ? screens.get(name) : signInScreen(show, failure);
  nav.hidden = exit.hidden = !isSignedIn();
  for (const link of nav.children) {
    link.ariaCurrent = link.hash === (name === "#/person" ? "#/people" : name) ? "page" : null;
  }
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  fill(main, current.element);
  await current.enter?.(new URLSearchParams(query));
  if (document.activeElement === document.body) main.querySelector("h1")?.focus();
});

exit.onclick = signOut;
addEventListener("hashchange", show);
// A photo that is dropped beside its target must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
show();
