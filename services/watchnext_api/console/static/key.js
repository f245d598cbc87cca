// The secret key, kept for this tab only.

const NAME = "watchnext.key";

export const key = () => sessionStorage.getItem(NAME);
export const keepKey = (value) => sessionStorage.setItem(NAME, value);
export const forgetKey = () => sessionStorage.removeItem(NAME);

/** A link may end in `#key=KEY`. Browsers never send that part, and this takes it out of the address bar. */
export function takeKeyFromAddress() {
  if (!location.hash.startsWith("#key=")) return;
  const query = location.hash.slice(1).replaceAll("+", "%2B");
  history.replaceState(null, "", location.pathname);
  keepKey(new URLSearchParams(query).get("key"));
}
