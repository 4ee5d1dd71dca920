// A table that sorts by any column and shows its rows a page at a time.
import { box, button, el, fill, muted } from "pages/dom.js";
import { whole } from "pages/format.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {(row: Row) => string | Node} cell
 * @property {(row: Row) => number | string | null} key what it sorts by
 * @property {boolean} [numeric]
 */

const PHONE_WIDTH = 700;

// Unknown values go last, either way.
/** @param {any} one @param {any} other @param {number} sign */
function compare(one, other, sign) {
  if (one === null || other === null) return Number(one === null) - Number(other === null);
  if (typeof one === "number" && typeof other === "number") return sign * (one - other);
  return sign * String(one).localeCompare(String(other), "en", { numeric: true });
}

/**
 * @template Row
 * @param {string} label
 * @param {Column<Row>[]} columns
 * @param {{page?: number, pick?: (row: Row) => void}} options
 */
export function sortableTable(label, columns, { page = 12, pick } = {}) {
  /** @type {Row[]} */
  let rows = [];
  /** @type {Row | undefined} */
  let picked;
  /** @type {Map<HTMLElement, Row>} */
  const drawn = new Map();
  let [sortedBy, sign, shown] = [-1, 1, page];
  const body = el("tbody");
  const more = button(
    "",
    () => {
      shown *= 4;
      draw();
    },
    "quiet",
  );

  const headings = columns.map((column, index) => {
    const sort = () => {
      sign = sortedBy === index ? -sign : 1;
      sortedBy = index;
      for (const heading of headings) heading.removeAttribute("aria-sort");
      headings[index].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      draw();
    };
    return el("th", { scope: "col", class: column.numeric ? "number" : "" }, button(column.heading, sort));
  });

  /** @param {Row} row */
  function line(row) {
    const cells = columns.map(({ numeric, heading, cell }) =>
      el("td", { class: numeric ? "number" : "", "data-heading": heading.trim() }, cell(row)),
    );
    for (const cell of cells) cell.classList.toggle("long", (cell.textContent ?? "").length > 24);
    const element = el("tr", pick ? { class: "pickable", tabindex: "0" } : {}, ...cells);
    element.addEventListener("click", () => pick?.(row));
    element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      pick?.(row);
    });
    drawn.set(element, row);
    return element;
  }

  // Leaves the rows in place, so that the focus stays.
  /** @param {Row | undefined} row */
  function mark(row) {
    picked = row;
    if (pick) drawn.forEach((each, element) => element.setAttribute("aria-current", String(each === picked)));
  }

  // On a phone, a table that is too wide shows each row as a block.
  function fit() {
    frame.classList.remove("stacked");
    frame.classList.toggle("stacked", innerWidth <= PHONE_WIDTH && frame.scrollWidth > frame.clientWidth);
  }

  function draw() {
    const key = columns[sortedBy]?.key;
    const ordered = key ? [...rows].sort((one, other) => compare(key(one), key(other), sign)) : rows;
    drawn.clear();
    fill(body, ...ordered.slice(0, shown).map(line));
    mark(picked);
    fit();
    more.hidden = rows.length <= shown;
    more.textContent = `Show more (${whole(shown)} of ${whole(rows.length)})`;
  }

  const table = el("table", { "aria-label": label }, el("thead", {}, el("tr", {}, ...headings)), body);
  const frame = box("scroll", table);
  frame.classList.toggle("roomy", columns.some(({ heading }) => /\S{15}/.test(heading)));
  let width = 0;
  new ResizeObserver(() => {
    if (width !== frame.clientWidth) requestAnimationFrame(fit);
    width = frame.clientWidth;
  }).observe(frame);
  return {
    element: el("div", {}, frame, more),
    mark,
    /** @param {Row[]} next */
    show(next) {
      [rows, shown] = [next, page];
      draw();
    },
  };
}

// A table that a command laid out.
/** @typedef {{headings: string[], cells: string[][], keys: any[][], left_out: number}} FixedTable */

/** @param {string} label @param {FixedTable} table */
export function fixedTable(label, { headings, cells, keys, left_out: leftOut }) {
  /** @type {Column<number>[]} */
  const columns = headings.map((heading, index) => ({
    heading,
    cell: (row) => cells[row][index],
    key: (row) => keys[row][index],
    numeric: keys.some((row) => typeof row[index] === "number"),
  }));
  const table = sortableTable(label, columns, { page: 24 });
  table.show([...cells.keys()]);
  if (leftOut > 0) table.element.append(muted(`${whole(leftOut)} more rows are left out of this page.`));
  return table.element;
}
