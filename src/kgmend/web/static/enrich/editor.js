// A record's editor: a table or Turtle, which are two views of one text.

import { fill, focusKey, html, problem } from "../dom.js";
import { asTerm, toTurtle } from "./turtle.js";

const MOST_ROWS = 600;

export class Editor {
  #isTable = true;
  #records = [];
  #origins = [];
  #rows = new WeakMap();
  #checking = Promise.resolve();

  /** `check` sends a text to the server, and gives back its document: the triples, or the error. */
  constructor(place, check) {
    this.check = check;
    this.body = html("div", { class: "editor" });
    this.fault = html("div");
    this.views = ["Table", "Turtle"].map((name) => html("button", { onclick: () => this.#switchTo(name === "Table") }, name));
    const views = html("div", { class: "segments", role: "group", "aria-label": "Edit as" }, this.views);
    fill(place, html("div", { class: "pane-head" }, html("h3", {}, "After"), views), this.body, this.fault);
  }

  open(document) {
    [this.document, this.turtle, this.prefixes] = [document, document.turtle, document.prefixes];
    this.#isTable &&= this.#fitsTable();
    this.#records = [...Map.groupBy(document.triples ?? [], ([subject]) => subject)].map(([subject, own]) => ({
      subject,
      rows: own.map(([, predicate, value]) => ({ predicate, value })),
    }));
    this.#draw();
    this.#showFault();
  }

  /** Whether the text that the server last saw is not what is typed here. */
  get isAhead() {
    return this.turtle !== this.document?.turtle;
  }

  /** Wait until the server has seen every edit. */
  settled() {
    const send = async () => {
      if (!this.isAhead) return;
      const sent = this.turtle;
      this.document = { ...(await this.check(sent)), turtle: sent };
      if (!this.isAhead) this.#showFault();
    };
    return (this.#checking = this.#checking.then(send, send));
  }

  #fitsTable() {
    return this.document.triples !== null && this.document.triples.length <= MOST_ROWS;
  }

  async #switchTo(isTable) {
    await this.settled();
    this.#isTable = isTable;
    this.open(this.document);
    if (isTable && !this.#isTable) {
      const cause = this.document.error ? `Mend this to see the table. ${this.document.error}` : `The table holds ${MOST_ROWS} triples at most.`;
      fill(this.fault, problem(cause));
    }
  }

  #typed(turtle) {
    this.turtle = turtle;
    this.settled().catch((error) => fill(this.fault, problem(`Not saved. ${error.message}`)));
  }

  #tableChanged() {
    const { turtle, origins } = toTurtle(this.#records, this.prefixes, this.turtle);
    this.#origins = origins;
    this.#typed(turtle);
  }

  #showFault() {
    const { error, error_line: line } = this.document;
    for (const row of this.body.querySelectorAll(".faulty")) row.classList.remove("faulty");
    const row = this.#isTable && this.#rows.get(this.#origins[line - 1]);
    if (row) row.classList.add("faulty");
    fill(this.fault, error && problem(row ? error.replace(/^.*?not valid Turtle:/, "The marked row is not valid:") : error));
  }

  #draw() {
    this.views.forEach((button, n) => (button.ariaPressed = `${this.#isTable === (n === 0)}`));
    fill(this.body, this.#isTable ? this.#table() : this.#text());
  }

  #text() {
    const rows = Math.min(Math.max(this.turtle.split("\n").length + 1, 10), 28);
    const oninput = (event) => this.#typed(event.target.value);
    return html("textarea", { "aria-label": "The record as Turtle", spellcheck: "false", wrap: "off", rows, oninput }, this.turtle);
  }

  #restructured(key) {
    this.#draw();
    focusKey(this.body, key);
    this.#tableChanged();
  }

  #table() {
    const addRecord = () => {
      this.#records.push({ subject: "", rows: [{ predicate: "", value: "" }] });
      this.#restructured(`subject ${this.#records.length - 1}`);
    };
    return [
      this.#records.map((record, n) => this.#record(record, n)),
      html("div", { class: "row" },
        html("button", { class: "quiet", onclick: addRecord }, "+ Subject"),
        html("span", { class: "hint" }, "Write prefix:name, a full IRI, or text. Declare prefixes in Turtle.")),
    ];
  }

  #record(record, n) {
    const addRow = () => {
      record.rows.push({ predicate: "", value: "" });
      this.#restructured(`predicate ${n} ${record.rows.length - 1}`);
    };
    const rows = record.rows.map((row, m) => {
      const remove = () => {
        record.rows.splice(m, 1);
        this.#restructured(m < record.rows.length ? `remove ${n} ${m}` : `add ${n}`);
      };
      return this.#line(row, this.#cell(row, "predicate", `${n} ${m}`), this.#cell(row, "value", `${n} ${m}`),
        html("button", { class: "icon", "aria-label": `Remove ${row.predicate || "the row"}`, "data-key": `remove ${n} ${m}`, onclick: remove }, "×"));
    });
    const add = html("button", { class: "icon", "aria-label": "Add a row", title: "Add a row", "data-key": `add ${n}`, onclick: addRow }, "+");
    const subject = this.#cell(record, "subject", n);
    this.#renamingLinks(subject, record);
    return html("div", { class: "grid", role: "group", "aria-label": record.subject }, this.#line(record, subject, add), rows);
  }

  #line(origin, ...cells) {
    this.#rows.set(origin, html("div", { class: "line" }, cells));
    return this.#rows.get(origin);
  }

  #cell(owner, field, position) {
    const input = html("input", { class: field, value: owner[field], placeholder: field, "aria-label": field, spellcheck: "false", "data-key": `${field} ${position}` });
    input.addEventListener("input", () => {
      owner[field] = input.value;
      this.#tableChanged();
    });
    input.addEventListener("change", () => (input.value = owner[field] = asTerm(input.value, field === "value")));
    return input;
  }

  /** The values that point to a subject follow its new name. */
  #renamingLinks(input, record) {
    let name = record.subject;
    input.addEventListener("change", () => {
      if (!record.subject) return;
      for (const row of this.#records.flatMap((other) => other.rows).filter((row) => name && row.value === name)) {
        this.#rows.get(row).querySelector(".value").value = row.value = record.subject;
      }
      name = record.subject;
      this.#tableChanged();
    });
  }
}
