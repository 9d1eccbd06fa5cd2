// The server's routes. The session goes in a header, which no other site can make a browser send.

const SESSION = "polarface-session";
const KEY_FAILURES = [10, 20];
const RETRIES = 5; // while the server says that it is busy
const SECONDS = { get: 10, post: 60, upload: 180 };
export const [NO_SUCH_PERSON, NAME_TAKEN] = [42, 43];

const own = () => localStorage.getItem(SESSION);
export const isSignedIn = () => own() !== null;
export const sleep = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** Resolves to whether the new session opens the archive. */
export async function signIn(credential) {
  const answer = await request("api/page/session", { method: "POST", credential });
  if (isSignedIn())
    await request("api/page/session", { method: "DELETE", credential: own() }).catch(() => {});
  localStorage.setItem(SESSION, answer.session);
  return answer.opens_archive;
}

/** End the session on the server too, if it can be reached. */
export function signOut() {
  request("api/page/session", { method: "DELETE", keepalive: true }).catch(() => {});
  forgetSession();
}

function forgetSession() {
  localStorage.removeItem(SESSION);
  history.replaceState(null, "", location.pathname); // the address may hold a name
  document.body.replaceChildren(); // a reload waits for the server, and the faces must go now
  location.reload();
}

// Another tab has signed out.
addEventListener("storage", ({ key, newValue }) => {
  if ([SESSION, null].includes(key) && newValue === null) forgetSession();
});

export const health = () => request("health", {});
export const get = (route, query, signal) => request(`api/page/${route}`, { query, signal });

export function post(route, values, signal) {
  const body = new Blob([JSON.stringify(values)], { type: "application/json" });
  return request(`api/page/${route}`, { method: "POST", body, signal, seconds: SECONDS.post });
}

export function upload(route, photo, query, signal) {
  const body = new FormData();
  body.append("file", photo, photo.name);
  const options = { method: "POST", body, query, signal, seconds: SECONDS.upload };
  return request(`api/page/${route}`, options);
}

async function request(path, options, retries = RETRIES) {
  const { query, credential, signal, seconds = SECONDS.get, ...rest } = options;
  let response, answer;
  try {
    response = await fetch(`${path}?${new URLSearchParams(query)}`, {
      headers: { "x-api-key": credential ?? own() },
      signal: AbortSignal.any([AbortSignal.timeout(1000 * seconds), signal].filter(Boolean)),
      ...rest,
    });
    answer = await (response.ok ? response.json() : response.json().catch(() => ({})));
  } catch {
    throw new Error("The server does not answer. Check that it is running.");
  }
  if (response.ok) return answer;
  if (response.status === 503 && retries) {
    await sleep(1000);
    return request(path, options, retries - 1);
  }
  const { code, message = `The server failed (${response.status}). Its log says why.` } = answer;
  if (KEY_FAILURES.includes(code) && !credential) forgetSession();
  throw Object.assign(new Error(message), { code });
}
