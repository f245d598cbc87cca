// Live: the system's vital signs, read every second while this page is open.

import { get, poll } from "./api.js";
import { lineChart } from "./charts.js";
import { fill, h } from "./dom.js";
import { counted, figure, megabytes, milliseconds, whole } from "./format.js";
import { badge, card, failure, heading, note } from "./parts.js";

const EVERY_MS = 1000;
const WINDOW_MS = 60_000;
const CHARTS = [
  { title: "Events a second", about: "Accepted by ingest", style: figure, lines: { events: "events" } },
  { title: "Lag", about: "Records to apply, and batches to refresh", style: figure, lines: { lag: "lag" } },
  {
    title: "Freshness",
    about: "From the latest event to new neighbours",
    style: milliseconds,
    lines: { delay: "delay" },
  },
  { title: "Latency", about: "Mean time to make a list", style: milliseconds, lines: { latency: "latency" } },
  {
    title: "Memory",
    about: "Used by Redis, and by this API process",
    style: megabytes,
    lines: { redis: "Redis", api: "API" },
  },
  {
    title: "Dead letters",
    about: "Records that could not be read",
    style: figure,
    lines: { dead: "dead letters" },
  },
];

export function livePage({ signal }) {
  const summary = h("div.controls");
  const problems = h("div.stack");
  const panels = CHARTS.map(() => h("div"));
  const earlier = new Map(); // the last totals of each process that has answered
  let samples = [];
  let shownProblems;

  function growth(name, totals, at) {
    const process = `${name} ${totals.since}`;
    const before = earlier.get(process);
    earlier.set(process, { ...totals, at });
    return (field) => ({ ...totals, at })[field] - before?.[field];
  }

  function fromCounters({ at_ms, events, lists, api_bytes }) {
    const [accepted, served] = [growth("events", events, at_ms), growth("lists", lists, at_ms)];
    return {
      events: (1000 * accepted("count")) / accepted("at"),
      latency: (1000 * served("seconds")) / served("count"),
      api: api_bytes && api_bytes / 1e6,
    };
  }

  const fromStatus = (status) => ({
    lag: status.lag,
    delay: status.processing?.event_to_neighbours_ms,
    redis: status.redis_bytes / 1e6,
    dead: status.dead_letters,
  });

  async function read() {
    // It asks for one playlist itself, so that an idle system has a latency too.
    const replies = await Promise.allSettled([get("status"), get("console/counters"), get("playlist")]);
    const [status, counters] = replies.map((reply) => reply.value);
    const at = performance.now();
    samples = samples.filter((sample) => sample.at > at - WINDOW_MS);
    samples.push({ at, ...(status && fromStatus(status)), ...(counters && fromCounters(counters)) });

    const causes = [
      ...replies.map((reply) => reply.reason?.message),
      ...Object.values(status?.problems ?? {}),
      counters?.events.problem,
    ].filter(Boolean);
    const alerts = [...new Set(causes)].map((cause) => failure(cause));
    if (String(causes) !== shownProblems) fill(problems, alerts);
    shownProblems = String(causes);
    const health = causes.length ? badge("Needs attention", "bad") : badge("Healthy", "good");
    fill(summary, health, status && facts(status));
    CHARTS.forEach((chart, place) => fill(panels[place], drawChart(chart, samples, at)));
  }

  poll(read, EVERY_MS, signal);
  const cards = CHARTS.map((chart, place) => card(chart.title, panels[place]));
  return [
    heading("Live", "The last minute, read every second while this page is open.", summary),
    problems,
    h("div.grid", cards),
  ];
}

function facts({ views, videos, log, model }) {
  const parts = [
    `${whole(views)} views of ${counted(videos, "video")}`,
    `${log} log`,
    model ? `model ${model}` : "no model",
  ];
  return note(parts.join(" · "));
}

function drawChart({ title, about, style, lines }, samples, now) {
  const series = Object.entries(lines).map(([field, name]) => {
    return { name, points: samples.map((one) => [one.at, Number.isFinite(one[field]) ? one[field] : null]) };
  });
  const [, latest] = series[0].points.at(-1);
  const across = [
    [now - WINDOW_MS, "a minute ago"],
    [now, "now"],
  ];
  return [
    h("p.reading", latest == null ? "–" : style(latest)),
    note(about),
    lineChart({ label: `${title} over the last minute`, series, across, style }),
  ];
}
