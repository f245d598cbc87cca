// Watch: be a viewer, and see their playlist answer.

import { addressOf, lastParameters, noteAddress } from "./address.js";
import { get, post } from "./api.js";
import { h } from "./dom.js";
import { counted, titleOf } from "./format.js";
import { badge, button, card, choice, empty, heading, note, outcomes, region } from "./parts.js";
import { catalogueSearch } from "./search.js";
import { byline, poster, stateBadge, tile } from "./tiles.js";
import { BLEND, fetchPlaylist, playlistView } from "./up-next.js";

const TONES = { liked: "good", disliked: "bad", skipped: "warn" };

const newViewer = () => `console-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;

export function watchPage({ parameters, site }) {
  const given = Object.keys(parameters).length ? parameters : lastParameters("watch");
  const state = { viewer: lastParameters("watch").viewer ?? newViewer(), method: BLEND, ...given };
  noteAddress("watch", state);
  let playlistId; // of the list that led to the playing video
  let viewer = readViewer();
  let acting = false;

  const outcome = outcomes();
  const stage = region(drawStage);
  const upNext = region(drawUpNext);
  const past = region(drawPast);
  const viewerInput = h("input", { value: state.viewer, required: true, spellcheck: "false", id: "viewer" });

  function readViewer() {
    return get("console/history", { user_id: state.viewer, video_id: state.video });
  }

  function change(changes) {
    noteAddress("watch", Object.assign(state, changes));
    viewer = readViewer();
    upNext.refresh();
    past.refresh();
    return stage.refresh();
  }

  /** The reading that the page's parts share. After a failure the next caller asks again. */
  function currentViewer() {
    return viewer.catch(() => (viewer = readViewer()));
  }

  function play(video, fromList) {
    playlistId = fromList;
    stage.element.scrollIntoView({ block: "nearest" });
    return change({ video });
  }

  function become(userId) {
    viewerInput.value = userId;
    playlistId = undefined;
    change({ viewer: userId, video: null });
  }

  /** `from_browser` keeps a mistyped id from becoming a video that can be recommended. */
  async function act(event, done, thenAdvance = false) {
    if (acting) return;
    acting = true;
    const { viewer: user_id, video: video_id } = state;
    await outcome.attempt(async () => {
      await post("console/events", {
        user_id,
        video_id,
        playlist_id: playlistId,
        from_browser: true,
        ...event,
      });
      const next = thenAdvance && (await fetchPlaylist(user_id, video_id, state.method));
      if (!stage.element.isConnected || state.viewer !== user_id || state.video !== video_id) return;
      await (next ? play(next.items[0]?.video_id, next.playlist_id) : change({}));
    }, done);
    acting = false;
  }

  async function drawStage() {
    if (!state.video)
      return h("div.idle", empty("Nothing is playing", "Pick a video from Up next or the catalogue."));
    const [{ items }, { marks }] = await Promise.all([
      get("console/describe", { video_id: state.video }),
      currentViewer(),
    ]);
    const [video] = items;
    const title = titleOf(video);
    const opinion = (label, type) => {
      const held = marks.includes(`${type}d`);
      const send = () =>
        act({ type: held ? "clear" : type }, held ? `Took the ${type} back.` : `${label}d “${title}”.`);
      return button(label, send, { "aria-pressed": String(held) });
    };
    const caption = h(
      "span.caption",
      h("small", "Now playing"),
      h("strong", { dir: "auto" }, title),
      byline(video),
    );
    return [
      poster(video, caption),
      h(
        "div.controls",
        button("Finish", () => act({ watch_fraction: 1 }, `Finished “${title}”.`, true), {
          class: "primary",
        }),
        button("Skip", () => act({ watch_seconds: 1 }, `Skipped “${title}”.`, true)),
        opinion("Like", "like"),
        opinion("Dislike", "dislike"),
        stateBadge(video),
        h("a.aside", { href: addressOf("video", { video: video.video_id }) }, "Neighbours"),
      ),
    ];
  }

  async function drawUpNext() {
    const methods = [state.method, state.versus].filter(Boolean);
    const lists = await Promise.all(
      methods.map((method) => fetchPlaylist(state.viewer, state.video, method)),
    );
    const { arm } = await currentViewer();
    const column = (list, at) => {
      const untrained = site.methods.some(({ name, ready }) => name === methods[at] && !ready);
      return h(
        "div",
        methods.length > 1 && h("h3", methods[at]),
        untrained && note("No trained model has this method yet, so this is its fallback list."),
        methods[at] === BLEND &&
          arm !== BLEND &&
          note(`The experiment gives this viewer ${arm} in place of the blend.`),
        playlistView(`Up next by ${methods[at]}`, list, lists[1 - at], play),
      );
    };
    return h(methods.length > 1 ? "div.pair" : "div", lists.map(column));
  }

  async function drawPast() {
    const { views, recent } = await currentViewer();
    if (!recent.length)
      return empty("A new viewer", "Nothing is stored yet. Finish or like a video to begin.");
    const marks = (video) => video.marks.map((mark) => badge(mark, TONES[mark]));
    const tileOf = (video) => tile(video, () => play(video.video_id), marks(video));
    const tiles = recent.map((video) => h("li", tileOf(video)));
    return [note(`${counted(views, "view")}, the latest first`), h("ul.tiles", tiles)];
  }

  const onsubmit = (event) => {
    event.preventDefault();
    become(viewerInput.value);
  };
  const methods = [BLEND, ...site.methods.map(({ name }) => name)].map((name) => [name, name]);
  return [
    heading(
      "Watch",
      "Be a viewer and see their playlist answer. What you do here is recorded as their events.",
      h(
        "form.controls",
        { onsubmit },
        h("label", { for: "viewer" }, "Viewer"),
        viewerInput,
        h("button", "Switch"),
        button("New viewer", () => become(newViewer())),
      ),
    ),
    h(
      "div.watch",
      h("section.card.stage", { "aria-label": "Player" }, stage.element, outcome.element),
      card(
        "Up next",
        h(
          "div.controls",
          choice("Method", methods, state.method, (method) => change({ method })),
          choice("Compare with", [["", "none"], ...methods], state.versus, (versus) => change({ versus })),
        ),
        upNext.element,
      ),
      catalogueSearch((video) => play(video.video_id)).element,
      card("History", past.element),
    ),
  ];
}
