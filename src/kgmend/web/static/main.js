import { byId, reporting } from "./dom.js";
import { refresh as enrich } from "./enrich/page.js";
import { refresh as reason } from "./reason/page.js";

function showPage() {
  const half = location.hash === "#reason" ? "reason" : "enrich";
  for (const link of document.querySelectorAll("nav a")) {
    const isShown = link.hash === `#${half}`;
    link.ariaCurrent = isShown ? "page" : null;
    byId(`${link.hash.slice(1)}-page`).hidden = !isShown;
  }
  reporting(document.querySelector("main"), { enrich, reason }[half])();
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const otherTheme = () => ((localStorage.theme ?? (systemIsDark.matches ? "dark" : "light")) === "dark" ? "light" : "dark");

function showTheme() {
  document.documentElement.style.colorScheme = localStorage.theme ?? "";
  byId("theme").textContent = otherTheme() === "dark" ? "Dark theme" : "Light theme";
}

byId("theme").addEventListener("click", () => {
  localStorage.theme = otherTheme();
  showTheme();
});
systemIsDark.addEventListener("change", showTheme);
addEventListener("hashchange", showPage);
addEventListener("server-back", showPage);
// A file dropped beside its place would otherwise replace the page.
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
byId("endpoint").textContent = `${location.origin}/sparql`;
showTheme();
showPage();
