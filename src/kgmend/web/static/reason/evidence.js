// An answer's derivation as a small graph, and in words.

import { clipped, html, number, percent, svg } from "../dom.js";

const WIDTH = 560, ROW = 92, MARGIN = 24, NODE_HEIGHT = 28, LETTER = 7.2, MOST_PATHS = 2;
const ends = (edge) => [edge.subject, edge.object];
const identity = (edge) => JSON.stringify([edge.subject, edge.predicate, edge.object]);

/** Each node's distance from the answer, which stands on the right. */
function columnsOf(edges, answer) {
  const names = edges.flatMap(ends);
  const distances = new Map();
  for (const root of [names.includes(answer) ? answer : names.at(-1), ...names]) {
    if (!distances.has(root)) distances.set(root, 0);
    for (const [name, distance] of distances) {
      const neighbours = edges.filter((edge) => ends(edge).includes(name)).flatMap(ends);
      for (const other of neighbours) if (!distances.has(other)) distances.set(other, distance + 1);
    }
  }
  return Map.groupBy(distances.keys(), (name) => distances.get(name));
}

function positioned(edges, answer) {
  const columns = columnsOf(edges, answer), nodes = new Map();
  const letters = Math.floor(Math.min(24, WIDTH / (columns.size + 0.6) / LETTER));
  const place = (name, x, y, kind) => {
    const text = clipped(name, letters);
    nodes.set(name, { name, text, x, y, kind, width: text.length * LETTER + 22 });
  };
  const rows = Math.max(...[...columns.values()].map((names) => names.length));
  const inset = Math.min(letters, Math.max(...edges.flatMap(ends).map((name) => name.length))) * LETTER / 2 + 14;
  for (const [distance, names] of columns) {
    const x = columns.size === 1 ? WIDTH / 2 : WIDTH - inset - (distance * (WIDTH - 2 * inset)) / (columns.size - 1);
    // A chain zigzags, which leaves its edges room for their words.
    const drop = columns.size > 2 && distance % 2 ? 1.1 : 0;
    names.forEach((name, n) => place(name, x, (drop + n + (rows - names.length) / 2) * ROW, name === answer ? "answer" : ""));
  }
  // The paths behind a predicted edge go round the outside, where they cross nothing.
  const drawn = new Map(edges.map((edge) => [identity(edge), edge]));
  const heights = () => [...nodes.values()].map(({ y }) => y);
  const [top, bottom] = [() => Math.min(...heights()), () => Math.max(...heights())];
  for (const [edge, path] of edges.flatMap((edge) => edge.because.map(({ path }) => [edge, path])).slice(0, MOST_PATHS)) {
    const [from, to] = ends(edge).map((name) => nodes.get(name));
    const stops = [...new Set(path.flatMap(ends))].filter((name) => !nodes.has(name));
    if (from === to || stops.length < path.length - 1) continue;
    const [first, last] = ends(path[0]).includes(from.name) ? [from, to] : [to, from];
    const y = from.y + to.y < top() + bottom() - 1 ? top() - ROW * 0.8 : bottom() + ROW * 0.8;
    stops.forEach((name, n) => place(name, first.x + ((last.x - first.x) * (n + 1)) / (stops.length + 1), y, "support"));
    for (const step of path) if (!drawn.has(identity(step))) drawn.set(identity(step), { ...step, known: true, isSupport: true });
  }
  return { nodes, drawn: [...drawn.values()], top: top() - MARGIN, bottom: bottom() + MARGIN };
}

/** Where the line from a node's middle towards a point leaves the node. */
function border(node, towards) {
  const dx = towards.x - node.x, dy = towards.y - node.y;
  const share = Math.min((node.width / 2 + 3) / Math.abs(dx), (NODE_HEIGHT / 2 + 3) / Math.abs(dy));
  return { x: node.x + dx * share, y: node.y + dy * share };
}

function arrow(edge, nodes, bend) {
  const [from, to] = ends(edge).map((name) => nodes.get(name));
  const isLoop = from === to;
  const control = { x: (from.x + to.x) / 2 + (from.x === to.x && !isLoop ? bend : 0), y: (from.y + to.y) / 2 + (isLoop ? -60 : from.x === to.x ? 0 : bend) };
  const [start, end] = isLoop ? [-14, 14].map((dx) => ({ x: from.x + dx, y: from.y - 16 })) : [border(from, control), border(to, control)];
  const angle = (Math.atan2(end.y - control.y, end.x - control.x) * 180) / Math.PI;
  const words = `${edge.negated ? "unless " : ""}${clipped(edge.predicate, 24)}${edge.known ? "" : ` ${percent(edge.probability)}`}`;
  return svg("g", { class: `edge ${edge.isSupport ? "support" : edge.negated ? "negated" : edge.known ? "known" : "predicted"}` },
    svg("title", {}, `${edge.subject} ${edge.predicate} ${edge.object}`),
    svg("path", { d: `M${start.x},${start.y}Q${control.x},${control.y} ${end.x},${end.y}` }),
    svg("polygon", { points: "0,0 -9,-4 -9,4", transform: `translate(${end.x},${end.y}) rotate(${angle})` }),
    svg("text", { x: (start.x + 2 * control.x + end.x) / 4, y: (start.y + 2 * control.y + end.y) / 4 }, words));
}

function picture(edges, answer) {
  const { nodes, drawn, top, bottom } = positioned(edges, answer);
  const pairs = Map.groupBy(drawn, (edge) => JSON.stringify(ends(edge).sort()));
  const room = drawn.some((edge) => edge.subject === edge.object) || pairs.size < drawn.length ? 26 : 0;
  return svg("svg", { viewBox: `0 ${top - room} ${WIDTH} ${bottom - top + 2 * room}`, role: "img", "aria-label": `The derivation of ${answer}` },
    [...pairs.values()].map((parallel) => parallel.map((edge, n) => arrow(edge, nodes, (n - (parallel.length - 1) / 2) * 56))),
    [...nodes.values()].map(({ name, text, x, y, kind, width }) =>
      svg("g", { class: `node ${kind}` },
        svg("title", {}, name),
        svg("rect", { x: x - width / 2, y: y - NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx: NODE_HEIGHT / 2 }),
        svg("text", { x, y }, text))));
}

export const statement = (subject, predicate, object) =>
  html("span", { class: "statement" }, subject, " ", html("em", {}, predicate), " ", object);

const said = (edge) => statement(edge.subject, edge.predicate, edge.object);

export function evidence(answer) {
  const edges = answer.evidence;
  if (!edges.length) return html("p", { class: "hint" }, "There are no edges to show for this answer.");
  return [
    picture(edges, answer.label ?? answer.answer),
    html("ul", {}, edges.map((edge) =>
      html("li", {},
        html("span", { class: `badge ${edge.known ? "known" : "warn"}` }, edge.known ? "known" : percent(edge.probability)),
        html("div", {},
          edge.negated && "Unless ", said(edge),
          edge.because.map(({ path, confirmed, seen }) =>
            html("p", { class: "hint" }, path.map((step, n) => [n > 0 && ", ", said(step)]), `: ${number(confirmed)} of ${number(seen)} such paths have this edge.`)),
          edge.like.map((precedent) => html("p", { class: "hint" }, "Like ", said(precedent), ".")))))),
  ];
}
