// watchnext's player script: reports what a <video> plays, and autoplays what comes next.
// One classic script, so that any site can load it with a plain <script src>. See docs/player.md.
(() => {
  "use strict";

  const HOME = document.currentScript?.src ? new URL(".", document.currentScript.src).href : null;
  const TIMEOUT_MS = 10_000;
  const LONGEST_PAUSE_MS = 30_000;
  const EVENTS_AT_ONCE = 40; // browsers let 64 KiB outlive a page
  const CANDIDATES = 20;
  const LIST_ATTEMPTS = 5;
  const BROKEN_IN_A_ROW = 3;
  const LONGEST_RUN = 9_000; // a request may exclude 10,000 videos
  const HANDOVER = "watchnext.handover.1";

  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const pauseAfter = (failures) => Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS) * (1 + Math.random() / 2);
  const route = (base, name) => `${base.replace(/\/$/, "")}/v1/${name}`;

  /** A reply that asking again would not change. */
  class Refused extends Error {}

  /** Requests with the viewer's token, which is renewed before it expires and when it is refused. */
  class Connection {
    #getToken;
    #token = null;
    #renewAt = Infinity;
    #renewing = null;

    constructor(getToken) {
      this.#getToken = getToken;
    }

    renew() {
      this.#renewing ??= this.#fetchToken().finally(() => (this.#renewing = null));
      return this.#renewing;
    }

    async #fetchToken() {
      const { token, expires_at } = await Promise.race([
        this.#getToken(),
        sleep(TIMEOUT_MS).then(() => Promise.reject(new Error("getToken did not answer."))),
      ]);
      if (!token?.startsWith("wn1.")) {
        throw new Error("getToken must return the reply of POST /v1/tokens. Never give a browser the key.");
      }
      const lifeMs = Date.parse(expires_at) - Date.now();
      this.#token = token;
      this.#renewAt = lifeMs > 0 ? Date.now() + 0.8 * lifeMs : Infinity; // a wrong clock waits for a 401
    }

    /** A page that is being left cannot wait for a token, so it uses the one that it has. */
    async post(url, body, { keepalive = false, leaving = false } = {}) {
      if (!this.#token || (Date.now() >= this.#renewAt && !leaving)) await this.renew();
      const send = () =>
        fetch(url, {
          method: "POST",
          headers: { Authorization: `Bearer ${this.#token}` },
          body: JSON.stringify(body),
          signal: AbortSignal.timeout(TIMEOUT_MS),
          keepalive,
        });
      let response = await send();
      if (response.status === 401) response = await this.renew().then(send);
      if (response.ok) return response.json();
      const mayPass = response.status >= 500 || [401, 408, 429].includes(response.status);
      throw new (mayPass ? Error : Refused)(`${url} answered ${response.status}: ${await response.text()}`);
    }
  }

  /** Events that await delivery. Each has its time and a cumulative amount, so a repeat changes nothing. */
  class Outbox {
    #post;
    #onError;
    #waiting = new Map();
    #lastMs = 0;
    #failures = 0;
    #retry = null;

    constructor(post, onError) {
      this.#post = post;
      this.#onError = onError;
    }

    /** An event replaces a waiting one on the same subject, so an outage does not pile up heartbeats. */
    put(subject, event) {
      this.#lastMs = Math.max(Date.now(), this.#lastMs + 1);
      this.#waiting.set(JSON.stringify(subject), { ...event, timestamp: this.#lastMs });
    }

    /** One attempt. After a failure it tries again by itself. */
    async flush(leaving = false) {
      clearTimeout(this.#retry);
      const batch = [...this.#waiting].slice(-EVENTS_AT_ONCE);
      if (!batch.length) return;
      try {
        const events = batch.map(([, event]) => event);
        await this.#post(events, leaving);
        this.#failures = 0;
      } catch (error) {
        this.#onError(error);
        if (!(error instanceof Refused)) return this.#flushIn(pauseAfter(this.#failures++));
      }
      for (const [subject, event] of batch) {
        if (this.#waiting.get(subject) === event) this.#waiting.delete(subject);
      }
      if (batch.length === EVENTS_AT_ONCE) this.#flushIn(0);
    }

    #flushIn(ms) {
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.flush(), ms);
    }
  }

  /** The browser's own record of what has played, in which seeks, stalls and replays add nothing. */
  function progressOf({ played, duration, currentTime }) {
    let seconds = 0;
    for (let range = 0; range < played.length; range++) seconds += played.end(range) - played.start(range);
    if (!seconds) return null;
    const fraction = Number.isFinite(duration) ? { watch_fraction: Math.min(seconds / duration, 1) } : {};
    return { watch_seconds: seconds, position_seconds: currentTime, ...fraction };
  }

  /** A catalogue may hold anything, and following a `javascript:` address would run it. */
  function isWebAddress(url) {
    try {
      return Boolean(url) && ["http:", "https:"].includes(new URL(url, document.baseURI).protocol);
    } catch {
      return false;
    }
  }

  /** What the page before left for this one, when autoplay led from there to here. */
  function takeHandover(userId) {
    const handover = JSON.parse(sessionStorage.getItem(HANDOVER));
    sessionStorage.removeItem(HANDOVER);
    return handover?.userId === userId ? handover : null;
  }

  class Player {
    #video;
    #options;
    #connection;
    #outbox;
    #listening = new AbortController();
    #heartbeat;
    #current; // { ids, loaded, progress, reported, autoplayed }
    #run; // every video that has played or was passed over. Autoplay returns to none of them.
    #broken = 0;

    constructor(video, options) {
      this.#video = video;
      this.#options = options;
      this.#connection = new Connection(options.getToken);
      const eventsUrl = route(options.ingestUrl ?? options.url, "events");
      const post = (events, leaving) =>
        this.#connection.post(eventsUrl, events, { keepalive: true, leaving });
      this.#outbox = new Outbox(post, options.onError);

      const handover = options.autoplay === "page" ? takeHandover(options.userId) : null;
      const ledHere = handover?.videoId === options.videoId ? handover.playlistId : undefined;
      this.#run = new Set(handover?.run);
      this.#begin(options.videoId, options.playlistId ?? ledHere, { loaded: true });

      const on = (target, type, handle) =>
        target.addEventListener(type, handle, { signal: this.#listening.signal });
      on(video, "loadstart", () => (this.#current.loaded = true));
      on(video, "timeupdate", () => this.#measure());
      on(video, "playing", () => (this.#broken = 0));
      on(video, "pause", () => video.ended || this.#report());
      on(video, "seeked", () => video.paused && this.#report());
      on(video, "ended", () => this.#advance(() => video.ended));
      on(video, "error", () => this.#passOverBroken());
      on(document, "visibilitychange", () => document.hidden && this.#report(true));
      on(window, "pagehide", () => this.#report(true));
      this.#heartbeat = setInterval(() => this.#report(), options.heartbeatSeconds * 1000);
      this.#connection.renew().catch(options.onError);
    }

    /** Play an item of a list, or any `{video_id, url}`. */
    play(item, playlistId) {
      if (!isWebAddress(item.url)) throw new TypeError(`watchnext: ${item.url} is not an http(s) address.`);
      this.#open(item, playlistId, false);
    }

    like = () => this.#opine("like");
    dislike = () => this.#opine("dislike");
    clear = () => this.#opine("clear");

    /** Report what has been watched, and let go of the element. */
    detach() {
      this.#listening.abort();
      clearInterval(this.#heartbeat);
      return this.#report();
    }

    #begin(videoId, playlistId, state) {
      const ids = { user_id: this.#options.userId, video_id: videoId, playlist_id: playlistId ?? undefined };
      this.#current = { ids, ...state };
      this.#run.add(videoId);
    }

    #opine(type) {
      this.#outbox.put(["opinion", this.#current.ids.video_id], { ...this.#current.ids, type });
      return this.#outbox.flush();
    }

    /** Until the next source has loaded, the element still tells of the last one. */
    #measure() {
      const current = this.#current;
      const progress = current.loaded && progressOf(this.#video);
      if (progress) current.progress = progress;
    }

    #report(leaving = false) {
      this.#measure();
      const current = this.#current;
      const news = JSON.stringify(current.progress);
      if (news !== current.reported) {
        current.reported = news;
        this.#outbox.put(["watch", current.ids], { ...current.ids, ...current.progress });
      }
      return this.#outbox.flush(leaving);
    }

    #open(item, playlistId, autoplayed) {
      const { autoplay, load, userId, onError } = this.#options;
      this.#report(autoplay === "page");
      if (autoplay === "page") {
        const handover = { userId, videoId: item.video_id, playlistId, run: [...this.#run, item.video_id] };
        sessionStorage.setItem(HANDOVER, JSON.stringify(handover));
        return location.assign(item.url);
      }
      this.#begin(item.video_id, playlistId, { loaded: false, autoplayed });
      if (load) return load(item);
      this.#video.src = item.url;
      this.#video.play().catch((error) => error.name === "AbortError" || onError(error));
    }

    #passOverBroken() {
      if (!this.#current.autoplayed) return;
      if (++this.#broken < BROKEN_IN_A_ROW) this.#advance(() => true);
      else this.#options.onEnd();
    }

    async #advance(stillDue) {
      const { autoplay, onNext, onEnd, onError } = this.#options;
      const from = this.#current;
      const wanted = () => this.#current === from && !this.#listening.signal.aborted && stillDue();
      await this.#report();
      if (!autoplay) return;
      try {
        const next = await this.#findNext(from.ids.video_id);
        if (!wanted()) return;
        if (!next) return onEnd();
        if ((await onNext(next.item)) !== false && wanted()) this.#open(next.item, next.playlistId, true);
      } catch (error) {
        onError(error);
        if (wanted()) onEnd();
      }
    }

    async #findNext(videoId) {
      const { url, userId, parameters, onError } = this.#options;
      for (let attempt = 0; attempt < LIST_ATTEMPTS && this.#run.size < LONGEST_RUN; attempt++) {
        const exclude = [...(parameters.exclude ?? []), ...this.#run];
        const request = { ...parameters, user_id: userId, video_id: videoId, exclude, count: CANDIDATES };
        try {
          const list = await this.#connection.post(route(url, "playlist"), request);
          const item = list.items.find((one) => isWebAddress(one.url));
          if (item) return { item, playlistId: list.playlist_id };
          if (!list.next) break;
          for (const one of list.items) this.#run.add(one.video_id);
        } catch (error) {
          if (error instanceof Refused) throw error;
          onError(error);
          await sleep(pauseAfter(attempt));
        }
      }
      return null;
    }
  }

  function attach(video, given) {
    const options = {
      url: HOME,
      autoplay: "source",
      parameters: {},
      heartbeatSeconds: 10,
      onNext() {},
      onEnd() {},
      onError: (error) => console.warn("watchnext:", error),
      ...given,
    };
    const need = (holds, what) => {
      if (!holds) throw new TypeError(`watchnext.attach needs ${what}.`);
    };
    need(video instanceof HTMLMediaElement, "a <video> or <audio> element");
    for (const name of ["url", "userId", "videoId"]) {
      options[name] = String(options[name] ?? "");
      need(options[name], `the option ${name}`);
    }
    need(
      typeof options.getToken === "function",
      "getToken, a function that fetches a token from your backend",
    );
    need(["source", "page", false].includes(options.autoplay), 'autoplay to be "source", "page" or false');
    need(options.heartbeatSeconds > 0, "heartbeatSeconds to be above 0");
    return new Player(video, options);
  }

  globalThis.watchnext = { attach };
})();
