// The decision that a sweep leads to: for each model, the layout to run, and what the others would cost.
import { box, copyButton, el, fill, fold, muted, notes, tiles } from "pages/dom.js";
import { compact, counted, known, number, percent, seconds, whole } from "pages/format.js";
import {
  BOTTLENECKS,
  degreesOf,
  MEMORY_VERDICTS,
  optionsOf,
  rangeOf,
  reserveOf,
  tilesOf,
  warningsOf,
} from "pages/results.js";
import { hasEachSetting, hasRunnersUp, incompleteNotice, isSure, lacksNoneBefore } from "pages/sweep_certainty.js";
import { sortableTable } from "pages/table.js";

/** @typedef {import("pages/sweep_points.js").Points} Points */
/** @typedef {import("pages/results.js").Result} Result */
/**
 * @typedef {object} Decision
 * @property {string} name of a model
 * @property {number[]} all its shown points, the best first, as `best` ranks them
 * @property {number[]} shown those of them that run, unless none does
 * @property {boolean} sure that the first of those is the whole sweep's
 * @property {boolean} mustRun whether the doubt is only about which points run
 * @property {import("pages/sweep_points.js").Filters} filters with the one for the model
 */

const MOST_CARDS = 3;

/** @param {Result} point */
export const settingOf = (point) =>
  `${point.model} on ${point.cluster} · ` +
  `${whole(point.global_batch)} sequences of ${whole(point.seq_len)} tokens · ${point.dtype}`;

// With a button that copies them.
/** @param {Points} points @param {number} point */
export function launchText(points, point, className = "") {
  const launch = points.launchArguments(point);
  if (!launch) return muted(point >= 0 && !points.fits(point) ? "None: this point does not fit in memory." : "None.");
  const lines = launch
    .split("\n")
    .map((line) => el("span", line.startsWith("#") ? { class: "comment" } : {}, `${line}\n`));
  const text = el("pre", { class: `launch ${className}`, tabindex: "0" }, ...lines);
  return box("command", text, copyButton("Copy", text, "quiet"));
}

/** @param {Points} points @returns {Decision[]} */
function decisionsOf(points) {
  const model = points.column("model");
  const [least, most] = points.filters.get(model) ?? [0, Infinity];
  /** @type {number[][]} */
  const ofModel = model.labels.map(() => []);
  for (const point of points.shown) ofModel[model.at(point)].push(point);
  return ofModel
    .flatMap((all, level) => {
      if (level < least || level > most) return [];
      const filters = new Map(points.filters);
      if (ofModel.length > 1) filters.set(model, [level, level]);
      const running = all.filter((point) => points.runs(point));
      const shown = running.length > 0 ? running : all;
      const hasFastest = isSure(points, filters);
      const isPassedOver = all.length > 0 && points.fits(all[0]) && !points.runs(all[0]);
      const sure = hasFastest && (!isPassedOver || lacksNoneBefore(points, filters, running[0] ?? points.all.length));
      return [{ name: model.labels[level], all, shown, sure, mustRun: hasFastest, filters }];
    })
    .filter(({ shown, sure }) => shown.length > 0 || !sure);
}

// The fastest with other degrees in the same setting, or else the next fastest there.
/** @param {Points} points @param {number[]} shown */
function runnerUpOf(points, [best, ...others]) {
  /** @param {string} name @param {number} point */
  const same = (name, point) => points.column(name).at(point) === points.column(name).at(best);
  const rivals = others.filter((point) => points.fits(point) && same("setting", point));
  return rivals.find((point) => !["tp", "pp", "cp", "ep"].every((name) => same(name, point))) ?? rivals[0];
}

/** @param {Result} point @param {Result} best */
const lossOf = (point, best) => 1 - point.tokens_per_s / best.tokens_per_s;

// Whether no faster point of that one's setting is missing.
/** @param {Points} points @param {Decision} decision @param {number | undefined} point */
function leadsItsSetting(points, { filters }, point) {
  if (point === undefined) return false;
  const own = new Map(filters);
  for (const axis of points.keyAxes) own.set(axis, [axis.at(point), axis.at(point)]);
  return lacksNoneBefore(points, own, point);
}

/** @param {Points} points @param {Decision} decision */
const isRunnerUpSure = (points, decision) =>
  (hasRunnersUp(points) &&
    decision.all[0] === decision.shown[0] &&
    runnerUpOf(points, decision.all) === runnerUpOf(points, decision.shown)) ||
  leadsItsSetting(points, decision, runnerUpOf(points, decision.shown));

