// The address says which page shows what, as in `#/video?video=7`, so that it can be reloaded and shared.

import { queryOf } from "./api.js";

export const addressOf = (page, parameters = {}) => `#/${page}${queryOf(parameters)}`;

export function readAddress(hash = location.hash) {
  const [page, ...query] = hash.slice(2).split("?");
  return { page, parameters: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

const lastName = (page) => `watchnext.last.${page}`;

/** What a page showed when it was last open in this tab. */
export const lastParameters = (page) => readAddress(sessionStorage.getItem(lastName(page)) ?? "").parameters;

/** Record a page's state without drawing it anew. */
export function noteAddress(page, parameters) {
  history.replaceState(null, "", addressOf(page, parameters));
  sessionStorage.setItem(lastName(page), location.hash);
}
