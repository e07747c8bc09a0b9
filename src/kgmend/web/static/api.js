import { byId } from "./dom.js";

const RETRY_MILLISECONDS = 2000;
let isOffline = false;

/** The response, or an error with the server's own words. */
export async function request(path, options) {
  let response;
  try {
    response = await fetch(new URL(path, location.origin), options);
  } catch (error) {
    if (error.name === "AbortError") throw new Error("Cancelled.");
    awaitServer();
    throw new Error("The server does not answer.");
  }
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Error(body.detail ?? `The server failed with status ${response.status}. Its terminal has the details.`);
}

export async function api(method, path, body) {
  const options = body ? { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) } : {};
  const response = await request(`/api/${path}`, { method, ...options });
  return response.status === 204 ? null : response.json();
}

export const get = (path, parameters = {}) => api("GET", `${path}?${new URLSearchParams(parameters)}`);

/** Gives notes on how the file was read. */
export async function upload(kind, file, signal) {
  const response = await request(`/api/uploads/${kind}/${encodeURIComponent(file.name)}`, { method: "PUT", body: file, signal });
  return response.status === 204 ? [] : response.json();
}

/** Fetched first, so that a refusal is shown and not saved as a file. */
export async function download(path) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await request(`/api/${path}`)).blob());
  link.download = path.split("/").at(-1);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function awaitServer() {
  if (isOffline) return;
  isOffline = true;
  while (!(await fetch(new URL("/api/jobs/enrich", location.origin)).then(() => true, () => false))) {
    byId("offline").hidden = false;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
  }
  isOffline = false;
  byId("offline").hidden = true;
  dispatchEvent(new Event("server-back"));
}
