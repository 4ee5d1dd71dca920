// Parallel coordinates: a line for each point, over rails that filter. The rails lie across the page, where their
// labels have room at any width.
import { el, field, fill, select } from "pages/dom.js";
import { Figure } from "pages/figure.js";
import { compact, known, number, shortened, spansDecades, typedNumber } from "pages/format.js";
import { BLUE, faded, INK, MUTED, ORANGE } from "pages/palette.js";
import { paintLine, paintText, SMALL_FONT } from "pages/plot.js";

/** @typedef {import("pages/sweep_points.js").Points} Points */
/** @typedef {import("pages/sweep_points.js").PointColumn} PointColumn */

const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
const RAIL_GAP = 44;
const MOST_LINES = 500;
const FASTEST_LINES = 10;

/** Places a column's values from 0 to 1: an axis's evenly, and a figure's to scale. */
class Rail {
  /** @param {PointColumn} column */
  constructor(column) {
    this.column = column;
    const [least, most] = column.extent;
    this.log = spansDecades(column.extent);
    this.from = this.log ? Math.log(least) : least;
    this.to = this.log ? Math.log(most) : most;
  }

  /** @param {number} value */
  place(value) {
    const { levels } = this.column;
    if (levels.length > 0) return (levels.indexOf(value) + 0.5) / levels.length;
    const scaled = this.log ? Math.log(Math.max(0, value)) : value;
    return Math.max(0, Math.min(1, (scaled - this.from) / (this.to - this.from)));
  }

  /** How far an axis's lines fan out around their value, so that their number shows. */
  get band() {
    return this.column.levels.length > 0 ? Math.min(0.12, 0.6 / this.column.levels.length) : 0;
  }

  /** @param {number} place */
  valueAt(place) {
    const { levels, extent } = this.column;
    if (place <= 0 || place >= 1) return extent[place <= 0 ? 0 : 1];
    if (levels.length > 0) return levels[Math.floor(place * levels.length)];
    const scaled = this.from + place * (this.to - this.from);
    return Number((this.log ? Math.exp(scaled) : scaled).toPrecision(3));
  }

  /** @returns {[place: number, text: string][]} */
  ticks() {
    const { levels } = this.column;
    if (levels.length > 0) return levels.map((level) => [this.place(level), shortened(this.column.spell(level), 20)]);
    return [0, 0.5, 1].map((place) => {
      const value = this.valueAt(place);
      return [place, value >= 1e4 ? compact(value) : this.column.spell(value)];
    });
  }
}

/** @param {Chart} chart @param {Points} points @param {Rail[]} rails @param {Map<PointColumn, number[]>} brushes */
function paintRails({ ctx, scales, chartArea }, points, rails, brushes) {
  /** @param {number} place */
  const x = (place) => scales.x.getPixelForValue(place);
  /** @param {number} point @returns {[number, number][]} */
  const corners = (point) =>
    rails.flatMap((rail, row) => {
      const value = rail.column.at(point);
      const fan = point === points.picked ? 0 : ((point * GOLDEN_RATIO) % 1) - 0.5;
      return known(value) ? [[x(rail.place(value) + rail.band * fan), scales.y.getPixelForValue(row)]] : [];
    });
  const stride = Math.ceil(points.shown.length / MOST_LINES);
  const others = points.shown.filter((_, index) => index >= FASTEST_LINES && index % stride === 0);
  const opacity = Math.min(0.5, 1.2 / Math.sqrt(others.length + 1));
  for (const point of others) paintLine(ctx, corners(point), faded(points.fits(point) ? BLUE : MUTED, opacity));
  for (const point of points.shown.slice(0, FASTEST_LINES))
    paintLine(ctx, corners(point), points.fits(point) ? ORANGE : MUTED, 1.2);
  if (points.picked >= 0) paintLine(ctx, corners(points.picked), INK, 2);

  rails.forEach((rail, row) => {
    const y = scales.y.getPixelForValue(row);
    const [from, to] = (brushes.get(rail.column) ?? []).map((value) => x(rail.place(value)));
    if (from !== undefined) {
      ctx.fillStyle = faded(BLUE, 0.45);
      const margin = 4 + (rail.band * chartArea.width) / 2;
      ctx.fillRect(from - margin, y - 6, to - from + 2 * margin, 12);
    }
    paintLine(
      ctx,
      [
        [chartArea.left, y],
        [chartArea.right, y],
      ],
      MUTED,
    );
    ctx.font = SMALL_FONT;
    let taken = -Infinity;
    for (const [place, text] of rail.ticks()) {
      const { width } = ctx.measureText(text);
      const middle = Math.max(chartArea.left - 6 + width / 2, Math.min(x(place), chartArea.right + 6 - width / 2));
      paintLine(
        ctx,
        [
          [x(place), y - 3],
          [x(place), y + 3],
        ],
        MUTED,
      );
      if (middle - width / 2 < taken + 8) continue;
      taken = middle + width / 2;
      ctx.fillStyle = "#ffffffd9";
      ctx.fillRect(middle - width / 2 - 2, y + 6, width + 4, 13);
      paintText(ctx, text, middle, y + 13);
    }
  });
}

