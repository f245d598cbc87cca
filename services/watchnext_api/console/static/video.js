// Video: one video's entry and neighbours, and hiding it.

import { addressOf, lastParameters, noteAddress } from "./address.js";
import { get, post } from "./api.js";
import { bar } from "./charts.js";
import { h } from "./dom.js";
import { fixed, moment, titleOf, whole } from "./format.js";
import { neighbourMap } from "./neighbour-map.js";
import { button, card, empty, heading, outcomes, region, table } from "./parts.js";
import { catalogueSearch } from "./search.js";
import { byline, poster, stateBadge } from "./tiles.js";

const NEIGHBOURS = 20;
const listed = (values) => values.join(", ");
const FIELDS = [
  ["Id", "video_id", String],
  ["Series", "series", String],
  ["Categories", "categories", listed],
  ["Tags", "tags", listed],
  ["Language", "language", String],
  ["Published", "published_at", moment],
  ["Available until", "available_until", moment],
  ["Minimum age", "min_age", String],
  ["Audiences", "audiences", listed],
];

export function videoPage({ parameters }) {
  const videoId = parameters.video ?? lastParameters("video").video;
  noteAddress("video", { video: videoId });
  const search = catalogueSearch((video) => location.assign(addressOf("video", { video: video.video_id })));
  const content = videoId
    ? [entry(videoId, search.refresh), card("Neighbours", region(() => drawNeighbours(videoId)).element)]
    : h("div.card", empty("Pick a video", "Search the catalogue to see who else its viewers watch."));
  return [
    heading("Video", "What a video's viewers also watch, straight from the co-view index."),
    h("div.video", h("div.stack", content), search.element),
  ];
}

function entry(video_id, onChange) {
  const outcome = outcomes();
  const about = region(async () => {
    const [video] = (await get("console/describe", { video_id })).items;
    const hidden = video.state === "hidden";
    const facts = FIELDS.filter(([, name]) => String(video[name] ?? ""));
    const words = h(
      "div",
      h("h2", { dir: "auto" }, titleOf(video)),
      h("p.note", stateBadge(video), byline(video)),
      h(
        "dl.facts",
        facts.map(([label, name, style]) => h("div", h("dt", label), h("dd", style(video[name])))),
      ),
      // Posting a deleted or unknown video would add it to the catalogue.
      !["deleted", "unknown"].includes(video.state) &&
        h(
          "div.controls",
          button(hidden ? "Bring back" : "Hide", () => setHidden(!hidden), { "data-focus": "hiding" }),
          h("a", { href: addressOf("watch", { video: video_id }) }, "Play in Watch"),
        ),
    );
    return h("div.entry", poster(video), words);
  });

  async function setHidden(hidden) {
    const done = hidden ? "Hidden. It is out of every list." : "It is back in the lists.";
    if (await outcome.attempt(() => post("console/videos", { video_id, hidden }), done)) {
      about.refresh();
      onChange();
    }
  }

  return h("section.card", { "aria-label": "Catalogue entry" }, about.element, outcome.element);
}

async function drawNeighbours(video_id) {
  const { items } = await get("neighbors", { video_id, count: NEIGHBOURS });
  if (!items.length)
    return empty("No neighbours yet", "They appear once a viewer of this video watches another.");
  const described = await get("console/describe", { video_id: items.map((one) => one.video_id) });
  const neighbours = items.map((one, place) => ({ ...described.items[place], ...one, rank: place + 1 }));
  const link = (one) =>
    h("a", { href: addressOf("video", { video: one.video_id }), dir: "auto" }, titleOf(one));
  const columns = [
    ["#", (one) => one.rank, "number"],
    ["Video", (one) => [stateBadge(one), link(one)], "wraps"],
    ["Jaccard", (one) => [bar(one.jaccard / items[0].jaccard), fixed(one.jaccard)], "number"],
    ["Co-views", (one) => whole(one.co_views), "number"],
  ];
  return h("div.neighbours", table("Neighbours", columns, neighbours), neighbourMap(neighbours));
}
