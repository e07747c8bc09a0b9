// The query's text field: colours, and completion by label.

import { get } from "../api.js";
import { completing } from "../completion.js";
import { byId, fill, html } from "../dom.js";

const field = byId("query"), colours = byId("query-colours");
const TOKEN = /(?<comment>#.*)|(?<literal>"(?:[^"\\\n]|\\.)*")|(?<name><[^<>\n?]*>|[\p{L}\p{N}_-]*:(?:\.?[\p{L}\p{N}_-])*)|(?<variable>[?$]\w+)|(?<word>[\p{L}\p{N}_]+)|(?<mark>[^])/gu;
const KEYWORD = /^(select|distinct|where|union|filter|not|exists|minus|values|limit|prefix|base|in|a|optional|order|group|by|as|count)$/i;
// A label or a name up to the caret. Between angle brackets it may hold spaces.
const TYPED = /<([^<>\n?$=\s][^<>\n?]*)$|(?<![\p{L}\p{N}_?$:@-])(?:[\p{L}\p{N}_-]*:([\p{L}\p{N}_-]*)|(\p{L}[\p{L}\p{N}_-]*))$/u;

const tokens = (text) => [...text.matchAll(TOKEN)].map((found) => [Object.keys(found.groups).find((kind) => found.groups[kind]), found[0]]);

const coloured = (text) =>
  tokens(text).map(([kind, token]) => (kind === "mark" ? token : html("span", { class: KEYWORD.test(token) ? "keyword" : kind }, token)));

/** A relation is likely after a subject, after a semicolon, and inside a path. */
function likelyKind(before) {
  const recent = tokens(before).filter(([, token]) => token.trim());
  const start = recent.findLastIndex(([, token]) => "{}.;".includes(token));
  const termsSoFar = recent.length - 1 - start + (recent[start]?.[1] === ";");
  return termsSoFar === 1 || /[/|^]\s*$/.test(before) ? "relation" : "entity";
}

function typed() {
  const before = field.value.slice(0, field.selectionStart);
  const found = TYPED.exec(before.slice(-200));
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const isInText = tokens(line).some(([kind, token]) => kind === "comment" || token === '"');
  if (!found || isInText || !before.includes("{") || (found[3] && KEYWORD.test(found[3]))) return null;
  return { text: found[1] ?? found[2] ?? found[3], start: before.length - found[0].length };
}

export function setQuery(text) {
  field.value = text;
  fill(colours, coloured(text), "\n");
}

export function setUpQuery(changed) {
  field.addEventListener("input", () => {
    fill(colours, coloured(field.value), "\n");
    changed(field.value);
  });
  field.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && field.form.requestSubmit());
  completing(field, {
    async find() {
      const word = typed();
      const matches = word && (await get("reason/terms", { text: word.text, likely: likelyKind(field.value.slice(0, word.start)) }));
      return matches?.length ? matches : null;
    },
    choose(match) {
      const rest = /^[\p{L}\p{N}_-]*>? ?/u.exec(field.value.slice(field.selectionStart))[0];
      field.setRangeText(`${match.text} `, typed()?.start ?? field.selectionStart, field.selectionStart + rest.length, "end");
      field.dispatchEvent(new Event("input"));
    },
    placed(list) {
      const caret = html("span", {}, "\u200b"), start = typed()?.start ?? field.selectionStart;
      fill(colours, coloured(field.value.slice(0, start)), caret, coloured(field.value.slice(start)), "\n");
      list.style.left = `${Math.max(0, Math.min(caret.offsetLeft, field.offsetWidth - list.offsetWidth))}px`;
      list.style.top = `${caret.offsetTop + caret.offsetHeight + 2}px`;
    },
  });
}