/** @param {Points} points @param {number[]} among */
function cheapestOf(points, among) {
  const cost = points.column("cost_per_billion_tokens");
  const priced = among.filter((point) => points.fits(point) && known(cost.at(point)));
  return priced.sort((one, other) => cost.at(one) - cost.at(other)).at(0);
}

/** @param {Points} points @param {Decision} decision */
function alternatives(points, decision) {
  const { all, shown } = decision;
  const best = points.result(shown[0]);
  /** @param {string} lead @param {boolean} sure @param {number | undefined} point */
  const offer = (lead, sure, point) => {
    if (point === undefined || point === shown[0]) return undefined;
    const other = points.result(point);
    const name =
      other.setting !== best.setting
        ? `${degreesOf(other)} on ${points.settingName(point, [shown[0]])}`
        : degreesOf(other) + (degreesOf(other) === degreesOf(best) ? ` (${optionsOf(other)})` : "");
    const saving = 1 - other.cost_per_billion_tokens / best.cost_per_billion_tokens;
    const summary =
      `${lead}${sure ? "" : " on this page"}: ${name}, with ${saving > 0 ? `${percent(saving)} less cost and ` : ""}` +
      `${percent(lossOf(other, best))} less throughput, in ${number(other.peak_memory_gib)} GiB`;
    return fold(summary, muted(optionsOf(other)), notes(warningsOf(other)), launchText(points, point));
  };

  const isWhole = !points.data.reduction && points.data.keep_best === 0;
  const [verdicts, setting] = [points.columns.get("memory_verdict"), points.column("setting")];
  const roomy = shown.find((point) => verdicts?.text(point) === "fits" && setting.at(point) === best.setting);
  const [runnerUp, cheapest] = [runnerUpOf(points, shown), cheapestOf(points, shown)];
  const lead = roomy === runnerUp ? "Runner-up, with memory to spare" : "Runner-up";
  return [
    offer(lead, isRunnerUpSure(points, decision), runnerUp),
    roomy !== runnerUp && offer("Fastest with memory to spare", leadsItsSetting(points, decision, roomy), roomy),
    offer("Cheapest", isWhole || (hasEachSetting(points) && cheapest === cheapestOf(points, all)), cheapest),
  ];
}

/** @param {Points} points @param {Decision} decision */
function passedOver(points, { all, shown }) {
  if (all[0] === shown[0]) return undefined;
  const [fastest, chosen] = [points.result(all[0]), points.result(shown[0])];
  const place = points.settingName(all[0], [shown[0]]);
  return (
    `${degreesOf(fastest)} (${optionsOf(fastest)})${place && ` on ${place}`} would be ` +
    `${percent(-lossOf(fastest, chosen))} faster. Its tensors fit, but it will not run. ${reserveOf(fastest)}`
  );
}

/** @param {Points} points @param {Decision} decision @param {boolean} named whether the sweep has other models */
function decisionCard(points, decision, named) {
  const { name, all, shown, sure } = decision;
  const point = shown.length > 0 ? points.result(shown[0]) : undefined;
  const isFastest = all[0] === shown[0];
  const held = sure ? "" : " on this page";
  const finding = !point
    ? `No point${held} passes these filters`
    : point.fits
      ? `Fastest layout${held}${isFastest ? "" : " that runs"}: ${degreesOf(point)}`
      : `No layout${held} fits in memory`;
  const miss = point && `The nearest miss needs ${percent(point.memory_utilization)} of a GPU: ${degreesOf(point)} · `;
  const notice = !sure && incompleteNotice(points, decision.mustRun);
  const element = box(
    point?.fits && point.memory_verdict !== "out_of_memory" ? "card answer" : "card answer bad",
    named && el("h3", {}, name),
    el("p", { class: "headline" }, finding),
    point && el("p", {}, !point.fits && miss, optionsOf(point)),
    point && muted(settingOf(point), points.filters.size > 0 && " · within the filters"),
    notes([notice, ...(point?.fits ? warningsOf(point) : []), passedOver(points, decision)]),
    point && tiles([...tilesOf(point), ["Bottleneck", BOTTLENECKS[point.bottleneck].label]]),
    point?.fits && fold("Launch arguments", launchText(points, shown[0])),
    ...(point?.fits ? alternatives(points, decision) : []),
  );
  // For scripts that drive the page: the point that `best` gives.
  Object.assign(element.dataset, { model: name, point: point ? points.column("point").at(all[0]) : "" });
  return element;
}

