import { request } from "../api.js";
import { count, fill, html, number, percent } from "../dom.js";
import { evidence } from "./evidence.js";

const MOST_ROWS = 200;

export const probability = (share) => [html("meter", { value: share, "aria-hidden": "true" }), html("span", { class: "figure" }, percent(share))];

export function answerLists({ known, known_count: knownCount, predicted, glossary }, givesProbabilities) {
  const panel = html("section", { class: "evidence", "aria-label": "Evidence" });
  const buttons = new Map();

  function select(answer) {
    for (const [other, button] of buttons) button.ariaPressed = `${other === answer}`;
    const lack = !givesProbabilities ? "An embedding model follows no edges, so it has no evidence, and only the order of its scores counts."
      : knownCount > known.length && `Evidence is shown for queries with at most ${known.length} known answers.`;
    fill(panel, html("h3", {}, `Why ${answer.label ?? answer.answer}?`), lack ? html("p", { class: "hint" }, lack) : evidence(answer));
  }

  function list(title, answers, total, score, nothing) {
    const items = answers.map((answer) => {
      const name = html("span", { class: "name" }, html("span", {}, answer.label ?? answer.answer), answer.label !== answer.answer && html("code", {}, answer.answer));
      buttons.set(answer, html("button", { onclick: () => select(answer) }, name, score(answer.score)));
      return html("li", {}, buttons.get(answer));
    });
    return html("section", { "aria-label": title, class: title.toLowerCase() },
      html("h3", {}, title, html("span", { class: "hint" }, total > answers.length ? `the first ${answers.length} of ${number(total)}` : number(total))),
      items.length ? html("ul", {}, items) : html("p", { class: "hint" }, nothing));
  }

  const lists = [
    list("Known", known, knownCount, () => html("span", { class: "badge known" }, "stated"), "The graph states no answer."),
    list("Predicted", predicted, predicted.length, (score) => (givesProbabilities ? probability(score) : html("span", { class: "figure" }, score.toFixed(2))), "The model predicts no other answer."),
  ];
  if (buttons.size) select(predicted[0] ?? known[0]);
  const labels = Object.entries(glossary).map(([text, label]) => html("span", {}, html("code", {}, text), ` ${label}`));
  return [
    labels.length > 0 && html("p", { class: "hint glossary" }, labels),
    html("div", { class: "answers" }, html("div", {}, lists), buttons.size > 0 && panel),
  ];
}

/** The endpoint's answer to a query that the model cannot take. */
export async function statedTable(query) {
  const headers = { "Content-Type": "application/sparql-query", Accept: "application/sparql-results+json, text/turtle" };
  const response = await request("/sparql", { method: "POST", headers, body: query });
  const title = (detail) => html("h3", {}, "From the stated facts alone", html("span", { class: "hint" }, detail));
  const framed = (detail, content) => html("section", { class: "stated" }, title(detail), html("div", { class: "scroll", tabindex: 0 }, content));
  if (response.headers.get("Content-Type").startsWith("text/turtle")) {
    const lines = (await response.text()).split("\n");
    return framed(lines.length > MOST_ROWS && `the first ${MOST_ROWS} lines`, html("pre", {}, lines.slice(0, MOST_ROWS).join("\n")));
  }
  const { head, results, boolean } = await response.json();
  if (!results) return framed("", html("p", {}, boolean ? "Yes." : "No."));
  const rows = results.bindings, cell = (term) => (typeof term?.value === "object" ? JSON.stringify(term.value) : term?.value);
  return framed(rows.length > MOST_ROWS ? `the first ${MOST_ROWS} of ${number(rows.length)} rows` : count(rows.length, "row"),
    html("table", {},
      html("thead", {}, html("tr", {}, head.vars.map((name) => html("th", {}, `?${name}`)))),
      html("tbody", {}, rows.slice(0, MOST_ROWS).map((row) => html("tr", {}, head.vars.map((name) => html("td", {}, html("code", {}, cell(row[name])))))))));
}
