// How a video is shown. Its poster is drawn from its id, as thumbnails would come from other hosts.

import { h } from "./dom.js";
import { clock, counted, titleOf } from "./format.js";
import { badge } from "./parts.js";

const STATES = {
  hidden: ["hidden", "warn"],
  deleted: ["deleted", "bad"],
  unknown: ["unknown", "warn"],
  undescribed: ["known only from events"],
};

const hueOf = (text) => [...text].reduce((hue, char) => (hue * 31 + char.codePointAt(0) * 47) % 360, 0);

export function poster(video, ...content) {
  const hue = hueOf(video.categories?.[0] ?? video.channel ?? video.video_id);
  const style = { "--hue": hue, "--turn": hueOf(video.video_id) };
  const length = video.duration_seconds != null && h("span.length", clock(video.duration_seconds));
  return h("span.poster", { style, "aria-hidden": content.length ? null : "true" }, content, length);
}

export const stateBadge = (video) => video.state in STATES && badge(...STATES[video.state]);

export function byline(video) {
  const episode = video.episode != null && `episode ${video.episode}`;
  const viewers = video.viewers != null && counted(video.viewers, "viewer");
  return [video.channel, episode, viewers].filter(Boolean).join(" · ");
}

export const tile = (video, onclick, ...lines) =>
  h(
    "button.tile",
    { type: "button", onclick, "data-focus": video.video_id },
    poster(video),
    h(
      "span.words",
      h("span.title", { dir: "auto" }, titleOf(video)),
      lines.map((line) => h("span.line", line)),
    ),
  );
