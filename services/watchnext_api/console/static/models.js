// Models: training, the kept versions, and rolling back.

import { get, poll, post } from "./api.js";
import { fill, h } from "./dom.js";
import { moment, whole } from "./format.js";
import { modelDetails } from "./model-details.js";
import { badge, button, card, empty, failure, heading, note, outcomes, region, table } from "./parts.js";
import { reportCard } from "./report.js";

const TONES = { published: "good", rejected: "warn", failed: "bad" };

const lastRun = ({ outcome, message, at }) =>
  h("p", badge(outcome, TONES[outcome]), message, " ", h("span.note", moment(at)));

export function modelsPage({ signal }) {
  const outcome = outcomes();
  const training = h("div.stack", { role: "status" });
  const versions = region(drawVersions);
  const trainButton = button("Train now", train, { class: "primary" });
  let inspected, shownTraining, shownModels;

  async function train() {
    if (trainButton.ariaDisabled === "true") return;
    if (await outcome.attempt(() => post("train"))) await followTraining();
  }

  async function followTraining() {
    const unknown = (error) => ({ training: {}, problems: { training: error.message } });
    const { training: state, model, problems } = await get("status").catch(unknown);
    const { requested, answered = 0, stage, last } = state;
    const busy = Boolean(stage) || requested > answered;
    trainButton.ariaDisabled = String(busy); // unlike `disabled`, it keeps the keyboard's focus

    const causes = [problems.training, problems.model].filter((cause) => cause && cause !== last?.message);
    const news = JSON.stringify([busy, stage, last, causes]);
    if (news !== shownTraining) {
      fill(
        training,
        causes.map((cause) => failure(cause)),
        busy && h("p", badge("training", "accent"), stage ?? "waiting for the trainer"),
        last && lastRun(last),
        !busy && !last && !causes.length && note("No training has run yet."),
      );
    }
    const models = JSON.stringify([model, last?.at]);
    if (shownModels && models !== shownModels) versions.refresh();
    [shownTraining, shownModels] = [news, models];
  }

  async function serve(version) {
    if (!confirm(`Serve model ${version} to every viewer? It stays until a training replaces it.`)) return;
    const served = await outcome.attempt(() => post("models", { version }), `Switched to model ${version}.`);
    if (served) versions.refresh();
  }

  function inspect(version) {
    inspected = version;
    versions.refresh();
  }

  async function drawVersions() {
    const { current, models } = await get("models");
    if (!models.length) {
      const advice =
        "Lists already work, from co-views, content and trends. Train once there are some views.";
      return card("Versions", empty("No model yet", advice));
    }
    const find = (version) => models.find((one) => one.version === version);
    const shown = find(inspected) ?? find(current) ?? models[0];
    const name = ({ version }) =>
      button(version, () => inspect(version), {
        class: "link",
        "aria-pressed": String(version === shown.version),
      });
    const standing = ({ version, problem }) => {
      if (problem) return badge("unreadable", "bad");
      if (version === current) return badge("serving", "good");
      return button(version < current ? "Roll back" : "Serve", () => serve(version));
    };
    const columns = [
      ["Version", name],
      ["State", standing],
      ["Trained", (one) => (one.trained_at ? moment(one.trained_at) : "–")],
      ["Views", (one) => whole(one.views), "number"],
    ];
    return h("div.stack", card("Versions", table("Versions", columns, models)), modelDetails(shown));
  }

  poll(followTraining, 1000, signal);
  return [
    heading("Models", "A new model is served only once it has passed the gate.", trainButton),
    card("Training", training, outcome.element),
    versions.element,
    reportCard(),
  ];
}
