import { api, get } from "../api.js";
import { completing } from "../completion.js";
import { byId, draw, fill, html, reporting } from "../dom.js";
import { dropzone } from "../dropzone.js";
import { drawJob, follower, isRunning } from "../jobs.js";
import { diagram } from "./diagram.js";
import { Editor } from "./editor.js";
import { fit } from "./fit.js";
import { openCorrection, previewOf, setUpCorrections } from "./previews.js";
import { fileList } from "./sources.js";
import { records } from "./triples.js";

let state;

const editor = new Editor(byId("after"), async (turtle) => {
  const { after, is_stale } = await api("PUT", "enrich/example/after", { turtle });
  byId("stale").hidden = !is_stale;
  return after;
});

export const refresh = follower("enrich", show, (job) => {
  drawJob(byId("enrich-job"), "enrich", job);
  byId("learn").ariaDisabled = `${isRunning(job)}`;
  byId("pipeline").ariaBusy = byId("previews").ariaBusy = `${isRunning(job)}`;
});

function show(loaded) {
  const earlier = state;
  const { example, learned, files } = (state = loaded);
  for (const role of ["source", "reference"]) {
    const place = byId(`${role}s`);
    draw(place, files.filter((file) => file.role === role), (own) => [
      role === "source" && state.is_bundled && html("p", { class: "hint" }, "This is the bundled example. Your first file replaces it."),
      fileList(own, reporting(place, removeFile)),
    ]);
  }
  byId("reference-part").open ||= files.some((file) => file.role === "reference");
  byId("no-sources").hidden = !(byId("example").hidden = !example);
  byId("pipeline").hidden = byId("previews").hidden = !learned;
  byId("stale").hidden = !state.is_stale;
  byId("linking").hidden = !(linkCount(example?.after) > linkCount(example?.before));
  draw(byId("before"), example?.before.triples, (triples) => records(triples.map((triple) => ({ triple }))));
  // What is being typed is newer than any state, unless the example's records have changed under it.
  if (example?.before.turtle !== earlier?.example?.before.turtle && example) editor.open(example.after);
  draw(byId("diagram"), learned, diagram);
  draw(byId("fit"), learned, () => fit(learned, reporting(byId("pipeline"), openCorrection)));
  draw(byId("preview-list"), learned?.previews, (all) =>
    all.length ? all.map((preview) => previewOf(preview, correct)) : html("p", { class: "hint" }, "The example shows every record."));
  if (learned?.inputs !== earlier?.learned?.inputs) fill(byId("chosen-preview"));
  if (isRunning(earlier?.job) && state.job?.status === "done") byId("pipeline").scrollIntoView({ block: "nearest" });
}

const correct = reporting(byId("previews"), openCorrection);
const linkCount = (document) => document?.triples?.filter(([, predicate]) => predicate === "owl:sameAs").length;
const isEdited = () => state.example && editor.turtle !== state.example.before.turtle;

async function removeFile(file) {
  const isLast = file.role === "source" && state.files.filter((other) => other.role === "source").length === 1;
  if (isLast && isEdited() && !state.is_bundled && !confirm("Removing the last source also discards your example and its pipeline.")) return;
  await api("DELETE", `files/${encodeURIComponent(file.name)}`);
  await refresh();
}

async function chooseRecords(records, extend) {
  await editor.settled();
  await api("POST", "enrich/example", { records, extend });
  state.example = null;
  await refresh();
}

function offerRecord(match) {
  const place = byId("record-choice");
  const choose = (extend) => reporting(place, async () => {
    await chooseRecords([match.text], extend);
    close();
  });
  const close = () => {
    fill(place);
    byId("record-search").focus();
  };
  fill(place, html("div", { class: "note row" },
    html("code", {}, match.text),
    html("button", { onclick: choose(true) }, "Add it to the example"),
    html("button", { onclick: choose(false) }, isEdited() ? "Discard my edits and start from it" : "Start from it instead"),
    html("button", { class: "quiet", onclick: close }, "Cancel")));
  place.querySelector("button").focus();
}

function searching(field, choose) {
  completing(field, {
    find: async () => (field.value.trim() ? get("enrich/records", { text: field.value.trim() }) : null),
    choose(match) {
      field.value = "";
      choose(match);
    },
  });
}

searching(byId("record-search"), offerRecord);
searching(byId("preview-search"), reporting(byId("chosen-preview"), async (match) => {
  fill(byId("chosen-preview"), previewOf(await get("enrich/preview", { record: match.text }), correct));
}));
dropzone(byId("source-drop"), { kind: "source", title: "Drop or choose files", hint: "RDF, or a table", done: refresh });
dropzone(byId("reference-drop"), { kind: "reference", title: "Add a reference", done: refresh });
setUpCorrections(() => editor.settled(), refresh);

byId("learn").addEventListener("click", reporting(byId("example"), async () => {
  await editor.settled();
  if (editor.document.error) throw new Error("Mend the record first.");
  await api("POST", "enrich/learn");
  state.job = { status: "running" };
  await refresh();
}));
byId("restart").addEventListener("click", reporting(byId("example"), async () => {
  if (!isEdited() || confirm("Discard your edits, and start from a typical record?")) await chooseRecords([], false);
}));
byId("open-bundled").addEventListener("click", reporting(byId("no-sources"), async () => {
  await api("POST", "enrich/bundled");
  await refresh();
}));
addEventListener("server-back", reporting(byId("example"), () => editor.settled()));
addEventListener("beforeunload", (event) => editor.isAhead && event.preventDefault());
