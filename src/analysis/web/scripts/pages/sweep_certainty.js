// Whether a page that holds a part of a sweep has the true answer, and the command that has it for sure.
import { commandLine, el } from "pages/dom.js";

/** @typedef {import("pages/sweep_points.js").Points} Points */
/** @typedef {import("pages/sweep_points.js").PointColumn} PointColumn */
/** @typedef {import("pages/sweep_points.js").Filters} Filters */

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
      (data.has_each_setting && decide(on([...data.axes.setting, ...data.axes.shape]))))
  );
}

/** @param {Points} points @param {boolean} isHeld without filters @param {string[]} names filters that keep it so */
const holds = ({ data, filters }, isHeld, names) =>
  !data.reduction || (isHeld && [...filters.keys()].every(({ name }) => names.includes(name)));

// Whether the page has the fastest point of each setting that passes the filters.
/** @param {Points} points */
export const hasEachSetting = (points) =>
  holds(points, points.data.has_each_setting, [...points.data.axes.setting, ...points.data.axes.shape]);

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

/** @param {Points} points */
export function incompleteNotice({ data, filters }) {
  const conditions = [data.where && `(${data.where})`, ...[...filters].map((filter) => condition(...filter))];
  const where = conditions.filter(Boolean).join(" and ");
  return el(
    "div",
    { class: "incomplete" },
    "This answer is incomplete: the page holds only a part of the sweep, and may lack a better point. " +
      "This command has the true answer:",
    commandLine([
      ...["ranksweep-report", "best", data.path.replace(/^-/, "./-"), "--top", "1", "--group-by", "model"],
      ...(where ? ["--where", where] : []),
    ]),
  );
}
