// Draws a Plot with Chart.js, on the page's canvas or on one that is being saved.
import { exact, shortened, wrapped } from "pages/format.js";
import { INK, MUTED, RULE } from "pages/palette.js";

/**
 * @typedef {object} Axis
 * @property {string} [title] with the unit
 * @property {string[]} [labels] make it an axis of categories
 * @property {number} [min]
 * @property {number} [max]
 * @property {[number, number]} [span] values that it must show
 * @property {boolean} [zero] whether it must show 0
 * @property {boolean} [log]
 * @property {boolean} [reverse]
 * @property {boolean} [stacked]
 * @property {boolean} [hidden]
 * @property {boolean} [bare] without grid lines
 * @property {boolean} [whole] with ticks at whole numbers only
 * @property {number} [inset] pixels between the labels and the chart
 * @property {number[]} [ticks] where the ticks go
 * @property {(value: number) => string} [format]
 */

/** @typedef {{label: string, color: string, shape?: string}} LegendEntry */
/** @typedef {{x: number, y: number}} Spot */
// What lies under the pointer.
/** @typedef {{lines: string[], pick?: () => void}} Hit */

/**
 * @typedef {object} Plot
 * @property {Axis} x
 * @property {Axis} y
 * @property {number} [height] in pixels
 * @property {"scatter" | "bar"} [type]
 * @property {object[]} [datasets] Chart.js's
 * @property {LegendEntry[]} [legend]
 * @property {{left?: number, right?: number, top?: number, bottom?: number}} [padding]
 * @property {(chart: Chart) => void} [paint] draws what Chart.js has no marks for
 * @property {(dataset: number, index: number) => Hit | undefined} [describe] a mark of `datasets`
 * @property {(chart: Chart, spot: Spot) => Hit | undefined} [probe] what `paint` drew at a pixel
 */

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
export const SMALL_FONT = `11px ${Chart.defaults.font.family}`;
Chart.defaults.color = MUTED;

// Ticks at 1, 2 and 5, or only at powers of ten over a long span.
/** @param {ChartScale} scale */
function logTicks({ min, max }) {
  const span = max / min;
  const leads = span > 1000 ? [1] : span > 8 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7];
  const ticks = [];
  for (let power = Math.floor(Math.log10(min)); power <= Math.log10(max); ++power) {
    ticks.push(...leads.map((lead) => lead * 10 ** power));
  }
  return ticks.filter((tick) => tick >= min && tick <= max);
}

const LINE_HEIGHT = 15;
// Beyond this many rows or columns, only some are named.
const MOST_NAMED = 80;

/** @param {string} label @param {number} width of the chart */
const rowLines = (label, width) => wrapped(label, Math.min(44, Math.max(17, Math.floor(width / 16))));

/** @param {Plot} plot @param {number} width */
const titleLines = ({ x, y }, width) => wrapped(x.title ?? "", Math.floor(width / (y.labels ? 13 : 8)));

// The plot's own height, or more where the names of its rows or its legend need it.
/** @param {Plot} plot @param {number} width */
export function heightOf(plot, width) {
  const rows = (plot.y.labels?.length ?? 0) <= MOST_NAMED ? (plot.y.labels ?? []) : [];
  const lines = Math.max(1, ...rows.map((label) => rowLines(label, width).length));
  const legendWidth = (plot.legend ?? []).reduce((sum, { label }) => sum + 34 + 6.4 * Math.min(40, label.length), 0);
  const legendLines = Math.min(plot.legend?.length ?? 0, Math.ceil((1.25 * legendWidth) / width));
  const around = (plot.x.labels ? 90 : 45) + LINE_HEIGHT * titleLines(plot, width).length + 24 * legendLines;
  const marks = rows.length > 0 ? rows.length * (LINE_HEIGHT * lines + (lines > 1 ? 8 : 0)) : 200;
  return Math.round(Math.max(plot.height ?? 320, around + marks));
}

