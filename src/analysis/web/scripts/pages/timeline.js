// The timeline of a trace.
import { field, select } from "pages/dom.js";
import { Figure } from "pages/figure.js";
import { exact, percentTick, seconds, timeUnit } from "pages/format.js";
import { HUES, lanesOf, paintLane, WAITING } from "pages/timeline_lanes.js";
import { Stretch, Zoom } from "pages/zoom.js";

/** @typedef {import("pages/timeline_lanes.js").RankData} RankData */

const NANOSECOND = 1e-9;
const SHORTEST_WINDOW_NS = 1000;
const MOST_ROWS = 32;
const TALLEST = 640;

// The sets of ranks that the menu offers. Those that span the job all have the ranks in trouble.
/** @param {RankData[]} rows @returns {[string, RankData[]][]} */
function rankSets(rows) {
  const exactRows = rows.filter((row) => row.lanes);
  const sound = exactRows.filter(({ trouble }) => !trouble);
  const leaders = sound.filter((row, index) => sound.findIndex(({ stage }) => stage === row.stage) === index);
  /** @type {[string, RankData[]][]} */
  const sets = [];
  /** @param {string} label @param {RankData[]} some */
  const add = (label, some) => {
    const all = rows.filter((row) => row.trouble || some.includes(row));
    sets.push([all.length > some.length ? `${label}, and the slow` : label, all]);
  };
  if (exactRows.length > 16 && leaders.length > 1 && leaders.length <= 2 * MOST_ROWS) add("One of each stage", leaders);
  if (exactRows.length > 0 && exactRows.length < rows.length && exactRows.length <= MOST_ROWS)
    add(`The ${exactRows.length} with every event`, exactRows);
  const stride = Math.ceil(rows.length / MOST_ROWS);
  const spread = rows.filter((_, index) => index % stride === 0);
  add(stride > 1 ? `${spread.length}, spread over the job` : `All ${rows.length}`, spread);
  for (let first = 0; first < rows.length && rows.length > 16; first += 16) {
    const some = rows.slice(first, first + 16);
    sets.push([`${some[0].rank} to ${some[some.length - 1].rank}`, some]);
  }
  return sets;
}

/**
 * @param {RankData[]} rows @param {import("pages/timeline_lanes.js").Kind[]} kinds
 * @param {Zoom} zoom @param {number} width
 * @returns {import("pages/plot.js").Plot}
 */
function timelinePlot(rows, kinds, zoom, width) {
  const [{ from, to }] = zoom.stretches;
  const [unit, size] = timeUnit(to * NANOSECOND);
  const perUnit = size / NANOSECOND;
  const rowHeight = Math.min(42, TALLEST / rows.length);
  const used = new Set(kinds.map(({ hue, detail }) => `${detail ? 1 : 0} ${hue}`)).add(`1 ${WAITING}`);
  const legend = HUES.flatMap((hues, lane) => hues.filter((_, index) => used.has(`${lane} ${index}`)));
  return {
    x: { title: `Time (${unit})`, min: from / perUnit, max: to / perUnit },
    y: {
      labels: rows.map(({ rank, stage, trouble }) =>
        [trouble, width > 600 ? `Rank ${rank} · stage ${stage}` : `${rank} (${stage})`].filter(Boolean).join(": "),
      ),
      title: width > 600 ? "" : "Rank (stage)",
    },
    height: (width > 600 ? 95 : 160) + rowHeight * rows.length,
    legend,
    paint(chart) {
      const { chartArea } = chart;
      const pitch = chartArea.height / rows.length;
      rows.forEach((row, index) => {
        const line = Math.round(chartArea.top + (index + 0.5) * pitch);
        lanesOf(row, kinds).forEach((spans, lane) =>
          paintLane(chart, spans, lane, [from, to], line, Math.floor(0.44 * pitch)),
        );
      });
      zoom.paintMark(chart);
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
  const zoom = new Zoom([new Stretch(0, Math.max(...rows.map((row) => row.end_ns)), SHORTEST_WINDOW_NS)]);
  const menu = select(
    "timeline_ranks",
    sets.map(([label], index) => [String(index), label]),
    "0",
    () => figure.refresh(),
  );
  const figure = new Figure("Timeline", (width) => timelinePlot(sets[Number(menu.value)][1], kinds, zoom, width), {
    caption:
      "Each rank has compute above and communication below; a bar is as tall as its moment is busy. " +
      `Drag over a stretch of time to zoom into it, or use Ctrl and the wheel, or the keys + − ← → 0. ${reduction}`,
    controls: [field("Ranks", menu), zoom.buttons],
  });
  return zoom.drive(figure);
}
