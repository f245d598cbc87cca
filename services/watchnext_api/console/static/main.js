// The frame around the pages: signing in, and showing the page that the address names.

import { addressOf, readAddress } from "./address.js";
import { access, get } from "./api.js";
import { h } from "./dom.js";
import { forgetKey, keepKey, key, takeKeyFromAddress } from "./key.js";
import { livePage } from "./live.js";
import { modelsPage } from "./models.js";
import { badge, button, failure } from "./parts.js";
import { brand, signIn } from "./sign-in.js";
import { videoPage } from "./video.js";
import { watchPage } from "./watch.js";

const PAGES = new Map([
  ["watch", { title: "Watch", draw: watchPage }],
  ["video", { title: "Video", draw: videoPage }],
  ["live", { title: "Live", draw: livePage }],
  ["models", { title: "Models", draw: modelsPage }],
]);

let showing = new AbortController(); // aborts when its page is left

function leavePage() {
  showing.abort();
  showing = new AbortController();
  return showing.signal;
}

function signOut(refusal) {
  leavePage();
  forgetKey();
  document.title = "Sign in · watchnext";
  document.body.replaceChildren(
    signIn(refusal, (given) => {
      keepKey(given);
      show();
    }),
  );
  document.querySelector("input").focus();
}

function topBar(current, site) {
  const links = [...PAGES].map(([page, { title }]) =>
    h("a", { href: addressOf(page), "aria-current": page === current && "page" }, title),
  );
  const end = h(
    "div.controls",
    site && badge(site.namespace),
    button("Sign out", () => signOut(), { class: "link" }),
  );
  return h("header.top", brand(), h("nav", { "aria-label": "Pages" }, links), end);
}

async function show() {
  takeKeyFromAddress();
  if (!key()) return signOut();
  const signal = leavePage();
  const { page: named, parameters } = readAddress();
  const page = PAGES.has(named) ? named : "watch";
  const [{ value: site, reason }] = await Promise.allSettled([get("console/site")]);
  if (signal.aborted) return;
  const { title, draw } = PAGES.get(page);
  const main = h(
    "main",
    { tabindex: -1 },
    site ? draw({ parameters, site, signal }) : failure(reason.message, show),
  );
  document.title = `${title} · watchnext`;
  document.body.replaceChildren(topBar(page, site), main);
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
}

function focusSearch(event) {
  const search = document.querySelector("input[type=search]");
  if (event.key !== "/" || !search || event.target.matches("input") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  search.select();
  search.focus();
}

access.addEventListener("refused", (event) => key() && signOut(event.detail));
addEventListener("hashchange", show);
addEventListener("keydown", focusSearch);
show();
