// The report: each view that the command chose, then where it all came from.
import { distributionsView } from "pages/distributions.js";
import { box, codeBlock, el, fold, masthead, muted, notes, pageData, section } from "pages/dom.js";
import { fabricView } from "pages/fabric.js";
import { fairnessView } from "pages/fairness.js";
import { perCoreView } from "pages/per_core.js";
import { sweepView } from "pages/sweep.js";
import { traceView } from "pages/trace.js";
import { validationView } from "pages/validation.js";

// Each gives its answer, then its sections.
/** @type {Record<string, (data: any) => HTMLElement[]>} */
const VIEWS = {
  sweep: sweepView,
  trace: traceView,
  fabric: fabricView,
  distributions: distributionsView,
  fairness: fairnessView,
  per_core: perCoreView,
  validation: validationView,
};

/**
 * @type {{title: string, version: string, command: string, inputs: string[], baselines: string[], notes: string[],
 *         licence: string, views: {view: string, name?: string, spec?: string}[]}}
 */
const page = pageData();

/** @param {string} summary @param {string} text */
const folded = (summary, text) => text && fold(summary, codeBlock(text));

const origin = section(
  "About this report",
  box(
    "card",
    muted(`Made by ranksweep ${page.version} with this command:`),
    el("pre", { class: "wrapped", tabindex: "0" }, page.command),
    folded("Inputs", page.inputs.join("\n")),
    folded("Baselines", page.baselines.join("\n")),
    ...page.views.map(({ name, spec = "" }) => folded(`The spec of ${name}`, spec)),
    folded("Chart.js draws the charts: its licence", page.licence),
  ),
);

const several = page.views.length > 1;
const articles = page.views.map((data) => {
  const heading = several && data.name && el("h2", {}, data.name);
  return el("article", { "data-view": data.view }, heading, ...VIEWS[data.view](data));
});
const warnings = notes(page.notes);
const lead = articles[0].querySelector(":scope > .answer");
if (warnings && lead) lead.append(warnings);
else if (warnings) articles[0].querySelector(".decisions")?.after(warnings);

const main = el("main", {}, ...articles, origin);
const headings = [...main.querySelectorAll("h2")];
const links = headings.map((heading, index) => {
  heading.id = `part-${index + 1}`;
  return el("a", { href: `#${heading.id}` }, heading.textContent);
});
document.body.append(masthead(page.title, el("nav", { "aria-label": "Sections" }, ...links)), main, el("footer"));
