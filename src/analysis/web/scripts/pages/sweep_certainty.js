// Whether a page that holds a part of a sweep has the true answer, and the command that has it for sure.
import { commandLine, el } from "pages/dom.js";

/** @typedef {import("pages/sweep_points.js").Points} Points */
/** @typedef {import("pages/sweep_points.js").PointColumn} PointColumn */
/** @typedef {import("pages/sweep_points.js").Filters} Filters */

/** @param {Points} points */
const settingNames = ({ data }) => [...data.axes.setting, ...data.axes.shape];

/**
 * Whether the page has every point within the filters that is faster than this one. It has each model's and each
 * setting's first few, so it does where none of those lists ends before the point.
 * @param {Points} points @param {Filters} filters @param {number} point
 * @param {number} kept of each setting, by a file that has only the best
 */
export function lacksNoneBefore(points, filters, point, kept = points.data.keep_best) {
  const { reduction, where, top_of_model: ofModel, top_of_setting: ofSetting } = points.data;
  /** @param {string} group @param {string[]} names of the filters that choose whole groups @param {number} held */
  const outlasts = (group, names, held) => {
    const passes = points.passing([...filters].filter(([{ name }]) => names.includes(name)));
    const column = points.column(group);
    const counts = new Map();
    for (const before of points.all.slice(0, point).filter(passes))
      counts.set(column.at(before), (counts.get(column.at(before)) ?? 0) + 1);
    return held > 0 && [...counts.values()].every((count) => count < held);
  };
  const inFile = kept === 0 || (!where && outlasts("setting", settingNames(points), kept));
  return (
    inFile &&
    (!reduction || outlasts("model", ["model"], ofModel) || outlasts("setting", settingNames(points), ofSetting))
  );
}

/**
 * The page is sure to hold the best point under some filters. If that point passes the other filters too, it is the
 * best under them all.
 * @param {Points} points @param {Filters} filters
 */
export function isSure(points, filters) {
  const { data } = points;
  if (!data.reduction) return true;
  const all = [...filters];
  const best = points.all.find(points.passing(all));
  /** @param {typeof all} some */
  const decide = (some) => points.all.find(points.passing(some)) === best;
  /** @param {string[]} names */
  const on = (names) => all.filter(([column]) => names.includes(column.name));

  const ofCells = on(data.cell_axes);
  if (ofCells.some((one, index) => ofCells.slice(index).some((other) => decide([one, other])))) return true;
  if (data.cell_axes.length > 0 && decide([])) return true;
  return (
    best !== undefined &&
    points.fits(best) &&
    (decide(on(data.has_each_model ? ["model"] : [])) ||
      (data.top_of_setting > 0 && decide(on(settingNames(points)))) ||
      lacksNoneBefore(points, filters, best, 0))
  );
}

/** @param {Points} points @param {boolean} isHeld without filters @param {string[]} names filters that keep it so */
const holds = ({ data, filters }, isHeld, names) =>
  !data.reduction || (isHeld && [...filters.keys()].every(({ name }) => names.includes(name)));

// Whether the page has the fastest point of each setting that passes the filters.
/** @param {Points} points */
export const hasEachSetting = (points) => holds(points, points.data.top_of_setting > 0, settingNames(points));

/** @param {Points} points */
export const hasRunnersUp = (points) => holds(points, points.data.has_each_model, ["model"]);

/** @param {Points} points */
export const hasFronts = (points) => holds(points, points.data.has_fronts, ["model"]);

// As --where takes it, which has no escapes.
/** @param {string} text */
function quoted(text) {
  const mark = /^[\w.-]+$/.test(text) ? "" : [..."\"'`"].find((each) => !text.includes(each));
  return mark + text + mark;
}

/** @param {PointColumn} column @param {[number, number]} range */
function condition({ name, numeric, flag, labels }, [least, most]) {
  if (!numeric) return `${name} in (${(flag ? ["false", "true"] : labels).slice(least, most + 1).map(quoted)})`;
  if (least === most) return `${name} == ${least}`;
  return [least > -Infinity && `${name} >= ${least}`, most < Infinity && `${name} <= ${most}`]
    .filter(Boolean)
    .join(" and ");
}

// `mustRun` says that the fastest point is known, but not the fastest that runs.
/** @param {Points} points */
export function incompleteNotice({ data, filters }, mustRun = false) {
  const lead = `This answer is incomplete: ${mustRun ? "a faster layout that runs" : "a better point"} may be among`;
  if (mustRun && data.keep_best > 0) {
    const advice = "Sweep again with a larger keep, or use 'ranksweep plan', which leaves memory free.";
    return el("div", { class: "incomplete" }, `${lead} those that the file dropped. ${advice}`);
  }
  const conditions = [data.where && `(${data.where})`, ...[...filters].map((filter) => condition(...filter))];
  const where = conditions.filter(Boolean).join(" and ");
  return el(
    "div",
    { class: "incomplete" },
    `${lead} those that this page lacks. This gives the fastest${mustRun ? " that leaves 8% of memory free" : ""}:`,
    commandLine([
      ...["ranksweep-report", "best", data.path.replace(/^-/, "./-"), "--top", "1", "--group-by", "model"],
      ...(where ? ["--where", where] : []),
      ...(mustRun ? ["--headroom", "8%"] : []),
    ]),
  );
}
