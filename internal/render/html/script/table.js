// Sorts and searches tables. A long one carries its later rows as data, and draws them on demand.

/** @typedef {string | [text: string, detail: string, className?: string, href?: string, ...examples: Example[]]} PackedCell */
/** @typedef {[label: string, href: string, span: number]} Example */
/** @typedef {{texts: string[], haystack: string, draw: () => HTMLElement}} TableRow */

const rowsAtOnce = 100;
const searchableFrom = 8;

/**
 * narrowTable has for each table the function that shows only the rows that pass a test, or all of them again.
 * @type {Map<Element, (test?: (texts: string[]) => boolean) => void>}
 */
const narrowTable = new Map();

/** @param {Example} example */
function exampleLink([label, href, span]) {
  const link = make("a", "", label);
  link.setAttribute("href", href);
  link.dataset.span = String(span);
  return [" ", link];
}

/**
 * @param {HTMLElement} row
 * @returns {TableRow}
 */
function drawnRow(row) {
  const texts = all(row, "td").map(cell => cell.firstElementChild?.textContent ?? "");
  return { texts, haystack: all(row, "td > :not(.examples)").map(part => part.textContent).join(" ").toLowerCase(), draw: () => row };
}

/**
 * @param {PackedCell[]} packed
 * @param {HTMLElement[]} heads
 * @returns {TableRow}
 */
function packedRow(packed, heads) {
  const cells = packed.map(cell => /** @type {Exclude<PackedCell, string>} */ (typeof cell === "string" ? [cell, ""] : cell));
  const draw = () =>
    make("tr", "", ...cells.map(([text = "", detail, className, href, ...examples], i) => {
      const content = make(href ? "a" : "span", "", ...breakable(text));
      if (href) content.setAttribute("href", href);
      const links = examples.length ? make("span", "examples", ...examples.flatMap(exampleLink)) : "";
      return make("td", className || heads[i].className, content, detail ? make("small", "", detail) : "", links);
    }));
  return { texts: cells.map(cell => cell[0]), haystack: cells.flatMap(cell => cell.slice(0, 2)).join(" ").toLowerCase(), draw };
}

/**
 * Rows with no figure come last in both directions.
 * @param {TableRow[]} rows
 * @param {number} column
 * @param {boolean} numeric
 * @param {number} direction
 */
function sortedRows(rows, column, numeric, direction) {
  const collator = new Intl.Collator(undefined, { numeric: true });
  if (!numeric) return [...rows].sort((a, b) => direction * collator.compare(a.texts[column], b.texts[column]));
  return rows
    .map(row => ({ row, size: magnitude(row.texts[column]) }))
    .sort((a, b) => Number(a.size === undefined) - Number(b.size === undefined) || direction * ((a.size ?? 0) - (b.size ?? 0)))
    .map(({ row }) => row);
}

/** @param {HTMLElement} root */
function startTable(root) {
  const [body, heads] = [one(root, "tbody"), all(root, "th")];
  const packed = /** @type {PackedCell[][] | null} */ (dataOf(root)) ?? [];
  const original = [...all(body, "tr").map(drawnRow), ...packed.map(row => packedRow(row, heads))];
  if (original.length < 2) return;
  let [rows, limit] = [original, rowsAtOnce];
  /** @type {((texts: string[]) => boolean) | undefined} */
  let chosen;
  const [search, status] = [makeSearch("Search this table"), make("output", "note")];
  const more = makeButton("Show more", () => draw(limit + 5 * rowsAtOnce));

  /** @param {number} upTo */
  function draw(upTo) {
    limit = upTo;
    const words = search.value.toLowerCase().split(/\s+/);
    const found = rows.filter(row => (chosen?.(row.texts) ?? true) && words.every(word => row.haystack.includes(word)));
    body.replaceChildren(...found.slice(0, limit).map(row => row.draw()));
    more.hidden = found.length <= limit;
    const total = rows.length.toLocaleString("en") + " rows";
    status.textContent = (search.value || chosen ? `${found.length.toLocaleString("en")} of ${total} match` : total) + (more.hidden ? "" : `; the first ${limit} are shown`);
  }

  heads.forEach((head, column) => {
    if (!head.textContent || head.matches(".whisker")) return;
    const numeric = head.matches(".num");
    const turns = numeric ? ["descending", "ascending"] : ["ascending", "descending"];
    head.replaceChildren(makeButton(head.textContent, () => {
      const next = turns[turns.indexOf(head.ariaSort ?? "") + 1] ?? null;
      for (const other of heads) other.ariaSort = other === head ? next : null;
      rows = next ? sortedRows(original, column, numeric, next === "ascending" ? 1 : -1) : original;
      draw(limit);
    }));
  });
  search.oninput = () => draw(rowsAtOnce);
  narrowTable.set(root, test => {
    chosen = test;
    draw(rowsAtOnce);
  });
  if (rows.length >= searchableFrom || root.closest("#services")) root.prepend(make("div", "tools", search, status));
  if (rows.length > limit) root.append(make("div", "tools", more));
  draw(limit);
}

for (const root of all(document, ".table")) startTable(root);
