import { count, html, number, svg } from "../dom.js";

const WIDTH = 260, HEIGHT = 120, LEFT = 34, RIGHT = 6, TOP = 8, BOTTOM = 20;
const asPercent = (share) => `${(share * 100).toFixed(1)}%`;

/** Validation MRR against updates. */
export function curve(points, isLive) {
  if (!points.length) return html("p", { class: "hint" }, isLive ? "The curve starts at the first validation." : "This model was not validated.");
  const steps = points.at(-1)[0], best = Math.max(...points.map(([, mrr]) => mrr));
  const ceiling = Math.max(Math.ceil(best * 5) / 5, 0.2);
  const x = (step) => LEFT + (step / (steps || 1)) * (WIDTH - LEFT - RIGHT);
  const y = (mrr) => HEIGHT - BOTTOM - (mrr / ceiling) * (HEIGHT - TOP - BOTTOM);
  const line = points.map(([step, mrr]) => `${x(step)},${y(mrr)}`).join(" ");
  return html("figure", { class: "curve" },
    html("figcaption", {}, html("span", { class: "hint" }, "Best validation MRR"), html("strong", {}, asPercent(best))),
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `Validation MRR, measured ${count(points.length, "time")}` },
      [0, ceiling / 2, ceiling].map((level) => [
        svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(level), y2: y(level) }),
        svg("text", { x: LEFT - 5, y: y(level) + 3, "text-anchor": "end" }, `${Math.round(level * 100)}%`),
      ]),
      svg("polygon", { points: `${x(points[0][0])},${y(0)} ${line} ${x(steps)},${y(0)}` }),
      svg("polyline", { points: line }),
      svg("circle", { cx: x(steps), cy: y(points.at(-1)[1]), r: 3 }),
      svg("text", { x: LEFT, y: HEIGHT - 5 }, "0"),
      svg("text", { x: WIDTH - RIGHT, y: HEIGHT - 5, "text-anchor": "end" }, `${number(steps)} updates`)));
}
