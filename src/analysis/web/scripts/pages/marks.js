// The kinds of chart that several views share. Names run down the side, where long ones stay readable.
import { exact, extent, known, number } from "pages/format.js";
import { BLUE, faded, INK, MUTED, textOn } from "pages/palette.js";
import { paintLine, paintText } from "pages/plot.js";

/** @typedef {import("pages/plot.js").Plot} Plot */
/** @typedef {import("pages/plot.js").Axis} Axis */
/** @typedef {import("pages/format.js").Figure} Figure */

/** @param {number} rows */
const heightFor = (rows, rowHeight = 28) => 64 + Math.max(rows, 3) * (rows > 16 ? 0.7 : rows > 6 ? 1 : 1.2) * rowHeight;

/**
 * @typedef {object} BarOptions
 * @property {(value: Figure) => string} [format]
 * @property {string[]} [tags] replace the value at the end of each row
 * @property {import("pages/plot.js").LegendEntry[]} [legend]
 * @property {{value: number, label: string}[]} [rules] lines across the bars
 */

/**
 * @param {string[]} labels
 * @param {{label: string, values: Figure[], color: string | string[]}[]} series side by side, unless `x` is stacked
 * @param {Axis} x
 * @param {BarOptions} options
 * @returns {Plot}
 */
export function bars(labels, series, x, { format = number, tags, legend, rules = [] } = {}) {
  const beside = x.stacked ? 1 : series.length;
  const totals = labels.map((_, row) => {
    const values = series.map((each) => each.values[row]).filter(known);
    if (values.length === 0) return NaN;
    return x.stacked || beside === 1 ? values.reduce((sum, value) => sum + value) : Math.max(...values);
  });
  // Without tags, each bar has its own figure.
  const own = tags || beside === 1 ? [] : series.map(({ values }) => values.map(format));
  const ends = tags ?? (beside === 1 ? totals.map(format) : []);
  const reach = extent([0, ...totals, ...rules.map(({ value }) => value)]);
  const entries =
    legend ?? (series.length > 1 ? series.map(({ label, color }) => ({ label, color: String(color) })) : []);
  return {
    type: "bar",
    x: { ...x, zero: true, ...(rules.length > 0 && { span: reach }) },
    y: { labels, stacked: x.stacked },
    height: heightFor(labels.length, 14 + 14 * beside) + 22 * Math.ceil(entries.length / 3),
    legend: [
      ...entries,
      ...rules.filter(({ label }) => label).map(({ label }) => ({ label, color: INK, shape: "line" })),
    ],
    padding: { right: 10 + 6.4 * Math.max(0, ...[...ends, ...own.flat()].map((end) => end.length)) },
    datasets: series.map(({ values, color }) => ({ data: values, backgroundColor: color, maxBarThickness: 22 })),
    paint(chart) {
      const { ctx, scales, chartArea } = chart;
      own.forEach((texts, index) =>
        chart.getDatasetMeta(index).data.forEach(({ x: tip, y, base }, row) => {
          paintText(ctx, texts[row], Math.max(tip || 0, base) + 6, y, "left");
        }),
      );
      for (const { value } of rules) {
        const at = scales.x.getPixelForValue(value);
        paintLine(
          ctx,
          [
            [at, chartArea.top],
            [at, chartArea.bottom],
          ],
          INK,
          1,
          [4, 3],
        );
      }
      ends.forEach((end, row) => {
        const tip = rules.length > 0 ? chartArea.right : scales.x.getPixelForValue(Math.max(0, totals[row] || 0));
        paintText(ctx, end, tip + 6, scales.y.getPixelForValue(row), "left");
      });
    },
    describe: (_, row) => ({
      lines: [labels[row], ...series.map(({ label, values }) => `${label}: ${format(values[row])}`)],
    }),
  };
}

/**
 * One mark for each name, drawn by `paintRow` at that row's height.
 * @template Row
 * @param {(Row & {name: string})[]} rows
 * @param {string} title
 * @param {Figure[]} reach values that the axis must show
 * @param {(ctx: CanvasRenderingContext2D, row: Row, x: (value: number) => number, y: number) => void} paintRow
 * @param {(row: Row) => string[]} explain
 * @returns {Plot}
 */
function rowMarks(rows, title, reach, paintRow, explain) {
  return {
    x: { title, span: extent(reach) },
    y: { labels: rows.map(({ name }) => name) },
    height: heightFor(rows.length),
    paint({ ctx, scales }) {
      rows.forEach((row, index) =>
        paintRow(ctx, row, (value) => scales.x.getPixelForValue(value), scales.y.getPixelForValue(index)),
      );
    },
    probe({ scales }, spot) {
      const row = rows[scales.y.getValueForPixel(spot.y)];
      return row && { lines: [row.name, ...explain(row)] };
    },
  };
}

