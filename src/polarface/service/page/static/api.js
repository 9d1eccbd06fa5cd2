// The server's routes. The session goes in a header, which no other site can make a browser send.

const SESSION = "polarface-session";
const KEY_FAILURES = [10, 20];
const RETRIES = 5;
export const NAME_TAKEN = 43;

export const isSignedIn = () => localStorage.getItem(SESSION) !== null;

export async function signIn(credential) {
  const { session } = await request("session", { method: "POST", credential });
  localStorage.setItem(SESSION, session);
}

export function signOut() {
  localStorage.removeItem(SESSION);
  location.reload();
}

export const get = (route, query) => request(route, { query });

export function post(route, values) {
  const body = new Blob([JSON.stringify(values)], { type: "application/json" });
  return request(route, { method: "POST", body });
}

export function upload(route, photo, query) {
  const body = new FormData();
  body.append("file", photo, photo.name);
  return request(route, { method: "POST", body, query });
}

async function request(route, options, retries = RETRIES) {
  const { query, credential, ...rest } = options;
  const headers = { "x-api-key": credential ?? localStorage.getItem(SESSION) };
  let response;
  try {
    response = await fetch(`api/page/${route}?${new URLSearchParams(query)}`, { headers, ...rest });
  } catch {
    throw new Error("The server does not answer. Check that it is running, and try again.");
  }
  if (response.ok) return response.json();
  if (response.status === 503 && retries) {
    await new Promise((resume) => setTimeout(resume, 1000));
    return request(route, options, retries - 1);
  }
  const { code, message } = await response.json().catch(() => ({
    message: `The server failed (${response.status}). Its log says why.`,
  }));
  if (KEY_FAILURES.includes(code) && !credential) signOut();
  throw Object.assign(new Error(message), { code });
}
