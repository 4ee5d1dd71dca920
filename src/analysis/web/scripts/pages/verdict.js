// Shows what an analysis of ranksweep-report says: its sentences and its tables.
import { box, card, el, fold, muted, notes } from "pages/dom.js";
import { fixedTable } from "pages/table.js";

/**
 * @typedef {object} Report
 * @property {string} title
 * @property {string[]} verdict
 * @property {{title: string, table: import("pages/table.js").FixedTable, remark: string}[]} sections
 * @property {string[]} notes
 */

/** @param {string[]} sentences */
const paragraph = (sentences) => sentences.length > 0 && el("p", { class: "prose" }, sentences.join(" "));

// The first sentence is the headline, and the warnings stand right below it.
/**
 * @param {string} about @param {{verdict: string[], notes?: string[]}} finding
 * @param {...import("pages/dom.js").Child} more
 */
export const answer = (about, { verdict: [first, ...others], notes: warnings = [] }, ...more) =>
  box(
    "card answer",
    about && muted(about),
    el("p", { class: "headline" }, first),
    notes(warnings),
    paragraph(others),
    ...more,
  );

// The first table shows, and the others are folded below it. The verdict's warnings go where it goes.
/** @param {string} title @param {Report} report */
export function reportCard(title, report, withVerdict = true) {
  const tables = report.sections.flatMap(({ title: own, table, remark }, index) => {
    /** @type {import("pages/dom.js").Child[]} */
    const parts = [
      table.cells.length > 0 && fixedTable(index > 0 ? own || "Each dataset" : title, table),
      remark && muted(remark),
    ];
    return index > 0 && table.cells.length > 0 ? [fold(own || "Each dataset", ...parts)] : parts;
  });
  return card(title, null, withVerdict && paragraph(report.verdict), withVerdict && notes(report.notes), ...tables);
}