/** @param {CanvasRenderingContext2D} ctx @param {number} x @param {number} y @param {number} radius */
function paintDot(ctx, x, y, radius, color = BLUE) {
  ctx.beginPath();
  ctx.arc(x, y, radius, 0, 2 * Math.PI);
  ctx.fillStyle = color;
  ctx.fill();
}

/** @param {CanvasRenderingContext2D} ctx @param {number} from @param {number} to @param {number} y */
function paintWhiskers(ctx, from, to, y) {
  paintLine(
    ctx,
    [
      [from, y],
      [to, y],
    ],
    MUTED,
  );
  for (const end of [from, to])
    paintLine(
      ctx,
      [
        [end, y - 4],
        [end, y + 4],
      ],
      MUTED,
    );
}

/** @param {{name: string, centre: number, low: number, high: number, note: string}[]} rows @param {string} title */
export function ranges(rows, title) {
  return rowMarks(
    rows,
    title,
    rows.flatMap(({ centre, low, high }) => [centre, low, high]),
    (ctx, row, x, y) => {
      if (known(row.low) && known(row.high)) paintWhiskers(ctx, x(row.low), x(row.high), y);
      paintDot(ctx, x(row.centre), y, 4.5);
    },
    (row) => [row.note],
  );
}

/** @typedef {{name: string, quartiles: number[], whiskers: number[], outliers: number[], outlier_count: number}} Box */

export const BOX_CAPTION =
  "The box spans the quartiles and the line is the median. Whiskers reach 1.5 box widths; dots lie beyond.";

/** @param {Box[]} rows @param {string} title */
export function boxes(rows, title) {
  return rowMarks(
    rows,
    title,
    rows.flatMap((row) => [...row.whiskers, ...row.outliers]),
    (ctx, row, x, y) => {
      const [first, median, third] = row.quartiles.map(x);
      paintWhiskers(ctx, x(row.whiskers[0]), x(row.whiskers[1]), y);
      ctx.fillStyle = "#9ccbe9";
      ctx.fillRect(first, y - 7, Math.max(1, third - first), 14);
      paintLine(
        ctx,
        [
          [median, y - 7],
          [median, y + 7],
        ],
        INK,
        2,
      );
      for (const outlier of row.outliers) paintDot(ctx, x(outlier), y, 2, faded(BLUE, 0.6));
    },
    (row) => [
      `Median ${number(row.quartiles[1])}, quartiles ${number(row.quartiles[0])} to ${number(row.quartiles[2])}`,
      `Beyond the whiskers: ${exact(row.outlier_count)}`,
    ],
  );
}

/** @typedef {import("pages/plot.js").Hit & {color: string, text: string, brief?: string, ringed?: boolean}} Cell */

/**
 * A grid of coloured cells. Each shows its text where there is room, or else its brief form.
 * @param {Axis & {labels: string[]}} x
 * @param {Axis & {labels: string[]}} y
 * @param {(column: number, row: number) => Cell | undefined} cellAt
 * @param {import("pages/plot.js").LegendEntry[]} legend
 * @returns {Plot}
 */
export function heatMap(x, y, cellAt, legend) {
  return {
    x,
    y,
    legend,
    height: Math.min(760, 80 + heightFor(y.labels.length, 32)),
    paint({ ctx, scales, chartArea }) {
      const [width, height] = [chartArea.width / x.labels.length, chartArea.height / y.labels.length];
      const gap = Math.min(width, height) > 8 ? 1 : 0;
      for (const column of x.labels.keys()) {
        for (const row of y.labels.keys()) {
          const cell = cellAt(column, row);
          if (!cell) continue;
          const [across, down] = [scales.x.getPixelForValue(column), scales.y.getPixelForValue(row)];
          ctx.fillStyle = cell.color;
          ctx.fillRect(across - width / 2 + gap, down - height / 2 + gap, width - 2 * gap, height - 2 * gap);
          if (cell.ringed) {
            const [left, top] = [across - width / 2 + 1, down - height / 2 + 1];
            const [right, bottom] = [left + width - 2, top + height - 2];
            const corners = [left, right, right, left, left].map(
              (edge, corner) => /** @type {[number, number]} */ ([edge, corner >> 1 === 1 ? bottom : top]),
            );
            paintLine(ctx, corners, INK, 3);
          }
          const text = [cell.text, cell.brief].find((each) => each && 6.6 * each.length + 5 < width);
          if (text && height >= 13) paintText(ctx, text, across, down, "center", textOn(cell.color));
        }
      }
    },
    probe({ scales }, spot) {
      const [column, row] = [scales.x.getValueForPixel(spot.x), scales.y.getValueForPixel(spot.y)];
      return column in x.labels && row in y.labels ? cellAt(column, row) : undefined;
    },
  };
}
