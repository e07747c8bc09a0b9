// The table's cells as Turtle. The server reads the Turtle, so this only has to write it.

const LOOKS_LIKE_A_TERM = /^(["<]|[\p{L}_][\p{L}\p{N}_.-]*:\S*$|:\S*$|[+-]?\d*\.?\d+(e[+-]?\d+)?$|true$|false$)/iu;

/** A cell as a term: a web address gets its brackets, and a plain value its quotes. */
export function asTerm(cell, isValue) {
  const text = cell.trim();
  if (/^https?:\/\/\S+$/.test(text)) return `<${text}>`;
  return !text || !isValue || LOOKS_LIKE_A_TERM.test(text) ? text : JSON.stringify(text);
}

/** The text, and for each of its lines the record or row that it came from. The earlier text's comments stay. */
export function toTurtle(records, prefixes, earlier) {
  const body = records.flatMap((record) => {
    const rows = record.rows.filter((row) => row.predicate.trim() || row.value.trim());
    const lines = rows.map((row) => [`    ${asTerm(row.predicate)} ${asTerm(row.value, true)} ;`, row]);
    return rows.length ? [[""], [asTerm(record.subject), record], ...lines, ["."]] : [];
  });
  const comments = earlier.replace(/"""[^]*?"""|'''[^]*?'''/g, "").match(/^#.*/gm) ?? [];
  const text = [...body.map(([line]) => line), ...comments].join("\n");
  const named = new Set([...`${text}\n${earlier}`.matchAll(/(?:^|[\s^])([^\s^:"<]*):/g)].map((found) => found[1]));
  const head = Object.entries(prefixes).filter(([name]) => named.has(name)).map(([name, start]) => [`@prefix ${name}: <${start}> .`]);
  const lines = [...head, ...body, ...(comments.length ? [[""]] : []), ...comments.map((comment) => [comment])];
  return { turtle: `${lines.map(([line]) => line).join("\n")}\n`, origins: lines.map(([, origin]) => origin) };
}
