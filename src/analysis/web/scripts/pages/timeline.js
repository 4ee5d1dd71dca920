// The timeline of a trace, which zooms and pans by pointer, buttons and keys.
import { box, button, field, select } from "pages/dom.js";
import { Figure } from "pages/figure.js";
import { exact, percentTick, seconds, timeUnit } from "pages/format.js";
import { faded, INK } from "pages/palette.js";
import { HUES, lanesOf, paintLane, WAITING } from "pages/timeline_lanes.js";

/** @typedef {import("pages/timeline_lanes.js").RankData} RankData */

const NANOSECOND = 1e-9;
const SHORTEST_WINDOW_NS = 1000;
const MOST_ROWS = 32;
const TALLEST = 640;

// The sets of ranks that the menu offers.
/** @param {RankData[]} rows @returns {[string, RankData[]][]} */
function rankSets(rows) {
  const exactRows = rows.filter((row) => row.lanes);
  const leaders = exactRows.filter((row, index) => exactRows.findIndex(({ stage }) => stage === row.stage) === index);
  /** @type {[string, RankData[]][]} */
  const sets = [];
  if (exactRows.length > 16 && leaders.length > 1 && leaders.length <= 2 * MOST_ROWS)
    sets.push(["One of each stage", leaders]);
  if (exactRows.length > 0 && exactRows.length < rows.length && exactRows.length <= MOST_ROWS)
    sets.push([`The ${exactRows.length} with every event`, exactRows]);
  const stride = Math.ceil(rows.length / MOST_ROWS);
  const spread = rows.filter((_, index) => index % stride === 0);
  sets.push([stride > 1 ? `${spread.length}, spread over the job` : `All ${rows.length}`, spread]);
  for (let first = 0; first < rows.length && rows.length > 16; first += 16) {
    const some = rows.slice(first, first + 16);
    sets.push([`${some[0].rank} to ${some[some.length - 1].rank}`, some]);
  }
  return sets;
}

/**
 * @param {RankData[]} rows @param {import("pages/timeline_lanes.js").Kind[]} kinds @param {[number, number]} times
 * @param {number[]} marked the times being dragged over @param {number} width
 * @returns {import("pages/plot.js").Plot}
 */
function timelinePlot(rows, kinds, times, marked, width) {
  const [from, to] = times;
  const [unit, size] = timeUnit(to * NANOSECOND);
  const perUnit = size / NANOSECOND;
  const rowHeight = Math.min(42, TALLEST / rows.length);
  const used = new Set(kinds.map(({ hue, detail }) => `${detail ? 1 : 0} ${hue}`)).add(`1 ${WAITING}`);
  const legend = HUES.flatMap((hues, lane) => hues.filter((_, index) => used.has(`${lane} ${index}`)));
  return {
    x: { title: `Time (${unit})`, min: from / perUnit, max: to / perUnit },
    y: {
      labels: rows.map(({ rank, stage }) => (width > 600 ? `Rank ${rank} · stage ${stage}` : String(rank))),
      title: width > 600 ? "" : "Rank",
    },
    height: (width > 600 ? 95 : 160) + rowHeight * rows.length,
    legend,
    paint(chart) {
      const { ctx, chartArea } = chart;
      const pitch = chartArea.height / rows.length;
      rows.forEach((row, index) => {
        const line = Math.round(chartArea.top + (index + 0.5) * pitch);
        lanesOf(row, kinds).forEach((spans, lane) =>
          paintLane(chart, spans, lane, times, line, Math.floor(0.44 * pitch)),
        );
      });
      const [one, other] = marked.map((time) => chart.scales.x.getPixelForValue(time / perUnit));
      ctx.fillStyle = faded(INK, 0.25);
      if (marked.length > 0) ctx.fillRect(one, chartArea.top, other - one, chartArea.height);
    },
    probe({ scales, chartArea }, spot) {
      const place = ((spot.y - chartArea.top) / chartArea.height) * rows.length;
      const row = rows[Math.floor(place)];
      if (!row) return undefined;
      const time = scales.x.getValueForPixel(spot.x) * perUnit;
      const under = lanesOf(row, kinds)
        .flat()
        .filter(({ start, end }) => start <= time && time < end);
      const lines = under.map(({ start, end, kind, microbatch, layer, busy }) =>
        [
          kind.name,
          kind.detail,
          microbatch >= 0 && `microbatch ${microbatch}`,
          layer >= 0 && `layer ${layer}`,
          busy ? `${percentTick(busy)} busy` : seconds((end - start) * NANOSECOND),
        ]
          .filter(Boolean)
          .join(" · "),
      );
      return {
        lines: [
          `Rank ${row.rank}, stage ${row.stage}, at ${exact(Math.round(time / 1000) / (perUnit / 1000))} ${unit}`,
          ...(lines.length > 0 ? lines : ["Idle"]),
        ],
      };
    },
  };
}

