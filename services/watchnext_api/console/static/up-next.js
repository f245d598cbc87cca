// A playlist, with each item's reason and the scores behind it.

import { get } from "./api.js";
import { barChart } from "./charts.js";
import { h } from "./dom.js";
import { figure, spaced } from "./format.js";
import { badge, empty, note } from "./parts.js";
import { tile } from "./tiles.js";

export const BLEND = "blend";

export const fetchPlaylist = (user_id, video_id, method) =>
  get("playlist", { user_id, video_id, method: method === BLEND ? null : method, explain: true });

/** Sources score on scales of their own, so each bar is drawn against that source's best in the list. */
function breakdown({ explain, reason }, items) {
  if (!explain) return note(`No source scored it. It is here as: ${reason}.`);
  const best = (name) => Math.max(...items.map((one) => Math.abs(one.explain?.sources[name] ?? 0)));
  const sources = Object.entries(explain.sources).map(([name, score]) => {
    return { name: spaced(name), share: score / best(name), text: figure(score) };
  });
  const rules = Object.entries(explain.rules).map(([name, factor]) =>
    badge(`${spaced(name)} ×${figure(factor)}`, factor < 1 ? "warn" : "good"),
  );
  return [barChart(sources), rules.length > 0 && h("p.badges", rules)];
}

/** `rival` is the list beside this one, if there is any. */
export function playlistView(label, list, rival, onPlay) {
  if (!list.items.length) {
    return empty(
      "Nothing left to play",
      "This viewer has seen all that they may see, so autoplay ends here.",
    );
  }
  const shared = new Set(rival?.items.map((one) => one.video_id));
  const row = (item, place) => {
    const reason = [shared.has(item.video_id) && badge("in both", "accent"), item.reason];
    return h(
      "li",
      tile(item, () => onPlay(item.video_id, list.playlist_id), reason),
      h(
        "details",
        { open: !place && !rival },
        h("summary", `Score ${figure(item.score)}`),
        breakdown(item, list.items),
      ),
    );
  };
  return h("ol.playlist", { "aria-label": label }, list.items.map(row));
}
