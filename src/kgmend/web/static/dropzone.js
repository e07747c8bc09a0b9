import { upload } from "./api.js";
import { fill, html, reporting } from "./dom.js";

/** A place to drop or choose files, which are uploaded in turn. `done` runs even if only some arrived. */
export function dropzone(place, { kind, title, hint, isFolder = false, done }) {
  const input = html("input", { type: "file", class: "unseen", multiple: true, webkitdirectory: isFolder, "aria-label": title });
  const zone = html("label", { class: "dropzone" }, input, html("strong", {}, title), hint && html("span", { class: "hint" }, hint));
  const status = html("div", { class: "job" });

  const send = reporting(place, async (files) => {
    const stop = new AbortController();
    const arrived = [], notes = [];
    try {
      for (const file of files) {
        fill(status, html("div", { class: "running" },
          html("progress", { "aria-label": "Uploading" }),
          html("button", { type: "button", onclick: () => stop.abort() }, "Cancel"),
          html("span", { class: "hint" }, `Reading ${file.name}…`)));
        notes.push(...(await upload(kind, file, stop.signal)));
        arrived.push(file);
      }
    } finally {
      input.value = "";
      fill(status, notes.map((note) => html("p", { class: "hint", role: "status" }, note)));
      if (arrived.length) await done(arrived);
    }
  });

  input.addEventListener("change", () => send([...input.files]));
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("over");
    send([...event.dataTransfer.files]);
  });
  fill(place, zone, status);
}
