// Asking for the key.

import { h } from "./dom.js";
import { failure, note } from "./parts.js";

export const brand = () => h("span.brand", h("img", { src: "console/icon.svg", alt: "" }), "watchnext");

export function signIn(refusal, onKey) {
  const input = h("input", { type: "password", id: "key", required: true, autocomplete: "current-password" });
  const onsubmit = (event) => {
    event.preventDefault();
    onKey(input.value.trim());
  };
  return h(
    "main.sign-in",
    h(
      "form.card",
      { onsubmit },
      h("h1", brand()),
      h("label", { for: "key" }, "Secret key"),
      input,
      refusal && failure(refusal),
      h("button.primary", "Sign in"),
      note(
        "It is ",
        h("code", "WATCHNEXT_API_KEY"),
        ", or else the file ",
        h("code", "api-key"),
        " in the data folder.",
      ),
    ),
  );
}
