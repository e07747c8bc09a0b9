import { fill, html } from "./dom.js";

/** A list of matches under a text field. `find` gives the matches for its text, or null to show no list. */
export function completing(field, { find, choose, placed = () => {} }) {
  const list = html("ul", { id: `${field.id}-matches`, class: "matches", role: "listbox", "aria-label": "Matches", hidden: true });
  let matches = [], active = 0, latest = 0;
  field.after(list);
  field.setAttribute("aria-controls", list.id);
  field.setAttribute("aria-autocomplete", "list");
  field.autocomplete = "off";
  if (field.tagName === "INPUT") field.role = "combobox";

  function close() {
    latest++;
    show(null);
  }

  function pick(match) {
    close();
    choose(match);
  }

  function show(found, position = 0) {
    [matches, active, list.hidden] = [found ?? [], position, !found];
    const options = matches.map((match, n) =>
      html("li", { id: `${list.id}-${n}`, role: "option", "aria-selected": `${n === active}`, onclick: () => pick(match) },
        html("span", {}, match.label), html("code", {}, match.text)));
    fill(list, options.length ? options : html("li", { class: "hint" }, "Nothing matches."));
    if (field.role) field.ariaExpanded = `${!list.hidden}`;
    if (options.length) field.setAttribute("aria-activedescendant", options[active].id);
    else field.removeAttribute("aria-activedescendant");
    if (found) placed(list);
  }

  field.addEventListener("input", async () => {
    const turn = ++latest;
    const found = await find().catch(() => null);
    if (turn === latest) show(found);
  });
  field.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (["Escape", "ArrowLeft", "ArrowRight"].includes(event.key) || event.ctrlKey || event.metaKey) return close();
    if (!matches.length || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step) show(matches, (active + step + matches.length) % matches.length);
    else pick(matches[active]);
  });
  field.addEventListener("blur", close);
  field.addEventListener("click", close);
  list.addEventListener("mousedown", (event) => event.preventDefault());
  close();
}
