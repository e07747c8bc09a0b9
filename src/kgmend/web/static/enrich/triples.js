// Triples to read.

import { clipped, html } from "../dom.js";

export const term = (text) => html("code", { class: text.startsWith('"') ? "literal" : null }, clipped(text, 300));

/** A record's lines by subject and predicate. Changed ones are wrapped in `mark`, which is "ins" or "del". */
export function records(lines, mark) {
  const marked = (isChanged, text) => (isChanged ? html(mark, {}, term(text)) : term(text));
  if (!lines.length) return html("p", { class: "hint record" }, "No triples.");
  return [...Map.groupBy(lines, (line) => line.triple[0])].map(([subject, own]) =>
    html("div", { class: "record" },
      html("div", { class: "subject" }, term(subject)),
      html("dl", {}, [...Map.groupBy(own, (line) => line.triple[1])].map(([predicate, values]) => [
        html("dt", {}, marked(values.every((line) => line.is_changed), predicate)),
        html("dd", {}, values.map((line) => marked(line.is_changed, line.triple[2]))),
      ]))));
}

export const tripleList = (triples, mark) =>
  triples.length > 0 &&
  html("ul", { class: "triples" }, triples.map((triple) => html("li", {}, html(mark, {}, triple.map((text) => [term(text), " "])))));
