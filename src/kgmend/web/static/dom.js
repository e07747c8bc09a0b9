// Elements are built from nodes and text, never from markup, so data cannot become part of the page.

export const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replace the children. The keyboard's focus passes to the new element with the same `data-key`. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (key) focusKey(element, key);
  return element;
}

export const focusKey = (element, key) => element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus();

const drawn = new WeakMap();

/** Redraw only when the data has changed, so that open details and selections stay. */
export function draw(element, data, view) {
  const text = JSON.stringify(data);
  if (drawn.get(element) === text) return;
  drawn.set(element, text);
  fill(element, data == null ? [] : view(data));
}

export const problem = (message) => html("p", { class: "problem", role: "alert" }, message);

/** A handler that shows its failure at the end of `place`. */
export function reporting(place, action) {
  return async (...given) => {
    if (given[0]?.type === "submit") given[0].preventDefault();
    place.querySelector(":scope > .problem")?.remove();
    try {
      await action(...given);
    } catch (error) {
      place.querySelector(":scope > .problem")?.remove();
      place.appendChild(problem(error.message)).scrollIntoView({ block: "nearest" });
    }
  };
}

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** Never rounded to certainty. */
export const percent = (share) => (share < 0.005 ? "<1%" : share >= 0.995 && share < 1 ? ">99%" : `${Math.round(share * 100)}%`);
