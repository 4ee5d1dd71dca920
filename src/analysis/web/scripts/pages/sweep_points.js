// A sweep's points, and the filters that choose among them. A point is its position: the best is first.
import { exact, extent, known, number, withUnit } from "pages/format.js";
import { lookOf } from "pages/results.js";

/** @typedef {{name: string, flag: boolean, labels: string[], values: (number | null)[]}} ColumnData */

/**
 * @typedef {object} SweepData
 * @property {number} points in the file
 * @property {number} fitting
 * @property {number} settings
 * @property {number} held by the page
 * @property {string} reduction empty when it holds them all
 * @property {string} path
 * @property {string} where
 * @property {number} keep_best the points that the file keeps of each setting; 0 for all
 * @property {number | null} legal_points
 * @property {number | null} all_settings
 * @property {boolean} has_fronts see KeptPoints, for these five
 * @property {boolean} has_each_model
 * @property {number} top_of_model
 * @property {number} top_of_setting
 * @property {string[]} cell_axes
 * @property {Record<"setting" | "shape" | "layout", string[]>} axes
 * @property {ColumnData[]} columns
 * @property {{lines: string[], points: number[][]} | null} launch
 */

// The least and the most of each filtered column.
/** @typedef {Map<PointColumn, [number, number]>} Filters */

export class PointColumn {
  /** @param {ColumnData} data @param {boolean} isAxis */
  constructor({ name, flag, labels, values }, isAxis) {
    this.name = name;
    this.flag = flag;
    this.labels = flag ? ["off", "on"] : labels;
    this.values = values;
    this.look = lookOf(name);
    this.title = withUnit(this.look.title, this.look.unit);
    this.varies = values.length > 1;
    this.numeric = this.labels.length === 0;
    /** The values of an axis, ascending; none for a figure. */
    this.levels = isAxis ? [...new Set(values)].filter(known).sort((one, other) => one - other) : [];
    this.extent = extent(values);
  }

  // NaN where it is not known.
  /** @param {number} point */
  at(point) {
    return this.values[this.varies ? point : 0] ?? NaN;
  }

  /** @param {number} value */
  spell(value) {
    if (!this.numeric) return this.labels[value];
    return this.levels.length > 0 || this.look.format !== exact ? this.look.format(value) : number(value);
  }

  /** @param {number} point */
  text(point) {
    return this.spell(this.at(point));
  }

  // As JSON output has it.
  /** @param {number} point */
  plain(point) {
    if (this.flag) return this.at(point) !== 0;
    return this.numeric ? this.at(point) : this.text(point);
  }
}

// Whether the values of `columns` tell that of `other`.
/** @param {PointColumn[]} columns @param {PointColumn} other */
function decide(columns, other) {
  const seen = new Map();
  return other.values.every((value, point) => {
    const key = columns.map((column) => column.at(point)).join();
    if (!seen.has(key)) seen.set(key, value);
    return seen.get(key) === value;
  });
}

export class Points {
  /** @param {SweepData} data */
  constructor(data) {
    this.data = data;
    const axisNames = Object.values(data.axes).flat();
    this.columns = new Map(
      data.columns.map((each) => [each.name, new PointColumn(each, axisNames.includes(each.name))]),
    );
    this.settingAxes = this.distinctAxes(data.axes.setting, []);
    this.shapeAxes = this.distinctAxes(data.axes.shape, this.settingAxes);
    this.layoutAxes = data.axes.layout
      .map((name) => this.column(name))
      .filter((axis) => axis.varies && !(axis.name === "etp" && decide([this.column("tp")], axis)));
    /** The GPUs, and the fewest others that tell the settings apart. */
    this.keyAxes = this.settingAxes.filter(
      (axis, index) => axis.name === "gpus" || !decide(this.settingAxes.slice(0, index), axis),
    );
    // A file of each setting's best says nothing of the layouts that it dropped.
    this.axes = [...this.settingAxes, ...this.shapeAxes, ...(data.keep_best > 0 ? [] : this.layoutAxes)];
    /** @type {Filters} */
    this.filters = new Map();
    this.all = [...Array(data.held).keys()];
    this.shown = this.all;
    this.picked = 0;
    /** @type {(() => void)[]} */
    this.onFilter = [];
    /** @type {(() => void)[]} */
    this.onPick = [];
  }

  /** @param {string} name */
  column(name) {
    const column = this.columns.get(name);
    if (!column) throw new Error(`The sweep has no column ${name}`);
    return column;
  }

  // Those that vary, but not those that only repeat another.
  /** @param {string[]} names @param {PointColumn[]} others */
  distinctAxes(names, others) {
    /** @type {PointColumn[]} */
    const kept = [];
    for (const axis of names.map((name) => this.column(name))) {
      const repeats = [...others, ...kept].some((other) => decide([other], axis) && decide([axis], other));
      if (axis.levels.length > 1 && !repeats) kept.push(axis);
    }
    return kept;
  }

  /** @param {number} point */
  fits(point) {
    return this.column("fits").at(point) !== 0;
  }

  // A point whose tensors fit may still lack room for the context and the communicators.
  /** @param {number} point */
  runs(point) {
    return this.fits(point) && this.columns.get("memory_verdict")?.text(point) !== "out_of_memory";
  }

  /** @param {number} point @returns {import("pages/results.js").Result} */
  result(point) {
    return Object.fromEntries([...this.columns].map(([name, column]) => [name, column.plain(point)]));
  }

  // What tells the point's setting from those of the others.
  /** @param {number} point @param {number[]} others */
  settingName(point, others) {
    const axes = this.keyAxes.filter((axis) => others.some((other) => axis.at(other) !== axis.at(point)));
    const names = axes.map((axis) =>
      axis.name === "gpus"
        ? `${axis.text(point)}\u00a0GPUs`
        : `${axis.numeric || axis.flag ? `${axis.look.title.toLowerCase()} ` : ""}${axis.text(point)}`,
    );
    return names.join(" · ");
  }

  /** @param {number} point */
  launchArguments(point) {
    return this.data.launch?.points[point]?.map((line) => this.data.launch?.lines[line]).join("\n");
  }

  // The best shown point for each value of `keyOf`.
  /** @template Key @param {(point: number) => Key} keyOf */
  bestBy(keyOf, among = this.shown) {
    /** @type {Map<Key, number>} */
    const best = new Map();
    for (const point of among) if (!best.has(keyOf(point))) best.set(keyOf(point), point);
    return best;
  }

  /** @param {PointColumn} column @param {[number, number] | undefined} range */
  filter(column, range) {
    if (range) this.filters.set(column, range);
    else this.filters.delete(column);
    this.applyFilters();
  }

  /** @param {[PointColumn, [number, number]][]} filters */
  passing(filters) {
    return (/** @type {number} */ point) =>
      filters.every(([column, [least, most]]) => column.at(point) >= least && column.at(point) <= most);
  }

  applyFilters() {
    this.shown = this.all.filter(this.passing([...this.filters]));
    this.picked = this.shown.find((point) => this.runs(point)) ?? this.shown[0] ?? -1;
    for (const tell of [...this.onFilter, ...this.onPick]) tell();
  }

  /** @param {number} point */
  pick(point) {
    this.picked = point;
    for (const tell of this.onPick) tell();
  }
}