// A row for each model, and the card of the chosen one.
/** @param {Points} points @param {Decision[]} decisions */
function decisionTable(points, decisions) {
  /**
   * @param {string} heading @param {(best: Result, decision: Decision) => number | string} key
   * @param {(value: any) => string} [format] of a number
   * @returns {import("pages/table.js").Column<Decision>}
   */
  const column = (heading, key, format) => {
    /** @param {Decision} row */
    const filled = (row) =>
      row.shown.length > 0 && points.fits(row.shown[0]) ? key(points.result(row.shown[0]), row) : null;
    return { heading, key: filled, cell: (row) => (format ?? String)(filled(row) ?? "–"), numeric: Boolean(format) };
  };
  /** @param {Decision} decision */
  const layoutOf = ({ shown: [best], sure }) =>
    best !== undefined && points.fits(best)
      ? degreesOf(points.result(best)) + (sure ? "" : " (incomplete)")
      : sure
        ? "None fits"
        : "None on this page (incomplete)";
  /** @param {Result} best @param {Decision} decision */
  const runnerUpLoss = (best, decision) => {
    const next = isRunnerUpSure(points, decision) ? runnerUpOf(points, decision.shown) : undefined;
    return next === undefined ? NaN : lossOf(points.result(next), best);
  };
  const priced = known(points.column("cost_per_billion_tokens").extent[0]);
  const chosen = el("div");
  /** @param {Decision} decision */
  const pick = (decision) => {
    table.mark(decision);
    fill(chosen, decisionCard(points, decision, true));
  };
  const table = sortableTable(
    "Layout for each model",
    [
      { heading: "Model", cell: ({ name }) => name, key: ({ name }) => name },
      column("Cluster", (best) => best.cluster),
      { heading: "Layout", cell: layoutOf, key: layoutOf },
      column("Throughput (tokens/s)", (best) => best.tokens_per_s, compact),
      column("Step time", (best) => best.step_time_s, seconds),
      column("Range", (best) => rangeOf(best) + (best.unmeasured ? ", a rough guess" : "")),
      column("Memory", (best) => MEMORY_VERDICTS[best.memory_verdict] ?? "–"),
      ...(priced ? [column("Cost per 1B tokens", (best) => best.cost_per_billion_tokens, number)] : []),
      column("Runner-up loses", runnerUpLoss, percent),
    ],
    { pick },
  );
  table.show(decisions);
  pick(decisions[0]);
  const headline = el("p", { class: "headline" }, `The layout to run for each of ${decisions.length} models`);
  const doubts = decisions.filter(({ sure }) => !sure);
  const notice = doubts.length > 0 && incompleteNotice(points, doubts.every(({ mustRun }) => mustRun));
  return [box("card answer", headline, notes([notice]), table.element, muted("Choose a row for the rest.")), chosen];
}

// For a file of `keep: {best: N}`.
/** @param {import("pages/sweep_points.js").SweepData} data */
function onlyTheBest({ keep_best: kept, legal_points: legal, all_settings: all, settings, where }) {
  const none = where ? 0 : (all ?? settings) - settings;
  return (
    `This file holds only the best: at most ${counted(kept, "point")} of each setting, out of ` +
    `${counted(legal ?? NaN, "legal point")} in all. ${where ? "--where chose among those alone. " : ""}` +
    `${none > 0 ? `Nothing fits in ${counted(none, "setting")}. ` : ""}` +
    "Trade-offs against memory, and maps and filters over layouts, need a sweep with keep: all."
  );
}

/** @param {Points} points */
export function decisionCards(points) {
  const element = el("div", { class: "stack decisions", "aria-live": "polite" });
  const named = points.column("model").labels.length > 1;
  points.onFilter.push(() => {
    const all = decisionsOf(points);
    const none = box("card answer bad", el("p", { class: "headline" }, "No point passes these filters"));
    const cards =
      all.length > MOST_CARDS ? decisionTable(points, all) : all.map((one) => decisionCard(points, one, named));
    fill(element, notes([points.data.keep_best > 0 && onlyTheBest(points.data)]), all.length === 0 && none, ...cards);
  });
  return element;
}
