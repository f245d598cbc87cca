// Searching the catalogue.

import { get } from "./api.js";
import { h } from "./dom.js";
import { card, empty, note, region } from "./parts.js";
import { byline, stateBadge, tile } from "./tiles.js";

const TYPING_MS = 150;
const STEPS = { ArrowDown: 1, ArrowUp: -1 };

let lastQuery = ""; // picking a video may draw the page anew

export function catalogueSearch(onPick) {
  const input = h("input", {
    type: "search",
    value: lastQuery,
    placeholder: "Title, channel, tag or id",
    maxlength: 256,
    "aria-label": "Search the catalogue",
    "aria-keyshortcuts": "/",
  });

  const results = region(async () => {
    const query = (lastQuery = input.value);
    const { items } = await get("console/search", { query });
    if (!items.length && query) return empty("No video matches", "Try fewer words, or the video's exact id.");
    if (!items.length) {
      const how = ["Add yours with ", h("code", "watchnext import videos FILE"), ", or send some events."];
      return empty("The catalogue is empty", how);
    }
    const tileOf = (one) => tile(one, () => onPick(one), [stateBadge(one), byline(one)]);
    const tiles = items.map((one) => h("li", tileOf(one)));
    return [!query && note("Most watched"), h("ul.tiles", tiles)];
  });

  let typing;
  input.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(results.refresh, TYPING_MS);
  });

  const element = card(
    "Catalogue",
    h("div.search", input, h("kbd", { "aria-hidden": "true" }, "/")),
    results.element,
  );
  element.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    const stops = [input, ...element.querySelectorAll(".tile")];
    stops[stops.indexOf(event.target) + STEPS[event.key]]?.focus();
  });
  return { element, refresh: results.refresh };
}