/** @param {import("pages/timeline_lanes.js").TimelineData} data */
export function timeline({ rows, kinds, reduction }) {
  const sets = rankSets(rows);
  const end = Math.max(...rows.map((row) => row.end_ns));
  let [from, to] = [0, end];
  /** @type {number[]} */
  let marked = [];

  /** @param {number} start @param {number} length */
  function show(start, length) {
    const width = Math.min(end, Math.max(SHORTEST_WINDOW_NS, length));
    from = Math.max(0, Math.min(start, end - width));
    to = from + width;
    figure.refreshSoon();
  }
  /** @param {number} factor */
  const zoom = (factor, about = (from + to) / 2) => show(about - (about - from) * factor, (to - from) * factor);
  /** @param {number} share */
  const pan = (share) => show(from + share * (to - from), to - from);
  /** @type {[label: string, name: string, keys: string[], act: () => void][]} */
  const moves = [
    ["+", "Zoom in", ["+", "=", "w"], () => zoom(0.4)],
    ["−", "Zoom out", ["-", "s"], () => zoom(2.5)],
    ["←", "Earlier", ["ArrowLeft", "a"], () => pan(-0.4)],
    ["→", "Later", ["ArrowRight", "d"], () => pan(0.4)],
    ["Reset", "Reset the zoom", ["0", "Home"], () => show(0, end)],
  ];
  const buttons = moves.map(([label, name, , act]) => {
    const element = button(label, act, "square");
    element.setAttribute("aria-label", name);
    return element;
  });

  const menu = select(
    "timeline_ranks",
    sets.map(([label], index) => [String(index), label]),
    "0",
    () => figure.refresh(),
  );
  const figure = new Figure(
    "Timeline",
    (width) => timelinePlot(sets[Number(menu.value)][1], kinds, [from, to], marked, width),
    {
      caption:
        "Each rank has compute above and communication below; a bar is as tall as its moment is busy. " +
        `Drag over a stretch of time to zoom into it, or use Ctrl and the wheel, or the keys + − ← → 0. ${reduction}`,
      controls: [field("Ranks", menu), box("actions", ...buttons)],
    },
  );

  const { canvas } = figure;
  /** @param {MouseEvent} event */
  const timeAt = (event) => {
    const { left, width } = figure.drawn?.chart.chartArea ?? { left: 0, width: 1 };
    return from + (to - from) * Math.max(0, Math.min(1, (event.offsetX - left) / width));
  };
  canvas.tabIndex = 0;
  canvas.classList.add("draggable");
  canvas.addEventListener("keydown", (event) => {
    const move = moves.find(([, , keys]) => keys.includes(event.key));
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    move[3]();
  });
  canvas.addEventListener(
    "wheel",
    (event) => {
      const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (!event.ctrlKey && !sideways) return;
      event.preventDefault();
      if (sideways) pan(event.deltaX / figure.width);
      else zoom(Math.exp(Math.max(-50, Math.min(50, event.deltaY)) / 100), timeAt(event));
    },
    { passive: false },
  );
  canvas.addEventListener("pointerdown", (event) => {
    marked = [timeAt(event), timeAt(event)];
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (marked.length === 0) return;
    marked[1] = timeAt(event);
    figure.refreshSoon();
  });
  for (const name of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(name, () => {
      const [start, length] = [Math.min(...marked), Math.abs(marked[1] - marked[0])];
      marked = [];
      if (name === "pointerup" && length > (to - from) / 200) show(start, length);
      else figure.refreshSoon();
    });
  }
  return figure.element;
}
