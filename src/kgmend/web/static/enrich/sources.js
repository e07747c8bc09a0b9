import { count, html, number } from "../dom.js";
import { term } from "./triples.js";

function counted(title, rows, total) {
  if (!rows.length) return null;
  return html("table", { class: "counts" },
    html("thead", {}, html("tr", {}, html("th", {}, title), html("th", {}, title === "Class" ? "Instances" : "Triples"))),
    html("tbody", {},
      rows.map(([name, amount, example]) => html("tr", { title: example && `For example ${example}` }, html("td", {}, term(name)), html("td", {}, number(amount)))),
      total > rows.length && html("tr", {}, html("td", { class: "hint", colspan: 2 }, `and ${number(total - rows.length)} more`))));
}

export const fileList = (files, remove) =>
  files.map((file) =>
    html("div", { class: "file" },
      html("details", { open: file.role === "source" },
        html("summary", {},
          html("strong", {}, file.name),
          html("span", { class: "hint" }, `${count(file.triples, "triple")}, ${count(file.subjects, "subject")}`)),
        html("div", { class: "scroll" },
          counted("Class", file.classes, file.class_count),
          counted("Predicate", file.predicates, file.predicate_count))),
      html("button", { class: "icon", "aria-label": `Remove ${file.name}`, onclick: () => remove(file) }, "×")));
