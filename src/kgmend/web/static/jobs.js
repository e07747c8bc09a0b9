// Background work: following it, and showing how it goes.

import { api, get } from "./api.js";
import { draw, html, problem } from "./dom.js";

const POLL_MILLISECONDS = 300;

export const isRunning = (job) => job?.status === "running" || job?.status === "cancelling";

/** A function that loads one half's state and shows it, and then follows its job until that ends. */
export function follower(half, showState, showJob) {
  let latest = 0;
  return async function refresh() {
    const turn = ++latest;
    const state = await get(half);
    if (turn !== latest) return;
    showState(state);
    showJob(state.job);
    if (isRunning(state.job)) follow(turn).catch(() => {}); // The page refreshes when the server is back.

    async function follow() {
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
      const job = await get(`jobs/${half}`);
      if (turn !== latest) return;
      if (!isRunning(job)) return refresh();
      showJob(job);
      return follow();
    }
  };
}

export function drawJob(place, half, job) {
  // The button must outlast the figures beside it, or a click could fall between two redraws.
  draw(place, job && [job.status, job.error, job.notes], () => [
    isRunning(job) &&
      html("div", { class: "running" },
        html("progress", { max: 1, "aria-label": job.kind }),
        html("button", { disabled: job.status === "cancelling", onclick: () => api("DELETE", `jobs/${half}`) }, "Cancel"),
        html("span", { class: "hint" })),
    job.status === "cancelled" && html("p", { class: "hint", role: "status" }, `${job.kind} was cancelled.`),
    job.status === "failed" && problem(`${job.kind} failed: ${job.error}`),
    job.notes.map((note) => html("p", { class: "hint" }, note)),
  ]);
  if (!isRunning(job)) return;
  const [bar, , words] = place.querySelector(".running").children;
  if (job.fraction === null) bar.removeAttribute("value");
  else bar.value = job.fraction;
  words.textContent = job.status === "cancelling" ? "Stopping…" : `${job.task}${job.detail ? `: ${job.detail}` : "…"}`;
}
