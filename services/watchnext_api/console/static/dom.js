// Building elements. A string is only ever a text node or an attribute's value, never markup.

const shown = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

function build(element, classes, parts) {
  const { style = {}, ...attributes } = parts[0]?.constructor === Object ? parts.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...shown(parts));
  return element;
}

/** `h("a.quiet", {href, onclick}, "text", child)`. The attributes are optional. */
export function h(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  return build(document.createElement(tag), classes, parts);
}

export function svg(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

/** Replace the children. Focus stays on the control with the same `data-focus`, or else on the element. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...shown(children));
  if (!focused || focused.isConnected) return;
  const twins = [...element.querySelectorAll("[data-focus]")];
  element.tabIndex = -1;
  const twin = twins.find((one) => one.dataset.focus === focused.dataset.focus);
  (twin ?? element).focus({ preventScroll: true });
}
