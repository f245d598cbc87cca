// A video's neighbours as a picture: the closer, the higher the Jaccard; the larger, the more co-views.

import { addressOf } from "./address.js";
import { h, svg } from "./dom.js";
import { counted, fixed, titleOf } from "./format.js";
import { note } from "./parts.js";

const [NEAREST, FARTHEST, EDGE] = [92, 170, 190];

export function neighbourMap(neighbours) {
  const [highest, lowest] = [neighbours[0].jaccard, neighbours.at(-1).jaccard];
  const mostCoViews = Math.max(...neighbours.map((one) => one.co_views));
  const spots = neighbours.map((one, place) => {
    const angle = (2 * Math.PI * place) / neighbours.length;
    const outwards = highest > lowest ? (highest - one.jaccard) / (highest - lowest) : 0.5;
    const distance = NEAREST + (FARTHEST - NEAREST) * outwards;
    return { ...one, x: distance * Math.sin(angle), y: -distance * Math.cos(angle) };
  });
  const dot = ({ x, y, ...one }) =>
    svg(
      "a",
      { href: addressOf("video", { video: one.video_id }), tabindex: -1 }, // the table has the same links
      svg("title", `${titleOf(one)}: Jaccard ${fixed(one.jaccard)}, ${counted(one.co_views, "co-view")}`),
      svg("circle", { cx: x, cy: y, r: 9 + 8 * Math.sqrt(one.co_views / mostCoViews) }),
      svg("text", { x, y }, one.rank),
    );
  const picture = svg(
    "svg",
    {
      viewBox: `${-EDGE} ${-EDGE} ${2 * EDGE} ${2 * EDGE}`,
      role: "img",
      "aria-label": "Map of the neighbours",
    },
    [NEAREST, FARTHEST].map((r) => svg("circle.ring", { r })),
    spots.map(({ x, y }) => svg("line", { x2: x, y2: y })),
    svg("circle.centre", { r: 26 }),
    svg("path", { d: "M-7-11v22l19-11z" }),
    spots.map(dot),
  );
  const legend = `Jaccard falls from ${fixed(highest)} to ${fixed(lowest)} outwards. A larger dot has more co-views.`;
  return h("figure.map", picture, h("figcaption", note(legend)));
}
