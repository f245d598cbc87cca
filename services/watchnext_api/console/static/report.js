// Whether the lists help: play-through rates and the experiment.

import { get } from "./api.js";
import { h } from "./dom.js";
import { figure, percent, signed, whole } from "./format.js";
import { badge, button, card, choice, empty, note, region, table } from "./parts.js";

const DAY_MS = 86_400_000;
const PERIODS = [
  ["", "All time"],
  ["30", "Last 30 days"],
  ["7", "Last 7 days"],
  ["1", "Last 24 hours"],
];
const RATES = {
  play_through_rate: ["Played through", percent],
  bounce_rate: ["Bounced", percent],
  take_rate: ["Taken when shown", percent],
  watch_seconds_per_play: ["Seconds a play", figure],
  watch_seconds_per_viewer: ["Seconds a viewer", figure],
  plays_per_viewer: ["Plays a viewer", figure],
};

function lists(rows) {
  if (!rows.length) {
    return empty(
      "No plays from a list yet",
      "Send each list's ",
      h("code", "playlist_id"),
      " with the events that it led to.",
    );
  }
  const figures = Object.entries({ viewers: ["Viewers", whole], plays: ["Plays", whole], ...RATES });
  const columns = [
    ["List", (row) => row.list],
    ["Model", (row) => row.model ?? "none"],
    ["Method", (row) => row.method ?? "–"],
    ...figures.map(([name, [title, style]]) => [title, (row) => style(row[name]), "number"]),
  ];
  return table("Results by list", columns, rows);
}

function finding(name, difference, arms) {
  if (!difference) return badge("too little data");
  if (difference.low <= 0 && difference.high >= 0) return badge("no clear difference");
  const secondWins = difference.estimate > 0 !== (name === "bounce_rate");
  return badge(`${arms[Number(secondWins)].method} is better`, "accent");
}

function experiment({ arms, confidence, difference }) {
  const gap = (name) => {
    const [style, found] = [signed(RATES[name][1]), difference[name]];
    return found ? `${style(found.estimate)} (${style(found.low)} to ${style(found.high)})` : "–";
  };
  const columns = [
    ["Measure", (name) => RATES[name][0]],
    ...arms.map((arm) => [arm.method, (name) => RATES[name][1](arm[name]), "number"]),
    [`Difference (${whole(100 * confidence)}% interval)`, gap, "number"],
    ["Finding", (name) => finding(name, difference[name], arms)],
  ];
  const sizes = arms.map((arm) => `${whole(arm.viewers)} on ${arm.method}`).join(", ");
  return [note(`Viewers: ${sizes}.`), table("Experiment", columns, Object.keys(RATES))];
}

export function reportCard() {
  let days = "";
  const body = region(async () => {
    const report = await get("report", { since: days && Date.now() - days * DAY_MS });
    const how = [
      "Split viewers between two methods with a setting such as ",
      h("code", "WATCHNEXT_EXPERIMENT=blend,popular"),
    ];
    return [
      lists(report.lists),
      h("h3", "Experiment"),
      report.experiment ? experiment(report.experiment) : empty("No experiment is running", how),
    ];
  });
  const period = choice("Period", PERIODS, days, (chosen) => {
    days = chosen;
    body.refresh();
  });
  return card("Do the lists help?", h("div.controls", period, button("Refresh", body.refresh)), body.element);
}
