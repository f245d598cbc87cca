// The pieces that every page is made of.

import { ApiError } from "./api.js";
import { fill, h } from "./dom.js";

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, "data-focus": label, ...attributes }, label);

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

export const note = (...text) => h("p.note", text);

export const empty = (title, ...advice) => h("div.empty", h("strong", title), h("p", advice));

export const failure = (message, retry) =>
  h("div.failure", { role: "alert" }, h("p", message), retry && button("Try again", retry));

/** Anything but an API error is a bug of the console's, so it also goes to the browser's log. */
function explain(error, retry) {
  if (!(error instanceof ApiError)) reportError(error);
  return failure(error.message, retry);
}

export const heading = (title, purpose, ...controls) =>
  h("header.heading", h("div", h("h1", title), note(purpose)), controls);

export const card = (title, ...content) =>
  h("section.card", { "aria-label": title }, h("h2", title), content);

/** `options` are [value, label] pairs. */
export function choice(label, options, chosen, onChoose) {
  const items = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  const select = h("select", { "aria-label": label, onchange: () => onChoose(select.value) }, items);
  return h("label.choice", h("span", label), select);
}

/** `columns` are [heading, cell of a row, class] triples. A wide table scrolls by itself. */
export function table(label, columns, rows) {
  const head = columns.map(([title, , kind]) => h("th", { scope: "col", class: kind }, title));
  const cells = (row) => columns.map(([, cell, kind]) => h("td", { class: kind }, cell(row)));
  const lines = rows.map((row) => h("tr", cells(row)));
  const grid = h("table", { "aria-label": label }, h("thead", h("tr", head)), h("tbody", lines));
  return h("div.scrolls", { tabindex: 0 }, grid);
}

/** A part of a page that loads its own content. Of loads that overlap, only the latest is drawn. */
export function region(load) {
  const element = h("div.region", h("p.note.loading", "Loading…"));
  let latest = 0;
  async function refresh() {
    const mine = ++latest;
    element.ariaBusy = "true";
    const content = await load().catch((error) => explain(error, refresh));
    if (mine !== latest) return;
    element.ariaBusy = "false";
    fill(element, content);
  }
  refresh();
  return { element, refresh };
}

/** A place that says how an action went. `attempt` resolves to whether it worked. */
export function outcomes() {
  const element = h("div.outcome", { role: "status" });
  async function attempt(action, done) {
    try {
      await action();
      fill(element, done && note(done));
      return true;
    } catch (error) {
      fill(element, explain(error));
      return false;
    }
  }
  return { element, attempt };
}