/** @param {Plot} plot @param {number} width of the chart @param {boolean} across whether it is the x axis */
function scaleOptions(plot, width, across) {
  const axis = across ? plot.x : plot.y;
  const { labels, format = exact } = axis;
  /** @param {string} label */
  const named = (label) => (across ? shortened(label, 22) : rowLines(label, width));
  const namesAll = labels && labels.length <= (across ? width / 28 : MOST_NAMED);
  const placed = axis.ticks || axis.log;
  return {
    type: labels ? "category" : axis.log ? "logarithmic" : "linear",
    labels,
    offset: Boolean(labels),
    display: !axis.hidden,
    min: axis.min,
    max: axis.max,
    suggestedMin: axis.span?.[0],
    suggestedMax: axis.span?.[1],
    beginAtZero: axis.zero ?? false,
    reverse: axis.reverse ?? false,
    stacked: axis.stacked ?? false,
    title: { display: Boolean(axis.title), text: across ? titleLines(plot, width) : axis.title, color: INK },
    grid: { display: !labels && !axis.bare, color: RULE, drawBorder: false, tickLength: 6, tickColor: RULE },
    afterBuildTicks: (/** @type {ChartScale & {ticks: object[]}} */ scale) => {
      if (placed) scale.ticks = (axis.ticks ?? logTicks(scale)).map((value) => ({ value }));
    },
    // Chart.js gives names half the width at most, and cuts off the rest.
    afterFit: (/** @type {{width: number, ctx: CanvasRenderingContext2D}} */ scale) => {
      if (!labels || across) return;
      scale.ctx.font = `12px ${Chart.defaults.font.family}`;
      const widths = labels.flatMap((label) => rowLines(label, width)).map((line) => scale.ctx.measureText(line).width);
      scale.width = Math.max(scale.width, Math.max(...widths) + (axis.title ? 36 : 12));
    },
    ticks: {
      callback: (/** @type {number} */ value) => (labels ? named(labels[value]) : format(value)),
      color: labels ? INK : MUTED,
      maxRotation: labels ? 60 : 0,
      maxTicksLimit: labels || placed ? undefined : across ? Math.max(6, Math.floor(width / 75)) : 9,
      autoSkip: !namesAll,
      autoSkipPadding: across && !labels ? 14 : 1,
      padding: axis.inset ?? 3,
      includeBounds: false,
      precision: axis.whole ? 0 : undefined,
    },
  };
}

/** @param {LegendEntry[]} entries */
function legendOptions(entries) {
  const generateLabels = () =>
    entries.map(({ label, color, shape = "rect" }) => ({
      text: shortened(label, 40),
      fillStyle: color,
      strokeStyle: color,
      fontColor: INK,
      lineWidth: shape === "line" ? 2 : 0,
      pointStyle: shape,
    }));
  const labels = { generateLabels, usePointStyle: true, boxWidth: 8, boxHeight: 8, padding: 12 };
  return { display: entries.length > 0, position: "bottom", align: "start", labels };
}

/**
 * @param {{width: number, height: number}} canvas sized in CSS pixels
 * @param {Plot} plot
 * @param {number} pixelRatio
 * @param {string} title for a picture that leaves the page
 */
export function drawPlot(canvas, plot, pixelRatio, title = "") {
  const painter = {
    id: "painter",
    beforeDraw(/** @type {Chart} */ { ctx, width, height }) {
      ctx.fillStyle = "#ffffff";
      ctx.fillRect(0, 0, width, height);
    },
    afterDatasetsDraw(/** @type {Chart} */ chart) {
      chart.ctx.save();
      plot.paint?.(chart);
      chart.ctx.restore();
    },
  };
  const margin = title ? 12 : 0;
  const { left = 0, right = 4, top = 0, bottom = 0 } = plot.padding ?? {};
  return new Chart(canvas, {
    type: plot.type ?? "scatter",
    platform: Chart.BasicPlatform,
    data: { datasets: plot.datasets ?? [] },
    plugins: [painter],
    options: {
      responsive: false,
      animation: false,
      events: [],
      devicePixelRatio: pixelRatio,
      indexAxis: plot.type === "bar" && plot.y.labels ? "y" : "x",
      layout: { padding: { left: left + margin, right: right + margin, top: top + margin, bottom: bottom + margin } },
      scales: { x: scaleOptions(plot, canvas.width, true), y: scaleOptions(plot, canvas.width, false) },
      elements: { point: { hitRadius: 4 } },
      plugins: {
        tooltip: false,
        legend: legendOptions(plot.legend ?? []),
        title: { display: Boolean(title), text: title, align: "start", color: INK, padding: { bottom: 14 } },
      },
    },
  });
}

/**
 * @param {CanvasRenderingContext2D} ctx @param {string} text @param {number} x @param {number} y
 * @param {CanvasTextAlign} align
 */
export function paintText(ctx, text, x, y, align = "center", color = INK) {
  ctx.font = SMALL_FONT;
  ctx.textAlign = align;
  ctx.textBaseline = "middle";
  ctx.fillStyle = color;
  ctx.fillText(text, x, y);
}

/** @param {CanvasRenderingContext2D} ctx @param {[number, number][]} corners @param {number[]} dashes */
export function paintLine(ctx, corners, color = INK, width = 1, dashes = []) {
  ctx.beginPath();
  for (const [x, y] of corners) ctx.lineTo(x, y);
  ctx.strokeStyle = color;
  ctx.lineWidth = width;
  ctx.setLineDash(dashes);
  ctx.stroke();
}

/** A dataset of joined points. `segment` makes Chart.js draw with calls that SvgContext can record. */
export const LINE = { showLine: true, borderWidth: 2, segment: {} };
