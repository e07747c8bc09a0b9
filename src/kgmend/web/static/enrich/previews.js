// Other records before and after, and the dialog that corrects one.

import { api, get } from "../api.js";
import { byId, count, fill, html, reporting } from "../dom.js";
import { Editor } from "./editor.js";
import { records } from "./triples.js";

const dialog = byId("correction");
const parse = (turtle) => api("POST", "enrich/parse", { turtle });
const editor = new Editor(byId("correction-after"), (turtle) => {
  if (dialog.open) sessionStorage.correction = JSON.stringify({ record: dialog.dataset.record, turtle });
  return parse(turtle);
});

export const previewOf = (preview, correct) =>
  html("article", { class: "preview", "aria-label": preview.name },
    html("div", { class: "pane-head" },
      html("h3", {}, html("code", {}, preview.name), !preview.is_changed && html("span", { class: "hint" }, "no change")),
      html("button", { "aria-label": `Correct ${preview.name}`, onclick: () => correct(preview.record) }, "Correct")),
    html("div", { class: "pair diff" },
      html("div", { role: "group", "aria-label": "Before" }, records(preview.before, "del")),
      html("div", { role: "group", "aria-label": "After" }, records(preview.after, "ins"))),
    preview.absent > 0 && html("p", { class: "hint" }, `Other records give it ${count(preview.absent, "more triple")} in the whole result.`));

export async function openCorrection(record, draft) {
  const preview = await get("enrich/preview", { record });
  dialog.dataset.record = record;
  byId("correction-title").textContent = `Correct ${preview.name}`;
  fill(byId("correction-before"), records(preview.before.map(({ triple }) => ({ triple }))));
  editor.open(await parse(draft ?? preview.after_turtle));
  dialog.querySelector(":scope > .problem")?.remove();
  dialog.showModal();
}

/** Also reopens a correction that a reload interrupted. */
export function setUpCorrections(beforeSaving, afterSaving) {
  byId("correction-close").addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => delete sessionStorage.correction);
  byId("correction-save").addEventListener("click", reporting(dialog, async () => {
    await Promise.all([editor.settled(), beforeSaving()]);
    if (editor.document.error) return;
    await api("POST", "enrich/corrections", { record: dialog.dataset.record, turtle: editor.turtle });
    dialog.close();
    await afterSaving();
  }));
  const { record, turtle } = JSON.parse(sessionStorage.correction ?? "{}");
  if (record) openCorrection(record, turtle).catch(() => delete sessionStorage.correction);
}