// The same filters, for the keyboard.
/** @param {Points} points @param {PointColumn[]} columns */
function rangeControls(points, columns) {
  const ends = el("div", { style: "display:contents" });
  const menu = select(
    "filter_column",
    columns.map(({ name, title }) => [name, title]),
    columns[0]?.name,
    () => build(),
  );
  /** @type {(HTMLInputElement | HTMLSelectElement)[]} */
  let inputs = [];
  const column = () => points.column(menu.value);
  const scale = () => (menu.value === "mfu" ? 100 : 1);
  const problem = el("p", { class: "problem", role: "alert" });
  /** @param {string} message @param {boolean[]} wrong */
  const complain = (message, wrong) => {
    problem.textContent = message;
    inputs.forEach((input, end) => input.setAttribute("aria-invalid", String(wrong[end])));
  };
  const apply = () => {
    const { levels, extent } = column();
    const open = [-Infinity, Infinity];
    const range = inputs.map(({ value }, end) => {
      if (levels.length > 0) return Number(value);
      return value.trim() === "" ? open[end] : Number((typedNumber(value) / scale()).toPrecision(12));
    });
    const [least, most] = range;
    if (range.some(Number.isNaN)) return complain("Type a number, or nothing for no limit.", range.map(Number.isNaN));
    if (least > most) return complain("“From” is above “To”, so the filter is as it was. Change one.", [true, true]);
    const spansAll = range.every((limit, end) => limit === (levels.length > 0 ? extent : open)[end]);
    return points.filter(column(), spansAll ? undefined : [least, most]);
  };
  const follow = () => {
    complain("", [false, false]);
    inputs.forEach((input, end) => {
      const limit = points.filters.get(column())?.[end];
      if (column().levels.length > 0) input.value = String(limit ?? column().extent[end]);
      else input.value = known(limit) ? String(Number((limit * scale()).toPrecision(12))) : "";
    });
  };
  const build = () => {
    inputs = ["filter_from", "filter_to"].map((name, end) => {
      const { levels } = column();
      if (levels.length > 0)
        return select(
          name,
          levels.map((level) => [String(level), column().spell(level)]),
          "",
          apply,
        );
      const input = el("input", { inputmode: "decimal", name, placeholder: number(column().extent[end] * scale()) });
      input.addEventListener("change", apply);
      return input;
    });
    const unit = scale() > 1 ? " (%)" : "";
    fill(ends, field(`From${unit}`, inputs[0]), field(`To${unit}`, inputs[1]));
    follow();
  };
  if (columns.length === 0) return [];
  build();
  points.onFilter.push(follow);
  return [field("Filter on", menu), ends, problem];
}

/** @param {Points} points */
export function parallelCoordinates(points) {
  const figures = ["peak_memory_gib", "mfu", "tokens_per_s"]
    .map((name) => points.column(name))
    .filter(({ varies }) => varies);
  const rails = [...points.keyAxes, ...points.layoutAxes, ...figures].map((column) => new Rail(column));
  /** @type {{rail: Rail, start: number, range: [number, number], moved: boolean} | undefined} */
  let drag;

  const figure = new Figure(
    "Parallel coordinates",
    () =>
      rails.length < 2
        ? "These need a sweep of several points."
        : {
            x: { hidden: true, min: 0, max: 1 },
            y: { labels: rails.map(({ column }) => column.title), inset: 8 },
            height: 60 + RAIL_GAP * rails.length,
            padding: { right: 10 },
            legend: [
              { label: "Chosen", color: INK, shape: "line" },
              { label: `${FASTEST_LINES} fastest`, color: ORANGE, shape: "line" },
              { label: "Others that fit", color: BLUE, shape: "line" },
              { label: "Out of memory", color: faded(MUTED, 0.5), shape: "line" },
            ],
            paint(chart) {
              const brushes = new Map(points.filters);
              if (drag) brushes.set(drag.rail.column, drag.range);
              paintRails(chart, points, rails, brushes);
            },
          },
    {
      caption:
        "Drag along a rail, or press a value, to filter every chart of the sweep. Press again to undo it. " +
        `At most ${MOST_LINES} lines are drawn, spread evenly from fastest to slowest.`,
      controls: rangeControls(points, [...points.layoutAxes, ...points.settingAxes, ...points.shapeAxes, ...figures]),
    },
  );

  const { canvas } = figure;
  /** @param {PointerEvent} event */
  const placeOf = (event) => figure.drawn?.chart.scales.x.getValueForPixel(event.offsetX) ?? 0;
  canvas.classList.add("draggable");
  canvas.addEventListener("pointerdown", (event) => {
    const rail = rails[figure.drawn?.chart.scales.y.getValueForPixel(event.offsetY) ?? -1];
    if (!rail || placeOf(event) < -0.03) return;
    const value = rail.valueAt(placeOf(event));
    drag = { rail, start: placeOf(event), range: [value, value], moved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag || (!drag.moved && Math.abs(placeOf(event) - drag.start) < 0.01)) return;
    const [one, other] = [drag.rail.valueAt(drag.start), drag.rail.valueAt(placeOf(event))];
    drag = { ...drag, range: [Math.min(one, other), Math.max(one, other)], moved: true };
    figure.refreshSoon();
  });
  canvas.addEventListener("pointerup", () => {
    if (!drag) return;
    const {
      rail: { column },
      range,
      moved,
    } = drag;
    drag = undefined;
    const undoes = !moved && (column.levels.length === 0 || String(points.filters.get(column)) === String(range));
    // A drag to the end of a figure's rail sets no limit there, since a page may lack the points beyond it.
    if (column.levels.length === 0 && range[0] <= column.extent[0]) range[0] = -Infinity;
    if (column.levels.length === 0 && range[1] >= column.extent[1]) range[1] = Infinity;
    points.filter(column, undoes || !range.some(known) ? undefined : range);
  });
  canvas.addEventListener("pointercancel", () => {
    drag = undefined;
    figure.refreshSoon();
  });
  points.onPick.push(() => figure.refresh());
  return figure.element;
}
