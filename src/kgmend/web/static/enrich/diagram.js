// The pipeline as rows of boxes, each below the boxes that feed it.

import { count, html, number, svg } from "../dom.js";
import { tripleList } from "./triples.js";

function stepBox(step) {
  const hasSamples = step.added + step.removed + step.unfit > 0;
  const head = [
    html("span", { class: "name" }, step.name),
    html("span", { class: "tally" },
      step.added > 0 && html("span", { class: "badge added", title: "Triples added" }, `+${number(step.added)}`),
      step.removed > 0 && html("span", { class: "badge removed", title: "Triples removed" }, `−${number(step.removed)}`),
      step.unfit > 0 && html("span", { class: "badge warn" }, `${number(step.unfit)} did not fit`),
      !hasSamples && step.inputs.length === 1 && html("span", { class: "badge" }, "no change")),
    html("span", { class: "words" }, `${step.words}.`),
    step.remarks.map((remark) => html("span", { class: "words hint" }, remark)),
  ];
  if (!hasSamples) return html("div", { class: "box step" }, html("div", { class: "head" }, head));
  return html("details", { class: "box step" },
    html("summary", { class: "head", title: "Show samples" }, head),
    tripleList(step.some_removed, "del"),
    tripleList(step.some_added, "ins"),
    step.unfit > 0 && [html("p", { class: "hint" }, "Left as they were:"), tripleList(step.some_unfit, "span")]);
}

const endBox = (name, triples) => html("div", { class: "box end" }, html("strong", {}, name), html("span", { class: "hint" }, triples));

function laidOut(learned) {
  const rows = [], links = [], placed = new Map();
  const put = (depth, box) => ((rows[depth] ??= []).push(box), box);

  function place(name, box, inputs) {
    const depth = Math.max(-1, ...inputs.map((input) => placed.get(input).depth)) + 1;
    put(depth, box);
    for (const input of inputs) {
      // An arrow that skips rows gets a slot in each, so that it passes beside their boxes.
      const from = placed.get(input), route = [from.box];
      for (let row = from.depth + 1; row < depth; row++) route.push(put(row, html("div", { class: "slot" })));
      links.push([...route, box]);
    }
    placed.set(name, { box, depth });
  }

  const used = new Set([learned.last, ...learned.steps.flatMap((step) => step.inputs)]);
  for (const [name, triples] of Object.entries(learned.sources)) {
    place(name, endBox(name, used.has(name) ? count(triples, "triple") : "dropped"), []);
  }
  for (const { report, words, inputs } of learned.steps) place(report.name, stepBox({ ...report, words, inputs }), inputs);
  place(null, endBox("result", count(learned.triples, "triple")), [learned.last]);
  return { rows, links };
}

function arrow(route, origin) {
  const [first, ...rest] = route.map((box) => {
    const { left, width, top, bottom } = box.getBoundingClientRect();
    return { x: left + width / 2 - origin.left, top: top - origin.top, bottom: bottom - origin.top };
  });
  let path = `M${first.x},${first.bottom}`, from = first;
  for (const to of rest) {
    const middle = to.top - 14;
    path += `V${Math.max(from.bottom, to.top - 24)}C${from.x},${middle} ${to.x},${middle - 4} ${to.x},${to.top - 6}`;
    path += to === rest.at(-1) ? "v5m-4,-5l4,5l4,-5" : `V${to.bottom}`;
    from = to;
  }
  return svg("path", { d: path });
}

export function diagram(learned) {
  const { rows, links } = laidOut(learned);
  const arrows = svg("svg", { "aria-hidden": "true" });
  const whole = html("div", { class: "diagram" }, arrows, rows.map((row) => html("div", { class: "tier" }, row)));
  new ResizeObserver(() => arrows.replaceChildren(...links.map((route) => arrow(route, whole.getBoundingClientRect())))).observe(whole);
  return whole;
}
