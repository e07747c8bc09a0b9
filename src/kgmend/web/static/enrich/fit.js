// How well the pipeline fits, what it leaves open, and its downloads.

import { download } from "../api.js";
import { count, html, reporting } from "../dom.js";
import { tripleList } from "./triples.js";

const FLAT_FORMATS = { ttl: "Turtle", nt: "N-Triples" };
const QUAD_FORMATS = { trig: "TriG", nq: "N-Quads", jsonld: "JSON-LD", parquet: "Parquet" };

function verdict({ unexplained, fitness, missing, surplus, notes }) {
  if (!unexplained) {
    return html("div", { class: "note good" }, html("h3", {}, "It explains the whole example"), html("p", {}, "Check that each step says what you meant. Open one to see what it changed."));
  }
  return html("div", { class: "note warn" },
    html("h3", {}, `${count(unexplained, "triple")} unexplained`),
    html("p", {}, `Fitness ${Math.min(fitness, 0.999).toFixed(3)}. Look for a typing mistake, or a fact that needs a reference graph.`),
    missing.length > 0 && [html("h4", {}, "In the example, but not produced"), tripleList(missing, "ins")],
    surplus.length > 0 && [html("h4", {}, "Produced, but not in the example"), tripleList(surplus, "del")],
    notes.map((note) => html("p", {}, note)));
}

const doubtNote = (doubt, settle) =>
  html("div", { class: "note warn" },
    html("h3", {}, `Two readings differ on ${count(doubt.records, "record")}`),
    html("h4", {}, "Chosen"), html("p", {}, `${doubt.chosen}.`),
    html("h4", {}, "Also fits"), html("p", {}, `${doubt.rival}.`),
    html("button", { onclick: () => settle(doubt.record) }, `Settle it with ${doubt.name}`));

function downloads(hasNamedGraphs) {
  const formats = Object.entries(hasNamedGraphs ? QUAD_FORMATS : { ...FLAT_FORMATS, ...QUAD_FORMATS });
  const format = html("select", { "aria-label": "The result's format" }, formats.map(([value, name]) => html("option", { value }, name)));
  const note = html("div", { class: "note" });
  const button = (label, path) => html("button", { onclick: reporting(note, () => download(`enrich/${path()}`)) }, label);
  note.append(
    html("h3", {}, "Take it with you"),
    html("div", { class: "row" }, button("Download the result", () => `result.${format.value}`), format),
    html("div", { class: "row" }, button("Download the pipeline", () => "pipeline.yaml")),
    html("p", { class: "hint" }, "Beside your files, ", html("code", {}, "kgmend run pipeline.yaml"), " repeats it. Or ", html("a", { href: "#reason" }, "train a model"), " on the result."));
  return note;
}

export const fit = (learned, settle) => [
  verdict(learned),
  learned.doubts.map((doubt) => doubtNote(doubt, settle)),
  downloads(learned.has_named_graphs),
];
