// Calls to the API that served this page.

import { key } from "./key.js";

export class ApiError extends Error {}

/** Fires `refused`, with the reason as `detail`, when the API does not take the key. */
export const access = new EventTarget();

/** Leaves out what is empty, and repeats the name for each value of an array. */
export function queryOf(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values].flat().map((one) => [name, one]),
  );
  const query = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
  return query && `?${query}`;
}

async function call(path, options) {
  const keyBytes = String.fromCharCode(...new TextEncoder().encode(key())); // a header holds bytes
  let response, reply;
  try {
    const headers = { Authorization: `Bearer ${keyBytes}` };
    response = await fetch(`v1/${path}`, { ...options, headers, cache: "no-store" });
    reply = await response.json();
  } catch {
    throw new ApiError(
      response ? `The API answered ${response.status}.` : "The API is not answering. Is it running?",
    );
  }
  if (response.ok) return reply;
  if ([401, 403].includes(response.status)) {
    access.dispatchEvent(new CustomEvent("refused", { detail: reply.error }));
  }
  throw new ApiError(reply.error);
}

export const get = (route, parameters = {}) => call(route + queryOf(parameters));
export const post = (route, body) => call(route, { method: "POST", body: JSON.stringify(body) });

/** Runs `work`, and again `ms` after each run, until the signal aborts. It rests while the tab is hidden. */
export async function poll(work, ms, signal) {
  while (!signal.aborted) {
    if (!document.hidden) await work();
    await new Promise((resolve) => setTimeout(resolve, ms));
  }
}
