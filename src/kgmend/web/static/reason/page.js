import { api } from "../api.js";
import { byId, clipped, draw, fill, html, number, problem, reporting } from "../dom.js";
import { dropzone } from "../dropzone.js";
import { drawJob, follower, isRunning } from "../jobs.js";
import { answerLists, statedTable } from "./answers.js";
import { curve } from "./curve.js";
import { setQuery, setUpQuery } from "./query.js";
import { drawReview } from "./review.js";

let model, latestQuestion = 0;
const draftKey = () => `query ${model.name} ${model.facts}`;
const options = (pairs) => pairs.map(([value, label]) => html("option", { value }, label));

export const refresh = follower("reason", show, (job) => {
  const training = job?.kind === "Training" ? job : null;
  drawJob(byId("train-job"), "reason", training);
  draw(byId("live-curve"), isRunning(training) ? training.curve : null, (points) => curve(points, true));
  drawJob(byId("suggest-job"), "reason", training ? null : job);
  for (const form of ["train", "suggest"]) byId(form).querySelector("button").ariaDisabled = `${isRunning(job)}`;
});

function show(state) {
  const isNew = state.model && state.model.name !== model?.name;
  model = state.model;
  const graphs = [...(state.has_result ? [["", "The pipeline's result"]] : []), ...state.graphs.map((name) => [name, name])];
  draw(byId("train-graph"), graphs, options);
  draw(byId("model"), [state.models, model], () => modelCard(state.models));
  byId("no-model").hidden = !(byId("ask").hidden = !model);
  byId("review").hidden = !model?.gives_probabilities;
  drawReview(state.suggestions);
  if (!isNew) return;
  fill(byId("suggest-relation"), options([["", "All relations"], ...model.relations.map((name) => [name, name])]));
  fill(byId("samples"), model.samples.map(({ query, words }) => html("button", { type: "button", class: "chip", title: words, onclick: () => ask(laidOut(query)) }, clipped(words, 70))));
  ask(localStorage[draftKey()] ?? laidOut(model.samples[0]?.query ?? ""));
}

const laidOut = (query) => query.replace("{ ", "{\n  ").replaceAll(" . ", " .\n  ").replace(/ }$/, "\n}");

function modelCard(names) {
  const onchange = reporting(byId("model"), async (event) => {
    await api("POST", "reason/open", { name: event.target.value });
    await refresh();
  });
  const choices = names.map((name) => html("option", { selected: name === model?.name }, name));
  const figure = (label, value) => html("div", {}, html("dt", {}, label), html("dd", {}, number(value)));
  return [
    names.length > 0 && html("select", { "aria-label": "The open model", "data-key": "model", onchange }, !model && html("option", { disabled: true, selected: true }, "Choose…"), choices),
    model && html("dl", { class: "figures" }, figure("facts", model.facts), figure("entities", model.entities), figure("relations", model.relations.length)),
    model && curve(model.curve),
  ];
}

async function ask(query) {
  const place = byId("answers"), turn = ++latestQuestion;
  if (query !== byId("query").value) setQuery(query);
  if (!query.trim()) return fill(place);
  localStorage[draftKey()] = query;
  place.ariaBusy = "true";
  if (!place.children.length) fill(place, html("p", { class: "hint" }, "Loading the model…"));
  const view = await api("POST", "reason/ask", { query, top: byId("top").valueAsNumber }).then(
    (answers) => answerLists(answers, model.gives_probabilities),
    (error) => refusal(error, query));
  if (turn !== latestQuestion) return;
  place.ariaBusy = "false";
  fill(place, view);
}

function refusal(error, query) {
  const place = byId("answers");
  const onclick = async () => fill(place, await statedTable(query).catch((failure) => problem(failure.message)));
  return [problem(error.message), /not supported/.test(error.message) && html("button", { onclick }, "Run it on the stated facts alone")];
}

setUpQuery((text) => (localStorage[draftKey()] = text));
byId("question").addEventListener("submit", reporting(byId("ask"), () => ask(byId("query").value)));
byId("train").addEventListener("submit", reporting(byId("train"), async () => {
  if (!byId("train-graph").options.length) throw new Error("Add a graph to train on first.");
  await api("POST", "reason/train", { graph: byId("train-graph").value || null, minutes: byId("train-minutes").valueAsNumber });
  await refresh();
}));
byId("suggest").addEventListener("submit", reporting(byId("review"), async () => {
  await api("POST", "reason/suggestions", { relations: [byId("suggest-relation").value].filter(Boolean) });
  await refresh();
}));
dropzone(byId("graph-drop"), {
  kind: "graph",
  title: "Drop or choose another graph",
  async done(files) {
    await refresh();
    byId("train-graph").value = files.at(-1).name;
  },
});
dropzone(byId("model-drop"), {
  kind: "model",
  title: "Open a model's folder",
  isFolder: true,
  async done(files) {
    await api("POST", "reason/import", { name: files[0].webkitRelativePath.split("/")[0] || "model" });
    await refresh();
  },
});
