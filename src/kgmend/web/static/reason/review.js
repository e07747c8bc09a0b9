// Suggested triples, to accept or reject.

import { api, download } from "../api.js";
import { byId, count, draw, html, reporting } from "../dom.js";
import { probability } from "./answers.js";
import { statement } from "./evidence.js";

const VERDICTS = { accepted: "Accept", rejected: "Reject" };

export function drawReview(suggestions) {
  const judge = reporting(byId("review"), async (suggestion, chosen) => {
    const verdict = suggestion.verdict === chosen ? "open" : chosen;
    await api("PUT", `reason/suggestions/${suggestion.id}`, { verdict });
    suggestions.find((own) => own.id === suggestion.id).verdict = verdict;
    drawReview(suggestions);
  });
  const row = (suggestion) =>
    html("li", { class: suggestion.verdict },
      html("span", { class: "name", title: suggestion.triple.join(" ") }, statement(...suggestion.labels)),
      probability(suggestion.probability),
      html("div", { class: "segments", role: "group", "aria-label": suggestion.labels.join(" ") },
        Object.entries(VERDICTS).map(([verdict, label]) =>
          html("button", { class: verdict, "aria-pressed": `${suggestion.verdict === verdict}`, "data-key": `${verdict} ${suggestion.id}`, onclick: () => judge(suggestion, verdict) }, label))));

  draw(byId("suggestions"), suggestions, () => suggestions.length > 0 && html("ul", {}, suggestions.map(row)));
  draw(byId("accepted"), suggestions.filter(({ verdict }) => verdict === "accepted").length, (accepted) =>
    html("button", { type: "button", class: accepted ? "primary" : null, disabled: !accepted, onclick: reporting(byId("review"), () => download("reason/accepted.ttl")) },
      `Download ${count(accepted, "accepted triple")}`));
}
