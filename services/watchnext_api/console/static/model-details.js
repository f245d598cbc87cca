// One model version: what the gate decided, what each source is worth, and how training went.

import { barChart, lineChart } from "./charts.js";
import { h } from "./dom.js";
import { figure, fixed, percent, signed, spaced } from "./format.js";
import { card, empty, failure, note } from "./parts.js";

/** The first score is the baseline. */
function comparison(ndcg, label = (name) => name) {
  const scores = Object.entries(ndcg);
  const [best, baseline] = [Math.max(...Object.values(ndcg)), scores[0][1]];
  const rows = scores.map(([name, score], place) => {
    const against = !place ? " (baseline)" : baseline ? ` (${signed(percent)(score / baseline - 1)})` : "";
    return { name: label(name), share: score / best, text: fixed(score) + against, muted: !place };
  });
  return barChart(rows);
}

function gate({ verdict, ndcg = {} }) {
  return card(
    "The gate",
    h("p", `Passed: ${verdict}`),
    Object.keys(ndcg).length > 0 && [
      comparison(ndcg),
      note("NDCG@10 on recent views that none of them had learned from."),
    ],
  );
}

function alone({ methods = {} }) {
  return card(
    "Each method against the baseline",
    Object.keys(methods).length
      ? [
          comparison(methods, spaced),
          note("NDCG@10 on a few hundred recent views at most. For intervals, run watchnext evaluate."),
        ]
      : empty("Nothing to compare on", "No viewer with a past was among the newest views."),
  );
}

function sources({ worth = {}, sources: kept = [] }) {
  const best = Math.max(...Object.values(worth));
  const rows = Object.entries(worth)
    .sort(([, one], [, other]) => other - one)
    .map(([name, share]) => {
      const muted = !kept.includes(name);
      return {
        name: spaced(name) + (muted ? " (dropped)" : ""),
        share: share / best,
        text: percent(share),
        muted,
      };
    });
  const always = kept.filter((name) => !(name in worth)).map(spaced);
  return card(
    "What each method adds",
    rows.length
      ? [
          barChart(rows),
          note(`The share of quality lost without it. Always in the blend: ${always.join(", ")}.`),
        ]
      : empty("It uses the fixed blend", "No better one could be learned from these views."),
  );
}

function curve([method, losses]) {
  const series = Object.entries(losses).map(([name, values]) => {
    return { name, points: values.map((loss, epoch) => [epoch + 1, loss]) };
  });
  const epochs = Math.max(...series.map(({ points }) => points.length));
  const across = [
    [1, "epoch 1"],
    [epochs, epochs],
  ];
  const chart = { label: `Loss of ${method} by epoch`, series, across, style: figure, fromZero: false };
  return epochs > 0 && h("div", h("h3", method), lineChart(chart));
}

export function modelDetails({ version, problem, report }) {
  if (problem) return failure(problem);
  const seconds = Object.values(report.seconds ?? {}).reduce((sum, one) => sum + one, 0);
  return [
    h("div.halves", gate(report), sources(report)),
    alone(report),
    card(
      "Training curves",
      note(`Loss by epoch. Model ${version} took ${figure(seconds)} s on ${report.device}.`),
      h("div.grid.curves", Object.entries(report.curves ?? {}).map(curve)),
    ),
  ];
}
