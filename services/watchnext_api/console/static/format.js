// Numbers, times and names as people read them. What is unknown is a dash.

const styled = (options) => {
  const style = new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
  return (value) => (value == null ? "–" : style.format(value));
};

export const whole = styled({ maximumFractionDigits: 0 });
export const figure = styled({ maximumSignificantDigits: 3 });
export const fixed = styled({ minimumFractionDigits: 3, maximumFractionDigits: 3 });
export const percent = styled({ style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const milliseconds = (ms) => (ms >= 1000 ? `${figure(ms / 1000)} s` : `${figure(ms)} ms`);
export const megabytes = (count) => (count >= 1000 ? `${figure(count / 1000)} GB` : `${figure(count)} MB`);
export const signed = (style) => (value) => (value > 0 ? "+" : "") + style(value);
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const moment = (time) =>
  new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
export const spaced = (name) => name.replaceAll("_", " ");
export const titleOf = (video) => video.title || video.video_id;

export function clock(seconds) {
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const [first, ...rest] = parts[0] ? parts : parts.slice(1);
  return [first, ...rest.map((part) => String(part).padStart(2, "0"))].join(":");
}
