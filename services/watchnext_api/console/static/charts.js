// Line and bar charts. Labels are HTML, so they keep their size however narrow the chart gets.

import { h, svg } from "./dom.js";

const [WIDTH, HEIGHT] = [300, 100];

function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 4, 6, 8, 10].find((step) => step * power >= value);
}

/** A point whose y is null breaks the line. Each stretch starts with a dot, so that a lone point shows. */
function trace(points, place) {
  const steps = points.map(([x, y], at) => {
    if (y == null) return "";
    return points[at - 1]?.[1] == null ? `M${place(x, y)}h0` : `L${place(x, y)}`;
  });
  return steps.join("");
}

/** `series` are {name, points: [x, y][]}, and `across` is two [x, label] ends. */
export function lineChart({ label, series, across, style, fromZero = true }) {
  const values = series.flatMap(({ points }) => points.map(([, y]) => y)).filter((y) => y != null);
  const most = Math.max(...values);
  const [low, high] = fromZero ? [0, most > 0 ? roundedUp(most) : 1] : [Math.min(...values), most];
  const [[first, firstLabel], [last, lastLabel]] = across;
  const place = (x, y) => [
    (WIDTH * (x - first)) / (last - first || 1),
    HEIGHT * (1 - (y - low) / (high - low || 1)),
  ];
  const plot = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": label },
    svg("path.rules", { d: [0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${WIDTH}`).join("") }),
    series.map(({ points }, at) => svg(`path.trace.series-${at}`, { d: trace(points, place) })),
  );
  const legend = series.length > 1 && series.map(({ name }, at) => h(`span.key.series-${at}`, name));
  return h(
    "div.chart",
    h("div.up", h("span", style(high)), h("span", style(low))),
    plot,
    h("div.along", h("span", firstLabel), legend, h("span", lastLabel)),
  );
}

export const bar = (share, muted = false) =>
  h(
    "span.bar",
    { "aria-hidden": "true" },
    h(muted ? "span.muted" : "span", { style: { "--share": Math.max(share, 0) || 0 } }),
  );

/** `rows` are {name, share of the full width, text, muted}. */
export const barChart = (rows) =>
  h(
    "dl.bars",
    rows.map((row) => [h("dt", row.name), h("dd", bar(row.share, row.muted), h("span.number", row.text))]),
  );
